//! The bytes behind arrays.

use bytemuck::Pod;
use ndarray::{ArrayView, ArrayViewMut, IntoDimension};

use crate::array::{Bytes, Writable};
use crate::formula::error::{Result, fail};
use crate::formula::limits;

pub enum Memory {
    /// A buffer's contents, which are never written.
    Shared(Bytes),
    Own(Writable),
}

impl Memory {
    pub fn zeroed(len: usize) -> Result<Self> {
        limits::check_bytes(len)?;
        let Ok(bytes) = Writable::zeroed(len) else {
            fail!("there is not enough memory for an array of {} MiB", len >> 20);
        };
        Ok(Self::Own(bytes))
    }

    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Shared(bytes) => bytes,
            Self::Own(bytes) => bytes,
        }
    }

    pub fn values<T: Pod>(&self) -> &[T] {
        if self.bytes().is_empty() { &[] } else { bytemuck::cast_slice(self.bytes()) }
    }

    pub fn values_mut<T: Pod>(&mut self) -> &mut [T] {
        match self {
            Self::Shared(_) => unreachable!("shared memory is copied before it is written"),
            Self::Own(bytes) => bytemuck::cast_slice_mut(bytes),
        }
    }

    /// The shape must be the one that the memory was made for.
    pub fn shaped<T: Pod, S: IntoDimension>(&self, shape: S) -> ArrayView<'_, T, S::Dim> {
        ArrayView::from_shape(shape.into_dimension(), self.values()).expect("the shape fits the memory")
    }

    pub fn shaped_mut<T: Pod, S: IntoDimension>(&mut self, shape: S) -> ArrayViewMut<'_, T, S::Dim> {
        ArrayViewMut::from_shape(shape.into_dimension(), self.values_mut())
            .expect("the shape fits the memory")
    }

    pub fn is_shared(&self) -> bool {
        matches!(self, Self::Shared(_))
    }

    /// The bytes that would be freed with it.
    pub fn owned_len(&self) -> usize {
        if self.is_shared() { 0 } else { self.bytes().len() }
    }

    pub fn into_bytes(self) -> Result<Bytes> {
        Ok(match self {
            Self::Shared(bytes) => bytes,
            Self::Own(bytes) => match bytes.freeze() {
                Ok(bytes) => bytes,
                Err(error) => fail!("cannot protect the memory of an array: {error}"),
            },
        })
    }
}

impl From<Vec<u64>> for Memory {
    fn from(words: Vec<u64>) -> Self {
        Self::Own(words.into())
    }
}
