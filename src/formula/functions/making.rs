//! Functions that make arrays or change their dtype.

use super::{Args, Function, array, table, value};
use crate::array::{Class, Dtype};
use crate::diagnostic::Diagnostic;
use crate::formula::engine::{Array, View, integer_range, part_dtype};
use crate::formula::error::{Result, fail};
use crate::formula::numpy::{self, Binary, FloatFormat, to_array};
use crate::formula::value::Value;

table!(
    FUNCTIONS,
    [
        array("zeros(shape, dtype=float64)", "An array of zeros.", |args| filled(args, &Value::Float(0.0))),
        array("ones(shape, dtype=float64)", "An array of ones.", |args| filled(args, &Value::Float(1.0))),
        array("full(shape, fill_value, dtype=None)", "An array of one value.", |args| filled(
            args,
            args.value("fill_value")
        )),
        array(
            "zeros_like(a, dtype=None, *, shape=None)",
            "Zeros, with the shape and dtype of `a`.",
            |args| { filled(args, &Value::Int(0)) }
        ),
        array("ones_like(a, dtype=None, *, shape=None)", "Ones, likewise.", |args| filled(
            args,
            &Value::Int(1)
        )),
        array("full_like(a, fill_value, dtype=None, *, shape=None)", "One value, likewise.", |args| {
            filled(args, args.value("fill_value"))
        }),
        array("array(object, dtype=None)", "A new array from nested lists, a range or an array.", |args| {
            to_array(args.value("object"), args.dtype()?)?.copy()
        }),
        array("asarray(a, dtype=None)", "The same, but an array of that dtype is not copied.", |args| {
            to_array(args.value("a"), args.dtype()?)
        }),
        array(
            "ascontiguousarray(a, dtype=None)",
            "The same, with the elements in order in memory, as `view` needs them.",
            |args| {
                let array = to_array(args.value("a"), args.dtype()?)?;
                if array.rank() == 0 { array.ravel() } else { array.contiguous() }
            }
        ),
        array(
            "arange(start=0, stop=None, step=1, dtype=None)",
            "Evenly spaced values, without `stop`.",
            arange
        ),
        array(
            "linspace(start, stop, num=50, endpoint=True, *, dtype=None)",
            "`num` evenly spaced values.",
            linspace
        ),
        array("eye(N, M=None, k=0, dtype=float64)", "Ones on a diagonal.", |args| diagonals(
            args,
            Binary::Equal
        )),
        array("identity(n, dtype=float64)", "A square `eye`.", |args| {
            let size = args.value("n").size()?;
            diagonal_mask(size, size, Binary::Equal, args)?.cast(args.dtype()?.unwrap_or(Dtype::F64))
        }),
        array("tri(N, M=None, k=0, dtype=float64)", "Ones on and below a diagonal.", |args| diagonals(
            args,
            Binary::LessEqual
        )),
        array("indices(dimensions, dtype=int64)", "Each element's index along each axis, stacked.", indices),
        value("meshgrid(*xi, indexing='xy')", "Coordinate arrays from vectors.", meshgrid),
        array("copy(a)", "A copy.", |args| args.array("a")?.copy()),
        array(
            "astype(x, dtype, *, copy=True)",
            "A cast: floats round to nearest even, integers wrap, and floats become integers by \
             truncation.",
            |args| {
                let (array, dtype) = (args.array("x")?, args.value("dtype").dtype()?);
                if array.dtype == dtype && args.flag("copy", true)? {
                    array.copy()
                } else {
                    array.cast(dtype)
                }
            }
        ),
        array(
            "view(a, dtype=None)",
            "The same bytes as another dtype. A four-bit element is the low half of a read-only byte.",
            view
        ),
        value("dtype(dtype)", "The dtype of a name; it has `itemsize`, `name` and `type`.", |args| {
            args.value("dtype").dtype().map(Value::Dtype)
        }),
        value("iinfo(dtype)", "`min`, `max` and `bits` of an integer dtype.", iinfo),
        value(
            "finfo(dtype)",
            "`min`, `max`, `eps`, `tiny`, `smallest_normal`, `smallest_subnormal`, `bits`, `nmant`, \
             `minexp` and `maxexp` of a float dtype.",
            finfo
        ),
    ]
);

/// What calling a dtype does, as in `float32(a)`.
pub static CONSTRUCTOR: Function = array("dtype(dtype, value=0)", "", |args| {
    let value = args.get("value").unwrap_or(&Value::Int(0));
    to_array(value, args.dtype()?)
});

