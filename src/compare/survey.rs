//! The pass over a buffer that is known to be wrong: it finds every wrong element and gathers their statistics.

use std::ops::Range;

use multiversion::multiversion;
use rayon::prelude::*;

use super::bitmap::Bitmap;
use super::block::Block;
use super::column::{BLOCK, CHUNK, Column, pieces};
use super::judge::Judge;
use super::mismatch::NonFinite;
use super::scalar::is_inexact;

/// One for each bit length of a distance in steps.
pub const BUCKETS: usize = 66;

/// What is known of the wrong elements. Errors are those of pairs that are both finite.
#[derive(Clone)]
pub struct Survey {
    pub count: usize,
    /// How many hold what they held before the run.
    pub as_before: usize,
    /// The index and severity of the worst.
    pub worst: (usize, f64),
    pub errors: Errors,
    pub non_finite: NonFinite,
    /// By the bit length of the distance in steps. The last bucket takes all that have no distance.
    pub histogram: [u64; BUCKETS + 1],
    /// Zero if the wrong elements hold their goldens' values in another order, and hardly ever otherwise.
    pub imbalance: u64,
}

/// The largest of each.
#[derive(Clone, Copy, Default)]
pub struct Errors {
    pub absolute: f64,
    pub relative: f64,
    pub steps: f64,
    /// How much would have to be added to `atol`, or else to `rtol`, for all to pass.
    pub missing_atol: f64,
    pub missing_rtol: f64,
}

impl Survey {
    pub fn take(judge: &Judge, actual: &Column, before: Option<&Column>) -> (Self, Bitmap) {
        let mut wrong = Bitmap::new(judge.len());
        let chunk = |(index, words): (usize, &mut [u64])| {
            Self::of_chunk(judge, actual, before, index * CHUNK..judge.len().min((index + 1) * CHUNK), words)
        };
        let survey = if judge.len() <= CHUNK {
            chunk((0, &mut wrong.words))
        } else {
            wrong
                .words
                .par_chunks_mut(CHUNK / 64)
                .enumerate()
                .map(chunk)
                .reduce(Self::empty, Self::followed_by)
        };
        (survey, wrong)
    }

    fn empty() -> Self {
        Self {
            count: 0,
            as_before: 0,
            worst: (0, -1.0),
            errors: Errors::default(),
            non_finite: NonFinite::default(),
            histogram: [0; BUCKETS + 1],
            imbalance: 0,
        }
    }

    fn of_chunk(
        judge: &Judge,
        actual: &Column,
        before: Option<&Column>,
        chunk: Range<usize>,
        words: &mut [u64],
    ) -> Self {
        let mut survey = Self::empty();
        if actual.same_bytes(&judge.golden, chunk.clone()) {
            return survey;
        }
        let (mut block, mut scratch, mut before_scratch) = (Block::default(), Vec::new(), Vec::new());
        for (range, words) in pieces(chunk, BLOCK).zip(words.chunks_mut(BLOCK / 64)) {
            let actual = actual.read(range.clone(), &mut scratch);
            if !block.examine(judge, range.clone(), actual, 1.0) || block.wrong == 0 {
                continue;
            }
            mark(&block.scores, words);
            survey.add(&block, range.start, is_inexact(judge.golden.dtype));
            if let Some(before) = before {
                survey.as_before += count_as_before(&block, actual, before.read(range, &mut before_scratch));
            }
        }
        survey
    }

    fn add(&mut self, block: &Block, start: usize, inexact: bool) {
        self.count += block.wrong;
        if let Some((position, severity)) = block.worse_than(self.worst.1) {
            self.worst = (start + position, severity);
        }
        if block.wrong == BLOCK && all_nan(&block.decoded.actual) {
            // As in an output that was never written. There are no errors to measure.
            self.histogram[BUCKETS] += BLOCK as u64;
            self.non_finite = self.non_finite.plus(count_non_finite(block));
            self.imbalance = self.imbalance.wrapping_add(1);
            return;
        }
        let mut buckets = [NO_BUCKET; BLOCK];
        let (errors, imbalance) = measure(block, &mut buckets);
        self.errors = self.errors.max(errors);
        self.imbalance = self.imbalance.wrapping_add(imbalance);
        if inexact {
            self.errors = self.errors.max(shortfall(block));
        }
        let unmeasured_before = self.histogram[BUCKETS];
        count_buckets(&buckets, &mut self.histogram);
        if self.histogram[BUCKETS] > unmeasured_before {
            self.non_finite = self.non_finite.plus(count_non_finite(block));
        }
    }

    fn followed_by(mut self, next: Self) -> Self {
        self.count += next.count;
        self.as_before += next.as_before;
        if next.worst.1 > self.worst.1 {
            self.worst = next.worst;
        }
        self.errors = self.errors.max(next.errors);
        self.non_finite = self.non_finite.plus(next.non_finite);
        self.histogram.iter_mut().zip(next.histogram).for_each(|(count, more)| *count += more);
        self.imbalance = self.imbalance.wrapping_add(next.imbalance);
        self
    }

    /// How many wrong pairs are both finite.
    pub fn measured(&self) -> usize {
        self.count - self.histogram[BUCKETS] as usize
    }
}

