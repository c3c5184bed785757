//! Runs kernels: buffers in, buffers out. It knows nothing of tolerances or reports.

pub mod cuda;
pub mod exec;
mod job;
pub mod wgpu;
pub mod worker;

pub use job::*;

use crate::case::RunnerKind;

pub trait Runner: Send {
    /// The device that jobs run on. It waits for the device to start.
    fn device(&mut self) -> Result<Device, Unavailable>;

    /// One outcome for each job, in order. Jobs come in batches so that small ones can share a submission;
    /// each must behave as if it had run alone, on fresh buffers.
    fn run(&mut self, jobs: &[Job]) -> Vec<Outcome>;

    /// How many of the first `jobs` a worker should pass to `run` at once; 0 counts as 1. A group that crashes
    /// or takes more than a few seconds is run again one by one, so only quick jobs are worth grouping.
    fn group_len(&self, jobs: &[Job]) -> usize {
        jobs.iter().take_while(|job| job.mode.is_plain()).count()
    }
}

/// Starts a runner without waiting for its device. Drivers are kept in a worker process.
pub fn start(kind: RunnerKind, options: &Options) -> Box<dyn Runner> {
    match kind {
        RunnerKind::Wgpu | RunnerKind::Cuda => worker::spawn(kind, options),
        RunnerKind::Exec => exec::open(options),
    }
}
