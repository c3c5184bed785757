//! How bytes get from one process to the other: a few in the message, and many as a file to map.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};

use crate::array::Bytes;

const FILE_FROM: usize = 1 << 20;

/// A file that another process can open for as long as this lives.
pub struct SharedFile {
    pub file: File,
    pub path: PathBuf,
    #[cfg(not(target_os = "linux"))]
    _delete_on_drop: tempfile::TempPath,
}

impl SharedFile {
    /// It is in memory and has no name of its own, so not even a SIGKILL can leave it behind.
    #[cfg(target_os = "linux")]
    pub fn create() -> io::Result<Self> {
        use std::os::fd::AsRawFd;
        let file = File::from(rustix::fs::memfd_create("goldbin", rustix::fs::MemfdFlags::CLOEXEC)?);
        let path = std::fs::canonicalize("/proc/self")?.join("fd").join(file.as_raw_fd().to_string());
        Ok(Self { file, path })
    }

    #[cfg(not(target_os = "linux"))]
    pub fn create() -> io::Result<Self> {
        let (file, path) = tempfile::NamedTempFile::with_prefix("goldbin-")?.into_parts();
        Ok(Self { file, path: path.to_path_buf(), _delete_on_drop: path })
    }
}

/// The files behind a worker's outcomes. Its parent has mapped them by the time that it sends another batch.
pub fn outbox() -> MutexGuard<'static, Vec<SharedFile>> {
    static OUTBOX: Mutex<Vec<SharedFile>> = Mutex::new(Vec::new());
    OUTBOX.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Collects an output inside a worker, in a place from which it reaches the parent with no further copy.
pub struct Parcel {
    is_large: bool,
    small: Vec<u8>,
    large: Option<SharedFile>,
}

impl Parcel {
    /// `len` bytes are to be written to it.
    pub fn new(len: usize) -> Self {
        Self { is_large: len >= FILE_FROM, small: Vec::new(), large: None }
    }

    pub fn finish(self) -> io::Result<Bytes> {
        let Some(shared) = self.large else { return Ok(self.small.into()) };
        let bytes = Bytes::open(&shared.path);
        outbox().push(shared);
        bytes
    }
}

impl Write for Parcel {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.large {
            Some(shared) => shared.file.write(bytes),
            None if self.is_large => self.large.insert(SharedFile::create()?).file.write(bytes),
            None => self.small.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[derive(Serialize, Deserialize)]
pub enum Payload {
    Inline(#[serde(with = "serde_bytes")] Vec<u8>),
    File { path: PathBuf, len: usize },
}

impl Payload {
    pub fn new(bytes: &Bytes, files: &mut Vec<SharedFile>) -> io::Result<Self> {
        let path = match bytes.path() {
            Some(path) => path.to_owned(),
            None if bytes.len() < FILE_FROM => return Ok(Self::Inline(bytes.to_vec())),
            None => {
                let mut shared = SharedFile::create()?;
                shared.file.write_all(bytes)?;
                files.push_mut(shared).path.clone()
            }
        };
        Ok(Self::File { path, len: bytes.len() })
    }

    /// Bytes that may be passed on by their path, while the sender keeps the file.
    pub fn borrow(self) -> io::Result<Bytes> {
        self.open(Bytes::open)
    }

    /// Bytes that outlive the sender's file.
    pub fn keep(self) -> io::Result<Bytes> {
        self.open(|path| Bytes::from_file(File::open(path)?))
    }

    fn open(self, open: fn(&std::path::Path) -> io::Result<Bytes>) -> io::Result<Bytes> {
        match self {
            Self::Inline(bytes) => Ok(bytes.into()),
            Self::File { path, len } => match open(&path) {
                Ok(bytes) if bytes.len() == len => Ok(bytes),
                Ok(_) => Err(io::Error::other(format!("{} changed while it was in use", path.display()))),
                Err(error) => Err(io::Error::other(format!("{}: {error}", path.display()))),
            },
        }
    }
}
