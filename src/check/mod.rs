//! Joins the store, the runners and the comparator into verdicts.
//!
//! A [`Trial`] is a variant made ready to run. An attempt is one trial on one runner: a first run, and the
//! further runs that `--repeat`, `--sanitize` and buffers without a golden call for.

mod attempt;
mod batches;
mod fuzz;
pub mod history;
mod judge;
mod measure;
pub mod record;
mod results;
mod runners;
mod trial;
mod verify;
mod weak;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use itertools::Itertools;
use sha2::{Digest, Sha256};

pub use fuzz::Fuzz;
pub use judge::Judgement;
pub use runners::Runners;
pub use trial::Trial;

use crate::case::{RunnerKind, Shard, Suite, Variant};
use crate::golden::Store;
use crate::project::Project;
use crate::report::{Report, RunResult};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Only this runner, whose device must then be there.
    pub runner: Option<RunnerKind>,
    pub device: Option<String>,
    /// Runs of each variant beyond the first.
    pub extra_runs: usize,
    pub sanitize: bool,
    pub time: bool,
    pub no_skip: bool,
    pub fuzz: Option<Fuzz>,
}

/// Called from any thread with the number of variants that were just finished.
pub type Progress<'a> = &'a (dyn Fn(usize) + Sync);

/// Keeps its runners, and with them their devices and compiled kernels, from one call to the next.
pub struct Checker {
    pub project: Project,
    pub options: Options,
    pub runners: Runners,
    /// The files that each variant's latest run read, by the variant's id.
    files_read: Mutex<HashMap<String, Vec<PathBuf>>>,
}

impl Checker {
    pub fn new(project: &Project, options: Options) -> Self {
        let runners = Runners::new(project, options.device.clone());
        Self { project: project.clone(), options, runners, files_read: Mutex::default() }
    }

    /// Checks the suite's selected variants, and reports its broken cases.
    pub fn report(&self, suite: &Suite, shard: Option<Shard>, progress: Progress) -> Report {
        let started = Instant::now();
        let broken = suite.broken.iter().filter(|case| case.selected).map(results::broken_case);
        let results = broken.chain(self.check(&suite.selected, progress)).collect();
        let all_shards =
            suite.selected.iter().chain(&suite.other_shards).filter(|variant| self.concerns(variant));
        let ids = all_shards.map(Variant::id).sorted_unstable().collect_vec();
        Report {
            shard,
            selection_digest: hex::encode(Sha256::digest(ids.join("\n"))),
            selected_variants: ids.len(),
            seconds: started.elapsed().as_secs_f64(),
            results,
        }
    }

    /// The results of each variant on each of its runners, in order.
    pub fn check(&self, variants: &[Variant], progress: Progress) -> Vec<RunResult> {
        let variants = variants.iter().filter(|variant| self.concerns(variant)).collect_vec();
        for kind in variants.iter().flat_map(|variant| self.runners_of(variant)).unique() {
            self.runners.start(kind);
        }
        let store = Store::new(&self.project);
        match self.options.fuzz {
            Some(fuzz) => self.fuzz(&store, variants, fuzz, progress),
            None => self.in_batches(&store, &variants, None, progress).concat(),
        }
    }

    /// The kernels, programs and data files that the variant's latest run read.
    pub fn files_read(&self, variant: &Variant) -> Vec<PathBuf> {
        lock(&self.files_read).get(&variant.id()).cloned().unwrap_or_default()
    }

    fn runners_of<'a>(&self, variant: &'a Variant) -> impl Iterator<Item = RunnerKind> + use<'a> {
        let only = self.options.runner;
        variant.case.runners().filter(move |&kind| only.is_none_or(|only| only == kind))
    }

    /// Whether the variant gets a result. `--runner` leaves out the cases that lack that runner.
    pub fn concerns(&self, variant: &Variant) -> bool {
        self.options.runner.is_none() || self.runners_of(variant).next().is_some()
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
