//! One part's golden with its rule and mask, and the pass that gives a verdict.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use super::PartExpectation;
use super::block::Block;
use super::column::{BLOCK, Column, all_chunks, pieces};
use super::limits::{Estimator, Limits};
use super::scalar::{Scalar, is_inexact};
use super::vector::loops;
use crate::array::Tensor;
use crate::tolerance::{Atol, Rule};

#[derive(Clone, Debug)]
pub struct Judge {
    pub golden: Column,
    pub mask: Option<Column>,
    /// Each element's `atol`. `limits.atol` is then `f64::MAX`, which no shortcut takes for exact.
    pub atols: Option<Column>,
    pub limits: Limits,
}

impl Judge {
    pub fn new(golden: &Tensor, part: usize, expectation: &PartExpectation) -> Self {
        let mut judge = Self::unscaled(golden, part, expectation);
        if matches!(expectation.tolerance.rule, Rule::Default) && judge.limits.atol > 0.0 {
            judge.limits.atol *= judge.largest_magnitude_up_to_one();
        }
        judge
    }

    /// Without the pass over the golden that scales a default `atol` down, so it may accept more than `new`.
    pub fn unscaled(golden: &Tensor, part: usize, expectation: &PartExpectation) -> Self {
        let golden = Column::of(golden, part);
        let exact = Limits::default();
        let (mut limits, atol) = match &expectation.tolerance.rule {
            Rule::Default => (Limits::default_for(golden.dtype), None),
            Rule::Exact => (exact, None),
            Rule::Bits => (Limits { bits: true, ..exact }, None),
            Rule::Close { atol, rtol } => (Limits { rtol: *rtol, ..exact }, Some(atol)),
            Rule::Ulp { ulp, atol } => (Limits { ulp: *ulp, ..exact }, atol.as_ref()),
        };
        limits.flush_denormals = expectation.tolerance.flush_denormals && is_inexact(golden.dtype);
        let mut atols = None;
        match atol {
            Some(Atol::Uniform(value)) => limits.atol = *value,
            Some(Atol::PerElement(values)) => (limits.atol, atols) = (f64::MAX, Some(Column::of(values, 0))),
            None => {}
        }
        Self { golden, mask: expectation.mask.as_ref().map(|mask| Column::of(mask, 0)), atols, limits }
    }

    /// The same golden and mask, matched by equal values only.
    pub fn exact(&self) -> Self {
        Self { atols: None, limits: Limits::default(), ..self.clone() }
    }

    pub fn has_no_slack(&self) -> bool {
        self.limits.atol == 0.0 && self.limits.rtol == 0.0 && self.limits.ulp == 0
    }

    /// Whether only equal values match.
    pub fn is_exact(&self) -> bool {
        self.has_no_slack() && !self.limits.flush_denormals
    }

    pub fn len(&self) -> usize {
        self.golden.len
    }

    pub fn is_compared(&self, index: usize) -> bool {
        self.mask.as_ref().is_none_or(|mask| mask.get(index).bits[0] != 0)
    }

    pub fn compared_in(&self, range: Range<usize>) -> usize {
        match &self.mask {
            Some(mask) => mask.read(range, &mut Vec::new()).iter().filter(|&&byte| byte != 0).count(),
            None => range.len(),
        }
    }

    pub fn first_compared(&self) -> Option<usize> {
        pieces(0..self.len(), BLOCK)
            .find(|block| self.compared_in(block.clone()) > 0)?
            .find(|&i| self.is_compared(i))
    }

    pub fn limits_at(&self, index: usize) -> Limits {
        let atol = self.atols.as_ref().map_or(self.limits.atol, |atols| atols.get(index).value());
        Limits { atol, ..self.limits }
    }

    /// Whether `actual` would pass at `index`.
    pub fn matches(&self, index: usize, actual: Scalar) -> bool {
        !self.is_compared(index) || self.limits_at(index).accept(actual, self.golden.get(index))
    }

    fn largest_magnitude_up_to_one(&self) -> f64 {
        let overall = Largest::default();
        all_chunks(self.len(), &|chunk| {
            let (mut largest, mut scratch) = (overall.get(), Vec::new());
            for block in pieces(chunk, BLOCK) {
                if (loops(self.golden.dtype).any_above)(
                    self.golden.read(block.clone(), &mut scratch),
                    largest,
                ) {
                    let compared = block.filter(|&index| self.is_compared(index));
                    let magnitudes = compared.map(|index| self.golden.get(index).value().abs());
                    for magnitude in magnitudes.filter(|magnitude| magnitude.is_finite()) {
                        largest = largest.max(magnitude);
                        if largest >= 1.0 {
                            overall.raise(1.0);
                            return false;
                        }
                    }
                }
            }
            overall.raise(largest);
            true
        });
        overall.get()
    }

    /// A quick test of one block: true only if every element passes, using at most `share` of its tolerance.
    pub fn screen(&self, actual: &[u8], golden: &[u8], share: f64) -> bool {
        if actual == golden {
            return true;
        } else if self.atols.is_some() || self.has_no_slack() || share == 0.0 {
            return false;
        }
        let loops = loops(self.golden.dtype);
        let all_within = if self.limits.ulp > 0 { loops.all_near } else { loops.all_close };
        all_within(actual, golden, &Estimator::new(&self.limits, self.golden.dtype).tightened(share))
    }

    pub fn accepts(&self, actual: &Column) -> bool {
        self.verdict(actual, 1.0).is_some()
    }

    /// The largest share of its tolerance that an element uses, or `None` as soon as one is wrong.
    pub fn tolerance_used(&self, actual: &Column) -> Option<f64> {
        self.verdict(actual, 0.0)
    }

    /// Only a block that beats the largest share so far, starting from `floor`, is looked at closely.
    fn verdict(&self, actual: &Column, floor: f64) -> Option<f64> {
        // Without some slack, a block that only equals the record would count as beating it.
        const SLACK: f64 = 1.0 + 1e-9;
        let overall = Largest::default();
        let passed = all_chunks(self.len(), &|chunk| {
            if actual.same_bytes(&self.golden, chunk.clone()) {
                return true;
            }
            let (mut used, mut block, mut scratch) = (floor, Block::default(), Vec::new());
            for range in pieces(chunk, BLOCK) {
                let actual = actual.read(range.clone(), &mut scratch);
                if block.examine(self, range, actual, (used * SLACK).min(1.0)) {
                    if block.wrong > 0 {
                        return false;
                    }
                    used = used.max(block.largest_share());
                }
            }
            overall.raise(used);
            true
        });
        passed.then(|| overall.get())
    }
}

/// The largest of some numbers that are not negative, whose bits are ordered as they are.
#[derive(Default)]
struct Largest(AtomicU64);

impl Largest {
    fn raise(&self, value: f64) {
        self.0.fetch_max(value.to_bits(), Ordering::Relaxed);
    }

    fn get(&self) -> f64 {
        f64::from_bits(self.0.load(Ordering::Relaxed))
    }
}
