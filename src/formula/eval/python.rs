//! Arithmetic on Python's own numbers, whose integers never wrap.

use std::cmp::Ordering;

use num_traits::Signed;

use super::large;
use crate::diagnostic::Diagnostic;
use crate::formula::engine::kernels::float_divmod;
use crate::formula::error::{Result, fail};
use crate::formula::numpy::{Binary, Unary};
use crate::formula::value::Value;

pub fn unary(operation: Unary, value: &Value) -> Result<Value> {
    match (operation, value) {
        (_, Value::LargeInt(_) | Value::Int(i128::MIN)) => {
            Value::from_large(match (operation, value.large()?) {
                (Unary::Invert, value) => !value,
                (Unary::Negative, value) => -value,
                (Unary::Absolute, value) => value.abs(),
                (_, value) => value,
            })
        }
        (Unary::Invert, _) => Ok(Value::Int(!value.integer()?)),
        (Unary::Negative, Value::Int(_) | Value::Bool(_)) => Ok(Value::Int(-value.integer()?)),
        (Unary::Absolute, Value::Int(_) | Value::Bool(_)) => Ok(Value::Int(value.integer()?.abs())),
        (_, Value::Int(_) | Value::Bool(_)) => value.integer().map(Value::Int),
        (Unary::Negative, Value::Float(value)) => Ok(Value::Float(-value)),
        _ if value.is_weak() => Value::Array(operation.apply(&value.array()?)?).item(),
        _ => Err(value.expected("a number or an array")),
    }
}

pub fn binary(operation: Binary, a: &Value, b: &Value) -> Result<Value> {
    if matches!(operation, Binary::Divide | Binary::FloorDivide | Binary::Remainder) && !b.truth()? {
        fail!("this divides by zero");
    }
    match (a, b) {
        (Value::Int(a), Value::Int(b)) => integers(operation, *a, *b),
        (Value::Complex(_), _) | (_, Value::Complex(_)) => Value::Array(operation.apply(a, b)?).item(),
        (Value::Float(_), _) | (_, Value::Float(_)) => floats(operation, a.float()?, b.float()?),
        (Value::Bool(_), Value::Bool(_)) if matches!(operation, Binary::And | Binary::Or | Binary::Xor) => {
            integers(operation, a.integer()?, b.integer()?)?.truth().map(Value::Bool)
        }
        (Value::LargeInt(_), _) | (_, Value::LargeInt(_)) => large_integers(operation, a, b),
        _ => integers(operation, a.integer()?, b.integer()?),
    }
}

#[cold]
fn large_integers(operation: Binary, a: &Value, b: &Value) -> Result<Value> {
    let exact = large::binary(operation, &a.large()?, &b.large()?)?;
    exact.map_or_else(|| floats(operation, a.float()?, b.float()?), Ok)
}

#[inline]
fn integers(operation: Binary, a: i128, b: i128) -> Result<Value> {
    let is_small = (a | b) >> 64 == 0;
    let result = match operation {
        Binary::Add => a.checked_add(b),
        Binary::Subtract => a.checked_sub(b),
        Binary::Multiply => a.checked_mul(b),
        // Dividing 128 bits is several times slower.
        Binary::FloorDivide if is_small => Some((a as u64 / b as u64).into()),
        Binary::Remainder if is_small => Some((a as u64 % b as u64).into()),
        Binary::FloorDivide => {
            a.checked_div(b).map(|quotient| quotient - i128::from(quotient * b != a && (a ^ b) < 0))
        }
        Binary::Remainder => {
            a.checked_rem(b).map(|rest| if rest != 0 && (rest ^ b) < 0 { rest + b } else { rest })
        }
        Binary::And => Some(a & b),
        Binary::Or => Some(a | b),
        Binary::Xor => Some(a ^ b),
        Binary::ShiftLeft | Binary::ShiftRight if b < 0 => fail!("a shift cannot be negative"),
        Binary::ShiftRight => Some(a >> b.min(127)),
        Binary::ShiftLeft => {
            Some(a << b.min(127)).filter(|shifted| shifted >> b.min(127) == a && (b < 128 || a == 0))
        }
        // Only 0, 1 and -1 have larger powers that fit, and theirs depend on the parity alone.
        Binary::Power if b >= 0 => a.checked_pow(b.min(128 + b % 2) as u32),
        _ => return floats(operation, a as f64, b as f64),
    };
    match result {
        Some(result) => Ok(Value::Int(result)),
        None => large_integers(operation, &Value::Int(a), &Value::Int(b)),
    }
}

fn floats(operation: Binary, a: f64, b: f64) -> Result<Value> {
    let result = match operation {
        Binary::Add => a + b,
        Binary::Subtract => a - b,
        Binary::Multiply => a * b,
        Binary::Divide => a / b,
        Binary::FloorDivide => float_divmod(a, b).0,
        Binary::Remainder => float_divmod(a, b).1,
        Binary::Power => match libm::pow(a, b) {
            power if power.is_finite() || !a.is_finite() || !b.is_finite() => power,
            power if power.is_nan() => return binary(operation, &Value::Complex(a.into()), &Value::Float(b)),
            _ => fail!("this power is too large for a float"),
        },
        _ => return Err(Diagnostic::new("bitwise operations need integers or booleans, not floats")),
    };
    // CPUs differ in the NaN that they give.
    Ok(Value::Float(if result.is_nan() { f64::NAN } else { result }))
}

/// Compares real numbers exactly, even an integer with a float.
pub fn compare(a: &Value, b: &Value) -> Result<Option<Ordering>> {
    Ok(match (a, b) {
        (Value::Float(a), Value::Float(b)) => a.partial_cmp(b),
        (Value::Float(_), _) => compare(b, a)?.map(Ordering::reverse),
        (Value::LargeInt(a), Value::Float(b)) => large::compare_with_float(a, *b),
        (Value::LargeInt(_), _) | (_, Value::LargeInt(_)) => Some(a.large()?.cmp(&b.large()?)),
        (_, Value::Float(b)) => {
            let a = a.integer()?;
            (a as f64).partial_cmp(b).map(|rough| rough.then(a.cmp(&(*b as i128))))
        }
        _ => Some(a.integer()?.cmp(&b.integer()?)),
    })
}
