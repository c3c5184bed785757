//! Patterns in which each value is a simple function of its own golden.

use std::ops::Range;

use itertools::Itertools;

use super::Pattern;
use crate::array::{Dtype, Minifloat};
use crate::compare::advice::round;
use crate::compare::block::Block;
use crate::compare::column::{BLOCK, Column, all_chunks, pieces};
use crate::compare::judge::Judge;
use crate::compare::mismatch::Failure;
use crate::compare::scalar::{component_dtype, epsilon, is_inexact, mantissa_bits, smallest_normal};

/// A failure with any complex numbers taken apart into real ones.
struct Reals {
    judge: Judge,
    actual: Column,
    probes: Vec<usize>,
}

/// One element that is finite on both sides.
#[derive(Clone, Copy)]
struct Pair {
    actual: f64,
    golden: f64,
    difference: f64,
    /// The error that `atol` and `rtol` allow.
    bound: f64,
}

impl Reals {
    fn of(failure: &Failure) -> Option<Self> {
        let Failure { judge, actual, probes, .. } = failure;
        let real = component_dtype(actual.dtype);
        if failure.survey.measured() < failure.survey.count || real == Dtype::Bool {
            return None;
        } else if real == actual.dtype {
            return Some(Self { judge: (*judge).clone(), actual: (*actual).clone(), probes: probes.clone() });
        } else if judge.mask.is_some() || judge.atols.is_some() {
            return None;
        }
        let judge = Judge { golden: judge.golden.as_real(real)?, ..(*judge).clone() };
        let probes = probes.iter().flat_map(|index| [2 * index, 2 * index + 1]).collect();
        Some(Self { judge, actual: actual.as_real(real)?, probes })
    }

    fn probes(&self) -> Vec<Pair> {
        let pair = |&index: &usize| {
            let (actual, golden, limits) =
                (self.actual.get(index), self.judge.golden.get(index), self.judge.limits_at(index));
            let bound = limits.atol + limits.rtol * golden.value().abs();
            Pair {
                actual: actual.value(),
                golden: golden.value(),
                difference: actual.difference(golden),
                bound,
            }
        };
        self.probes.iter().map(pair).collect()
    }

    /// The relative and the absolute error that rounding and a limit in ulps add to a result.
    fn rounding(&self) -> (f64, f64) {
        let (dtype, ulp) = (self.actual.dtype, self.judge.limits.ulp as f64);
        if !is_inexact(dtype) {
            return (0.0, ulp);
        }
        let relative = (ulp + 1.0) * epsilon(dtype);
        (relative, relative * smallest_normal(dtype))
    }

    /// No wrong element is NaN or infinite, so such pairs already match and are passed over.
    fn holds(&self, fits: impl Fn(Pair) -> bool + Sync) -> bool {
        let block_fits = |block: &Block, range: Range<usize>| {
            let (decoded, len) = (&block.decoded, range.len());
            let (actual, golden) = (&decoded.actual[..len], &decoded.golden[..len]);
            let (difference, bound) = (&decoded.difference[..len], &block.bounds[..len]);
            let fits = |i: usize| {
                let pair =
                    Pair { actual: actual[i], golden: golden[i], difference: difference[i], bound: bound[i] };
                fits(pair) | !pair.golden.is_finite()
            };
            (0..len).fold(true, |all, i| all & fits(i))
                || (0..len).all(|i| fits(i) || !self.judge.is_compared(range.start + i))
        };
        all_chunks(self.actual.len, &|chunk| {
            let (mut block, mut scratch) = (Block::default(), Vec::new());
            pieces(chunk, BLOCK).all(|range| {
                block.decode(&self.judge, range.clone(), self.actual.read(range.clone(), &mut scratch));
                block_fits(&block, range)
            })
        })
    }

    /// The roundest number near `estimate` for which `fits` holds everywhere.
    fn fit(&self, estimate: f64, fits: impl Fn(f64, Pair) -> bool + Sync) -> Option<f64> {
        let probes = self.probes();
        let fits_probes = |guess: &f64| guess.is_finite() && probes.iter().all(|&pair| fits(*guess, pair));
        // The estimate comes from one element, so the others may be twice their tolerance from it.
        let guesses = [1, 2, 3, 4, 5, 6, 7, 9, 17].into_iter().map(|digits| round(estimate, digits)).dedup();
        guesses.filter(fits_probes).take(3).find(|&guess| self.holds(|pair| fits(guess, pair)))
    }
}

