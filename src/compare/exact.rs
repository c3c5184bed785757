//! `|actual - golden| <= atol + rtol * |golden|` with no rounding at all, for finite elements.

use super::scalar::{Scalar, is_inexact};

pub fn is_close(actual: Scalar, golden: Scalar, atol: f64, rtol: f64) -> bool {
    in_floats(actual, golden, atol, rtol).unwrap_or(false)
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
