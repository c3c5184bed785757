//! Evaluates `verify` formulas on a run's outputs.

use super::Trial;
use super::judge::{Actuals, differences};
use super::results::from_diagnostic;
use super::trial::filled;
use crate::array::Tensor;
use crate::compare::{Expectation, coordinates};
use crate::diagnostic::Diagnostic;
use crate::finding_kind::FindingKind;
use crate::formula::Formula;
use crate::report::Finding;
use crate::tolerance::Tolerance;

impl Trial {
    pub(super) fn verify(&self, actuals: &Actuals) -> Vec<Finding> {
        let formulas =
            self.buffers().iter().filter_map(|buffer| Some((&buffer.name, buffer.verify.as_ref()?)));
        let finding = |(buffer, formula): (&String, &Formula)| {
            let finding = match self.evaluate(formula, actuals) {
                Ok(truths) => falsehoods(buffer, formula, &truths)?,
                Err(error) => self.blame(formula, error),
            };
            Some(Finding { buffer: Some(buffer.clone()), ..finding })
        };
        formulas.filter_map(finding).collect()
    }

    fn evaluate(&self, formula: &Formula, actuals: &Actuals) -> Result<Tensor, Diagnostic> {
        let mut scope = self.scope()?;
        for (buffer, actual) in self.buffers().iter().zip(actuals) {
            if let Some(actual) = actual {
                scope.bind_actual(&buffer.name, actual);
            }
        }
        scope.condition(formula)
    }

    /// A formula that fails on the goldens too (zeros, where there are none) is at fault itself. Otherwise the
    /// kernel's values broke it, as an index out of range does.
    fn blame(&self, formula: &Formula, mut error: Diagnostic) -> Finding {
        let harmless = self.buffers().iter().zip(&self.goldens.buffers).map(|(buffer, data)| {
            Some(
                data.golden.clone().or(data.init.clone()).unwrap_or_else(|| filled(buffer.layout.clone(), 0)),
            )
        });
        if self.evaluate(formula, &harmless.collect()).is_err_and(|again| again.message == error.message) {
            return from_diagnostic(FindingKind::BadCase, &error);
        }
        error.message = format!("`verify` cannot be evaluated on this output: {}", error.message);
        from_diagnostic(FindingKind::Mismatch, &error)
    }
}

fn falsehoods(buffer: &str, formula: &Formula, truths: &Tensor) -> Option<Finding> {
    let first = truths.bytes().iter().position(|&truth| truth == 0)?;
    let all_true = Expectation::uniform(filled(truths.layout().clone(), 1), &Tolerance::default());
    let mismatch = differences(FindingKind::Mismatch, buffer, &all_true, truths).pop()?.mismatch?;
    let mut message = format!("`verify` of `{buffer}` is false");
    if !truths.shape().is_empty() {
        let (total, first) = (truths.layout().count(), coordinates(truths.shape(), first));
        message += &format!(" in {} of {total} places; the first is {first:?}", mismatch.count);
    }
    Some(Finding {
        mismatch: Some(mismatch),
        ..from_diagnostic(FindingKind::Mismatch, &formula.span().error(message))
    })
}
