//! Zeroed bytes to fill, aligned for every dtype.

use std::io;
use std::ops::{Deref, DerefMut};

use memmap2::MmapMut;

use super::Bytes;

const HUGE_PAGE: usize = 2 << 20;

pub struct Writable {
    storage: Storage,
    len: usize,
}

enum Storage {
    Heap(Vec<u64>),
    Pages(MmapMut),
}

impl Writable {
    pub fn zeroed(len: usize) -> io::Result<Self> {
        if len < HUGE_PAGE {
            return Ok(Self { storage: Storage::Heap(vec![0; len.div_ceil(8)]), len });
        }
        let map = MmapMut::map_anon(len.next_multiple_of(HUGE_PAGE))?;
        // Faults on small pages would take longer than most work on the bytes. The advice is only a hint.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        Ok(Self { storage: Storage::Pages(map), len })
    }

    pub fn freeze(self) -> io::Result<Bytes> {
        let bytes = match self.storage {
            Storage::Heap(words) => Bytes::from(words),
            Storage::Pages(map) => Bytes::from(map.make_read_only()?),
        };
        Ok(bytes.slice(0..self.len))
    }
}

impl From<Vec<u64>> for Writable {
    fn from(words: Vec<u64>) -> Self {
        Self { len: words.len() * 8, storage: Storage::Heap(words) }
    }
}

impl Deref for Writable {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match &self.storage {
            Storage::Heap(words) => &bytemuck::cast_slice(words)[..self.len],
            Storage::Pages(map) => &map[..self.len],
        }
    }
}

impl DerefMut for Writable {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u8] {
        match &mut self.storage {
            Storage::Heap(words) => &mut bytemuck::cast_slice_mut(words)[..self.len],
            Storage::Pages(map) => &mut map[..self.len],
        }
    }
}
