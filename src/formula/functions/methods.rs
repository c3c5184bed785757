//! Methods of arrays, strings and integers.

use super::lookup::{find, names};
use super::{Args, Function, array, making, ordering, shaping, table, value};
use crate::formula::engine::Array;
use crate::formula::error::{Result, unsupported};
use crate::formula::limits;
use crate::formula::numpy::assignable;
use crate::formula::value::Value;

/// The functions that are also methods of their first argument.
pub(super) const SHARED: [&str; 29] = [
    "all",
    "any",
    "argmax",
    "argmin",
    "argsort",
    "astype",
    "clip",
    "conj",
    "copy",
    "cumprod",
    "cumsum",
    "diagonal",
    "dot",
    "max",
    "mean",
    "min",
    "nonzero",
    "prod",
    "ravel",
    "repeat",
    "round",
    "searchsorted",
    "squeeze",
    "std",
    "sum",
    "swapaxes",
    "take",
    "trace",
    "var",
];

table!(
    FUNCTIONS,
    [
        array("ndarray.reshape(a, *shape)", "As `reshape`; the sizes need no tuple.", |args| {
            shaping::reshape(&args.array("a")?, spread(args.value("shape")))
        }),
        array("ndarray.transpose(a, *axes)", "As `transpose`; the axes need no tuple.", |args| {
            shaping::transpose(
                &args.array("a")?,
                Some(spread(args.value("axes"))).filter(|axes| !matches!(axes.len(), Ok(0))),
            )
        }),
        array("ndarray.flatten(a)", "A copy with one axis.", |args| args.array("a")?.copy()?.ravel()),
        array("ndarray.view(a, dtype=None)", "As `view`.", making::view),
        value("ndarray.item(a)", "The only element, as a Python scalar.", |args| args.value("a").item()),
        value("ndarray.tolist(a)", "Nested lists of Python scalars.", |args| to_list(args.value("a"))),
        value("ndarray.fill(a, value)", "Sets every element, in place.", |args| {
            let array = args.array("a")?;
            overwrite(args, &assignable(&args.value("value").item()?, array.dtype, 0)?)
        }),
        value("ndarray.sort(a, axis=-1, kind=None, *, stable=None)", "Sorts in place.", |args| {
            overwrite(args, &ordering::sort(args)?)
        }),
        value(
            "str.startswith(text, prefix)",
            "Whether it starts with the prefix, or one of a tuple.",
            |args| { any_affix(args, "prefix", |text, prefix| text.starts_with(prefix)) }
        ),
        value("str.endswith(text, suffix)", "Whether it ends with the suffix, or one of a tuple.", |args| {
            any_affix(args, "suffix", |text, suffix| text.ends_with(suffix))
        }),
        value("str.lower(text)", "In lower case.", |args| Ok(Value::Text(
            args.value("text").text()?.to_lowercase().into()
        ))),
        value("str.upper(text)", "In upper case.", |args| Ok(Value::Text(
            args.value("text").text()?.to_uppercase().into()
        ))),
        value("int.bit_count(n)", "The set bits of its magnitude.", |args| {
            Ok(Value::Int(args.value("n").large()?.magnitude().count_ones().into()))
        }),
        value("int.bit_length(n)", "The bits that its magnitude needs.", |args| {
            Ok(Value::Int(args.value("n").large()?.bits().into()))
        }),
    ]
);

/// `None` where the receiver's attribute of that name should be called instead.
pub fn method(receiver: &Value, name: &str) -> Result<Option<&'static Function>> {
    Ok(match receiver {
        Value::Array(_) if SHARED.contains(&name) || name == "conjugate" => find("", name),
        Value::Array(_) => find("ndarray.", name),
        Value::Text(_) => find("str.", name),
        Value::Int(_) | Value::LargeInt(_) => find("int.", name),
        Value::List(_) if matches!(name, "append" | "extend") => {
            return Err(
                unsupported("changing a list").help("write `items += [item]`, or a list comprehension")
            );
        }
        _ => None,
    })
}

pub fn array_methods() -> impl Iterator<Item = &'static str> {
    SHARED.into_iter().chain(names("ndarray."))
}

/// Collected arguments, or the one sequence that stands for them.
fn spread(arguments: &Value) -> &Value {
    match arguments.as_items().map(|items| &items.values[..]) {
        Some([only]) => only,
        _ => arguments,
    }
}

fn overwrite(args: &Args, values: &Array) -> Result<Value> {
    args.array("a")?.assign(values).map(|()| Value::None)
}

fn to_list(array: &Value) -> Result<Value> {
    if array.is_scalar() {
        return array.item();
    }
    limits::check_items(array.array()?.shape().iter().map(|&size| size.max(1)).product())?;
    Value::list(array.elements()?.iter().map(to_list).collect::<Result<_>>()?)
}

fn any_affix(args: &Args, name: &str, has: fn(&str, &str) -> bool) -> Result<Value> {
    let (text, affix) = (args.value("text").text()?, args.value(name));
    let affixes = affix.as_items().map_or(std::slice::from_ref(affix), |items| &items.values);
    affixes.iter().try_fold(false, |any, affix| Ok(any || has(text, affix.text()?))).map(Value::Bool)
}
