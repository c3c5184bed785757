//! Patterns in which the right values, or their bytes, are in the wrong places.

use std::ops::Range;

use itertools::Itertools;

use super::{FEWEST_FOR_A_RULE, Pattern, strides};
use crate::compare::block::Block;
use crate::compare::column::{BLOCK, all_chunks, pieces};
use crate::compare::judge::Judge;
use crate::compare::mismatch::Failure;
use crate::compare::scalar::{Scalar, component_dtype};

/// Whether the golden is matched by what `fetch` appends for each chunk of it.
fn holds(judge: &Judge, fetch: &(dyn Fn(Range<usize>, &mut Vec<u8>) + Sync)) -> bool {
    let size = judge.golden.dtype.unpacked_size();
    all_chunks(judge.len(), &|chunk| {
        let (mut block, mut bytes) = (Block::default(), Vec::with_capacity(chunk.len() * size));
        fetch(chunk.clone(), &mut bytes);
        let mut blocks = pieces(chunk, BLOCK).zip(bytes.chunks(BLOCK * size));
        blocks.all(|(range, bytes)| !block.examine(judge, range, bytes, 1.0) || block.wrong == 0)
    })
}

/// Splits `range` wherever a multiple of `length` falls within it.
fn runs(range: Range<usize>, length: usize) -> impl Iterator<Item = Range<usize>> {
    (range.start / length..range.end.div_ceil(length))
        .map(move |run| range.start.max(run * length)..range.end.min((run + 1) * length))
}

pub fn transposed(failure: &Failure) -> Option<Pattern> {
    let (shape, rank) = (failure.shape, failure.shape.len());
    if let [len] = *shape {
        return flat_matrix(failure, len);
    }
    // Up to four axes are tried in every order, and of more only the last two are swapped.
    let free = if rank <= 4 { rank } else { 2 };
    let orders =
        (rank - free..rank).permutations(free).skip(1).map(|last| (0..rank - free).chain(last).collect_vec());
    orders.into_iter().find_map(|axes| {
        // Either the kernel wrote the transpose, or it took the golden's order for that of a transpose.
        let mut other_view = vec![0; rank];
        axes.iter().zip(shape).for_each(|(&axis, &size)| other_view[axis] = size);
        let shape = [shape.to_vec(), other_view]
            .into_iter()
            .dedup()
            .find(|view| is_transpose(failure, view, &axes))?;
        Some(Pattern::Transposed { shape, axes })
    })
}

/// A vector may be a matrix of any shape. With so many shapes to try, a few wrong elements prove nothing.
fn flat_matrix(failure: &Failure, len: usize) -> Option<Pattern> {
    const FEWEST_WRONG: usize = 8;
    let longest_side = if failure.survey.count >= FEWEST_WRONG { len.isqrt() } else { 0 };
    let sides = (2..=longest_side).filter(|&side| len.is_multiple_of(side));
    let mut shapes = sides.flat_map(|side| [[side, len / side], [len / side, side]]);
    let shape = shapes.find(|shape| is_transpose(failure, shape, &[1, 0]))?;
    Some(Pattern::Transposed { shape: shape.to_vec(), axes: vec![1, 0] })
}

fn is_transpose(failure: &Failure, view: &[usize], axes: &[usize]) -> bool {
    let mut steps = vec![0; view.len()];
    let transposed_shape = axes.iter().map(|&axis| view[axis]).collect_vec();
    axes.iter().zip(strides(&transposed_shape)).for_each(|(&axis, stride)| steps[axis] = stride);
    let moved_to = |index: usize| {
        let step = |(place, rest): (usize, usize), (size, step): (&usize, &usize)| {
            (place + rest % size * step, rest / size)
        };
        view.iter().zip(&steps).rev().fold((0, index), step).0
    };
    let Failure { judge, actual, .. } = failure;
    let (row, step) = (view[view.len() - 1], steps[view.len() - 1]);
    failure.probes.iter().all(|&index| judge.matches(index, actual.get(moved_to(index))))
        && holds(judge, &|range, bytes| {
            // Neighbouring rows come from the same cache lines, so they are gathered a few columns at a time.
            const COLUMNS: usize = 8;
            let (size, mut tile) = (actual.dtype.unpacked_size(), Vec::new());
            let rows = runs(range.clone(), row).map(|run| (moved_to(run.start), run)).collect_vec();
            bytes.resize(range.len() * size, 0);
            for first in (0..row.min(range.len())).step_by(COLUMNS) {
                for (source, run) in rows.iter().filter(|(_, run)| first < run.len()) {
                    tile.clear();
                    actual.gather(
                        (first..run.len().min(first + COLUMNS)).map(|i| source + i * step),
                        &mut tile,
                    );
                    bytes[(run.start - range.start + first) * size..][..tile.len()].copy_from_slice(&tile);
                }
            }
        })
}

