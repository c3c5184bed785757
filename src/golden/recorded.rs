//! Recorded goldens. They cannot be made again, so only `bless` replaces them, and no kill may lose one.
//!
//! A file and its manifest cannot be replaced in one step. So the new golden first waits beside the old one, then
//! the manifest is replaced, and then the golden takes its place. Whichever of the two the manifest pins is whole.

use std::fs;
use std::path::{Path, PathBuf};

use super::digest::{Hasher, Sha256};
use super::error::IoContext;
use super::inspect::{self, Defect};
use super::lock::Access;
use super::manifest::{self, Entry, Manifest};
use super::order::Side;
use super::plan::Plan;
use super::recipe::{Fact, Recipe};
use super::scratch::Scratch;
use super::{Store, StoreError, git};
use crate::array::Tensor;
use crate::case::{Buffer, Variant};
use crate::diagnostic::Diagnostic;

const BLESS: &str = "run `goldbin bless` to record what the kernel gives now";

impl Store {
    /// Stores a recorded golden, noting the device that made it.
    pub fn record(
        &self,
        variant: &Variant,
        buffer: &str,
        golden: &Tensor,
        device: &str,
    ) -> Result<(), StoreError> {
        let _lock = self.lock(Access::Exclusive, || ());
        let folder = self.folder(variant);
        let (mut manifest, plan) = self.current_plan(variant, &folder)?;
        self.open_generated(&folder, &manifest, &plan)?;
        let (_, buffer) = plan
            .recorded()
            .find(|(_, recorded)| recorded.name == buffer && recorded.layout == *golden.layout())
            .ok_or_else(|| Diagnostic::new(format!("{} has no recorded golden `{buffer}`", variant.id())))?;
        let name = Side::Golden.file_name(buffer);
        let path = folder.join(&name);
        if let Some(entry) = manifest.files.get(&name) {
            finish_interrupted(&path, entry)?;
        }
        let entry = Entry::new(&buffer.layout, &recipe(&manifest, &plan), Sha256::of(golden.bytes()));
        manifest.files.insert(name, Entry { recorded_on: Some(device.into()), ..entry });

        let scratch = Scratch::new(self.project.golden_dir());
        let new_golden = scratch.stage(&waiting(&path), golden.bytes())?.synced()?;
        let new_manifest =
            scratch.stage(&folder.join(manifest::FILE_NAME), manifest.to_toml().as_bytes())?.synced()?;
        git::ensure_ignore_rules(&folder, &manifest, |_| None, &scratch)?;
        new_golden.commit()?;
        new_manifest.commit()?;
        fs::rename(waiting(&path), &path).at(&path)
    }

    /// The entry of a recorded golden that was blessed with the inputs that the manifest now pins.
    pub(super) fn current_recording<'m>(
        &self,
        folder: &Path,
        manifest: &'m Manifest,
        plan: &Plan,
        buffer: &Buffer,
    ) -> Result<&'m Entry, StoreError> {
        let name = Side::Golden.file_name(buffer);
        let path = folder.join(&name);
        let shown = self.project.relative(&path).display();
        if is_unlisted(folder, manifest, buffer) {
            return Err(StoreError::stale(
                format!("{shown} is there, but the manifest entry that pinned it is gone"),
                "restore the manifest from git, or run `goldbin bless` to compare and record it again",
            ));
        }
        let Some(entry) = manifest.files.get(&name).filter(|entry| entry.recorded_on.is_some()) else {
            return Err(StoreError::stale(
                format!("{shown} is missing: it has not been recorded yet"),
                BLESS,
            ));
        };
        if let Some(why) = entry.outdated_by(&buffer.layout, &recipe(manifest, plan)) {
            return Err(StoreError::stale(format!("{shown} is stale: since it was recorded, {why}"), BLESS));
        } else if waiting(&path).exists() {
            return Err(StoreError::needs_gen(format!("`bless` was interrupted while it replaced {shown}")));
        }
        Ok(entry)
    }

    /// For `gen`: fails if a recorded golden is lost, and returns what is left for `bless` to do.
    pub(super) fn review_recordings(
        &self,
        folder: &Path,
        manifest: &Manifest,
        plan: &Plan,
    ) -> Result<Vec<StoreError>, StoreError> {
        let mut unblessed = Vec::new();
        for (_, buffer) in plan.recorded() {
            let name = Side::Golden.file_name(buffer);
            let path = folder.join(&name);
            match manifest.files.get(&name) {
                Some(entry) => finish_interrupted(&path, entry)?,
                None => fs::remove_file(waiting(&path)).if_present().at(&path).map(drop)?,
            }
            match self.current_recording(folder, manifest, plan, buffer) {
                Ok(entry) => inspect::load_intact(&path, &buffer.layout, entry)?
                    .map(drop)
                    .map_err(|defect| lost(self.project.relative(&path), &defect))?,
                Err(advice) => unblessed.push(advice),
            }
        }
        Ok(unblessed)
    }
}

/// Whether the buffer's golden has outlived its entry, as it does when a manifest is deleted and written afresh.
pub fn is_unlisted(folder: &Path, manifest: &Manifest, buffer: &Buffer) -> bool {
    let name = Side::Golden.file_name(buffer);
    !manifest.files.contains_key(&name) && folder.join(name).exists()
}

/// Whether a folder with no manifest may hold a recorded golden.
pub fn may_hold_recording(folder: &Path, variant: &Variant) -> bool {
    let is_golden = |file: fs::DirEntry| file.file_name().as_encoded_bytes().ends_with(b".golden.bin");
    variant.case.has_recorded_golden() && fs::read_dir(folder).into_iter().flatten().flatten().any(is_golden)
}

/// The inputs' bytes count, not their recipes: rewording a formula must not cost a golden that cannot be remade.
fn recipe(manifest: &Manifest, plan: &Plan) -> Recipe {
    let mut recipe = Recipe::default();
    for step in plan.inits() {
        if let Some(entry) = manifest.files.get(&step.file) {
            let mut hasher = Hasher::default();
            hasher.add(entry.layout()).add(entry.sha256.short());
            recipe.set(Fact::Buffer(&plan.buffer(step).name), hasher.finish().short());
        }
    }
    recipe
}

fn waiting(path: &Path) -> PathBuf {
    path.with_extension("new.bin")
}

/// Completes a `record` that got as far as the manifest, and undoes one that did not.
fn finish_interrupted(path: &Path, entry: &Entry) -> Result<(), StoreError> {
    let waiting = waiting(path);
    match fs::read(&waiting).if_present().at(&waiting)? {
        None => Ok(()),
        Some(bytes) if Sha256::of(&bytes) == entry.sha256 => fs::rename(&waiting, path).at(path),
        Some(_) => fs::remove_file(&waiting).at(&waiting),
    }
}

pub fn lost(shown: &Path, defect: &Defect) -> StoreError {
    StoreError::stale(
        format!("{} {defect}", shown.display()),
        "it was recorded, so `goldbin gen` cannot make it: restore it from git, or run `goldbin bless`",
    )
}
