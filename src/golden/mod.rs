//! The store under `golden/`: generation, manifests and atomic writes. It knows nothing of kernels.
//!
//! Each variant has a folder and a manifest of its own, so shards never write the same file, and checking one
//! variant reads one manifest. Files are replaced by renaming and the manifest goes last: whenever a run stops,
//! each file either matches its manifest or is seen not to.

mod digest;
mod error;
mod evaluate;
mod generate;
mod generator;
mod git;
mod inspect;
mod lock;
mod make;
mod manifest;
mod open;
mod order;
mod orphans;
mod outcome;
mod plan;
mod recipe;
mod recorded;
mod scratch;
mod sources;
mod stamps;
mod update;

use std::path::PathBuf;

pub use error::StoreError;
pub use generate::{Generated, Observer, Options};
pub use inspect::{Defect, Reason};
pub use open::{BufferData, Goldens};
pub use orphans::Orphan;
pub use outcome::{Change, Effect, Outcome};

use crate::case::Variant;
use crate::project::Project;

/// `Sync`: `check` opens variants from many threads. It hashes each file that cases refer to only once, so
/// make a new one when such files may have changed.
pub struct Store {
    project: Project,
    sources: sources::Sources,
}

impl Store {
    pub fn new(project: &Project) -> Self {
        Self { project: project.clone(), sources: sources::Sources::new(project) }
    }

    /// The folder that holds the variant's files and its manifest.
    pub fn folder(&self, variant: &Variant) -> PathBuf {
        let mut folder = self.project.golden_dir();
        folder.extend(variant.case.name.split('/').chain([variant.folder.as_str()]));
        folder
    }
}
