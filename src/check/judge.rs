//! Judges the buffers that a run left.

use itertools::Itertools;
use rayon::prelude::*;

use super::Trial;
use super::trial::tensor_of;
use crate::array::Tensor;
use crate::case::Role;
use crate::compare::{self, Before, Expectation, Mismatch, Verdict};
use crate::finding_kind::FindingKind;
use crate::report::Finding;
use crate::runner::{Outcome, Returned};
use crate::tolerance::{Rule, Tolerance};

#[derive(Debug, Default)]
pub struct Judgement {
    pub findings: Vec<Finding>,
    /// For each buffer that matched its golden, the share of its tolerance that it used.
    pub tolerance_used: Vec<(String, f64)>,
}

/// Each buffer after a run, or `None` where the run did not give it.
pub(super) type Actuals = Vec<Option<Tensor>>;

impl Trial {
    pub(super) fn actuals(&self, outcome: &Outcome) -> Actuals {
        let actual = |index: usize| {
            let layout = self.buffers()[index].layout.clone();
            match outcome.buffers.get(index)? {
                Returned::Bytes(bytes) => Tensor::new(layout, bytes.clone()).ok(),
                Returned::Unchanged => Some(tensor_of(layout, &self.checks[index].initial)),
                Returned::NotRead => None,
            }
        };
        (0..self.checks.len()).map(actual).collect()
    }

    /// The runner's faults, and whatever is wrong with the buffers.
    pub fn judge(&self, outcome: &Outcome) -> Judgement {
        let mut judgement = Judgement::default();
        judgement.findings.extend(outcome.faults.iter().cloned().map(Finding::from));
        let actuals = self.actuals(outcome);
        for (index, buffer) in
            self.buffers().iter().enumerate().filter(|(_, buffer)| buffer.role != Role::Scratch)
        {
            match &actuals[index] {
                Some(actual) => self.judge_buffer(index, actual, &mut judgement),
                // No verdict may rest on a buffer that was never seen.
                None if judgement.findings.is_empty() => {
                    let message = format!("the runner did not return buffer `{}`", buffer.name);
                    judgement.findings.push(Finding::new(FindingKind::Io, message));
                }
                None => {}
            }
        }
        if self
            .buffers()
            .iter()
            .zip(&actuals)
            .all(|(buffer, actual)| actual.is_some() || buffer.role == Role::Scratch)
        {
            judgement.findings.extend(self.verify(&actuals));
        }
        judgement
    }

    /// Whether [`Trial::judge`] would find nothing. It is quick to say no.
    pub fn accepts(&self, outcome: &Outcome) -> bool {
        outcome.faults.is_empty() && self.accepts_buffers(&self.actuals(outcome))
    }

    pub(super) fn accepts_buffers(&self, actuals: &Actuals) -> bool {
        let accepts =
            |(index, actual): (usize, &Option<Tensor>)| match (actual, &self.checks[index].expectation) {
                (None, _) => self.buffers()[index].role == Role::Scratch,
                (Some(actual), Some(expectation)) => expectation.accepts(actual),
                (Some(actual), None) => {
                    self.changed_input(index, actual).is_none_or(|input| input.accepts(actual))
                }
            };
        actuals.iter().enumerate().all(accepts) && self.verify(actuals).is_empty()
    }

    fn judge_buffer(&self, index: usize, actual: &Tensor, judgement: &mut Judgement) {
        let (buffer, check) = (&self.buffers()[index], &self.checks[index]);
        if let Some(input) = self.changed_input(index, actual) {
            judgement.findings.extend(differences(FindingKind::InputChanged, &buffer.name, &input, actual));
        }
        let Some(expectation) = &check.expectation else { return };
        let before = match buffer.role {
            Role::Output => check.second_poison.is_none().then_some(Before::Poison(&check.initial)),
            _ => Some(Before::Initial(&check.initial)),
        };
        match expectation.compare(actual, before) {
            Verdict::Pass { tolerance_used } => {
                judgement.tolerance_used.push((buffer.name.clone(), tolerance_used))
            }
            Verdict::Fail(parts) => {
                judgement.findings.extend(parts.into_iter().flat_map(|part| findings(&buffer.name, part)))
            }
        }
    }

