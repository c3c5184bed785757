//! The report for people at a terminal or reading a log. Its styles are stripped where there is no terminal.

use std::fmt::{Display, Write};

use anstyle::{AnsiColor, Style};
use indexmap::IndexMap;
use itertools::Itertools;

use super::groups::{Counts, Group, groups, ran_nowhere};
use super::text::{block, clip, duration, indent, line, plural, short};
use super::{Exit, Finding, Report, RunResult, Status, explain, sweep};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default().bold();
pub const GREEN: Style = AnsiColor::Green.on_default().bold();
pub const YELLOW: Style = AnsiColor::Yellow.on_default().bold();

/// How many of a case's further failures get a line, unless the report is verbose.
const MOST_LINES: usize = 100;
/// Names that share a reason or a note are listed up to about this many bytes.
const LONGEST_LIST: usize = 300;

pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

pub fn render(report: &Report, verbose: bool) -> String {
    let groups = groups(&report.results);
    let skipped = report.results.iter().filter(|result| result.status == Status::Skip);
    let expected = report.results.iter().filter(|result| result.status == Status::Xfail);
    let noted = report.results.iter().flat_map(|result| result.notes.iter().map(move |note| (note, result)));
    let sections = [
        overview(&groups, verbose),
        timings(&report.results),
        by_reason("skipped", skipped.filter_map(|result| Some((result.reason.as_ref()?, result)))),
        by_reason("expected to fail", expected.filter_map(|result| Some((result.reason.as_ref()?, result)))),
        by_reason("note", noted),
        nowhere(&report.results),
    ];
    let failures = groups.iter().map(|group| failures(group, verbose));
    sections
        .into_iter()
        .chain(failures)
        .chain([totals(report)])
        .filter(|section| !section.is_empty())
        .join("\n")
}

/// Five columns wide.
pub fn label(status: Status) -> String {
    match status {
        Status::Pass => paint(GREEN, "pass "),
        Status::Fail => paint(RED, "FAIL "),
        Status::Error => paint(RED, "ERROR"),
        Status::Xfail => paint(YELLOW, "xfail"),
        Status::Skip => paint(YELLOW, "skip "),
    }
}

fn width_of<'a>(names: impl Iterator<Item = &'a str>) -> usize {
    names.map(|name| name.chars().count()).max().unwrap_or(0).min(48)
}

fn overview(groups: &[Group], verbose: bool) -> String {
    let width = width_of(groups.iter().map(|group| group.case));
    let mut text = String::new();
    for group in groups {
        let counts = group.counts();
        let _ = writeln!(
            text,
            "{} {:width$}  {:4}  {counts}",
            label(counts.status()),
            line(group.case),
            group.runner_name()
        );
        let width = width_of(group.results.iter().map(|result| &*result.variant));
        for result in group.results.iter().filter(|_| verbose) {
            let used = result.tolerance_used.filter(|&share| share > 0.0);
            let used = used
                .map_or_else(String::new, |share| format!(", {}% of the tolerance", short(share * 100.0, 2)));
            let extra = paint(DIM, format_args!("{}{used}", duration(result.seconds)));
            let _ = writeln!(text, "  {} {:width$}  {extra}", label(result.status), line(&result.variant));
        }
    }
    text
}

fn on_runner(result: &RunResult) -> String {
    result.runner.map_or_else(String::new, |runner| format!(" on {runner}"))
}

fn timings(results: &[RunResult]) -> String {
    let each = results.iter().flat_map(|result| result.timings.iter().map(move |timing| (result, timing)));
    let rows = each
        .map(|(result, timing)| (line(&result.id()) + &on_runner(result), line(&explain::timing(timing))))
        .collect_vec();
    let width = width_of(rows.iter().map(|(name, _)| &**name));
    rows.iter().map(|(name, timing)| format!("{}  {name:width$}  {timing}\n", paint(BOLD, "time"))).join("")
}

fn by_reason<'a>(heading: &str, results: impl Iterator<Item = (&'a String, &'a RunResult)>) -> String {
    let mut reasons: IndexMap<_, IndexMap<&str, Vec<&str>>> = IndexMap::new();
    for (reason, result) in results {
        reasons
            .entry((on_runner(result), reason))
            .or_default()
            .entry(&result.case)
            .or_default()
            .push(&result.variant);
    }
    let section = |((runner, reason), cases): ((String, &String), IndexMap<&str, Vec<&str>>)| {
        let mut names = cases.iter().map(|(case, variants)| match variants[..] {
            [variant] => format!("{case}/{variant}"),
            _ => format!("{case} ({})", plural(variants.len(), "variant")),
        });
        let names = paint(DIM, line(&clip(&names.join(", "), LONGEST_LIST)));
        format!("{}{runner}: {}\n  {names}\n", paint(YELLOW, heading), block(reason))
    };
    reasons.into_iter().map(section).collect()
}

