//! What goes into a runner and what comes out.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::wgpu::mutate::{Mutation, Survey};
use crate::array::{Bytes, Contents, Layout};
use crate::case::{Program, Role};
use crate::diagnostic::{Diagnostic, Location};
use crate::finding_kind::FindingKind;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Options {
    /// The project's root: messages show paths from it, and caches go in its `.goldbin/`.
    pub root: PathBuf,
    /// `--device`: a part of a device's name or backend, in any letter case.
    pub device: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Device {
    pub name: String,
    pub kind: DeviceKind,
    /// `vulkan`, `metal`, `dx12`, `gl`, `cuda` or `exec`.
    pub backend: String,
    /// `sm_90` for CUDA; empty where it is not known.
    pub arch: String,
    pub driver: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DeviceKind {
    Discrete,
    Integrated,
    Virtual,
    Cpu,
    Other,
}

#[derive(Clone, Debug, thiserror::Error, Serialize, Deserialize)]
pub enum Unavailable {
    /// The machine has no driver or device for this runner.
    #[error("{0}")]
    NoDevice(String),
    #[error("no device matches `{wanted}`; there are: {}", found.join(", "))]
    NoMatch { wanted: String, found: Vec<String> },
    /// There is a device, but it would not start.
    #[error("{0}")]
    Failed(String),
}

/// Its serialised form, like that of an [`Outcome`], leaves out the buffers' bytes: the worker ships those apart.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    pub buffers: Vec<JobBuffer>,
    pub program: Program,
    pub timeout: Duration,
    pub mode: Mode,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct JobBuffer {
    pub name: String,
    pub layout: Layout,
    pub role: Role,
    /// `init`, or poison.
    #[serde(skip, default = "no_contents")]
    pub initial: Contents,
    /// Whether `initial` is poison, which a kernel must not read.
    pub poisoned: bool,
    /// Only where an `[exec]` step asks for it.
    #[serde(skip)]
    pub golden: Option<Bytes>,
}

fn no_contents() -> Contents {
    Contents::Repeated(vec![0])
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Mode {
    /// Look for stray, uninitialised and racing accesses. The buffers of such a run are not judged.
    pub sanitize: bool,
    /// Measure each step's device time. The buffers returned are still those of one fresh run.
    pub time: bool,
    /// Hardware counters (Nsight Compute's names) and kernel attributes (`local_bytes`, `registers`,
    /// `shared_bytes`) to read, each with its step.
    pub counters: Vec<(usize, String)>,
    /// A fault to plant in the kernel, for `audit`.
    pub mutation: Option<Mutation>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outcome {
    /// Why the device cannot run this job, such as a feature that it lacks. Nothing else is then set.
    pub skip: Option<String>,
    /// One for each of the job's buffers, or empty if the run gave no values that can be judged.
    #[serde(skip)]
    pub buffers: Vec<Returned>,
    pub faults: Vec<Fault>,
    pub measurements: Vec<StepMeasurement>,
    /// What was asked for and could not be done, such as "not sanitized: ...". They fail nothing.
    pub notes: Vec<String>,
    /// What a host program printed, bounded.
    pub log: Option<String>,
    /// The faults that could be planted, for `audit`.
    pub survey: Option<Survey>,
}

#[derive(Clone, Debug)]
pub enum Returned {
    /// Exactly `layout.byte_len()` bytes.
    Bytes(Bytes),
    /// Known to equal its initial contents: the kernel could not write it, or the runner compared it.
    Unchanged,
    /// Scratch, or an output whose absence a fault explains.
    NotRead,
}

/// Something wrong that the runner saw by itself.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fault {
    pub kind: FindingKind,
    /// The cause, with any marked source and remedy on further lines.
    pub message: String,
    pub buffer: Option<String>,
    pub location: Option<Location>,
    pub access: Option<Box<Access>>,
}

/// The memory access behind an `out_of_bounds`, `uninitialized` or `race` fault.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Access {
    pub variable: Option<String>,
    pub index: Option<i64>,
    pub length: Option<u64>,
    /// The global invocation id.
    pub invocation: Option<[u32; 3]>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct StepMeasurement {
    pub step: usize,
    /// The device time of each timed run after warm-up, summed over the step's launches.
    pub seconds: Vec<f64>,
    /// Each counter that was asked for, or why it could not be read.
    pub counters: Vec<(String, Result<f64, String>)>,
}

impl Device {
    /// Whether `--device` means this one: by a part of its name, or by its backend or kind, in any letter case.
    pub fn matches(&self, wanted: &str) -> bool {
        let wanted = wanted.trim().to_lowercase();
        // `gl` is part of many a name, so a backend's name means that backend alone.
        match wanted.as_str() {
            "opengl" | "gles" | "gl" => self.backend == "gl",
            _ => self.to_string().to_lowercase().contains(&wanted) || self.kind.to_string() == wanted,
        }
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.name, self.backend)
    }
}

impl fmt::Display for DeviceKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Mode {
    /// Whether this is one ordinary run of the kernel as it is written.
    pub fn is_plain(&self) -> bool {
        !self.sanitize && !self.time && self.counters.is_empty() && self.mutation.is_none()
    }
}

impl Fault {
    pub fn new(kind: FindingKind, message: impl ToString) -> Self {
        Self { kind, message: message.to_string(), buffer: None, location: None, access: None }
    }

    pub fn timeout(limit: Duration) -> Self {
        let message = format!(
            "the kernel did not compile and finish within {} s\n\
             help: look for a loop that never ends, or raise the case's `timeout`",
            limit.as_secs_f64()
        );
        Self::new(FindingKind::Timeout, message)
    }

    pub fn from_diagnostic(kind: FindingKind, diagnostic: &Diagnostic) -> Self {
        Self { location: diagnostic.location(), ..Self::new(kind, diagnostic) }
    }
}

impl From<Fault> for Outcome {
    fn from(fault: Fault) -> Self {
        Self { faults: vec![fault], ..Self::default() }
    }
}
