//! Writes `.npy` files that `np.load` opens with no other package.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use itertools::Itertools;
use npyz::{DType, WriteOptions, WriterBuilder};

use super::descr::type_char;
use crate::array::{Dtype, Element, Record, Tensor};

/// i4 and u4 become int8 and uint8. Floats that NumPy lacks become void of their size, as ml_dtypes saves them.
pub fn write_npy(path: &Path, tensor: &Tensor) -> io::Result<()> {
    let descr = match &tensor.layout().element {
        Element::Scalar(Dtype::I4) => scalar(Dtype::I8),
        Element::Scalar(Dtype::U4) => scalar(Dtype::U8),
        Element::Scalar(dtype) => scalar(*dtype),
        Element::Record(record) => structured(record),
    };
    // npyz panics where a header outgrows the first version of the format.
    if descr.descr().len() > super::LONGEST_HEADER / 2 {
        return Err(io::Error::other("the record has too many fields for an .npy file"));
    }
    let shape: Vec<u64> = tensor.shape().iter().map(|&size| size as u64).collect();
    let header =
        WriteOptions::new_header_only().dtype(descr).shape(&shape).writer(Vec::new()).write_header_only()?;
    let mut data = tensor.unpacked();
    if tensor.layout().dtype() == Some(Dtype::I4) {
        data = data.iter().map(|&nibble| (nibble << 4) as i8 >> 4).collect_vec().into();
    }
    let mut file = File::create(path)?;
    file.write_all(&header)?;
    file.write_all(&data)
}

fn plain(letter: &str, size: usize) -> DType {
    let order = if size == 1 || letter == "V" { '|' } else { '<' };
    DType::Plain(format!("{order}{letter}{size}").parse().expect("every dtype has a valid description"))
}

fn scalar(dtype: Dtype) -> DType {
    plain(type_char(dtype).map_or("V", |letter| letter.to_str()), dtype.unpacked_size())
}

fn structured(record: &Record) -> DType {
    let padding = |size| (size > 0).then(|| npyz::Field { name: String::new(), dtype: plain("V", size) });
    let (mut fields, mut end) = (Vec::new(), 0);
    for field in record.fields.iter().sorted_by_key(|field| field.offset) {
        fields.extend(padding(field.offset - end));
        let array = |inner, &size: &usize| DType::Array(size as u64, Box::new(inner));
        fields.push(npyz::Field {
            name: field.name.clone(),
            dtype: field.shape.iter().rev().fold(scalar(field.dtype), array),
        });
        end = field.offset + field.byte_len();
    }
    fields.extend(padding(record.stride - end));
    DType::Record(fields)
}
