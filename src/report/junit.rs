//! JUnit XML: a suite for each case, and a test for each variant on each runner.

use std::time::Duration;

use indexmap::IndexMap;
use quick_junit::{NonSuccessKind, SerializeError, TestCase, TestCaseStatus, TestSuite};

use super::text::{block, line};
use super::{Report, RunResult, Status, explain, terminal};

pub fn render(report: &Report) -> Result<String, SerializeError> {
    let mut suites = IndexMap::new();
    for result in &report.results {
        suites
            .entry(&result.case)
            .or_insert_with(|| TestSuite::new(line(&result.case)))
            .add_test_case(test_case(result));
    }
    let mut junit = quick_junit::Report::new("goldbin");
    junit.set_time(time(report.seconds)).add_test_suites(suites.into_values());
    junit.to_string()
}

fn time(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds).unwrap_or_default()
}

fn test_case(result: &RunResult) -> TestCase {
    let mut status = match result.status {
        Status::Pass => TestCaseStatus::success(),
        Status::Fail => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Status::Error => TestCaseStatus::non_success(NonSuccessKind::Error),
        Status::Skip | Status::Xfail => TestCaseStatus::skipped(),
    };
    status.set_message(line(&explain::result_line(result)));
    if result.status == Status::Xfail {
        status.set_type("xfail");
    } else if let Some(finding) = result.findings.first() {
        status
            .set_type(finding.kind.to_string())
            .set_description(terminal::plain(&terminal::failure(result)));
    }
    let variant = if result.variant.is_empty() { &result.case } else { &result.variant };
    let runner = result.runner.map_or_else(String::new, |runner| format!(" [{runner}]"));
    let mut case = TestCase::new(line(variant) + &runner, status);
    case.set_classname(line(&result.case)).set_time(time(result.seconds));
    case.add_properties(
        result.device.iter().map(|device| quick_junit::Property::new("device", line(device))),
    );
    let output: Vec<String> =
        result.notes.iter().cloned().chain(result.timings.iter().map(explain::timing)).collect();
    if !output.is_empty() {
        case.set_system_out(block(&output.join("\n")));
    }
    case
}
