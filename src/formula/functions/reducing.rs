//! Functions that combine the elements along axes.

use super::elementwise::{IS_NAN, isclose};
use super::{Args, array, table, value};
use crate::array::{Class, Dtype};
use crate::diagnostic::Diagnostic;
use crate::formula::engine::{Array, View, kernels as k};
use crate::formula::error::{Result, unsupported};
use crate::formula::numpy::Binary::{self, *};
use crate::formula::numpy::{Unary, by_parts, select, to_array};
use crate::formula::value::Value;

table!(
    FUNCTIONS,
    [
        array(
            "sum(a, axis=None, dtype=None, *, keepdims=False, initial=None)",
            "The sum. Booleans and small integers widen to 64 bits.",
            |args| reduce(args, Add)
        ),
        array(
            "prod(a, axis=None, dtype=None, *, keepdims=False, initial=None)",
            "The product, widened likewise.",
            |args| reduce(args, Multiply)
        ),
        array(
            "max(a, axis=None, *, keepdims=False, initial=None)",
            "The largest element; NaN wins.",
            |args| reduce(args, Maximum)
        ),
        array(
            "min(a, axis=None, *, keepdims=False, initial=None)",
            "The smallest element; NaN wins.",
            |args| reduce(args, Minimum)
        ),
        array("any(a, axis=None, *, keepdims=False)", "Whether any element is true.", |args| reduce(
            args, LogicalOr
        )),
        array("all(a, axis=None, *, keepdims=False)", "Whether every element is true.", |args| reduce(
            args, LogicalAnd
        )),
        array("mean(a, axis=None, dtype=None, *, keepdims=False)", "The mean.", |args| {
            over_axes(args, |a, axes| mean(a, axes, args.dtype()?))
        }),
        array("var(a, axis=None, dtype=None, *, ddof=0, keepdims=False)", "The variance.", variance),
        array(
            "std(a, axis=None, dtype=None, *, ddof=0, keepdims=False)",
            "The standard deviation.",
            |args| { Unary::Float(k::SQRT).apply(&variance(args)?) }
        ),
        array(
            "argmax(a, axis=None, *, keepdims=False)",
            "The position of the first largest element.",
            |args| first_extreme(args, Maximum)
        ),
        array(
            "argmin(a, axis=None, *, keepdims=False)",
            "The position of the first smallest element.",
            |args| first_extreme(args, Minimum)
        ),
        array("count_nonzero(a, axis=None, *, keepdims=False)", "How many elements are true.", |args| {
            over_axes(args, |a, axes| reduced(&a.cast(Dtype::Bool)?.cast(Dtype::I64)?, Add, axes))
        }),
        array(
            "linalg.norm(a, ord=None, axis=None, keepdims=False)",
            "The root of the sum of the squared magnitudes. `ord` is 1, 2 or `inf` for one axis, or \
             `'fro'` for two.",
            |args| over_axes(args, |a, axes| norm(&inexact(a)?, args.value("ord"), axes))
        ),
        array("cumsum(a, axis=None, dtype=None)", "The running sum.", |args| accumulate(args, Add, None)),
        array("cumprod(a, axis=None, dtype=None)", "The running product.", |args| accumulate(
            args, Multiply, None
        )),
        array("add.reduce(a, axis=0, dtype=None, *, keepdims=False)", "The sum.", |args| reduce_first(
            args, Add
        )),
        array("maximum.reduce(a, axis=0, *, keepdims=False)", "The largest element.", |args| reduce_first(
            args, Maximum
        )),
        array("minimum.reduce(a, axis=0, *, keepdims=False)", "The smallest element.", |args| reduce_first(
            args, Minimum
        )),
        array("bitwise_and.reduce(a, axis=0, *, keepdims=False)", "The bits set in every element.", |args| {
            reduce_first(args, And)
        }),
        array("bitwise_or.reduce(a, axis=0, *, keepdims=False)", "The bits set in any element.", |args| {
            reduce_first(args, Or)
        }),
        array(
            "bitwise_xor.reduce(a, axis=0, *, keepdims=False)",
            "The bits set in an odd number of elements.",
            |args| reduce_first(args, Xor)
        ),
        array("add.accumulate(a, axis=0, dtype=None)", "The running sum.", |args| accumulate(
            args,
            Add,
            Some(0)
        )),
        array("maximum.accumulate(a, axis=0)", "The running maximum.", |args| accumulate(
            args,
            Maximum,
            Some(0)
        )),
        array("minimum.accumulate(a, axis=0)", "The running minimum.", |args| accumulate(
            args,
            Minimum,
            Some(0)
        )),
        array("bitwise_xor.accumulate(a, axis=0)", "The running exclusive or.", |args| accumulate(
            args,
            Xor,
            Some(0)
        )),
        value("array_equal(a1, a2)", "Whether shapes and elements are equal.", |args| {
            let (a, b) = (args.array("a1")?, args.array("a2")?);
            Ok(Value::Bool(a.shape() == b.shape() && !a.with(NotEqual, &b)?.any()?))
        }),
        value(
            "allclose(a, b, rtol=1e-05, atol=1e-08, equal_nan=False)",
            "Whether `isclose` holds everywhere.",
            |args| { Ok(Value::Bool(!Unary::LogicalNot.apply(&isclose(args)?)?.any()?)) }
        ),
    ]
);

