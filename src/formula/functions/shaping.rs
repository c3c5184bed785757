//! Functions that give another view of an array's elements.

use itertools::Itertools;

use super::making::{diagonal_mask, positions};
use super::ordering::take;
use super::reducing::{reduced, widened, without_axes};
use super::{Args, array, table, value};
use crate::array::Dtype;
use crate::formula::engine::{Array, View};
use crate::formula::error::{Result, fail};
use crate::formula::limits;
use crate::formula::numpy::{Binary, select, slice_range, to_array};
use crate::formula::value::Value;

table!(
    FUNCTIONS,
    [
        value("shape(a)", "The sizes of the axes.", |args| Value::tuple(
            args.array("a")?.shape().iter().copied()
        )),
        array("reshape(a, shape)", "Another shape, in which one size may be -1.", |args| reshape(
            &args.array("a")?,
            args.value("shape")
        )),
        array("ravel(a)", "One axis.", |args| args.array("a")?.ravel()),
        array(
            "transpose(a, axes=None)",
            "The axes in another order, reversed by default.",
            |args| transpose(&args.array("a")?, args.get("axes"))
        ),
        array("swapaxes(a, axis1, axis2)", "Two axes exchanged.", |args| {
            let a = args.array("a")?;
            let mut axes = Vec::from_iter(0..a.rank());
            axes.swap(args.value("axis1").axis(a.rank())?, args.value("axis2").axis(a.rank())?);
            Ok(a.permute(axes))
        }),
        array("moveaxis(a, source, destination)", "One axis moved.", |args| {
            let a = args.array("a")?;
            Ok(a.move_axis(args.value("source").axis(a.rank())?, args.value("destination").axis(a.rank())?))
        }),
        array("expand_dims(a, axis)", "With new axes of size 1.", |args| expand_dims(
            &args.array("a")?,
            args.value("axis")
        )),
        array("squeeze(a, axis=None)", "Without axes of size 1.", squeeze),
        array("broadcast_to(array, shape)", "Repeated to a shape, read-only.", |args| args
            .array("array")?
            .broadcast(&args.value("shape").shape()?)),
        array("flip(m, axis=None)", "Reversed along axes.", flip),
        value(
            "split(ary, indices_or_sections, axis=0)",
            "A list of equal parts, or of the parts between indices.",
            split
        ),
        array("diagonal(a, offset=0, axis1=0, axis2=1)", "A diagonal, read-only.", diagonal),
        array("trace(a, offset=0, axis1=0, axis2=1)", "The sum of a diagonal.", |args| {
            let diagonal = widened(&diagonal(args)?, Binary::Add, None)?;
            let last = [diagonal.rank() - 1];
            without_axes(&reduced(&diagonal, Binary::Add, &last)?, &last)
        }),
        array("diag(v, k=0)", "A matrix's diagonal, or a matrix with this diagonal.", diag),
        value(
            "fill_diagonal(a, val)",
            "Writes a matrix's diagonal in place, repeating the values.",
            fill_diagonal
        ),
        array("triu(m, k=0)", "With zeros below a diagonal.", |args| triangle(args, Binary::GreaterEqual)),
        array("tril(m, k=0)", "With zeros above a diagonal.", |args| triangle(args, Binary::LessEqual)),
    ]
);

pub(super) fn reshape(a: &Array, shape: &Value) -> Result<Array> {
    let sizes = shape.one_or_many(Value::index)?;
    let known = sizes
        .iter()
        .filter(|&&size| size >= 0)
        .fold(1usize, |count, &size| count.saturating_mul(size as usize));
    let fits = match sizes.iter().filter(|&&size| size < 0).count() {
        0 => known == a.count(),
        1 => known > 0 && a.count().is_multiple_of(known),
        _ => fail!("only one size can be left open"),
    };
    if !fits {
        fail!("an array of shape {:?} cannot be reshaped to {sizes:?}", a.shape());
    }
    a.reshape(
        &sizes.iter().map(|&size| usize::try_from(size).unwrap_or_else(|_| a.count() / known)).collect_vec(),
    )
}

pub(super) fn transpose(a: &Array, axes: Option<&Value>) -> Result<Array> {
    let axes = axes.map_or(Ok((0..a.rank()).rev().collect()), |axes| axes.axes(a.rank()))?;
    if axes.len() != a.rank() {
        fail!("the array has {} axes, but {} are given", a.rank(), axes.len());
    }
    Ok(a.permute(axes))
}

pub(super) fn expand_dims(a: &Array, axes: &Value) -> Result<Array> {
    let (mut shape, added) = (a.shape().to_vec(), axes.one_or_many(Value::index)?.len());
    axes.axes(a.rank() + added)?.into_iter().sorted().for_each(|axis| shape.insert(axis, 1));
    a.reshape(&shape)
}

