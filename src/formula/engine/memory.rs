//! The bytes behind arrays.

use bytemuck::Pod;
use memmap2::MmapMut;
use ndarray::{ArrayView, ArrayViewMut, IntoDimension};

use crate::array::Bytes;
use crate::formula::error::{Result, fail};
use crate::formula::limits;

const HUGE_PAGE: usize = 2 << 20;

pub enum Memory {
    /// A buffer's contents, which are never written.
    Shared(Bytes),
    Small {
        words: Vec<u64>,
        len: usize,
    },
    Large {
        map: MmapMut,
        len: usize,
    },
}

impl Memory {
    pub fn zeroed(len: usize) -> Result<Self> {
        if len < HUGE_PAGE {
            return Ok(Self::Small { words: vec![0; len.div_ceil(8)], len });
        }
        limits::check_bytes(len)?;
        let Ok(map) = MmapMut::map_anon(len.next_multiple_of(HUGE_PAGE)) else {
            fail!("there is not enough memory for an array of {} MiB", len >> 20);
        };
        // Faults on small pages would take longer than most formulas. The advice is only a hint.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        Ok(Self::Large { map, len })
    }

    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Shared(bytes) => bytes,
            Self::Small { words, len } => &bytemuck::cast_slice(words)[..*len],
            Self::Large { map, len } => &map[..*len],
        }
    }

    pub fn values<T: Pod>(&self) -> &[T] {
        if self.bytes().is_empty() { &[] } else { bytemuck::cast_slice(self.bytes()) }
    }

    pub fn values_mut<T: Pod>(&mut self) -> &mut [T] {
        match self {
            Self::Shared(_) => unreachable!("shared memory is copied before it is written"),
            Self::Small { words, len } => &mut bytemuck::cast_slice_mut(words)[..*len / size_of::<T>()],
            Self::Large { map, len } => bytemuck::cast_slice_mut(&mut map[..*len]),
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
            Self::Small { words, len } => Bytes::from(words).slice(0..len),
            Self::Large { map, len } => match map.make_read_only() {
                Ok(map) => Bytes::from(map).slice(0..len),
                Err(error) => fail!("cannot protect the memory of an array: {error}"),
            },
        })
    }
}

impl From<Vec<u64>> for Memory {
    fn from(words: Vec<u64>) -> Self {
        Self::Small { len: words.len() * 8, words }
    }
}
