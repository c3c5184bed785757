//! Immutable bytes that are cheap to clone, held in memory or mapped from a file.

use std::fs::File;
use std::io::{self, Read};
use std::ops::{Deref, Range};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, iter};

use bytemuck::Pod;
use memmap2::Mmap;

use super::Layout;

/// Below this size, reading a file is cheaper than mapping it.
const MAP_FROM: u64 = 256 << 10;

#[derive(Clone)]
pub struct Bytes {
    storage: Arc<dyn Storage>,
    range: Range<usize>,
}

trait Storage: Send + Sync {
    fn bytes(&self) -> &[u8];

    fn path(&self) -> Option<&Path> {
        None
    }
}

impl<T: Pod + Send + Sync> Storage for Vec<T> {
    fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(self)
    }
}

struct Mapped {
    map: Mmap,
    path: Option<PathBuf>,
}

impl Storage for Mapped {
    fn bytes(&self) -> &[u8] {
        &self.map
    }

    fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }
}

impl Bytes {
    fn new(storage: impl Storage + 'static) -> Self {
        Self { range: 0..storage.bytes().len(), storage: Arc::new(storage) }
    }

    /// Maps a large file and reads a small one.
    pub fn open(path: &Path) -> io::Result<Self> {
        Self::load(File::open(path)?, Some(path))
    }

    /// As [`Bytes::open`], for a file that may be deleted while the bytes live.
    pub fn from_file(file: File) -> io::Result<Self> {
        Self::load(file, None)
    }

    #[allow(unsafe_code)]
    fn load(file: File, path: Option<&Path>) -> io::Result<Self> {
        let size = file.metadata()?.len();
        if size < MAP_FROM {
            let mut bytes = Vec::with_capacity(size as usize + 1);
            file.take(Layout::MAX_BYTES).read_to_end(&mut bytes)?;
            return Ok(bytes.into());
        }
        // SAFETY: the map is read-only, and goldbin replaces files by renaming, never by writing in place.
        // Like every tool that maps files, it relies on other programs not to truncate one that is in use.
        let map = unsafe { Mmap::map(&file)? };
        Ok(Self::new(Mapped { map, path: path.map(Path::to_owned) }))
    }

    /// A part of these bytes that shares their storage. `range` must lie within them.
    pub fn slice(&self, range: Range<usize>) -> Self {
        let start = self.range.start + range.start;
        Self { storage: self.storage.clone(), range: start..start + self[range].len() }
    }

    /// The file that holds exactly these bytes, if they are mapped from one: another process can map it too.
    pub fn path(&self) -> Option<&Path> {
        self.storage.path().filter(|_| self.range.len() == self.storage.bytes().len())
    }

    /// These bytes at an address that is a multiple of `alignment` (at most 8), copied only if need be.
    pub(super) fn aligned(self, alignment: usize) -> Self {
        if self.as_ptr().addr().is_multiple_of(alignment) {
            return self;
        }
        Self::from(bytemuck::pod_collect_to_vec::<u8, u64>(&self)).slice(0..self.len())
    }
}

impl<T: Pod + Send + Sync> From<Vec<T>> for Bytes {
    fn from(values: Vec<T>) -> Self {
        Self::new(values)
    }
}

impl From<Mmap> for Bytes {
    fn from(map: Mmap) -> Self {
        Self::new(Mapped { map, path: None })
    }
}

impl Deref for Bytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.storage.bytes()[self.range.clone()]
    }
}

impl fmt::Debug for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} bytes", self.len())
    }
}

/// What a buffer holds before a run. Its length comes from the buffer's layout.
#[derive(Clone, Debug)]
pub enum Contents {
    Bytes(Bytes),
    /// A short, non-empty pattern over and over, so that poison for a large output takes no memory.
    Repeated(Vec<u8>),
}

impl Contents {
    /// Fills `target` with the contents from byte `offset` on.
    pub fn copy_to(&self, offset: usize, target: &mut [u8]) {
        const BLOCK: usize = 4096;
        match self {
            Self::Bytes(bytes) => target.copy_from_slice(&bytes[offset..offset + target.len()]),
            Self::Repeated(pattern) => {
                let block_len = BLOCK.next_multiple_of(pattern.len()).min(target.len().max(1));
                let from_offset = iter::repeat(pattern).flatten().skip(offset % pattern.len());
                let block: Vec<u8> = from_offset.take(block_len).copied().collect();
                for chunk in target.chunks_mut(block_len) {
                    chunk.copy_from_slice(&block[..chunk.len()]);
                }
            }
        }
    }

    pub fn to_bytes(&self, len: usize) -> Bytes {
        match self {
            Self::Bytes(bytes) => bytes.clone(),
            Self::Repeated(_) => {
                let mut bytes = vec![0u8; len];
                self.copy_to(0, &mut bytes);
                bytes.into()
            }
        }
    }
}
