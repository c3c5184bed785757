//! NumPy's dtype descriptions, and which of goldbin's dtypes each may be read as.

use std::ops::Range;

use itertools::Itertools;
use npyz::{DType, Endianness, TypeChar, TypeStr};

use crate::array::file::Problem;
use crate::array::{Class, Dtype, Element, Field, Layout, Record};

/// How the elements lie in a file. Four-bit values take a byte each there.
pub struct Stored {
    pub element: Element,
    /// The big-endian parts of an element: their bytes, and the size of each number in them.
    pub swaps: Vec<(Range<usize>, usize)>,
}

/// NumPy's letter for a dtype that it has.
pub fn type_char(dtype: Dtype) -> Option<TypeChar> {
    match dtype.class() {
        _ if dtype.is_packed() || dtype.minifloat().is_some() && dtype != Dtype::F16 => None,
        Class::Bool => Some(TypeChar::Bool),
        Class::Signed => Some(TypeChar::Int),
        Class::Unsigned => Some(TypeChar::Uint),
        Class::Float => Some(TypeChar::Float),
        Class::Complex => Some(TypeChar::Complex),
    }
}

pub fn interpret(descr: &DType, wanted: Option<&Element>, is_e5m2: bool) -> Result<Stored, Problem> {
    let refuse = |found: String, wanted: &Element| Problem::WrongDtype { found, wanted: wanted.clone() };
    match (descr, wanted) {
        (DType::Plain(plain), Some(wanted @ Element::Record(_))) => Err(refuse(name(plain), wanted)),
        (DType::Plain(_), Some(wanted)) if is_e5m2 && *wanted != Dtype::F8e5m2.into() => {
            Err(refuse(Dtype::F8e5m2.to_string(), wanted))
        }
        (DType::Plain(_), None) if is_e5m2 => {
            Err(Problem::VoidNeedsDtype { descr: "<f1".into(), likely: "f8e5m2" })
        }
        (DType::Plain(plain), wanted) => {
            let wanted =
                wanted.and_then(|wanted| Layout { element: wanted.clone(), shape: Vec::new() }.dtype());
            let dtype = scalar(plain, wanted)?;
            let swaps = swap(plain, dtype, 0..dtype.unpacked_size()).into_iter().collect();
            Ok(Stored { element: dtype.into(), swaps })
        }
        (DType::Record(fields), None) => record(fields, &[]),
        (DType::Record(_), Some(wanted @ Element::Scalar(_))) => {
            Err(refuse(format!("the structured dtype {}", descr.descr()), wanted))
        }
        (DType::Record(fields), Some(element @ Element::Record(wanted))) => {
            let stored = record(fields, &wanted.fields)?;
            let outline = |element: &Element| {
                let layout = Layout { element: element.clone(), shape: Vec::new() };
                layout
                    .parts()
                    .into_iter()
                    .map(|(name, _, shape)| (name.map(str::to_owned), shape))
                    .sorted()
                    .collect_vec()
            };
            if outline(&stored.element) == outline(element) {
                Ok(stored)
            } else {
                Err(refuse(stored.element.to_string(), element))
            }
        }
        (DType::Array(..), _) => Err(Problem::BadHeader("the dtype is an array".to_owned())),
    }
}

fn native(plain: &TypeStr) -> Option<Dtype> {
    let is_it = |dtype: &Dtype| {
        type_char(*dtype) == Some(plain.type_char()) && dtype.unpacked_size() as u64 == plain.size_field()
    };
    Dtype::all().find(is_it)
}

fn name(plain: &TypeStr) -> String {
    native(plain).map_or_else(|| format!("`{plain}`"), |dtype| dtype.to_string())
}

/// NumPy lacks bf16, fp8 and the four-bit types. ml_dtypes saves them as void, and others as integer views.
fn scalar(plain: &TypeStr, wanted: Option<Dtype>) -> Result<Dtype, Problem> {
    let (letter, size) = (plain.type_char(), plain.size_field());
    let kind = match letter {
        TypeChar::Object => Some("an object dtype (pickled Python objects)"),
        TypeChar::ByteStr | TypeChar::UnicodeStr => Some("a string dtype"),
        TypeChar::DateTime | TypeChar::TimeDelta => Some("a time dtype"),
        _ => None,
    };
    if let Some(kind) = kind {
        return Err(Problem::NotNumbers(kind.to_owned()));
    }
    let is_view = |wanted: Dtype| {
        let letter_fits = matches!(letter, TypeChar::RawData | TypeChar::Uint | TypeChar::Int);
        let sign_fits = !wanted.is_integer()
            || letter != if wanted == Dtype::I4 { TypeChar::Uint } else { TypeChar::Int };
        type_char(wanted).is_none() && wanted.unpacked_size() as u64 == size && letter_fits && sign_fits
    };
    match (native(plain), wanted) {
        (Some(dtype), None) => Ok(dtype),
        (Some(dtype), Some(wanted)) if dtype == wanted => Ok(dtype),
        (found, Some(wanted)) if is_view(wanted) && wanted.is_packed() => Ok(found.unwrap_or(Dtype::U8)),
        (_, Some(wanted)) if is_view(wanted) => Ok(wanted),
        (_, Some(wanted)) => Err(Problem::WrongDtype { found: name(plain), wanted: wanted.into() }),
        (None, None) if letter == TypeChar::RawData && matches!(size, 1 | 2) => {
            Err(Problem::VoidNeedsDtype {
                descr: plain.to_string(),
                likely: if size == 2 { "bf16" } else { "f8e4m3fn" },
            })
        }
        (None, None) => Err(Problem::NotNumbers(format!("the unsupported dtype `{plain}`"))),
    }
}

fn swap(plain: &TypeStr, dtype: Dtype, bytes: Range<usize>) -> Option<(Range<usize>, usize)> {
    let size = dtype.unpacked_size() / if dtype.class() == Class::Complex { 2 } else { 1 };
    (plain.endianness() == Endianness::Big && size > 1).then_some((bytes, size))
}

fn record(described: &[npyz::Field], wanted: &[Field]) -> Result<Stored, Problem> {
    let (mut fields, mut swaps, mut offset) = (Vec::new(), Vec::new(), 0usize);
    for npyz::Field { name, dtype: descr } in described {
        let (mut inner, mut shape) = (descr, Vec::new());
        while let DType::Array(size, next) = inner {
            shape.push(*size as usize);
            inner = next;
        }
        let DType::Plain(plain) = inner else {
            return Err(Problem::NotNumbers(format!(
                "a structured dtype with another inside field `{name}`"
            )));
        };
        let end = offset.saturating_add(descr.num_bytes().unwrap_or(0));
        // NumPy describes padding as void fields without a name.
        if !name.is_empty() {
            let dtype =
                scalar(plain, wanted.iter().find(|field| field.name == *name).map(|field| field.dtype))?;
            swaps.extend(swap(plain, dtype, offset..end));
            fields.push(Field { name: name.clone(), dtype, shape, offset });
        }
        offset = end;
    }
    Ok(Stored { element: Record::new(fields, offset)?.into(), swaps })
}
