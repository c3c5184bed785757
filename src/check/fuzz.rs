//! Checks variants on data from fresh seeds, made in memory.

use std::collections::HashSet;

use itertools::Itertools;

use super::{Checker, Progress, results};
use crate::case::Variant;
use crate::finding_kind::FindingKind;
use crate::golden::Store;
use crate::report::{RunResult, Status};

/// The seeds from `first` on.
#[derive(Clone, Copy, Debug)]
pub struct Fuzz {
    pub first: u64,
    pub count: u64,
}

impl Checker {
    /// A case stops at the first seed that fails it. All its variants run on that seed, so the smallest
    /// failing one is among the results.
    pub(super) fn fuzz(
        &self,
        store: &Store,
        variants: Vec<&Variant>,
        fuzz: Fuzz,
        progress: Progress,
    ) -> Vec<RunResult> {
        let recorded = |variant: &&Variant| {
            let reason = "a recorded golden cannot be made for another seed".to_owned();
            let skip = || results::skip(results::begin(variant, None), reason, &self.options);
            variant.case.has_recorded_golden().then(skip).into_iter().collect_vec()
        };
        let mut kept = variants.iter().map(recorded).collect_vec();
        let mut live = kept.iter().positions(Vec::is_empty).collect_vec();
        for seed in (0..fuzz.count).map(|offset| fuzz.first.wrapping_add(offset)) {
            let round = self.in_batches(
                store,
                &live.iter().map(|&index| variants[index]).collect_vec(),
                Some(seed),
                progress,
            );
            let mut failed_cases = HashSet::new();
            for (&index, results) in live.iter().zip(round) {
                // Data that is weak by chance says nothing of the kernel; it stands only if no seed does better.
                if kept[index].is_empty() || !results.iter().any(is_only_weak) {
                    kept[index] =
                        results.into_iter().map(|result| RunResult { seed: Some(seed), ..result }).collect();
                }
                if kept[index].iter().any(|result| is_bad(result) && !is_only_weak(result)) {
                    failed_cases.insert(&variants[index].case.name);
                }
            }
            live.retain(|&index| !failed_cases.contains(&variants[index].case.name));
            if live.is_empty() {
                break;
            }
        }
        kept.into_iter()
            .flatten()
            .update(|result| result.seed = result.seed.filter(|_| is_bad(result)))
            .collect()
    }
}

fn is_bad(result: &RunResult) -> bool {
    matches!(result.status, Status::Fail | Status::Error)
}

fn is_only_weak(result: &RunResult) -> bool {
    result.status == Status::Fail && result.findings.iter().all(|finding| finding.kind == FindingKind::Weak)
}
