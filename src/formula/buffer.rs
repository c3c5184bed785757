//! The border between buffers and formulas: floats widen on the way in, and are rounded once on the way out.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::engine::{Array, Memory, Node, integer_range, kernels as k};
use super::error::Result;
use super::numpy;
use super::value::Value;
use crate::array::{Class, Dtype, Layout, Tensor};
use crate::diagnostic::Diagnostic;

pub fn read(tensor: &Tensor) -> Result<Value> {
    let mut fields = Vec::new();
    for (index, (name, dtype, shape)) in tensor.layout().parts().into_iter().enumerate() {
        let array = Array::stored(dtype, &shape, Memory::Shared(tensor.part(index).unpacked())).widened()?;
        match name {
            Some(name) => fields.push((name, array.into())),
            None => return Ok(array.into()),
        }
    }
    Ok(Value::members(fields))
}

pub fn tensor(array: Array) -> Result<Tensor> {
    let layout = Layout::new(array.dtype, array.shape().to_vec()).map_err(Diagnostic::new)?;
    Tensor::from_unpacked(layout, array.into_bytes()?).map_err(Diagnostic::new)
}

pub fn contents(value: Value, dtype: Dtype, shape: &[usize]) -> Result<Tensor> {
    let array = to_array(value, dtype)?;
    if array.rank() > 0 && array.shape() != shape {
        let message = format!("the result has the shape {:?}, but the buffer has {shape:?}", array.shape());
        let remedy =
            if array.count() == shape.iter().product::<usize>() { "reshape" } else { "broadcast_to" };
        let error = Diagnostic::new(message);
        let has_remedy = remedy == "reshape" || array.view.broadcast(shape).is_ok();
        return Err(if has_remedy {
            error.help(format!("if that is meant, apply `{remedy}`"))
        } else {
            error
        });
    }
    if array.is_complex() || array.dtype == dtype || matches!(dtype.class(), Class::Float | Class::Complex) {
        let rounded = within_drawn_range(array, dtype)?.cast(dtype)?;
        return tensor(if rounded.shape() == shape { rounded } else { rounded.broadcast(shape)? });
    }
    exact_integers(&array, dtype, shape)
}

/// Python's integers go straight to the buffer's dtype, since a list of them may fit no other.
fn to_array(value: Value, dtype: Dtype) -> Result<Array> {
    fn is_integers(value: &Value) -> bool {
        value.as_items().map_or(matches!(value, Value::Int(_) | Value::LargeInt(_)), |items| {
            items.values.iter().all(is_integers)
        })
    }
    match value.array() {
        Ok(array) if array.dtype.is_integer() || !is_integers(&value) => Ok(array),
        _ => numpy::to_array(&value, Some(dtype)),
    }
}

/// Keeps rounding from carrying random draws to `high`, or below `low`.
fn within_drawn_range(array: Array, dtype: Dtype) -> Result<Array> {
    let Some((low, high)) =
        array.drawn_from().filter(|_| dtype.class() == Class::Float && dtype != Dtype::F64)
    else {
        return Ok(array);
    };
    let (lowest, highest) = (-numpy::round_down(dtype, -low), numpy::round_down(dtype, high.next_down()));
    if lowest <= highest {
        return Array::map(
            k::CLAMP,
            Dtype::F64,
            &[&array.cast(Dtype::F64)?, &Array::float(lowest), &Array::float(highest)],
        );
    }
    Ok(array)
}

/// Stores into an integer or boolean buffer, and checks on the way that no value changes.
fn exact_integers(array: &Array, dtype: Dtype, shape: &[usize]) -> Result<Tensor> {
    let (range, is_float) = (integer_range(dtype), array.dtype.class() == Class::Float);
    let own = integer_range(if array.dtype == Dtype::U64 { Dtype::U64 } else { Dtype::I64 });
    let lowest = *range.start().max(own.start());
    let (lowest, span) = (lowest as u64, (range.end().min(own.end()) - lowest) as u64);
    let floats = *range.start() as f64..(range.end() + 1) as f64;
    let fits = move |word: u64| match f64::from_bits(word) {
        value if is_float => floats.contains(&value) & (value.trunc() == value),
        _ => word.wrapping_sub(lowest) <= span,
    };
    let first_misfit = Arc::new(AtomicUsize::new(usize::MAX));
    let (found, convert) = (first_misfit.clone(), numpy::conversion(array.dtype, dtype));
    let convert = if is_float { convert } else { k::SAME.into() };
    let node = Node::new(vec![array.node(shape)?], 0, move |start, out, words| {
        let all_fit = goldbin_generators::vectorised(
            #[inline(always)]
            || words[0].iter().fold(true, |all, &word| all & fits(word)),
        );
        if !all_fit {
            found.fetch_min(
                start + words[0].iter().take_while(|&&word| fits(word)).count(),
                Ordering::Relaxed,
            );
        }
        convert.many(out, words);
    });
    let stored = tensor(Array::lazy(dtype, shape, node)?)?;
    let position = match first_misfit.load(Ordering::Relaxed) {
        usize::MAX => return Ok(stored),
        position => position,
    };
    let value =
        Value::from_word(array.dtype, array.word_at(array.view.broadcast(shape)?.offset_of(position))?);
    let place = if array.rank() == 0 { String::new() } else { format!(" at element {position}") };
    let message = format!("{}{place} does not fit a buffer of {dtype}", value.describe());
    Err(Diagnostic::new(message)
        .help(format!("to truncate or wrap it, end with `.astype({})`", dtype.numpy_name())))
}
