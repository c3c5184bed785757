//! Bytes with a layout: the form in which arrays pass between modules.

use bytemuck::Pod;

use super::{Bytes, Dtype, Element, Layout};

/// The bytes are exactly those of the `.bin` file, aligned for the dtype.
#[derive(Clone, Debug)]
pub struct Tensor {
    layout: Layout,
    bytes: Bytes,
}

#[derive(Debug, thiserror::Error)]
#[error("{layout} takes {} bytes, but there are {found}", layout.byte_len())]
pub struct WrongLength {
    pub layout: Layout,
    pub found: usize,
}

impl Tensor {
    pub fn new(layout: Layout, bytes: impl Into<Bytes>) -> Result<Self, WrongLength> {
        let bytes = bytes.into();
        if bytes.len() != layout.byte_len() {
            return Err(WrongLength { layout, found: bytes.len() });
        }
        Ok(Self::sized(layout, bytes))
    }

    fn sized(layout: Layout, bytes: Bytes) -> Self {
        let alignment = layout.dtype().map_or(1, |dtype| dtype.unpacked_size().min(8));
        Self { layout, bytes: bytes.aligned(alignment) }
    }

    /// The inverse of [`Tensor::unpacked`].
    pub fn from_unpacked(layout: Layout, bytes: Bytes) -> Result<Self, WrongLength> {
        if !layout.dtype().is_some_and(Dtype::is_packed) {
            return Self::new(layout, bytes);
        } else if bytes.len() != layout.count() {
            return Err(WrongLength { layout, found: bytes.len().div_ceil(2) });
        }
        let pack = |pair: &[u8]| pair[0] & 0xf | pair.get(1).map_or(0, |second| second << 4);
        Self::new(layout, bytes.chunks(2).map(pack).collect::<Vec<u8>>())
    }

    /// The inverse of [`Tensor::part`]: `parts` must have the dtypes and shapes of `layout.parts()`.
    pub fn from_parts(layout: Layout, parts: &[Tensor]) -> Self {
        let Element::Record(record) = &layout.element else {
            return parts[0].clone();
        };
        let mut bytes = vec![0u8; layout.byte_len()];
        for (field, part) in record.fields.iter().zip(parts) {
            let values = part.bytes.chunks_exact(field.byte_len());
            for (element, value) in bytes.chunks_exact_mut(record.stride).zip(values) {
                element[field.offset..][..value.len()].copy_from_slice(value);
            }
        }
        Self::sized(layout, bytes.into())
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    pub fn shape(&self) -> &[usize] {
        &self.layout.shape
    }

    pub fn bytes(&self) -> &Bytes {
        &self.bytes
    }

    /// The bytes as values of `T`, which must be the dtype's storage type or a narrower one.
    pub fn as_slice<T: Pod>(&self) -> &[T] {
        if self.bytes.is_empty() { &[] } else { bytemuck::cast_slice(&self.bytes) }
    }

    /// The bytes, with each four-bit element in the low half of a byte of its own, not sign-extended.
    pub fn unpacked(&self) -> Bytes {
        if !self.layout.dtype().is_some_and(Dtype::is_packed) {
            return self.bytes.clone();
        }
        let mut nibbles: Vec<u8> = self.bytes.iter().flat_map(|byte| [byte & 0xf, byte >> 4]).collect();
        nibbles.truncate(self.layout.count());
        nibbles.into()
    }

    /// One of `layout.parts()` as a plain tensor. A plain tensor is its own only part.
    pub fn part(&self, index: usize) -> Tensor {
        let Element::Record(record) = &self.layout.element else {
            return self.clone();
        };
        let field = &record.fields[index];
        let mut bytes = Vec::with_capacity(self.layout.count() * field.byte_len());
        for element in self.bytes.chunks_exact(record.stride) {
            bytes.extend_from_slice(&element[field.offset..][..field.byte_len()]);
        }
        let layout = Layout { element: field.dtype.into(), shape: [self.shape(), &field.shape].concat() };
        Self::sized(layout, bytes.into())
    }
}
