//! Verdicts, statistics and patterns. It knows nothing of how the bytes were made.

mod advice;
mod bitmap;
mod block;
mod column;
mod exact;
mod judge;
mod limits;
mod map;
mod mismatch;
mod pattern;
mod poison;
mod scalar;
mod sort;
mod statistics;
mod survey;
#[cfg(test)]
mod tests;
mod unordered;
mod vector;
mod weak;

pub use advice::short;
pub use column::Column;
use column::all_chunks;
use judge::Judge;
pub use map::{Cell, Grid, HeatMap, Plane, Sketch};
use mismatch::Failure;
pub use mismatch::{Mismatch, NonFinite, Sample, coordinates};
pub use pattern::Pattern;
pub use poison::{blind_poisons, still_poisoned};
pub use scalar::Scalar;
pub use statistics::Statistics;
pub use weak::Weakness;

use crate::array::{Contents, Tensor};
use crate::tolerance::{Rule, Tolerance, Unordered};

/// What a buffer must hold.
#[derive(Clone, Debug)]
pub struct Expectation {
    pub golden: Tensor,
    /// One for each of the layout's parts.
    pub parts: Vec<PartExpectation>,
    pub unordered: Option<Unordered>,
}

#[derive(Clone, Debug, Default)]
pub struct PartExpectation {
    pub tolerance: Tolerance,
    /// A bool tensor of the part's shape. Only elements where it is true are compared.
    pub mask: Option<Tensor>,
}

/// What a buffer held before the run. Wrong elements that still hold it are counted.
#[derive(Clone, Copy, Debug)]
pub enum Before<'a> {
    Poison(&'a Contents),
    Initial(&'a Contents),
}

#[derive(Clone, Debug)]
pub enum Verdict {
    /// The largest share of its tolerance that any element used, from 0 to 1.
    Pass { tolerance_used: f64 },
    /// One for each part that is wrong.
    Fail(Vec<Mismatch>),
}

impl Expectation {
    /// Every part under one tolerance, with no mask. Integer fields beside float ones stay exact.
    pub fn uniform(golden: Tensor, tolerance: &Tolerance) -> Self {
        let has_slack = matches!(tolerance.rule, Rule::Close { .. } | Rule::Ulp { .. });
        let part = |stays_exact: bool| {
            let tolerance = if stays_exact && has_slack { Tolerance::default() } else { tolerance.clone() };
            PartExpectation { tolerance, mask: None }
        };
        let parts = golden.layout().integers_beside_floats().into_iter().map(part).collect();
        Self { parts, golden, unordered: None }
    }

    /// `actual` has the golden's layout.
    pub fn compare(&self, actual: &Tensor, before: Option<Before>) -> Verdict {
        if self.is_identical(actual) {
            return Verdict::Pass { tolerance_used: 0.0 };
        }
        let layout = self.golden.layout();
        // Sorting moves elements away from their own poison, which does no harm if it is the same everywhere.
        let contents = before
            .map(|(Before::Poison(contents) | Before::Initial(contents))| contents)
            .filter(|contents| self.unordered.is_none() || matches!(contents, Contents::Repeated(_)));
        let poisoned = contents.is_some() && matches!(before, Some(Before::Poison(_)));
        let (judges, columns) = self.line_up(actual);
        let (mut tolerance_used, mut mismatches) = (0.0, Vec::new());
        for (part, (field, _, shape)) in layout.parts().into_iter().enumerate() {
            if let Some(used) = judges[part].tolerance_used(&columns[part]) {
                tolerance_used = used.max(tolerance_used);
                continue;
            }
            let before = contents.map(|contents| Column::of_contents(layout, contents, part));
            let failure = Failure::new(&judges[part], &columns[part], &shape, before.as_ref(), poisoned);
            let default_rule = matches!(self.parts[part].tolerance.rule, Rule::Default);
            mismatches.push(failure.describe(field, default_rule, self.unordered.is_some()));
        }
        if mismatches.is_empty() { Verdict::Pass { tolerance_used } } else { Verdict::Fail(mismatches) }
    }

    /// The verdict alone, stopping at the first wrong element.
    pub fn accepts(&self, actual: &Tensor) -> bool {
        self.is_identical(actual) || {
            let (judges, columns) = self.line_up(actual);
            judges.iter().zip(&columns).all(|(judge, column)| judge.accepts(column))
        }
    }

    /// Initial contents of which no element can pass, whatever its golden and its tolerance. `None` where
    /// there are no such contents, as for an unordered buffer whose golden holds every value of its dtype.
    pub fn poison(&self) -> Option<Contents> {
        poison::choose(self.golden.layout(), &self.judges(Judge::unscaled), self.unordered.is_some())
    }

    /// Whether all zeros, `initial` or one constant would pass although the golden differs from them, or the
    /// mask leaves nothing to compare. It runs for every output of every check, so it must stop early.
    pub fn weakness(&self, initial: Option<&Tensor>) -> Option<Weakness> {
        let judges = self.judges(Judge::unscaled);
        if self.golden.layout().count() == 0 {
            return None;
        } else if judges.iter().all(|judge| judge.first_compared().is_none()) {
            return Some(Weakness::NothingCompared);
        }
        for (part, (field, ..)) in self.golden.layout().parts().into_iter().enumerate() {
            let initial = initial.map(|initial| Column::of(initial, part));
            let weakness = |judge: &Judge| weak::of_part(judge, initial.as_ref(), field);
            // The unscaled judge accepts more, so what it finds sound needs no pass over the golden.
            let found = weakness(&judges[part])
                .and_then(|_| weakness(&Judge::new(&self.golden, part, &self.parts[part])));
            if found.is_some() {
                return found;
            }
        }
        let initial = initial.filter(|_| self.unordered.is_some())?;
        let differs = |(part, judge): (usize, &Judge)| !judge.exact().accepts(&Column::of(initial, part));
        (judges.iter().enumerate().any(differs) && self.accepts(initial))
            .then_some(Weakness::Initial { field: None })
    }

    fn is_identical(&self, actual: &Tensor) -> bool {
        assert_eq!(actual.layout(), self.golden.layout(), "only arrays of one layout can be compared");
        let (actual, golden) = (actual.bytes(), self.golden.bytes());
        all_chunks(golden.len(), &|chunk| actual[chunk.clone()] == golden[chunk])
    }

    fn judges(&self, judge: fn(&Tensor, usize, &PartExpectation) -> Judge) -> Vec<Judge> {
        self.parts
            .iter()
            .enumerate()
            .map(|(part, expectation)| judge(&self.golden, part, expectation))
            .collect()
    }

    /// Each part's judge and actual elements, in the order in which they are compared.
    fn line_up(&self, actual: &Tensor) -> (Vec<Judge>, Vec<Column>) {
        let mut judges = self.judges(Judge::new);
        let mut columns: Vec<Column> = (0..judges.len()).map(|part| Column::of(actual, part)).collect();
        if let Some(unordered) = self.unordered {
            unordered::align(&mut judges, &mut columns, self.golden.shape(), unordered);
        }
        (judges, columns)
    }
}
