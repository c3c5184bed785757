//! The parent's end of one worker process.

use std::io::{self, Write};
use std::process::{Command, ExitStatus};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{env, thread};

use serde::Serialize;

use super::channel::{self, Channel};
use super::protocol::{self, Reply, Task, WORKER_VARIABLE};
use crate::finding_kind::FindingKind;
use crate::process::{Recorder, Tree};
use crate::runner::{Device, Fault, Unavailable};

const START_LIMIT: Duration = Duration::from_secs(120);
/// How long a worker that has hung up, or been hung up on, gets to end by itself.
const PARTING: Duration = Duration::from_secs(2);
const LINES_SHOWN: usize = 20;

/// Dropping it kills the worker.
pub struct Connection {
    process: Tree,
    requests: Box<dyn Write + Send>,
    replies: Receiver<Reply>,
    output: Recorder,
}

impl Connection {
    pub fn start(task: &Task) -> Result<Self, Unavailable> {
        Self::spawn(task)
            .map_err(|error| Unavailable::Failed(format!("cannot start a worker process: {error}")))
    }

    fn spawn(task: &Task) -> io::Result<Self> {
        let mut command = Command::new(env::current_exe()?);
        // The cuda runner uses one stream, and a context with one connection is made in half the time.
        command.env("CUDA_DEVICE_MAX_CONNECTIONS", "1");
        let (output, sink) = io::pipe()?;
        let Channel { mut reader, writer } = channel::attach(command.env(WORKER_VARIABLE, ""), sink)?;
        let process = Tree::spawn(command)?;
        let (forward, replies) = mpsc::channel();
        thread::Builder::new().spawn(move || {
            while protocol::receive(&mut reader).is_ok_and(|reply| forward.send(reply).is_ok()) {}
        })?;
        let mut connection = Self { process, requests: writer, replies, output: Recorder::start(output)? };
        connection.send(task)?;
        Ok(connection)
    }

    /// A worker that has died is no error here: `receive` says why it did.
    pub fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        match protocol::send(&mut self.requests, message) {
            Err(error) if error.kind() == io::ErrorKind::Other => Err(error),
            _ => Ok(()),
        }
    }

    /// Waits for the devices that the worker reports as it starts.
    pub fn greeting(&self) -> Result<Vec<Device>, Unavailable> {
        match self.receive(START_LIMIT) {
            Ok(Reply::Greeting(devices)) => devices,
            Ok(_) => Err(Unavailable::Failed("the worker process answered out of turn".into())),
            Err(fault) => Err(Unavailable::Failed(format!("the device did not start: {}", fault.message))),
        }
    }

    pub fn receive(&self, limit: Duration) -> Result<Reply, Fault> {
        self.replies.recv_timeout(limit).map_err(|error| match error {
            RecvTimeoutError::Timeout => {
                let message = format!("it did not finish within {} s", limit.as_secs_f64());
                Fault::new(FindingKind::Timeout, message)
            }
            RecvTimeoutError::Disconnected => {
                self.output.wait_for_end(PARTING);
                let ending =
                    self.status().map_or_else(|| "hung up".into(), |status| format!("ended with {status}"));
                self.with_output(Fault::new(FindingKind::Crash, format!("the driver's process {ending}")))
            }
        })
    }

    fn status(&self) -> Option<ExitStatus> {
        let started = Instant::now();
        loop {
            match self.process.try_wait() {
                Ok(None) if started.elapsed() < PARTING => thread::sleep(Duration::from_millis(1)),
                status => return status.ok().flatten(),
            }
        }
    }

    /// Adds the last of what the worker has printed.
    pub fn with_output(&self, mut fault: Fault) -> Fault {
        let output = self.output.text();
        let lines: Vec<_> = output.lines().filter(|line| !line.trim().is_empty()).collect();
        if !lines.is_empty() {
            let last = &lines[lines.len().saturating_sub(LINES_SHOWN)..];
            fault.message += &format!("\nit last printed:\n  {}", last.join("\n  "));
        }
        fault
    }

    /// Lets the worker end in its own time, in which the driver saves its shader cache, and does not wait.
    pub fn release(self) {
        let Self { process, requests, output, .. } = self;
        drop(requests);
        let _ = thread::Builder::new().spawn(move || {
            output.wait_for_end(PARTING);
            drop(process);
        });
    }
}
