//! The cuda runner. It runs inside the worker process.

mod arena;
pub mod compile;
mod driver;
mod guard;
mod launch;
mod modules;
mod shared_memory;
mod timing;
mod tools;

use std::time::Duration;

use arena::{Arena, Pool};
use compile::{Compiler, Unit};
use cudarc::driver::DriverError;
use driver::{Code, Context};
use guard::Pass;
use itertools::Itertools;
use launch::Pipeline;
use modules::Modules;
use shared_memory::Poisoner;
use tools::Watched;
use tools::profiler::Counters;
use tools::sanitizer::{self, Candidate};

use super::{Device, Fault, Job, Options, Outcome, Runner, StepMeasurement, Unavailable, worker};
use crate::case::{CudaLaunch, Program};
use crate::finding_kind::FindingKind;

/// Jobs up to this size may share a group, and always run with both patterns in their guards.
const SMALL_JOB_BYTES: usize = 4 << 20;
const LARGEST_GROUP: usize = 256;
/// A job that takes longer within a group is run again alone, where it has its whole timeout.
const PATIENCE_IN_GROUP: Duration = Duration::from_secs(5);

pub fn open(options: &Options) -> Result<Box<dyn Runner>, Unavailable> {
    let gpus = driver::devices()?;
    let wanted = options.device.as_deref().unwrap_or_default();
    let Some(gpu) = gpus.iter().find(|gpu| gpu.device.matches(wanted)) else {
        let found = gpus.iter().map(|gpu| gpu.device.to_string()).collect();
        return Err(Unavailable::NoMatch { wanted: wanted.into(), found });
    };
    let context = Context::new(gpu.clone()).map_err(|error| {
        Unavailable::Failed(format!("cannot use {}: {}", gpu.device.name, driver::describe(error)))
    })?;
    Ok(Box::new(Cuda {
        modules: Modules::new(Compiler::new(&options.root, gpu.capability, driver::version() / 1000)),
        pool: Pool::default(),
        poisoner: Poisoner::default(),
        context,
        options: options.clone(),
        watched: Watched::from_environment(),
    }))
}

/// The preferred device comes first.
pub fn list_devices() -> Result<Vec<Device>, Unavailable> {
    Ok(driver::devices()?.into_iter().map(|gpu| gpu.device).collect())
}

/// Why a job went no further.
#[derive(Clone, Debug)]
pub enum Stop {
    Skip(String),
    Fault(Box<Fault>),
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Self {
        Self::Fault(Box::new(fault))
    }
}

impl From<DriverError> for Stop {
    fn from(error: DriverError) -> Self {
        match (error.0, driver::free_memory()) {
            (Code::CUDA_ERROR_OUT_OF_MEMORY, Ok(free)) => Fault::new(
                FindingKind::DeviceLimit,
                format!("the GPU is out of memory; {free} bytes are free"),
            ),
            _ => Fault::new(FindingKind::Crash, format!("the driver failed: {}", driver::describe(error))),
        }
        .into()
    }
}

fn launches(job: &Job) -> &[CudaLaunch] {
    match &job.program {
        Program::Cuda(launches) => launches,
        Program::Wgpu(_) | Program::Exec(_) => &[],
    }
}

fn is_small(job: &Job) -> bool {
    job.buffers.iter().map(|buffer| buffer.layout.byte_len()).sum::<usize>() <= SMALL_JOB_BYTES
}

struct Cuda {
    modules: Modules,
    pool: Pool,
    poisoner: Poisoner,
    context: Context,
    options: Options,
    watched: Option<Watched>,
}

impl Runner for Cuda {
    fn device(&mut self) -> Result<Device, Unavailable> {
        Ok(self.context.gpu.device.clone())
    }

    /// A kernel's crash ruins the context, so the later jobs of its batch crash too, and the worker runs
    /// them again in a new process.
    fn run(&mut self, jobs: &[Job]) -> Vec<Outcome> {
        let current = self.context.make_current();
        worker::allow(jobs.iter().map(|job| job.timeout).max().unwrap_or_default().max(PATIENCE_IN_GROUP));
        self.modules.begin_batch(jobs.iter().flat_map(|job| Unit::of(launches(job)).0));
        let mut health = current;
        let mut outcomes = Vec::new();
        for job in jobs {
            let mut outcome = Outcome::default();
            let limit = if jobs.len() == 1 { job.timeout } else { job.timeout.min(PATIENCE_IN_GROUP) };
            let ended = health.map_err(Stop::from).and_then(|()| self.run_job(job, limit, &mut outcome));
            self.pool.trim();
            health =
                health.and_then(|()| self.context.synchronize()).and_then(|()| self.context.release_stack());
            match ended {
                Ok(()) => {}
                Err(Stop::Skip(reason)) => outcome = Outcome { skip: Some(reason), ..Outcome::default() },
                Err(Stop::Fault(fault)) => outcome.faults.push(*fault),
            }
            outcomes.push(outcome);
        }
        self.sanitize(jobs, &mut outcomes);
        outcomes
    }

