//! Whether one element matches its golden: every rule as one set of limits.
//!
//! An estimate in f64 settles nearly every element. Those that it cannot be sure of go to exact arithmetic.

use super::exact;
use super::scalar::{Scalar, epsilon, is_inexact, smaller, smallest_normal};
use crate::array::Dtype;

/// An element matches if `|actual - golden| <= atol + rtol * |golden|`, or if it is at most `ulp` steps away.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Limits {
    pub atol: f64,
    pub rtol: f64,
    pub ulp: u64,
    /// Equal values with different bits do not match.
    pub bits: bool,
    pub flush_denormals: bool,
}

/// Below this, an f64 holds every integer.
const EXACT_INTEGERS: f64 = (1u64 << 53) as f64;

impl Limits {
    /// torch.testing's, before `atol` is scaled to the golden.
    pub fn default_for(dtype: Dtype) -> Self {
        let (atol, rtol) = match dtype {
            Dtype::F16 => (1e-5, 1e-3),
            Dtype::Bf16 => (1e-5, 1.6e-2),
            Dtype::F32 | Dtype::C64 => (1e-5, 1.3e-6),
            Dtype::F64 | Dtype::C128 => (1e-7, 1e-7),
            _ => (0.0, 0.0),
        };
        Self { atol, rtol, ..Self::default() }
    }

    pub fn accept(&self, actual: Scalar, golden: Scalar) -> bool {
        if actual == golden {
            return true;
        }
        let (mut actual, mut golden) = (actual, golden);
        for (k, (got, wanted)) in actual.components().into_iter().zip(golden.components()).enumerate() {
            let (x, y) = (got.value(), wanted.value());
            if self.flush_denormals && (x == 0.0 && wanted.is_subnormal() || y == 0.0 && got.is_subnormal()) {
                actual.bits[k] = golden.bits[k];
            } else if !(self.bits || x.is_finite() && y.is_finite()) {
                if !(x == y || x.is_nan() && y.is_nan()) {
                    return false;
                }
                (actual.bits[k], golden.bits[k]) = (0, 0);
            }
        }
        if self.bits { actual == golden } else { self.accept_finite(actual, golden) }
    }

    fn accept_finite(&self, actual: Scalar, golden: Scalar) -> bool {
        let mut components = actual.components().into_iter().zip(golden.components());
        if components.all(|(got, wanted)| got.ordinal().abs_diff(wanted.ordinal()) <= self.ulp.into()) {
            return true;
        }
        let estimator = Estimator::new(self, golden.dtype);
        let (gap, value) = (actual.difference(golden).abs(), golden.value());
        let bound = estimator.bound(value);
        estimator.surely_close(gap, bound)
            || !estimator.surely_far(gap, bound, value)
                && exact::is_close(actual, golden, self.atol, self.rtol)
    }

    /// No finite value that is farther than this from a golden of this magnitude matches it.
    pub fn reach(&self, dtype: Dtype, magnitude: f64) -> f64 {
        let close = self.atol + self.rtol * magnitude;
        if !is_inexact(dtype) {
            return close.max(self.ulp as f64);
        }
        // Within half a binade of steps, a step at most doubles.
        let relative = self.ulp as f64 * epsilon(dtype);
        let near = if relative > 0.5 {
            f64::INFINITY
        } else {
            3.0 * relative * (magnitude + smallest_normal(dtype))
        };
        close.max(near) + if self.flush_denormals { 2.0 * smallest_normal(dtype) } else { 0.0 }
    }
}

/// Limits in the form that the vector loops use. What it is sure of holds whatever the rounding errors are.
#[derive(Clone, Copy, Debug)]
pub struct Estimator {
    pub atol: f64,
    pub rtol: f64,
    /// Factors just below and above 1, and a term for errors where products underflow.
    shrink: f64,
    grow: f64,
    underflow: f64,
    near_steps: f64,
    far_steps: f64,
}

impl Estimator {
    pub fn new(limits: &Limits, dtype: Dtype) -> Self {
        let Limits { atol, rtol, ulp, bits, .. } = *limits;
        let exact_gaps = match dtype {
            Dtype::Bf16 | Dtype::F32 | Dtype::F64 | Dtype::C64 | Dtype::C128 => atol == 0.0,
            _ => atol < EXACT_INTEGERS,
        };
        let (margin, underflow) =
            if exact_gaps && rtol == 0.0 { (0.0, 0.0) } else { (1e-14, f64::MIN_POSITIVE * rtol.max(1.0)) };
        let steps = ulp as f64;
        Self {
            atol,
            rtol,
            shrink: if bits { f64::NAN } else { 1.0 - margin },
            grow: 1.0 + margin,
            underflow,
            near_steps: if bits { -1.0 } else { steps.min(EXACT_INTEGERS - 1.0) },
            far_steps: if steps < EXACT_INTEGERS { steps } else { f64::INFINITY },
        }
    }

    /// Sure only of elements that use at most `share` of the tolerance, which is at most 1.
    pub fn tightened(self, share: f64) -> Self {
        Self { shrink: self.shrink * share, near_steps: self.near_steps.min(self.near_steps * share), ..self }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn bound(&self, golden: f64) -> f64 {
        self.atol + self.rtol * golden.abs()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn surely_close(&self, gap: f64, bound: f64) -> bool {
        gap + self.underflow <= smaller(bound, f64::MAX / 2.0) * self.shrink
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn surely_near(&self, gap: f64, steps: f64) -> bool {
        (steps <= self.near_steps) & (gap < f64::INFINITY)
    }

    /// For finite elements. The magnitude of a complex golden stops at `f64::MAX`, and its bound is then too low.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn surely_far(&self, gap: f64, bound: f64, golden: f64) -> bool {
        (gap > bound * self.grow + self.underflow) & (golden.abs() < f64::MAX)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn surely_many_steps(&self, steps: f64) -> bool {
        steps > self.far_steps
    }
}
