//! Joins the reports of a run's shards into one.

use std::collections::HashSet;
use std::path::PathBuf;

use itertools::Itertools;

use super::text::clip;
use super::{Finding, Report, RunResult, Status, thin_heat_maps};
use crate::finding_kind::FindingKind;

#[derive(Debug, thiserror::Error)]
pub enum MergeError {
    #[error("there are no reports to merge")]
    Nothing,
    #[error("{} and {} are not shards of one run: {why}", first.display(), second.display())]
    DifferentRuns { first: PathBuf, second: PathBuf, why: &'static str },
    #[error("{} and {} are both shard {index}", first.display(), second.display())]
    Duplicate { first: PathBuf, second: PathBuf, index: usize },
}

/// A missing shard becomes an error among the results, so that every report made from them shows it. Reports
/// of whole runs, as from several devices, are simply joined.
pub fn merge(mut reports: Vec<(PathBuf, Report)>) -> Result<Report, MergeError> {
    reports.sort_by_key(|(_, report)| report.shard.map(|shard| shard.index));
    reports.iter().tuple_windows().try_for_each(|(first, second)| check_neighbours(first, second))?;
    let first = &reports.first().ok_or(MergeError::Nothing)?.1;
    let mut merged = Report {
        shard: None,
        selection_digest: first.selection_digest.clone(),
        selected_variants: first.selected_variants,
        seconds: reports.iter().map(|(_, report)| report.seconds).fold(0.0, f64::max),
        results: missing_shards(&reports).into_iter().collect(),
    };
    // Shards take variants in turn, so taking turns again restores the order of the sweep.
    let mut ranked = Vec::new();
    for (_, report) in reports {
        let variants = report.results.into_iter().chunk_by(RunResult::id);
        ranked.extend(
            variants.into_iter().enumerate().flat_map(|(rank, (_, runs))| runs.map(move |run| (rank, run))),
        );
    }
    ranked.sort_by(|(a, first), (b, second)| first.case.cmp(&second.case).then(a.cmp(b)));
    // Every shard reports a case that does not load.
    let mut broken = HashSet::new();
    merged.results.extend(ranked.into_iter().map(|(_, result)| result).filter(|result| {
        let is_broken_case = result.variant.is_empty() && result.status == Status::Error;
        !is_broken_case
            || broken.insert((
                result.case.clone(),
                result.findings.iter().map(|finding| finding.message.clone()).collect_vec(),
            ))
    }));
    thin_heat_maps(&mut merged.results);
    Ok(merged)
}

fn check_neighbours(
    (first, a): &(PathBuf, Report),
    (second, b): &(PathBuf, Report),
) -> Result<(), MergeError> {
    let (first, second) = (first.clone(), second.clone());
    let why = match (a.shard, b.shard) {
        (None, None) => return Ok(()),
        (None, _) | (_, None) => "only one of them was run with --shard",
        (Some(x), Some(y)) if x.count != y.count => {
            "they split the variants into different numbers of shards"
        }
        _ if a.selection_digest != b.selection_digest => "they chose different variants or options",
        (Some(x), Some(y)) if x == y => return Err(MergeError::Duplicate { first, second, index: x.index }),
        _ => return Ok(()),
    };
    Err(MergeError::DifferentRuns { first, second, why })
}

fn missing_shards(reports: &[(PathBuf, Report)]) -> Option<RunResult> {
    const MOST_NAMED: usize = 1000;
    let count = reports.first()?.1.shard?.count;
    let is_present = |index: &usize| {
        reports.iter().any(|(_, report)| report.shard.is_some_and(|shard| shard.index == *index))
    };
    let missing = (1..=count)
        .filter(|index| !is_present(index))
        .take(MOST_NAMED)
        .map(|index| format!("{index}/{count}"))
        .collect_vec();
    let message = match &missing[..] {
        [] => return None,
        [shard] => format!("shard {shard} is missing, so its variants have no verdict"),
        _ => format!(
            "shards {} are missing, so their variants have no verdict",
            clip(&missing.join(", "), MOST_NAMED)
        ),
    };
    let findings = vec![Finding::new(FindingKind::Io, message)];
    Some(RunResult { case: "(merge)".to_owned(), status: Status::Error, findings, ..RunResult::default() })
}
