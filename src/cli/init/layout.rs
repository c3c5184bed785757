//! The buffer that has the same layout as a shader's type.

use crate::array::Dtype;
use crate::runner::wgpu::interface::{Scalar, Type};

/// An array with more elements than this is not spelled out as one field for each.
const MOST_SPELLED_OUT: usize = 16;

/// `None` stands for the length of a runtime-sized array.
pub type Shape = Vec<Option<usize>>;

pub struct Part {
    pub scalar: Scalar,
    pub shape: Shape,
}

pub struct Field {
    pub name: String,
    pub offset: usize,
    pub part: Part,
}

pub enum BufferLayout {
    Plain(Part),
    /// With no stride, the last field's length decides the size.
    Records {
        shape: Shape,
        stride: Option<usize>,
        fields: Vec<Field>,
    },
    /// Records cannot describe it, so it is a plain run of words.
    Words(Part),
}

impl BufferLayout {
    pub fn of(ty: &Type) -> Self {
        if let Some(part) = dense(ty) {
            return Self::Plain(part);
        }
        let (mut element, mut shape, mut record_stride) = (ty.unwrapped(), Vec::new(), None);
        while let Type::Array { element: inner, count, stride } = element {
            shape.push(*count);
            (element, record_stride) = (inner, Some(*stride));
        }
        let stride = record_stride.or_else(|| element.tail().is_none().then(|| element.size()));
        match fields("", 0, element) {
            Some(fields) => Self::Records { shape, stride, fields },
            None => {
                let words = ty.tail().is_none().then(|| ty.size().div_ceil(4));
                Self::Words(Part { scalar: Scalar { dtype: Dtype::U32, atomic: false }, shape: vec![words] })
            }
        }
    }
}

/// The type as an array of one scalar, if it is one with no padding.
fn dense(ty: &Type) -> Option<Part> {
    match ty.unwrapped() {
        Type::Scalar(scalar) => Some(Part { scalar: *scalar, shape: Vec::new() }),
        Type::Vector(scalar, count) => Some(Part { scalar: *scalar, shape: vec![Some(*count)] }),
        Type::Array { element, count, stride } if element.unwrapped().size() == *stride => {
            dense(element).map(|inner| Part { shape: [vec![*count], inner.shape].concat(), ..inner })
        }
        Type::Array { .. } | Type::Struct { .. } => None,
    }
}

/// What is nested gets a name such as `body_mass` or `normals_2`.
fn fields(name: &str, offset: usize, ty: &Type) -> Option<Vec<Field>> {
    if let Some(part) = dense(ty) {
        return Some(vec![Field { name: if name.is_empty() { "value" } else { name }.into(), offset, part }]);
    }
    let nested = |inner: &str| if name.is_empty() { inner.to_owned() } else { format!("{name}_{inner}") };
    let groups: Option<Vec<_>> = match ty {
        Type::Struct { members, .. } => members
            .iter()
            .map(|member| fields(&nested(&member.name), offset + member.offset, &member.ty))
            .collect(),
        Type::Array { element, count: Some(count @ ..=MOST_SPELLED_OUT), stride } => (0..*count)
            .map(|index| fields(&nested(&index.to_string()), offset + index * stride, element))
            .collect(),
        _ => None,
    };
    Some(groups?.into_iter().flatten().collect())
}