    /// A group's kernels are compiled in parallel, and its sanitized jobs share a run of the tool.
    fn group_len(&self, jobs: &[Job]) -> usize {
        let can_share = |job: &&Job| job.mode.sanitize || (job.mode.is_plain() && is_small(job));
        jobs.iter().take(LARGEST_GROUP).take_while(can_share).count()
    }
}

impl Cuda {
    /// `limit` is for each run of the kernels.
    fn run_job(&mut self, job: &Job, limit: Duration, outcome: &mut Outcome) -> Result<(), Stop> {
        let (context, modules) = (&self.context, &self.modules);
        if let Some(watched) = self.watched {
            return watched.run(context, modules, job, outcome);
        }
        worker::allow(limit);
        let pipeline = Pipeline::new(context, modules, job)?;
        if job.mode.sanitize {
            // It runs under the sanitizer with the rest of its batch.
            return Ok(());
        }
        let mut arena = Arena::new(&job.buffers, &mut self.pool)?;
        let addresses = arena.addresses();
        arena.upload(Pass::First)?;
        pipeline.run(&addresses, Some(&self.poisoner))?;
        (outcome.buffers, outcome.faults) = arena.download()?;

        if outcome.faults.is_empty() && (is_small(job) || !job.buffers.iter().all(guard::is_sensitive)) {
            worker::allow(limit);
            arena.upload(Pass::Second)?;
            Pipeline::new(context, modules, job)?.run(&addresses, Some(&self.poisoner))?;
            outcome.faults = arena.check_guards(Pass::Second)?;
        }
        if job.mode.time {
            outcome.measurements = timing::measure(context, modules, job, &mut arena)?;
        }
        if !job.mode.counters.is_empty() {
            // The profiler's process needs the memory for itself.
            self.pool.trim();
            context.release_stack()?;
            read_counters(&self.options, job, &pipeline, &mut outcome.measurements);
        }
        Ok(())
    }

    fn sanitize(&self, jobs: &[Job], outcomes: &mut [Outcome]) {
        let can_run = |outcome: &Outcome| outcome.skip.is_none() && outcome.faults.is_empty();
        let asked = jobs.iter().zip(outcomes).filter(|(job, outcome)| job.mode.sanitize && can_run(outcome));
        let candidates = asked.map(|(job, outcome)| {
            let has_shared_memory =
                Unit::of(launches(job)).0.iter().any(|unit| self.modules.has_shared_memory(unit));
            Candidate { job, has_shared_memory, outcome }
        });
        sanitizer::sanitize(&self.options, &mut candidates.collect_vec());
    }
}

/// Adds the kernel attributes and hardware counters that the job asks for to `measurements`.
fn read_counters(options: &Options, job: &Job, pipeline: &Pipeline, measurements: &mut Vec<StepMeasurement>) {
    let all = pipeline.steps().flatten().collect_vec();
    let attribute = |step: usize, name: &str| {
        all.iter().filter(|launch| launch.case.step == step).filter_map(|launch| launch.attribute(name)).max()
    };
    let hardware = job.mode.counters.iter().filter(|(step, name)| attribute(*step, name).is_none());
    let hardware = hardware.map(|(_, name)| name.as_str()).collect_vec();
    let counters = std::cell::LazyCell::new(|| Counters::read(options, job, &hardware));
    for (step, name) in &job.mode.counters {
        let value = attribute(*step, name).map(|value| Ok(value as f64)).unwrap_or_else(|| {
            let launched = all.iter().filter(|launch| !launch.is_empty());
            counters.value(name, &launched.positions(|launch| launch.case.step == *step).collect_vec())
        });
        match measurements.iter_mut().find(|measurement| measurement.step == *step) {
            Some(measurement) => measurement.counters.push((name.clone(), value)),
            None => measurements.push(StepMeasurement {
                step: *step,
                seconds: vec![],
                counters: vec![(name.clone(), value)],
            }),
        }
    }
}