impl Errors {
    fn max(self, other: Self) -> Self {
        Self {
            absolute: self.absolute.max(other.absolute),
            relative: self.relative.max(other.relative),
            steps: self.steps.max(other.steps),
            missing_atol: self.missing_atol.max(other.missing_atol),
            missing_rtol: self.missing_rtol.max(other.missing_rtol),
        }
    }
}

fn all_nan(values: &[f64]) -> bool {
    values[0].is_nan() && values.iter().fold(true, |all, value| all & value.is_nan())
}

/// The bucket of an element that is right.
const NO_BUCKET: u8 = u8::MAX;

/// The bits of `value` if it counts, for a maximum of integers: that vectorises, and one of floats does not.
#[cfg_attr(not(debug_assertions), inline(always))]
fn bits_if(counts: bool, value: f64) -> i64 {
    if counts { value.to_bits() as i64 } else { 0 }
}

fn float(bits: i64) -> f64 {
    f64::from_bits(bits as u64)
}

#[multiversion(targets("x86_64+avx2"))]
fn measure(block: &Block, buckets: &mut [u8; BLOCK]) -> (Errors, u64) {
    let (scores, len) = (&block.scores[..], block.scores.len());
    let (actuals, goldens) = (&block.decoded.actual[..len], &block.decoded.golden[..len]);
    let (differences, distances) = (&block.decoded.difference[..len], &block.decoded.steps[..len]);
    let buckets = &mut buckets[..len];
    let (mut absolute, mut relative, mut steps, mut imbalance) = (0, 0, 0, 0u64);
    let mix = |value: f64| value.to_bits() ^ value.to_bits() >> 29;
    for i in 0..len {
        let (wrong, gap) = (scores[i].is_sign_negative(), differences[i].abs());
        let finite = (actuals[i].abs() < f64::INFINITY) & (goldens[i].abs() < f64::INFINITY);
        absolute = absolute.max(bits_if(wrong & finite, gap));
        relative = relative.max(bits_if(wrong & finite & (goldens[i] != 0.0), gap / goldens[i].abs()));
        steps = steps.max(bits_if(wrong & finite, distances[i]));
        let moved = mix(actuals[i]).wrapping_sub(mix(goldens[i]));
        imbalance = imbalance.wrapping_add(if wrong { moved } else { 0 });
        let bit_length = ((distances[i] + 0.5).to_bits() >> 52).wrapping_sub(1022);
        let bucket = if finite { bit_length } else { BUCKETS as u64 };
        buckets[i] = if wrong { bucket } else { NO_BUCKET.into() } as u8;
    }
    let errors = Errors {
        absolute: float(absolute),
        relative: float(relative),
        steps: float(steps),
        ..Errors::default()
    };
    (errors, imbalance)
}

#[multiversion(targets("x86_64+avx2"))]
fn shortfall(block: &Block) -> Errors {
    let (scores, len) = (&block.scores[..], block.scores.len());
    let (goldens, differences) = (&block.decoded.golden[..len], &block.decoded.difference[..len]);
    let bounds = &block.bounds[..len];
    let (mut atol, mut rtol) = (0, 0);
    for i in 0..len {
        let excess = differences[i].abs() - bounds[i];
        let counts = scores[i].is_sign_negative() & (excess > 0.0);
        atol = atol.max(bits_if(counts, excess));
        rtol = rtol.max(bits_if(counts, excess / goldens[i].abs()));
    }
    Errors { missing_atol: float(atol), missing_rtol: float(rtol), ..Errors::default() }
}

/// Neighbours often fall in one bucket. With a table for each of four, an increment need not wait for the last.
fn count_buckets(buckets: &[u8; BLOCK], histogram: &mut [u64; BUCKETS + 1]) {
    let mut tables = [[0u8; 256]; 4];
    for four in buckets.as_chunks::<4>().0 {
        tables.iter_mut().zip(four).for_each(|(table, &bucket)| table[usize::from(bucket)] += 1);
    }
    for (bucket, count) in histogram.iter_mut().enumerate() {
        *count += tables.iter().map(|table| u64::from(table[bucket])).sum::<u64>();
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn count_non_finite(block: &Block) -> NonFinite {
    let mut counts = NonFinite::default();
    for ((score, actual), golden) in block.scores.iter().zip(&block.decoded.actual).zip(&block.decoded.golden)
    {
        let wrong = score.is_sign_negative();
        counts.actual_nan += u64::from(wrong & actual.is_nan());
        counts.actual_inf += u64::from(wrong & actual.is_infinite());
        counts.golden_nan += u64::from(wrong & golden.is_nan());
        counts.golden_inf += u64::from(wrong & golden.is_infinite());
    }
    counts
}

#[multiversion(targets("x86_64+avx2"))]
fn mark(scores: &[f64], words: &mut [u64]) {
    for (scores, word) in scores.chunks(64).zip(words) {
        *word = scores.iter().enumerate().fold(0, |word, (bit, score)| word | (score.to_bits() >> 63) << bit);
    }
}

fn count_as_before(block: &Block, actual: &[u8], before: &[u8]) -> usize {
    if actual == before {
        return block.wrong;
    }
    let size = actual.len() / block.scores.len();
    let elements = actual.chunks_exact(size).zip(before.chunks_exact(size)).zip(&block.scores);
    elements
        .filter(|((actual, before), score)| {
            actual[0] == before[0] && actual == before && score.is_sign_negative()
        })
        .count()
}
