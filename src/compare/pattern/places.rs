//! Patterns in where the wrong elements lie, whatever they hold.

use std::ops::Range;

use super::{FEWEST_FOR_A_RULE, Pattern, strides};
use crate::compare::bitmap::Bitmap;
use crate::compare::mismatch::Failure;

/// Whether `places` that hold every wrong element say something: most of them are wrong (some may be right by
/// luck), and noise as dense would hardly have spared all the others.
fn is_telling(failure: &Failure, places: usize) -> bool {
    let (wrong, spared) = (failure.survey.count, failure.compared.saturating_sub(places));
    if wrong * 4 < places * 3 || spared < 2 {
        return false;
    }
    let right_by_chance = (places - wrong + 1) as f64 / (places + 2) as f64;
    right_by_chance.powf(spared as f64) < 0.01
}

pub fn region(failure: &Failure) -> Option<Pattern> {
    if failure.survey.count < 2 || failure.survey.count == failure.compared {
        return None;
    }
    let axes = failure.shape.iter().zip(strides(failure.shape));
    let extents: Vec<_> =
        axes.map(|(&size, stride)| extent(&failure.wrong, size, stride)).collect::<Option<_>>()?;
    let (start, end) = extents.iter().map(|extent| (extent.start, extent.end)).unzip();
    is_telling(failure, extents.iter().map(Range::len).product()).then_some(Pattern::Region { start, end })
}

/// The coordinates along one axis between which the wrong elements lie.
fn extent(wrong: &Bitmap, size: usize, stride: usize) -> Option<Range<usize>> {
    let (mut extent, mut next): (Option<Range<usize>>, _) = (None, wrong.first_from(0));
    while let Some(index) = next {
        let (run, at) = (index / stride / size, index / stride % size);
        let (run_start, known) = (run * size * stride, extent.unwrap_or(at..at));
        let last = wrong.last_in(index..run_start + size * stride)? / stride % size;
        extent = Some(known.start.min(at)..known.end.max(last + 1));
        next = wrong.first_from(run_start + size * stride).filter(|_| extent != Some(0..size));
    }
    extent
}

pub fn strided(failure: &Failure) -> Option<Pattern> {
    let len = failure.wrong.len;
    let axes = failure.shape.iter().zip(strides(failure.shape)).enumerate();
    let axes =
        axes.filter(|(_, (size, _))| **size < len).map(|(axis, (&size, stride))| (Some(axis), size, stride));
    [(None, len, 1)].into_iter().chain(axes).find_map(|(axis, size, stride)| {
        let (every, first) = spacing(failure, size, stride)?;
        let places = (size - first).div_ceil(every);
        (places >= FEWEST_FOR_A_RULE && is_telling(failure, places * (len / size)))
            .then_some(Pattern::Strided { every, first, axis })
    })
}

/// The largest step above 1 that leads to the coordinate of every wrong element, and where it starts.
fn spacing(failure: &Failure, size: usize, stride: usize) -> Option<(usize, usize)> {
    let at = |index: usize| index / stride % size;
    let origin = at(failure.probes[0]);
    let next = |index: &usize| failure.wrong.first_from((index / stride + 1) * stride);
    let mut every = 0;
    for index in failure.probes.iter().copied().chain(std::iter::successors(Some(failure.probes[0]), next)) {
        let mut distance = at(index).abs_diff(origin);
        while every != 0 {
            (distance, every) = (every, distance % every);
        }
        every = distance;
        if every == 1 {
            return None;
        }
    }
    (every > 1).then(|| (every, origin % every))
}
