//! Python's integers where 128 bits do not hold them.

use std::cmp::Ordering;

use num_bigint::BigInt;
use num_traits::{FromPrimitive, Signed, ToPrimitive, Zero};

use crate::formula::error::{Result, fail};
use crate::formula::limits;
use crate::formula::numpy::Binary;
use crate::formula::value::Value;

/// The divisor must not be zero. `None` for an operation whose result is a float.
pub fn binary(operation: Binary, a: &BigInt, b: &BigInt) -> Result<Option<Value>> {
    let count = b.to_u64().unwrap_or(u64::MAX);
    let result = match operation {
        Binary::Add => a + b,
        Binary::Subtract => a - b,
        Binary::Multiply => a * b,
        Binary::FloorDivide => (a - remainder(a, b)) / b,
        Binary::Remainder => remainder(a, b),
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::ShiftLeft | Binary::ShiftRight if b.is_negative() => fail!("a shift cannot be negative"),
        // Counts are cut to one that already gives the same result, or the same refusal.
        Binary::ShiftRight => a >> count.min(limits::INTEGER_BITS),
        Binary::ShiftLeft => a << count.min(limits::INTEGER_BITS),
        Binary::Power if !b.is_negative() => {
            limits::check_integer_bits(a.bits().saturating_sub(1).saturating_mul(count))?;
            a.pow(count.min(limits::INTEGER_BITS + u64::from(b.bit(0))) as u32)
        }
        _ => return Ok(None),
    };
    Value::from_large(result).map(Some)
}

/// With the sign of the divisor.
fn remainder(a: &BigInt, b: &BigInt) -> BigInt {
    let rest = a % b;
    if !rest.is_zero() && rest.sign() != b.sign() { rest + b } else { rest }
}

/// `pow(base, exponent, modulus)`, in which a negative exponent asks for the inverse.
pub fn modular_power(base: &BigInt, exponent: &BigInt, modulus: &BigInt) -> Result<Value> {
    if modulus.is_zero() {
        fail!("the modulus cannot be zero");
    }
    let (size, base) = (modulus.abs(), remainder(base, &modulus.abs()));
    let Some(base) = (if exponent.is_negative() { base.modinv(&size) } else { Some(base) }) else {
        fail!("the base has no inverse for this modulus");
    };
    Value::from_large(remainder(&base.modpow(&exponent.abs(), &size), modulus))
}

/// Exact, since a float has a fraction only where it is far smaller than `a`.
pub fn compare_with_float(a: &BigInt, b: f64) -> Option<Ordering> {
    BigInt::from_f64(b).map_or(0.0.partial_cmp(&b), |b| Some(a.cmp(&b)))
}
