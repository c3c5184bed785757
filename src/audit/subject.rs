//! A variant that passes, with what one unchanged run says about its mutants.

use crate::case::{Plan, Planned, RunnerKind, Variant};
use crate::check::{Checker, Trial};
use crate::diagnostic::Diagnostic;
use crate::finding_kind::FindingKind;
use crate::golden::Store;
use crate::report::Finding;
use crate::runner::wgpu::mutate::{Mutation, Survey};
use crate::runner::{Fault, Mode};

pub(super) struct Subject {
    pub trial: Trial,
    pub plan: Plan,
    pub survey: Survey,
    pub can_sanitize: bool,
    /// The share of its tolerance that each buffer used.
    pub tolerance_used: Vec<(String, f64)>,
}

impl Subject {
    /// Fails with what the sanitizer finds in the unchanged kernel, which would otherwise kill every mutant.
    pub fn survey(
        checker: &Checker,
        store: &Store,
        variant: &Variant,
        notes: &mut Vec<String>,
    ) -> Result<Option<Self>, Vec<Finding>> {
        let bad_case = |error: Diagnostic| vec![Fault::from_diagnostic(FindingKind::BadCase, &error).into()];
        let device = checker
            .runners
            .device(RunnerKind::Wgpu)
            .map_err(|cause| vec![Finding::new(FindingKind::NoDevice, cause)])?;
        let goldens = store.open(variant).map_err(|error| vec![Finding::new(FindingKind::Stale, error)])?;
        let trial = Trial::new(variant, goldens, None).map_err(bad_case)?;
        let plan = match trial.plan(RunnerKind::Wgpu, device).map_err(bad_case)? {
            Planned::Run(plan) if plan.expected_failures.is_empty() => plan,
            Planned::Run(_) | Planned::Skip(_) => {
                notes.push(format!("{} takes no part: it is expected to fail", variant.name));
                return Ok(None);
            }
        };
        let run = |sanitize| {
            let job =
                trial.job(&plan, Mode { sanitize, mutation: Some(Mutation::Survey), ..Mode::default() });
            checker.runners.run(RunnerKind::Wgpu, &[job]).pop().unwrap_or_default()
        };
        let mut outcome = run(true);
        let obstacle = outcome
            .faults
            .iter()
            .find(|fault| matches!(fault.kind, FindingKind::Compile | FindingKind::DeviceLimit));
        let can_sanitize = obstacle.is_none();
        if let Some(Fault { message, .. }) = obstacle {
            notes.push(format!(
                "not sanitized: {}: {}",
                variant.name,
                message.lines().next().unwrap_or_default()
            ));
            outcome = run(false);
        }
        if !outcome.faults.is_empty() {
            return Err(outcome.faults.into_iter().map(Finding::from).collect());
        }
        notes.append(&mut outcome.notes);
        let tolerance_used = trial.judge(&outcome).tolerance_used;
        Ok(outcome.survey.map(|survey| Self { trial, plan, survey, can_sanitize, tolerance_used }))
    }

    pub fn bytes(&self) -> u64 {
        self.trial.buffers().iter().map(|buffer| buffer.layout.byte_len() as u64).sum()
    }

    /// In loop iterations, of which one takes about as long as moving a word to the device and back.
    pub fn cost(&self) -> u64 {
        self.survey.work.saturating_add(self.bytes() / 4)
    }
}
