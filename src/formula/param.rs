//! The scalar values that parameters take.

use std::fmt;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Param {
    Bool(bool),
    Int(i128),
    Float(f64),
    Text(String),
}

/// Parameters by name, in the order of the case file.
pub type Params = IndexMap<String, Param>;

impl Param {
    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Self::Int(value) => Some(value as f64),
            Self::Float(value) => Some(value),
            Self::Bool(_) | Self::Text(_) => None,
        }
    }

    /// The value of an integer, or of a float that is whole, such as `1e6` or `n / 2`.
    pub fn as_integer(&self) -> Option<i128> {
        match *self {
            Self::Int(value) => Some(value),
            Self::Float(value) if value.fract() == 0.0 && value.abs() < 1e30 => Some(value as i128),
            _ => None,
        }
    }
}

/// As it stands in variant names and in `{name}`: a literal in TOML, WGSL, GLSL and C++ alike.
impl fmt::Display for Param {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(f),
            Self::Int(value) => value.fmt(f),
            Self::Float(value) => write!(f, "{value:?}"),
            Self::Text(value) => value.fmt(f),
        }
    }
}
