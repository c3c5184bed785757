//! Matrix products. Each element is one chain of fused multiply-adds in the order of the inner index, so
//! neither tiling nor threads nor the CPU can change its bits, as they do in a BLAS.

use std::cell::RefCell;

use ndarray::{ArrayView2, ArrayViewMut2, Axis, Zip};

use crate::vectorised;

/// The block of sums that stays in registers: twelve vectors of four.
const ROWS: usize = 6;
const COLUMNS: usize = 8;
/// The side of the tiles that stay in the cache.
const TILE: usize = 264;
/// Products with fewer multiply-adds are not worth a second thread.
const PARALLEL_FROM: usize = 1 << 21;

type Panels<const N: usize> = Vec<[f64; N]>;

thread_local! {
    /// Kept between products, since fresh pages would cost as much as a small product does.
    static PANELS: RefCell<(Panels<ROWS>, Panels<COLUMNS>)> = RefCell::default();
}

/// Adds `a @ b` to `out`.
pub fn matmul<T: Copy + Into<f64> + Sync>(a: ArrayView2<T>, b: ArrayView2<T>, mut out: ArrayViewMut2<f64>) {
    let ((rows, columns), depth) = (out.dim(), a.ncols());
    let work = out.len().saturating_mul(depth);
    let is_thin = rows.min(columns) < 3;
    if rows.max(columns) > TILE && (work >= PARALLEL_FROM || !is_thin) {
        let axis = Axis(usize::from(columns > rows));
        let middle = (rows.max(columns) / 2).next_multiple_of(ROWS * COLUMNS / 2);
        let (first, second) = out.split_at(axis, middle);
        let (a, b) = if columns > rows {
            ((a, a), b.split_at(axis, middle))
        } else {
            (a.split_at(axis, middle), (b, b))
        };
        if work < PARALLEL_FROM {
            matmul(a.0, b.0, first);
            matmul(a.1, b.1, second);
        } else {
            rayon::join(|| matmul(a.0, b.0, first), || matmul(a.1, b.1, second));
        }
    } else if is_thin || work < 512 || out.strides()[1] != 1 {
        direct(a, b, out);
    } else {
        let mut rows: Vec<&mut [f64]> =
            out.rows_mut().into_iter().filter_map(|row| row.into_slice()).collect();
        PANELS.with_borrow_mut(|(left, right)| {
            for (a, b) in a.axis_chunks_iter(Axis(1), TILE).zip(b.axis_chunks_iter(Axis(0), TILE)) {
                pack(a.t(), left);
                pack(b, right);
                multiply_packed(left, right, a.ncols(), &mut rows);
            }
        });
    }
}

/// Adds `a @ b` to `out`, wrapping.
pub fn matmul_integers(a: ArrayView2<i64>, b: ArrayView2<i64>, mut out: ArrayViewMut2<i64>) {
    Zip::from(out.rows_mut()).and(a.rows()).par_for_each(|mut sums, factors| {
        for (&factor, row) in factors.iter().zip(b.rows()) {
            sums.zip_mut_with(&row, |sum, value| *sum = sum.wrapping_add(factor.wrapping_mul(*value)));
        }
    });
}

/// For products in which packing would cost more than it saves.
fn direct<T: Copy + Into<f64>>(a: ArrayView2<T>, b: ArrayView2<T>, mut out: ArrayViewMut2<f64>) {
    let along_rows = b.ncols() >= COLUMNS && b.strides()[1] == 1 && out.strides()[1] == 1;
    vectorised(
        #[inline(always)]
        || {
            for (mut sums, factors) in out.rows_mut().into_iter().zip(a.rows()) {
                if along_rows && let Some(sums) = sums.as_slice_mut() {
                    for (&factor, row) in factors.iter().zip(b.rows()) {
                        for (sum, &value) in sums.iter_mut().zip(row.to_slice().unwrap_or_default()) {
                            *sum = factor.into().mul_add(value.into(), *sum);
                        }
                    }
                    continue;
                }
                for (sum, column) in sums.iter_mut().zip(b.columns()) {
                    let mut total = *sum;
                    for step in 0..factors.len() {
                        total = factors[step].into().mul_add(column[step].into(), total);
                    }
                    *sum = total;
                }
            }
        },
    );
}