/// A move by `by` elements within each run of `span`. What moves in at the edge may be anything.
#[derive(Clone, Copy)]
struct Shift {
    by: isize,
    span: usize,
}

impl Shift {
    /// Where the element that lands on `index` comes from.
    fn source(self, index: usize) -> Option<usize> {
        let within = (index % self.span).checked_add_signed(-self.by).filter(|&within| within < self.span)?;
        Some(index - index % self.span + within)
    }

    /// A shift must explain the errors, and not merely put them at the edge.
    fn explains_probes(self, failure: &Failure) -> bool {
        let mut explained = 0;
        for &index in &failure.probes {
            match self.source(index).filter(|&source| failure.judge.is_compared(source)) {
                Some(source) if !failure.judge.matches(source, failure.actual.get(index)) => return false,
                Some(_) => explained += 1,
                None => {}
            }
        }
        explained >= FEWEST_FOR_A_RULE.max(failure.probes.len() / 3)
    }

    fn holds(self, failure: &Failure) -> bool {
        let Failure { judge, actual, .. } = failure;
        holds(judge, &|range, bytes| {
            let mut scratch = Vec::new();
            for run in runs(range, self.span) {
                let base = run.start - run.start % self.span;
                let start = (base + (-self.by).max(0) as usize).clamp(run.start, run.end);
                let end = (base + self.span - self.by.max(0) as usize).clamp(start, run.end);
                bytes.extend_from_slice(judge.golden.read(run.start..start, &mut scratch));
                if start < end {
                    let moved = start.wrapping_add_signed(self.by)..end.wrapping_add_signed(self.by);
                    bytes.extend_from_slice(actual.read(moved, &mut scratch));
                }
                bytes.extend_from_slice(judge.golden.read(end..run.end, &mut scratch));
            }
        })
    }
}

pub fn shifted(failure: &Failure) -> Option<Pattern> {
    /// Shifts up to this are all tried. Longer ones are found only where the values are exactly right.
    const NEAR: usize = 256;
    /// Repetitive data can fit many shifts at the probes, and each then costs a pass.
    const FULL_CHECKS: usize = 8;
    let (len, shape) = (failure.actual.len, failure.shape);
    let near = |size: usize| (1..=NEAR.min(size / 2) as isize).flat_map(|by| [by, -by]);
    let middle = failure.probes[failure.probes.len() / 2];
    let far = std::iter::once(()).flat_map(|()| {
        let same_bits =
            failure.judge.golden.find(failure.actual.get(middle), 0..if len > 2 * NEAR { len } else { 0 });
        same_bits
            .take(NEAR)
            .map(|source| middle as isize - source as isize)
            .filter(|by| by.unsigned_abs() <= len / 2)
    });
    let flat = |by| (Shift { by, span: len }, by, None);
    let long_axes =
        shape.iter().zip(strides(shape)).enumerate().filter(|(_, (size, _))| (2..len).contains(*size));
    let along_axes = long_axes.flat_map(|(axis, (&size, stride))| {
        near(size).map(move |by| (Shift { by: by * stride as isize, span: size * stride }, by, Some(axis)))
    });
    let guesses = near(len).map(flat).chain(along_axes).chain(far.map(flat));
    let mut likely = guesses.filter(|(shift, ..)| shift.explains_probes(failure)).take(FULL_CHECKS);
    let (_, by, axis) = likely.find(|(shift, ..)| shift.holds(failure))?;
    // A flat shift by whole rows is better told as one along the first axis.
    let row = (len / shape[0]) as isize;
    let (by, axis) =
        if axis.is_none() && row > 1 && by % row == 0 { (by / row, Some(0)) } else { (by, axis) };
    Some(Pattern::Shifted { by: by as i64, axis })
}

pub fn byte_order(failure: &Failure) -> Option<Pattern> {
    let Failure { judge, actual, .. } = failure;
    let size = component_dtype(actual.dtype).unpacked_size();
    let swapped = |index: usize| {
        let value = actual.get(index);
        Scalar { bits: value.bits.map(|bits| bits.swap_bytes() >> (64 - 8 * size)), ..value }
    };
    let holds = size > 1
        && failure.probes.iter().all(|&index| judge.matches(index, swapped(index)))
        && holds(judge, &|range, bytes| {
            bytes.extend_from_slice(actual.read(range, &mut Vec::new()));
            bytes.chunks_exact_mut(size).for_each(<[u8]>::reverse);
        });
    holds.then_some(Pattern::ByteOrder)
}
