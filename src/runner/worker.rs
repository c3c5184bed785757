//! Keeps drivers in a process of their own, so that a hang or a crash costs one variant.

use super::{Device, Options, Runner, Unavailable};
use crate::case::RunnerKind;

/// Starts this executable again as a worker, and returns at once.
pub fn spawn(_kind: RunnerKind, _options: &Options) -> Box<dyn Runner> {
    todo!()
}

/// If this process was started as a worker, serves its parent and exits. Every `main` calls it first.
pub fn serve_if_worker() {}

/// Every device that the runner could use, the preferred one first.
pub fn list_devices(_kind: RunnerKind) -> Result<Vec<Device>, Unavailable> {
    todo!()
}
