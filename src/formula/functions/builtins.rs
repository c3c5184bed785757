//! Python's own functions, which give Python's numbers.

use num_bigint::BigInt;
use num_complex::Complex64;
use num_traits::FromPrimitive;

use super::{Args, elementwise, iterables, table, value};
use crate::formula::engine::{Kernel, kernels as k};
use crate::formula::error::{Result, fail};
use crate::formula::numpy::{Binary, Unary};
use crate::formula::syntax::tree::Operator;
use crate::formula::value::{Range, Value};
use crate::formula::{eval, limits};

/// Rounding to this many decimal places changes no float.
const MOST_DECIMALS: i64 = 330;

table!(
    FUNCTIONS,
    [
        value("builtins.range(start, stop=None, step=1)", "Integers, for `for`.", |args| {
            let (start, step) = (args.value("start").integer()?, args.or("step", 1, Value::integer)?);
            let (start, stop) =
                args.optional("stop", Value::integer)?.map_or((0, start), |stop| (start, stop));
            range(start, stop, step).map(Value::Range)
        }),
        value("builtins.len(x)", "The length of a sequence, or of an array's first axis.", |args| Ok(
            Value::Int(args.value("x").len()?.into())
        )),
        value("builtins.int(x)", "A Python integer, by truncation. As a dtype, `int64`.", |args| whole(
            args,
            f64::trunc
        )),
        value("builtins.float(x)", "A Python float. As a dtype, `float64`.", |args| match args.value("x") {
            Value::Text(text) =>
                text.trim().parse().map(Value::Float).map_err(|_| args.value("x").expected("a number")),
            x => x.item()?.float().map(Value::Float),
        }),
        value("builtins.bool(x)", "Whether it is true. As a dtype, `bool`.", |args| args
            .value("x")
            .truth()
            .map(Value::Bool)),
        value(
            "builtins.complex(real, imag=0)",
            "A Python complex number. As a dtype, `complex128`.",
            |args| {
                Ok(Value::Complex(Complex64::new(
                    args.value("real").float()?,
                    args.or("imag", 0.0, Value::float)?,
                )))
            }
        ),
        value("builtins.abs(x)", "Python's for a Python number, else NumPy's.", |args| {
            match args.value("x") {
                x if x.is_weak() => eval::unary(Unary::Absolute, x),
                x => Unary::Absolute.apply(&x.array()?).map(Value::Array),
            }
        }),
        value(
            "builtins.round(a, decimals=None)",
            "Python's for a Python number, unless `decimals` is negative; else NumPy's.",
            round
        ),
        value(
            "builtins.sum(a, *others, axis=None, dtype=None, keepdims=False, initial=None, start=0)",
            "Python's for a generator or with `start`, else NumPy's. A list of arrays needs `axis`.",
            iterables::sum
        ),
        value(
            "builtins.max(*values, axis=None, keepdims=False, initial=None)",
            "Python's for several scalars or a generator, else NumPy's.",
            |args| iterables::extreme(args, "max", Binary::Greater)
        ),
        value(
            "builtins.min(*values, axis=None, keepdims=False, initial=None)",
            "Python's for several scalars or a generator, else NumPy's.",
            |args| iterables::extreme(args, "min", Binary::Less)
        ),
        value(
            "builtins.any(a, axis=None, *, keepdims=False)",
            "Python's for a generator, else NumPy's.",
            |args| { iterables::truth(args, Binary::LogicalOr) }
        ),
        value(
            "builtins.all(a, axis=None, *, keepdims=False)",
            "Python's for a generator, else NumPy's.",
            |args| { iterables::truth(args, Binary::LogicalAnd) }
        ),
        value(
            "builtins.pow(base, exp, mod=None)",
            "`base ** exp`, or that modulo `mod` for integers.",
            |args| {
                let (base, exponent) = (args.value("base"), args.value("exp"));
                match args.optional("mod", Value::large)? {
                    Some(modulus) => eval::modular_power(&base.large()?, &exponent.large()?, &modulus),
                    None => arithmetic(Binary::Power, base, exponent),
                }
            }
        ),
        value("builtins.divmod(a, b)", "`(a // b, a % b)`.", |args| {
            let (a, b) = (args.value("a"), args.value("b"));
            Value::tuple([arithmetic(Binary::FloorDivide, a, b)?, arithmetic(Binary::Remainder, a, b)?])
        }),
        value("builtins.list(x)", "A list of the elements.", |args| Value::list(args.value("x").elements()?)),
        value("builtins.tuple(x)", "A tuple of the elements.", |args| Value::tuple(
            args.value("x").elements()?
        )),
        value("builtins.reversed(x)", "The elements, last first.", |args| match *args.value("x") {
            Value::Range(Range { start, step, len }) =>
                Ok(Value::Range(Range { start: start + step * (i128::from(len) - 1), step: -step, len })),
            ref x => Value::tuple(x.elements()?.into_iter().rev()),
        }),
        value("builtins.enumerate(x)", "Pairs of a position and an element.", |args| {
            let x = args.value("x");
            zip(&[Value::Range(range(0, x.len()?.into(), 1)?), x.clone()])
        }),
        value("builtins.zip(*sequences)", "Tuples of the elements at each position.", |args| zip(&args
            .value("sequences")
            .elements()?)),
    ]
);

