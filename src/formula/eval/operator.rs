//! Sends each operator to Python's rules or NumPy's, by its operands.

use std::cmp::Ordering;
use std::rc::Rc;

use super::python;
use crate::diagnostic::Diagnostic;
use crate::formula::error::{Result, fail, unsupported};
use crate::formula::limits;
use crate::formula::numpy::{self, Binary, Unary};
use crate::formula::syntax::tree::{Comparison, Operator};
use crate::formula::value::Value;

pub fn unary(operation: Unary, value: &Value) -> Result<Value> {
    match value {
        Value::Array(array) => operation.apply(array).map(Value::Array),
        _ => python::unary(operation, value),
    }
}

pub fn binary(operator: Operator, a: &Value, b: &Value) -> Result<Value> {
    let Operator::Elementwise(operation) = operator else {
        return numpy::matmul(&a.array()?, &b.array()?).map(Value::Array);
    };
    if a.is_weak() && b.is_weak() {
        return python::binary(operation, a, b);
    }
    let is_sequence = |value: &Value| matches!(value, Value::Tuple(_) | Value::List(_) | Value::Text(_));
    match (a, b) {
        _ if operation == Binary::Multiply && is_sequence(a) && b.is_scalar() => repeat(a, b),
        _ if operation == Binary::Multiply && is_sequence(b) && a.is_scalar() => repeat(b, a),
        (Value::Array(_), _) | (_, Value::Array(_)) => operation.apply(a, b).map(Value::Array),
        (Value::Text(a), Value::Text(b)) if operation == Binary::Add => {
            limits::check_items(a.len() + b.len()).map(|()| Value::Text(format!("{a}{b}").into()))
        }
        (Value::Tuple(first), Value::Tuple(second)) | (Value::List(first), Value::List(second))
            if operation == Binary::Add =>
        {
            same_kind(a, [&first.values[..], &second.values].concat())
        }
        _ => {
            // A name that is neither a parameter nor a buffer may have found a function, which this explains.
            a.array().and(b.array())?;
            Err(mismatch(a, b).help("make a list an array with `array(…)`"))
        }
    }
}

fn mismatch(a: &Value, b: &Value) -> Diagnostic {
    Diagnostic::new(format_args!("this operator cannot take {} and {}", a.describe(), b.describe()))
}

fn same_kind(sequence: &Value, values: Vec<Value>) -> Result<Value> {
    if let Value::List(_) = sequence { Value::list(values) } else { Value::tuple(values) }
}

fn repeat(sequence: &Value, times: &Value) -> Result<Value> {
    let count = times.index()?.max(0).saturating_mul(sequence.len()? as i64) as usize;
    limits::check_items(count)?;
    match sequence {
        Value::Text(text) => Ok(Value::Text(text.chars().cycle().take(count).collect::<String>().into())),
        _ => same_kind(sequence, sequence.elements()?.into_iter().cycle().take(count).collect()),
    }
}

/// `a += b` and its kin: an array is changed, so that its views see the result; a list grows where it lies;
/// and anything else is replaced.
pub fn in_place(operator: Operator, mut a: Value, b: &Value) -> Result<Value> {
    if let Value::List(items) = &mut a {
        let items = Rc::get_mut(items).ok_or_else(|| unsupported("changing a list that has two names"))?;
        if operator == Operator::Elementwise(Binary::Add) && !matches!(b, Value::Array(_)) {
            return items.extend(b.elements()?).map(|()| a);
        }
    }
    match &a {
        Value::Array(array) if array.rank() > 0 || !array.read_only && !array.is_complex() => {
            let result = binary(operator, &a, b)?.array()?;
            if !numpy::can_assign_in_place(result.dtype, array.dtype) {
                let (from, to) = (result.dtype.numpy_name(), array.dtype.numpy_name());
                fail!(
                    "the result has the dtype {from}, which cannot be stored back in {to}; write `a = a + b`"
                );
            }
            array.assign(&result.cast(array.dtype)?).map(|()| a.clone())
        }
        _ => binary(operator, &a, b),
    }
}

pub fn compare(comparison: Comparison, a: &Value, b: &Value) -> Result<Value> {
    match comparison {
        Comparison::Order(operation) => order(operation, a, b),
        Comparison::In { negated } => Ok(Value::Bool(contains(b, a)? != negated)),
        Comparison::Is { negated } => match (a, b) {
            (Value::Bool(a), Value::Bool(b)) => Ok(Value::Bool((a == b) != negated)),
            (Value::None, Value::None) => Ok(Value::Bool(!negated)),
            (Value::None, _) | (_, Value::None) => Ok(Value::Bool(negated)),
            _ => Err(unsupported("`is` with anything but `None` or two booleans").help("write `==`")),
        },
    }
}

fn order(operation: Binary, a: &Value, b: &Value) -> Result<Value> {
    let is_equality = matches!(operation, Binary::Equal | Binary::NotEqual);
    let unordered = |is_equal: bool| is_equal.then_some(Ordering::Equal);
    let ordering = match (a, b) {
        (Value::Complex(_), _) | (_, Value::Complex(_)) if a.is_weak() && b.is_weak() => {
            return Value::Array(operation.apply(a, b)?).item();
        }
        _ if a.is_weak() && b.is_weak() => python::compare(a, b)?,
        (Value::Array(_), _) | (_, Value::Array(_)) => return operation.apply(a, b).map(Value::Array),
        (Value::Text(a), Value::Text(b)) => Some(a.cmp(b)),
        (Value::Tuple(a), Value::Tuple(b)) | (Value::List(a), Value::List(b)) => {
            for (a, b) in a.values.iter().zip(&b.values) {
                if !order(Binary::Equal, a, b)?.truth()? {
                    return if is_equality {
                        Ok(Value::Bool(operation != Binary::Equal))
                    } else {
                        order(operation, a, b)
                    };
                }
            }
            Some(a.values.len().cmp(&b.values.len()))
        }
        (Value::Dtype(_), _) | (_, Value::Dtype(_)) if is_equality => unordered(a.dtype()? == b.dtype()?),
        (Value::None, Value::None) if is_equality => unordered(true),
        // A misspelt parameter that finds a function must not quietly compare as different.
        (Value::Function(_) | Value::Module(_) | Value::Members(_), _)
        | (_, Value::Function(_) | Value::Module(_) | Value::Members(_))
        | (Value::Range(_), Value::Range(_)) => return Err(mismatch(a, b)),
        _ if is_equality => unordered(false),
        _ => return Err(mismatch(a, b)),
    };
    Ok(Value::Bool(match operation {
        Binary::Equal => ordering.is_some_and(Ordering::is_eq),
        Binary::Less => ordering.is_some_and(Ordering::is_lt),
        Binary::LessEqual => ordering.is_some_and(Ordering::is_le),
        Binary::Greater => ordering.is_some_and(Ordering::is_gt),
        Binary::GreaterEqual => ordering.is_some_and(Ordering::is_ge),
        _ => ordering.is_none_or(Ordering::is_ne),
    }))
}

fn contains(container: &Value, value: &Value) -> Result<bool> {
    match container {
        Value::Text(text) => Ok(text.contains(value.text()?)),
        Value::Array(_) | Value::Range(_) => Binary::Equal.apply(container, value)?.any(),
        _ => {
            for element in container.elements()? {
                if order(Binary::Equal, value, &element)?.truth()? {
                    return Ok(true);
                }
            }
            Ok(false)
        }
    }
}
