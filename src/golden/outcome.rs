//! What `gen` reports about each variant.

use std::path::PathBuf;

use super::{Orphan, Reason, StoreError};

/// What `gen` did for one variant.
#[derive(Debug, Default)]
pub struct Outcome {
    pub changes: Vec<Change>,
    /// Why the manifest has to change, where `--locked` forbade that. Nothing was written then.
    pub refused: Option<String>,
    pub manifest_written: bool,
    /// Recorded goldens that wait for `bless`, each with its remedy.
    pub unblessed: Vec<StoreError>,
    pub(super) orphans: Vec<Orphan>,
}

/// A file that was made.
#[derive(Debug)]
pub struct Change {
    /// From the project's root.
    pub path: PathBuf,
    pub layout: String,
    pub bytes: usize,
    pub reason: Reason,
    pub effect: Effect,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Effect {
    Added,
    /// It holds the bytes that the manifest pinned before.
    Same,
    /// With the observer's description of the difference, if it gave one.
    Differs(Option<String>),
}
