//! A runner that hands its jobs to a worker, holds each to its timeout, and replaces the worker when it fails.

use std::time::Duration;

use super::connection::Connection;
use super::protocol::{Packed, Reply, Task};
use crate::finding_kind::FindingKind;
use crate::runner::{Device, Fault, Job, Outcome, Runner, Unavailable};

/// Jobs that run together get this share of their shortest timeout, and at most `MOST_PATIENCE`. Giving up on
/// them costs no verdict, since each then runs alone with all of its own.
const PATIENCE_DIVISOR: u32 = 4;
const MOST_PATIENCE: Duration = Duration::from_secs(5);
/// For the worker to take in a batch, or to move on to its next group.
const HANDOVER_LIMIT: Duration = Duration::from_secs(60);

pub struct Supervisor {
    task: Task,
    state: State,
}

enum State {
    Stopped,
    Starting(Connection),
    Serving(Connection, Device),
    Unavailable(Unavailable),
}

/// Why a worker cannot go on.
enum Breakdown {
    /// The next job is to blame, and this is its outcome.
    Guilty(Box<Outcome>),
    /// One of this many next jobs may be to blame.
    Unclear(Fault, usize),
}

impl Supervisor {
    pub fn start(task: Task) -> Self {
        Self { state: Connection::start(&task).map_or_else(State::Unavailable, State::Starting), task }
    }

    fn serving(&mut self) -> Result<(&mut Connection, &Device), Unavailable> {
        let greet = |connection: Connection| match connection.greeting().map(|mut devices| devices.pop()) {
            Ok(Some(device)) => State::Serving(connection, device),
            Ok(None) => State::Unavailable(Unavailable::NoDevice("the worker found no device".into())),
            Err(unavailable) => State::Unavailable(unavailable),
        };
        self.state = match std::mem::replace(&mut self.state, State::Stopped) {
            State::Stopped => Connection::start(&self.task).map_or_else(State::Unavailable, greet),
            State::Starting(connection) => greet(connection),
            settled => settled,
        };
        match &mut self.state {
            State::Serving(connection, device) => Ok((connection, device)),
            State::Unavailable(unavailable) => Err(unavailable.clone()),
            State::Stopped | State::Starting(_) => unreachable!("both were settled above"),
        }
    }
}

impl Runner for Supervisor {
    fn device(&mut self) -> Result<Device, Unavailable> {
        self.serving().map(|(_, device)| device.clone())
    }

    fn run(&mut self, jobs: &[Job]) -> Vec<Outcome> {
        let mut outcomes = Vec::with_capacity(jobs.len());
        let mut alone_until = 0;
        while outcomes.len() < jobs.len() {
            let next = outcomes.len();
            let connection = match self.serving() {
                Ok((connection, _)) => connection,
                Err(unavailable) => {
                    outcomes.resize(jobs.len(), Fault::new(FindingKind::NoDevice, unavailable).into());
                    break;
                }
            };
            let batch = if next < alone_until { &jobs[next..=next] } else { &jobs[next..] };
            match run_batch(connection, batch, &mut outcomes) {
                Ok(()) => continue,
                Err(Breakdown::Guilty(outcome)) => outcomes.push(*outcome),
                Err(Breakdown::Unclear(fault, _)) if next < alone_until => outcomes.push(fault.into()),
                Err(Breakdown::Unclear(_, suspects)) => alone_until = outcomes.len() + suspects,
            }
            self.state = State::Stopped;
        }
        outcomes
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        if let State::Serving(connection, _) = std::mem::replace(&mut self.state, State::Stopped) {
            connection.release();
        }
    }
}

/// Adds to `outcomes` those that can be trusted, up to a breakdown.
fn run_batch(
    connection: &mut Connection,
    mut jobs: &[Job],
    outcomes: &mut Vec<Outcome>,
) -> Result<(), Breakdown> {
    let mut files = Vec::new();
    let packed: Result<Vec<_>, _> = jobs.iter().map(|job| Packed::from_job(job, &mut files)).collect();
    // The worker may have died while it was idle.
    let blameless = |fault| Breakdown::Unclear(fault, 1);
    packed.and_then(|packed| connection.send(&packed)).map_err(|error| blameless(untransferable(error)))?;
    while !jobs.is_empty() {
        let group = match connection.receive(HANDOVER_LIMIT).map_err(blameless)? {
            Reply::Started(count) => jobs.split_off(..count),
            _ => None,
        };
        let group = group.ok_or_else(|| blameless(out_of_turn()))?;
        let finished = await_group(connection, group).map_err(|fault| match group.len() {
            1 => Breakdown::Guilty(Box::new(fault.into())),
            suspects => Breakdown::Unclear(fault, suspects),
        })?;
        for (done, packed) in finished.into_iter().enumerate() {
            let mut outcome = packed.unpack().unwrap_or_else(|error| untransferable(error).into());
            // The device is unusable after a crash, and in a group the crash may be another job's.
            if let Some(crash) = outcome.faults.iter_mut().find(|fault| fault.kind == FindingKind::Crash) {
                *crash = connection.with_output(crash.clone());
                return Err(match group.len() {
                    1 => Breakdown::Guilty(Box::new(outcome)),
                    count => Breakdown::Unclear(crash.clone(), count - done),
                });
            }
            outcomes.push(outcome);
        }
    }
    Ok(())
}

fn await_group(connection: &Connection, group: &[Job]) -> Result<Vec<Packed<Outcome>>, Fault> {
    let timeout = group.iter().map(|job| job.timeout).min().unwrap_or_default();
    let mut limit = if group.len() == 1 { timeout } else { (timeout / PATIENCE_DIVISOR).min(MOST_PATIENCE) };
    loop {
        match connection.receive(limit) {
            Ok(Reply::Allow(more)) => limit = more,
            Ok(Reply::Finished(outcomes)) if outcomes.len() == group.len() => return Ok(outcomes),
            Ok(_) => return Err(out_of_turn()),
            Err(fault) if fault.kind == FindingKind::Timeout => return Err(Fault::timeout(timeout)),
            Err(fault) => return Err(fault),
        }
    }
}

fn untransferable(error: std::io::Error) -> Fault {
    Fault::new(FindingKind::Io, format!("cannot pass buffers to or from the worker process: {error}"))
}

fn out_of_turn() -> Fault {
    Fault::new(FindingKind::Crash, "the worker process answered out of turn")
}
