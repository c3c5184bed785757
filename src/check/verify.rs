//! Evaluates `verify` formulas on a run's outputs.

use itertools::izip;

use super::Trial;
use super::judge::{Actuals, differences};
use super::results::from_diagnostic;
use super::trial::{BufferCheck, filled};
use crate::array::Tensor;
use crate::case::{Buffer, Role};
use crate::compare::{Expectation, Mismatch, PartExpectation};
use crate::diagnostic::Diagnostic;
use crate::finding_kind::FindingKind;
use crate::formula::Formula;
use crate::report::Finding;

impl Trial {
    pub(super) fn verify(&self, actuals: &Actuals) -> Vec<Finding> {
        let finding = |(buffer, check): (&Buffer, &BufferCheck)| {
            let formula = buffer.verify.as_ref()?;
            let finding = match self.evaluate(formula, actuals) {
                Ok(truths) => judge(buffer, check, formula, &truths)?,
                Err(error) => self.blame(formula, actuals, error),
            };
            Some(Finding { buffer: Some(buffer.name.clone()), ..finding })
        };
        self.buffers().iter().zip(&self.checks).filter_map(finding).collect()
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
    fn blame(&self, formula: &Formula, actuals: &Actuals, mut error: Diagnostic) -> Finding {
        let harmless = izip!(self.buffers(), &self.goldens.buffers, actuals).map(|(buffer, data, actual)| {
            let zeros = || filled(buffer.layout.clone(), 0);
            actual.as_ref().map(|_| data.golden.clone().or(data.init.clone()).unwrap_or_else(zeros))
        });
        if self.evaluate(formula, &harmless.collect()).is_err_and(|again| again.message == error.message) {
            return from_diagnostic(FindingKind::BadCase, &error);
        }
        error.message = format!("`verify` cannot be evaluated on this output: {}", error.message);
        from_diagnostic(FindingKind::Mismatch, &error)
    }
}

fn judge(buffer: &Buffer, check: &BufferCheck, formula: &Formula, truths: &Tensor) -> Option<Finding> {
    let (name, layout) = (&buffer.name, &buffer.layout);
    let is_elementwise = layout.dtype().is_some() && truths.shape() == layout.shape;
    let mask = check.parts.first().and_then(|part| part.mask.as_ref()).filter(|_| is_elementwise);
    // Otherwise a mask still acts on a golden, and excuses elements of an output from being written.
    if !is_elementwise
        && buffer.golden.is_none()
        && buffer.role == Role::InPlace
        && let Some(unused) = buffer.parts.iter().find_map(|part| part.mask.as_ref())
    {
        let message =
            format!("this mask has no effect: `verify` does not give one value for each element of `{name}`");
        let error = unused.span().error(message).help("pick the elements within the `verify` formula");
        return Some(from_diagnostic(FindingKind::BadCase, &error));
    }
    let why_idle = if truths.layout().count() == 0 {
        "its result is empty on this output"
    } else if buffer.golden.is_none() && mask.is_some_and(|mask| mask.bytes().iter().all(|&kept| kept == 0)) {
        "the mask is false everywhere"
    } else {
        return falsehoods(name, formula, truths, mask);
    };
    (layout.count() > 0 && !buffer.allow_weak).then(|| {
        let error = formula.span().error(format!("`verify` of `{name}` checks nothing: {why_idle}"));
        from_diagnostic(
            FindingKind::Weak,
            &error.help("set `allow_weak` if there is rightly nothing to check"),
        )
    })
}

fn falsehoods(buffer: &str, formula: &Formula, truths: &Tensor, mask: Option<&Tensor>) -> Option<Finding> {
    truths.bytes().iter().find(|&&truth| truth == 0)?;
    let all_true = Expectation {
        golden: filled(truths.layout().clone(), 1),
        parts: vec![PartExpectation { mask: mask.cloned(), ..PartExpectation::default() }],
        unordered: None,
    };
    let mismatch = differences(FindingKind::Mismatch, buffer, &all_true, truths).pop()?.mismatch?;
    let mut message = format!("`verify` of `{buffer}` is false");
    if !truths.shape().is_empty() {
        let Mismatch { count, compared, first, .. } = &*mismatch;
        message += &format!(" in {count} of {compared} places; the first is {:?}", first.at);
    }
    Some(Finding {
        mismatch: Some(mismatch),
        ..from_diagnostic(FindingKind::Mismatch, &formula.span().error(message))
    })
}
