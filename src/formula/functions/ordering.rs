//! Functions that sort, search and pick elements.

use std::iter;

use goldbin_generators::ordering;

use super::elementwise::IS_NAN;
use super::joining::concatenate;
use super::making::positions;
use super::{Args, array, table, value};
use crate::array::{Class, Dtype};
use crate::formula::engine::{Array, Memory, Node, kernels as k};
use crate::formula::error::{Result, fail};
use crate::formula::numpy::{self, Binary, Unary, promote};
use crate::formula::value::Value;

table!(
    FUNCTIONS,
    [
        array("sort(a, axis=-1, kind=None, *, stable=None)", "Sorted, with NaN last.", sort),
        array(
            "argsort(a, axis=-1, kind=None, *, stable=None)",
            "The positions that would sort it. It is always stable.",
            |args| {
                let (a, axis) = args.along_axis(args.real_array("a")?, Some(-1))?;
                sort_kind(args).and_then(|_| ranks(&keys(&a)?, axis, a.shape()[axis]))
            }
        ),
        value(
            "topk(x, k, axis=-1, largest=True)",
            "`(values, indices)` of the `k` largest or smallest, best first. Ties go to the lower \
             index, and NaN counts as largest. Not in NumPy.",
            topk
        ),
        array("searchsorted(a, v, side='left')", "Where each of `v` would go in the sorted `a`.", |args| {
            search(
                &args.real_array("a")?,
                &args.real_array("v")?,
                args.choice("side", &["left", "right"])? == "right",
            )
        }),
        value("unique(ar, *, return_counts=False)", "The different elements, sorted.", unique),
        array("isin(element, test_elements)", "Whether each element is among the others.", |args| {
            let (elements, known) =
                (args.real_array("element")?, sorted(&args.real_array("test_elements")?.ravel()?, 0)?);
            let is_found =
                search(&known, &elements, false)?.with(Binary::Less, &search(&known, &elements, true)?)?;
            is_found.with(Binary::And, &elements.with(Binary::Equal, &elements)?)
        }),
        value("nonzero(a)", "The positions of the true elements, as one array for each axis.", |args| {
            Value::tuple(numpy::nonzero(&args.array("a")?)?)
        }),
        array("flatnonzero(a)", "Their positions in the flattened array.", |args| Ok(numpy::nonzero(
            &args.array("a")?.ravel()?
        )?
        .remove(0))),
        array(
            "take(a, indices, axis=None, *, mode='raise')",
            "The elements at indices along an axis. The other modes are `'wrap'` and `'clip'`.",
            take_with_mode
        ),
        array("take_along_axis(arr, indices, axis=-1)", "The elements at each row's own indices.", |args| {
            let (a, axis) = args.along_axis(args.array("arr")?, Some(-1))?;
            take_along(&a, &args.array("indices")?, axis)
        }),
        value("put_along_axis(arr, indices, values, axis)", "Writes to those elements, in place.", |args| {
            let a = args.array("arr")?;
            let index = index_along(&a, &args.array("indices")?, args.value("axis").axis(a.rank())?)?;
            numpy::set(&a, &index, args.value("values")).map(|()| Value::None)
        }),
    ]
);

/// Unsigned integers in the order of the elements.
fn keys(a: &Array) -> Result<Array> {
    match a.dtype.class() {
        Class::Float => Array::map(k::SORT_KEY, Dtype::U64, &[a]),
        Class::Signed => Array::map(k::XOR, Dtype::U64, &[a, &Array::int(i64::MIN)]),
        _ => a.cast(Dtype::U64),
    }
}

/// The positions of the `count` smallest keys along an axis.
fn ranks(keys: &Array, axis: usize, count: usize) -> Result<Array> {
    let (last, len) = (keys.rank() - 1, keys.shape()[axis]);
    let keys = keys.move_axis(axis, last);
    let shape = [&keys.shape()[..last], &[count]].concat();
    let (words, mut ranks) = (keys.words()?, Memory::zeroed(shape.iter().product::<usize>() * 8)?);
    if count > 0 {
        let rows = keys.count() / len;
        ordering::rank_rows(words.shaped([rows, len]), ranks.shaped_mut([rows, count]));
    }
    Array::stored(Dtype::I64, &shape, ranks).move_axis(last, axis).contiguous()
}

fn sorted(a: &Array, axis: usize) -> Result<Array> {
    let (last, is_float) = (a.rank() - 1, a.dtype.class() == Class::Float);
    let rows = a.move_axis(axis, last);
    let mut words =
        if is_float { Array::map(k::EXACT_KEY, Dtype::U64, &[&rows]) } else { keys(&rows) }?.words()?;
    let len = rows.shape()[last];
    ordering::sort_rows(words.shaped_mut([rows.count() / len.max(1), len]));
    let keys = Array::stored(Dtype::U64, rows.shape(), words);
    let values = match a.dtype.class() {
        Class::Float => Array::map(k::FROM_EXACT_KEY, a.dtype, &[&keys]),
        Class::Signed => Array::map(k::XOR, a.dtype, &[&keys, &Array::int(i64::MIN)]),
        _ => keys.cast(a.dtype),
    };
    values?.move_axis(last, axis).contiguous()
}

