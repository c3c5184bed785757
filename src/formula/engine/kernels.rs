//! The elementwise operations on words. Names without a prefix are for floats, `INT_` ones for every integer,
//! and `UINT_` ones replace those where the top bit of a word is not a sign.

use goldbin_generators::{hash_table, maths, ordering};

use super::kernel::{FromWord, IntoWord, Kernel, kernels};
use crate::array::Minifloat;

const SIGN: u64 = 1 << 63;
const TWO_TO_63: f64 = SIGN as f64;
/// The sum of this and a small integer has that integer in its low bits.
const ROUNDER: f64 = (3u64 << 51) as f64;

kernels! {
    SAME = |a: u64| a;
    SELECT = |condition: u64, a: u64, b: u64| if condition != 0 { a } else { b };

    ADD = |a: f64, b: f64| a + b;
    SUBTRACT = |a: f64, b: f64| a - b;
    MULTIPLY = |a: f64, b: f64| a * b;
    DIVIDE = |a: f64, b: f64| a / b;
    FLOOR_DIVIDE = |a: f64, b: f64| float_divmod(a, b).0;
    REMAINDER = |a: f64, b: f64| float_divmod(a, b).1;
    FMOD = |a: f64, b: f64| maths::fmod(a, b);
    POWER = |a: f64, b: f64| libm::pow(a, b);
    CUBE = |a: f64| a * a * a;
    MINIMUM = |a: f64, b: f64| if a < b || a.is_nan() { a } else { b };
    MAXIMUM = |a: f64, b: f64| if a > b || a.is_nan() { a } else { b };
    CLAMP = |a: f64, low: f64, high: f64| if a < low { low } else if a > high { high } else { a }.to_bits();
    FMIN = |a: f64, b: f64| if a < b || b.is_nan() { a } else { b };
    FMAX = |a: f64, b: f64| if a > b || b.is_nan() { a } else { b };
    ARCTAN2 = |a: f64, b: f64| libm::atan2(a, b);
    HYPOT = |a: f64, b: f64| libm::hypot(a, b);
    COPYSIGN = |a: u64, b: u64| a & !SIGN | b & SIGN;
    LDEXP = |a: f64, b: i64| libm::ldexp(a, b.clamp(-9999, 9999) as i32);
    FRACTION = |a: f64| libm::frexp(a).0;
    EXPONENT = |a: f64| i64::from(libm::frexp(a).1);
    LOG_ADD_EXP = |a: f64, b: f64| log_add_exp(a, b);
    NEXT_F64 = |a: f64, b: f64| libm::nextafter(a, b);
    NEXT_F32 = |a: f64, b: f64| f64::from(libm::nextafterf(a as f32, b as f32));
    NEXT_F16 = |a: f64, b: f64| next_after(Minifloat::F16, a, b);
    NEXT_BF16 = |a: f64, b: f64| next_after(Minifloat::BF16, a, b);
    EQUAL = |a: f64, b: f64| a == b;
    NOT_EQUAL = |a: f64, b: f64| a != b;
    LESS = |a: f64, b: f64| a < b;
    LESS_EQUAL = |a: f64, b: f64| a <= b;

    NEGATIVE = |a: u64| a ^ SIGN;
    ABSOLUTE = |a: u64| a & !SIGN;
    SIGNUM = |a: f64| if a == 0.0 { 0.0 } else { a.signum() };
    SIGNBIT = |a: i64| a < 0;
    RINT = |a: f64| a.round_ties_even();
    FLOOR = |a: f64| a.floor();
    CEIL = |a: f64| a.ceil();
    TRUNC = |a: f64| a.trunc();
    IS_NAN = |a: f64| a.is_nan();
    IS_INFINITE = |a: f64| a.abs() == f64::INFINITY;
    IS_FINITE = |a: f64| a.abs() < f64::INFINITY;
    IS_NONZERO = |a: f64| a != 0.0;
    SQRT = |a: f64| a.sqrt();
    CBRT = |a: f64| libm::cbrt(a);
    EXP = |a: f64| maths::exp(a);
    EXP2 = |a: f64| maths::exp2(a);
    EXPM1 = |a: f64| maths::expm1(a);
    LOG = |a: f64| maths::log(a);
    LOG2 = |a: f64| maths::log2(a);
    LOG10 = |a: f64| libm::log10(a);
    LOG1P = |a: f64| maths::log1p(a);
    NEAR_SIN = |a: f64| maths::sin(a);
    NEAR_COS = |a: f64| maths::cos(a);
    ANY_SIN = |a: f64| if a.abs() <= maths::LARGEST_ANGLE { maths::sin(a) } else { libm::sin(a) };
    ANY_COS = |a: f64| if a.abs() <= maths::LARGEST_ANGLE { maths::cos(a) } else { libm::cos(a) };
    TAN = |a: f64| libm::tan(a);
    ARCSIN = |a: f64| libm::asin(a);
    ARCCOS = |a: f64| libm::acos(a);
    ARCTAN = |a: f64| libm::atan(a);
    SINH = |a: f64| libm::sinh(a);
    COSH = |a: f64| libm::cosh(a);
    TANH = |a: f64| maths::tanh(a);
    ERF = |a: f64| libm::erf(a);
    SIGMOID = |a: f64| maths::sigmoid(a);
    GELU = |a: f64| maths::gelu(a);
    GELU_TANH = |a: f64| maths::gelu_tanh(a);
    SORT_KEY = |a: f64| ordering::float_key(a);
    /// A sort key that keeps the sign of zero, so that the value can be had back.
    EXACT_KEY = |a: f64| if a == 0.0 && a.is_sign_negative() { !SIGN } else { ordering::float_key(a) };
    FROM_EXACT_KEY = |a: u64| f64::from_bits(if a & SIGN == 0 { !a } else { a ^ SIGN });

    INT_ADD = |a: u64, b: u64| a.wrapping_add(b);
    INT_SUBTRACT = |a: u64, b: u64| a.wrapping_sub(b);
    INT_MULTIPLY = |a: u64, b: u64| a.wrapping_mul(b);
    /// Right in the low 32 bits, and one instruction where a 64-bit product takes seven.
    NARROW_MULTIPLY = |a: u64, b: u64| u64::from(a as u32) * u64::from(b as u32);
    INT_FLOOR_DIVIDE = |a: i64, b: i64| integer_divmod(a, b).0;
    INT_REMAINDER = |a: i64, b: i64| integer_divmod(a, b).1;
    INT_FMOD = |a: i64, b: i64| a.checked_rem(b).unwrap_or(0);
    UINT_DIVIDE = |a: u64, b: u64| a.checked_div(b).unwrap_or(0);
    UINT_REMAINDER = |a: u64, b: u64| a.checked_rem(b).unwrap_or(0);
    INT_POWER = |a: u64, b: u64| wrapping_power(a, b);
    INT_MINIMUM = |a: i64, b: i64| a.min(b);
    INT_MAXIMUM = |a: i64, b: i64| a.max(b);
    UINT_MINIMUM = |a: u64, b: u64| a.min(b);
    UINT_MAXIMUM = |a: u64, b: u64| a.max(b);
    AND = |a: u64, b: u64| a & b;
    OR = |a: u64, b: u64| a | b;
    XOR = |a: u64, b: u64| a ^ b;
    SHIFT_LEFT = |a: u64, b: u64| if b < 64 { a << b } else { 0 };
    INT_SHIFT_RIGHT = |a: i64, b: u64| a >> b.min(63);
    UINT_SHIFT_RIGHT = |a: u64, b: u64| if b < 64 { a >> b } else { 0 };
    INT_EQUAL = |a: u64, b: u64| a == b;
    INT_NOT_EQUAL = |a: u64, b: u64| a != b;
    INT_LESS = |a: i64, b: i64| a < b;
    INT_LESS_EQUAL = |a: i64, b: i64| a <= b;
    UINT_LESS = |a: u64, b: u64| a < b;
    UINT_LESS_EQUAL = |a: u64, b: u64| a <= b;
    INT_NEGATIVE = |a: u64| a.wrapping_neg();
    INT_ABSOLUTE = |a: i64| a.wrapping_abs();
    INT_SIGNUM = |a: i64| a.signum();
    INVERT = |a: u64| !a;
    IS_ZERO = |a: u64| a == 0;
    COUNT_ONES = |a: u64| u64::from(a.count_ones());
    HASH32 = |a: u64| u64::from(hash_table::hash32(a as u32));
    /// An index that may count from the end of an axis of `size`, times the axis's stride.
    INDEX_OFFSET = |index: i64, size: i64, stride: i64| (index + if index < 0 { size } else { 0 }) * stride;

    /// For integers below 2^51, without the 64-bit conversion that AVX2 lacks.
    NARROW_TO_FLOAT = |a: u64| (f64::from_bits(ROUNDER.to_bits().wrapping_add(a)) - ROUNDER).to_bits();
    INT_TO_FLOAT = |a: i64| (a as f64).to_bits();
    UINT_TO_FLOAT = |a: u64| (a as f64).to_bits();
    INT_TO_STICKY_FLOAT = |a: i64| sticky_float(a.unsigned_abs()).to_bits() | a as u64 & SIGN;
    UINT_TO_STICKY_FLOAT = |a: u64| sticky_float(a).to_bits();
    // C leaves floats that are out of range undefined. These give what NumPy gives on x86-64, on every CPU.
    FLOAT_TO_I32 = |a: f64| {
        let whole = if a.abs() < -f64::from(i32::MIN) { a.trunc() } else { i32::MIN.into() };
        (whole + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits())
    };
    FLOAT_TO_I64 = |a: f64| truncate(a);
    FLOAT_TO_U64 = |a: f64| if a >= TWO_TO_63 { truncate(a - TWO_TO_63) ^ i64::MIN } else { truncate(a) };
}

