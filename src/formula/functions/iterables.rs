//! Bare `sum`, `max`, `min`, `any` and `all`, which Python and NumPy both have, with different meanings.

use super::builtins::arithmetic;
use super::{Args, lookup, reducing};
use crate::array::Dtype;
use crate::diagnostic::Diagnostic;
use crate::formula::error::{Result, fail};
use crate::formula::eval;
use crate::formula::numpy::Binary;
use crate::formula::syntax::tree::Comparison;
use crate::formula::value::Value;

/// The arguments that Python's functions lack.
const NUMPY_KEYWORDS: [&str; 4] = ["axis", "dtype", "keepdims", "initial"];

fn has_numpy_keywords(args: &Args) -> bool {
    NUMPY_KEYWORDS.iter().any(|name| args.given(name).is_some())
}

fn call_numpy(name: &str, positional: Vec<Value>, args: &Args) -> Result<Value> {
    let mut call = Args::new(lookup::find("", name).expect("NumPy has it too"), positional)?;
    for keyword in NUMPY_KEYWORDS {
        args.given(keyword).map_or(Ok(()), |value| call.add_keyword(keyword, value.clone()))?;
    }
    call.call(None)
}

pub fn sum(args: &Args) -> Result<Value> {
    let (a, others) = (args.value("a"), args.or("others", Vec::new(), Value::elements)?);
    let is_array = |value: &Value| matches!(value, Value::Array(array) if array.rank() > 0);
    let is_list_of_arrays = a.as_items().is_some_and(|items| items.values.iter().any(is_array));
    match (&others[..], args.given("start"), has_numpy_keywords(args)) {
        ([], Some(start), false) => add_in_order(start, &a.elements()?),
        (_, Some(_), _) => fail!("`start` is for Python's `sum`, which takes only the values besides"),
        ([start], None, false) if a.is_generator() => add_in_order(start, &a.elements()?),
        ([], None, false) if a.is_generator() => sum_generated(a, args),
        ([], None, false) if is_list_of_arrays => {
            Err(Diagnostic::new("Python's `sum` and NumPy's differ on a list of arrays").help(
                "write `sum(a for a in […])` or `sum([…], axis=0)` to add the arrays to each other, or \
                 `np.sum([…])` for the total of all their elements",
            ))
        }
        _ => call_numpy("sum", [a.clone()].into_iter().chain(others).collect(), args),
    }
}

fn add_in_order(start: &Value, terms: &[Value]) -> Result<Value> {
    terms.iter().try_fold(start.clone(), |sum, term| arithmetic(Binary::Add, &sum, term))
}

fn sum_generated(generator: &Value, args: &Args) -> Result<Value> {
    let terms = generator.elements()?;
    let is_float64 = |term: &Value| match term {
        Value::Array(array) => array.rank() == 0 && array.dtype == Dtype::F64,
        _ => matches!(term, Value::Float(_)),
    };
    if terms.is_empty() || !terms.iter().all(is_float64) {
        return add_in_order(&Value::Int(0), &terms);
    }
    // Python's versions differ in how they add floats, so these take the more accurate order of an array.
    let is_python = terms.iter().all(Value::is_weak);
    let total = call_numpy("sum", vec![Value::list(terms)?], args)?;
    if is_python { total.item() } else { Ok(total) }
}

pub fn extreme(args: &Args, name: &str, beats: Binary) -> Result<Value> {
    let values = args.value("values").elements()?;
    let is_python = !has_numpy_keywords(args);
    let slip = || {
        Diagnostic::new(format_args!("`{name}` compares scalars, or reduces one array"))
            .help(format!("write `{name}imum(a, b)` for each element, or `{name}(a, axis=…)` to reduce"))
    };
    match &values[..] {
        [generator] if is_python && generator.is_generator() => match generator.elements()? {
            scalars if scalars.iter().all(Value::is_scalar) => first_best(&scalars, beats),
            _ => Err(slip()),
        },
        [_, _, ..] if is_python && values.iter().all(Value::is_scalar) => first_best(&values, beats),
        // NumPy would take `max(x, 0)` of a vector as a reduction, which is never what was meant.
        [first, second, ..] if first.array()?.rank() < 2 || !is_axis(second) => Err(slip()),
        _ => call_numpy(name, values, args),
    }
}

fn is_axis(value: &Value) -> bool {
    value.one_or_many(Value::index).is_ok() && !matches!(value, Value::Array(_))
}

fn first_best(scalars: &[Value], beats: Binary) -> Result<Value> {
    let Some((mut best, others)) = scalars.split_first() else {
        fail!("there are no values to compare");
    };
    for other in others {
        if eval::compare(Comparison::Order(beats), other, best)?.truth()? {
            best = other;
        }
    }
    Ok(best.clone())
}

/// `any` or `all`, by the operation that joins the truths.
pub fn truth(args: &Args, join: Binary) -> Result<Value> {
    if !args.value("a").is_generator() || has_numpy_keywords(args) {
        return reducing::reduce(args, join).map(Value::Array);
    }
    let stop_at = join == Binary::LogicalOr;
    for value in args.value("a").elements()? {
        if value.truth()? == stop_at {
            return Ok(Value::Bool(stop_at));
        }
    }
    Ok(Value::Bool(!stop_at))
}
