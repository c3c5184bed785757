//! The wgpu runner. It runs inside the worker process.
//!
//! A job goes through three stages, which the sanitizer uses too: `kernel` parses the files and specialises
//! them into a `Shader`, `plan` binds that to the job's buffers and parameters as a `Run`, and `execute` puts
//! runs on the device.

mod adapter;
mod agreement;
mod blocks;
mod cache;
mod execute;
mod glsl;
mod gpu;
pub mod instrument;
pub mod interface;
pub mod kernel;
mod lengths;
mod loop_cap;
pub mod mutate;
mod padding;
mod pipeline;
mod plan;
mod resources;
mod run;
pub mod shader;
pub mod source;
mod spirv;
mod support;
mod timing;
mod transfer;
mod values;
mod wgsl;

pub use adapter::list as list_devices;
use gpu::Gpu;

use super::{Device, Job, Options, Outcome, Runner, Unavailable};
use crate::case::{Grid, Program};

/// Jobs with more invocations than this run alone: sharing would save them nothing, and might make a group so
/// slow that it is taken to hang.
const LIGHT_INVOCATIONS: u64 = 1 << 17;
/// A guess, for a grid of groups whose shader has not been read yet.
const USUAL_WORKGROUP: u64 = 64;
const MOST_SHARED_JOBS: usize = 256;
const MOST_SHARED_BYTES: usize = 32 << 20;

pub fn open(options: &Options) -> Result<Box<dyn Runner>, Unavailable> {
    Ok(Box::new(Gpu::open(options)?))
}

fn is_instrumented(job: &Job) -> bool {
    job.mode.sanitize || job.mode.mutation.is_some()
}

fn is_light(job: &Job) -> bool {
    let Program::Wgpu(launches) = &job.program else { return false };
    let invocations = launches.iter().map(|launch| match launch.grid {
        Grid::Threads(sizes) => sizes.into_iter().fold(1, u64::saturating_mul),
        Grid::Groups(sizes) => sizes.into_iter().fold(USUAL_WORKGROUP, u64::saturating_mul),
    });
    !job.mode.time
        && job.mode.counters.is_empty()
        && invocations.fold(0, u64::saturating_add) <= LIGHT_INVOCATIONS
}

impl Runner for Gpu {
    fn device(&mut self) -> Result<Device, Unavailable> {
        Ok(self.description.clone())
    }

    fn group_len(&self, jobs: &[Job]) -> usize {
        let mut bytes = 0;
        let fits = |job: &&Job| {
            bytes += job.buffers.iter().map(|buffer| buffer.layout.byte_len()).sum::<usize>();
            bytes <= MOST_SHARED_BYTES && is_light(job)
        };
        jobs.iter().take(MOST_SHARED_JOBS).take_while(fits).count()
    }

    fn run(&mut self, jobs: &[Job]) -> Vec<Outcome> {
        self.library.refresh();
        let mut outcomes = vec![Outcome::default(); jobs.len()];
        let (instrumented, plain): (Vec<usize>, _) =
            (0..jobs.len()).partition(|&index| is_instrumented(&jobs[index]));
        let (mut indices, mut runs) = (Vec::new(), Vec::new());
        for (index, planned) in self.in_parallel(plain, |index| (index, self.plan(&jobs[index]))) {
            match planned {
                Ok(run) => {
                    indices.push(index);
                    runs.push(run);
                }
                Err(refusal) => outcomes[index] = refusal.into(),
            }
        }
        for (index, result) in indices.into_iter().zip(self.execute_watched(runs)) {
            outcomes[index] = result.into();
            self.measure(&jobs[index], &mut outcomes[index]);
        }
        let rewritten = instrument::run_all(self, instrumented.iter().map(|&index| &jobs[index]).collect());
        for (index, outcome) in instrumented.into_iter().zip(rewritten) {
            outcomes[index] = outcome;
        }
        outcomes
    }
}
