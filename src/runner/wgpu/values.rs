//! Turns parameters into the values of overrides and the bytes of uniform and immediate variables.

use super::interface::{Constant, Type, Variable};
use super::source::SourceMap;
use crate::array::{Class, Dtype, Minifloat};
use crate::diagnostic::Diagnostic;
use crate::finding_kind::FindingKind;
use crate::formula::{Param, Params};
use crate::runner::Fault;

/// The largest variable that is filled from parameters.
pub const MOST_BYTES: usize = 64 << 10;

/// The bits of an override's value, or `None` where it keeps its default.
pub fn constant(map: &SourceMap, constant: &Constant, params: &Params) -> Result<Option<u64>, Fault> {
    let Constant { name, dtype, span, .. } = constant;
    let bits = match params.get(name) {
        None if constant.has_default => return Ok(None),
        None => Err(map.diagnostic(*span, missing("override", name)).suggest(name, params.keys())),
        Some(value) => encode(name, value, *dtype).map_err(|problem| map.diagnostic(*span, problem)),
    };
    bits.map(Some).map_err(|diagnostic| Fault::from_diagnostic(FindingKind::Binding, &diagnostic))
}

fn missing(what: &str, name: &str) -> String {
    format!("the {what} `{name}` needs a parameter of that name, and the case has none")
}

/// Fills variables from a launch's parameters, and remembers which ones it took.
pub struct Filler<'a> {
    map: &'a SourceMap,
    params: &'a Params,
    pub taken: Vec<&'a str>,
}

impl<'a> Filler<'a> {
    pub fn new(map: &'a SourceMap, params: &'a Params) -> Self {
        Self { map, params, taken: Vec::new() }
    }

    /// `variable` must have a fixed size.
    pub fn fill(&mut self, variable: &Variable) -> Result<Vec<u8>, Diagnostic> {
        let mut bytes = vec![0; variable.ty.size().next_multiple_of(4)];
        self.write(variable, variable.name(), &variable.ty, &mut bytes)?;
        Ok(bytes)
    }

    /// The parts of a vector `v` are `v_x`, `v_y` and so on, and those of an array `v_0`, `v_1`.
    fn write(
        &mut self,
        variable: &Variable,
        name: &str,
        ty: &Type,
        bytes: &mut [u8],
    ) -> Result<(), Diagnostic> {
        let error = |message: String| self.map.diagnostic(variable.span, message);
        if bytes.len() < ty.size() {
            return Err(error(format!("`{name}` lies outside `{}`", variable.name())));
        }
        match ty {
            Type::Scalar(scalar) => {
                let Some((name, value)) = self.params.get_key_value(name) else {
                    let what = if matches!(variable.ty, Type::Scalar(_)) { "variable" } else { "member" };
                    return Err(error(missing(what, name)).suggest(name, self.params.keys()));
                };
                let bits = encode(name, value, scalar.dtype).map_err(error)?;
                bytes[..ty.size()].copy_from_slice(&bits.to_le_bytes()[..ty.size()]);
                self.taken.push(name);
            }
            Type::Vector(scalar, count) => {
                let parts = bytes.chunks_mut(scalar.dtype.unpacked_size()).take(*count);
                for (part, letter) in parts.zip("xyzw".chars()) {
                    self.write(variable, &format!("{name}_{letter}"), &Type::Scalar(*scalar), part)?;
                }
            }
            Type::Array { element, count, stride } => {
                for index in 0..count.unwrap_or(0) {
                    self.write(variable, &format!("{name}_{index}"), element, &mut bytes[index * stride..])?;
                }
            }
            Type::Struct { members, .. } => {
                for member in members {
                    if !member.is_filler() || self.params.contains_key(&member.name) {
                        let rest = bytes.get_mut(member.offset..).unwrap_or_default();
                        self.write(variable, &member.name, &member.ty, rest)?;
                    }
                }
            }
        }
        Ok(())
    }
}

/// Floats are rounded. Anything else that would change the value is refused, where wgpu would cut it silently.
fn encode(name: &str, value: &Param, dtype: Dtype) -> Result<u64, String> {
    let refuse =
        |why: &str| format!("the parameter `{name}` is {value}, but the kernel declares it {dtype}, {why}");
    let number = match value {
        Param::Text(_) => return Err(refuse("and text reaches a kernel only through `prelude`")),
        Param::Bool(flag) => &Param::Int((*flag).into()),
        number => number,
    };
    if dtype.class() == Class::Float {
        let exact = number.as_f64().unwrap_or_default();
        let bits = match dtype {
            Dtype::F16 => Minifloat::F16.encode(exact).into(),
            Dtype::F32 => (exact as f32).to_bits().into(),
            _ => exact.to_bits(),
        };
        let overflows = exact.is_finite() && !widen(dtype, bits).is_finite();
        return if overflows { Err(refuse("which cannot hold so large a number")) } else { Ok(bits) };
    }
    let (least, most) = match dtype.class() {
        Class::Bool => (0, 1),
        Class::Signed => (-1 << (dtype.bits() - 1), (1 << (dtype.bits() - 1)) - 1),
        _ => (0, (1 << dtype.bits()) - 1),
    };
    match number.as_integer() {
        Some(integer) if (least..=most).contains(&integer) => Ok(integer as u64),
        _ => Err(refuse(&format!("which holds whole numbers from {least} to {most}"))),
    }
}

/// The value of bits that [`constant`] gave.
pub fn widen(dtype: Dtype, bits: u64) -> f64 {
    match dtype {
        Dtype::F16 => Minifloat::F16.decode(bits as u16),
        Dtype::F32 => f32::from_bits(bits as u32).into(),
        Dtype::F64 => f64::from_bits(bits),
        _ if dtype.class() == Class::Signed => bits as i64 as f64,
        _ => bits as f64,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_are_taken_up_to_the_ends_of_their_range_and_no_further() {
        for (dtype, least, most) in [
            (Dtype::I16, i16::MIN.into(), i16::MAX.into()),
            (Dtype::U32, 0, u32::MAX.into()),
            (Dtype::I64, i64::MIN.into(), i64::MAX.into()),
            (Dtype::U64, 0, i128::from(u64::MAX)),
        ] {
            let taken =
                [least - 1, least, most, most + 1].map(|value| encode("a", &Param::Int(value), dtype).ok());
            assert_eq!(taken, [None, Some(least as u64), Some(most as u64), None]);
        }
    }
}
