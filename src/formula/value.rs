//! What an expression evaluates to, and how each kind converts to what a function needs.

use std::rc::Rc;

use num_complex::Complex64;

use super::engine::Array;
use super::error::{Result, fail};
use super::functions::{Function, Module};
use super::items::Items;
use super::{Param, limits, numpy};
use crate::array::{Class, Dtype};
use crate::diagnostic::Diagnostic;

#[derive(Clone)]
pub enum Value {
    None,
    Ellipsis,
    Bool(bool),
    Int(i128),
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

    /// For messages: "a list", "a float64 array of shape [3]".
    pub fn describe(&self) -> String {
        match self {
            Self::None => "None".into(),
            Self::Ellipsis => "`...`".into(),
            Self::Bool(value) => format!("the boolean {}", if *value { "True" } else { "False" }),
            Self::Int(value) => format!("the integer {value}"),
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
        matches!(self, Self::Bool(_) | Self::Int(_) | Self::Float(_) | Self::Complex(_))
    }

    /// Whether it is a Python number or a NumPy scalar.
    pub fn is_scalar(&self) -> bool {
        self.is_weak() || matches!(self, Self::Array(array) if array.rank() == 0)
    }

    /// An array's only element as a Python scalar. Any other value stays as it is.
    pub fn item(&self) -> Result<Self> {
        let Self::Array(array) = self else {
            return Ok(self.clone());
        };
        let word = |array: &Array| array.word_at(array.view.offset);
        if array.count() != 1 {
            return Err(self.expected("one value"));
        } else if array.is_complex() {
            let [real, imaginary] = array.parts();
            return Ok(Self::Complex(Complex64::new(
                f64::from_bits(word(&real)?),
                f64::from_bits(word(&imaginary)?),
            )));
        }
        Ok(Self::from_word(array.dtype, word(array)?))
    }

    pub fn truth(&self) -> Result<bool> {
        Ok(match self {
            Self::None => false,
            Self::Bool(value) => *value,
            Self::Int(value) => *value != 0,
            Self::Float(value) => *value != 0.0,
            Self::Complex(value) => *value != Complex64::ZERO,
            Self::Text(text) => !text.is_empty(),
            Self::Tuple(items) | Self::List(items) => !items.values.is_empty(),
            Self::Range(range) => range.len > 0,
            Self::Array(array) if array.count() == 1 => self.item()?.truth()?,
            _ => {
                let help =
                    "for arrays, write `&`, `|`, `~` and `where(…)`, or reduce with `any()` or `all()`";
                return Err(self.expected("one true or false value").help(help));
            }
        })
    }

    pub fn integer(&self) -> Result<i128> {
        match self {
            Self::Int(value) => Ok(*value),
            Self::Bool(value) => Ok((*value).into()),
            Self::Array(array) if array.rank() == 0 && array.dtype.is_integer() => self.item()?.integer(),
            Self::Float(_) => {
                Err(self.expected("an integer").help("`//`, `ceil_div` and `int(…)` give integers"))
            }
            _ => Err(self.expected("an integer")),
        }
    }

    pub fn index(&self) -> Result<i64> {
        i64::try_from(self.integer()?).map_err(|_| self.expected("an integer that fits 64 bits"))
    }

    pub fn size(&self) -> Result<usize> {
        usize::try_from(self.index()?).map_err(|_| self.expected("a size that is not negative"))
    }

    pub fn float(&self) -> Result<f64> {
        match self {
            Self::Float(value) => Ok(*value),
            Self::Int(_) | Self::Bool(_) => Ok(self.integer()? as f64),
            Self::Array(array) if array.rank() == 0 => self.item()?.float(),
            _ => Err(self.expected("a real number")),
        }
    }

    pub fn text(&self) -> Result<&str> {
        match self {
            Self::Text(text) => Ok(text),
            _ => Err(self.expected("a string")),
        }
    }

    pub fn dtype(&self) -> Result<Dtype> {
        match self {
            Self::Dtype(dtype) => Ok(*dtype),
            Self::Text(name) => numpy::named_dtype(name),
            Self::Function(function) => match function.name() {
                "bool" => Ok(Dtype::Bool),
                "int" => Ok(Dtype::I64),
                "float" => Ok(Dtype::F64),
                "complex" => Ok(Dtype::C128),
                _ => Err(self.expected("a dtype")),
            },
            _ => Err(self.expected("a dtype")),
        }
    }

    pub fn array(&self) -> Result<Array> {
        numpy::to_array(self, None)
    }

    pub fn len(&self) -> Result<u64> {
        match self {
            Self::Text(text) => Ok(text.chars().count() as u64),
            Self::Tuple(items) | Self::List(items) => Ok(items.values.len() as u64),
            Self::Range(range) => Ok(range.len),
            Self::Array(array) if array.rank() > 0 => Ok(array.shape()[0] as u64),
            _ => Err(self.expected("a list, a tuple, a range or an array")),
        }
    }

    /// What a loop over it gives at step `index`, which is below its length.
    pub fn element(&self, index: u64) -> Result<Self> {
        match self {
            Self::Tuple(items) | Self::List(items) => Ok(items.values[index as usize].clone()),
            Self::Range(range) => Ok(range.at(index)),
            Self::Array(array) => numpy::get(array, &Self::Int(index.into())).map(Self::Array),
            _ => Err(self.expected("a list, a tuple, a range or an array")),
        }
    }

    pub fn elements(&self) -> Result<Vec<Self>> {
        limits::check_items(self.len()? as usize)?;
        (0..self.len()?).map(|index| self.element(index)).collect()
    }

    /// Converts one scalar, or each of a sequence of them.
    pub fn one_or_many<T>(&self, convert: impl Fn(&Self) -> Result<T>) -> Result<Vec<T>> {
        if self.is_scalar() {
            Ok(vec![convert(self)?])
        } else {
            self.elements()?.iter().map(convert).collect()
        }
    }

    pub fn shape(&self) -> Result<Vec<usize>> {
        let shape = self.one_or_many(Self::size)?;
        limits::check_shape(&shape).map(|_| shape)
    }

    /// An axis of an array of this rank, which may count from the end.
    pub fn axis(&self, rank: usize) -> Result<usize> {
        match self.index()? {
            axis if (-(rank as i64)..rank as i64).contains(&axis) => {
                Ok(axis.rem_euclid(rank as i64) as usize)
            }
            axis => fail!("there is no axis {axis} in an array of {rank} dimension(s)"),
        }
    }

    /// One axis or several different ones.
    pub fn axes(&self, rank: usize) -> Result<Vec<usize>> {
        let axes = self.one_or_many(|axis| axis.axis(rank))?;
        if !itertools::Itertools::all_unique(&mut axes.iter()) {
            fail!("an axis is named twice");
        }
        Ok(axes)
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
