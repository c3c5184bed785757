//! Runs jobs again in a process of their own under NVIDIA's tools, and reads what those report.

pub mod profiler;
pub mod sanitizer;
mod sanitizer_log;

use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use super::Stop;
use super::compile::toolkit;
use super::driver::{Context, DeviceMemory};
use super::launch::Pipeline;
use super::modules::Modules;
use crate::case::RunnerKind;
use crate::runner::{Job, Mode, Options, Outcome, worker};

/// Tells the process under a tool that it is one, and which kind of run the tool needs.
const WATCHED_VARIABLE: &str = "GOLDBIN_CUDA_WATCHED";

/// How a job runs under a tool.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Watched {
    Filled,
    /// Poison is left out, since to initcheck it would be a write.
    Unfilled,
}

impl Watched {
    fn name(self) -> &'static str {
        match self {
            Self::Filled => "filled",
            Self::Unfilled => "unfilled",
        }
    }

    /// `None` unless this process runs under a tool.
    pub fn from_environment() -> Option<Self> {
        let value = env::var(WATCHED_VARIABLE).ok()?;
        [Self::Filled, Self::Unfilled].into_iter().find(|watched| watched.name() == value)
    }

    /// Runs `job` once. Each buffer is an allocation of its own, whose bounds the tool then knows.
    /// The outcome's log gets their addresses, by which the tool's findings are traced to buffers.
    pub fn run(
        self,
        context: &Context,
        modules: &Modules,
        job: &Job,
        outcome: &mut Outcome,
    ) -> Result<(), Stop> {
        let pipeline = Pipeline::new(context, modules, job)?;
        let mut allocations = Vec::new();
        for buffer in &job.buffers {
            let memory = DeviceMemory::new(buffer.layout.byte_len())?;
            if memory.len > 0 && !(self == Self::Unfilled && buffer.poisoned) {
                memory.write(0, &buffer.initial.to_bytes(memory.len))?;
            }
            allocations.push(memory);
        }
        let addresses: Vec<u64> = allocations.iter().map(|memory| memory.address).collect();
        outcome.log = Some(itertools::join(&addresses, " "));
        pipeline.run(&addresses, None)
    }
}

struct Report {
    /// What the tool wrote.
    log: String,
    /// One for each job, or why there are none.
    outcomes: Result<Vec<Outcome>, String>,
}

impl Report {
    /// Why the run says nothing about some job, if it does not.
    fn failure(&self) -> Option<String> {
        let failure = |outcome: &Outcome| {
            let fault = outcome.faults.first().and_then(|fault| fault.message.lines().next());
            outcome.skip.as_deref().or(fault).map(str::to_owned)
        };
        self.outcomes
            .as_ref()
            .map_or_else(|why| Some(why.clone()), |outcomes| outcomes.iter().find_map(failure))
    }
}

/// The error says why the tool could not be started.
fn run(
    tool: &str,
    arguments: &[&str],
    watched: Watched,
    options: &Options,
    jobs: &[&Job],
) -> Result<Report, String> {
    let program = toolkit::find_tool(&options.root, tool)
        .ok_or_else(|| format!("`{tool}` is neither in the CUDA toolkit nor on the PATH"))?;
    let cannot_run = |error: std::io::Error| format!("cannot run {}: {error}", program.display());
    // A file keeps the report apart from what kernels print.
    let folder = tempfile::tempdir().map_err(cannot_run)?;
    let log = folder.path().join("log");
    let mut command = Command::new(&program);
    command
        .args(arguments)
        .arg("--log-file")
        .arg(&log)
        .env(WATCHED_VARIABLE, watched.name())
        .env("LC_ALL", "C");
    let timeout = jobs.iter().map(|job| job.timeout).max().unwrap_or(Duration::ZERO);
    let plain: Vec<Job> = jobs.iter().map(|&job| Job { mode: Mode::default(), ..job.clone() }).collect();
    let (outcomes, finished) =
        worker::run_wrapped(command, RunnerKind::Cuda, options, &plain, timeout).map_err(cannot_run)?;
    let outcomes = outcomes.ok_or_else(|| match finished.status {
        None => format!("`{tool}` did not finish within the case's timeout of {} s", timeout.as_secs_f64()),
        Some(status) => {
            format!("`{tool}` failed ({status}) {}", finished.output.trim()).trim_end().to_owned()
        }
    });
    Ok(Report { log: String::from_utf8_lossy(&fs::read(log).unwrap_or_default()).into_owned(), outcomes })
}
