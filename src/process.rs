//! Runs users' programs with a time limit and bounded output, and leaves none of their processes behind.

use std::io;
use std::process::{Command, ExitStatus};
use std::time::Duration;

#[derive(Debug)]
pub struct Finished {
    /// `None` if the time ran out.
    pub status: Option<ExitStatus>,
    /// The start and the end of stdout and stderr, interleaved as they were written.
    pub output: String,
}

/// Runs `command` with no input. Its whole process tree ends with it, on a timeout and on Ctrl-C.
pub fn run(_command: Command, _timeout: Duration) -> io::Result<Finished> {
    todo!()
}