pub const SIN: Kernel = Kernel { many: |out, angles| by_angle(NEAR_SIN, ANY_SIN, out, angles), ..ANY_SIN };
pub const COS: Kernel = Kernel { many: |out, angles| by_angle(NEAR_COS, ANY_COS, out, angles), ..ANY_COS };

/// Takes the vectorised kernel where it is right for the whole chunk.
fn by_angle(near: Kernel, any: Kernel, out: &mut [u64], angles: [&[u64]; 3]) {
    let is_near = |word: u64| f64::from_bits(word).abs() <= maths::LARGEST_ANGLE;
    let all_near = angles[0].iter().fold(true, |all, &word| all & is_near(word));
    (if all_near { near } else { any }.many)(out, angles);
}

#[inline(always)]
fn log_add_exp(a: f64, b: f64) -> f64 {
    // Equal infinities have no difference.
    if a == b { a + std::f64::consts::LN_2 } else { a.max(b) + maths::log1p(maths::exp(-(a - b).abs())) }
}

fn next_after(format: Minifloat, from: f64, towards: f64) -> f64 {
    match from {
        _ if from.is_nan() || towards.is_nan() => f64::NAN,
        _ if from == towards => from,
        0.0 => format.decode(1).copysign(towards),
        _ if (from < towards) == (from > 0.0) => format.decode(format.encode(from) + 1),
        _ => format.decode(format.encode(from) - 1),
    }
}

