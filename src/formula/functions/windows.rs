//! Functions of neighbouring elements.

use super::joining::concatenate;
use super::reducing::{reduced, widened, without_axes};
use super::shaping::flipped;
use super::{Args, array, table};
use crate::array::{Class, Dtype};
use crate::formula::engine::Array;
use crate::formula::error::{Result, fail};
use crate::formula::numpy::Binary::{self, *};
use crate::formula::numpy::{promote, select};
use crate::formula::value::Value;

table!(
    FUNCTIONS,
    [
        array(
            "diff(a, n=1, axis=-1, prepend=None, append=None)",
            "The differences of neighbours, `n` times over.",
            diff
        ),
        array(
            "sliding_window_view(x, window_shape, axis=None)",
            "Every window, along new last axes, read-only. Also after `np.lib.stride_tricks.`.",
            sliding_window_view
        ),
        array(
            "convolve(a, v, mode='full')",
            "The convolution of two vectors. The other modes are `'same'` and `'valid'`.",
            convolve
        ),
        array(
            "add.reduceat(array, indices, axis=0, dtype=None)",
            "The sum from each index to the next, or the element there if the next is no larger.",
            |args| reduce_segments(args, Add)
        ),
        array("maximum.reduceat(array, indices, axis=0)", "The largest element, likewise.", |args| {
            reduce_segments(args, Maximum)
        }),
        array("minimum.reduceat(array, indices, axis=0)", "The smallest element, likewise.", |args| {
            reduce_segments(args, Minimum)
        }),
    ]
);

fn diff(args: &Args) -> Result<Array> {
    let (mut a, times) = (args.array("a")?, args.or("n", 1, Value::size)?);
    let axis = args.axis("axis", -1, a.rank())?;
    let mut edge_shape = a.shape().to_vec();
    edge_shape[axis] = 1;
    let edge = |name| {
        args.optional(name, |edge| {
            if edge.is_scalar() { edge.array()?.broadcast(&edge_shape) } else { edge.array() }
        })
    };
    let parts = Vec::from_iter([edge("prepend")?, Some(a.clone()), edge("append")?].into_iter().flatten());
    if parts.iter().any(|part| part.rank() != a.rank()) {
        fail!("`prepend` and `append` must be scalars, or have as many axes as the array");
    } else if parts.len() > 1 && times > 0 {
        a = concatenate(&parts, axis)?;
    }
    let operation = if a.dtype == Dtype::Bool { NotEqual } else { Subtract };
    for len in (0..a.shape()[axis]).rev().take(times) {
        a = a.narrow(axis, 1, len).with(operation, &a.narrow(axis, 0, len))?;
    }
    Ok(a)
}

fn windows(a: &Array, axis: usize, width: usize) -> Result<Array> {
    let (mut view, size) = (a.view.clone(), a.shape()[axis]);
    if width > size {
        fail!("a window of {width} does not fit an axis of size {size}");
    }
    view.shape[axis] = size - width + 1;
    view.push(width, view.strides[axis]);
    a.viewed(view.clone()).broadcast(&view.shape)
}

fn sliding_window_view(args: &Args) -> Result<Array> {
    let (x, widths) = (args.array("x")?, args.value("window_shape").shape()?);
    let axes =
        args.or("axis", (0..x.rank()).collect(), |axes| axes.one_or_many(|axis| axis.axis(x.rank())))?;
    if axes.len() != widths.len() {
        fail!("`window_shape` has {} size(s) for {} axes", widths.len(), axes.len());
    }
    axes.into_iter().zip(widths).try_fold(x, |x, (axis, width)| windows(&x, axis, width))
}

fn convolve(args: &Args) -> Result<Array> {
    let vector = |name| match args.array(name)? {
        array if array.rank() <= 1 && array.count() > 0 => array.ravel(),
        _ => Err(args.value(name).expected("a vector that is not empty")),
    };
    let (a, v) = (vector("a")?, vector("v")?);
    let (long, mut taps) = if v.count() > a.count() { (v, a) } else { (a, v) };
    let (dtype, width) = (promote(long.dtype, taps.dtype), taps.count());
    let (before, after) = match args.choice("mode", &["full", "same", "valid"])? {
        "full" => (width - 1, width - 1),
        "same" => (width / 2, (width - 1) / 2),
        _ => (0, 0),
    };
    let zero = Array::scalar(Dtype::Bool, 0);
    let padded_windows = |a: Array| {
        windows(&concatenate(&[zero.broadcast(&[before])?, a, zero.broadcast(&[after])?], 0)?, 0, width)
    };
    taps = flipped(taps, 0).cast(if dtype.class() == Class::Float { Dtype::F64 } else { dtype })?;
    // The padding is left out of the sums, since zero times an infinite tap is not zero.
    let is_inside = padded_windows(Array::scalar(Dtype::Bool, 1).broadcast(long.shape())?)?;
    let products = select(&is_inside, &padded_windows(long)?.with(Multiply, &taps)?, &zero)?;
    without_axes(&reduced(&products, Add, &[1])?, &[1])?.cast(dtype)
}

fn reduce_segments(args: &Args, operation: Binary) -> Result<Array> {
    let a = widened(&args.array("array")?, operation, args.dtype()?)?;
    let axis = args.axis("axis", 0, a.rank())?;
    let size = a.shape()[axis];
    let starts = args.value("indices").one_or_many(Value::size)?;
    if let Some(start) = starts.iter().find(|&&start| start >= size) {
        fail!("the index {start} is out of bounds for an axis of size {size}");
    }
    let mut shape = a.shape().to_vec();
    shape[axis] = starts.len();
    let results = Array::zeros(a.dtype, &shape)?;
    for (index, &start) in starts.iter().enumerate() {
        let len = starts.get(index + 1).unwrap_or(&size).saturating_sub(start).max(1);
        results.narrow(axis, index, 1).assign(&reduced(&a.narrow(axis, start, len), operation, &[axis])?)?;
    }
    Ok(results)
}
