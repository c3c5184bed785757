//! What the device is asked to do for one job, and what comes back.

use std::sync::Arc;

use super::shader::Shader;
use crate::array::Bytes;
use crate::runner::{Fault, Job, Outcome, Returned};

/// Dispatches in order, over fresh copies of a job's buffers.
#[derive(Clone)]
pub struct Run<'a> {
    pub job: &'a Job,
    /// One for each of the job's launches.
    pub dispatches: Vec<Dispatch>,
    /// Storage buffers of the runner's own, which last for the whole run.
    pub extras: Vec<Extra>,
    /// If not, `Executed::buffers` stays empty.
    pub read_buffers: bool,
}

#[derive(Clone)]
pub struct Dispatch {
    pub step: usize,
    pub shader: Arc<Shader>,
    /// With a zero in it, nothing runs.
    pub groups: [u32; 3],
    /// A resource for each storage and uniform variable of the shader. Any others are ignored.
    pub bindings: Vec<(naga::ResourceBinding, Resource)>,
    pub immediates: Vec<u8>,
    /// Extras that are zeroed first, all but their `head`.
    pub clear: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Resource {
    /// One of the job's buffers.
    Buffer(usize),
    /// Parameters, laid out as the variable's type.
    Values(Vec<u8>),
    /// One of the run's extras.
    Extra(usize),
}

/// It starts as `head`, followed by zeros.
#[derive(Clone, Debug, Default)]
pub struct Extra {
    /// In bytes: a multiple of 4, and not 0.
    pub size: u64,
    pub head: Vec<u32>,
    pub read_back: bool,
}

#[derive(Debug, Default)]
pub struct Executed {
    pub buffers: Vec<Returned>,
    /// One for each of the run's extras; empty for those that are not read back.
    pub extras: Vec<Bytes>,
    /// Writes past the end of a buffer, into its padding.
    pub faults: Vec<Fault>,
}

impl Dispatch {
    pub fn resource(&self, slot: naga::ResourceBinding) -> Option<&Resource> {
        self.bindings.iter().find(|(bound, _)| *bound == slot).map(|(_, resource)| resource)
    }

    pub fn is_empty(&self) -> bool {
        self.groups.contains(&0)
    }
}

impl From<Result<Executed, Fault>> for Outcome {
    fn from(result: Result<Executed, Fault>) -> Self {
        match result {
            Ok(Executed { buffers, faults, .. }) => Self { buffers, faults, ..Self::default() },
            Err(fault) => fault.into(),
        }
    }
}
