//! Runs one job in a worker of its own, under a tool such as a profiler.
//!
//! The tool owns the standard streams, so the job and its outcome go through files.

use std::fs::File;
use std::io::{self, Seek};
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, thread};

use super::parcel::SharedFile;
use super::protocol::{self, Packed, SingleJob, WORKER_VARIABLE};
use super::serve;
use crate::case::RunnerKind;
use crate::finding_kind::FindingKind;
use crate::interrupt;
use crate::process::{self, Finished};
use crate::runner::{Fault, Job, Options, Outcome};

/// Beyond the job's timeout, for the tool and the device to start and stop.
const OVERHEAD: Duration = Duration::from_secs(30);
const WATCH_INTERVAL: Duration = Duration::from_millis(200);

/// Runs `wrapper` with this executable as its last argument. There is no outcome if the worker did not get
/// that far. Inside a worker, the time that this takes does not count against the calling job.
pub fn run_wrapped(
    mut wrapper: Command,
    kind: RunnerKind,
    options: &Options,
    job: &Job,
    timeout: Duration,
) -> io::Result<(Option<Outcome>, Finished)> {
    let (request, mut answer, mut files) = (SharedFile::create()?, SharedFile::create()?, Vec::new());
    let packed = Packed::from_job(job, &mut files)?;
    protocol::send(
        &request.file,
        &SingleJob { kind, options: options.clone(), job: packed, answer: answer.path.clone() },
    )?;
    wrapper.arg(env::current_exe()?).env(WORKER_VARIABLE, &request.path);
    serve::allow(timeout.saturating_add(OVERHEAD));
    let finished = process::run(wrapper, timeout);
    serve::allow(job.timeout);
    answer.file.rewind()?;
    let outcome = protocol::receive(&answer.file).and_then(Packed::<Outcome>::unpack);
    Ok((outcome.ok(), finished?))
}

pub(super) fn serve(request: PathBuf) -> io::Result<()> {
    let SingleJob { kind, options, job, answer } = protocol::receive(File::open(&request)?)?;
    let job = job.unpack()?;
    // On Linux the file goes when its maker does. Elsewhere an orphan ends once it is long overdue.
    let (started, limit) = (Instant::now(), job.timeout.saturating_add(OVERHEAD).saturating_mul(10));
    thread::Builder::new().spawn(move || {
        while request.exists() && started.elapsed() < limit {
            thread::sleep(WATCH_INTERVAL);
        }
        interrupt::exit(0)
    })?;
    let outcome = match serve::open(kind, &options) {
        Ok(mut runner) => serve::run_group(&mut *runner, &[job]).pop().unwrap_or_default(),
        Err(unavailable) => Fault::new(FindingKind::NoDevice, unavailable).into(),
    };
    protocol::send(File::options().write(true).open(answer)?, &Packed::from_outcome(outcome, None)?)
}
