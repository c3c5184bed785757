//! Starts each runner once, on demand, and lets threads take turns on it.

use std::sync::{Mutex, OnceLock};

use super::lock;
use crate::case::RunnerKind;
use crate::project::Project;
use crate::runner::{self, Device, Job, Outcome, Runner, Unavailable};

pub struct Runners {
    options: runner::Options,
    slots: [Slot; RunnerKind::ALL.len()],
}

#[derive(Default)]
struct Slot {
    runner: OnceLock<Mutex<Box<dyn Runner>>>,
    device: OnceLock<Result<Device, Unavailable>>,
}

impl Runners {
    pub(super) fn new(project: &Project, device: Option<String>) -> Self {
        Self { options: runner::Options { root: project.root.clone(), device }, slots: Default::default() }
    }

    /// Lets the device start up in the background.
    pub fn start(&self, kind: RunnerKind) {
        self.runner(kind);
    }

    fn runner(&self, kind: RunnerKind) -> &Mutex<Box<dyn Runner>> {
        self.slots[kind as usize].runner.get_or_init(|| Mutex::new(runner::start(kind, &self.options)))
    }

    pub fn device(&self, kind: RunnerKind) -> Result<&Device, &Unavailable> {
        self.slots[kind as usize].device.get_or_init(|| lock(self.runner(kind)).device()).as_ref()
    }

    pub fn run(&self, kind: RunnerKind, jobs: &[Job]) -> Vec<Outcome> {
        if jobs.is_empty() { Vec::new() } else { lock(self.runner(kind)).run(jobs) }
    }

    /// Whether it is normal for this runner to have no device: the machine has no CUDA, or `--device` names
    /// one of the other runner's.
    pub(super) fn may_lack_device(&self, kind: RunnerKind, cause: &Unavailable) -> bool {
        let other = if kind == RunnerKind::Cuda { RunnerKind::Wgpu } else { RunnerKind::Cuda };
        match cause {
            Unavailable::NoDevice(_) => kind == RunnerKind::Cuda,
            Unavailable::NoMatch { .. } => self.device(other).is_ok(),
            Unavailable::Failed(_) => false,
        }
    }
}
