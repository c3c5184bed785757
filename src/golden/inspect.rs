//! Whether a stored file can be trusted, and if not, why.

use std::fmt;
use std::path::Path;

use super::StoreError;
use super::digest::Sha256;
use super::error::IoContext;
use super::manifest::Entry;
use crate::array::{Bytes, Layout, Tensor};

/// How a file differs from what its manifest says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Defect {
    Missing,
    LfsPointer,
    WrongSize { expected: usize, found: usize },
    Altered,
}

/// Why a file has to be made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reason {
    /// No manifest lists it.
    New,
    /// What determines its bytes has changed, as the text says.
    Outdated(String),
    Defective(Defect),
    Forced,
}

/// Opens a file without hashing it.
pub fn load(path: &Path, layout: &Layout) -> Result<Result<Tensor, Defect>, StoreError> {
    let Some(bytes) = Bytes::open(path).if_present().at(path)? else {
        return Ok(Err(Defect::Missing));
    };
    let is_pointer = bytes.starts_with(b"version https://git-lfs");
    Ok(Tensor::new(layout.clone(), bytes).map_err(|wrong| match is_pointer {
        true => Defect::LfsPointer,
        false => Defect::WrongSize { expected: layout.byte_len(), found: wrong.found },
    }))
}

/// Opens a file whose contents must be those that `entry` pins.
pub fn load_intact(
    path: &Path,
    layout: &Layout,
    entry: &Entry,
) -> Result<Result<Tensor, Defect>, StoreError> {
    let is_pinned = |contents: &Tensor| Sha256::of(contents.bytes()) == entry.sha256;
    Ok(load(path, layout)?
        .and_then(|contents| if is_pinned(&contents) { Ok(contents) } else { Err(Defect::Altered) }))
}

/// Completes a sentence whose subject is the file.
impl fmt::Display for Defect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing => f.write_str("is missing"),
            Self::LfsPointer => f.write_str("is a Git LFS pointer, not the data"),
            Self::WrongSize { expected, found } => {
                write!(f, "is damaged: it has {found} bytes instead of {expected}")
            }
            Self::Altered => f.write_str("is damaged: its contents do not match the SHA-256 in its manifest"),
        }
    }
}

/// Completes a sentence whose subject is the file.
impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::New => f.write_str("is missing: it has not been generated yet"),
            Self::Outdated(why) => write!(f, "is stale: {why}"),
            Self::Defective(defect) => defect.fmt(f),
            Self::Forced => f.write_str("was asked for again"),
        }
    }
}
