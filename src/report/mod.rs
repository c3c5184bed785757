//! Terminal, JSON, JUnit, GitHub and HTML reports, all from one result type. It knows nothing of devices.

mod destinations;
mod explain;
pub mod github;
mod groups;
pub mod html;
pub mod json;
mod junit;
mod merge;
mod model;
mod sweep;
pub mod terminal;
pub mod text;

pub use destinations::{Destinations, WriteError, save};
pub use groups::{Counts, thin_heat_maps};
pub use merge::{MergeError, merge};
pub use model::*;
