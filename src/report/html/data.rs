//! What the page's script is given, as `types.d.ts` describes it. Budgets keep it small however much failed.

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use serde_json::{Value, json};

use super::maps;
use crate::report::groups::{Group, failures_by_interest, groups, ran_nowhere};
use crate::report::text::{block, clip, duration, line, short};
use crate::report::{Exit, Finding, Report, RunResult, explain, sweep};

/// Bytes for failures in full and for their heat maps. Every result has its row besides.
const DETAILS_BUDGET: usize = 400 << 10;
const MAPS_BUDGET: usize = 1400 << 10;
const LONGEST_ROW: usize = 120;
const LONGEST_TEXT: usize = 20 << 10;
const MOST_FINDINGS: usize = 20;

pub fn page(report: &Report) -> Value {
    let groups = groups(&report.results);
    let place = |result: &RunResult| report.results.element_offset(result);
    let mut texts = IndexSet::new();
    let groups_json = groups.iter().map(|group| group_json(report, group, &mut texts)).collect_vec();
    let featured = groups.iter().flat_map(|group| group.failures().0).map(place).collect_vec();
    let devices = report.results.iter().filter_map(|result| result.device.as_deref()).unique().map(line);
    json!({
        "verdict": match report.exit() {
            Exit::Passed => "pass",
            Exit::Failed => "fail",
            Exit::NoVerdict => "error",
        },
        "duration": duration(report.seconds),
        "shard": report.shard.map(|shard| format!("{}/{}", shard.index, shard.count)),
        "devices": devices.collect_vec(),
        "ranNowhere": ran_nowhere(&report.results).values().map(Vec::len).sum::<usize>(),
        "groups": groups_json,
        "texts": texts,
        "featured": featured,
        "details": details(report),
    })
}

/// Texts that many rows share are stored once.
fn group_json(report: &Report, group: &Group, texts: &mut IndexSet<String>) -> Value {
    let mut axes: IndexMap<&str, IndexSet<String>> = IndexMap::new();
    for (name, value) in group.results.iter().flat_map(|result| &result.params) {
        axes.entry(name).or_default().insert(value.to_string());
    }
    let mut row = |&result: &&RunResult| {
        let place = |(name, values): (&&str, &IndexSet<String>)| {
            values.get_index_of(&result.params.get(*name)?.to_string())
        };
        let at = axes.iter().map(place).collect_vec();
        let text = texts.insert_full(line(&clip(&row_text(result), LONGEST_ROW))).0;
        let (id, used) = (
            report.results.element_offset(result),
            result.tolerance_used.map(|share| short(share * 100.0, 2)),
        );
        json!([id, line(&result.variant), result.status, text, at, used, duration(result.seconds)])
    };
    let rows = group.results.iter().map(&mut row).collect_vec();
    json!({
        "case": line(group.case),
        "runner": group.runner_name(),
        "separation": sweep::separation(group).map(|text| line(&text)),
        "axes": axes.iter().map(|(name, values)| json!({ "name": line(name), "values": values.iter().map(|value| line(value)).collect_vec() })).collect_vec(),
        "rows": rows,
    })
}

fn row_text(result: &RunResult) -> String {
    let extras = result.timings.iter().map(explain::timing).chain(result.notes.iter().cloned());
    [explain::result_line(result)].into_iter().chain(extras).filter(|text| !text.is_empty()).join("; ")
}

/// By each result's place in the report.
fn details(report: &Report) -> IndexMap<usize, Value> {
    let others =
        report.results.iter().filter(|result| !result.is_bad() && row_text(result).len() > LONGEST_ROW);
    let (mut details, mut spent, mut maps_left) = (IndexMap::new(), 0, MAPS_BUDGET);
    for result in failures_by_interest(&report.results).into_iter().chain(others) {
        let maps_before = maps_left;
        let detail = detail(result, &mut maps_left);
        spent += detail.to_string().len().saturating_sub(maps_before - maps_left);
        details.extend(report.results.element_offset(result).map(|place| (place, detail)));
        if spent > DETAILS_BUDGET {
            break;
        }
    }
    details
}

fn detail(result: &RunResult, maps_left: &mut usize) -> Value {
    let timings = result.timings.iter().map(|timing| ("time", explain::timing(timing)));
    let facts = (result.reason.iter().map(|reason| ("reason", reason.clone())))
        .chain(result.notes.iter().map(|note| ("note", note.clone())))
        .chain(timings)
        .chain(result.seed.map(|seed| ("seed", seed.to_string())))
        .chain(result.rerun.clone().map(|command| ("rerun", command)));
    json!({
        "device": result.device.as_deref().map(line),
        "findings": result.findings.iter().take(MOST_FINDINGS).map(|finding| finding_json(finding, maps_left)).collect_vec(),
        "facts": labelled(facts),
        "log": result.log.as_ref().map(|log| block(&log[log.ceil_char_boundary(log.len().saturating_sub(LONGEST_TEXT))..])),
    })
}

fn labelled(facts: impl IntoIterator<Item = explain::Detail>) -> Vec<explain::Detail> {
    facts.into_iter().map(|(label, text)| (label, block(&clip(&text, LONGEST_TEXT)))).collect()
}

fn finding_json(finding: &Finding, maps_left: &mut usize) -> Value {
    let mismatch = finding.mismatch.as_deref();
    // Once half the budget is gone, maps at half the resolution make the rest go four times as far.
    let maps =
        mismatch.and_then(|mismatch| maps::of(mismatch, if *maps_left > MAPS_BUDGET / 2 { 1 } else { 2 }));
    let maps = maps
        .filter(|maps| maps_left.checked_sub(maps.to_string().len()).map(|left| *maps_left = left).is_some());
    json!({
        "kind": finding.kind,
        "message": block(&clip(&finding.message, LONGEST_TEXT)),
        "facts": labelled(explain::details(finding)),
        "sketch": mismatch.filter(|_| maps.is_none()).and_then(explain::sketch).map(|sketch| block(&sketch)),
        "histogram": mismatch.map(maps::histogram),
        "maps": maps,
    })
}