/// Whether the caller asks for a stable sort.
fn sort_kind(args: &Args) -> Result<bool> {
    let kind = args.choice("kind", &["quicksort", "heapsort", "stable", "mergesort"])?;
    Ok(matches!(kind, "stable" | "mergesort") || args.flag("stable", false)?)
}

pub(super) fn sort(args: &Args) -> Result<Array> {
    let (a, axis) = args.along_axis(args.real_array("a")?, Some(-1))?;
    // Stability shows only in the order of -0.0 and 0.0.
    if sort_kind(args)? && a.dtype.class() == Class::Float {
        return take_along(&a, &ranks(&keys(&a)?, axis, a.shape()[axis])?, axis);
    }
    sorted(&a, axis)
}

fn topk(args: &Args) -> Result<Value> {
    let ((x, axis), count) = (args.along_axis(args.real_array("x")?, Some(-1))?, args.value("k").size()?);
    if count > x.shape()[axis] {
        fail!("k is {count}, but the axis has only {} elements", x.shape()[axis]);
    }
    let keys = if args.flag("largest", true)? { Unary::Invert.apply(&keys(&x)?) } else { keys(&x) }?;
    let indices = ranks(&keys, axis, count)?;
    Value::tuple([take_along(&x, &indices, axis)?, indices])
}

pub(super) fn search(sorted: &Array, values: &Array, after_equals: bool) -> Result<Array> {
    if sorted.rank() != 1 {
        return Err(Value::Array(sorted.clone()).expected("a sorted array with one axis"));
    }
    let dtype = promote(sorted.dtype, values.dtype);
    let known = keys(&sorted.cast(dtype)?)?.words()?;
    let wanted = keys(&values.cast(dtype)?)?.node(values.shape())?;
    let node = Node::new(vec![wanted], known.owned_len(), move |_, out, [wanted, ..]| {
        let known: &[u64] = known.values();
        for (place, &key) in out.iter_mut().zip(wanted) {
            *place = known.partition_point(|&other| (other < key) | (after_equals & (other == key))) as u64;
        }
    });
    Array::lazy(Dtype::I64, values.shape(), node)
}

fn unique(args: &Args) -> Result<Value> {
    let all = sorted(&args.real_array("ar")?.ravel()?, 0)?;
    let (count, pairs) = (all.count(), all.count().saturating_sub(1));
    let (earlier, later) = (all.narrow(0, 0, pairs), all.narrow(0, count - pairs, pairs));
    let differs = later.with(Binary::NotEqual, &earlier)?.with(Binary::Greater, &IS_NAN.apply(&earlier)?)?;
    let is_first = concatenate(&[Array::scalar(Dtype::Bool, 1).broadcast(&[count - pairs])?, differs], 0)?;
    let values = numpy::compress(&all, &is_first)?;
    if !args.flag("return_counts", false)? {
        return Ok(values.into());
    }
    let counts = search(&all, &values, true)?.with(Binary::Subtract, &search(&all, &values, false)?)?;
    Value::tuple([values, counts])
}

pub(super) fn take(a: &Array, indices: &Array, axis: usize) -> Result<Array> {
    let index = iter::repeat_n(Value::Slice([None; 3]), axis).chain([indices.clone().into()]);
    numpy::get(a, &Value::tuple(index)?)?.copy()
}

fn take_with_mode(args: &Args) -> Result<Array> {
    let ((a, axis), mut indices) = (args.along_axis(args.array("a")?, None)?, args.array("indices")?);
    if !indices.dtype.is_integer() && indices.dtype != Dtype::Bool && indices.count() > 0 {
        return Err(args.value("indices").expected("integers as indices"));
    }
    let size = a.shape()[axis] as i64;
    indices = match args.choice("mode", &["raise", "wrap", "clip"])? {
        "raise" if indices.dtype.is_integer() => indices,
        "raise" => indices.cast(Dtype::I64)?,
        "wrap" => indices.cast(Dtype::I64)?.with(Binary::Remainder, &Array::int(size))?,
        _ => indices
            .cast(Dtype::I64)?
            .with(Binary::Minimum, &Array::int(size - 1))?
            .with(Binary::Maximum, &Array::int(0))?,
    };
    take(&a, &indices, axis)
}

/// The index that picks `indices` along one axis, and every position along the others.
fn index_along(a: &Array, indices: &Array, axis: usize) -> Result<Value> {
    if indices.rank() != a.rank() || !indices.dtype.is_integer() {
        return Err(
            Value::Array(indices.clone()).expected(&format!("integer indices with {} axes", a.rank()))
        );
    }
    let along = |other| {
        if other == axis { Ok(indices.clone()) } else { positions(a.shape()[other], other, a.rank()) }
    };
    Value::tuple((0..a.rank()).map(along).collect::<Result<Vec<_>>>()?)
}

fn take_along(a: &Array, indices: &Array, axis: usize) -> Result<Array> {
    numpy::get(a, &index_along(a, indices, axis)?)
}
