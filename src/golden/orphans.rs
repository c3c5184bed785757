//! Files that a manifest lists and no case wants any more. Nothing else in `golden/` is ever deleted.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::error::IoContext;
use super::lock::Access;
use super::manifest::{self, Entry, Found, Manifest};

use super::plan::{self, Plan};
use super::scratch::Scratch;
use super::{Store, StoreError, evaluate, git};
use crate::case::{Selection, Suite, Variant};

#[derive(Clone, Debug)]
pub struct Orphan {
    /// From the project's root.
    pub path: PathBuf,
    /// Only `bless` deletes such a one.
    pub is_recorded: bool,
}

impl Store {
    /// The recorded goldens that no case asks for any more, for `bless` to offer to delete.
    pub fn recorded_orphans(&self, suite: &Suite, selection: &Selection) -> Result<Vec<Orphan>, StoreError> {
        let mut errors = Vec::new();
        let mut orphans = self.abandoned(suite, selection, &mut errors);
        errors.into_iter().next().map_or(Ok(()), Err)?;
        for variant in &suite.selected {
            let folder = self.folder(variant);
            let Found::Manifest(manifest) = self.read_manifest(&folder)? else { continue };
            if manifest.files.values().any(|entry| entry.recorded_on.is_some()) {
                let (_, scalars) = evaluate::run_setup(variant, variant.seed)?;
                let plan = Plan::new(self, variant, &scalars, variant.seed)?;
                let is_unwanted = |file: &str| plan.recorded_files().all(|wanted| wanted != file);
                orphans.extend(self.orphans_in(&folder, &manifest, is_unwanted));
            }
        }
        orphans.retain(|orphan| orphan.is_recorded);
        Ok(orphans)
    }

    /// Deletes what [`Store::recorded_orphans`] found.
    pub fn delete_recorded(&self, orphans: &[Orphan]) -> Result<(), StoreError> {
        let _lock = self.lock(Access::Exclusive, || ());
        self.delete(orphans, &Scratch::new(self.project.golden_dir()))
    }

    pub(super) fn orphans_in(
        &self,
        folder: &Path,
        manifest: &Manifest,
        is_unwanted: impl Fn(&str) -> bool,
    ) -> Vec<Orphan> {
        let orphan = |(file, entry): (&String, &Entry)| Orphan {
            path: self.project.relative(folder).join(file),
            is_recorded: entry.recorded_on.is_some(),
        };
        manifest.files.iter().filter(|(file, _)| is_unwanted(file)).map(orphan).collect()
    }

    /// The files of variants that no longer exist, as far as the selection reaches.
    pub(super) fn abandoned(
        &self,
        suite: &Suite,
        selection: &Selection,
        errors: &mut Vec<StoreError>,
    ) -> Vec<Orphan> {
        let golden_dir = self.project.golden_dir();
        let variants = || suite.selected.iter().chain(&suite.unselected);
        let live: HashSet<OsString> = variants().map(|variant| self.folder(variant).into()).collect();
        let cases = |variants: &[Variant]| {
            variants.iter().map(|variant| &variant.case.name).dedup().cloned().collect()
        };
        let (chosen, left_out): (HashSet<String>, HashSet<String>) =
            (cases(&suite.selected), cases(&suite.unselected));
        let is_in_reach = |folder: &Path| {
            let inside = folder.strip_prefix(&golden_dir).unwrap_or(folder);
            let case = plan::portable(inside.parent().unwrap_or(inside));
            !suite.broken.iter().any(|broken| inside.starts_with(&broken.name))
                && (selection.filters.is_empty() || chosen.contains(&case) && !left_out.contains(&case))
        };

        let mut orphans = Vec::new();
        // Where letter case does not count, a live variant's folder can be listed under another spelling.
        let mut live_on_disk: Option<HashSet<PathBuf>> = None;
        for folder in other_folders(&golden_dir, &live).into_iter().filter(|folder| is_in_reach(folder)) {
            match self.read_manifest(&folder) {
                Ok(Found::Manifest(manifest)) => {
                    let on_disk = |path: &Path| dunce::canonicalize(path).ok();
                    let live = live_on_disk
                        .get_or_insert_with(|| live.iter().map(Path::new).filter_map(on_disk).collect());
                    if on_disk(&folder).is_some_and(|folder| !live.contains(&folder)) {
                        orphans.extend(self.orphans_in(&folder, &manifest, |_| true));
                    }
                }
                Ok(Found::Missing) => {}
                Ok(Found::Damaged { cause }) => {
                    errors.push(StoreError::stale(cause, "no case has this variant, so delete its folder"));
                }
                Err(error) => errors.push(error),
            }
        }
        orphans
    }

    /// Files go before their entries, so that an interrupted run leaves nothing that no manifest lists.
    pub(super) fn delete(&self, orphans: &[Orphan], scratch: &Scratch) -> Result<(), StoreError> {
        let remove = |path: &Path| fs::remove_file(path).if_present().at(path).map(drop);
        for (folder, orphans) in &orphans.iter().chunk_by(|orphan| orphan.path.parent()) {
            let folder = self.project.root.join(folder.unwrap_or(Path::new("")));
            let Found::Manifest(mut manifest) = self.read_manifest(&folder)? else { continue };
            for file in orphans.filter_map(|orphan| orphan.path.file_name()?.to_str()) {
                remove(&folder.join(file))?;
                manifest.files.remove(file);
            }
            git::ensure_ignore_rules(&folder, &manifest, |_| None, scratch)?;
            let path = folder.join(manifest::FILE_NAME);
            if !manifest.files.is_empty() {
                scratch.stage(&path, manifest.to_toml().as_bytes())?.synced()?.commit()?;
                continue;
            }
            remove(&path)?;
            let golden_dir = self.project.golden_dir();
            // This stops at the first folder that still holds something.
            let _ =
                folder.ancestors().take_while(|&folder| folder != golden_dir).try_for_each(fs::remove_dir);
        }
        Ok(())
    }
}

/// The folders below `golden/` that are no live variant's. Links are not followed, so nothing outside it can be pruned.
fn other_folders(golden_dir: &Path, live: &HashSet<OsString>) -> Vec<PathBuf> {
    let mut found = Vec::new();
    let mut pending = vec![golden_dir.to_owned()];
    while let Some(parent) = pending.pop() {
        let entries = fs::read_dir(parent).into_iter().flatten().flatten();
        for entry in entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir())) {
            let folder = entry.path();
            if !live.contains(folder.as_os_str()) {
                found.push(folder.clone());
            } else if !may_hold_folders(&entry) {
                continue;
            }
            pending.push(folder);
        }
    }
    found.sort();
    found
}

/// A variant's folder holds others only if a case was once named like it, and listing each would take much of the
/// time of a `gen` that has nothing to do. On Unix, every folder inside adds a link to a folder's own two.
fn may_hold_folders(folder: &fs::DirEntry) -> bool {
    cfg_select! {
        unix => { !folder.metadata().is_ok_and(|folder| std::os::unix::fs::MetadataExt::nlink(&folder) == 2) }
        _ => { folder.path().is_dir() }
    }
}
