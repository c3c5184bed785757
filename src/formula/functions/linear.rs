//! Products of vectors, matrices and tensors.

use super::{Args, array, einsum, table};
use crate::formula::engine::Array;
use crate::formula::error::{Result, fail};
use crate::formula::numpy::{Binary, matmul};

table!(
    FUNCTIONS,
    [
        array("matmul(x1, x2)", "`x1 @ x2`: matrix products, broadcast over leading axes.", |args| matmul(
            &args.array("x1")?,
            &args.array("x2")?
        )),
        array("dot(a, b)", "Sums of products over the last axis of `a` and the second last of `b`.", dot),
        array("outer(a, b)", "The product of every pair of elements.", |args| {
            let a = args.array("a")?;
            a.reshape(&[a.count(), 1])?.with(Binary::Multiply, &args.array("b")?.ravel()?)
        }),
        array(
            "einsum(subscripts, *operands, optimize=False)",
            "Sums of products in Einstein's notation. Floats go from left to right, unless that needs an \
             array past the limit; then the smallest product goes first.",
            einsum::einsum
        ),
    ]
);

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
