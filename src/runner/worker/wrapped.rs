//! Runs one batch in a worker of its own, under a tool such as a profiler.
//!
//! The tool owns the standard streams, so the jobs and their outcomes go through files.

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, thread};

use super::parcel::SharedFile;
use super::protocol::{self, Packed, SingleBatch, WORKER_VARIABLE};
use super::serve;
use crate::case::RunnerKind;
use crate::finding_kind::FindingKind;
use crate::interrupt;
use crate::process::{self, Finished};
use crate::runner::{Fault, Job, Options, Outcome};

/// Beyond the timeout, for the tool and the device to start and stop.
const OVERHEAD: Duration = Duration::from_secs(30);
const WATCH_INTERVAL: Duration = Duration::from_millis(200);

/// Runs `wrapper` with this executable as its last argument. There are no outcomes if the worker did not get
/// that far. Inside a worker, the time that this takes does not count against the calling jobs.
pub fn run_wrapped(
    mut wrapper: Command,
    kind: RunnerKind,
    options: &Options,
    jobs: &[Job],
    timeout: Duration,
) -> io::Result<(Option<Vec<Outcome>>, Finished)> {
    let (request, answer, mut files) = (SharedFile::create()?, SharedFile::create()?, Vec::new());
    let packed = jobs.iter().map(|job| Packed::from_job(job, &mut files)).collect::<io::Result<_>>()?;
    let batch =
        SingleBatch { kind, options: options.clone(), jobs: packed, answer: answer.path.clone(), timeout };
    protocol::send(&request.file, &batch)?;
    wrapper.arg(env::current_exe()?).env(WORKER_VARIABLE, &request.path);
    serve::allow(timeout.saturating_add(OVERHEAD));
    let finished = process::run(wrapper, timeout);
    serve::allow(jobs.iter().map(|job| job.timeout).max().unwrap_or(timeout));
    let outcomes = protocol::receive::<Vec<Packed<Outcome>>>(&answer.file)
        .and_then(|packed| packed.into_iter().map(Packed::<Outcome>::unpack).collect());
    Ok((outcomes.ok(), finished?))
}

pub(super) fn serve(request: PathBuf) -> io::Result<()> {
    let SingleBatch { kind, options, jobs, answer, timeout } = protocol::receive(File::open(&request)?)?;
    let jobs = jobs.into_iter().map(Packed::<Job>::unpack).collect::<io::Result<Vec<_>>>()?;
    // On Linux the file goes when its maker does. Elsewhere an orphan ends once it is overdue.
    let started = Instant::now();
    thread::Builder::new().spawn(move || {
        while request.exists() && started.elapsed() < timeout.saturating_add(OVERHEAD) {
            thread::sleep(WATCH_INTERVAL);
        }
        interrupt::exit(0)
    })?;
    let outcomes = match serve::open(kind, &options) {
        Ok(mut runner) => serve::run_group(&mut *runner, &jobs),
        Err(unavailable) => vec![Fault::new(FindingKind::NoDevice, unavailable).into(); jobs.len()],
    };
    let packed = outcomes.into_iter().map(|outcome| Packed::from_outcome(outcome, None));
    protocol::send(File::options().write(true).open(answer)?, &packed.collect::<io::Result<Vec<_>>>()?)
}
