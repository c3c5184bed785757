//! Runs users' programs with a time limit and bounded output, and leaves none of their processes behind.

#[cfg(target_os = "linux")]
mod orphans;
#[cfg(target_os = "linux")]
mod strays;
mod transcript;
mod tree;

use std::io;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

pub use transcript::Recorder;
pub use tree::Tree;

/// How long output may still arrive once the tree is gone, from a process that could not be found.
const LAST_WORDS: Duration = Duration::from_millis(500);
const SHORTEST_PAUSE: Duration = Duration::from_micros(50);
const LONGEST_PAUSE: Duration = Duration::from_millis(20);
#[cfg(target_os = "linux")]
const REAP_EVERY: Duration = Duration::from_millis(200);

#[derive(Debug)]
pub struct Finished {
    /// `None` if the time ran out.
    pub status: Option<ExitStatus>,
    /// The start and the end of stdout and stderr, interleaved as they were written.
    pub output: String,
}

/// Runs `command` with no input. Its whole process tree ends with it, on a timeout and on Ctrl-C.
pub fn run(mut command: Command, timeout: Duration) -> io::Result<Finished> {
    let (reader, writer) = io::pipe()?;
    command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
    let tree = Tree::spawn_for(tree::Purpose::Program, command)?;
    let recorder = Recorder::start(reader)?;
    let started = Instant::now();
    let (mut closed, mut pause) = (false, SHORTEST_PAUSE);
    #[cfg(target_os = "linux")]
    let mut reaped = started;
    let status = loop {
        let status = tree.try_wait()?;
        if status.is_some() || started.elapsed() >= timeout {
            break status;
        }
        #[cfg(target_os = "linux")]
        if reaped.elapsed() >= REAP_EVERY {
            orphans::reap();
            reaped = Instant::now();
        }
        // The pipe nearly always closes as the program exits, which wakes this loop at once. It is only
        // a hint: a child may keep the pipe open, and a program may close it early.
        if closed {
            std::thread::sleep(pause);
            pause = (pause * 2).min(LONGEST_PAUSE);
        } else {
            closed = recorder.wait_for_end(LONGEST_PAUSE);
        }
    };
    drop(tree);
    recorder.wait_for_end(LAST_WORDS);
    Ok(Finished { status, output: recorder.text() })
}
