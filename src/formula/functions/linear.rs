//! Products of vectors, matrices and tensors.

use super::ordering::take;
use super::{Args, array, einsum, table};
use crate::array::Dtype;
use crate::formula::engine::Array;
use crate::formula::error::{Result, fail};
use crate::formula::numpy::{Binary, can_assign_in_place, matmul};
use crate::formula::value::Value;

table!(
    FUNCTIONS,
    [
        array(
            "matmul(x1, x2, *, dtype=None)",
            "`x1 @ x2`: matrix products, broadcast over leading axes.",
            |args| {
                let operand = |name| cast_operand(args.array(name)?, args, can_assign_in_place);
                matmul(&operand("x1")?, &operand("x2")?)
            }
        ),
        array("dot(a, b)", "Sums of products over the last axis of `a` and the second last of `b`.", dot),
        array(
            "tensordot(a, b, axes=2)",
            "Sums of products over pairs of axes, or over so many last and first ones.",
            tensordot
        ),
        array("cross(a, b)", "Cross products of the vectors of 3 along the last axis.", cross),
        array("outer(a, b)", "The product of every pair of elements.", |args| {
            let a = args.array("a")?;
            a.reshape(&[a.count(), 1])?.with(Binary::Multiply, &args.array("b")?.ravel()?)
        }),
        array(
            "einsum(subscripts, *operands, dtype=None, optimize=False)",
            "Sums of products in Einstein's notation. Of three or more operands, the pair with the \
             smallest product goes first.",
            einsum::einsum
        ),
    ]
);

/// Casts to the call's `dtype`, if it has one and the function allows that cast.
pub(super) fn cast_operand(operand: Array, args: &Args, allows: fn(Dtype, Dtype) -> bool) -> Result<Array> {
    match args.dtype()? {
        None => Ok(operand),
        Some(dtype) if allows(operand.dtype, dtype) => operand.cast(dtype),
        Some(dtype) => fail!(
            "`dtype` cannot turn {} into {}; cast the operand with `astype`",
            operand.dtype.numpy_name(),
            dtype.numpy_name()
        ),
    }
}

fn dot(args: &Args) -> Result<Array> {
    let (a, b) = (args.array("a")?, args.array("b")?);
    if a.rank() == 0 || b.rank() == 0 {
        return a.with(Binary::Multiply, &b);
    } else if b.rank() <= 2 {
        return matmul(&a, &b);
    }
    let moved = b.move_axis(b.rank() - 2, 0);
    let (depth, rest) = (moved.shape()[0], &moved.shape()[1..]);
    if a.shape()[a.rank() - 1] != depth {
        fail!("the shapes {:?} and {:?} do not fit `dot`", a.shape(), b.shape());
    }
    matmul(&a, &moved.reshape(&[depth, rest.iter().product()])?)?
        .reshape(&[&a.shape()[..a.rank() - 1], rest].concat())
}

fn tensordot(args: &Args) -> Result<Array> {
    let (a, b, axes) = (args.array("a")?, args.array("b")?, args.get("axes").unwrap_or(&Value::Int(2)));
    let (a_summed, b_summed) = if axes.is_scalar() {
        match axes.size()? {
            count if count > a.rank().min(b.rank()) => fail!("an operand has fewer than {count} axes"),
            count => (Vec::from_iter(a.rank() - count..a.rank()), Vec::from_iter(0..count)),
        }
    } else if axes.len()? == 2 {
        (axes.element(0)?.axes(a.rank())?, axes.element(1)?.axes(b.rank())?)
    } else {
        return Err(axes.expected("a count, or the axes of each operand"));
    };
    let others = |array: &Array, summed: &[usize]| {
        Vec::from_iter((0..array.rank()).filter(|axis| !summed.contains(axis)))
    };
    let (a_kept, b_kept) = (others(&a, &a_summed), others(&b, &b_summed));
    let (rows, columns) = (a.permute(a_kept.clone()), b.permute(b_kept.clone()));
    let depth = a.permute(a_summed.clone());
    if depth.shape() != b.permute(b_summed.clone()).shape() {
        fail!("the shapes {:?} and {:?} differ along the axes to sum over", a.shape(), b.shape());
    }
    let left = a.permute([a_kept, a_summed].concat()).reshape(&[rows.count(), depth.count()])?;
    let right = b.permute([b_summed, b_kept].concat()).reshape(&[depth.count(), columns.count()])?;
    matmul(&left, &right)?.reshape(&[rows.shape(), columns.shape()].concat())
}

fn cross(args: &Args) -> Result<Array> {
    let rotated = |name, order: [u64; 3]| match args.array(name)? {
        vectors if vectors.shape().last() == Some(&3) => {
            take(&vectors, &Array::from_words(Dtype::I64, &[3], order.to_vec())?, vectors.rank() - 1)
        }
        _ => Err(args.value(name).expected("vectors of 3 along the last axis")),
    };
    let product = |first, second| rotated("a", first)?.with(Binary::Multiply, &rotated("b", second)?);
    product([1, 2, 0], [2, 0, 1])?.with(Binary::Subtract, &product([2, 0, 1], [1, 2, 0])?)
}
