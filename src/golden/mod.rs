//! The store under `golden/`: generation, manifests and atomic writes. It knows nothing of kernels.

use std::path::PathBuf;

use crate::array::Tensor;
use crate::case::{Resolved, Variant};
use crate::diagnostic::Diagnostic;
use crate::project::Project;

/// `Sync`: `check` opens variants from many threads.
pub struct Store {}

/// A variant's data.
#[derive(Clone, Debug)]
pub struct Goldens {
    pub resolved: Resolved,
    /// One for each of `resolved.buffers`.
    pub buffers: Vec<BufferData>,
}

#[derive(Clone, Debug)]
pub struct BufferData {
    pub init: Option<Tensor>,
    /// `None` also for a recorded golden that is not blessed yet or is out of date, where that is allowed.
    pub golden: Option<Tensor>,
}

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error(transparent)]
    Case(#[from] Diagnostic),
    #[error("cannot use {}: {source}", path.display())]
    Io { path: PathBuf, source: std::io::Error },
}

impl Store {
    pub fn new(_project: &Project) -> Self {
        todo!()
    }

    /// Refuses what is stale, missing or of the wrong size. It never writes and never runs `setup`.
    pub fn open(&self, _variant: &Variant) -> Result<Goldens, StoreError> {
        todo!()
    }

    /// As `open`, for `bless`: recorded goldens may be missing, damaged or out of date.
    pub fn open_for_recording(&self, _variant: &Variant) -> Result<Goldens, StoreError> {
        todo!()
    }

    /// Stores a recorded golden, noting the device that made it.
    pub fn record(
        &self,
        _variant: &Variant,
        _buffer: &str,
        _golden: &Tensor,
        _device: &str,
    ) -> Result<(), StoreError> {
        todo!()
    }

    /// Makes the variant's data in memory from another seed, for `check --fuzz`.
    pub fn generate_in_memory(&self, _variant: &Variant, _seed: u64) -> Result<Goldens, StoreError> {
        todo!()
    }
}

impl Goldens {
    /// Checks the files' contents against the manifest. It is apart from `open` so that hashing can overlap
    /// the kernel's run; no verdict stands without it.
    pub fn verify(&self) -> Result<(), StoreError> {
        todo!()
    }
}
