//! Measures each step's time on the device, with timestamp queries.

use std::time::{Duration, Instant};

use itertools::Itertools;
use wgpu::BufferUsages;

use super::gpu::Gpu;
use super::resources::Resources;
use super::run::Run;
use crate::finding_kind::FindingKind;
use crate::runner::{Fault, Job, Outcome, StepMeasurement, worker};

const FEWEST_RUNS: usize = 3;
const MOST_RUNS: usize = 25;
/// Once there are enough runs, no more are started after this long.
const BUDGET: Duration = Duration::from_millis(300);
const NO_COUNTERS: &str = "the wgpu runner cannot read counters";

impl Gpu {
    /// Adds the times and counters that `job` asks for to the outcome of its first run, which was the warm-up.
    pub(super) fn measure(&self, job: &Job, outcome: &mut Outcome) {
        if job.mode.time && !outcome.buffers.is_empty() {
            let timed = match self.plan(job) {
                Ok(run) if self.support.features.contains(wgpu::Features::TIMESTAMP_QUERY) => self.time(run),
                _ => Ok(Vec::new()),
            };
            match timed {
                Ok(measurements) if measurements.is_empty() => {
                    outcome.notes.push("not timed: the device has no timestamp queries".into());
                }
                Ok(measurements) => outcome.measurements = measurements,
                Err(fault) => outcome.faults.push(fault),
            }
        }
        for (step, counter) in job.mode.counters.iter().filter(|_| outcome.skip.is_none()) {
            let known = outcome.measurements.iter().position(|measurement| measurement.step == *step);
            let index = known.unwrap_or_else(|| {
                outcome.measurements.push(StepMeasurement { step: *step, ..Default::default() });
                outcome.measurements.len() - 1
            });
            outcome.measurements[index].counters.push((counter.clone(), Err(NO_COUNTERS.into())));
        }
    }

    fn time(&self, run: Run) -> Result<Vec<StepMeasurement>, Fault> {
        let timeout = run.job.timeout;
        let steps = run.dispatches.iter().map(|dispatch| dispatch.step).dedup();
        let mut measurements = steps.map(|step| StepMeasurement { step, ..Default::default() }).collect_vec();
        worker::allow(timeout);
        let ready = self.prepare(run)?;
        self.catch(FindingKind::Crash, || {
            let resources = self.allocate(&[&ready])?.swap_remove(0);
            // This run is not counted: the shader may be new to the driver, and the buffers are.
            self.time_once(&resources)?;
            let started = Instant::now();
            for _ in (0..MOST_RUNS).take_while(|&done| done < FEWEST_RUNS || started.elapsed() < BUDGET) {
                worker::allow(timeout);
                // What a kernel does, and whether it ends, may depend on what it left behind.
                self.upload(&resources.uploads(|usage| usage.writable).collect_vec())?;
                for (measurement, seconds) in measurements.iter_mut().zip(self.time_once(&resources)?) {
                    measurement.seconds.push(seconds);
                }
            }
            Ok(measurements)
        })
    }

    /// The seconds that each step takes, as a compute pass of its own.
    fn time_once(&self, resources: &Resources) -> Result<Vec<f64>, Fault> {
        let dispatches = &resources.ready.run.dispatches;
        let steps = dispatches.chunk_by(|first, second| first.step == second.step).collect_vec();
        let count = 2 * steps.len() as u32;
        if count == 0 {
            return Ok(Vec::new());
        }
        let descriptor = wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count };
        let queries = self.device.create_query_set(&descriptor);
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut indices = 0..dispatches.len();
        for (step, first_query) in steps.iter().zip((0..).step_by(2)) {
            let timestamp_writes = Some(wgpu::ComputePassTimestampWrites {
                query_set: &queries,
                beginning_of_pass_write_index: Some(first_query),
                end_of_pass_write_index: Some(first_query + 1),
            });
            let descriptor = wgpu::ComputePassDescriptor { label: None, timestamp_writes };
            let mut pass = Some(encoder.begin_compute_pass(&descriptor).forget_lifetime());
            for index in indices.by_ref().take(step.len()) {
                resources.record(self, index, &mut encoder, &mut pass)?;
            }
        }
        let resolved =
            self.create_buffer(count as usize * 8, BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC);
        encoder.resolve_query_set(&queries, 0..count, &resolved, 0);
        let mut ticks: Vec<u64> = Vec::new();
        self.download(encoder, &[&resolved], &mut |_, _, bytes| ticks = bytemuck::pod_collect_to_vec(bytes))?;
        let period = f64::from(self.queue.get_timestamp_period()) * 1e-9;
        Ok(ticks.iter().tuples().map(|(start, end)| end.saturating_sub(*start) as f64 * period).collect())
    }
}
