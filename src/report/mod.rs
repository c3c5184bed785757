//! Terminal, JSON, JUnit, GitHub and HTML reports, all from one result type. It knows nothing of devices.

mod model;

pub use model::*;
