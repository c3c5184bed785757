//! What is known about a wrong buffer, in the form that reports carry.

use serde::{Deserialize, Serialize};

use super::advice;
use super::bitmap::Bitmap;
use super::column::{BLOCK, Column, all_chunks, pieces};
use super::judge::Judge;
use super::map::{HeatMap, Sketch};
use super::pattern::{self, Pattern};
use super::survey::{BUCKETS, Survey};
use crate::array::Dtype;

/// Everything that is known about one wrong buffer or field.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mismatch {
    pub field: Option<String>,
    pub dtype: Dtype,
    pub shape: Vec<usize>,
    /// Whether both sides were sorted, so that coordinates are places in the sorted golden.
    pub unordered: bool,
    /// The elements that the mask lets through.
    pub compared: u64,
    /// Wrong elements, the unwritten ones included.
    pub count: u64,
    pub unwritten: u64,
    /// Wrong elements of an in-place buffer that still hold their initial values.
    pub unchanged: u64,
    /// Whether the buffer is known to have started poisoned.
    pub poisoned: bool,
    #[serde(flatten)]
    pub pattern: Option<Pattern>,
    pub first: Sample,
    /// The one that is farthest outside its tolerance.
    pub worst: Sample,
    /// The largest errors are those of wrong elements that are finite on both sides, if there are any.
    pub max_abs_error: Option<f64>,
    /// Goldens of zero are left out.
    pub max_rel_error: Option<f64>,
    pub max_ulp_error: Option<u64>,
    pub non_finite: NonFinite,
    /// The value of every wrong element, if there are several and they all have the same.
    pub same_value: Option<String>,
    /// The rule that applied, in words.
    pub rule: String,
    /// Tolerances that would just pass, if the error looks like rounding.
    pub would_pass: Vec<String>,
    /// Pairs of a bit length and how many wrong elements are that far off in ulps: 1 for 1, 2 for 2 to 3, ...
    pub ulp_histogram: Vec<(u8, u64)>,
    pub sketch: Sketch,
    /// Reports drop it from all but the first few dozen failures.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub heat_map: Option<HeatMap>,
}

/// One wrong element. Values are text, since JSON has neither NaN nor, for most readers, 64-bit integers.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sample {
    pub at: Vec<usize>,
    pub actual: String,
    pub actual_bits: String,
    pub golden: String,
    pub golden_bits: String,
}

/// Counts among the wrong elements.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct NonFinite {
    pub actual_nan: u64,
    pub actual_inf: u64,
    pub golden_nan: u64,
    pub golden_inf: u64,
}

impl NonFinite {
    pub(super) fn plus(self, other: Self) -> Self {
        Self {
            actual_nan: self.actual_nan + other.actual_nan,
            actual_inf: self.actual_inf + other.actual_inf,
            golden_nan: self.golden_nan + other.golden_nan,
            golden_inf: self.golden_inf + other.golden_inf,
        }
    }
}

/// A part that has been found wrong: what patterns, advice and maps are worked out from.
pub(super) struct Failure<'a> {
    pub judge: &'a Judge,
    pub actual: &'a Column,
    pub shape: &'a [usize],
    pub survey: Survey,
    pub wrong: Bitmap,
    pub compared: usize,
    poisoned: bool,
    /// A few wrong elements from all over the buffer. Trying them first refutes most guesses at once.
    pub probes: Vec<usize>,
}

/// The coordinates of a flat index.
pub fn coordinates(shape: &[usize], mut index: usize) -> Vec<usize> {
    let mut at = vec![0; shape.len()];
    for (coordinate, &size) in at.iter_mut().zip(shape).rev() {
        (*coordinate, index) = (index % size.max(1), index / size.max(1));
    }
    at
}

