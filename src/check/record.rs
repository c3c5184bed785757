//! Makes candidates for recorded goldens, and refuses output that should not become one.

use itertools::Itertools;
use rayon::iter::Either;

use super::attempt::Attempt;
use super::results::{self, from_diagnostic, from_store_error};
use super::{Checker, Trial};
use crate::array::Tensor;
use crate::case::{Data, Variant};
use crate::compare::{Mismatch, Verdict};
use crate::finding_kind::FindingKind;
use crate::golden::{Goldens, Store};
use crate::report::{RunResult, Status};

/// An output that may replace a recorded golden.
pub struct Candidate {
    pub buffer: String,
    pub output: Tensor,
    pub device: String,
    /// How it differs from the golden that is stored now. Empty if there is none, or it is out of date.
    pub changes: Vec<Mismatch>,
    /// Whether it would replace a stored golden that no manifest pins.
    pub replaces_unlisted: bool,
    /// Whether the stored golden accepts it.
    pub matches: bool,
}

impl Checker {
    /// The recorded goldens of `variant` that would change, from the first runner that can run it. The error
    /// is the result of a run that may not be recorded.
    pub fn candidates(&self, store: &Store, variant: &Variant) -> Result<Vec<Candidate>, Box<RunResult>> {
        let goldens =
            store.open_for_recording(variant).and_then(|goldens| goldens.verify().map(|()| goldens));
        let goldens = goldens.map_err(|error| results::error(variant, from_store_error(&error)))?;
        let recorded = goldens
            .resolved
            .buffers
            .iter()
            .positions(|buffer| matches!(buffer.golden, Some(Data::Recorded(_))))
            .collect_vec();
        let with_goldens = |outputs: &[Option<Tensor>]| {
            let mut goldens: Goldens = goldens.clone();
            recorded.iter().for_each(|&index| goldens.buffers[index].golden = outputs[index].clone());
            Trial::new(variant, goldens, None).map_err(|error| {
                Box::new(results::error(variant, from_diagnostic(FindingKind::BadCase, &error)))
            })
        };
        let blind = with_goldens(&vec![None; goldens.buffers.len()])?;
        let attempt = self.clean_attempt(&blind)?;
        let (outputs, device) = (blind.actuals(&attempt.first), attempt.result.device.unwrap_or_default());
        // Checked as `check` will do it, the output shows whether it is weak or depends on the poison.
        self.clean_attempt(&with_goldens(&outputs)?)?;
        let stored = with_goldens(&goldens.buffers.iter().map(|data| data.golden.clone()).collect_vec())?;
        let candidate = |&index: &usize| {
            let output = outputs[index].clone()?;
            let replaces_unlisted = goldens.buffers[index].is_unlisted;
            let (changes, matches) =
                match stored.checks[index].expectation.as_ref().map(|stored| stored.compare(&output, None)) {
                    Some(Verdict::Pass { .. }) if !replaces_unlisted => return None,
                    Some(Verdict::Pass { .. }) => (Vec::new(), true),
                    Some(Verdict::Fail(changes)) => (changes, false),
                    None => (Vec::new(), false),
                };
            Some(Candidate {
                buffer: stored.buffers()[index].name.clone(),
                output,
                device: device.clone(),
                changes,
                replaces_unlisted,
                matches,
            })
        };
        Ok(recorded.iter().filter_map(candidate).collect())
    }

    /// An attempt with no finding, on the first runner that does not skip. `xfail` excuses nothing here.
    fn clean_attempt<'a>(&self, trial: &'a Trial) -> Result<Attempt<'a>, Box<RunResult>> {
        let no_runner = trial.variant.case.top().error("this case has no kernel to record from");
        let mut refusal = results::error(&trial.variant, from_diagnostic(FindingKind::BadCase, &no_runner));
        for kind in self.runners_of(&trial.variant) {
            match self.attempt(kind, &[trial]).remove(0) {
                Either::Left(attempt)
                    if attempt.result.findings.is_empty() && trial.weaknesses().is_empty() =>
                {
                    return Ok(*attempt);
                }
                Either::Left(mut attempt) => {
                    attempt.plan.expected_failures.clear();
                    return Err(RunResult { rerun: None, ..self.conclude(*attempt) }.into());
                }
                Either::Right(result) if result.status == Status::Skip => refusal = result,
                Either::Right(result) => return Err(result.into()),
            }
        }
        Err(refusal.into())
    }
}
