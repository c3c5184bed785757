//! The worker's own side.

use std::any::Any;
use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError, mpsc};
use std::time::Duration;
use std::{env, process, thread};

use super::channel::{self, Channel};
use super::protocol::{self, Packed, Reply, Task, WORKER_VARIABLE};
use super::{parcel, wrapped};
use crate::case::RunnerKind;
use crate::finding_kind::FindingKind;
use crate::interrupt;
use crate::runner::{Device, Fault, Job, Options, Outcome, Runner, Unavailable, cuda, wgpu};

/// How long a driver may take to shut down once the parent is gone.
const TEAR_DOWN: Duration = Duration::from_secs(1);
/// Shader compilers recurse, and run on the pool's threads too.
const STACK_BYTES: usize = 16 << 20;

static PARENT: Mutex<Option<Box<dyn Write + Send>>> = Mutex::new(None);
static IDLE: AtomicBool = AtomicBool::new(false);

/// If this process was started as a worker, serves its parent and exits. Every `main` calls it first.
pub fn serve_if_worker() {
    let Some(single_batch) = env::var_os(WORKER_VARIABLE) else { return };
    // The oldest clean-up runs last, after those that end this process's own children.
    let _last = interrupt::on_interrupt(die);
    let served = if single_batch.is_empty() { serve() } else { wrapped::serve(single_batch.into()) };
    if let Err(error) = &served {
        let _ = writeln!(
            io::stderr(),
            "this process is a worker, since {WORKER_VARIABLE} is set, and failed: {error}"
        );
    }
    process::exit(if served.is_ok() { 0 } else { 2 })
}

/// An orderly exit would run the driver's exit handlers, which wait for a kernel that may never end.
fn die() {
    #[cfg(unix)]
    let _ = rustix::process::kill_process(rustix::process::getpid(), rustix::process::Signal::KILL);
}

/// Gives the running job `time` from now, in place of what is left of its timeout, which is for one run.
pub fn allow(time: Duration) {
    // A parent that is gone is noticed by the thread that reads from it.
    let _ = reply(&Reply::Allow(time));
}

fn reply(message: &Reply) -> io::Result<()> {
    let mut parent = PARENT.lock().unwrap_or_else(PoisonError::into_inner);
    parent.as_mut().map_or(Ok(()), |parent| protocol::send(parent, message))
}

pub(super) fn open(kind: RunnerKind, options: &Options) -> Result<Box<dyn Runner>, Unavailable> {
    match kind {
        RunnerKind::Cuda => cuda::open(options),
        RunnerKind::Wgpu | RunnerKind::Exec => wgpu::open(options),
    }
}

fn list(kind: RunnerKind) -> Result<Vec<Device>, Unavailable> {
    match kind {
        RunnerKind::Wgpu => wgpu::list_devices(),
        RunnerKind::Cuda => cuda::list_devices(),
        RunnerKind::Exec => Ok(Vec::new()),
    }
}

fn serve() -> io::Result<()> {
    let Channel { mut reader, writer } = channel::to_parent()?;
    *PARENT.lock().unwrap_or_else(PoisonError::into_inner) = Some(writer);
    let task: Task = protocol::receive(&mut reader)?;
    let (forward, batches) = mpsc::channel::<Vec<Packed<Job>>>();
    // This thread is never inside the driver, so it sees the parent go, however that happens.
    thread::Builder::new().spawn(move || {
        while protocol::receive(&mut reader).is_ok_and(|batch| forward.send(batch).is_ok()) {}
        drop(forward);
        if IDLE.load(Ordering::SeqCst) {
            thread::sleep(TEAR_DOWN);
        }
        interrupt::exit(0)
    })?;
    let (kind, options) = match task {
        Task::List(kind) => return reply(&Reply::Greeting(list(kind))),
        Task::Serve(kind, options) => (kind, options),
    };
    let _ = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build_global();
    let mut runner = match open(kind, &options) {
        Ok(runner) => runner,
        Err(unavailable) => return reply(&Reply::Greeting(Err(unavailable))),
    };
    IDLE.store(true, Ordering::SeqCst);
    reply(&Reply::Greeting(runner.device().map(|device| vec![device])))?;
    for batch in batches {
        parcel::outbox().clear();
        let jobs = batch.into_iter().map(Packed::<Job>::unpack).collect::<io::Result<Vec<_>>>()?;
        let mut rest = &jobs[..];
        while let Some(group) = rest.split_off(..runner.group_len(rest).max(1)) {
            IDLE.store(false, Ordering::SeqCst);
            reply(&Reply::Started(group.len()))?;
            let outcomes = run_group(&mut *runner, group);
            let pack = |outcome| Packed::from_outcome(outcome, Some(&mut parcel::outbox()));
            let packed = outcomes.into_iter().map(pack).collect::<io::Result<_>>()?;
            IDLE.store(true, Ordering::SeqCst);
            reply(&Reply::Finished(packed))?;
        }
    }
    Ok(())
}

/// wgpu reports some device errors by panicking.
pub(super) fn run_group(runner: &mut dyn Runner, jobs: &[Job]) -> Vec<Outcome> {
    panic::catch_unwind(AssertUnwindSafe(|| runner.run(jobs))).unwrap_or_else(|payload| {
        let fault =
            Fault::new(FindingKind::Crash, format!("the runner gave up: {}", panic_message(&*payload)));
        vec![fault.into(); jobs.len()]
    })
}

pub fn panic_message(payload: &(dyn Any + Send)) -> &str {
    let owned = payload.downcast_ref::<String>().map(String::as_str);
    owned.or_else(|| payload.downcast_ref::<&str>().copied()).unwrap_or("it panicked")
}
