//! Functions that work on each element alone.

use super::{Args, Call, Function, array, table, value};
use crate::array::{Class, Dtype};
use crate::formula::engine::{Array, Kernel, integer_range, kernels as k};
use crate::formula::error::{Result, fail};
use crate::formula::eval;
use crate::formula::numpy::Binary::{self, *};
use crate::formula::numpy::{self, FloatFormat, Unary, by_parts, float_dtype, select, unify};
use crate::formula::syntax::tree::Operator;
use crate::formula::value::Value;

pub(super) const FLOOR: Unary = Unary::Whole(k::FLOOR);
pub(super) const IS_NAN: Unary = Unary::Test(k::IS_NAN, Some(Or));
const IS_FINITE: Unary = Unary::Test(k::IS_FINITE, Some(And));

const fn unary(signature: &'static str, summary: &'static str, operation: Unary) -> Function {
    Function::new(signature, summary, Call::Unary(operation))
}

pub(super) const fn float(signature: &'static str, summary: &'static str, kernel: Kernel) -> Function {
    unary(signature, summary, Unary::Float(kernel))
}

const fn binary(signature: &'static str, summary: &'static str, operation: Binary) -> Function {
    Function::new(signature, summary, Call::Binary(operation))
}

table!(
    FUNCTIONS,
    [
        value(
            "where(condition, x=None, y=None)",
            "`x` where the condition holds, else `y`. Without them, as `nonzero`.",
            choose
        ),
        binary("minimum(x1, x2)", "The smaller; NaN wins.", Minimum),
        binary("maximum(x1, x2)", "The larger; NaN wins.", Maximum),
        binary("fmin(x1, x2)", "The smaller; NaN loses.", Fmin),
        binary("fmax(x1, x2)", "The larger; NaN loses.", Fmax),
        array("clip(a, a_min=None, a_max=None, *, min=None, max=None)", "Limited to a range.", clip),
        unary("abs(x)", "The magnitude.", Unary::Absolute),
        float("fabs(x)", "The magnitude, as a float.", k::ABSOLUTE),
        unary("sign(x)", "-1, 0 or 1.", Unary::Sign),
        unary("signbit(x)", "Whether the sign bit is set.", Unary::Test(k::SIGNBIT, None)),
        binary("copysign(x1, x2)", "`x1` with the sign of `x2`.", Copysign),
        binary("nextafter(x1, x2)", "The next float after `x1` towards `x2`, in their dtype.", NextAfter),
        array("round(a, decimals=0)", "Rounded to decimal places, ties to even.", |args| {
            round(&args.array("a")?, args.or("decimals", 0, Value::index)?)
        }),
        float("rint(x)", "The nearest whole float, ties to even.", k::RINT),
        unary("floor(x)", "Rounded down.", FLOOR),
        unary("ceil(x)", "Rounded up.", Unary::Whole(k::CEIL)),
        unary("trunc(x)", "Rounded towards zero.", Unary::Whole(k::TRUNC)),
        binary("add(x1, x2)", "`x1 + x2`.", Add),
        binary("subtract(x1, x2)", "`x1 - x2`.", Subtract),
        binary("multiply(x1, x2)", "`x1 * x2`.", Multiply),
        binary("divide(x1, x2)", "`x1 / x2`.", Divide),
        binary("floor_divide(x1, x2)", "`x1 // x2`.", FloorDivide),
        binary("remainder(x1, x2)", "`x1 % x2`, with the sign of `x2`.", Remainder),
        binary("fmod(x1, x2)", "The remainder with the sign of `x1`, as in C.", Fmod),
        binary("power(x1, x2)", "`x1 ** x2`.", Power),
        unary("negative(x)", "`-x`.", Unary::Negative),
        array("square(x)", "`x * x`.", |args| {
            let x = args.array("x")?;
            let x = x.cast(Power.working_dtype(x.dtype))?;
            x.with(Multiply, &x)
        }),
        array("reciprocal(x)", "`1 / x`, for floats.", |args| match args.array("x")?.dtype.class() {
            Class::Float | Class::Complex => Divide.apply(&Value::Int(1), args.value("x")),
            _ => Err(args.value("x").expected("floats")),
        }),
        array("sqrt(x)", "The square root.", |args| real_or_complex(args, k::SQRT, Array::complex_sqrt)),
        float("cbrt(x)", "The cube root.", k::CBRT),
        binary("hypot(x1, x2)", "The root of the sum of the squares.", Hypot),
        array("exp(x)", "e to the power of `x`.", |args| real_or_complex(args, k::EXP, Array::complex_exp)),
        float("exp2(x)", "2 to the power of `x`.", k::EXP2),
        float("expm1(x)", "`exp(x) - 1`, accurate near zero.", k::EXPM1),
        array("ldexp(x1, x2)", "`x1 * 2**x2`, for an integer `x2`.", ldexp),
        value("frexp(x)", "`(fraction, exponent)`, which `ldexp` joins again.", |args| {
            let x = args.real_array("x")?;
            let x = x.cast(float_dtype(x.dtype))?;
            Value::tuple([Unary::Float(k::FRACTION).apply(&x)?, Array::map(k::EXPONENT, Dtype::I32, &[&x])?])
        }),
        array("log(x)", "The natural logarithm.", |args| real_or_complex(args, k::LOG, Array::complex_log)),
        float("log2(x)", "The logarithm to base 2.", k::LOG2),
        float("log10(x)", "The logarithm to base 10.", k::LOG10),
        float("log1p(x)", "`log(1 + x)`, accurate near zero.", k::LOG1P),
        binary("logaddexp(x1, x2)", "`log(exp(x1) + exp(x2))`, without overflow.", LogAddExp),
        float("sin(x)", "The sine.", k::SIN),
        float("cos(x)", "The cosine.", k::COS),
        float("tan(x)", "The tangent.", k::TAN),
        float("arcsin(x)", "The inverse sine.", k::ARCSIN),
        float("arccos(x)", "The inverse cosine.", k::ARCCOS),
        float("arctan(x)", "The inverse tangent.", k::ARCTAN),
        binary("arctan2(x1, x2)", "The angle of the point (`x2`, `x1`).", Arctan2),
        float("sinh(x)", "The hyperbolic sine.", k::SINH),
        float("cosh(x)", "The hyperbolic cosine.", k::COSH),
        float("tanh(x)", "The hyperbolic tangent.", k::TANH),
        unary("isnan(x)", "Whether it is NaN.", IS_NAN),
        unary("isinf(x)", "Whether it is infinite.", Unary::Test(k::IS_INFINITE, Some(Or))),
        unary("isfinite(x)", "Whether it is neither.", IS_FINITE),
        array(
            "nan_to_num(x, *, nan=0.0, posinf=None, neginf=None)",
            "With NaN and infinities replaced.",
            |args| { by_parts(&[args.array("x")?], |parts| nan_to_num(&parts[0], args)) }
        ),
        array(
            "isclose(a, b, rtol=1e-05, atol=1e-08, equal_nan=False)",
            "Whether `abs(a - b) <= atol + rtol * abs(b)`.",
            isclose
        ),
        binary("equal(x1, x2)", "`x1 == x2`.", Equal),
        binary("not_equal(x1, x2)", "`x1 != x2`.", NotEqual),
        binary("less(x1, x2)", "`x1 < x2`.", Less),
        binary("less_equal(x1, x2)", "`x1 <= x2`.", LessEqual),
        binary("greater(x1, x2)", "`x1 > x2`.", Greater),
        binary("greater_equal(x1, x2)", "`x1 >= x2`.", GreaterEqual),
        binary("logical_and(x1, x2)", "Whether both are true.", LogicalAnd),
        binary("logical_or(x1, x2)", "Whether either is true.", LogicalOr),
        binary("logical_xor(x1, x2)", "Whether just one is true.", LogicalXor),
        unary("logical_not(x)", "Whether it is false.", Unary::LogicalNot),
        binary("bitwise_and(x1, x2)", "`x1 & x2`.", And),
        binary("bitwise_or(x1, x2)", "`x1 | x2`.", Or),
        binary("bitwise_xor(x1, x2)", "`x1 ^ x2`.", Xor),
        unary("invert(x)", "`~x`.", Unary::Invert),
        binary("left_shift(x1, x2)", "`x1 << x2`; a shift by the width or more gives 0.", ShiftLeft),
        binary("right_shift(x1, x2)", "`x1 >> x2`; a shift by the width or more gives 0 or -1.", ShiftRight),
        unary("bitwise_count(x)", "The set bits of the magnitude, as `uint8`.", Unary::CountOnes),
        array("real(val)", "The real part.", |args| args
            .array("val")?
            .real_and_imaginary()
            .map(|[real, _]| real)),
        array("imag(val)", "The imaginary part.", |args| args
            .array("val")?
            .real_and_imaginary()
            .map(|[_, imaginary]| imaginary)),
        array("conj(x)", "The complex conjugate.", |args| {
            let x = args.array("x")?;
            x.cast(Power.working_dtype(x.dtype))?.conjugate()
        }),
        array("angle(z)", "The angle of a complex number.", |args| args.array("z")?.angle()),
    ]
);

