//! The `.npy` format. npyz handles the header; the data is used in place unless it must be reordered.

mod descr;
mod reorder;
mod write;

use npyz::{NpyHeader, Order};
pub use write::write_npy;

use super::file::{Problem, ReadOptions};
use super::{Bytes, Dtype, Element, Layout, LayoutError, Tensor};

pub const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy itself refuses headers of more than 10,000 bytes.
pub const LONGEST_HEADER: usize = 1 << 16;
/// The header's parser recurses for each bracket. A structured dtype with array fields needs four.
const DEEPEST_HEADER: usize = 8;

pub fn parse(bytes: Bytes, options: ReadOptions) -> Result<Tensor, Problem> {
    let (header, data_start, is_e5m2) = read_header(&bytes)?;
    let stored = descr::interpret(&header.dtype(), options.element, is_e5m2)?;
    let shape: Vec<usize> =
        header.shape().iter().map(|&size| size.try_into().unwrap_or(usize::MAX)).collect();
    let layout = Layout::new(stored.element.clone(), shape.clone())?;
    let mut data = bytes.slice(data_start..bytes.len());
    if data.get(layout.byte_len()..).is_some_and(|rest| rest.starts_with(MAGIC)) {
        return Err(Problem::SavedTwice);
    }
    data = Tensor::new(layout.clone(), data)?.bytes().clone();
    if let Some(wanted) = options.shape.filter(|&wanted| wanted != shape) {
        return Err(Problem::WrongShape { found: shape, wanted: wanted.to_vec() });
    }
    let size = layout.element.bits() / 8;
    if header.order() == Order::Fortran && shape.len() > 1 {
        data = reorder::from_fortran(&data, &shape, size).into();
    }
    if !stored.swaps.is_empty() {
        data = reorder::swap_bytes(&data, size, &stored.swaps).into();
    }
    convert(Tensor::new(layout, data)?, options.element)
}

/// The header, where the data starts, and whether the dtype was `<f1`.
fn read_header(bytes: &[u8]) -> Result<(NpyHeader, usize, bool), Problem> {
    let truncated = || Problem::TruncatedHeader(bytes.len());
    let (text_start, length) = match bytes.strip_prefix(MAGIC) {
        Some(&[1, _, a, b, ..]) => (10, u16::from_le_bytes([a, b]).into()),
        Some(&[_, _, a, b, c, d, ..]) => (12, u32::from_le_bytes([a, b, c, d]) as usize),
        None if !MAGIC.starts_with(bytes) => return Err(Problem::NotNpy),
        _ => return Err(truncated()),
    };
    if length > LONGEST_HEADER {
        return Err(Problem::BadHeader(format!("it is longer than {LONGEST_HEADER} bytes")));
    }
    let text = bytes.get(text_start..text_start + length).ok_or_else(truncated)?;
    // Before version 3 the text is Latin-1, but npyz reads only UTF-8.
    let text: String = match bytes[MAGIC.len()] {
        1 | 2 => text.iter().copied().map(char::from).collect(),
        3 => String::from_utf8_lossy(text).into_owned(),
        version => return Err(Problem::BadHeader(format!("version {version} is unknown"))),
    };
    check_header_text(&text)?;
    // ml_dtypes saves e5m2 as `<f1`, which npyz does not know.
    let known = text.replace("'<f1'", "'<V1'");
    let header = [MAGIC, &[3, 0], &(known.len() as u32).to_le_bytes(), known.as_bytes()].concat();
    let header =
        NpyHeader::from_reader(&header[..]).map_err(|cause| Problem::BadHeader(cause.to_string()))?;
    Ok((header, text_start + length, known != text))
}

/// Refuses what would overflow the stack or the arithmetic of npyz.
fn check_header_text(text: &str) -> Result<(), Problem> {
    let mut depth = 0usize;
    for byte in text.as_bytes() {
        depth =
            (depth + usize::from(b"([{".contains(byte))).saturating_sub(usize::from(b")]}".contains(byte)));
        if depth > DEEPEST_HEADER {
            return Err(Problem::BadHeader("its brackets are nested too deeply".to_owned()));
        }
    }
    let shape = text.rsplit_once("'shape'").and_then(|(_, rest)| rest.split(')').next()).unwrap_or("");
    let sizes = shape.split(|c: char| !c.is_ascii_digit()).filter_map(|size| size.parse().ok());
    let sizes: Vec<usize> = sizes.collect();
    match sizes.iter().try_fold(1usize, |count, &size| count.checked_mul(size.max(1))) {
        Some(_) => Ok(()),
        None => Err(LayoutError::TooLarge(sizes).into()),
    }
}

/// Packs four-bit values, and moves a record's fields to the wanted offsets with zeros between them.
fn convert(stored: Tensor, wanted: Option<&Element>) -> Result<Tensor, Problem> {
    let layout = Layout::new(wanted.unwrap_or(&stored.layout().element).clone(), stored.shape().to_vec())?;
    match &layout.element {
        Element::Scalar(dtype) if dtype.is_packed() => {
            let fits = |&byte: &u8| match stored.layout().dtype() {
                Some(Dtype::I8) => (-8..8).contains(&(byte as i8)),
                _ => byte < 16,
            };
            if !stored.bytes().iter().all(fits) {
                return Err(Problem::PastFourBits);
            }
            Ok(Tensor::from_unpacked(layout, stored.bytes().clone())?)
        }
        Element::Scalar(_) => Ok(stored),
        Element::Record(record) => {
            let padded = record.fields.iter().map(|field| field.byte_len()).sum::<usize>() < record.stride;
            if !padded && layout == *stored.layout() {
                return Ok(stored);
            }
            let names: Vec<_> = stored.layout().parts().into_iter().map(|(name, ..)| name).collect();
            let parts = record
                .fields
                .iter()
                .filter_map(|field| names.iter().position(|&name| name == Some(&field.name)));
            let parts: Vec<Tensor> = parts.map(|part| stored.part(part)).collect();
            Ok(Tensor::from_parts(layout, &parts))
        }
    }
}
