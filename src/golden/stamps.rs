//! Lets `gen` pass over a variant that it found sound before, if nothing that it looked at has changed since.
//!
//! A file counts as unchanged by its inode, size and change time. Unlike the modification time, no program can
//! set that one. Only Unix has it, so elsewhere `gen` reads everything. `check` never looks here, and when it meets
//! a bad file it deletes the stamps, so that `gen` mends even damage that left no such trace.

use std::collections::{HashMap, HashSet};
use std::fs::{self, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use super::digest::{Hasher, Sha256};

use super::plan::Plan;
use super::{git, manifest};
use crate::case::{Suite, Variant};
use crate::project::Project;

/// The longest that a file system's clock stands still.
const COARSEST_TICK: Duration = Duration::from_secs(2);

#[derive(Clone, Serialize, Deserialize)]
struct Stamp {
    /// The variant's own files by name, and those that its case refers to by absolute path.
    watched: Vec<PathBuf>,
    digest: [u8; 32],
    last_change: SystemTime,
}

pub struct Stamps<'a> {
    project: &'a Project,
    suite: &'a Suite,
    began: SystemTime,
    /// By case: a digest of its text and of this program.
    cases: HashMap<&'a str, Sha256>,
    /// By variant.
    known: HashMap<String, Stamp>,
    added: Mutex<Vec<(String, Stamp)>>,
}

pub fn path(project: &Project) -> PathBuf {
    project.state_root().join("stamps")
}

pub fn revoke(path: &Path) {
    // Mostly there are none left to delete.
    let _ = fs::remove_file(path);
}

impl<'a> Stamps<'a> {
    /// Stamps that cannot be read only cost time, so that is no error.
    pub fn load(project: &'a Project, suite: &'a Suite) -> Self {
        let program = std::env::current_exe().and_then(fs::metadata).ok().and_then(|file| identity(&file));
        let cases = suite.selected.iter().map(|variant| &variant.case).dedup_by(|a, b| a.name == b.name);
        let cases = cases.filter_map(|case| {
            let mut hasher = Hasher::default();
            hasher.add(bytemuck::bytes_of(&program?.0)).add(&case.source.text);
            Some((case.name.as_str(), hasher.finish()))
        });
        let known = fs::read(path(project)).ok().and_then(|bytes| postcard::from_bytes(&bytes).ok());
        let (began, added) = (SystemTime::now(), Mutex::default());
        Self { project, suite, began, cases: cases.collect(), known: known.unwrap_or_default(), added }
    }

    pub fn vouch_for(&self, variant: &Variant, folder: &Path) -> bool {
        self.known.get(&variant.id()).is_some_and(|stamp| {
            self.survey(variant, folder, &stamp.watched).is_some_and(|(digest, _)| digest == stamp.digest)
        })
    }

    /// Notes that the variant is sound, as this run has just seen.
    pub fn add(&self, variant: &Variant, folder: &Path, plan: &Plan) {
        // A source that changed while this run was under way may have been read before that.
        let is_settled = |source: &PathBuf| {
            let changed = fs::metadata(source).ok().and_then(|file| identity(&file));
            changed.is_none_or(|(_, changed)| changed + COARSEST_TICK < self.began)
        };
        if !plan.sources.iter().all(is_settled) {
            return;
        }
        let own = plan.files().chain([manifest::FILE_NAME.into(), git::IGNORE_FILE.into()]);
        let watched = own.map(PathBuf::from).chain(plan.sources.iter().cloned()).collect_vec();
        if let Some((digest, last_change)) = self.survey(variant, folder, &watched) {
            let mut added = self.added.lock().unwrap_or_else(PoisonError::into_inner);
            added.push((variant.id(), Stamp { watched, digest, last_change }));
        }
    }

    pub fn save(self) -> io::Result<()> {
        let Self { project, suite, mut known, added, .. } = self;
        let added = added.into_inner().unwrap_or_else(PoisonError::into_inner);
        if added.is_empty() {
            return Ok(());
        }
        let mut file = NamedTempFile::new_in(project.state_dir("")?)?;
        // A file that changed in the current tick could change again and keep its time.
        let now = file.as_file().metadata()?.modified()?;
        known.extend(added.into_iter().filter(|(_, stamp)| stamp.last_change < now));
        let live: HashSet<String> = suite.selected.iter().chain(&suite.unselected).map(Variant::id).collect();
        known.retain(|id, _| live.contains(id));
        file.write_all(&postcard::to_stdvec(&known).map_err(io::Error::other)?)?;
        Ok(file.persist(path(project)).map(drop)?)
    }

    /// A digest of the case and of the state of each file, and the time of the last change among them.
    fn survey(
        &self,
        variant: &Variant,
        folder: &Path,
        watched: &[PathBuf],
    ) -> Option<([u8; 32], SystemTime)> {
        let mut hasher = Hasher::default();
        hasher.add(self.cases.get(variant.case.name.as_str())?.bytes());
        let mut last_change = SystemTime::UNIX_EPOCH;
        for file in watched {
            let (state, changed) = match fs::metadata(folder.join(file)) {
                Ok(file) => identity(&file)?,
                Err(_) => (Default::default(), SystemTime::UNIX_EPOCH),
            };
            hasher.add(bytemuck::bytes_of(&state));
            last_change = last_change.max(changed);
        }
        Some((hasher.finish().bytes(), last_change))
    }
}

/// Numbers of which one changes with any change to the file, and the time of the last.
#[cfg(unix)]
fn identity(file: &Metadata) -> Option<([u64; 4], SystemTime)> {
    use std::os::unix::fs::MetadataExt;
    let changed = Duration::new(file.ctime().try_into().ok()?, file.ctime_nsec().try_into().ok()?);
    let state = [file.ino(), file.size(), changed.as_secs(), changed.subsec_nanos().into()];
    Some((state, SystemTime::UNIX_EPOCH.checked_add(changed)?))
}

#[cfg(not(unix))]
fn identity(_: &Metadata) -> Option<([u64; 4], SystemTime)> {
    None
}
