//! Casts between dtypes, as `astype` does them.

use super::complex::join;
use super::promote::kind;
use crate::array::{Class, Dtype};
use crate::diagnostic::Diagnostic;
use crate::formula::engine::{Array, Op, integer_range, kernels as k, part_dtype};
use crate::formula::error::Result;

/// NumPy's "same kind" rule, for `+=` and its kin.
pub fn can_assign_in_place(from: Dtype, to: Dtype) -> bool {
    kind(from) <= kind(to) && (from.class(), to.class()) != (Class::Signed, Class::Unsigned)
}

/// Converts the words of one real dtype to those of another.
pub fn conversion(from: Dtype, to: Dtype) -> Op {
    let (is_wide, is_unsigned) = (from.bits() == 64, from.class() == Class::Unsigned);
    let kernel = match (from.class(), to.class()) {
        (Class::Float, Class::Bool) => return k::IS_NONZERO.into(),
        (Class::Float, Class::Float) if from.bits() < to.bits() && to.bits() >= 32 => return k::SAME.into(),
        (Class::Float, Class::Float) => k::SAME,
        (Class::Float, _) if to == Dtype::U64 => k::FLOAT_TO_U64,
        (Class::Float, _) if matches!(to, Dtype::I64 | Dtype::U32) => k::FLOAT_TO_I64,
        (Class::Float, _) => k::FLOAT_TO_I32,
        (_, Class::Float) => match (to, is_unsigned) {
            _ if !is_wide => k::NARROW_TO_FLOAT,
            (Dtype::F64, true) => k::UINT_TO_FLOAT,
            (Dtype::F64, false) => k::INT_TO_FLOAT,
            (_, true) => k::UINT_TO_STICKY_FLOAT,
            (_, false) => k::INT_TO_STICKY_FLOAT,
        },
        _ => {
            let (from, to) = (integer_range(from), integer_range(to));
            if to.contains(from.start()) && to.contains(from.end()) {
                return k::SAME.into();
            }
            k::SAME
        }
    };
    kernel.fitted(to)
}

impl Array {
    /// The array itself if it has the dtype already.
    pub fn cast(&self, to: Dtype) -> Result<Self> {
        match (self.is_complex(), to.class()) {
            _ if self.dtype == to => Ok(self.clone()),
            _ if self.stored_dtype() == Some(part_dtype(to)) && kind(self.dtype) == kind(to) => {
                self.unwidened()?.copy()
            }
            (_, Class::Complex) => {
                let [real, imaginary] = self.real_and_imaginary()?;
                join(to, &real, &imaginary)
            }
            (true, Class::Bool) => {
                let [real, imaginary] = self.parts();
                Self::map(k::OR, to, &[&real.cast(to)?, &imaginary.cast(to)?])
            }
            (true, _) => Err(Diagnostic::new(format_args!("complex values do not fit {}", to.numpy_name()))
                .help("choose a part with `.real` or `.imag`, or take `abs(…)`")),
            _ => Self::map(conversion(self.dtype, to), to, &[self]),
        }
    }
}
