//! `|actual - golden| <= atol + rtol * |golden|` with no rounding at all, for finite elements.

use num_bigint::BigInt;
use num_traits::Float;

use super::scalar::{Scalar, is_inexact};

pub fn is_close(actual: Scalar, golden: Scalar, atol: f64, rtol: f64) -> bool {
    in_floats(actual, golden, atol, rtol).unwrap_or_else(|| in_integers(actual, golden, atol, rtol))
}

/// The answer if f64 gives it without rounding, as for most ties. It spares whole buffers of them the slow way.
fn in_floats(actual: Scalar, golden: Scalar, atol: f64, rtol: f64) -> Option<bool> {
    let is_exact = |x: Scalar| !x.is_complex() && (is_inexact(x.dtype) || x.value() as i128 == x.ordinal());
    let sum = |a: f64, b: f64| Some(a + b).filter(|sum| sum - a == b && sum - b == a);
    let magnitude = golden.value().abs();
    let product = rtol * magnitude;
    // Near underflow, a fused multiply-add no longer gives the product's error.
    let exact_product =
        rtol == 0.0 || magnitude == 0.0 || product > 1e-280 && rtol.mul_add(magnitude, -product) == 0.0;
    if !(is_exact(actual) && is_exact(golden) && exact_product) {
        return None;
    }
    Some(sum(actual.value(), -golden.value())?.abs() <= sum(atol, product)?)
}

/// A number as an integer and a power of two.
fn split(value: f64) -> (i128, i32) {
    let (mantissa, exponent, sign) = value.integer_decode();
    if mantissa == 0 { (0, 0) } else { (i128::from(mantissa) * i128::from(sign), exponent.into()) }
}

/// Squares take the place of the square roots in complex magnitudes, and real numbers go the same way.
fn in_integers(actual: Scalar, golden: Scalar, atol: f64, rtol: f64) -> bool {
    let component = |x: Scalar| if is_inexact(x.dtype) { split(x.value()) } else { (x.ordinal(), 0) };
    let ([a, b], [c, d]) = (actual.components().map(component), golden.components().map(component));
    let numbers = [a, b, c, d, split(atol), split(rtol)];
    let unit = numbers.iter().fold(0, |unit, &(_, exponent)| exponent.min(unit));
    let [a, b, c, d, atol, rtol] =
        numbers.map(|(integer, exponent)| BigInt::from(integer) << (exponent - unit));
    // `rtol * golden` counts in the square of the unit, so the other terms are brought to it.
    let gap_squared = ((a - &c).pow(2) + (b - &d).pow(2)) << (-2 * unit);
    let atol_squared = atol.pow(2) << (-2 * unit);
    let relative_squared = rtol.pow(2) * (c.pow(2) + d.pow(2));
    let excess = gap_squared - &atol_squared - &relative_squared;
    excess <= BigInt::ZERO || excess.pow(2) <= (atol_squared * relative_squared) << 2
}
