//! Results by case and runner, and which of their failures are worth showing in full.

use std::fmt;

use indexmap::IndexMap;
use itertools::Itertools;
use serde::Serialize;

use super::text::thousands;
use super::{RunResult, Status};
use crate::case::RunnerKind;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    pub pass: usize,
    pub fail: usize,
    pub error: usize,
    pub xfail: usize,
    pub skip: usize,
}

impl Counts {
    pub fn of<'a>(results: impl IntoIterator<Item = &'a RunResult>) -> Self {
        let mut counts = Self::default();
        for result in results {
            *match result.status {
                Status::Pass => &mut counts.pass,
                Status::Fail => &mut counts.fail,
                Status::Error => &mut counts.error,
                Status::Xfail => &mut counts.xfail,
                Status::Skip => &mut counts.skip,
            } += 1;
        }
        counts
    }

    /// The status that speaks for all of them.
    pub fn status(self) -> Status {
        let worst_first = [
            (self.error, Status::Error),
            (self.fail, Status::Fail),
            (self.pass, Status::Pass),
            (self.xfail, Status::Xfail),
        ];
        worst_first.into_iter().find(|(count, _)| *count > 0).map_or(Status::Skip, |(_, status)| status)
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts = [
            (self.pass, "passed"),
            (self.fail, "failed"),
            (self.error, if self.error == 1 { "error" } else { "errors" }),
            (self.xfail, "failed as expected"),
            (self.skip, "skipped"),
        ];
        let words = counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, word)| format!("{} {word}", thousands(*count as u64)));
        f.write_str(if *self == Self::default() { "no results" } else { "" })?;
        words.format(", ").fmt(f)
    }
}

/// One case on one runner and device.
pub struct Group<'a> {
    pub case: &'a str,
    pub runner: Option<RunnerKind>,
    pub results: Vec<&'a RunResult>,
}

/// In the order of their first results.
pub fn groups(results: &[RunResult]) -> Vec<Group<'_>> {
    let mut groups: IndexMap<_, Vec<_>> = IndexMap::new();
    for result in results {
        groups.entry((result.case.as_str(), result.runner)).or_default().push(result);
    }
    groups.into_iter().map(|((case, runner), results)| Group { case, runner, results }).collect()
}

impl<'a> Group<'a> {
    pub fn counts(&self) -> Counts {
        Counts::of(self.results.iter().copied())
    }

    pub fn runner_name(&self) -> String {
        self.runner.map(|runner| runner.to_string()).unwrap_or_default()
    }

    /// The smallest failure of each sort, and then all the others, small ones first.
    pub fn failures(&self) -> (Vec<&'a RunResult>, Vec<&'a RunResult>) {
        let mut sorts = Vec::new();
        let by_size = self
            .results
            .iter()
            .copied()
            .filter(|result| result.is_bad())
            .sorted_by_key(|result| result.bytes);
        by_size.partition(|result| {
            let sort = result.findings.iter().map(|finding| finding.kind).sorted().dedup().collect_vec();
            let is_new = !sorts.contains(&sort);
            sorts.extend(is_new.then_some(sort));
            is_new
        })
    }
}

/// Every failure, the most telling first: one of each sort from every case, then the cases take turns.
pub fn failures_by_interest(results: &[RunResult]) -> Vec<&RunResult> {
    let ranked = groups(results).into_iter().flat_map(|group| {
        let (smallest, others) = group.failures();
        smallest.into_iter().map(|result| (0, result)).chain((1..).zip(others))
    });
    ranked.sorted_by_key(|(rank, _)| *rank).map(|(_, result)| result).collect()
}

/// The variants that every runner skipped, by case.
pub fn ran_nowhere(results: &[RunResult]) -> IndexMap<&str, Vec<&str>> {
    let mut all_skipped = IndexMap::new();
    for result in results {
        *all_skipped.entry((&*result.case, &*result.variant)).or_insert(true) &=
            result.status == Status::Skip;
    }
    let mut cases: IndexMap<_, Vec<_>> = IndexMap::new();
    for ((case, variant), _) in all_skipped.into_iter().filter(|(_, skipped)| *skipped) {
        cases.entry(case).or_default().push(variant);
    }
    cases
}

/// How many results keep their heat maps, each of up to about 100 KB.
pub const MOST_HEAT_MAPS: usize = 64;

pub fn has_heat_map(result: &RunResult) -> bool {
    result
        .findings
        .iter()
        .filter_map(|finding| finding.mismatch.as_ref())
        .any(|mismatch| mismatch.heat_map.is_some())
}

/// Drops the heat maps of all but the most telling failures. Calling it now and then while results come in
/// keeps memory small when thousands fail.
pub fn thin_heat_maps(results: &mut [RunResult]) {
    let interesting = failures_by_interest(results).into_iter().filter(|result| has_heat_map(result));
    let kept =
        interesting.take(MOST_HEAT_MAPS).filter_map(|result| results.element_offset(result)).collect_vec();
    for (_, result) in results.iter_mut().enumerate().filter(|(index, _)| !kept.contains(index)) {
        result
            .findings
            .iter_mut()
            .filter_map(|finding| finding.mismatch.as_mut())
            .for_each(|mismatch| mismatch.heat_map = None);
    }
}
