//! The loops that are compiled once for each dtype and instruction set. All else works on what they decode.

use multiversion::multiversion;

use super::limits::Estimator;
use super::scalar::Scalar;
use crate::array::Dtype;

/// Pairs of elements as f64.
#[derive(Default)]
pub struct Decoded {
    pub actual: Vec<f64>,
    pub golden: Vec<f64>,
    /// Zero where the bits are the same, even for NaN.
    pub difference: Vec<f64>,
    /// -1 where the bits are the same.
    pub steps: Vec<f64>,
}

/// Every function takes unpacked elements, the actual ones first.
pub struct Loops {
    /// Whether each pair is surely within `atol` and `rtol`.
    pub all_close: fn(&[u8], &[u8], &Estimator) -> bool,
    /// The same, or within `ulp`.
    pub all_near: fn(&[u8], &[u8], &Estimator) -> bool,
    /// Whether any element is NaN or has a magnitude above the limit.
    pub any_above: fn(&[u8], f64) -> bool,
    pub decode: fn(&[u8], &[u8], &mut Decoded),
}

trait Known {
    const DTYPE: Dtype;
}

macro_rules! loops_for {
    ($dtype:expr; $($name:ident)*) => {
        match $dtype {
            $(Dtype::$name => {
                struct This;
                impl Known for This {
                    const DTYPE: Dtype = Dtype::$name;
                }
                const SIZE: usize = Dtype::$name.unpacked_size();
                &Loops {
                    all_close: all_within::<This, SIZE, false>,
                    all_near: all_within::<This, SIZE, true>,
                    any_above: any_above::<This, SIZE>,
                    decode: decode::<This, SIZE>,
                }
            })*
            Dtype::Bool | Dtype::U4 => loops(Dtype::U8),
        }
    };
}

pub fn loops(dtype: Dtype) -> &'static Loops {
    loops_for!(dtype; I4 I8 U8 I16 U16 I32 U32 I64 U64 F4e2m1 F8e4m3fn F8e5m2 F16 Bf16 F32 F64 C64 C128)
}

#[multiversion(targets("x86_64+avx2"))]
fn all_within<K: Known, const SIZE: usize, const ULP: bool>(
    actual: &[u8],
    golden: &[u8],
    estimator: &Estimator,
) -> bool {
    let mut all = true;
    for (actual, golden) in actual.as_chunks::<SIZE>().0.iter().zip(golden.as_chunks::<SIZE>().0) {
        let (actual, golden) = (Scalar::read(K::DTYPE, actual), Scalar::read(K::DTYPE, golden));
        let gap = actual.difference(golden).abs();
        let near = ULP && estimator.surely_near(gap, actual.steps(golden));
        all &=
            same_bits(actual, golden) | near | estimator.surely_close(gap, estimator.bound(golden.value()));
    }
    all
}

#[multiversion(targets("x86_64+avx2"))]
fn any_above<K: Known, const SIZE: usize>(elements: &[u8], limit: f64) -> bool {
    let mut all_within = true;
    for element in elements.as_chunks::<SIZE>().0 {
        all_within &= Scalar::read(K::DTYPE, element).value().abs() <= limit;
    }
    !all_within
}

#[multiversion(targets("x86_64+avx2"))]
fn decode<K: Known, const SIZE: usize>(actual: &[u8], golden: &[u8], decoded: &mut Decoded) {
    let len = golden.len() / SIZE;
    let (actual, golden) = (&actual.as_chunks::<SIZE>().0[..len], &golden.as_chunks::<SIZE>().0[..len]);
    let [actuals, goldens, differences, steps] = decoded.resized(len);
    let (actuals, goldens) = (&mut actuals[..len], &mut goldens[..len]);
    let (differences, steps) = (&mut differences[..len], &mut steps[..len]);
    for i in 0..len {
        let (actual, golden) = (Scalar::read(K::DTYPE, &actual[i]), Scalar::read(K::DTYPE, &golden[i]));
        let same = same_bits(actual, golden);
        let (difference, distance) = (actual.difference(golden), actual.steps(golden));
        actuals[i] = actual.value();
        goldens[i] = golden.value();
        differences[i] = if same { 0.0 } else { difference };
        steps[i] = if same { -1.0 } else { distance };
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn same_bits(actual: Scalar, golden: Scalar) -> bool {
    (actual.bits[0] == golden.bits[0]) & (actual.bits[1] == golden.bits[1])
}

impl Decoded {
    fn resized(&mut self, len: usize) -> [&mut [f64]; 4] {
        [&mut self.actual, &mut self.golden, &mut self.difference, &mut self.steps].map(|values| {
            values.resize(len, 0.0);
            &mut values[..]
        })
    }
}
