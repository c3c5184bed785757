//! NumPy 2's promotion of dtypes.

use crate::array::{Class, Dtype};
use crate::formula::engine::part_dtype;

/// NumPy's own dtypes, in the order in which it tries them.
const STANDARD: [Dtype; 13] = {
    use Dtype::*;
    [I8, U8, I16, U16, I32, U32, I64, U64, F16, F32, F64, C64, C128]
};

/// Bool, integer, float, complex.
pub fn kind(dtype: Dtype) -> u8 {
    match dtype.class() {
        Class::Bool => 0,
        Class::Signed | Class::Unsigned => 1,
        Class::Float => 2,
        Class::Complex => 3,
    }
}

/// NumPy's "safe" casts, which count every integer as fitting `f64`, and those of ml_dtypes.
fn is_safe(from: Dtype, to: Dtype) -> bool {
    let (from_bits, to_bits) = (part_dtype(from).bits(), part_dtype(to).bits());
    match (from.class(), to.class()) {
        _ if from == to => true,
        _ if kind(from) > kind(to) => false,
        (Class::Bool, _) => true,
        (Class::Signed, Class::Unsigned) => false,
        (_, Class::Signed | Class::Unsigned) => from_bits < to_bits,
        (Class::Signed | Class::Unsigned, _) => {
            from_bits == 8 || to_bits == 64 || to_bits >= (2 * from_bits).max(16)
        }
        _ => to_bits >= from_bits.max(32),
    }
}

pub fn promote(a: Dtype, b: Dtype) -> Dtype {
    if a == b {
        return a;
    }
    [a, b].into_iter().chain(STANDARD).find(|&to| is_safe(a, to) && is_safe(b, to)).unwrap_or(Dtype::C128)
}

/// The dtype of an array's result with a Python scalar, which would have `default` on its own.
pub fn promote_weak(dtype: Dtype, default: Dtype) -> Dtype {
    match default.class() {
        _ if kind(default) <= kind(dtype) => dtype,
        Class::Complex if dtype.class() == Class::Float => promote(dtype, Dtype::C64),
        _ => default,
    }
}

/// The dtype in which `sqrt` and its kin work: small integers become small floats.
pub fn float_dtype(dtype: Dtype) -> Dtype {
    if kind(dtype) >= 2 { dtype } else { promote(dtype, Dtype::F16) }
}