fn real_or_complex(args: &Args, real: Kernel, complex: fn(&Array) -> Result<Array>) -> Result<Array> {
    let x = args.array("x")?;
    if x.is_complex() { complex(&x) } else { Unary::Float(real).apply(&x) }
}

fn choose(args: &Args) -> Result<Value> {
    let condition = args.array("condition")?;
    if args.given("x").is_none() && args.given("y").is_none() {
        return Value::tuple(numpy::nonzero(&condition)?);
    }
    // Unlike NumPy's operators, `where` wraps a Python integer that the other operand's dtype cannot hold.
    let dtype = numpy::result_dtype(&[args.value("x"), args.value("y")])?;
    let operand = |name| {
        if dtype.is_integer() {
            args.array(name)?.cast(dtype)
        } else {
            numpy::to_array(args.value(name), Some(dtype))
        }
    };
    select(&condition, &operand("x")?, &operand("y")?).map(Value::Array)
}

fn clip(args: &Args) -> Result<Array> {
    let mut result = args.real_array("a")?.copy()?;
    let (is_integer, range) = (result.dtype.is_integer(), integer_range(result.dtype));
    let low = args.get("a_min").or(args.get("min"));
    let high = args.get("a_max").or(args.get("max"));
    // An integer bound beyond the dtype's range limits nothing.
    let low = low.filter(|low| !matches!(low, Value::Int(low) if is_integer && low <= range.start()));
    let high = high.filter(|high| !matches!(high, Value::Int(high) if is_integer && high >= range.end()));
    let a = Value::Array(result.clone());
    let [_, typed_low, typed_high] = unify([&a, low.unwrap_or(&a), high.unwrap_or(&a)])?;
    for (operation, bound, typed) in [(Maximum, low, typed_low), (Minimum, high, typed_high)] {
        if bound.is_some() {
            result = typed.with(operation, &result)?;
        }
    }
    Ok(result)
}