table!(
    MATH,
    [
        value("math.ceil(x)", "Rounded up to an integer.", |args| whole(args, f64::ceil)),
        value("math.floor(x)", "Rounded down to an integer.", |args| whole(args, f64::floor)),
        value("math.trunc(x)", "Rounded towards zero to an integer.", |args| whole(args, f64::trunc)),
        value("math.prod(x)", "The product of a sequence.", |args| {
            args.value("x")
                .elements()?
                .iter()
                .try_fold(Value::Int(1), |product, factor| arithmetic(Binary::Multiply, &product, factor))
        }),
        value("math.gcd(a, b)", "The greatest common divisor.", |args| {
            let (mut a, mut b) =
                (args.value("a").index()?.unsigned_abs(), args.value("b").index()?.unsigned_abs());
            while b != 0 {
                (a, b) = (b, a % b);
            }
            Ok(Value::Int(a.into()))
        }),
        value("math.isqrt(n)", "The square root, rounded down.", |args| {
            args.value("n")
                .integer()?
                .checked_isqrt()
                .map(Value::Int)
                .ok_or_else(|| args.value("n").expected("an integer that is not negative"))
        }),
        value("math.sqrt(x)", "The square root.", |args| math(args, k::SQRT)),
        value("math.pow(x, y)", "`x ** y`, as a float.", |args| {
            let (x, y) = (args.value("x").float()?, args.value("y").float()?);
            arithmetic(Binary::Power, &Value::Float(x), &Value::Float(y))?.float().map(Value::Float)
        }),
        value("math.exp(x)", "e to the power of `x`.", |args| math(args, k::EXP)),
        value("math.log(x)", "The natural logarithm.", |args| math(args, k::LOG)),
        value("math.log2(x)", "The logarithm to base 2.", |args| math(args, k::LOG2)),
        value("math.log10(x)", "The logarithm to base 10.", |args| math(args, k::LOG10)),
        value("math.sin(x)", "The sine.", |args| math(args, k::SIN)),
        value("math.cos(x)", "The cosine.", |args| math(args, k::COS)),
        value("math.tan(x)", "The tangent.", |args| math(args, k::TAN)),
        value("math.tanh(x)", "The hyperbolic tangent.", |args| math(args, k::TANH)),
        value("math.erf(x)", "The error function.", |args| math(args, k::ERF)),
    ]
);

pub(super) fn arithmetic(operation: Binary, a: &Value, b: &Value) -> Result<Value> {
    eval::binary(Operator::Elementwise(operation), a, b)
}

pub(super) fn range(start: i128, stop: i128, step: i128) -> Result<Range> {
    if step == 0 {
        fail!("a range's step cannot be zero");
    } else if [start, stop, step].iter().any(|bound| bound.unsigned_abs() > 1 << 64) {
        fail!("a range's bounds and step must fit 64 bits");
    }
    let len = (((stop - start) * step.signum()).max(0) as u128).div_ceil(step.unsigned_abs());
    limits::check_range(len)?;
    Ok(Range { start, step, len: len as u64 })
}

fn round(args: &Args) -> Result<Value> {
    match (args.value("a"), args.optional("decimals", Value::index)?) {
        (a, None) if a.is_weak() => whole_of(a, f64::round_ties_even),
        // Python rounds the exact value, as printing does, where NumPy scales it first.
        (&Value::Float(a), Some(decimals @ 0..)) => {
            let printed = format!("{a:.*}", decimals.min(MOST_DECIMALS) as usize);
            Ok(Value::Float(printed.parse().unwrap_or(a)))
        }
        (a, decimals) => {
            let rounded = Value::Array(elementwise::round(&a.array()?, decimals.unwrap_or(0))?);
            if a.is_weak() { rounded.item() } else { Ok(rounded) }
        }
    }
}

fn whole(args: &Args, round: fn(f64) -> f64) -> Result<Value> {
    whole_of(args.value("x"), round)
}

fn whole_of(x: &Value, round: fn(f64) -> f64) -> Result<Value> {
    match x.item()? {
        Value::Float(float) if float.abs() < i128::MAX as f64 => Ok(Value::Int(round(float) as i128)),
        Value::Float(float) => {
            Value::from_large(BigInt::from_f64(float).ok_or_else(|| x.expected("a finite number"))?)
        }
        large @ Value::LargeInt(_) => Ok(large),
        Value::Text(text) => text.trim().parse().map(Value::Int).map_err(|_| x.expected("an integer")),
        other => other.integer().map(Value::Int),
    }
}

fn math(args: &Args, kernel: Kernel) -> Result<Value> {
    let x = args
        .value("x")
        .float()
        .map_err(|error| error.help("`math` takes scalars; for arrays, leave `math.` out"))?;
    match f64::from_bits((kernel.one)([x.to_bits(); 3])) {
        result if result.is_finite() || !x.is_finite() && x.is_nan() == result.is_nan() => {
            Ok(Value::Float(result))
        }
        _ => fail!("this function has no finite value at {x:?}"),
    }
}

fn zip(sequences: &[Value]) -> Result<Value> {
    let len = sequences.iter().map(Value::len).collect::<Result<Vec<_>>>()?.into_iter().min().unwrap_or(0);
    limits::check_items(len as usize)?;
    let row = |index| {
        Value::tuple(sequences.iter().map(|sequence| sequence.element(index)).collect::<Result<Vec<_>>>()?)
    };
    Value::tuple((0..len).map(row).collect::<Result<Vec<_>>>()?)
}
