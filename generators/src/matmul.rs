//! Matrix products. Each element is one chain of fused multiply-adds in the order of the inner index, so
//! neither tiling nor threads nor the CPU can change its bits, as they do in a BLAS.

use ndarray::{ArrayView2, ArrayViewMut2, Axis, Zip, s};

use crate::vectorised;

/// The block of sums that stays in registers: twelve vectors of four.
const ROWS: usize = 6;
const COLUMNS: usize = 8;
/// The side of the tiles that stay in the cache.
const TILE: usize = 264;
/// Products with fewer multiply-adds are not worth a second thread.
const PARALLEL_FROM: usize = 1 << 21;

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
    } else if is_thin || work < 512 {
        direct(a, b, out);
    } else {
        let (mut left, mut right) = (Vec::new(), Vec::new());
        for (a, b) in a.axis_chunks_iter(Axis(1), TILE).zip(b.axis_chunks_iter(Axis(0), TILE)) {
            pack(a.t(), &mut left);
            pack(b, &mut right);
            multiply_packed(&left, &right, a.ncols(), out.view_mut());
        }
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
fn pack<T: Copy + Into<f64>, const N: usize>(matrix: ArrayView2<T>, panels: &mut Vec<[f64; N]>) {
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

fn multiply_packed(
    left: &[[f64; ROWS]],
    right: &[[f64; COLUMNS]],
    depth: usize,
    mut out: ArrayViewMut2<f64>,
) {
    for (right, mut strip) in right.chunks(depth).zip(out.axis_chunks_iter_mut(Axis(1), COLUMNS)) {
        for (left, mut block) in left.chunks(depth).zip(strip.axis_chunks_iter_mut(Axis(0), ROWS)) {
            let mut sums = [[0.0; COLUMNS]; ROWS];
            let (rows, columns) = block.dim();
            ndarray::aview_mut2(&mut sums).slice_mut(s![..rows, ..columns]).assign(&block);
            accumulate(left, right, &mut sums);
            block.assign(&ndarray::aview2(&sums).slice(s![..rows, ..columns]));
        }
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
