//! One element of any dtype, as raw bits.
//!
//! The methods that the vector loops use are inlined in optimised builds, where the dtype is then a constant.

use std::fmt;

use crate::array::{Class, Dtype};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    pub dtype: Dtype,
    /// The real and the imaginary component. The second is zero unless the dtype is complex.
    pub bits: [u64; 2],
}

/// The dtype of each component of a complex dtype, or `dtype` itself.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn component_dtype(dtype: Dtype) -> Dtype {
    match dtype {
        Dtype::C64 => Dtype::F32,
        Dtype::C128 => Dtype::F64,
        real => real,
    }
}

pub(super) fn is_inexact(dtype: Dtype) -> bool {
    matches!(dtype.class(), Class::Float | Class::Complex)
}

/// The fraction bits of a float or complex dtype.
pub(super) fn mantissa_bits(dtype: Dtype) -> u32 {
    match dtype.minifloat() {
        Some(format) => format.mantissa_bits,
        None if component_dtype(dtype) == Dtype::F32 => f32::MANTISSA_DIGITS - 1,
        None => f64::MANTISSA_DIGITS - 1,
    }
}

/// The distance from 1 to the next value of a float or complex dtype.
pub(super) fn epsilon(dtype: Dtype) -> f64 {
    1.0 / (1u64 << mantissa_bits(dtype)) as f64
}

pub(super) fn smallest_normal(dtype: Dtype) -> f64 {
    Scalar::real(component_dtype(dtype), 1 << mantissa_bits(dtype)).value()
}

impl Scalar {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn real(dtype: Dtype, bits: u64) -> Self {
        Self { dtype, bits: [bits, 0] }
    }

    /// `bytes` are the dtype's unpacked size.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn read(dtype: Dtype, bytes: &[u8]) -> Self {
        let word = |bytes: &[u8]| match *bytes {
            [a] => u64::from(a),
            [a, b] => u16::from_le_bytes([a, b]).into(),
            [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
            _ => bytemuck::pod_read_unaligned(bytes),
        };
        if component_dtype(dtype) == dtype {
            return Self::real(dtype, word(bytes));
        }
        let (real, imaginary) = bytes.split_at(bytes.len() / 2);
        Self { dtype, bits: [word(real), word(imaginary)] }
    }

