//! What one array holds, in a few numbers.

use std::ops::Range;

use rayon::prelude::*;

use super::column::{BLOCK, CHUNK, Column, pieces};
use super::scalar::Scalar;
use super::vector::{Decoded, loops};
use crate::array::Dtype;

/// All but the last two are of the finite elements. Complex numbers count by their magnitudes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Statistics {
    pub finite: usize,
    pub least: Option<Scalar>,
    pub greatest: Option<Scalar>,
    pub mean: f64,
    /// The sum of squared distances from the mean.
    scatter: f64,
    pub zeros: usize,
    pub nan: usize,
    pub infinite: usize,
}

impl Statistics {
    pub fn of(column: &Column) -> Self {
        let chunk = |range: Range<usize>| {
            let (mut decoded, mut scratch) = (Decoded::default(), Vec::new());
            let blocks = pieces(range, BLOCK).map(|block| {
                let bytes = column.read(block.clone(), &mut scratch);
                (loops(column.dtype).decode)(bytes, bytes, &mut decoded);
                Self::of_block(column, block.start, &decoded.golden)
            });
            blocks.fold(Self::default(), Self::join)
        };
        let chunks: Vec<Range<usize>> = pieces(0..column.len, CHUNK).collect();
        // Joined in order, so that the sums do not depend on the number of threads.
        chunks.into_par_iter().map(chunk).collect::<Vec<_>>().into_iter().fold(Self::default(), Self::join)
    }

    pub fn deviation(&self) -> f64 {
        (self.scatter / self.finite as f64).sqrt()
    }

    fn of_block(column: &Column, start: usize, values: &[f64]) -> Self {
        let count = |test: fn(f64) -> bool| values.iter().filter(|&&value| test(value)).count();
        let finite = || values.iter().copied().filter(|value| value.is_finite());
        let (nan, infinite) = (count(f64::is_nan), count(f64::is_infinite));
        let finite_count = values.len() - nan - infinite;
        let share = 1.0 / finite_count.max(1) as f64;
        let (low, high, mean) = finite()
            .fold((f64::INFINITY, f64::NEG_INFINITY, 0.0), |(low, high, mean), value| {
                (value.min(low), value.max(high), mean + value * share)
            });
        // Different 64-bit integers can be the same in f64.
        let ties = if matches!(column.dtype, Dtype::I64 | Dtype::U64) { BLOCK } else { 1 };
        let holding = |extreme: f64| {
            let positions =
                values.iter().enumerate().filter(move |(_, value)| **value == extreme && extreme.is_finite());
            positions.take(ties).map(|(position, _)| column.get(start + position))
        };
        Self {
            finite: finite_count,
            least: holding(low).min_by(order),
            greatest: holding(high).max_by(order),
            mean,
            scatter: finite().map(|value| (value - mean) * (value - mean)).sum(),
            zeros: count(|value| value == 0.0),
            nan,
            infinite,
        }
    }

    fn join(self, next: Self) -> Self {
        let finite = self.finite + next.finite;
        let (step, weight) = (next.mean - self.mean, next.finite as f64 / finite.max(1) as f64);
        Self {
            finite,
            least: self.least.into_iter().chain(next.least).min_by(order),
            greatest: self.greatest.into_iter().chain(next.greatest).max_by(order),
            mean: self.mean + step * weight,
            scatter: self.scatter + next.scatter + step * weight * self.finite as f64 * step,
            zeros: self.zeros + next.zeros,
            nan: self.nan + next.nan,
            infinite: self.infinite + next.infinite,
        }
    }
}

fn order(a: &Scalar, b: &Scalar) -> std::cmp::Ordering {
    if a.is_complex() { a.value().total_cmp(&b.value()) } else { a.ordinal().cmp(&b.ordinal()) }
}
