//! Elementary functions without branches or tables, so that loops over them vectorise.
//!
//! They use only operations that IEEE 754 defines exactly, whereas the platform's maths library differs
//! between systems. Each is within three units in the last place of an `f64`.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI, FRAC_PI_2, LN_2, LOG2_E};

/// Adding this rounds a small number to an integer, which then stands in the low bits of the sum.
const ROUNDER: f64 = (3u64 << 51) as f64;
/// What `LN_2` lacks of ln 2.
const LN_2_TAIL: f64 = 2.319_046_813_846_299_6e-17;
/// What `FRAC_PI_2` lacks of pi / 2, in two parts.
const FRAC_PI_2_TAILS: [f64; 2] = [6.123_233_995_736_766e-17, -1.497_384_904_859_169_8e-33];
/// [`sin`] and [`cos`] are accurate up to this magnitude.
pub const LARGEST_ANGLE: f64 = 1e9;

/// The Taylor coefficients 1 / first!, sign / (first + step)!, and so on.
const fn taylor<const N: usize>(first: usize, step: usize, sign: f64) -> [f64; N] {
    let mut coefficients = [0.0; N];
    let (mut factorial, mut n, mut numerator, mut index) = (1.0, 1, 1.0, 0);
    while index < N {
        while n < first + index * step {
            n += 1;
            factorial *= n as f64;
        }
        coefficients[index] = numerator / factorial;
        numerator *= sign;
        index += 1;
    }
    coefficients
}

/// Even and odd terms are summed apart, which halves the chain of dependent operations.
#[inline(always)]
fn polynomial<const N: usize>(x: f64, coefficients: &[f64; N]) -> f64 {
    const { assert!(N.is_multiple_of(2)) };
    let (mut even, mut odd) = (coefficients[N - 2], coefficients[N - 1]);
    let mut index = N - 2;
    while index > 0 {
        index -= 2;
        even = even.mul_add(x * x, coefficients[index]);
        odd = odd.mul_add(x * x, coefficients[index + 1]);
    }
    odd.mul_add(x, even)
}

/// 2 to the power of a whole number from -1022 to 1023.
#[inline(always)]
fn power_of_two(exponent: f64) -> f64 {
    f64::from_bits((exponent + (ROUNDER + 1023.0)).to_bits() << 52)
}

/// `(k, p)` such that e^x = 2^k (1 + p).
#[inline(always)]
fn split_exponential(x: f64) -> (f64, f64) {
    let k = x.mul_add(LOG2_E, ROUNDER) - ROUNDER;
    let r = k.mul_add(-LN_2_TAIL, k.mul_add(-LN_2, x));
    (k, small_expm1(r))
}

/// For magnitudes up to half of ln 2.
#[inline(always)]
fn small_expm1(r: f64) -> f64 {
    (r * r).mul_add(polynomial(r, &const { taylor::<12>(2, 1, 1.0) }), r)
}

/// Two factors reach the subnormals and infinity, which one cannot.
#[inline(always)]
fn scaled(value: f64, exponent: f64) -> f64 {
    let half = exponent.mul_add(0.5, ROUNDER) - ROUNDER;
    value * power_of_two(half) * power_of_two(exponent - half)
}

#[inline(always)]
pub fn exp(x: f64) -> f64 {
    let (k, p) = split_exponential(x.clamp(-746.0, 710.0));
    scaled(1.0 + p, k)
}

#[inline(always)]
pub fn exp2(x: f64) -> f64 {
    let x = x.clamp(-1076.0, 1025.0);
    let k = (x + ROUNDER) - ROUNDER;
    scaled(1.0 + small_expm1((x - k) * LN_2), k)
}

#[inline(always)]
pub fn expm1(x: f64) -> f64 {
    let (k, p) = split_exponential(x.clamp(-40.0, 710.0));
    let value = if k > 60.0 { scaled(1.0 + p, k) } else { p.mul_add(power_of_two(k), power_of_two(k) - 1.0) };
    value.copysign(x)
}

#[inline(always)]
pub fn tanh(x: f64) -> f64 {
    let (k, p) = split_exponential((2.0 * x.abs()).clamp(0.0, 40.0));
    let grown = p.mul_add(power_of_two(k), power_of_two(k) - 1.0);
    (grown / (grown + 2.0)).copysign(x)
}

#[inline(always)]
pub fn sigmoid(x: f64) -> f64 {
    let small = exp(-x.abs());
    (if x < 0.0 { small } else { 1.0 }) / (1.0 + small)
}

