//! The verdict rules, written for plainness and sharing no code with the comparator.

use num_bigint::BigInt;

use crate::array::{Class, Dtype};
use crate::tolerance::{Atol, Rule, Tolerance};

/// Every f64 is a whole number of 2^-1074.
const FRACTION_BITS: usize = 1074;

fn fixed(value: f64) -> BigInt {
    let (exponent, fraction) = (value.to_bits() >> 52 & 0x7ff, value.to_bits() & ((1 << 52) - 1));
    let magnitude = if exponent == 0 {
        BigInt::from(fraction)
    } else {
        BigInt::from(fraction | 1 << 52) << (exponent - 1)
    };
    if value < 0.0 { -magnitude } else { magnitude }
}

pub fn float(dtype: Dtype, bits: u64) -> f64 {
    match dtype {
        Dtype::F64 => f64::from_bits(bits),
        Dtype::F32 => f32::from_bits(bits as u32).into(),
        _ => dtype.minifloat().unwrap().decode(bits as u16),
    }
}

fn place(dtype: Dtype, bits: u64) -> i128 {
    let (bits, sign) = (i128::from(bits), 1 << (dtype.bits() - 1));
    match dtype.class() {
        Class::Signed if bits >= sign => bits - 2 * sign,
        Class::Float if bits >= sign => sign - bits,
        _ => bits,
    }
}

fn is_subnormal(dtype: Dtype, bits: u64) -> bool {
    let fraction_bits =
        dtype.minifloat().map_or(if dtype == Dtype::F32 { 23 } else { 52 }, |format| format.mantissa_bits);
    place(dtype, bits) != 0 && place(dtype, bits).abs() >> fraction_bits == 0
}

/// For real dtypes and every rule but the default.
pub fn matches(dtype: Dtype, tolerance: &Tolerance, index: usize, actual: u64, golden: u64) -> bool {
    let is_float = dtype.class() == Class::Float;
    let flushed = |tiny, zero| is_subnormal(dtype, tiny) && place(dtype, zero) == 0;
    if is_float && tolerance.flush_denormals && (flushed(actual, golden) || flushed(golden, actual)) {
        return true;
    } else if matches!(tolerance.rule, Rule::Bits) {
        return actual == golden;
    } else if is_float && !(float(dtype, actual).is_finite() && float(dtype, golden).is_finite()) {
        return actual == golden || float(dtype, actual).is_nan() && float(dtype, golden).is_nan();
    }
    let exact = |bits| {
        if is_float { fixed(float(dtype, bits)) } else { BigInt::from(place(dtype, bits)) << FRACTION_BITS }
    };
    let magnitude = |value: BigInt| BigInt::from(value.magnitude().clone());
    let within = |atol: &Atol, rtol: f64| {
        let atol = match atol {
            Atol::Uniform(value) => *value,
            Atol::PerElement(values) => values.as_slice()[index],
        };
        magnitude(exact(actual) - exact(golden)) << FRACTION_BITS
            <= (fixed(atol) << FRACTION_BITS) + fixed(rtol) * magnitude(exact(golden))
    };
    let steps = place(dtype, actual).abs_diff(place(dtype, golden));
    match &tolerance.rule {
        Rule::Close { atol, rtol } => within(atol, *rtol),
        Rule::Ulp { ulp, atol } => {
            steps <= u128::from(*ulp) || atol.as_ref().is_some_and(|atol| within(atol, 0.0))
        }
        _ => steps == 0,
    }
}
