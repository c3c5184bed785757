//! What an output holds before the run, chosen so that an element which the kernel leaves alone is wrong.

use std::ops::Range;

use rayon::prelude::*;

use super::block::Block;
use super::column::{BLOCK, CHUNK, Column, all_chunks, pieces};
use super::judge::Judge;
use super::scalar::{Scalar, component_dtype, is_inexact, mantissa_bits};
use super::vector::loops;
use crate::array::{Class, Contents, Dtype, Layout, Tensor};

const ODD_BITS: u64 = 0xa5a5_a5a5_a5a5_a5a5;

/// Values that a kernel is unlikely to produce, the best first. Zero comes last if at all: it would hide a
/// kernel that adds to its output without clearing it.
fn candidates(dtype: Dtype) -> impl Iterator<Item = Scalar> {
    let real = component_dtype(dtype);
    let all = u64::MAX >> (64 - real.bits());
    let sign = all / 2 + 1;
    let (unlikely, extremes) = if is_inexact(real) {
        let fraction = (1 << mantissa_bits(real)) - 1;
        // A quiet NaN with a payload, which tells it from a computed one; then a huge negative number.
        let nan = if real.bits() > 8 { all & !(fraction >> 1) | ODD_BITS & fraction } else { all };
        let huge = if real.bits() > 4 { 0xf5a5_a5a5_a5a5_a5a5 >> (64 - real.bits()) } else { 0x7 };
        ([nan, huge], [all & !fraction, (sign - 1) & !fraction])
    } else {
        let extremes = if real.class() == Class::Signed { [sign, sign - 1] } else { [all, 0] };
        ([ODD_BITS & all, !ODD_BITS & all], extremes)
    };
    // An odd multiplier visits every value of a dtype of up to 8 bits.
    let others = (1..=all.min(255)).map(move |step| step.wrapping_mul(0x9e37_79b9_7f4a_7c15) & all);
    let tries = if real.bits() <= 8 { 255 } else { 8 };
    let bits = unlikely.into_iter().chain(others.take(tries)).chain(extremes).chain([0]);
    bits.map(move |bits| Scalar { dtype, bits: [bits, if real == dtype { 0 } else { bits }] })
}

/// The compared elements of `range` at which `value` would pass.
fn passes_at(judge: &Judge, value: Scalar, range: Range<usize>) -> Box<dyn Iterator<Item = usize> + '_> {
    let golden = &judge.golden;
    if judge.is_exact() && (judge.limits.bits || !is_inexact(golden.dtype)) {
        return Box::new(golden.find(value, range).filter(|&index| judge.is_compared(index)));
    }
    let (is_nan, any_above) = (value.value().is_nan(), loops(golden.dtype).any_above);
    let (mut block, mut scratch, mut constant) = (Block::default(), Vec::new(), None);
    Box::new(pieces(range, BLOCK).flat_map(move |range| {
        if is_nan && !any_above(golden.read(range.clone(), &mut scratch), f64::INFINITY) {
            return Vec::new();
        }
        let constant = constant.get_or_insert_with(|| Column::constant(value, golden.len));
        block.score(judge, range.clone(), constant.read(range.clone(), &mut scratch));
        let scores = range.zip(&block.scores).take(if block.wrong == block.scores.len() { 0 } else { BLOCK });
        scores
            .filter(|(index, score)| score.is_sign_positive() && judge.is_compared(*index))
            .map(|(index, _)| index)
            .collect()
    }))
}

fn fails_everywhere(judge: &Judge, value: Scalar) -> bool {
    all_chunks(judge.len(), &|chunk| passes_at(judge, value, chunk).next().is_none())
}