/// Reduces over `axes` in the array's own dtype, and keeps them.
pub(super) fn reduced(a: &Array, operation: Binary, axes: &[usize]) -> Result<Array> {
    if a.is_complex() && operation != Add {
        return Err(unsupported("this reduction of complex numbers"));
    }
    by_parts(std::slice::from_ref(a), |parts| parts[0].reduce(operation.reducer(parts[0].dtype)?, axes))
}

/// Casts to the dtype in which NumPy reduces.
pub(super) fn widened(a: &Array, operation: Binary, dtype: Option<Dtype>) -> Result<Array> {
    a.cast(dtype.unwrap_or(match (operation, a.dtype.class()) {
        (Add | Multiply, Class::Bool | Class::Signed) => Dtype::I64,
        (Add | Multiply, Class::Unsigned) => Dtype::U64,
        _ => operation.working_dtype(a.dtype),
    }))
}

/// Takes axes of size 1 out. With none left, the result is a scalar.
pub(super) fn without_axes(a: &Array, axes: &[usize]) -> Result<Array> {
    let shape: Vec<usize> =
        (0..a.rank()).filter(|axis| !axes.contains(axis)).map(|axis| a.shape()[axis]).collect();
    if shape.is_empty() { a.reshape(&[])?.copy() } else { a.reshape(&shape) }
}

fn finish(args: &Args, result: Array, axes: &[usize]) -> Result<Array> {
    if args.flag("keepdims", false)? { Ok(result) } else { without_axes(&result, axes) }
}

fn over_axes(args: &Args, reduce: impl Fn(&Array, &[usize]) -> Result<Array>) -> Result<Array> {
    if args.value("a").is_generator() {
        return Err(Diagnostic::new("NumPy's reductions cannot take a generator").help(
            "put it in `[…]`, or use Python's `sum`, `max`, `min`, `any`, `all` (without `np.`) or \
             `math.prod`",
        ));
    }
    let a = args.array("a")?;
    let axes = args.axes(a.rank())?;
    finish(args, reduce(&a, &axes)?, &axes)
}

pub(super) fn reduce(args: &Args, operation: Binary) -> Result<Array> {
    over_axes(args, |a, axes| {
        let a = widened(a, operation, args.dtype()?)?;
        let Some(initial) = args.optional("initial", |initial| to_array(initial, Some(a.dtype)))? else {
            return reduced(&a, operation, axes);
        };
        if a.count() == 0 {
            return initial.broadcast(reduced(&a, Add, axes)?.shape())?.copy();
        }
        initial.with(operation, &reduced(&a, operation, axes)?)
    })
}

/// A ufunc's `reduce`, whose axis is the first by default.
fn reduce_first(args: &Args, operation: Binary) -> Result<Array> {
    let a = widened(&args.array("a")?, operation, args.dtype()?)?;
    let axes =
        if args.given("axis").is_some() { args.axes(a.rank())? } else { (0..a.rank().min(1)).collect() };
    finish(args, reduced(&a, operation, &axes)?, &axes)
}

