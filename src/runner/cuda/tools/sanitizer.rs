//! Runs jobs under compute-sanitizer's memcheck, racecheck and initcheck.

use super::{Report, Watched, sanitizer_log};
use crate::runner::{Job, Options, Outcome};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Check {
    Memory,
    Races,
    Initialization,
}

pub struct Candidate<'a> {
    pub job: &'a Job,
    pub has_shared_memory: bool,
    pub outcome: &'a mut Outcome,
}

impl Check {
    fn name(self) -> &'static str {
        match self {
            Self::Memory => "memcheck",
            Self::Races => "racecheck",
            Self::Initialization => "initcheck",
        }
    }

    fn applies_to(self, candidate: &Candidate) -> bool {
        // The other two assume that every access is valid.
        candidate.outcome.faults.iter().all(|fault| !sanitizer_log::is_invalid_access(fault))
            && match self {
                Self::Memory => true,
                Self::Races => candidate.has_shared_memory,
                Self::Initialization => candidate.job.buffers.iter().any(|buffer| buffer.poisoned),
            }
    }

    fn run(self, options: &Options, jobs: &[&Job]) -> Result<Report, String> {
        let mut arguments = vec!["--tool", self.name(), "--print-limit", "200", "--show-backtrace", "device"];
        arguments.extend(["--strip-paths", "no"]);
        if self == Self::Memory {
            // Without padding, an access just past one buffer can be a valid one to the next.
            arguments.extend(["--padding", "65536", "--report-api-errors", "no"]);
        }
        let watched = if self == Self::Initialization { Watched::Unfilled } else { Watched::Filled };
        super::run("compute-sanitizer", &arguments, watched, options, jobs)
    }
}

/// Gives each candidate's outcome its faults, or a note on what could not be checked.
pub fn sanitize(options: &Options, candidates: &mut [Candidate]) {
    for check in [Check::Memory, Check::Races, Check::Initialization] {
        let mut concerned: Vec<_> =
            candidates.iter_mut().filter(|candidate| check.applies_to(candidate)).collect();
        examine(check, options, &mut concerned);
    }
}

/// The tool takes seconds to start, so jobs share a run, and are split only until its complaint has one owner.
fn examine(check: Check, options: &Options, candidates: &mut [&mut Candidate]) {
    if candidates.is_empty() {
        return;
    }
    let jobs: Vec<&Job> = candidates.iter().map(|candidate| candidate.job).collect();
    let report = check
        .run(options, &jobs)
        .and_then(|report| sanitizer_log::refusal(&report.log).map_or(Ok(report), Err));
    let note = match (report, &mut *candidates) {
        (Err(reason), _) => format!("not sanitized: {reason}"),
        (Ok(report), _) if report.failure().is_none() && sanitizer_log::is_clean(&report.log) => return,
        (Ok(report), [only]) => {
            let addresses = report.outcomes.iter().flatten().filter_map(|outcome| outcome.log.as_deref());
            let addresses: Vec<u64> =
                addresses.flat_map(str::split_whitespace).flat_map(str::parse).collect();
            let faults = sanitizer_log::faults(&report.log, only.job, &addresses, &options.root);
            if !faults.is_empty() {
                return only.outcome.faults.extend(faults);
            }
            let reason = report.failure().unwrap_or_else(|| "its report is incomplete".into());
            format!("not sanitized by {}: {reason}", check.name())
        }
        (Ok(_), several) => {
            let (first, second) = several.split_at_mut(jobs.len() / 2);
            examine(check, options, first);
            return examine(check, options, second);
        }
    };
    for candidate in candidates.iter_mut().filter(|candidate| !candidate.outcome.notes.contains(&note)) {
        candidate.outcome.notes.push(note.clone());
    }
}