fn filled(args: &Args, value: &Value) -> Result<Array> {
    let like = args.optional("a", Value::array)?;
    let shape = match (&like, args.get("shape")) {
        (Some(like), None) => like.shape().to_vec(),
        _ => args.value("shape").shape()?,
    };
    let dtype = args.dtype()?.or(like.map(|like| like.dtype));
    let fill = match (value, dtype) {
        (Value::Int(_), _) | (_, None) => to_array(value, dtype)?,
        (_, Some(dtype)) => value.array()?.cast(dtype)?,
    };
    fill.broadcast(&shape)?.copy()
}

/// 0, 1, 2 and so on, along one axis of `rank`.
pub(super) fn positions(len: usize, axis: usize, rank: usize) -> Result<Array> {
    Array::offsets(&View::from_axes((0..rank).map(|other| (if other == axis { len } else { 1 }, 1)), 0))
}

fn arange(args: &Args) -> Result<Array> {
    let (start, stop) = match args.get("stop") {
        Some(stop) => (args.get("start").unwrap_or(&Value::Int(0)), stop),
        None => (&Value::Int(0), args.value("start")),
    };
    let step = args.get("step").unwrap_or(&Value::Int(1));
    let own = [start, stop, step]
        .iter()
        .try_fold(Dtype::I64, |dtype, bound| bound.array().map(|bound| numpy::promote(dtype, bound.dtype)))?;
    let dtype = args.dtype()?.unwrap_or(own);
    if let (Ok(start), Ok(stop), Ok(step)) = (start.integer(), stop.integer(), step.integer())
        && dtype.is_integer()
    {
        // NumPy checks the first two values, and lets the others wrap.
        let range = super::builtins::range(start, stop, step)?;
        (0..range.len.min(2)).try_for_each(|index| to_array(&range.at(index), Some(dtype)).map(drop))?;
        return Value::Range(range).array()?.cast(dtype);
    }
    let (start, step) = (start.float()?, step.float()?);
    let len = ((stop.float()? - start) / step).ceil();
    if !len.is_finite() || dtype == Dtype::Bool {
        fail!("`arange` needs finite bounds, a step that is not zero and a dtype of numbers");
    }
    let working = if dtype.minifloat().is_some() { Dtype::F32 } else { dtype };
    let [first, second] =
        [start, start + step].map(|value| to_array(&Value::Float(value), Some(dtype))?.cast(working));
    let (first, counts) = (first?, positions(len as usize, 0, 1)?.cast(working)?);
    counts
        .with(Binary::Multiply, &second?.with(Binary::Subtract, &first)?)?
        .with(Binary::Add, &first)?
        .cast(dtype)
}

fn linspace(args: &Args) -> Result<Array> {
    let (start, stop) = (args.value("start").float()?, args.value("stop").float()?);
    let (len, has_end) = (args.or("num", 50, Value::size)?, args.flag("endpoint", true)?);
    let steps = len.saturating_sub(has_end.into()).max(1);
    let counts = positions(len, 0, 1)?;
    let mut values = counts.with(Binary::Multiply, &Array::float((stop - start) / steps as f64))?;
    values = values.with(Binary::Add, &Array::float(start))?;
    if has_end && len > 1 {
        values = numpy::select(
            &counts.with(Binary::Equal, &Array::int(steps as i64))?,
            &Array::float(stop),
            &values,
        )?;
    }
    match args.dtype()?.unwrap_or(Dtype::F64) {
        dtype if dtype.is_integer() => super::elementwise::FLOOR.apply(&values)?.cast(dtype),
        dtype => values.cast(dtype),
    }
}

/// Compares each element's column minus its row with `k`.
pub(super) fn diagonal_mask(rows: usize, columns: usize, comparison: Binary, args: &Args) -> Result<Array> {
    let distances = Array::offsets(&View::from_axes([(rows, -1), (columns, 1)], 0))?;
    distances.with(comparison, &Array::int(args.or("k", 0, Value::index)?))
}

fn diagonals(args: &Args, comparison: Binary) -> Result<Array> {
    let rows = args.value("N").size()?;
    diagonal_mask(rows, args.or("M", rows, Value::size)?, comparison, args)?
        .cast(args.dtype()?.unwrap_or(Dtype::F64))
}