fn nowhere(results: &[RunResult]) -> String {
    let cases = ran_nowhere(results);
    let ids = cases
        .iter()
        .flat_map(|(case, variants)| variants.iter().map(move |variant| format!("{case}/{variant}")));
    let ids = ids.map(|id| format!("  {}\n", line(&id))).collect_vec();
    if ids.is_empty() {
        return String::new();
    }
    format!(
        "{}\n{}",
        paint(YELLOW, format_args!("{} ran nowhere:", plural(ids.len(), "variant"))),
        ids.concat()
    )
}

fn failures(group: &Group, verbose: bool) -> String {
    let (smallest, others) = group.failures();
    let mut text = smallest.iter().map(|result| failure(result)).join("\n");
    if let Some(separation) = sweep::separation(group) {
        let _ = writeln!(text, "  {} {}", paint(BOLD, "sweep:"), line(&separation));
    }
    if !others.is_empty() {
        let _ =
            writeln!(text, "  {}", paint(BOLD, format_args!("{}:", plural(others.len(), "more variant"))));
    }
    let (listed, rest) = others.split_at(if verbose { others.len() } else { others.len().min(MOST_LINES) });
    let width = width_of(listed.iter().map(|result| &*result.variant));
    for result in listed {
        let _ =
            writeln!(text, "    {:width$}  {}", line(&result.variant), line(&explain::result_line(result)));
    }
    if !rest.is_empty() {
        let _ = writeln!(text, "    and {} more, which --verbose lists", rest.len());
    }
    text
}

/// One failed run in full.
pub fn failure(result: &RunResult) -> String {
    let device = result
        .device
        .as_ref()
        .map_or_else(String::new, |device| paint(DIM, format_args!(" ({})", line(device))));
    let mut text = format!(
        "{} {}{}{device}\n",
        label(result.status),
        paint(BOLD, line(&result.id())),
        on_runner(result)
    );
    text.extend(result.findings.iter().map(|each| indent(&finding(each), "  ")));
    if let Some(log) = result.log.as_ref().filter(|log| !log.trim().is_empty()) {
        let _ = write!(text, "  {}\n{}", paint(BOLD, "output:"), indent(&block(log), "    | "));
    }
    if let Some(seed) = result.seed {
        let _ =
            writeln!(text, "  {} {seed}; to pin it, put `seed = {seed}` in the case", paint(BOLD, "seed:"));
    }
    if let Some(command) = &result.rerun {
        let _ = writeln!(text, "  {} {}", paint(BOLD, "rerun:"), line(command));
    }
    text
}

/// One finding in full: its message, its statistics and its map.
pub fn finding(finding: &Finding) -> String {
    let message = block(&finding.message);
    let (first, rest) = message.split_once('\n').unwrap_or((&message, ""));
    let mut text =
        format!("{} {first}\n{}", paint(RED, format_args!("{}:", finding.kind)), indent(rest, "  "));
    for (label, detail) in explain::details(finding) {
        let style = if label == "pattern" { YELLOW } else { Style::new() };
        let _ = writeln!(text, "  {} {}", paint(DIM, format_args!("{label:8}")), paint(style, line(&detail)));
    }
    let map = finding.mismatch.as_deref().and_then(explain::sketch).unwrap_or_default();
    for (index, row) in map.lines().enumerate() {
        let _ = writeln!(
            text,
            "  {} {}",
            paint(DIM, format_args!("{:8}", if index == 0 { "where" } else { "" })),
            line(row)
        );
    }
    text
}

/// Styled text as it reads in a file.
pub fn plain(styled: &str) -> String {
    anstream::adapter::strip_str(styled).to_string()
}

fn totals(report: &Report) -> String {
    let counts = Counts::of(&report.results);
    let verdict = match report.exit() {
        Exit::Passed => paint(GREEN, "ok"),
        Exit::Failed => paint(RED, "FAILED"),
        Exit::NoVerdict if counts.error == 0 => paint(RED, "nothing ran"),
        Exit::NoVerdict => paint(RED, "no verdict"),
    };
    let shard =
        report.shard.map_or_else(String::new, |shard| format!(" (shard {}/{})", shard.index, shard.count));
    let ran = report.results.iter().filter(|result| result.status != Status::Skip);
    let devices = ran.filter_map(|result| result.device.as_deref()).unique().map(line).join(", ");
    let devices = if devices.is_empty() { devices } else { format!(" on {devices}") };
    format!(
        "{verdict}: {counts}{shard}{}\n",
        paint(DIM, format_args!(" in {}{devices}", duration(report.seconds)))
    )
}