impl<'a> Failure<'a> {
    pub fn new(
        judge: &'a Judge,
        actual: &'a Column,
        shape: &'a [usize],
        before: Option<&Column>,
        poisoned: bool,
    ) -> Self {
        const PROBES: usize = 32;
        let (survey, wrong) = Survey::take(judge, actual, before);
        let compared = judge.compared_in(0..judge.len());
        Self { judge, actual, shape, survey, probes: wrong.spread(PROBES), wrong, compared, poisoned }
    }

    pub fn describe(&self, field: Option<&str>, default_rule: bool, unordered: bool) -> Mismatch {
        let Survey { count, errors, .. } = self.survey;
        let finite = |error: f64| (self.survey.measured() > 0).then_some(error.min(f64::MAX));
        let first = self.probes[0];
        let same_value = count > 1 && self.all_wrong_hold_one_value();
        let pattern = if unordered {
            None
        } else {
            pattern::find(self, same_value || count > 1 && self.all_wrong_are_zeros())
        };
        let buckets = (0..).zip(&self.survey.histogram[..BUCKETS]);
        Mismatch {
            field: field.map(str::to_owned),
            dtype: self.actual.dtype,
            shape: self.shape.to_vec(),
            unordered,
            compared: self.compared as u64,
            count: count as u64,
            unwritten: self.unwritten() as u64,
            unchanged: if self.poisoned { 0 } else { self.survey.as_before as u64 },
            poisoned: self.poisoned,
            first: self.sample(first),
            worst: self.sample(self.survey.worst.0),
            max_abs_error: finite(errors.absolute),
            max_rel_error: finite(errors.relative).filter(|&error| error > 0.0),
            max_ulp_error: finite(errors.steps).map(|steps| steps as u64),
            non_finite: self.survey.non_finite,
            same_value: same_value.then(|| self.actual.get(first).to_string()),
            rule: advice::rule(self.judge, default_rule),
            would_pass: advice::would_pass(self, pattern.as_ref()),
            ulp_histogram: buckets
                .filter(|(_, count)| **count > 0)
                .map(|(length, &count)| (length, count))
                .collect(),
            sketch: Sketch::of(self),
            heat_map: Some(HeatMap::of(self)),
            pattern,
        }
    }

    /// In a dtype with few values, some wrong results equal the poison by chance. They are not called unwritten.
    pub fn unwritten(&self) -> usize {
        let Survey { count, as_before, .. } = self.survey;
        let unwritten = if self.poisoned { as_before } else { 0 };
        let by_chance = self.actual.dtype.is_integer() && self.actual.dtype.bits() <= 16;
        if by_chance && unwritten << self.actual.dtype.bits() <= 4 * count { 0 } else { unwritten }
    }

    fn all_wrong_hold_one_value(&self) -> bool {
        let value = self.actual.get(self.probes[0]);
        let constant = Column::constant(value, self.actual.len);
        all_chunks(self.actual.len, &|chunk| {
            let mut scratch = Vec::new();
            pieces(chunk, BLOCK).all(|block| {
                let mut wrong = self.wrong.ones_in(block.clone()).peekable();
                wrong.peek().is_none()
                    || self.actual.read(block.clone(), &mut scratch) == constant.read(block, &mut Vec::new())
                    || wrong.all(|index| self.actual.get(index) == value)
            })
        })
    }

    /// Zeros of both signs are one value to a pattern, although their bits differ.
    fn all_wrong_are_zeros(&self) -> bool {
        let is_zero =
            |index: usize| self.actual.get(index).components().iter().all(|part| part.value() == 0.0);
        self.probes.iter().copied().all(is_zero)
            && all_chunks(self.actual.len, &|chunk| self.wrong.ones_in(chunk).all(is_zero))
    }

    fn sample(&self, index: usize) -> Sample {
        let (actual, golden) = (self.actual.get(index), self.judge.golden.get(index));
        Sample {
            at: coordinates(self.shape, index),
            actual: actual.to_string(),
            actual_bits: actual.hex(),
            golden: golden.to_string(),
            golden_bits: golden.hex(),
        }
    }
}
