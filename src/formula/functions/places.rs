//! Functions that give the positions of elements.

use super::joining::concatenate;
use super::making::diagonal_mask;
use super::{Args, array, table, value};
use crate::array::Dtype;
use crate::formula::engine::{Array, View};
use crate::formula::error::{Result, fail};
use crate::formula::numpy::{Binary, nonzero};
use crate::formula::value::Value;

table!(
    FUNCTIONS,
    [
        array("argwhere(a)", "The position of each true element, as a row.", argwhere),
        value("triu_indices(n, k=0, m=None)", "The rows and columns on and above a diagonal.", |args| {
            triangle(args, Binary::GreaterEqual)
        }),
        value("tril_indices(n, k=0, m=None)", "The rows and columns on and below a diagonal.", |args| {
            triangle(args, Binary::LessEqual)
        }),
        value(
            "unravel_index(indices, shape)",
            "Positions in the flattened array, as one array for each axis.",
            unravel_index
        ),
    ]
);

fn argwhere(args: &Args) -> Result<Array> {
    let a = args.array("a")?;
    if a.rank() == 0 {
        return Array::zeros(Dtype::I64, &[a.any()?.into(), 0]);
    }
    let columns = nonzero(&a)?.into_iter().map(|along| along.reshape(&[along.count(), 1]));
    concatenate(&columns.collect::<Result<Vec<_>>>()?, 1)
}

fn triangle(args: &Args, comparison: Binary) -> Result<Value> {
    let rows = args.value("n").size()?;
    Value::tuple(nonzero(&diagonal_mask(rows, args.or("m", rows, Value::size)?, comparison, args)?)?)
}

fn unravel_index(args: &Args) -> Result<Value> {
    let (indices, view) = (args.array("indices")?, View::contiguous(&args.value("shape").shape()?));
    if !indices.dtype.is_integer() {
        return Err(args.value("indices").expected("integers as indices"));
    }
    let (indices, count) = (indices.cast(Dtype::I64)?, view.count() as i64);
    if indices.with(Binary::Less, &Array::int(0))?.any()?
        || indices.with(Binary::GreaterEqual, &Array::int(count))?.any()?
    {
        fail!("an index is out of bounds for an array of {count} elements");
    }
    let along = |(size, stride): (usize, isize)| {
        indices
            .with(Binary::FloorDivide, &Array::int(stride as i64))?
            .with(Binary::Remainder, &Array::int(size as i64))
    };
    Value::tuple(view.axes().map(along).collect::<Result<Vec<_>>>()?)
}
