//! Mutation testing: would a case notice if its kernel were wrong?
//!
//! Each variant first runs unchanged, which lists its mutants. They then meet the variants from the cheapest to
//! the dearest, each judged by its values and then by the sanitizer, until one of them fails it.

mod hints;
pub mod html;
mod hunt;
mod model;
mod subject;
pub mod terminal;

use std::collections::BTreeMap;

use itertools::Itertools;

use self::hunt::Hunt;
pub use self::model::*;
use self::subject::Subject;
use crate::case::{BrokenCase, RunnerKind, Variant};
use crate::check::{self, Checker};
use crate::finding_kind::FindingKind;
use crate::golden::Store;
use crate::project::Project;
use crate::report::{Finding, RunResult, Status};
use crate::runner::Fault;

pub struct Auditor {
    checker: Checker,
    store: Store,
    /// A percentage.
    min_score: Option<f64>,
}

impl Auditor {
    pub fn new(project: &Project, device: Option<String>, min_score: Option<f64>) -> Self {
        let options = check::Options { runner: Some(RunnerKind::Wgpu), device, ..Default::default() };
        Self { checker: Checker::new(project, options), store: Store::new(project), min_score }
    }

    /// `variants` are those of one case. `progress` hears how many of how many mutants are settled.
    pub fn audit(&self, variants: &[Variant], progress: &dyn Fn(usize, usize)) -> CaseAudit {
        let case = &variants[0].case;
        let mut audit = CaseAudit::new(&case.name, case.source.path.display());
        if !self.checker.concerns(&variants[0]) {
            return audit.unscored(Status::Skip, "only [wgpu] kernels can be mutated");
        }
        let results = self.checker.check(variants, &|_| {});
        audit.device = results.iter().find_map(|result| result.device.clone());
        audit.notes = left_out(&results);
        let worst = [Status::Error, Status::Fail]
            .into_iter()
            .find_map(|status| results.iter().find(|result| result.status == status));
        if let Some(result) = worst {
            return audit.failed(&result.variant, result.findings.clone());
        }

        let passed = |variant: &&Variant| {
            results.iter().any(|result| result.status == Status::Pass && result.variant == variant.name)
        };
        let mut subjects = Vec::new();
        for variant in variants.iter().filter(passed) {
            match Subject::survey(&self.checker, &self.store, variant, &mut audit.notes) {
                Ok(subject) => subjects.extend(subject),
                Err(findings) => return audit.failed(&variant.name, findings),
            }
        }
        audit.notes = audit.notes.drain(..).unique().collect();
        audit.variants = subjects.len();
        audit.hints = hints::of(&subjects);
        if subjects.is_empty() {
            return audit.unscored(Status::Skip, "no variant passes on this device");
        }
        subjects.sort_by_key(Subject::cost);
        match Hunt::new(&self.checker.runners, &subjects, progress).run() {
            Ok(fates) => audit.scored(fates, self.min_score),
            Err((subject, fault)) => audit.failed(&subject.trial.variant.name, vec![(*fault).into()]),
        }
    }
}

/// The audit of a case that cannot be read.
pub fn broken(case: &BrokenCase) -> CaseAudit {
    let finding: Finding = Fault::from_diagnostic(FindingKind::BadCase, &case.error).into();
    CaseAudit::new(&case.name, case.path.display()).failed("", vec![finding])
}

/// Says which variants take no part, since a mutant may survive for want of them.
fn left_out(results: &[RunResult]) -> Vec<String> {
    let mut by_reason = BTreeMap::<_, Vec<_>>::new();
    for result in results.iter().filter(|result| matches!(result.status, Status::Skip | Status::Xfail)) {
        by_reason.entry(result.reason.as_deref().unwrap_or_default()).or_default().push(&result.variant);
    }
    let note = |(reason, variants): (&str, Vec<&String>)| match variants[..] {
        [only] => format!("{only} takes no part: {reason}"),
        _ => format!("{} and {} more take no part: {reason}", variants[0], variants.len() - 1),
    };
    by_reason.into_iter().map(note).collect()
}
