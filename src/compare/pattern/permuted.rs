//! The pattern in which the right values are there in any other order.

use goldbin_generators::random::Stream;
use itertools::Itertools;
use rayon::prelude::*;

use super::Pattern;
use crate::compare::bitmap::Bitmap;
use crate::compare::column::{BLOCK, Column};
use crate::compare::judge::Judge;
use crate::compare::mismatch::Failure;
use crate::compare::scalar::{Scalar, component_dtype};
use crate::compare::sort::sorted_lanes;

pub fn permuted(failure: &Failure) -> Option<Pattern> {
    let Failure { judge, actual, survey, wrong, .. } = failure;
    let same_values = |only| fingerprint(actual, only) == fingerprint(&judge.golden, only);
    let holds = survey.count > 1
        && (survey.imbalance == 0 && same_values(Some(wrong))
            || swapped_within_tolerance(failure)
            // Within a tolerance some moved elements pass by luck, and the wrong ones alone then do not add up.
            || !judge.is_exact() && judge.mask.is_none() && same_values(None));
    holds.then_some(Pattern::Permuted)
}

/// A sum of 64-bit hashes, which no order changes. Sorting both sides would take ten times as long.
fn fingerprint(column: &Column, only: Option<&Bitmap>) -> u128 {
    let of_block = |scratch: &mut Vec<u8>, index: usize| {
        let range = index * BLOCK..column.len.min((index + 1) * BLOCK);
        let marks = only.map(|only| &only.words[range.start / 64..]);
        if only.is_some_and(|only| only.first_in(range.clone()).is_none()) {
            return 0;
        }
        let bytes = column.read(range, scratch);
        match column.dtype.unpacked_size() {
            1 => sum_of_hashes::<1>(bytes, marks),
            2 => sum_of_hashes::<2>(bytes, marks),
            4 => sum_of_hashes::<4>(bytes, marks),
            8 => sum_of_hashes::<8>(bytes, marks),
            _ => sum_of_hashes::<16>(bytes, marks),
        }
    };
    (0..column.len.div_ceil(BLOCK)).into_par_iter().with_min_len(BLOCK).map_init(Vec::new, of_block).sum()
}

fn sum_of_hashes<const SIZE: usize>(elements: &[u8], marks: Option<&[u64]>) -> u128 {
    let hash = |element: &[u8; SIZE]| {
        element.chunks(8).fold(0, |hash, part| {
            let mut word = [0; 8];
            word[..part.len()].copy_from_slice(part);
            Stream(hash).word(u64::from_le_bytes(word))
        })
    };
    let of_run = |(index, run): (usize, &[[u8; SIZE]])| {
        let marks = marks.map_or(u64::MAX, |marks| marks[index]);
        let marked = |(bit, element)| hash(element) * (marks >> bit & 1);
        run.iter().enumerate().map(marked).map(u128::from).sum::<u128>()
    };
    elements.as_chunks().0.chunks(64).enumerate().map(of_run).sum()
}

/// Whether the wrong elements, once sorted, match their sorted goldens.
fn swapped_within_tolerance(failure: &Failure) -> bool {
    /// Above this, values lie so close together that only equal ones show anything.
    const MOST_WRONG: usize = 1 << 16;
    let Failure { judge, actual, survey, wrong, .. } = failure;
    if judge.is_exact() || judge.atols.is_some() || survey.count > MOST_WRONG {
        return false;
    }
    let [found, golden] = [actual, &judge.golden].map(|column| {
        let mut bytes = Vec::with_capacity(survey.count * column.dtype.unpacked_size());
        column.gather(wrong.ones_in(0..wrong.len), &mut bytes);
        sorted(&Column::unpacked(column.dtype, bytes.into()))
    });
    // Sorted noise is close to the sorted golden too, if the tolerance is wide beside the gaps between values.
    let neighbours = (1..golden.len).filter(|&i| judge.limits.accept(golden.get(i - 1), golden.get(i)));
    let sorted_judge = Judge { golden: golden.clone(), mask: None, atols: None, limits: judge.limits };
    sorted_judge.accepts(&found) && neighbours.count() * 4 < golden.len
}

fn sorted(column: &Column) -> Column {
    if component_dtype(column.dtype) == column.dtype {
        return sorted_lanes(column, column.len);
    }
    let (mut bytes, values) = (Vec::new(), (0..column.len).map(|index| column.get(index)));
    values
        .sorted_by_key(|value| value.components().map(Scalar::ordinal))
        .for_each(|value| value.write(&mut bytes));
    Column::unpacked(column.dtype, bytes.into())
}
