//! Floats narrower than f32. Going through f32, as the usual libraries do, rounds twice and gets near-ties wrong.
//!
//! Both conversions are branch-free once inlined for a constant format, so loops over them vectorise.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Minifloat {
    pub exponent_bits: u32,
    pub mantissa_bits: u32,
    /// The bits of the largest finite value.
    pub largest: u16,
    /// What a larger magnitude becomes: infinity, NaN where there is none, or `largest` where there is neither.
    pub overflow: u16,
    /// The quiet NaN, or zero where the format has none.
    pub nan: u16,
}

const F64_MANTISSA_BITS: u32 = 52;
const F64_BIAS: u64 = 1023;

impl Minifloat {
    pub const F16: Self =
        Self { exponent_bits: 5, mantissa_bits: 10, largest: 0x7bff, overflow: 0x7c00, nan: 0x7e00 };
    pub const BF16: Self =
        Self { exponent_bits: 8, mantissa_bits: 7, largest: 0x7f7f, overflow: 0x7f80, nan: 0x7fc0 };
    pub const F8E5M2: Self =
        Self { exponent_bits: 5, mantissa_bits: 2, largest: 0x7b, overflow: 0x7c, nan: 0x7e };
    pub const F8E4M3FN: Self =
        Self { exponent_bits: 4, mantissa_bits: 3, largest: 0x7e, overflow: 0x7f, nan: 0x7f };
    pub const F4E2M1: Self = Self { exponent_bits: 2, mantissa_bits: 1, largest: 0x7, overflow: 0x7, nan: 0 };

    #[inline(always)]
    pub const fn has_infinity(self) -> bool {
        self.overflow != self.nan && self.overflow != self.largest
    }

    #[inline(always)]
    pub const fn sign_shift(self) -> u32 {
        self.exponent_bits + self.mantissa_bits
    }

    /// The exponent field that f64 gives this format's smallest normal number.
    #[inline(always)]
    const fn lowest_exponent(self) -> u64 {
        F64_BIAS + 2 - (1 << (self.exponent_bits - 1))
    }

    /// Rounds to nearest, ties to even.
    #[inline(always)]
    pub fn encode(self, value: f64) -> u16 {
        let too_large = power_of_two(self.lowest_exponent() + (1 << self.exponent_bits));
        let magnitude = if value.abs() < too_large { value.abs() } else { too_large };
        let exponent = (magnitude.to_bits() >> F64_MANTISSA_BITS).max(self.lowest_exponent());
        // The last bit of this sum is worth one step of the format, so the addition does the rounding.
        let aligner = power_of_two(exponent + u64::from(F64_MANTISSA_BITS - self.mantissa_bits));
        let steps = (magnitude + aligner).to_bits() - aligner.to_bits();
        let rounded = ((exponent - self.lowest_exponent()) << self.mantissa_bits) + steps;
        let bits = if rounded > u64::from(self.largest) { self.overflow.into() } else { rounded };
        let bits = if value.is_nan() { self.nan.into() } else { bits };
        (bits | (value.to_bits() >> 63) << self.sign_shift()) as u16
    }

    #[inline(always)]
    pub fn decode(self, bits: u16) -> f64 {
        let magnitude = u64::from(bits) & ((1 << self.sign_shift()) - 1);
        let aligned = magnitude << (F64_MANTISSA_BITS - self.mantissa_bits);
        let smallest_normal = power_of_two(self.lowest_exponent());
        let value = if magnitude >> self.mantissa_bits == 0 {
            f64::from_bits(aligned | smallest_normal.to_bits()) - smallest_normal
        } else {
            f64::from_bits(aligned + ((self.lowest_exponent() - 1) << F64_MANTISSA_BITS))
        };
        let special = if self.has_infinity() && magnitude == u64::from(self.overflow) {
            f64::INFINITY
        } else {
            f64::NAN
        };
        let value = if magnitude > u64::from(self.largest) { special } else { value };
        f64::from_bits(value.to_bits() | u64::from(bits >> self.sign_shift()) << 63)
    }
}

#[inline(always)]
fn power_of_two(exponent_field: u64) -> f64 {
    f64::from_bits(exponent_field << F64_MANTISSA_BITS)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::array::Dtype;

    #[test]
    fn every_value_round_trips_and_every_tie_goes_to_even() {
        for format in Dtype::all().filter_map(Dtype::minifloat) {
            for bits in 0..format.largest {
                let (low, high) = (format.decode(bits), format.decode(bits + 1));
                let tie = (low + high) / 2.0;
                assert_eq!(format.encode(-low), bits | 1 << format.sign_shift());
                assert_eq!(format.encode(tie), bits + bits % 2);
                assert_eq!(format.encode(tie.next_down()), bits);
                assert_eq!(format.encode(tie.next_up()), bits + 1);
            }
            assert_eq!(format.encode(f64::MAX), format.overflow);
        }
    }

    #[test]
    fn decoding_agrees_with_the_half_crate() {
        let same = |a: f64, b: f64| a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan();
        for bits in 0..=u16::MAX {
            assert!(same(Minifloat::F16.decode(bits), half::f16::from_bits(bits).to_f64()));
            assert!(same(Minifloat::BF16.decode(bits), half::bf16::from_bits(bits).to_f64()));
        }
    }
}
