//! Runs any host program in a fresh folder.
//!
//! Jobs run one after another: programs that share a GPU, a port or a licence may not bear company.

mod folder;

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use folder::Folder;

use super::{
    Device, DeviceKind, Fault, Job, Options, Outcome, Returned, Runner, StepMeasurement, Unavailable,
};
use crate::case::{ExecLaunch, Program, Role};
use crate::finding_kind::FindingKind;
use crate::process;
use crate::project::Project;

pub fn open(options: &Options) -> Box<dyn Runner> {
    Box::new(Exec { project: Project { root: options.root.clone() } })
}

struct Exec {
    project: Project,
}

impl Runner for Exec {
    fn device(&mut self) -> Result<Device, Unavailable> {
        Ok(Device {
            name: "host".into(),
            kind: DeviceKind::Other,
            backend: "exec".into(),
            arch: String::new(),
            driver: String::new(),
        })
    }

    fn run(&mut self, jobs: &[Job]) -> Vec<Outcome> {
        jobs.iter().map(|job| self.run_job(job)).collect()
    }
}

impl Exec {
    fn run_job(&self, job: &Job) -> Outcome {
        let Program::Exec(launches) = &job.program else {
            return Fault::new(FindingKind::BadCase, "the exec runner needs an `[exec]` step").into();
        };
        let mut outcome = Outcome::default();
        if job.mode.sanitize {
            outcome.notes.push("not sanitized: goldbin cannot see inside a host program".into());
            return outcome;
        }
        if job.mode.time {
            outcome.notes.push("not timed: goldbin cannot see a host program's device time".into());
        }
        for (step, counter) in &job.mode.counters {
            let unread = (counter.clone(), Err("a host program has no counters".to_owned()));
            outcome.measurements.push(StepMeasurement {
                step: *step,
                seconds: vec![],
                counters: vec![unread],
            });
        }
        if let Err(fault) = self.run_launches(job, launches, &mut outcome) {
            outcome.faults.insert(0, fault);
        }
        outcome
    }

    /// Sets the outcome's buffers only if the last launch ran to its end.
    fn run_launches(&self, job: &Job, launches: &[ExecLaunch], outcome: &mut Outcome) -> Result<(), Fault> {
        let mut folder = Folder::create(&self.project, job)?;
        let started = Instant::now();
        for (index, launch) in launches.iter().enumerate() {
            let is_last = index + 1 == launches.len();
            let name = match launches.len() {
                1 => format!("`{}`", launch.command[0]),
                _ => format!("`{}` (step {})", launch.command[0], launch.step + 1),
            };
            let cwd = folder.prepare(launch)?;
            let finished = process::run(command(launch, &cwd), job.timeout.saturating_sub(started.elapsed()))
                .map_err(|error| cannot_start(launch, &error))?;
            // Earlier steps succeeded, so the last one to run is the one that explains a failure.
            outcome.log = Some(finished.output).filter(|output| !output.trim().is_empty());
            let Some(status) = finished.status else {
                let seconds = job.timeout.as_secs_f64();
                let message = format!("{name} was ended after {seconds} s\nhelp: `timeout` sets the limit");
                return Err(Fault::new(FindingKind::Timeout, message));
            };
            if !status.success() {
                outcome.faults.push(Fault::new(FindingKind::Crash, format!("{name} failed ({status})")));
            }
            if is_last || status.success() {
                outcome.faults.extend(folder.collect(launch, is_last));
            }
            if !is_last && !outcome.faults.is_empty() {
                return Ok(());
            }
        }
        outcome.buffers = folder.into_returned();
        for (returned, buffer) in outcome.buffers.iter_mut().zip(&job.buffers) {
            if buffer.role == Role::Scratch {
                *returned = Returned::NotRead;
            }
        }
        Ok(())
    }
}

fn command(launch: &ExecLaunch, cwd: &Path) -> Command {
    let mut command = Command::new(program_path(launch, cwd));
    command.args(&launch.command[1..]).current_dir(cwd).env("PWD", cwd).envs(launch.env.iter().cloned());
    command
}

/// A bare name is looked up in `PATH`. A relative path starts at the case file, unless an earlier step
/// has built the program in the working folder.
fn program_path(launch: &ExecLaunch, cwd: &Path) -> PathBuf {
    let program = Path::new(&launch.command[0]);
    if program.components().count() == 1 {
        program.to_owned()
    } else if launch.step > 0 && !program.starts_with("..") && cwd.join(program).is_file() {
        cwd.join(program)
    } else {
        launch.case_dir.join(program)
    }
}

fn cannot_start(launch: &ExecLaunch, error: &io::Error) -> Fault {
    let program = &launch.command[0];
    let beside_case = launch.case_dir.join(program);
    let is_bare = Path::new(program).components().count() == 1;
    let help = match error.kind() {
        io::ErrorKind::NotFound if beside_case.is_file() && is_bare => {
            format!("write `./{program}` for the program beside the case file")
        }
        io::ErrorKind::NotFound if beside_case.is_file() => {
            "the file exists, so its interpreter is missing, or its `#!` line ends in CRLF".into()
        }
        io::ErrorKind::NotFound if program.contains(' ') => {
            "no shell is involved: give the program and each argument as a string of its own".into()
        }
        io::ErrorKind::NotFound if is_bare => "a name without a folder is looked up in PATH".into(),
        io::ErrorKind::NotFound => format!("there is no {}; build it first", beside_case.display()),
        _ => "it must be an executable file".into(),
    };
    Fault::new(FindingKind::BadCase, format!("cannot start `{program}`: {error}\nhelp: {help}"))
}