#[inline(always)]
fn truncate(value: f64) -> i64 {
    if value.abs() < TWO_TO_63 { value as i64 } else { i64::MIN }
}

/// A float that rounds to any narrower format as the integer itself would, so that it is rounded only once.
#[inline(always)]
fn sticky_float(value: u64) -> f64 {
    const LOST: u64 = (1 << 11) - 1;
    (if value >> 53 == 0 { value } else { (value | ((value & LOST) + LOST)) & !LOST }) as f64
}

#[inline(always)]
fn integer_divmod(a: i64, b: i64) -> (i64, i64) {
    if b == 0 {
        return (0, 0);
    }
    let (quotient, remainder) = (a.wrapping_div(b), a.wrapping_rem(b));
    let borrow = i64::from((remainder != 0) & ((remainder ^ b) < 0));
    (quotient - borrow, remainder + borrow * b)
}

/// Python's `divmod`: the remainder has the divisor's sign, and the quotient agrees with it.
#[inline(always)]
pub fn float_divmod(a: f64, b: f64) -> (f64, f64) {
    let remainder = maths::fmod(a, b);
    if b == 0.0 {
        return (a / b, remainder);
    }
    let quotient = (a - remainder) / b;
    let (quotient, remainder) = match remainder {
        0.0 => (quotient, 0f64.copysign(b)),
        _ if (b < 0.0) != (remainder < 0.0) => (quotient - 1.0, remainder + b),
        _ => (quotient, remainder),
    };
    let whole = quotient.floor() + f64::from(quotient - quotient.floor() > 0.5);
    (if quotient == 0.0 { 0f64.copysign(a / b) } else { whole }, remainder)
}

fn wrapping_power(mut base: u64, mut exponent: u64) -> u64 {
    let mut power = 1u64;
    while exponent != 0 {
        power = power.wrapping_mul(if exponent & 1 == 1 { base } else { 1 });
        (base, exponent) = (base.wrapping_mul(base), exponent >> 1);
    }
    power
}
