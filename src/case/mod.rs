//! From TOML files to resolved variants, with errors that point into the file. It knows nothing of devices.

mod model;
mod program;

pub use model::*;
pub use program::*;
