//! Remembers which variants failed, for `check --failed`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::Options;
use crate::case::{Suite, Variant};
use crate::project::Project;
use crate::report::{RunResult, Status};

/// The variants whose latest result was a failure or an error, by id. A broken case has an empty variant name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Failures(BTreeMap<String, Conditions>);

/// The flags without which a failure might not show again.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Conditions {
    sanitize: bool,
    extra_runs: usize,
}

const FOLDER: &str = "failed";

fn path(project: &Project) -> PathBuf {
    project.state_root().join(FOLDER).join(".list.json")
}

impl Failures {
    /// The list is only a convenience, so a missing or damaged one is empty.
    pub fn load(project: &Project) -> Self {
        fs::read(path(project)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
    }

    /// Leaves the failures alone selected, and turns on the flags that found them.
    pub fn narrow(&self, suite: &mut Suite, options: &mut Options) {
        let find =
            |variant: &Variant| self.0.get(&variant.id()).or(self.0.get(&format!("{}/", variant.case.name)));
        suite.selected.retain(|variant| find(variant).is_some());
        suite.other_shards.retain(|variant| find(variant).is_some());
        for conditions in suite.selected.iter().filter_map(find) {
            options.sanitize |= conditions.sanitize;
            options.extra_runs = options.extra_runs.max(conditions.extra_runs);
        }
    }

    /// Takes in a run's results, and deletes the saved outputs of variants that no longer fail.
    pub fn update(
        project: &Project,
        variants: &[Variant],
        results: &[RunResult],
        options: &Options,
    ) -> io::Result<()> {
        let before = Self::load(project);
        let mut after = before.clone();
        let id = |result: &RunResult| format!("{}/{}", result.case, result.variant);
        for result in results.iter().filter(|result| !before.0.is_empty() && result.status != Status::Skip) {
            after.0.remove(&id(result));
            after.0.remove(&format!("{}/", result.case));
        }
        let conditions = Conditions { sanitize: options.sanitize, extra_runs: options.extra_runs };
        let failures = results.iter().filter(|result| matches!(result.status, Status::Fail | Status::Error));
        after.0.extend(failures.map(|result| (id(result), conditions)));
        if after == before {
            return Ok(());
        }
        let folder = project.state_dir(FOLDER)?;
        for mended in variants
            .iter()
            .filter(|variant| before.0.contains_key(&variant.id()) && !after.0.contains_key(&variant.id()))
        {
            // Not every failure saves an output.
            let _ = fs::remove_dir_all(folder.join(&mended.case.name).join(&mended.folder));
        }
        fs::write(path(project), serde_json::to_vec(&after)?)
    }
}
