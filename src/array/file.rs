//! Reads `.bin`, `.npy` and `.npz` files, and writes `.npy`.

use std::io;
use std::path::Path;

use super::{Element, Tensor};

/// What the caller knows about a file. A `.bin` needs `element`; a file that says otherwise is refused.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReadOptions<'a> {
    pub element: Option<&'a Element>,
    pub shape: Option<&'a [usize]>,
    /// The array to take from an `.npz` that holds several.
    pub member: Option<&'a str>,
}

#[derive(Debug, thiserror::Error)]
pub enum FileError {}

pub fn read(_path: &Path, _options: ReadOptions) -> Result<Tensor, FileError> {
    todo!()
}

pub fn write_npy(_path: &Path, _tensor: &Tensor) -> io::Result<()> {
    todo!()
}