pub(super) fn round(a: &Array, decimals: i64) -> Result<Array> {
    let rint = |a: &Array| Unary::Float(k::RINT).apply(a);
    let scale = Value::Float(libm::pow(10.0, decimals.unsigned_abs() as f64));
    let (there, back) = if decimals > 0 { (Multiply, Divide) } else { (Divide, Multiply) };
    by_parts(std::slice::from_ref(a), |parts| match &parts[0] {
        a if a.dtype.is_integer() && decimals >= 0 => a.copy(),
        a if decimals == 0 => rint(a),
        a if a.dtype == Dtype::Bool => fail!("booleans cannot be rounded to decimal places"),
        a => back.apply(&rint(&there.apply(&a.clone().into(), &scale)?)?.into(), &scale)?.cast(a.dtype),
    })
}

fn ldexp(args: &Args) -> Result<Array> {
    let (x, exponent) = (args.real_array("x1")?, args.array("x2")?);
    let dtype = float_dtype(x.dtype);
    if !exponent.dtype.is_integer() || exponent.dtype == Dtype::U64 {
        return Err(args.value("x2").expected("integer exponents that fit int64"));
    }
    Array::map(k::LDEXP.fitted(dtype), dtype, &[&x.cast(dtype)?, &exponent])
}

fn nan_to_num(x: &Array, args: &Args) -> Result<Array> {
    if x.dtype.class() != Class::Float {
        return x.copy();
    }
    let (largest, mut result) = (FloatFormat::of(x.dtype).largest, x.clone());
    let equals = |value| x.with(Equal, &Array::float(value));
    let places = [IS_NAN.apply(x)?, equals(f64::INFINITY)?, equals(f64::NEG_INFINITY)?];
    for (place, (name, default)) in
        places.iter().zip([("nan", 0.0), ("posinf", largest), ("neginf", -largest)])
    {
        result = select(place, &Array::float(args.or(name, default, Value::float)?).cast(x.dtype)?, &result)?;
    }
    Ok(result)
}

pub(super) fn isclose(args: &Args) -> Result<Array> {
    let apply = |operation, a: &Value, b: &Value| eval::binary(Operator::Elementwise(operation), a, b);
    let (a, b) = (Value::Array(args.array("a")?), args.value("b"));
    let b = apply(Multiply, &if b.is_weak() { b.clone() } else { b.array()?.into() }, &Value::Float(1.0))?;
    let relative =
        apply(Multiply, args.get("rtol").unwrap_or(&Value::Float(1e-5)), &eval::unary(Unary::Absolute, &b)?)?;
    let allowed = apply(Add, args.get("atol").unwrap_or(&Value::Float(1e-8)), &relative)?;
    let is_near = LessEqual.apply(&Unary::Absolute.apply(&Subtract.apply(&a, &b)?)?.into(), &allowed)?;
    let is_close = is_near.with(And, &IS_FINITE.apply(&b.array()?)?)?.with(Or, &Equal.apply(&a, &b)?)?;
    if args.flag("equal_nan", false)? {
        return is_close.with(Or, &IS_NAN.apply(&a.array()?)?.with(And, &IS_NAN.apply(&b.array()?)?)?);
    }
    Ok(is_close)
}