    /// What an input should still hold, if its bytes are no longer those.
    fn changed_input(&self, index: usize, actual: &Tensor) -> Option<Expectation> {
        const CHUNK: usize = 1 << 20;
        let init = self.goldens.buffers[index]
            .init
            .as_ref()
            .filter(|_| self.buffers()[index].role == Role::Input)?;
        let (before, after) = (&init.bytes()[..], &actual.bytes()[..]);
        let same = std::ptr::eq(before, after)
            || before.par_chunks(CHUNK).zip(after.par_chunks(CHUNK)).all(|(a, b)| a == b);
        (!same).then(|| {
            Expectation::uniform(init.clone(), &Tolerance { rule: Rule::Bits, flush_denormals: false })
        })
    }

    /// Elements that held the first poison after one run and the second after another.
    pub(super) fn unwritten_in_both(&self, first: &Outcome, second: &Outcome) -> Vec<Finding> {
        let (first, second_actuals) = (self.actuals(first), self.actuals(second));
        let finding = |index: usize| {
            let (buffer, check) = (&self.buffers()[index], &self.checks[index]);
            let poison = check.second_poison.as_ref()?;
            let mut unwritten = compare::still_poisoned(first[index].as_ref()?, &check.initial);
            if let Returned::Bytes(_) = second.buffers.get(index)? {
                let again = compare::still_poisoned(second_actuals[index].as_ref()?, poison);
                unwritten.retain(|element| again.binary_search(element).is_ok());
            }
            for mask in check.parts.iter().filter_map(|part| part.mask.as_ref()) {
                let per_element = mask.bytes().len() / buffer.layout.count().max(1);
                unwritten.retain(|element| {
                    mask.bytes()[element * per_element..][..per_element].iter().all(|&kept| kept != 0)
                });
            }
            let first = compare::coordinates(&buffer.layout.shape, *unwritten.first()?);
            let (count, total) = (unwritten.len(), buffer.layout.count());
            let message = format!(
                "{count} of the {total} elements of `{}` were never written; the first is at {first:?}",
                buffer.name
            );
            Some(Finding {
                buffer: Some(buffer.name.clone()),
                ..Finding::new(FindingKind::Unwritten, message)
            })
        };
        (0..self.checks.len()).filter_map(finding).collect()
    }

    /// How a later run's outputs differ from the first's beyond their tolerance.
    pub(super) fn disagreements(&self, first: &Outcome, later: &Outcome) -> Vec<Finding> {
        let (first, later) = (self.actuals(first), self.actuals(later));
        let of_buffer = |index: usize| {
            let buffer = &self.buffers()[index];
            buffer.golden.as_ref()?;
            let (golden, parts) = (first[index].clone()?, self.checks[index].parts.clone());
            let expectation = Expectation { golden, parts, unordered: buffer.unordered };
            Some(differences(FindingKind::Flaky, &buffer.name, &expectation, later[index].as_ref()?))
        };
        (0..self.checks.len()).filter_map(of_buffer).concat()
    }
}

pub(super) fn differences(
    kind: FindingKind,
    buffer: &str,
    expectation: &Expectation,
    actual: &Tensor,
) -> Vec<Finding> {
    match expectation.compare(actual, None) {
        Verdict::Pass { .. } => Vec::new(),
        Verdict::Fail(parts) => {
            parts.into_iter().map(|part| Finding::from_mismatch(kind, buffer, part)).collect()
        }
    }
}

/// Unwritten elements are a finding of their own, so that expecting a mismatch does not excuse them.
fn findings(buffer: &str, mismatch: Mismatch) -> Vec<Finding> {
    let unwritten = mismatch.unwritten;
    if unwritten == mismatch.count {
        return vec![Finding::from_mismatch(FindingKind::Unwritten, buffer, mismatch)];
    }
    let mut findings = vec![Finding::from_mismatch(FindingKind::Mismatch, buffer, mismatch)];
    if unwritten > 0 {
        let message = format!("{unwritten} of the wrong elements of `{buffer}` were never written");
        findings.push(Finding {
            buffer: Some(buffer.to_owned()),
            ..Finding::new(FindingKind::Unwritten, message)
        });
    }
    findings
}
