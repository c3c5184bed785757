//! Functions that lay an array's elements out anew, beside others or beside themselves.

use std::iter;

use itertools::Itertools;

use super::making::positions;
use super::ordering::take;
use super::shaping::expand_dims;
use super::{Args, array, table};
use crate::array::Dtype;
use crate::formula::engine::{Array, Memory, View, broadcast_shapes};
use crate::formula::error::{Result, fail};
use crate::formula::limits;
use crate::formula::numpy::{self, Binary, promote};
use crate::formula::value::Value;

table!(
    FUNCTIONS,
    [
        array("concatenate(arrays, axis=0)", "Joined along an axis.", |args| join(
            args,
            arrays(args.value("arrays"))?,
            Some(0)
        )),
        array("append(arr, values, axis=None)", "Two arrays joined.", |args| join(
            args,
            vec![args.array("arr")?, args.array("values")?],
            None
        )),
        array("stack(arrays, axis=0)", "Joined along a new axis.", stack),
        array("hstack(tup)", "Joined along the second axis, or the only one.", |args| {
            let arrays = with_rank(args.value("tup"), 1)?;
            concatenate(&arrays, usize::from(arrays[0].rank() > 1))
        }),
        array("vstack(tup)", "Joined as rows.", |args| concatenate(&with_rank(args.value("tup"), 2)?, 0)),
        array("tile(A, reps)", "The whole array repeated.", tile),
        array("repeat(a, repeats, axis=None)", "Each element repeated.", repeat),
        array(
            "pad(array, pad_width, mode='constant', *, constant_values=0)",
            "With borders. The other modes are `'edge'`, `'wrap'`, `'reflect'` and `'symmetric'`.",
            pad
        ),
        array("roll(a, shift, axis=None)", "Rotated along axes.", roll),
    ]
);

fn arrays(sequence: &Value) -> Result<Vec<Array>> {
    if sequence.len()? == 0 {
        return Err(sequence.expected("at least one array"));
    }
    sequence.one_or_many(Value::array)
}

fn padded_shape(shape: &[usize], rank: usize) -> Vec<usize> {
    iter::repeat_n(1, rank.saturating_sub(shape.len())).chain(shape.iter().copied()).collect()
}

fn with_rank(sequence: &Value, rank: usize) -> Result<Vec<Array>> {
    arrays(sequence)?.iter().map(|array| array.reshape(&padded_shape(array.shape(), rank))).collect()
}

fn join(args: &Args, arrays: Vec<Array>, default_axis: Option<i128>) -> Result<Array> {
    let (arrays, axes): (Vec<_>, Vec<_>) =
        arrays.into_iter().map(|array| args.along_axis(array, default_axis)).collect::<Result<_>>()?;
    concatenate(&arrays, axes[0])
}

pub(super) fn concatenate(arrays: &[Array], axis: usize) -> Result<Array> {
    let (first, mut dtype) = (&arrays[0], arrays[0].dtype);
    let mut shape = first.shape().to_vec();
    for array in &arrays[1..] {
        if array.rank() != first.rank()
            || (0..first.rank()).any(|other| other != axis && array.shape()[other] != shape[other])
        {
            fail!(
                "the shapes {:?} and {:?} cannot be joined along axis {axis}",
                first.shape(),
                array.shape()
            );
        }
        shape[axis] += array.shape()[axis];
        dtype = promote(dtype, array.dtype);
    }
    // Float buffers of one dtype stay as narrow in memory as they are. Zero fits them all.
    let stored =
        arrays.iter().filter(|array| array.constant() != Some(0)).map(Array::stored_dtype).all_equal_value();
    let narrow =
        stored.ok().flatten().filter(|stored| dtype == Dtype::F64 && stored.class() == dtype.class());
    let (joined, mut start) = (Array::zeros(narrow.unwrap_or(dtype), &shape)?, 0);
    for array in arrays {
        joined.narrow(axis, start, array.shape()[axis]).assign(&array.cast(dtype)?)?;
        start += array.shape()[axis];
    }
    if narrow.is_some() { joined.widened() } else { Ok(joined) }
}

fn stack(args: &Args) -> Result<Array> {
    let arrays = arrays(args.value("arrays"))?;
    if let Some(other) = arrays.iter().find(|array| array.shape() != arrays[0].shape()) {
        fail!("the shapes {:?} and {:?} differ, so they cannot be stacked", arrays[0].shape(), other.shape());
    }
    let axis = args.axis("axis", 0, arrays[0].rank() + 1)?;
    concatenate(
        &arrays.iter().map(|array| expand_dims(array, &axis.into())).collect::<Result<Vec<_>>>()?,
        axis,
    )
}

/// A copy through a view with added axes, merged into `shape`.
fn repeated(a: &Array, axes: impl Iterator<Item = (usize, isize)>, shape: &[usize]) -> Result<Array> {
    let view = View::from_axes(axes.filter(|&(size, _)| size != 1), a.view.offset);
    limits::check_shape(&view.shape)?;
    a.viewed(view).copy()?.reshape(shape)
}

