//! From TOML files to resolved variants, with errors that point into the file. It knows nothing of devices.

mod buffers;
mod file;
mod launches;
mod model;
mod plan;
mod program;
mod slips;
mod spanned;
mod suite;
mod sweep;
mod template;
mod tolerance;
mod validate;
mod values;

pub use file::schema;
pub use model::*;
pub use plan::{Bound, ExpectedFailure, Metric, Plan, Planned, Work};
pub use program::*;
pub use suite::{BrokenCase, Selection, Shard, Suite};
pub use tolerance::ToleranceSpec;