/// For each element the first candidate that is wrong there, as unpacked bytes.
fn element_by_element(judge: &Judge) -> Option<Vec<u8>> {
    let candidates: Vec<Scalar> = candidates(judge.golden.dtype).collect();
    let (size, mut bytes) = (judge.golden.dtype.unpacked_size(), copies(candidates[0], judge.len()));
    let mend = |(number, chunk): (usize, &mut [u8])| {
        let (start, mut element) = (number * CHUNK, Vec::new());
        passes_at(judge, candidates[0], start..start + chunk.len() / size).try_for_each(|index| {
            element.clear();
            candidates[1..].iter().find(|&&value| !judge.matches(index, value))?.write(&mut element);
            chunk[(index - start) * size..][..size].copy_from_slice(&element);
            Some(())
        })
    };
    bytes.par_chunks_mut(CHUNK * size).enumerate().try_for_each(mend)?;
    Some(bytes)
}

/// `judges` has one for each part. In an `unordered` buffer an unwritten element may stand in for any other, so
/// only a value that matches none of them will do.
pub fn choose(layout: &Layout, judges: &[Judge], unordered: bool) -> Option<Contents> {
    let serving = |judge: &Judge| {
        candidates(judge.golden.dtype)
            .find(|&value| (unordered || value.bits[0] != 0) && fails_everywhere(judge, value))
    };
    let values: Vec<Option<Scalar>> = judges.iter().map(serving).collect();
    if let Some(values) = values.iter().copied().collect::<Option<Vec<_>>>() {
        return Some(repeated(layout, &values));
    } else if unordered {
        return None;
    }
    let bytes = judges.iter().zip(values).map(|(judge, value)| match value {
        Some(value) => Some(copies(value, judge.len())),
        None => element_by_element(judge),
    });
    Some(Contents::Bytes(assemble(layout, bytes.collect::<Option<_>>()?).bytes().clone()))
}

fn copies(value: Scalar, count: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    value.write(&mut bytes);
    bytes.repeat(count)
}

/// Joins the unpacked bytes of each part.
fn assemble(layout: &Layout, parts: Vec<Vec<u8>>) -> Tensor {
    let tensor = |((_, dtype, shape), bytes): ((_, Dtype, _), Vec<u8>)| {
        Tensor::from_unpacked(Layout { element: dtype.into(), shape }, bytes.into())
            .expect("a value for each element")
    };
    Tensor::from_parts(layout.clone(), &layout.parts().into_iter().zip(parts).map(tensor).collect::<Vec<_>>())
}

/// One value for each part, over and over.
fn repeated(layout: &Layout, values: &[Scalar]) -> Contents {
    let period =
        Layout { element: layout.element.clone(), shape: vec![8usize.div_ceil(layout.element.bits())] };
    let parts = period
        .parts()
        .into_iter()
        .zip(values)
        .map(|((_, _, shape), &value)| copies(value, shape.iter().product()));
    Contents::Repeated(assemble(&period, parts.collect()).bytes().to_vec())
}

/// Two poisons for a buffer with no golden to avoid. They differ in every element, so an element that holds
/// the first after one run and the second after another was not written.
pub fn blind_poisons(layout: &Layout) -> [Contents; 2] {
    [0, 1].map(|choice| {
        let values: Vec<Scalar> =
            layout.parts().iter().filter_map(|(_, dtype, _)| candidates(*dtype).nth(choice)).collect();
        repeated(layout, &values)
    })
}

/// The flat indices of the elements of `actual` (records, if any field is) that still equal `poison`, ascending.
pub fn still_poisoned(actual: &Tensor, poison: &Contents) -> Vec<usize> {
    let layout = actual.layout();
    let (mut found, mut scratch, mut poison_scratch) = (Vec::new(), Vec::new(), Vec::new());
    for part in 0..layout.parts().len() {
        let (actual, poison) = (Column::of(actual, part), Column::of_contents(layout, poison, part));
        let (size, width) = (actual.dtype.unpacked_size(), actual.len / layout.count().max(1));
        for range in pieces(0..actual.len, BLOCK) {
            let pairs = actual.read(range.clone(), &mut scratch).chunks_exact(size);
            let pairs = pairs.zip(poison.read(range.clone(), &mut poison_scratch).chunks_exact(size));
            found.extend(
                range.zip(pairs).filter(|(_, (a, b))| a[0] == b[0] && a == b).map(|(index, _)| index / width),
            );
        }
    }
    found.sort_unstable();
    found.dedup();
    found
}