/// A fit counts only if the error that it explains is this many times what it leaves unexplained.
const CLEARLY: f64 = 4.0;

pub fn scaled(failure: &Failure) -> Option<Pattern> {
    let reals = Reals::of(failure)?;
    let (relative, absolute) = reals.rounding();
    // Integers are multiplied in f64 here, and a kernel may round a product that is not whole either way.
    let (relative, is_integer) = (relative.max(f64::EPSILON), reals.actual.dtype.is_integer());
    let slack = move |by: f64, pair: Pair| {
        let truncation = if is_integer && by != by as i64 as f64 { 0.999 } else { 0.0 };
        by.abs() * pair.bound + relative * pair.actual.abs() + absolute + truncation
    };
    let largest = reals.probes().into_iter().max_by(|a, b| a.golden.abs().total_cmp(&b.golden.abs()))?;
    let estimate = largest.actual / largest.golden;
    if estimate == 0.0 || largest.difference.abs() < CLEARLY * slack(estimate, largest) {
        return None;
    }
    let by = reals.fit(estimate, |by, pair| (pair.actual - by * pair.golden).abs() <= slack(by, pair))?;
    Some(Pattern::Scaled { by })
}

pub fn offset(failure: &Failure) -> Option<Pattern> {
    let reals = Reals::of(failure)?;
    let (relative, absolute) = reals.rounding();
    let slack = move |pair: Pair| pair.bound + relative * (pair.actual.abs() + pair.golden.abs()) + absolute;
    let surest = reals.probes().into_iter().min_by(|&a, &b| slack(a).total_cmp(&slack(b)))?;
    let dtype = reals.actual.dtype;
    // An integer that wraps is still offset.
    let wrap = if dtype.is_integer() && dtype.bits() < 64 { (1u64 << dtype.bits()) as f64 } else { 0.0 };
    let wrapped = surest.difference.abs() > wrap / 2.0;
    let estimate = surest.difference - if wrapped { wrap.copysign(surest.difference) } else { 0.0 };
    if estimate.abs() <= CLEARLY * slack(surest)
        || dtype.is_integer() && estimate.abs() >= (1u64 << 53) as f64
    {
        return None;
    }
    let by = reals.fit(estimate, |by, pair| {
        let rest = (pair.difference - by).abs();
        (rest <= slack(pair)) | (rest == wrap)
    })?;
    Some(Pattern::Offset { by })
}

/// Small errors alone could be any noise, so the values must also have no more bits than the narrower format.
pub fn precision(failure: &Failure) -> Option<Pattern> {
    /// Each format's name, fraction bits and smallest normal number.
    const FORMATS: [(&str, u32, f64); 4] = [
        ("bf16", 7, f32::MIN_POSITIVE as f64),
        ("f16", 10, 6.103515625e-5),
        ("tf32", 10, f32::MIN_POSITIVE as f64),
        ("f32", 23, f32::MIN_POSITIVE as f64),
    ];
    /// A few operations in the format, each rounded.
    const STEPS: f64 = 4.0;
    let reals = Reals::of(failure).filter(|reals| is_inexact(reals.actual.dtype))?;
    let probes = reals.probes();
    let narrower = FORMATS.into_iter().filter(|(_, bits, _)| *bits < mantissa_bits(reals.actual.dtype));
    let (format, ..) = narrower.into_iter().find(|&(name, bits, smallest)| {
        let (is_f16, error) = (name == "f16", STEPS / f64::from(1u32 << bits));
        let fits_format = move |value: f64| match is_f16 {
            true => Minifloat::F16.decode(Minifloat::F16.encode(value)) == value,
            false => value.to_bits() << (12 + bits) == 0,
        };
        let fits = move |pair: Pair| {
            fits_format(pair.actual)
                & (pair.difference.abs() <= pair.bound + error * (pair.golden.abs() + smallest))
        };
        // One value could fit by chance, unless the format is much narrower.
        let evidence =
            probes.iter().filter(|pair| !fits_format(pair.golden) && pair.actual != 0.0).count() as u32;
        evidence * (mantissa_bits(reals.actual.dtype) - bits) >= 12
            && probes.iter().all(|&pair| fits(pair))
            && reals.holds(fits)
    })?;
    Some(Pattern::Precision { format: format.to_owned() })
}
