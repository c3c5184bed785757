//! Histograms, packed bits, and the updates that atomics make.

use super::joining::concatenate;
use super::making::positions;
use super::reducing::{reduced, without_axes};
use super::{Args, array, table, value};
use crate::array::Dtype;
use crate::formula::engine::{Array, Update, kernels as k};
use crate::formula::error::{Result, fail};
use crate::formula::numpy::Binary::{self, *};
use crate::formula::numpy::update_at;
use crate::formula::value::Value;

table!(
    FUNCTIONS,
    [
        array(
            "bincount(x, weights=None, minlength=0)",
            "How often each integer occurs, or the sum of its weights.",
            bincount
        ),
        array("packbits(a, axis=None, bitorder='big')", "Eight truth values to a `uint8`.", packbits),
        array(
            "unpackbits(a, axis=None, count=None, bitorder='big')",
            "Each `uint8` as eight bits.",
            unpackbits
        ),
        value("add.at(a, indices, b)", "Adds in place, once for each time that an index occurs.", |args| at(
            args, Add
        )),
        value("subtract.at(a, indices, b)", "Subtracts likewise.", |args| at(args, Subtract)),
        value("multiply.at(a, indices, b)", "Multiplies likewise.", |args| at(args, Multiply)),
        value("maximum.at(a, indices, b)", "Keeps the larger likewise.", |args| at(args, Maximum)),
        value("minimum.at(a, indices, b)", "Keeps the smaller likewise.", |args| at(args, Minimum)),
        value("bitwise_and.at(a, indices, b)", "Applies `&` likewise.", |args| at(args, And)),
        value("bitwise_or.at(a, indices, b)", "Applies `|` likewise.", |args| at(args, Or)),
        value("bitwise_xor.at(a, indices, b)", "Applies `^` likewise.", |args| at(args, Xor)),
    ]
);

fn at(args: &Args, operation: Binary) -> Result<Value> {
    match args.value("a") {
        Value::Array(a) => {
            update_at(operation, a, args.value("indices"), args.value("b")).map(|()| Value::None)
        }
        other => Err(other.expected("an array to write to")),
    }
}

fn integers(args: &Args, name: &str) -> Result<Array> {
    match args.array(name)? {
        array if array.dtype.is_integer() || array.dtype == Dtype::Bool => Ok(array),
        _ => Err(args.value(name).expected("integers or booleans")),
    }
}

fn bincount(args: &Args) -> Result<Array> {
    let (x, shortest) = (integers(args, "x")?, args.or("minlength", 0, Value::size)?);
    if x.rank() != 1 {
        return Err(args.value("x").expected("an array with one axis").help("flatten it with `ravel()`"));
    }
    if args.get("weights").is_none()
        && let Some(counts) = x.small_histogram()?
    {
        let len = counts.len();
        return resized(Array::from_words(Dtype::I64, &[len], counts)?, len.max(shortest));
    }
    let (lowest, highest) = if x.count() == 0 { (0, -1) } else { x.extremes()? };
    if lowest < 0 {
        fail!("`bincount` cannot count the negative value {lowest}");
    }
    let len = usize::try_from(highest + 1).unwrap_or(usize::MAX).max(shortest);
    let (weights, update) = match args.optional("weights", Value::array)? {
        None => (Array::int(1), Update::AddIntegers),
        Some(weights) if weights.shape() == x.shape() => {
            (weights.cast(Dtype::F64)?, Update::Combine(k::ADD.into()))
        }
        Some(_) => return Err(args.value("weights").expected("one weight for each element")),
    };
    let bins = Array::zeros(weights.dtype, &[len])?;
    bins.scatter(&x, &weights, update).map(|()| bins)
}

/// The shift of each of a byte's bits, along the last axis.
fn shifts(args: &Args) -> Result<Array> {
    let rising = positions(8, 0, 1)?;
    let is_big = args.choice("bitorder", &["big", "little"])? == "big";
    if is_big { Array::int(7).with(Subtract, &rising)? } else { rising }.cast(Dtype::U8)
}

/// The last axis cut, or padded with zeros, to `len`.
fn resized(a: Array, len: usize) -> Result<Array> {
    let last = a.rank() - 1;
    match len.saturating_sub(a.shape()[last]) {
        0 => Ok(a.narrow(last, 0, len)),
        missing => {
            let zeros = Array::scalar(a.dtype, 0).broadcast(&[&a.shape()[..last], &[missing]].concat())?;
            concatenate(&[a, zeros], last)
        }
    }
}

fn packbits(args: &Args) -> Result<Array> {
    let (a, axis) = args.along_axis(integers(args, "a")?, None)?;
    let (last, bytes) = (a.rank() - 1, a.shape()[axis].div_ceil(8));
    let bits = resized(a.move_axis(axis, last).cast(Dtype::Bool)?, bytes * 8)?;
    let placed =
        bits.reshape(&[&bits.shape()[..last], &[bytes, 8]].concat())?.with(ShiftLeft, &shifts(args)?)?;
    without_axes(&reduced(&placed, Add, &[last + 1])?, &[last + 1])?.move_axis(last, axis).contiguous()
}

fn unpackbits(args: &Args) -> Result<Array> {
    let (a, axis) = args.along_axis(args.array("a")?, None)?;
    let (last, len) = (a.rank() - 1, a.shape()[axis] * 8);
    let count = args.or("count", len as i64, Value::index)?;
    if a.dtype != Dtype::U8 {
        return Err(args.value("a").expected("an array of uint8"));
    } else if count < -(len as i64) {
        fail!("{} bits cannot be dropped from {len}", count.unsigned_abs());
    }
    let rows = a.move_axis(axis, last);
    let shifted = rows.reshape(&[rows.shape(), &[1]].concat())?.with(ShiftRight, &shifts(args)?)?;
    let bits = shifted
        .with(And, &Array::scalar(Dtype::U8, 1))?
        .reshape(&[&rows.shape()[..last], &[len]].concat())?;
    resized(bits, if count < 0 { len as i64 + count } else { count } as usize)?
        .move_axis(last, axis)
        .contiguous()
}
