//! `value.name` and `value[index]`.

use crate::diagnostic::Diagnostic;
use crate::formula::engine::Array;
use crate::formula::error::{Result, fail, unknown};
use crate::formula::value::{Range, Value};
use crate::formula::{functions, numpy};

const ARRAY_ATTRIBUTES: [&str; 10] =
    ["shape", "size", "ndim", "dtype", "itemsize", "nbytes", "T", "mT", "real", "imag"];

pub fn attribute(value: &Value, name: &str) -> Result<Value> {
    match value {
        Value::Module(module) => module.member(name).map(Value::from),
        Value::Function(function) => function.member(name).map(Value::Function),
        Value::Members(members) => match members.iter().find(|member| member.0 == name) {
            Some((_, member)) => Ok(member.clone()),
            None => Err(Diagnostic::new(format_args!("there is no `{name}` in {}", value.describe()))
                .suggest(name, members.iter().map(|member| &member.0))),
        },
        Value::Dtype(dtype) if name == "itemsize" => Ok(dtype.unpacked_size().into()),
        Value::Dtype(dtype) if name == "name" => Ok(Value::Text(dtype.numpy_name().into())),
        Value::Dtype(_) if name == "type" => Ok(value.clone()),
        Value::Array(array) => array_attribute(array, name),
        _ if value.is_weak() && matches!(name, "real" | "imag") => {
            array_attribute(&value.array()?, name)?.item()
        }
        _ => Err(unknown(format!("{} has no `{name}`", value.describe()), name, [""; 0])),
    }
}

fn array_attribute(array: &Array, name: &str) -> Result<Value> {
    let rank = array.rank();
    Ok(match name {
        "shape" => Value::tuple(array.shape().iter().copied())?,
        "size" => array.count().into(),
        "ndim" => rank.into(),
        "dtype" => Value::Dtype(array.dtype),
        "itemsize" => array.dtype.unpacked_size().into(),
        "nbytes" => (array.count() * array.dtype.unpacked_size()).into(),
        "T" => array.permute((0..rank).rev()).into(),
        "mT" if rank < 2 => fail!("`mT` needs at least two dimensions"),
        "mT" => array.move_axis(rank - 1, rank - 2).into(),
        "real" | "imag" => array.real_and_imaginary()?[usize::from(name == "imag")].clone().into(),
        _ if functions::array_methods().any(|method| method == name) => {
            fail!("`{name}` is a method; call it with `()`")
        }
        _ => {
            let known = functions::array_methods().chain(ARRAY_ATTRIBUTES);
            return Err(unknown(format!("arrays have no `{name}` in formulas"), name, known));
        }
    })
}

pub fn item(value: &Value, index: &Value) -> Result<Value> {
    match (value, index) {
        (Value::Array(array), _) => numpy::get(array, index).map(Value::Array),
        (Value::Members(_), Value::Text(name)) => attribute(value, name),
        (Value::Members(_), _) => {
            Err(index.expected("a field's name").help("name the field before the index, as in `p.pos[i]`"))
        }
        (Value::Text(text), _) => {
            let letters: Vec<char> = text.chars().collect();
            let chosen = positions(index, letters.len() as u64)?;
            Ok(Value::Text(chosen.map(|position| letters[position as usize]).collect::<String>().into()))
        }
        (Value::Range(range), Value::Slice(bounds)) => {
            let (start, step, len) = numpy::slice_range(*bounds, range.len as usize)?;
            let start = range.start + start as i128 * range.step;
            Ok(Value::Range(Range { start, step: range.step * step as i128, len: len as u64 }))
        }
        _ => {
            let mut chosen = positions(index, value.len()?)?.map(|position| value.element(position));
            match (value, index) {
                (Value::List(_), Value::Slice(_)) => Value::list(chosen.collect::<Result<_>>()?),
                (_, Value::Slice(_)) => Value::tuple(chosen.collect::<Result<Vec<_>>>()?),
                _ => chosen.next().unwrap_or(Ok(Value::None)),
            }
        }
    }
}

/// The positions that an integer or a slice picks from a sequence.
fn positions(index: &Value, len: u64) -> Result<impl Iterator<Item = u64>> {
    let (start, step, count) = match index {
        Value::Slice(bounds) => numpy::slice_range(*bounds, len as usize)?,
        _ => (numpy::position(index.integer()?, len as usize)?, 1, 1),
    };
    Ok((0..count as isize).map(move |index| (start + index * step) as u64))
}