/// `combine` gets `(k, f, c)` such that ln x = k ln 2 + f + c, where k is whole and c is small.
#[inline(always)]
fn logarithm(x: f64, combine: impl Fn(f64, f64, f64) -> f64) -> f64 {
    const SERIES: [f64; 10] = {
        let (mut series, mut index) = ([0.0; 10], 0);
        while index < 10 {
            series[index] = 2.0 / (2 * index + 3) as f64;
            index += 1;
        }
        series
    };
    let (normal, bias) = if x < f64::MIN_POSITIVE { (x * (1u64 << 54) as f64, 1077.0) } else { (x, 1023.0) };
    // x = 2^k (1 + f), with 1 + f between the square roots of 1/2 and 2.
    let shifted = normal.to_bits().wrapping_add(1f64.to_bits() - FRAC_1_SQRT_2.to_bits());
    let k = f64::from_bits(ROUNDER.to_bits() | shifted >> 52) - (ROUNDER + bias);
    let f = f64::from_bits((shifted & ((1 << 52) - 1)) + FRAC_1_SQRT_2.to_bits()) - 1.0;
    // log(1 + f) = 2 atanh(s), and 2s = f - sf.
    let s = f / (2.0 + f);
    let finite = combine(k, f, s * (s * s).mul_add(polynomial(s * s, &SERIES), -f));
    let special = if x == 0.0 { f64::NEG_INFINITY } else { x };
    let special = if x < 0.0 { f64::NAN } else { special };
    if x > 0.0 && x < f64::INFINITY { finite } else { special }
}

#[inline(always)]
pub fn log(x: f64) -> f64 {
    logarithm(x, |k, f, c| k.mul_add(LN_2, f + k.mul_add(LN_2_TAIL, c)))
}

#[inline(always)]
pub fn log2(x: f64) -> f64 {
    logarithm(x, |k, f, c| f.mul_add(LOG2_E, c * LOG2_E) + k)
}

#[inline(always)]
pub fn log1p(x: f64) -> f64 {
    let sum = 1.0 + x;
    // The second term makes up for what the sum lost.
    let lost = (x - (sum - 1.0)) / sum;
    (log(sum) + if lost.is_nan() { 0.0 } else { lost }).copysign(x)
}

/// C's `fmod`. The result is exact, so the quick way to it gives the same bits.
#[inline(always)]
pub fn fmod(a: f64, b: f64) -> f64 {
    let quotient = (a / b).abs().trunc();
    if quotient < ROUNDER && b.is_finite() {
        let rest = (-quotient).mul_add(b.abs(), a.abs());
        return if rest < 0.0 { rest + b.abs() } else { rest }.copysign(a);
    }
    libm::fmod(a, b)
}

/// The sine of `x` plus a number of right angles.
#[inline(always)]
fn turned_sine(x: f64, right_angles: u64) -> f64 {
    let rounded = x.mul_add(FRAC_2_PI, ROUNDER);
    let (k, quadrant) = (rounded - ROUNDER, rounded.to_bits().wrapping_add(right_angles));
    let r = k.mul_add(-FRAC_PI_2_TAILS[1], k.mul_add(-FRAC_PI_2_TAILS[0], k.mul_add(-FRAC_PI_2, x)));
    let square = r * r;
    let sine = (-r * square).mul_add(polynomial(square, &const { taylor::<8>(3, 2, -1.0) }), r);
    let cosine = (-square).mul_add(polynomial(square, &const { taylor::<8>(2, 2, -1.0) }), 1.0);
    let value = if quadrant & 1 == 0 { sine } else { cosine };
    f64::from_bits(value.to_bits() ^ (quadrant & 2) << 62)
}

#[inline(always)]
pub fn sin(x: f64) -> f64 {
    if x == 0.0 { x } else { turned_sine(x, 0) }
}

#[inline(always)]
pub fn cos(x: f64) -> f64 {
    turned_sine(x, 1)
}

/// The exact GELU. `erfc` keeps the small values of the negative tail, which `1 + erf` would lose.
pub fn gelu(x: f64) -> f64 {
    0.5 * x * libm::erfc(-x * FRAC_1_SQRT_2)
}

/// GELU's approximation by tanh, written with (1 + tanh u) / 2 = sigmoid 2u.
#[inline(always)]
pub fn gelu_tanh(x: f64) -> f64 {
    x * sigmoid(2.0 * FRAC_2_PI.sqrt() * (x + 0.044715 * x * x * x))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn agree_with_libm(x: f64) {
        let mut pairs = vec![(exp(x), libm::exp(x)), (tanh(x), libm::tanh(x)), (log(x), libm::log(x))];
        pairs.extend([
            (exp2(x), libm::exp2(x)),
            (expm1(x), libm::expm1(x)),
            (log2(x), libm::log2(x)),
            (log1p(x), libm::log1p(x)),
        ]);
        pairs.extend([0.1, -3.0, 1e-310].map(|divisor| (fmod(x, divisor), libm::fmod(x, divisor))));
        if x.abs() <= LARGEST_ANGLE {
            pairs.extend([(sin(x), libm::sin(x)), (cos(x), libm::cos(x))]);
        }
        for (index, (ours, theirs)) in pairs.into_iter().enumerate() {
            let close = ours.to_bits().abs_diff(theirs.to_bits()) <= 3 || ours.is_nan() && theirs.is_nan();
            assert!(close, "function {index} of {x:e}: {ours:e}, not {theirs:e}");
        }
    }

    #[test]
    fn special_values_agree_with_libm() {
        for x in
            [0.0, 5e-324, 1.0, FRAC_PI_2, 709.78, 709.79, 745.1, 745.2, f64::MAX, f64::INFINITY, f64::NAN]
        {
            agree_with_libm(x);
            agree_with_libm(-x);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 20_000,
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn values_of_every_size_agree_with_libm(fraction in -1.0..1.0, exponent in -12..32, any: f64) {
            agree_with_libm(libm::ldexp(fraction, exponent));
            agree_with_libm(any);
        }
    }
}
