//! Makes the commands that write in `golden/` take turns. The system drops the lock when its process ends.

use std::fs::{File, TryLockError};

use super::Store;
use super::scratch::Scratch;

/// The folder under `.goldbin/` in which `gen` runs generators.
pub const GENERATORS: &str = "generators";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Exclusive,
    /// For shards, which write different variants and may share one checkout.
    Shared,
}

impl Store {
    /// Holds the lock until the file is dropped. `None` on a file system that is read-only or has no locks:
    /// the lock only saves work there, since no order of renames makes a wrong file match its manifest.
    pub(super) fn lock(&self, access: Access, on_wait: impl FnOnce()) -> Option<File> {
        let path = self.project.state_dir("").ok()?.join("store.lock");
        let file = File::options().read(true).append(true).create(true).open(path).ok()?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) if access == Access::Shared => return share(file),
            Err(TryLockError::WouldBlock) => {
                on_wait();
                file.lock().ok()?;
            }
            Err(TryLockError::Error(_)) => return None,
        }
        Scratch::sweep(&self.project.golden_dir());
        Scratch::sweep(&self.project.state_root().join(GENERATORS));
        match access {
            Access::Exclusive => Some(file),
            Access::Shared => file.unlock().ok().and_then(|()| share(file)),
        }
    }
}

fn share(file: File) -> Option<File> {
    file.lock_shared().ok().map(|()| file)
}
