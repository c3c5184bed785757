//! Sorting of rows. Every dtype is sorted through unsigned keys that have its order.

use ndarray::parallel::prelude::*;
use ndarray::{ArrayView2, ArrayViewMut2, Zip};
use rayon::slice::ParallelSliceMut;

/// Rows this long are worth several threads each.
const PARALLEL_FROM: usize = 1 << 15;

/// A key in NumPy's order: both zeros are equal, and NaN comes last.
#[inline(always)]
pub fn float_key(value: f64) -> u64 {
    let bits = (value + 0.0).to_bits();
    let key = if value < 0.0 { !bits } else { bits | 1 << 63 };
    if value.is_nan() { u64::MAX } else { key }
}

fn sort<T: Ord + Send>(values: &mut [T]) {
    if values.len() < PARALLEL_FROM { values.sort_unstable() } else { values.par_sort_unstable() }
}

/// Sorts each row. The rows must be contiguous.
pub fn sort_rows(mut keys: ArrayViewMut2<u64>) {
    keys.outer_iter_mut()
        .into_par_iter()
        .for_each(|row| sort(row.into_slice().expect("rows are contiguous")));
}

/// Fills each row of `positions` with those of the row's smallest keys, in order; of equal keys, the earlier
/// comes first. Rows as long as those of `keys` give a stable argsort, and shorter ones a top-k.
pub fn rank_rows(keys: ArrayView2<u64>, mut positions: ArrayViewMut2<u64>) {
    Zip::from(keys.rows()).and(positions.rows_mut()).par_for_each(|keys, positions| {
        let mut pairs: Vec<u128> =
            keys.iter().zip(0..).map(|(&key, position)| u128::from(key) << 64 | position).collect();
        if positions.len() < pairs.len() {
            pairs.select_nth_unstable(positions.len());
            pairs.truncate(positions.len());
        }
        sort(&mut pairs);
        positions.into_iter().zip(pairs).for_each(|(position, pair)| *position = pair as u64);
    });
}