fn squeeze(args: &Args) -> Result<Array> {
    let a = args.array("a")?;
    let (axes, others): (Vec<_>, Vec<_>) =
        args.axes(a.rank())?.into_iter().partition(|&axis| a.shape()[axis] == 1);
    if args.get("axis").is_some() && !others.is_empty() {
        fail!("only axes of size 1 can be squeezed out, and the shape is {:?}", a.shape());
    }
    Ok(a.permute((0..a.rank()).filter(|axis| !axes.contains(axis))))
}

fn flip(args: &Args) -> Result<Array> {
    let array = args.array("m")?;
    Ok(args.axes(array.rank())?.into_iter().fold(array, flipped))
}

pub(super) fn flipped(mut array: Array, axis: usize) -> Array {
    array.view.offset += array.view.strides[axis] * array.shape()[axis].saturating_sub(1) as isize;
    array.view.strides[axis] *= -1;
    array
}

fn split(args: &Args) -> Result<Value> {
    let (a, places) = (args.array("ary")?, args.value("indices_or_sections"));
    let axis = args.axis("axis", 0, a.rank())?;
    let size = a.shape()[axis];
    let cuts = if places.is_scalar() {
        let parts = places.size()?;
        limits::check_items(parts)?;
        if parts == 0 || !size.is_multiple_of(parts) {
            fail!("an axis of size {size} cannot be split into {parts} equal parts");
        }
        (1..parts).map(|part| (part * (size / parts)) as i64).collect()
    } else {
        places.one_or_many(Value::index)?
    };
    let bounds = [None].into_iter().chain(cuts.into_iter().map(Some)).chain([None]).tuple_windows();
    let part = |(start, stop)| {
        slice_range([start, stop, None], size)
            .map(|(start, _, len)| a.narrow(axis, start as usize, len).into())
    };
    Value::list(bounds.map(part).collect::<Result<_>>()?)
}

/// A view of the diagonal that starts `offset` columns to the right, as the last axis.
fn diagonal_view(a: &Array, offset: i64, [row_axis, column_axis]: [usize; 2]) -> Array {
    let View { shape, strides, .. } = &a.view;
    let skip = |axis: usize, skipped: i64| (skipped.max(0) as usize).min(shape[axis]);
    let (row, column) = (skip(row_axis, offset.saturating_neg()), skip(column_axis, offset));
    let mut view = a.permute((0..a.rank()).filter(|&axis| axis != row_axis && axis != column_axis)).view;
    view.offset += row as isize * strides[row_axis] + column as isize * strides[column_axis];
    view.push(
        (shape[row_axis] - row).min(shape[column_axis] - column),
        strides[row_axis] + strides[column_axis],
    );
    a.viewed(view)
}

fn diagonal(args: &Args) -> Result<Array> {
    let a = args.array("a")?;
    let axes = [args.axis("axis1", 0, a.rank())?, args.axis("axis2", 1, a.rank())?];
    if axes[0] == axes[1] {
        fail!("a diagonal needs two different axes");
    }
    let diagonal = diagonal_view(&a, args.or("offset", 0, Value::index)?, axes);
    diagonal.broadcast(diagonal.shape())
}

fn diag(args: &Args) -> Result<Array> {
    let (v, offset) = (args.array("v")?, args.or("k", 0, Value::index)?);
    match *v.shape() {
        [len] => {
            let matrix = Array::zeros(v.dtype, &[len.saturating_add(offset.unsigned_abs() as usize); 2])?;
            diagonal_view(&matrix, offset, [0, 1]).assign(&v).map(|()| matrix)
        }
        [_, _] => diagonal_view(&v, offset, [0, 1]).copy(),
        _ => Err(args.value("v").expected("a vector or a matrix")),
    }
}

fn fill_diagonal(args: &Args) -> Result<Value> {
    let diagonal = match args.value("a") {
        Value::Array(a) if a.rank() == 2 => diagonal_view(a, 0, [0, 1]),
        other => return Err(other.expected("a matrix to write to")),
    };
    let values = to_array(args.value("val"), Some(diagonal.dtype))?.ravel()?;
    let sources =
        positions(diagonal.count(), 0, 1)?.with(Binary::Remainder, &Array::int(values.count() as i64))?;
    diagonal.assign(&take(&values, &sources, 0)?).map(|()| Value::None)
}

fn triangle(args: &Args, comparison: Binary) -> Result<Array> {
    let m = args.array("m")?;
    let (&[.., rows, columns] | &[rows @ columns]) = m.shape() else {
        return Err(args.value("m").expected("a matrix"));
    };
    select(&diagonal_mask(rows, columns, comparison, args)?, &m, &Array::scalar(Dtype::Bool, 0))
}
