//! The limits of each float dtype.

use crate::array::Dtype;
use crate::formula::engine::part_dtype;

pub struct FloatFormat {
    pub mantissa_bits: i32,
    pub largest: f64,
    pub smallest_normal: f64,
    pub has_infinity: bool,
    pub has_nan: bool,
}

impl FloatFormat {
    /// For a float or complex dtype.
    pub fn of(dtype: Dtype) -> Self {
        let ieee = |digits: u32, largest, smallest_normal| Self {
            mantissa_bits: digits as i32 - 1,
            largest,
            smallest_normal,
            has_infinity: true,
            has_nan: true,
        };
        match (part_dtype(dtype), dtype.minifloat()) {
            (_, Some(format)) => Self {
                mantissa_bits: format.mantissa_bits as i32,
                largest: format.decode(format.largest),
                smallest_normal: format.decode(1 << format.mantissa_bits),
                has_infinity: format.has_infinity(),
                has_nan: format.nan != 0,
            },
            (Dtype::F32, _) => ieee(f32::MANTISSA_DIGITS, f32::MAX.into(), f32::MIN_POSITIVE.into()),
            _ => ieee(f64::MANTISSA_DIGITS, f64::MAX, f64::MIN_POSITIVE),
        }
    }

    pub fn epsilon(&self) -> f64 {
        libm::ldexp(1.0, -self.mantissa_bits)
    }

    pub fn smallest_subnormal(&self) -> f64 {
        self.smallest_normal * self.epsilon()
    }
}

/// The largest finite value of a float dtype that is at most `value`, or else its lowest.
pub fn round_down(dtype: Dtype, value: f64) -> f64 {
    let format = FloatFormat::of(dtype);
    let value = value.clamp(-format.largest, format.largest);
    let step = libm::ldexp(format.epsilon(), libm::ilogb(value.abs().max(format.smallest_normal)));
    (value / step).floor() * step
}
