//! Keeps drivers in a process of their own, so that a hang or a crash costs one variant.
//!
//! The worker is this executable, started again with an environment variable. It opens one runner, then works
//! through each batch of jobs in groups, announcing every group so that its parent knows what to blame.

mod channel;
mod connection;
mod parcel;
mod protocol;
mod serve;
mod supervisor;
mod wrapped;

pub use parcel::Parcel;
pub use serve::{allow, panic_message, serve_if_worker};
pub use wrapped::run_wrapped;

use super::{Device, Options, Runner, Unavailable};
use crate::case::RunnerKind;
use connection::Connection;
use protocol::Task;

/// Starts this executable again as a worker, and returns at once.
pub fn spawn(kind: RunnerKind, options: &Options) -> Box<dyn Runner> {
    Box::new(supervisor::Supervisor::start(Task::Serve(kind, options.clone())))
}

/// Every device that the runner could use, the preferred one first.
pub fn list_devices(kind: RunnerKind) -> Result<Vec<Device>, Unavailable> {
    Connection::start(&Task::List(kind))?.greeting()
}