fn indices(args: &Args) -> Result<Array> {
    let shape = args.value("dimensions").shape()?;
    let grid = Array::zeros(args.dtype()?.unwrap_or(Dtype::I64), &[&[shape.len()], &shape[..]].concat())?;
    for (axis, &len) in shape.iter().enumerate() {
        grid.narrow(0, axis, 1).assign(&positions(len, axis, shape.len())?.cast(grid.dtype)?)?;
    }
    Ok(grid)
}

fn meshgrid(args: &Args) -> Result<Value> {
    let vectors = args.value("xi").one_or_many(|vector| vector.array()?.ravel())?;
    let mut axes: Vec<usize> = (0..vectors.len()).collect();
    if args.choice("indexing", &["xy", "ij"])? == "xy" && axes.len() > 1 {
        axes.swap(0, 1);
    }
    let shape: Vec<usize> = axes.iter().map(|&axis| vectors[axis].count()).collect();
    let grid = |(vector, &axis): (&Array, &usize)| {
        let own: Vec<usize> =
            (0..shape.len()).map(|other| if other == axis { shape[axis] } else { 1 }).collect();
        vector.reshape(&own)?.broadcast(&shape)?.copy()
    };
    Value::tuple(vectors.iter().zip(&axes).map(grid).collect::<Result<Vec<_>>>()?)
}

pub(super) fn view(args: &Args) -> Result<Array> {
    let mut array = args.array("a")?;
    let dtype = args.dtype()?.unwrap_or(array.dtype);
    let (from, to) = (array.dtype.unpacked_size() as isize, dtype.unpacked_size() as isize);
    let mut view = array.view.clone();
    if dtype == array.dtype {
        return Ok(array);
    } else if dtype.is_packed() {
        fail!("bytes cannot be viewed as four-bit elements; use shifts and `astype`");
    }
    // A write could set the upper bits of a four-bit element's byte.
    array.read_only |= array.dtype.is_packed();
    if from == to {
        return array.reinterpret(dtype, view);
    } else if let Some(stored) = array.stored_dtype().filter(|&stored| stored != part_dtype(array.dtype)) {
        return Err(Diagnostic::new(
            "formulas see a float buffer as float64, so this would view 64-bit floats",
        )
        .help(format!("for the buffer's own bits, put `.astype({})` before `.view`", stored.numpy_name())));
    }
    let Some((size, stride)) = view.shape.pop().zip(view.strides.pop()) else {
        fail!("a scalar can only be viewed as a dtype of its own size");
    };
    if stride != 1 && size > 1 {
        fail!("to view it as a dtype of another size, the last axis must be contiguous; `copy()` it first");
    } else if size as isize * from % to != 0 {
        fail!(
            "the last axis has {} bytes, which is not a whole number of {dtype} elements",
            size as isize * from
        );
    } else if view.axes().any(|(size, stride)| size > 1 && stride * from % to != 0)
        || view.offset * from % to != 0
    {
        fail!("these elements are not aligned for {dtype}; `copy()` them first");
    }
    let mut view = View::from_axes(
        view.axes().map(|(size, stride)| (size, stride * from / to)),
        view.offset * from / to,
    );
    view.push(size * from as usize / to as usize, 1);
    array.reinterpret(dtype, view)
}

fn iinfo(args: &Args) -> Result<Value> {
    let dtype = args.value("dtype").dtype()?;
    if !dtype.is_integer() {
        return Err(args.value("dtype").expected("an integer dtype"));
    }
    let (min, max) = integer_range(dtype).into_inner();
    Ok(Value::members([("min", Value::Int(min)), ("max", Value::Int(max)), ("bits", dtype.bits().into())]))
}

fn finfo(args: &Args) -> Result<Value> {
    let dtype = part_dtype(args.value("dtype").dtype()?);
    if dtype.class() != Class::Float {
        return Err(args.value("dtype").expected("a float dtype"));
    }
    let format = FloatFormat::of(dtype);
    let float = |value: f64| Value::Array(Array::scalar(dtype, value.to_bits()));
    Ok(Value::members([
        ("min", float(-format.largest)),
        ("max", float(format.largest)),
        ("eps", float(format.epsilon())),
        ("tiny", float(format.smallest_normal)),
        ("smallest_normal", float(format.smallest_normal)),
        ("smallest_subnormal", float(format.smallest_subnormal())),
        ("bits", dtype.bits().into()),
        ("nmant", Value::Int(format.mantissa_bits.into())),
        ("minexp", Value::Int(libm::ilogb(format.smallest_normal).into())),
        ("maxexp", Value::Int((libm::ilogb(format.largest) + 1).into())),
    ]))
}
