//! Dtypes, rounding, typed bytes and array files. It knows nothing of cases.

mod bytes;
mod dtype;
mod file;
mod layout;
mod minifloat;
mod npy;
mod tensor;
mod writable;

pub use bytes::{Bytes, Contents};
pub use dtype::{Class, Dtype, UnknownDtype};
pub use file::{FileError, Format, Problem, ReadOptions, members, read};
pub use layout::{Element, Field, Layout, LayoutError, Record};
pub use minifloat::Minifloat;
pub use npy::write_npy;
pub use tensor::{Tensor, WrongLength};
pub use writable::Writable;

#[cfg(target_endian = "big")]
compile_error!("golden files are little-endian and are used in place");
