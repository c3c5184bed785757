//! Measures each step's device time with CUDA events.

use std::time::{Duration, Instant};

use super::Stop;
use super::arena::Arena;
use super::driver::{Attribute, Context, DeviceMemory, Event};
use super::guard::Pass;
use super::launch::Pipeline;
use super::modules::Modules;
use crate::runner::{Job, StepMeasurement, worker};

const FEWEST_RUNS: usize = 5;
const MOST_RUNS: usize = 50;
/// No run beyond the fewest starts after this long.
const BUDGET: Duration = Duration::from_millis(300);

/// Times further runs of a job that has run once, which was its warm-up.
pub fn measure(
    context: &Context,
    modules: &Modules,
    job: &Job,
    arena: &mut Arena,
) -> Result<Vec<StepMeasurement>, Stop> {
    let flush =
        DeviceMemory::new(2 * context.attribute(Attribute::CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)? as usize)?;
    let steps = super::launches(job).chunk_by(|one, next| one.step == next.step);
    let mut steps: Vec<_> =
        steps.map(|step| StepMeasurement { step: step[0].step, ..Default::default() }).collect();
    let events = (0..=steps.len()).map(|_| Event::new()).collect::<Result<Vec<_>, _>>()?;
    let (addresses, started) = (arena.addresses(), Instant::now());
    for run in 1..=MOST_RUNS {
        worker::allow(job.timeout);
        // A kernel's work may depend on its data, so every run starts from the same.
        let pipeline = Pipeline::new(context, modules, job)?;
        arena.upload(Pass::First)?;
        // This empties L2 of the upload, and keeps the GPU busy while the launches are queued behind it.
        flush.start_clearing()?;
        events[0].record()?;
        for (step, end) in pipeline.steps().zip(&events[1..]) {
            pipeline.start(step, &addresses)?;
            end.record()?;
        }
        context.synchronize()?;
        for (step, [start, end]) in steps.iter_mut().zip(events.array_windows()) {
            step.seconds.push(end.seconds_since(start)?);
        }
        if started.elapsed() > if run < FEWEST_RUNS { job.timeout / 4 } else { BUDGET } {
            break;
        }
    }
    Ok(steps)
}
