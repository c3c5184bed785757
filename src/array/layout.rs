//! How a buffer's bytes are arranged: row-major, little-endian elements that are scalars or records.

use std::fmt;
use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Class, Dtype};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Layout {
    pub element: Element,
    pub shape: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Element {
    Scalar(Dtype),
    Record(Arc<Record>),
}

/// A struct. Bytes that no field covers are padding: zero in files, and never compared.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Record {
    pub fields: Vec<Field>,
    pub stride: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    pub dtype: Dtype,
    /// The shape within one record: empty for a scalar, `[3]` for a `vec3`.
    pub shape: Vec<usize>,
    pub offset: usize,
}

#[derive(Debug, thiserror::Error)]
pub enum LayoutError {
    #[error("the shape {0:?} is past the limit of {gib} GiB for one buffer", gib = Layout::MAX_BYTES >> 30)]
    TooLarge(Vec<usize>),
    #[error("the shape has {0} dimensions, and the limit is {max}", max = Layout::MAX_RANK)]
    TooManyDimensions(usize),
    #[error("a record needs at least one field, and every field at least one element")]
    EmptyRecord,
    #[error("field `{0}` has a four-bit dtype, which records cannot hold")]
    PackedField(String),
    #[error("fields `{0}` and `{1}` overlap")]
    Overlap(String, String),
    #[error("field `{name}` ends at byte {end}, past the stride of {stride}")]
    PastStride { name: String, end: usize, stride: usize },
}

impl Layout {
    pub const MAX_BYTES: u64 = 16 << 30;
    pub const MAX_RANK: usize = 32;

    /// Checks the limits, so that no later size calculation can overflow.
    pub fn new(element: impl Into<Element>, shape: Vec<usize>) -> Result<Self, LayoutError> {
        let element = element.into();
        if shape.len() > Self::MAX_RANK {
            return Err(LayoutError::TooManyDimensions(shape.len()));
        }
        // Empty axes count as 1: the strides of the other axes must fit too.
        let bits =
            shape.iter().try_fold(element.bits() as u64, |bits, &size| bits.checked_mul(size.max(1) as u64));
        match bits {
            Some(bits) if bits <= Self::MAX_BYTES * 8 => Ok(Self { element, shape }),
            _ => Err(LayoutError::TooLarge(shape)),
        }
    }

    pub fn count(&self) -> usize {
        self.shape.iter().product()
    }

    pub fn byte_len(&self) -> usize {
        (self.count() * self.element.bits()).div_ceil(8)
    }

    /// `None` for records.
    pub fn dtype(&self) -> Option<Dtype> {
        match self.element {
            Element::Scalar(dtype) => Some(dtype),
            Element::Record(_) => None,
        }
    }

    /// The name, dtype and full shape of each part: a record's fields, or a plain buffer as one unnamed part.
    pub fn parts(&self) -> Vec<(Option<&str>, Dtype, Vec<usize>)> {
        match &self.element {
            Element::Scalar(dtype) => vec![(None, *dtype, self.shape.clone())],
            Element::Record(record) => record
                .fields
                .iter()
                .map(|field| {
                    (Some(field.name.as_str()), field.dtype, [&self.shape[..], &field.shape].concat())
                })
                .collect(),
        }
    }

    /// For each of the parts, whether it is an integer or bool field beside a float one. Such a field is an index,
    /// a count or a flag, which a tolerance for the whole record is not meant for.
    pub fn integers_beside_floats(&self) -> Vec<bool> {
        let parts = self.parts();
        let is_float =
            parts.iter().map(|(_, dtype, _)| matches!(dtype.class(), Class::Float | Class::Complex));
        let has_float = is_float.clone().any(|is_float| is_float);
        is_float.map(|is_float| has_float && !is_float).collect()
    }
}

impl Element {
    pub fn bits(&self) -> usize {
        match self {
            Self::Scalar(dtype) => dtype.bits(),
            Self::Record(record) => record.stride * 8,
        }
    }
}

impl From<Dtype> for Element {
    fn from(dtype: Dtype) -> Self {
        Self::Scalar(dtype)
    }
}

impl From<Record> for Element {
    fn from(record: Record) -> Self {
        Self::Record(Arc::new(record))
    }
}

impl Record {
    pub fn new(fields: Vec<Field>, stride: usize) -> Result<Self, LayoutError> {
        Layout::new(Dtype::U8, vec![stride])?;
        for field in &fields {
            Layout::new(field.dtype, field.shape.clone())?;
            let end = field.offset.saturating_add(field.byte_len());
            if field.dtype.is_packed() {
                return Err(LayoutError::PackedField(field.name.clone()));
            } else if end > stride {
                return Err(LayoutError::PastStride { name: field.name.clone(), end, stride });
            }
        }
        if fields.is_empty() || fields.iter().any(|field| field.byte_len() == 0) {
            return Err(LayoutError::EmptyRecord);
        }
        let mut neighbours = fields.iter().sorted_by_key(|field| field.offset).tuple_windows();
        match neighbours.find(|(first, second)| first.offset + first.byte_len() > second.offset) {
            Some((first, second)) => Err(LayoutError::Overlap(first.name.clone(), second.name.clone())),
            None => Ok(Self { fields, stride }),
        }
    }
}

impl Field {
    pub fn byte_len(&self) -> usize {
        self.shape.iter().product::<usize>() * self.dtype.unpacked_size()
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{:?}", self.element, self.shape)
    }
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar(dtype) => dtype.fmt(f),
            Self::Record(record) => {
                write!(f, "{{{}; stride {}}}", record.fields.iter().format(", "), record.stride)
            }
        }
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.name, self.dtype)?;
        if !self.shape.is_empty() {
            write!(f, "{:?}", self.shape)?;
        }
        write!(f, " @{}", self.offset)
    }
}
