//! Makes results: their identity, their status under `skip` and `xfail`, and the command that repeats them.

use super::Options;
use crate::case::{BrokenCase, ExpectedFailure, RunnerKind, Variant};
use crate::diagnostic::Diagnostic;
use crate::finding_kind::FindingKind;
use crate::golden::StoreError;
use crate::report::{Finding, RunResult, Status};
use crate::runner::Fault;

pub fn from_diagnostic(kind: FindingKind, diagnostic: &Diagnostic) -> Finding {
    Fault::from_diagnostic(kind, diagnostic).into()
}

pub fn from_store_error(error: &StoreError) -> Finding {
    match error {
        StoreError::Case(diagnostic) => from_diagnostic(FindingKind::BadCase, diagnostic),
        StoreError::Io { .. } => Finding::new(FindingKind::Io, error),
        _ => Finding::new(FindingKind::Stale, error),
    }
}

pub fn broken_case(case: &BrokenCase) -> RunResult {
    RunResult {
        case: case.name.clone(),
        file: case.path.display().to_string(),
        findings: vec![from_diagnostic(FindingKind::BadCase, &case.error)],
        ..RunResult::default()
    }
}

/// A result that is an error until something better is known.
pub fn begin(variant: &Variant, runner: Option<RunnerKind>) -> RunResult {
    let swept =
        variant.swept.iter().filter_map(|name| Some((name.clone(), variant.params.get(name)?.clone())));
    RunResult {
        case: variant.case.name.clone(),
        variant: variant.name.clone(),
        runner,
        file: variant.case.source.path.display().to_string(),
        params: swept.collect(),
        ..RunResult::default()
    }
}

pub fn error(variant: &Variant, finding: Finding) -> RunResult {
    RunResult { findings: vec![finding], ..begin(variant, None) }
}

pub fn skip(result: RunResult, reason: String, options: &Options) -> RunResult {
    if options.no_skip {
        let finding = Finding::new(FindingKind::Skipped, format!("--no-skip forbids this skip: {reason}"));
        return RunResult { status: Status::Error, findings: vec![finding], ..result };
    }
    RunResult { status: Status::Skip, reason: Some(reason), ..result }
}

/// Turns the notes on what the sanitizer left out into errors.
pub fn forbid_unsanitized(result: &mut RunResult) {
    let gaps = result.notes.extract_if(.., |note| note.starts_with("not sanitized"));
    let finding = |gap| Finding::new(FindingKind::Skipped, format!("--no-skip forbids this: {gap}"));
    result.findings.extend(gaps.map(finding));
}

/// Sets the status from the findings.
pub fn conclude(result: &mut RunResult, expected: &[ExpectedFailure], options: &Options) {
    let expecting = |finding: &Finding| expected.iter().find(|failure| failure.kind == finding.kind);
    let looked_for = |failure: &&ExpectedFailure| match failure.kind {
        FindingKind::Race | FindingKind::Uninitialized => options.sanitize,
        FindingKind::OutOfBounds => options.sanitize || result.runner == Some(RunnerKind::Cuda),
        FindingKind::Flaky => options.extra_runs > 0,
        _ => true,
    };
    if let (true, Some(failure)) = (result.findings.is_empty(), expected.iter().find(looked_for)) {
        let message =
            format!("expected a `{}` finding ({}), but the variant passed", failure.kind, failure.reason);
        let error = failure.span.error(message).help("remove this `xfail`, or narrow its `when`");
        result.findings.push(from_diagnostic(FindingKind::UnexpectedPass, &error));
    }
    result.status = if result.findings.is_empty() {
        Status::Pass
    } else if result.findings.iter().any(|finding| finding.kind.is_error()) {
        Status::Error
    } else if result.findings.iter().all(|finding| expecting(finding).is_some()) {
        result.reason = expecting(&result.findings[0]).map(|failure| failure.reason.clone());
        Status::Xfail
    } else {
        Status::Fail
    };
    if result.status != Status::Pass {
        result.tolerance_used = None;
    }
    if matches!(result.status, Status::Fail | Status::Error) {
        result.rerun = rerun_command(result, options);
    } else {
        result.log = None;
    }
}

fn rerun_command(result: &RunResult, options: &Options) -> Option<String> {
    let id = format!("{}/{}", result.case, result.variant);
    let mut words = vec!["goldbin".to_owned(), "check".to_owned()];
    let mut flag = |name: &str, value: Option<String>| {
        words.extend(value.into_iter().flat_map(|value| [name.to_owned(), value]))
    };
    flag("--runner", result.runner.map(|runner| runner.to_string()));
    flag("--device", options.device.clone());
    flag("--repeat", (options.extra_runs > 0).then(|| (options.extra_runs + 1).to_string()));
    flag("--seed", result.seed.map(|seed| seed.to_string()));
    words.extend(options.sanitize.then(|| "--sanitize".to_owned()));
    words.extend((options.sanitize && options.no_skip).then(|| "--no-skip".to_owned()));
    words.push("--exact".to_owned());
    words.extend(id.starts_with('-').then(|| "--".to_owned()));
    words.push(id);
    shlex::try_join(words.iter().map(String::as_str)).ok()
}
