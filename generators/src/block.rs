//! A block store into pitched surfaces.

use ndarray::{ArrayView3, ArrayViewMut3, Slice, s};

/// Stores each block with its first element at column `x` and row `y` of its surface. Elements that fall
/// outside the surface's rows, or outside its first `width` columns, are dropped.
///
/// `surfaces` is `[count, height, pitch]` and `blocks` is `[count, rows, columns]`.
pub fn block_store<T: Copy>(
    mut surfaces: ArrayViewMut3<T>,
    blocks: ArrayView3<T>,
    x: i64,
    y: i64,
    width: usize,
) {
    let ((_, height, pitch), (_, rows, columns)) = (surfaces.dim(), blocks.dim());
    let (to_rows, from_rows) = overlap(y, rows, height);
    let (to_columns, from_columns) = overlap(x, columns, width.min(pitch));
    surfaces.slice_mut(s![.., to_rows, to_columns]).assign(&blocks.slice(s![.., from_rows, from_columns]));
}

/// Where `len` elements placed at `at` meet `0..limit`: in the surface, and in the block.
fn overlap(at: i64, len: usize, limit: usize) -> (Slice, Slice) {
    let at = at.clamp(-(len as i64), limit as i64) as isize;
    let (start, end) = (at.max(0), (at + len as isize).min(limit as isize));
    ((start..end).into(), (start - at..end - at).into())
}
