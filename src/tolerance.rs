//! The rules by which an element matches its golden, as cases and `diff` flags state them.

use crate::array::Tensor;

#[derive(Clone, Debug, Default)]
pub struct Tolerance {
    pub rule: Rule,
    /// Lets a subnormal match zero.
    pub flush_denormals: bool,
}

#[derive(Clone, Debug, Default)]
pub enum Rule {
    /// The dtype's default, which also depends on the golden's magnitude.
    #[default]
    Default,
    /// Equal values: +0 matches -0, and any NaN matches any NaN.
    Exact,
    Bits,
    /// `|actual - golden| <= atol + rtol * |golden|`.
    Close {
        atol: Atol,
        rtol: f64,
    },
    /// At most `ulp` representable values apart, or within `atol`.
    Ulp {
        ulp: u64,
        atol: Option<Atol>,
    },
}

#[derive(Clone, Debug)]
pub enum Atol {
    Uniform(f64),
    /// An f64 tensor of the golden's shape.
    PerElement(Tensor),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unordered {
    /// The whole buffer is one multiset.
    All,
    /// Each lane along this axis is one.
    Axis(usize),
}

#[derive(Debug, thiserror::Error)]
pub enum ToleranceError {
    #[error("{name} must be finite and not negative, but it is {value}")]
    OutOfRange { name: &'static str, value: f64 },
    #[error("`ulp` goes with `atol`, but not with `rtol`")]
    UlpWithRtol,
}

impl Rule {
    /// The rule that these limits state; with none of them, the default.
    pub fn from_limits(
        atol: Option<Atol>,
        rtol: Option<f64>,
        ulp: Option<u64>,
    ) -> Result<Self, ToleranceError> {
        let atols = match &atol {
            Some(Atol::Uniform(value)) => std::slice::from_ref(value),
            Some(Atol::PerElement(values)) => values.as_slice(),
            None => &[],
        };
        for (name, values) in [("atol", atols), ("rtol", rtol.as_slice())] {
            if let Some(&value) = values.iter().find(|value| !(value.is_finite() && **value >= 0.0)) {
                return Err(ToleranceError::OutOfRange { name, value });
            }
        }
        Ok(match (atol, rtol, ulp) {
            (None, None, None) => Self::Default,
            (_, Some(_), Some(_)) => return Err(ToleranceError::UlpWithRtol),
            (atol, None, Some(ulp)) => Self::Ulp { ulp, atol },
            (atol, rtol, None) => {
                Self::Close { atol: atol.unwrap_or(Atol::Uniform(0.0)), rtol: rtol.unwrap_or(0.0) }
            }
        })
    }
}
