//! Annotations and the step summary of GitHub Actions.

use std::env;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::groups::{Counts, Group, groups, ran_nowhere};
use super::text::{clip, duration, html, line, markdown, plural};
use super::{Exit, Report, RunResult, sweep, terminal};

/// GitHub shows no more than this many annotations of a job.
const MOST_ANNOTATIONS: usize = 50;
const LONGEST_FAILURE: usize = 4000;
/// GitHub drops a step's summary that is over 1 MiB, and a step may run goldbin several times.
const LONGEST_SUMMARY: usize = 200 << 10;

fn in_actions() -> bool {
    env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true")
}

/// The file to append [`step_summary`] to, if this is a step of a workflow.
pub(super) fn step_summary_path() -> Option<PathBuf> {
    env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty()).map(PathBuf::from)
}

/// Workflow commands to print, one for each failure that the terminal shows in full. Empty outside GitHub Actions.
pub fn annotations(report: &Report, project_root: &Path) -> String {
    if !in_actions() {
        return String::new();
    }
    let real = |path: &Path| dunce::canonicalize(path).ok();
    let workspace = env::var_os("GITHUB_WORKSPACE").and_then(|path| real(path.as_ref()));
    let from_workspace = workspace.and_then(|workspace| pathdiff::diff_paths(real(project_root)?, workspace));
    let from_workspace = from_workspace.unwrap_or_default();
    let failures = groups(&report.results).into_iter().flat_map(|group| group.failures().0);
    failures.take(MOST_ANNOTATIONS).map(|result| annotation(result, &from_workspace)).collect()
}

fn annotation(result: &RunResult, project: &Path) -> String {
    let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let property = |text: &str| data(&line(text)).replace(':', "%3A").replace(',', "%2C");
    let location = result.findings.iter().find_map(|finding| finding.location.as_ref());
    let file = project.join(location.map_or(&result.file, |location| &location.file));
    let file = property(&file.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"));
    let (row, column) = location.map_or((1, 1), |location| (location.line, location.column));
    let (title, message) = (property(&result.id()), data(in_full(result).trim_end()));
    format!("::error file={file},line={row},col={column},title={title}::{message}\n")
}

fn in_full(result: &RunResult) -> String {
    clip(&terminal::plain(&terminal::failure(result)), LONGEST_FAILURE)
}

pub(super) fn step_summary(report: &Report) -> String {
    let verdict = match report.exit() {
        Exit::Passed => "passed",
        Exit::Failed => "failed",
        Exit::NoVerdict => "gave no verdict",
    };
    let shard =
        report.shard.map_or_else(String::new, |shard| format!(" (shard {}/{})", shard.index, shard.count));
    let counts = Counts::of(&report.results);
    let mut text = format!("## goldbin {verdict}{shard}\n\n{counts} in {}\n\n", duration(report.seconds));
    let groups = groups(&report.results);
    let nowhere = ran_nowhere(&report.results).into_iter().map(|(case, variants)| {
        let names = clip(&variants.join("; "), LONGEST_FAILURE);
        format!(
            "- {} of {} ran nowhere: {}\n",
            plural(variants.len(), "variant"),
            markdown(case),
            markdown(&names)
        )
    });
    let heading = "\n| case | runner | results |\n| --- | --- | --- |\n".to_owned();
    let rows = groups.iter().map(|group| {
        format!("| {} | {} | {} |\n", markdown(group.case), group.runner_name(), group.counts())
    });
    for piece in groups.iter().map(failures).chain(nowhere).chain([heading]).chain(rows) {
        if text.len() + piece.len() > LONGEST_SUMMARY {
            return text + "\nThe rest is left out; the JSON and HTML reports have it.\n\n";
        }
        text += &piece;
    }
    text + "\n"
}

fn failures(group: &Group) -> String {
    let (smallest, others) = group.failures();
    let mut text =
        smallest.iter().map(|result| format!("<pre>{}</pre>\n\n", html(&in_full(result)))).join("");
    if !others.is_empty() {
        let _ = writeln!(
            text,
            "{} of {} went wrong too.\n",
            plural(others.len(), "more variant"),
            markdown(group.case)
        );
    }
    if let Some(separation) = sweep::separation(group) {
        let _ = writeln!(text, "The sweep {}.\n", markdown(&separation));
    }
    text
}
