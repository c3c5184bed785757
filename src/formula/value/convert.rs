//! How each kind of value converts to what a function needs.

use num_bigint::BigInt;
use num_complex::Complex64;
use num_traits::ToPrimitive;

use super::Value;
use crate::array::Dtype;
use crate::formula::engine::Array;
use crate::formula::error::{Result, fail};
use crate::formula::{limits, numpy};

impl Value {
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
            Self::LargeInt(_) => true,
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
            Self::LargeInt(_) => Err(self.expected("an integer that fits 128 bits")),
            _ => Err(self.expected("an integer")),
        }
    }

    pub fn large(&self) -> Result<BigInt> {
        match self {
            Self::LargeInt(value) => Ok(BigInt::clone(value)),
            _ => self.integer().map(BigInt::from),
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
            Self::LargeInt(value) => {
                let float = value.to_f64().filter(|float| float.is_finite());
                float.ok_or_else(|| self.expected("an integer that a float can hold"))
            }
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
}