fn inexact(a: &Array) -> Result<Array> {
    a.cast(Divide.working_dtype(a.dtype))
}

fn divided(sum: &Array, count: f64) -> Result<Array> {
    sum.with(Divide, &Array::float(count))?.cast(sum.dtype)
}

fn count(a: &Array, axes: &[usize]) -> f64 {
    axes.iter().map(|&axis| a.shape()[axis] as f64).product()
}

pub(super) fn mean(a: &Array, axes: &[usize], dtype: Option<Dtype>) -> Result<Array> {
    let result = dtype.unwrap_or(Divide.working_dtype(a.dtype));
    let working = if dtype.is_none() && result.minifloat().is_some() { Dtype::F32 } else { result };
    divided(&reduced(&a.cast(working)?, Add, axes)?, count(a, axes))?.cast(result)
}

fn squared_magnitude(a: &Array) -> Result<Array> {
    if a.is_complex() {
        let [real, imaginary] = a.parts();
        return squared_magnitude(&real)?.with(Add, &squared_magnitude(&imaginary)?);
    }
    a.with(Multiply, a)
}

fn norm(a: &Array, order: &Value, axes: &[usize]) -> Result<Array> {
    let euclidean = || Unary::Float(k::SQRT).apply(&reduced(&squared_magnitude(a)?, Add, axes)?);
    match (order, order.float().ok(), axes.len()) {
        (Value::None, ..) | (_, Some(2.0), 1) => euclidean(),
        (Value::Text(name), _, 2) if &**name == "fro" => euclidean(),
        (_, Some(1.0), 1) => reduced(&Unary::Absolute.apply(a)?, Add, axes),
        (_, Some(f64::INFINITY), 1) => reduced(&Unary::Absolute.apply(a)?, Maximum, axes),
        _ => Err(unsupported(format!("a norm over {} axes whose `ord` is {}", axes.len(), order.describe()))),
    }
}

fn variance(args: &Args) -> Result<Array> {
    over_axes(args, |a, axes| {
        let dtype = args.dtype()?.unwrap_or(Divide.working_dtype(a.dtype));
        let squares = squared_magnitude(&a.with(Subtract, &mean(a, axes, Some(dtype))?)?)?;
        let freedom = (count(a, axes) - args.or("ddof", 0.0, Value::float)?).max(0.0);
        divided(&reduced(&squares.cast(args.dtype()?.unwrap_or(squares.dtype))?, Add, axes)?, freedom)
    })
}

fn first_extreme(args: &Args, operation: Binary) -> Result<Array> {
    let whole = args.real_array("a")?;
    let (a, axis) = args.along_axis(whole.clone(), None)?;
    let mut is_extreme = a.with(Equal, &reduced(&a, operation, &[axis])?)?;
    if a.dtype.class() == Class::Float {
        is_extreme = is_extreme.with(Or, &IS_NAN.apply(&a)?)?;
    }
    let len = a.shape()[axis];
    let mut places = View::from_axes(a.shape().iter().map(|&size| (size, 0)), 0);
    places.strides[axis] = 1;
    let first =
        reduced(&select(&is_extreme, &Array::offsets(&places)?, &Array::int(len as i64))?, Minimum, &[axis])?;
    match args.get("axis") {
        Some(_) => finish(args, first, &[axis]),
        None => finish(args, first.reshape(&vec![1; whole.rank()])?, &Vec::from_iter(0..whole.rank())),
    }
}

fn accumulate(args: &Args, operation: Binary, default_axis: Option<i128>) -> Result<Array> {
    let (a, axis) = args.along_axis(widened(&args.array("a")?, operation, args.dtype()?)?, default_axis)?;
    if a.is_complex() && operation != Add {
        return Err(unsupported("this running reduction of complex numbers"));
    }
    by_parts(&[a], |parts| parts[0].accumulate(operation.reducer(parts[0].dtype)?, axis))
}