    pub(super) fn write(self, target: &mut Vec<u8>) {
        let size = component_dtype(self.dtype).unpacked_size();
        for bits in &self.bits[..self.dtype.unpacked_size() / size] {
            target.extend_from_slice(&bits.to_le_bytes()[..size]);
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn is_complex(self) -> bool {
        component_dtype(self.dtype) != self.dtype
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn components(self) -> [Self; 2] {
        let dtype = component_dtype(self.dtype);
        [Self::real(dtype, self.bits[0]), Self::real(dtype, self.bits[1])]
    }

    /// The nearest f64. Of a complex number it is the magnitude, which is finite if both components are.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn value(self) -> f64 {
        if !self.is_complex() {
            return self.real_value();
        }
        let [real, imaginary] = self.components();
        let (real, imaginary) = (real.real_value(), imaginary.real_value());
        let magnitude = hypot(self.dtype, real, imaginary);
        let overflowed = (magnitude > f64::MAX) & real.is_finite() & imaginary.is_finite();
        if overflowed { f64::MAX } else { magnitude }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn real_value(self) -> f64 {
        let bits = self.bits[0];
        match self.dtype {
            Dtype::F64 => f64::from_bits(bits),
            Dtype::F32 => f32::from_bits(bits as u32).into(),
            Dtype::Bf16 => f32::from_bits((bits as u32) << 16).into(),
            Dtype::U64 => bits as f64,
            Dtype::U32 => (bits as u32).into(),
            Dtype::I64 => bits as i64 as f64,
            dtype => match dtype.minifloat() {
                Some(format) => format.decode(bits as u16),
                None => self.narrow_ordinal().into(),
            },
        }
    }

    /// A real number's place among its dtype's values, counting from zero: for an integer, the integer.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn ordinal(self) -> i128 {
        match self.dtype {
            Dtype::U32 | Dtype::U64 => self.bits[0].into(),
            Dtype::I64 | Dtype::F64 => self.wide_ordinal().into(),
            _ => self.narrow_ordinal().into(),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn narrow_ordinal(self) -> i32 {
        let unused = 32 - self.dtype.bits() as u32;
        let signed = (self.bits[0] as i32) << unused >> unused;
        match self.dtype.class() {
            Class::Float if signed < 0 => -(signed & (i32::MAX >> unused)),
            Class::Float | Class::Signed => signed,
            _ => self.bits[0] as i32,
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn wide_ordinal(self) -> i64 {
        let signed = self.bits[0] as i64;
        if self.dtype == Dtype::F64 && signed < 0 { -(signed & i64::MAX) } else { signed }
    }

    pub(super) fn from_ordinal(dtype: Dtype, ordinal: i128) -> Self {
        let bits =
            if is_inexact(dtype) && ordinal < 0 { -ordinal | 1 << (dtype.bits() - 1) } else { ordinal };
        Self::real(dtype, bits as u64 & u64::MAX >> (64 - dtype.bits()))
    }

    /// `self - other` rounded once, so its sign is right for any integers. For complex numbers, its magnitude.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn difference(self, other: Self) -> f64 {
        let ([a, b], [c, d]) = (self.components(), other.components());
        match self.dtype {
            Dtype::C64 | Dtype::C128 => {
                hypot(self.dtype, a.real_value() - c.real_value(), b.real_value() - d.real_value())
            }
            Dtype::I64 if a.wide_ordinal() < c.wide_ordinal() => -a.real_steps(c),
            Dtype::U64 if a.bits[0] < c.bits[0] => -a.real_steps(c),
            Dtype::I64 | Dtype::U64 => a.real_steps(c),
            _ => a.real_value() - c.real_value(),
        }
    }

    /// How many representable values apart two finite numbers are, in the farther component. Exact below 2^53.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn steps(self, other: Self) -> f64 {
        let ([a, b], [c, d]) = (self.components(), other.components());
        if self.is_complex() { larger(a.real_steps(c), b.real_steps(d)) } else { a.real_steps(c) }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn real_steps(self, other: Self) -> f64 {
        match self.dtype {
            Dtype::U32 | Dtype::U64 => self.bits[0].abs_diff(other.bits[0]) as f64,
            Dtype::I64 | Dtype::F64 => self.wide_ordinal().abs_diff(other.wide_ordinal()) as f64,
            _ => (f64::from(self.narrow_ordinal()) - f64::from(other.narrow_ordinal())).abs(),
        }
    }

    pub(super) fn is_subnormal(self) -> bool {
        is_inexact(self.dtype) && (1..1 << mantissa_bits(self.dtype)).contains(&self.ordinal().abs())
    }

    pub fn hex(self) -> String {
        let digits = component_dtype(self.dtype).bits() / 4;
        let [real, imaginary] = self.bits.map(|bits| format!("0x{bits:0digits$x}"));
        if self.is_complex() { format!("{real},{imaginary}") } else { real }
    }
}

/// Unlike `f64::max`, one vector instruction. It gives `second` if either is NaN.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn larger(first: f64, second: f64) -> f64 {
    if first > second { first } else { second }
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn smaller(first: f64, second: f64) -> f64 {
    if first < second { first } else { second }
}

/// Within a few ulps, and unlike the C library's it vectorises. It is NaN if either side is.
#[cfg_attr(not(debug_assertions), inline(always))]
fn hypot(dtype: Dtype, x: f64, y: f64) -> f64 {
    const SCALE: f64 = f64::from_bits((1023 + 600) << 52);
    if dtype == Dtype::C64 {
        return (x * x + y * y).sqrt();
    }
    let size = x.abs() + y.abs();
    let (before, after) = if size > 1e140 { (1.0 / SCALE, SCALE) } else { (1.0, 1.0) };
    let (before, after) = if size < 1e-140 { (SCALE, 1.0 / SCALE) } else { (before, after) };
    let (x, y) = (x * before, y * before);
    (x * x + y * y).sqrt() * after
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = match (self.dtype.class(), self.bits[0]) {
            (Class::Bool, bits @ (0 | 1)) => (bits == 1).to_string(),
            (Class::Float, _) if self.dtype == Dtype::F64 => format!("{:?}", self.value()),
            (Class::Float, _) => format!("{:?}", self.value() as f32),
            (Class::Complex, _) => {
                let [real, imaginary] = self.components().map(|component| component.to_string());
                format!("{real}{}{imaginary}j", if imaginary.starts_with('-') { "" } else { "+" })
            }
            _ => self.ordinal().to_string(),
        };
        f.pad(&text)
    }
}
