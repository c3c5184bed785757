//! The scalar types that a buffer can hold.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::Minifloat;
use crate::diagnostic::nearest;

/// The four-bit types are packed two to a byte, the first in the low half.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Dtype {
    Bool,
    I4,
    U4,
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F4e2m1,
    F8e4m3fn,
    F8e5m2,
    F16,
    Bf16,
    F32,
    F64,
    C64,
    C128,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Bool,
    Signed,
    Unsigned,
    Float,
    Complex,
}

/// Each dtype's class, bits and names, in the enum's order: goldbin's name, NumPy's, then other spellings.
const TABLE: [(Dtype, Class, usize, &[&str]); 20] = [
    (Dtype::Bool, Class::Bool, 8, &["bool", "bool", "bool_"]),
    (Dtype::I4, Class::Signed, 4, &["i4", "int4"]),
    (Dtype::U4, Class::Unsigned, 4, &["u4", "uint4"]),
    (Dtype::I8, Class::Signed, 8, &["i8", "int8", "byte"]),
    (Dtype::U8, Class::Unsigned, 8, &["u8", "uint8", "ubyte"]),
    (Dtype::I16, Class::Signed, 16, &["i16", "int16", "short"]),
    (Dtype::U16, Class::Unsigned, 16, &["u16", "uint16", "ushort"]),
    (Dtype::I32, Class::Signed, 32, &["i32", "int32", "intc"]),
    (Dtype::U32, Class::Unsigned, 32, &["u32", "uint32", "uintc"]),
    (Dtype::I64, Class::Signed, 64, &["i64", "int64", "longlong"]),
    (Dtype::U64, Class::Unsigned, 64, &["u64", "uint64", "ulonglong"]),
    (Dtype::F4e2m1, Class::Float, 4, &["f4e2m1", "float4_e2m1fn", "fp4", "f4e2m1fn", "e2m1"]),
    (Dtype::F8e4m3fn, Class::Float, 8, &["f8e4m3fn", "float8_e4m3fn"]),
    (Dtype::F8e5m2, Class::Float, 8, &["f8e5m2", "float8_e5m2"]),
    (Dtype::F16, Class::Float, 16, &["f16", "float16", "half"]),
    (Dtype::Bf16, Class::Float, 16, &["bf16", "bfloat16"]),
    (Dtype::F32, Class::Float, 32, &["f32", "float32", "single"]),
    (Dtype::F64, Class::Float, 64, &["f64", "float64", "double"]),
    (Dtype::C64, Class::Complex, 64, &["c64", "complex64", "csingle"]),
    (Dtype::C128, Class::Complex, 128, &["c128", "complex128", "cdouble"]),
];

impl Dtype {
    pub fn all() -> impl Iterator<Item = Self> {
        TABLE.iter().map(|row| row.0)
    }

    pub const fn class(self) -> Class {
        TABLE[self as usize].1
    }

    pub const fn bits(self) -> usize {
        TABLE[self as usize].2
    }

    /// Bytes per element once four-bit types are unpacked to one each.
    pub const fn unpacked_size(self) -> usize {
        self.bits().div_ceil(8)
    }

    pub const fn is_packed(self) -> bool {
        self.bits() < 8
    }

    pub const fn is_integer(self) -> bool {
        matches!(self.class(), Class::Signed | Class::Unsigned)
    }

    pub fn names(self) -> &'static [&'static str] {
        TABLE[self as usize].3
    }

    pub fn name(self) -> &'static str {
        self.names()[0]
    }

    pub fn numpy_name(self) -> &'static str {
        self.names()[1]
    }

    /// The format of a float narrower than f32.
    pub const fn minifloat(self) -> Option<Minifloat> {
        match self {
            Self::F4e2m1 => Some(Minifloat::F4E2M1),
            Self::F8e4m3fn => Some(Minifloat::F8E4M3FN),
            Self::F8e5m2 => Some(Minifloat::F8E5M2),
            Self::F16 => Some(Minifloat::F16),
            Self::Bf16 => Some(Minifloat::BF16),
            _ => None,
        }
    }
}

impl fmt::Display for Dtype {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

#[derive(Debug, thiserror::Error)]
#[error("unknown dtype `{typed}`; {}", advice(typed))]
pub struct UnknownDtype {
    typed: String,
}

fn advice(typed: &str) -> String {
    match (typed.to_lowercase().as_str(), nearest(typed, Dtype::all().flat_map(Dtype::names))) {
        ("float", _) => "it has 32 bits in C and 64 in NumPy, so write `f32` or `f64`".into(),
        ("int", _) => "it has 32 bits in C and 64 in NumPy, so write `i32` or `i64`".into(),
        ("uint", _) => "it has 32 bits in GLSL and 64 in NumPy, so write `u32` or `u64`".into(),
        (_, Some(name)) => format!("did you mean `{name}`?"),
        (_, None) => format!("the dtypes are {}", itertools::join(Dtype::all(), " ")),
    }
}

impl FromStr for Dtype {
    type Err = UnknownDtype;

    fn from_str(typed: &str) -> Result<Self, UnknownDtype> {
        let name = typed.trim();
        let name =
            ["np.", "numpy.", "torch."].iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(name);
        Self::all()
            .find(|dtype| dtype.names().iter().any(|known| known.eq_ignore_ascii_case(name)))
            .ok_or_else(|| UnknownDtype { typed: typed.to_owned() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_is_in_enum_order_and_every_name_parses() {
        for (index, dtype) in Dtype::all().enumerate() {
            assert_eq!(dtype as usize, index);
            for name in dtype.names() {
                assert_eq!(name.to_uppercase().parse::<Dtype>().unwrap(), dtype);
            }
        }
    }
}