/// Lays the matrix out as panels of `N` columns, each panel row after row, padded with zeros.
fn pack<T: Copy + Into<f64>, const N: usize>(matrix: ArrayView2<T>, panels: &mut Panels<N>) {
    let depth = matrix.nrows();
    panels.clear();
    panels.resize(matrix.ncols().div_ceil(N) * depth, [0.0; N]);
    if matrix.strides()[1] == 1 {
        for (step, row) in matrix.rows().into_iter().enumerate() {
            let (whole, rest) = row.to_slice().unwrap_or_default().as_chunks::<N>();
            for (panel, values) in whole.iter().enumerate() {
                panels[panel * depth + step] = values.map(Into::into);
            }
            for (lane, &value) in rest.iter().enumerate() {
                panels[whole.len() * depth + step][lane] = value.into();
            }
        }
    } else {
        for (index, column) in matrix.columns().into_iter().enumerate() {
            for (step, lanes) in panels[index / N * depth..][..depth].iter_mut().enumerate() {
                lanes[index % N] = column[step].into();
            }
        }
    }
}

fn multiply_packed(left: &[[f64; ROWS]], right: &[[f64; COLUMNS]], depth: usize, out: &mut [&mut [f64]]) {
    for (right, first) in right.chunks(depth).zip((0..).step_by(COLUMNS)) {
        for (left, rows) in left.chunks(depth).zip(out.chunks_mut(ROWS)) {
            let mut sums = [[0.0; COLUMNS]; ROWS];
            sums.iter_mut().zip(&*rows).for_each(|(sums, row)| copy_lanes(&row[first..], sums));
            accumulate(left, right, &mut sums);
            sums.iter().zip(rows).for_each(|(sums, row)| copy_lanes(sums, &mut row[first..]));
        }
    }
}

/// Copies one row of a block, which is shorter at the edge of the matrix.
#[inline(always)]
fn copy_lanes(from: &[f64], to: &mut [f64]) {
    match (from.first_chunk::<COLUMNS>(), to.first_chunk_mut()) {
        (Some(from), Some(to)) => *to = *from,
        _ => to.iter_mut().zip(from).for_each(|(to, from)| *to = *from),
    }
}

#[inline(never)]
fn accumulate(left: &[[f64; ROWS]], right: &[[f64; COLUMNS]], sums: &mut [[f64; COLUMNS]; ROWS]) {
    vectorised(
        #[inline(always)]
        || {
            let mut held = *sums;
            for (left, right) in left.iter().zip(right) {
                for row in 0..ROWS {
                    for column in 0..COLUMNS {
                        held[row][column] = left[row].mul_add(right[column], held[row][column]);
                    }
                }
            }
            *sums = held;
        },
    );
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;
    use crate::random::Stream;

    #[test]
    fn every_path_gives_the_bits_of_the_plain_loop() {
        let random = |rows, columns| {
            Array2::from_shape_fn((rows, columns), |(i, j)| Stream(i as u64).unit((rows * j) as u64) - 0.5)
        };
        for (m, k, n) in [(1, 9, 1), (2, 30, 40), (7, 300, 9), (270, 5, 13), (13, 600, 280), (4, 0, 4)] {
            let (a, b, transposed) = (random(m, k), random(k, n), random(n, k));
            for b in [b.view(), transposed.t()] {
                let mut out = Array2::zeros((m, n));
                matmul(a.view(), b, out.view_mut());
                let plain = |(i, j)| (0..k).fold(0.0, |sum, step| a[(i, step)].mul_add(b[(step, j)], sum));
                assert_eq!(out, Array2::from_shape_fn((m, n), plain));
            }
        }
    }
}