fn tile(args: &Args) -> Result<Array> {
    let (a, times) = (args.array("A")?, args.value("reps").shape()?);
    let (a, times) = (a.reshape(&padded_shape(a.shape(), times.len()))?, padded_shape(&times, a.rank()));
    let shape = iter::zip(&times, a.shape()).map(|(times, &size)| times.saturating_mul(size)).collect_vec();
    repeated(&a, times.iter().map(|&times| (times, 0)).interleave(a.view.axes()), &shape)
}

fn repeat(args: &Args) -> Result<Array> {
    let ((a, axis), repeats) = (args.along_axis(args.array("a")?, None)?, args.array("repeats")?);
    if repeats.count() == 1 {
        let (times, mut shape) = (Value::Array(repeats).item()?.size()?, a.shape().to_vec());
        shape[axis] = shape[axis].saturating_mul(times);
        return repeated(
            &a,
            a.view.axes().take(axis + 1).chain([(times, 0)]).chain(a.view.axes().skip(axis + 1)),
            &shape,
        );
    }
    let is_valid = repeats.dtype.is_integer() && repeats.shape() == [a.shape()[axis]];
    if !is_valid || repeats.with(Binary::Less, &Array::int(0))?.any()? {
        return Err(args.value("repeats").expected("one count, or one for each element, and none negative"));
    }
    let counts = repeats.words()?;
    let total =
        counts.values::<u64>().iter().fold(0usize, |total, &count| total.saturating_add(count as usize));
    let mut indices = Memory::zeroed(limits::check_shape(&[total])? * 8)?;
    let sources = counts
        .values::<u64>()
        .iter()
        .zip(0u64..)
        .flat_map(|(&count, index)| iter::repeat_n(index, count as usize));
    indices.values_mut().iter_mut().zip(sources).for_each(|(slot, index)| *slot = index);
    take(&a, &Array::stored(Dtype::I64, &[total], indices), axis)
}

fn pad(args: &Args) -> Result<Array> {
    let mut a = args.array("array")?.copy()?;
    let mode = args.choice("mode", &["constant", "edge", "wrap", "reflect", "symmetric"])?;
    let pairs = |value: &Value, rank| value.array()?.broadcast(&[rank, 2]).map(Value::Array);
    let widths = pairs(args.value("pad_width"), a.rank())?;
    let fills = pairs(args.get("constant_values").unwrap_or(&Value::Int(0)), a.rank())?;
    for axis in 0..a.rank() {
        let width = |side| widths.element(axis as u64)?.element(side)?.size();
        let (before, after, size) = (width(0)?, width(1)?, a.shape()[axis]);
        limits::check_shape(&[before.max(after)])?;
        if before + after == 0 {
            continue;
        } else if mode == "constant" {
            let border = |side, len| {
                let mut shape = a.shape().to_vec();
                shape[axis] = len;
                numpy::assignable(&fills.element(axis as u64)?.element(side)?, a.dtype, 0)?.broadcast(&shape)
            };
            a = concatenate(&[border(0, before)?, a.clone(), border(1, after)?], axis)?;
        } else if size == 0 {
            fail!("an empty axis can only be padded with a constant");
        } else {
            let places =
                positions(before + size + after, 0, 1)?.with(Binary::Subtract, &Array::int(before as i64))?;
            a = take(&a, &pad_sources(mode, &places, size as i64)?, axis)?;
        }
    }
    Ok(a)
}

/// The element of an axis that each place, inside it or beyond, takes its value from.
fn pad_sources(mode: &str, places: &Array, size: i64) -> Result<Array> {
    let (period, mirror) = match mode {
        "edge" => {
            return places
                .with(Binary::Maximum, &Array::int(0))?
                .with(Binary::Minimum, &Array::int(size - 1));
        }
        "wrap" => return places.with(Binary::Remainder, &Array::int(size)),
        "reflect" => (2 * size - 2, 2 * size - 2),
        _ => (2 * size, 2 * size - 1),
    };
    let phase = places.with(Binary::Remainder, &Array::int(period))?;
    phase.with(Binary::Minimum, &Array::int(mirror).with(Binary::Subtract, &phase)?)
}

fn roll(args: &Args) -> Result<Array> {
    let whole = args.array("a")?;
    let (mut a, axes) = match args.get("axis") {
        Some(axes) => (whole.clone(), axes.one_or_many(|axis| axis.axis(whole.rank()))?),
        None => (whole.ravel()?, vec![0]),
    };
    let shifts = args.value("shift").one_or_many(Value::integer)?;
    let count = broadcast_shapes([&[shifts.len()][..], &[axes.len()]])?[0];
    for (shift, &axis) in shifts.iter().cycle().zip(axes.iter().cycle()).take(count) {
        let size = a.shape()[axis];
        let moved = shift.rem_euclid(size.max(1) as i128) as usize;
        a = concatenate(&[a.narrow(axis, size - moved, moved), a.narrow(axis, 0, size - moved)], axis)?;
    }
    if count == 0 { whole.copy() } else { a.reshape(whole.shape()) }
}
