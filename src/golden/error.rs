//! What can go wrong in the store.

use std::io;
use std::path::{Path, PathBuf};

use crate::diagnostic::Diagnostic;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error(transparent)]
    Case(#[from] Diagnostic),
    #[error("cannot use {}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
    /// A file or a manifest is missing, altered, out of date or unreadable.
    #[error("{cause}\nhelp: {remedy}")]
    Stale { cause: String, remedy: String },
}

impl StoreError {
    pub(super) fn stale(cause: String, remedy: impl Into<String>) -> Self {
        Self::Stale { cause, remedy: remedy.into() }
    }

    pub(super) fn needs_gen(cause: String) -> Self {
        Self::stale(cause, "run `goldbin gen`")
    }
}

pub(super) trait IoContext<T> {
    /// Names the path that an error is about.
    fn at(self, path: &Path) -> Result<T, StoreError>;

    /// `None` where the file does not exist.
    fn if_present(self) -> io::Result<Option<T>>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T, StoreError> {
        self.map_err(|source| StoreError::Io { path: path.to_owned(), source })
    }

    fn if_present(self) -> io::Result<Option<T>> {
        match self {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            other => other.map(Some),
        }
    }
}
