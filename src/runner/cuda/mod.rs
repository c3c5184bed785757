//! The cuda runner. It runs inside the worker process.

use super::{Device, Options, Runner, Unavailable};

pub fn open(_options: &Options) -> Result<Box<dyn Runner>, Unavailable> {
    Err(Unavailable::NoDevice("the cuda runner is not built yet".into()))
}

/// The preferred device comes first.
pub fn list_devices() -> Result<Vec<Device>, Unavailable> {
    Err(Unavailable::NoDevice("the cuda runner is not built yet".into()))
}
