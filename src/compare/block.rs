//! A close look at one block of elements: each one's verdict and error.

use std::ops::Range;

use multiversion::multiversion;

use super::column::BLOCK;
use super::judge::Judge;
use super::limits::Estimator;
use super::scalar::{Scalar, larger, smaller};
use super::vector::{Decoded, loops};

/// The score of an element that the estimate could not settle.
const IN_DOUBT: f64 = 2.0;

/// Working memory, which one thread uses for block after block.
#[derive(Default)]
pub struct Block {
    pub decoded: Decoded,
    /// `atol + rtol * |golden|`.
    pub bounds: Vec<f64>,
    /// The share of its tolerance that each element uses, with the sign bit set if it is wrong. Where the rule
    /// allows no error, it is the error.
    pub scores: Vec<f64>,
    pub wrong: usize,
    golden_scratch: Vec<u8>,
}

impl Block {
    /// Scores `actual`, which stands for the elements of `range`. It returns false and does nothing if a quick
    /// test shows that they all pass within `share` of their tolerance.
    pub fn examine(&mut self, judge: &Judge, range: Range<usize>, actual: &[u8], share: f64) -> bool {
        let golden = judge.golden.read(range.clone(), &mut self.golden_scratch);
        // After a block that was mostly wrong, the quick test is not worth trying.
        let is_promising = self.wrong < BLOCK / 2 || actual == golden;
        if is_promising && judge.screen(actual, golden, share) || judge.compared_in(range.clone()) == 0 {
            return false;
        }
        self.score(judge, range, actual);
        true
    }

    pub fn score(&mut self, judge: &Judge, range: Range<usize>, actual: &[u8]) {
        let dtype = judge.golden.dtype;
        let estimator = Estimator::new(&judge.limits, dtype);
        self.decode(judge, range.clone(), actual);
        self.scores.resize(range.len(), 0.0);
        estimate(&self.decoded, &self.bounds, judge, &estimator, &mut self.scores);
        if let Some(mask) = &judge.mask {
            for (score, &compared) in self.scores.iter_mut().zip(mask.read(range.clone(), &mut Vec::new())) {
                *score = if compared == 0 { 0.0 } else { *score };
            }
        }
        let (wrong, in_doubt) = tally(&self.scores);
        self.wrong = wrong;
        if !in_doubt {
            return;
        }
        for (i, element) in actual.chunks_exact(dtype.unpacked_size()).enumerate() {
            if self.scores[i] == IN_DOUBT {
                let gap = self.decoded.difference[i].abs();
                let used = share_used(judge, gap, self.bounds[i], self.decoded.steps[i]);
                if judge.matches(range.start + i, Scalar::read(dtype, element)) {
                    // NaN and flushed subnormals match without using the tolerance.
                    self.scores[i] = if used > 1.001 || judge.has_no_slack() { 0.0 } else { used.min(1.0) };
                } else {
                    self.scores[i] = -used;
                    self.wrong += 1;
                }
            }
        }
    }

    /// Fills `decoded` and `bounds` alone.
    pub fn decode(&mut self, judge: &Judge, range: Range<usize>, actual: &[u8]) {
        let golden = judge.golden.read(range.clone(), &mut self.golden_scratch);
        (loops(judge.golden.dtype).decode)(actual, golden, &mut self.decoded);
        let (goldens, atol, rtol) = (self.decoded.golden.iter(), judge.limits.atol, judge.limits.rtol);
        self.bounds.clear();
        match &judge.atols {
            Some(atols) => {
                let atols = atols.read(range, &mut self.golden_scratch).as_chunks().0;
                let bound =
                    |(golden, atol): (&f64, &[u8; 8])| f64::from_le_bytes(*atol) + rtol * golden.abs();
                self.bounds.extend(goldens.zip(atols).map(bound));
            }
            None => self.bounds.extend(goldens.map(|golden| atol + rtol * golden.abs())),
        }
    }

    /// For a block with no wrong element.
    pub fn largest_share(&self) -> f64 {
        f64::from_bits(largest_bits(&self.scores, 0) as u64)
    }

    /// For a block with a wrong element: the position and severity of its worst, if that is above `record`.
    pub fn worse_than(&self, record: f64) -> Option<(usize, f64)> {
        let severity =
            Some(f64::from_bits(largest_bits(&self.scores, i64::MIN) as u64)).filter(|&s| s > record)?;
        Some((self.scores.iter().position(|score| score.to_bits() == (-severity).to_bits())?, severity))
    }
}

/// Never negative or NaN.
#[cfg_attr(not(debug_assertions), inline(always))]
fn share_used(judge: &Judge, gap: f64, bound: f64, steps: f64) -> f64 {
    let by_gap = if judge.has_no_slack() { gap } else { gap / bound };
    let by_steps = larger(steps, 0.0) * (1.0 / judge.limits.ulp as f64);
    let share = smaller(by_steps, smaller(by_gap, f64::INFINITY));
    let share = if gap < f64::INFINITY { share } else { f64::INFINITY };
    if gap == 0.0 { 0.0 } else { share.abs() }
}

#[multiversion(targets("x86_64+avx2"))]
fn estimate(decoded: &Decoded, bounds: &[f64], judge: &Judge, estimator: &Estimator, scores: &mut [f64]) {
    let len = scores.len();
    let (actuals, goldens, bounds) = (&decoded.actual[..len], &decoded.golden[..len], &bounds[..len]);
    let (differences, steps) = (&decoded.difference[..len], &decoded.steps[..len]);
    // An element that is far from its golden may still match it if it is subnormal.
    let may_reject = !judge.limits.flush_denormals;
    for i in 0..len {
        let (gap, bound) = (differences[i].abs(), bounds[i]);
        let right = estimator.surely_near(gap, steps[i]) | estimator.surely_close(gap, bound);
        let far = estimator.surely_far(gap, bound, goldens[i]) & estimator.surely_many_steps(steps[i]);
        let wrong = far & may_reject | (actuals[i].is_finite() != goldens[i].is_finite());
        let used = share_used(judge, gap, bound, steps[i]);
        let otherwise = if wrong { -used } else { IN_DOUBT };
        scores[i] = if right { smaller(used, 1.0) } else { otherwise };
    }
}

/// How many are wrong, and whether any is in doubt.
#[multiversion(targets("x86_64+avx2"))]
fn tally(scores: &[f64]) -> (usize, bool) {
    let (mut wrong, mut in_doubt) = (0, 0);
    for &score in scores {
        wrong += (score.to_bits() >> 63) as usize;
        in_doubt |= u64::from(score == IN_DOUBT);
    }
    (wrong, in_doubt != 0)
}

/// Floats that are not negative are ordered as their bits are, and a maximum of integers vectorises.
#[multiversion(targets("x86_64+avx2"))]
fn largest_bits(scores: &[f64], flip: i64) -> i64 {
    scores.iter().fold(0, |largest, score| largest.max(score.to_bits() as i64 ^ flip))
}
