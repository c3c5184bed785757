//! Turns Python's numbers, lists and ranges into arrays.

use super::complex::join;
use super::promote::{promote, promote_weak};
use crate::array::{Class, Dtype};
use crate::diagnostic::Diagnostic;
use crate::formula::engine::{Array, Node, View, integer_range, normalise_word};
use crate::formula::error::{Result, fail};
use crate::formula::limits;
use crate::formula::value::Value;

/// The dtype that a value would have as an array.
pub fn own_dtype(value: &Value) -> Result<Dtype> {
    Ok(match value {
        Value::Bool(_) => Dtype::Bool,
        Value::Int(value) if *value > i64::MAX.into() => Dtype::U64,
        Value::LargeInt(_) => Dtype::U64,
        Value::Int(_) | Value::Range(_) => Dtype::I64,
        Value::Float(_) => Dtype::F64,
        Value::Complex(_) => Dtype::C128,
        Value::Array(array) => array.dtype,
        Value::Tuple(items) | Value::List(items) if items.values.is_empty() => Dtype::F64,
        Value::Tuple(items) | Value::List(items) => items
            .values
            .iter()
            .try_fold(Dtype::Bool, |dtype, item| own_dtype(item).map(|own| promote(dtype, own)))?,
        Value::Function(function) => {
            let help = format!("no parameter or buffer is named `{}`", function.name());
            return Err(value.expected("a number or an array").help(help));
        }
        _ => return Err(value.expected("a number or an array")),
    })
}

/// The dtype of an operation's result, with Python's numbers giving way to arrays.
pub fn result_dtype(values: &[&Value]) -> Result<Dtype> {
    let mut dtype = Dtype::Bool;
    for value in values.iter().filter(|value| !value.is_weak()) {
        dtype = promote(dtype, own_dtype(value)?);
    }
    for value in values.iter().filter(|value| value.is_weak()) {
        dtype = promote_weak(
            dtype,
            if let Value::Int(_) | Value::LargeInt(_) = value { Dtype::I64 } else { own_dtype(value)? },
        );
    }
    Ok(dtype)
}

/// The values as arrays of their common dtype.
pub fn unify<const N: usize>(values: [&Value; N]) -> Result<[Array; N]> {
    let (dtype, mut arrays) = (result_dtype(&values)?, [(); N].map(|()| Array::int(0)));
    for (array, value) in arrays.iter_mut().zip(values) {
        *array = to_array(value, Some(dtype))?;
    }
    Ok(arrays)
}

/// As `np.asarray`: arrays are cast, but a Python integer must fit the dtype.
pub fn to_array(value: &Value, dtype: Option<Dtype>) -> Result<Array> {
    let own = own_dtype(value)?;
    let dtype = dtype.unwrap_or(own);
    match value {
        Value::Array(array) => array.cast(dtype),
        Value::Tuple(_) | Value::List(_) => from_sequence(value, dtype),
        Value::Range(range) => {
            let (start, step) = (range.start as u64, range.step as u64);
            for index in [0, range.len.saturating_sub(1)].into_iter().take(range.len as usize) {
                to_array(&range.at(index), Some(if dtype.is_integer() { dtype } else { own }))?;
            }
            let node = Node::new(Vec::new(), 0, move |first, out, _| {
                let at = |position: u64| start.wrapping_add(position.wrapping_mul(step));
                out.iter_mut().zip(first as u64..).for_each(|(word, position)| *word = at(position));
            });
            Array::lazy(own, &[range.len as usize], node)?.cast(dtype)
        }
        Value::Complex(value) => join(own, &Array::float(value.re), &Array::float(value.im))?.cast(dtype),
        _ if dtype.class() == Class::Complex => Array::float(value.float()?).cast(dtype),
        _ => Ok(Array::scalar(dtype, word_of(value, dtype)?)),
    }
}

/// A value to assign to elements of `dtype` and `rank`. NumPy checks scalars here, and drops leading axes of
/// size 1.
pub fn assignable(value: &Value, dtype: Dtype, rank: usize) -> Result<Array> {
    let array = match value {
        Value::Array(array)
            if array.rank() == 0 && array.dtype != dtype && dtype.class() == Class::Signed =>
        {
            to_array(&value.item()?, Some(dtype))?
        }
        _ => to_array(value, Some(dtype))?,
    };
    let extra = array.rank().saturating_sub(rank);
    if extra > 0 && array.shape()[..extra].iter().all(|&size| size == 1) {
        return array.reshape(&array.shape()[extra..]);
    }
    Ok(array)
}

/// A real Python number as a word of a real dtype.
pub fn word_of(value: &Value, dtype: Dtype) -> Result<u64> {
    let whole = match (dtype.class(), value) {
        (Class::Bool, _) => return Ok(value.truth()?.into()),
        (Class::Float | Class::Complex, _) => return Ok(normalise_word(dtype, value.float()?.to_bits())),
        (_, Value::Float(float)) => (!float.is_nan()).then_some(*float as i128),
        (_, Value::LargeInt(_)) => None,
        _ => Some(value.integer()?),
    };
    match whole {
        Some(whole) if integer_range(dtype).contains(&whole) => Ok(whole as u64),
        _ => Err(Diagnostic::new(format_args!("{} does not fit {}", value.describe(), dtype.numpy_name()))
            .help(
                "widen the other operand with `astype`, or wrap this one, as in `int64(-1).astype(uint32)`",
            )),
    }
}

fn from_sequence(sequence: &Value, dtype: Dtype) -> Result<Array> {
    let (mut shape, mut first) = (Vec::new(), sequence);
    while let Some(items) = first.as_items() {
        shape.push(items.values.len());
        first = items.values.first().unwrap_or(&Value::Bool(false));
    }
    shape.extend(first.array().iter().flat_map(Array::shape));
    limits::check_shape(&shape)?;
    let array = Array::zeros(dtype, &shape)?;
    fill(&array, sequence, 0, 0).map(|()| array)
}

/// Writes `value` to the part of `array` at `offset` that has the axes from `axis` on.
fn fill(array: &Array, value: &Value, axis: usize, offset: isize) -> Result<()> {
    let shape = &array.shape()[axis..];
    if let Some(items) = value.as_items() {
        if shape.first() == Some(&items.values.len()) {
            let mut items = items.values.iter().zip(0..);
            let stride = array.view.strides[axis];
            return items.try_for_each(|(item, index)| fill(array, item, axis + 1, offset + index * stride));
        }
    } else if let part = to_array(value, Some(array.dtype))?
        && part.shape() == shape
    {
        return match part.as_word() {
            Some(word) => array.set_word(offset, word),
            None => array.viewed(View { offset, ..View::contiguous(shape) }).assign(&part),
        };
    }
    fail!("the items of this list differ in shape, so they do not make an array")
}
