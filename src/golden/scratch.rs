//! Temporary folders that vanish on every way out, and files that appear whole or not at all.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

use tempfile::TempDir;

use super::StoreError;
use super::error::IoContext;
use crate::interrupt::{self, Registration};

const PREFIX: &str = ".goldbin-tmp-";

/// A temporary folder, made when it is first needed so that a run with nothing to do writes nothing.
pub struct Scratch {
    parent: PathBuf,
    folder: Mutex<Option<(TempDir, Registration)>>,
    next_name: AtomicU64,
}

/// A file in a [`Scratch`] on its way to `target`. It is deleted if it is dropped before it gets there.
pub struct Staged {
    path: PathBuf,
    target: PathBuf,
    committed: bool,
}

impl Scratch {
    pub fn new(parent: PathBuf) -> Self {
        Self { parent, folder: Mutex::default(), next_name: AtomicU64::default() }
    }

    pub fn path(&self) -> Result<PathBuf, StoreError> {
        let mut made = self.folder.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((folder, _)) = &*made {
            return Ok(folder.path().to_owned());
        }
        fs::create_dir_all(&self.parent).at(&self.parent)?;
        let folder = TempDir::with_prefix_in(PREFIX, &self.parent).at(&self.parent)?;
        let path = folder.path().to_owned();
        // A kill leaves the folder behind until the next run, and git must not pick it up meanwhile.
        fs::write(path.join(".gitignore"), "*\n").at(&self.parent)?;
        let doomed = path.clone();
        *made = Some((folder, interrupt::on_interrupt(move || drop(fs::remove_dir_all(doomed)))));
        Ok(path)
    }

    /// Writes the future contents of `target`, which must be on the same file system.
    pub fn stage(&self, target: &Path, bytes: &[u8]) -> Result<Staged, StoreError> {
        let path = self.path()?.join(self.next_name.fetch_add(1, Ordering::Relaxed).to_string());
        let staged = Staged { path, target: target.to_owned(), committed: false };
        File::create(&staged.path).and_then(|mut file| file.write_all(bytes)).at(target)?;
        Ok(staged)
    }

    /// Deletes the folders that killed runs left in `parent`. No run may be under way there.
    pub fn sweep(parent: &Path) {
        for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
            if entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes()) {
                // One that cannot be deleted does no harm, and the next run tries again.
                let _ = fs::remove_dir_all(entry.path());
            }
        }
    }
}

impl Staged {
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Waits until the bytes are on the disk. Only what cannot be made again is worth that time.
    pub fn synced(self) -> Result<Self, StoreError> {
        File::options().write(true).open(&self.path).and_then(|file| file.sync_all()).at(&self.target)?;
        Ok(self)
    }

    pub fn commit(mut self) -> Result<(), StoreError> {
        fs::rename(&self.path, &self.target).at(&self.target)?;
        self.committed = true;
        Ok(())
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        if !self.committed {
            // What stays goes with its folder.
            let _ = fs::remove_file(&self.path);
        }
    }
}
