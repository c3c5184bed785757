//! Elementwise operations on one operand.

use super::promote::float_dtype;
use super::{Binary, complex};
use crate::array::{Class, Dtype};
use crate::formula::engine::{Array, Kernel, kernels as k};
use crate::formula::error::{Result, fail, unsupported};

#[derive(Clone, Copy)]
pub enum Unary {
    Positive,
    Negative,
    Absolute,
    Sign,
    Invert,
    LogicalNot,
    CountOnes,
    /// A function of floats, to which integers are cast first.
    Float(Kernel),
    /// A rounding to a whole number, which leaves integers as they are.
    Whole(Kernel),
    /// A question about floats, and how to combine the answers for the parts of a complex number.
    Test(Kernel, Option<Binary>),
}

impl Unary {
    pub fn apply(self, a: &Array) -> Result<Array> {
        use Class::{Bool, Complex, Float, Signed, Unsigned};
        let dtype = a.dtype;
        let map = |kernel: Kernel| Array::map(kernel.fitted(dtype), dtype, &[a]);
        match (self, dtype.class()) {
            (Self::LogicalNot, _) | (Self::Invert, Bool) => {
                Array::map(k::IS_ZERO, Dtype::Bool, &[&a.cast(Dtype::Bool)?])
            }
            (Self::Positive | Self::Negative | Self::Sign, Bool) => {
                fail!("booleans have no sign; write `~` to invert them, or cast them first")
            }
            (Self::Positive, _) | (Self::Absolute, Bool | Unsigned) => a.copy(),
            (Self::Negative, Complex) => {
                complex::by_parts(std::slice::from_ref(a), |parts| self.apply(&parts[0]))
            }
            (Self::Absolute, Complex) => {
                let [real, imaginary] = a.parts();
                real.with(Binary::Hypot, &imaginary)
            }
            (Self::Test(_, Some(combine)), Complex) => {
                let [real, imaginary] = a.parts();
                self.apply(&real)?.with(combine, &self.apply(&imaginary)?)
            }
            (_, Complex) => Err(unsupported("this function on complex numbers")),
            (Self::Test(kernel, _), _) => Array::map(kernel, Dtype::Bool, &[&a.cast(Dtype::F64)?]),
            (Self::Float(kernel) | Self::Whole(kernel), Float) => map(kernel),
            (Self::Float(_), _) => self.apply(&a.cast(float_dtype(dtype))?),
            (Self::Whole(_), _) => a.copy(),
            (Self::Negative, Float) => Array::map(k::NEGATIVE, dtype, &[a]),
            (Self::Absolute, Float) => Array::map(k::ABSOLUTE, dtype, &[a]),
            (Self::Sign, Float) => map(k::SIGNUM),
            (_, Float) => fail!("bitwise operations need integers or booleans, not {}", dtype.numpy_name()),
            (Self::Negative, _) => map(k::INT_NEGATIVE),
            (Self::Absolute, _) => map(k::INT_ABSOLUTE),
            (Self::Sign, Signed) => map(k::INT_SIGNUM),
            (Self::Sign, _) => a.cast(Dtype::Bool)?.cast(dtype),
            (Self::Invert, _) => map(k::INVERT),
            (Self::CountOnes, Signed) => self.apply(&Array::map(k::INT_ABSOLUTE, Dtype::U64, &[a])?),
            (Self::CountOnes, _) => Array::map(k::COUNT_ONES, Dtype::U8, &[a]),
        }
    }
}
