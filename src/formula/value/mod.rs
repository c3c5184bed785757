//! What an expression evaluates to.

mod convert;
mod items;

use std::rc::Rc;

use num_bigint::BigInt;
use num_complex::Complex64;

pub use self::items::Items;
use super::engine::Array;
use super::error::Result;
use super::functions::{Function, Module};
use super::{Param, limits};
use crate::array::{Class, Dtype};
use crate::diagnostic::Diagnostic;

#[derive(Clone)]
pub enum Value {
    None,
    Ellipsis,
    Bool(bool),
    Int(i128),
    /// Only an integer that `Int` cannot hold.
    LargeInt(Rc<BigInt>),
    Float(f64),
    Complex(Complex64),
    Text(Rc<str>),
    Tuple(Rc<Items>),
    List(Rc<Items>),
    Range(Range),
    /// Start, stop and step.
    Slice([Option<i64>; 3]),
    /// NumPy's scalars too, which have no axes.
    Array(Array),
    Dtype(Dtype),
    Function(&'static Function),
    Module(Module),
    /// A record buffer, `device`, `actual`, or what `finfo` gives.
    Members(Rc<Vec<(String, Value)>>),
}

#[derive(Clone, Copy, PartialEq)]
pub struct Range {
    pub start: i128,
    pub step: i128,
    pub len: u64,
}

impl Range {
    pub fn at(self, index: u64) -> Value {
        Value::Int(self.start + i128::from(index) * self.step)
    }
}

impl From<Array> for Value {
    fn from(array: Array) -> Self {
        Self::Array(array)
    }
}

impl From<usize> for Value {
    fn from(size: usize) -> Self {
        Self::Int(size as i128)
    }
}

impl From<&Param> for Value {
    fn from(param: &Param) -> Self {
        match param {
            Param::Bool(value) => Self::Bool(*value),
            Param::Int(value) => Self::Int(*value),
            Param::Float(value) => Self::Float(*value),
            Param::Text(value) => Self::Text(value.as_str().into()),
        }
    }
}

impl Value {
    pub fn tuple(values: impl IntoIterator<Item = impl Into<Self>>) -> Result<Self> {
        Items::new(values.into_iter().map(Into::into).collect(), false).map(Self::Tuple)
    }

    pub fn list(values: Vec<Self>) -> Result<Self> {
        Items::new(values, false).map(Self::List)
    }

    pub fn members<'a>(members: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        Self::Members(Rc::new(members.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()))
    }

    /// The Python scalar that a word of a real dtype stands for.
    pub fn from_word(dtype: Dtype, word: u64) -> Self {
        match dtype.class() {
            Class::Bool => Self::Bool(word != 0),
            Class::Signed => Self::Int((word as i64).into()),
            Class::Unsigned => Self::Int(word.into()),
            Class::Float | Class::Complex => Self::Float(f64::from_bits(word)),
        }
    }

    pub fn from_large(value: BigInt) -> Result<Self> {
        limits::check_integer_bits(value.bits())?;
        Ok(i128::try_from(&value).map_or_else(|_| Self::LargeInt(Rc::new(value)), Self::Int))
    }

    /// For messages: "a list", "a float64 array of shape [3]".
    pub fn describe(&self) -> String {
        match self {
            Self::None => "None".into(),
            Self::Ellipsis => "`...`".into(),
            Self::Bool(value) => format!("the boolean {}", if *value { "True" } else { "False" }),
            Self::Int(value) => format!("the integer {value}"),
            Self::LargeInt(value) => format!("an integer of {} bits", value.bits()),
            Self::Float(value) => format!("the float {value:?}"),
            Self::Complex(_) => "a complex number".into(),
            Self::Text(text) => format!("the string {text:?}"),
            Self::Tuple(items) => format!("a tuple of {}", items.values.len()),
            Self::List(items) => format!("a list of {}", items.values.len()),
            Self::Range(_) => "a range".into(),
            Self::Slice(_) => "a slice".into(),
            Self::Array(array) if array.rank() == 0 => format!("a scalar of {}", array.dtype.numpy_name()),
            Self::Array(array) => {
                format!("an array of {} with shape {:?}", array.dtype.numpy_name(), array.shape())
            }
            Self::Dtype(dtype) => format!("the dtype {}", dtype.numpy_name()),
            Self::Function(function) => format!("the function `{}`", function.name()),
            Self::Module(_) => "a module".into(),
            Self::Members(members) => {
                format!("a record of {}", itertools::join(members.iter().map(|member| &member.0), ", "))
            }
        }
    }

    pub fn expected(&self, what: &str) -> Diagnostic {
        Diagnostic::new(format_args!("expected {what}, but found {}", self.describe()))
    }

    pub fn as_items(&self) -> Option<&Items> {
        match self {
            Self::Tuple(items) | Self::List(items) => Some(items),
            _ => None,
        }
    }

    pub fn is_generator(&self) -> bool {
        self.as_items().is_some_and(|items| items.is_generated)
    }

    /// Whether it is a Python number, whose type gives way to that of an array.
    pub fn is_weak(&self) -> bool {
        matches!(self, Self::Bool(_) | Self::Int(_) | Self::LargeInt(_) | Self::Float(_) | Self::Complex(_))
    }

    /// Whether it is a Python number or a NumPy scalar.
    pub fn is_scalar(&self) -> bool {
        self.is_weak() || matches!(self, Self::Array(array) if array.rank() == 0)
    }

    /// `None` for a value that a parameter cannot have.
    pub fn to_param(&self) -> Option<Param> {
        match self {
            Self::Bool(value) => Some(Param::Bool(*value)),
            Self::Int(value) => Some(Param::Int(*value)),
            Self::Float(value) => Some(Param::Float(*value)),
            Self::Text(text) => Some(Param::Text(text.to_string())),
            Self::Dtype(dtype) => Some(Param::Text(dtype.name().to_owned())),
            Self::Array(array) if array.rank() == 0 => self.item().ok()?.to_param(),
            _ => None,
        }
    }
}
