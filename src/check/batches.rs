//! Feeds variants to the runners in batches, with reading, running and comparing overlapped.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::{panic, thread};

use itertools::Itertools;
use rayon::prelude::*;

use super::results::{self, from_diagnostic, from_store_error};
use super::trial::byte_len;
use super::{Checker, Progress, Trial, lock};
use crate::case::{RunnerKind, Variant};
use crate::finding_kind::FindingKind;
use crate::golden::{Goldens, Store, StoreError};
use crate::report::{Finding, RunResult, thin_heat_maps};

const BATCH_VARIANTS: usize = 128;
const BATCH_BYTES: u64 = 64 << 20;
/// From this size on, a variant's files are hashed while its kernel runs instead of before.
const HASH_WHILE_RUNNING: u64 = 16 << 20;

struct Opened<'a> {
    position: usize,
    variant: &'a Variant,
    goldens: Result<Goldens, StoreError>,
}

struct Queue<'a> {
    store: &'a Store,
    variants: &'a [&'a Variant],
    seed: Option<u64>,
    next: usize,
    opened: VecDeque<Opened<'a>>,
}

impl<'a> Queue<'a> {
    fn next_batch(&mut self) -> Option<Vec<Opened<'a>>> {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while batch.len() < BATCH_VARIANTS && bytes < BATCH_BYTES {
            if self.opened.is_empty() {
                self.open_more();
            }
            let Some(opened) = self.opened.pop_front() else { break };
            bytes += opened.goldens.as_ref().map_or(0, byte_len);
            batch.push(opened);
        }
        (!batch.is_empty()).then_some(batch)
    }

    fn open_more(&mut self) {
        // Stored data is only mapped. Data from a fresh seed takes memory, so it is made one variant at a time.
        let count = if self.seed.is_some() { 1 } else { BATCH_VARIANTS };
        let positions = self.next..self.variants.len().min(self.next + count);
        self.next = positions.end;
        let (store, variants, seed) = (self.store, self.variants, self.seed);
        self.opened.par_extend(positions.into_par_iter().map(|position| {
            let variant = variants[position];
            let goldens =
                seed.map_or_else(|| store.open(variant), |seed| store.generate_in_memory(variant, seed));
            Opened { position, variant, goldens }
        }));
    }
}

/// Results in the order that they came in, each with its variant's position.
#[derive(Default)]
struct Gathered {
    positions: Vec<usize>,
    results: Vec<RunResult>,
    failures_since_thinning: usize,
}

impl Gathered {
    fn add(&mut self, results: Vec<(usize, RunResult)>) {
        const THIN_EVERY: usize = 512;
        for (position, result) in results {
            self.failures_since_thinning += usize::from(!result.findings.is_empty());
            self.positions.push(position);
            self.results.push(result);
        }
        if self.failures_since_thinning >= THIN_EVERY {
            thin_heat_maps(&mut self.results);
            self.failures_since_thinning = 0;
        }
    }
}

impl Checker {
    /// Each variant's results. With a `seed`, the data is made afresh in memory.
    pub(super) fn in_batches(
        &self,
        store: &Store,
        variants: &[&Variant],
        seed: Option<u64>,
        progress: Progress,
    ) -> Vec<Vec<RunResult>> {
        let queue = Mutex::new(Queue { store, variants, seed, next: 0, opened: VecDeque::new() });
        let gathered = Mutex::new(Gathered::default());
        let next_batch = || lock(&queue).next_batch();
        let work = || {
            while let Some(batch) = next_batch() {
                let count = batch.len();
                let results = self.check_batch(batch, seed);
                lock(&gathered).add(results);
                progress(count);
            }
        };
        // While one thread waits for the device, the other prepares or compares. That would disturb timings.
        thread::scope(|scope| {
            if !self.options.time && variants.len() > 1 {
                scope.spawn(work);
            }
            work();
        });
        let Gathered { positions, results, .. } = std::mem::take(&mut *lock(&gathered));
        let mut by_variant = vec![Vec::new(); variants.len()];
        positions.into_iter().zip(results).for_each(|(position, result)| by_variant[position].push(result));
        by_variant
    }

    fn check_batch(&self, batch: Vec<Opened>, seed: Option<u64>) -> Vec<(usize, RunResult)> {
        for Opened { variant, goldens, .. } in &batch {
            let Ok(goldens) = goldens else { continue };
            lock(&self.files_read).insert(variant.id(), goldens.resolved.files(&variant.case.dir));
        }
        let prepare = |Opened { position, variant, goldens }| match prepare(variant, goldens, seed) {
            Ok(trial) => Ok((position, trial)),
            Err(finding) => Err((position, Box::new(results::error(variant, *finding)))),
        };
        let (trials, errors): (Vec<_>, Vec<_>) =
            batch.into_par_iter().map(prepare).collect::<Vec<_>>().into_iter().partition_result();
        let hash = || {
            let large = trials.par_iter().filter(|(_, trial)| byte_len(&trial.goldens) >= HASH_WHILE_RUNNING);
            let damaged = large.filter_map(|(position, trial)| {
                Some((
                    *position,
                    results::error(&trial.variant, from_store_error(&trial.goldens.verify().err()?)),
                ))
            });
            damaged.collect::<Vec<_>>()
        };
        let run = || RunnerKind::ALL.into_iter().flat_map(|kind| self.run_on(kind, &trials)).collect_vec();
        let (mut results, damaged) = thread::scope(|scope| {
            let hashing = scope.spawn(hash);
            (run(), hashing.join().unwrap_or_else(|cause| panic::resume_unwind(cause)))
        });
        results.retain(|(position, _)| damaged.iter().all(|(other, _)| other != position));
        results.extend(damaged);
        results.extend(errors.into_iter().map(|(position, result)| (position, *result)));
        results
    }

    fn run_on(&self, kind: RunnerKind, trials: &[(usize, Trial)]) -> Vec<(usize, RunResult)> {
        let has_runner = |(_, trial): &&(usize, Trial)| self.runners_of(&trial.variant).contains(&kind);
        let (positions, trials): (Vec<_>, Vec<_>) =
            trials.iter().filter(has_runner).map(|(position, trial)| (*position, trial)).unzip();
        let attempts = self.attempt(kind, &trials).into_par_iter();
        let results = attempts.map(|attempted| attempted.right_or_else(|attempt| self.conclude(*attempt)));
        positions.into_par_iter().zip(results).collect()
    }
}

fn prepare(
    variant: &Variant,
    goldens: Result<Goldens, StoreError>,
    seed: Option<u64>,
) -> Result<Trial, Box<Finding>> {
    if variant.case.runners().next().is_none() {
        let error = variant
            .case
            .top()
            .error("this case has no kernel to run")
            .help("add a [wgpu], [cuda] or [exec] table");
        return Err(from_diagnostic(FindingKind::BadCase, &error).into());
    }
    let goldens = goldens.map_err(|error| from_store_error(&error))?;
    if byte_len(&goldens) < HASH_WHILE_RUNNING {
        goldens.verify().map_err(|error| from_store_error(&error))?;
    }
    Ok(Trial::new(variant, goldens, seed).map_err(|error| from_diagnostic(FindingKind::BadCase, &error))?)
}
