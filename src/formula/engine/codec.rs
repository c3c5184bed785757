//! Moves elements between memory and words. Fetching and putting know only an element's width; decoding and
//! encoding know only its dtype.

use std::ops::RangeInclusive;

use bytemuck::{cast_slice, cast_slice_mut};
use goldbin_generators::vectorised;

use super::{Memory, View};
use crate::array::{Class, Dtype, Minifloat};

/// Evaluates `$body` with `$T` as the unsigned type of the dtype's width.
macro_rules! with_width {
    ($dtype:expr, $T:ident => $body:expr) => {
        with_width!(@ $dtype, $T, $body, 1 u8, 2 u16, 4 u32, _ u64)
    };
    (@ $dtype:expr, $T:ident, $body:expr, $($size:tt $type:ty),*) => {
        match $dtype.unpacked_size() {
            $($size => {
                type $T = $type;
                $body
            })*
        }
    };
}

/// Evaluates `$body` with `$F` as a constant format, which makes its conversions branch-free.
macro_rules! with_minifloat {
    ($dtype:expr, $F:ident => $body:expr) => {
        with_minifloat!(@ $dtype, $F, $body,
            F16 F16, Bf16 BF16, F8e4m3fn F8E4M3FN, F8e5m2 F8E5M2, F4e2m1 F4E2M1)
    };
    (@ $dtype:expr, $F:ident, $body:expr, $($variant:ident $format:ident),*) => {
        match $dtype {
            $(Dtype::$variant => {
                const $F: Minifloat = Minifloat::$format;
                $body
            })*
            _ => {}
        }
    };
}

macro_rules! update {
    ($words:expr, |$word:ident| $new:expr) => {
        vectorised(
            #[inline(always)]
            || {
                for slot in $words.iter_mut() {
                    let $word = *slot;
                    *slot = $new;
                }
            },
        )
    };
}

/// The values of an integer dtype, or of `bool`.
pub fn integer_range(dtype: Dtype) -> RangeInclusive<i128> {
    match dtype.class() {
        Class::Bool => 0..=1,
        Class::Signed => -(1 << (dtype.bits() - 1))..=(1 << (dtype.bits() - 1)) - 1,
        _ => 0..=(1 << dtype.bits().min(64)) - 1,
    }
}

/// Turns the bits of elements into words.
pub fn decode(dtype: Dtype, words: &mut [u64]) {
    match dtype {
        Dtype::U8 | Dtype::U16 | Dtype::U32 | Dtype::U64 | Dtype::I64 | Dtype::F64 => {}
        Dtype::F32 => update!(words, |word| f64::from(f32::from_bits(word as u32)).to_bits()),
        _ if dtype.class() != Class::Float => normalise(dtype, words),
        _ => with_minifloat!(dtype, F => update!(words, |word| F.decode(word as u16).to_bits())),
    }
}

/// Turns words into the bits of elements, rounding floats.
pub fn encode(dtype: Dtype, words: &mut [u64]) {
    match dtype {
        Dtype::F32 => update!(words, |word| (f64::from_bits(word) as f32).to_bits().into()),
        Dtype::I4 => update!(words, |word| word & 0xf),
        _ => with_minifloat!(dtype, F => update!(words, |word| F.encode(f64::from_bits(word)).into())),
    }
}

/// Wraps or rounds words to values that the dtype holds.
pub fn normalise(dtype: Dtype, words: &mut [u64]) {
    match dtype.class() {
        _ if dtype.bits() >= 64 => {}
        Class::Bool => update!(words, |word| u64::from(word != 0)),
        Class::Signed | Class::Unsigned => {
            let wrap = wrapper(dtype);
            update!(words, |word| wrap(word));
        }
        Class::Float | Class::Complex => {
            encode(dtype, words);
            decode(dtype, words);
        }
    }
}

/// Wraps to an integer dtype of fewer than 64 bits, without the arithmetic shift that AVX2 lacks.
#[inline(always)]
fn wrapper(dtype: Dtype) -> impl Fn(u64) -> u64 {
    let mask = (1 << dtype.bits()) - 1;
    let bias = if dtype.class() == Class::Signed { mask / 2 + 1 } else { 0 };
    move |word| (word.wrapping_add(bias) & mask).wrapping_sub(bias)
}

#[inline]
pub fn normalise_word(dtype: Dtype, word: u64) -> u64 {
    match dtype {
        _ if dtype.bits() >= 64 => word,
        _ if dtype.is_integer() => wrapper(dtype)(word),
        Dtype::F32 => f64::from(f64::from_bits(word) as f32).to_bits(),
        _ => {
            let mut words = [word];
            normalise(dtype, &mut words);
            words[0]
        }
    }
}

/// Reads the elements of a merged view from position `start` on.
#[allow(clippy::useless_conversion)]
pub fn load(dtype: Dtype, memory: &Memory, view: &View, start: usize, words: &mut [u64]) {
    macro_rules! fetch {
        ($T:ty, $convert:expr) => {{
            let values: &[$T] = memory.values();
            vectorised(
                #[inline(always)]
                || {
                    view.for_runs(
                        start,
                        words.len(),
                        #[inline(always)]
                        |offset, stride, run| {
                            let (words, first) = (&mut words[run], offset as usize);
                            match stride {
                                0 => words.fill($convert(values[first])),
                                1 => words
                                    .iter_mut()
                                    .zip(&values[first..])
                                    .for_each(|(word, &value)| *word = $convert(value)),
                                _ => {
                                    for (word, step) in words.iter_mut().zip(0..) {
                                        *word = $convert(values[(offset + step * stride) as usize]);
                                    }
                                }
                            }
                        },
                    )
                },
            )
        }};
    }
    // The commonest dtype is worth a single pass.
    if dtype == Dtype::F32 {
        return fetch!(f32, |value| f64::from(value).to_bits());
    }
    with_width!(dtype, T => fetch!(T, u64::from));
    decode(dtype, words);
}

/// Writes the elements of a merged view from position `start` on. It overwrites `words`.
#[allow(clippy::unnecessary_cast)]
pub fn store(dtype: Dtype, bytes: &mut [u8], view: &View, start: usize, words: &mut [u64]) {
    macro_rules! put {
        ($T:ty, $convert:expr) => {{
            let values: &mut [$T] = cast_slice_mut(bytes);
            vectorised(
                #[inline(always)]
                || {
                    view.for_runs(
                        start,
                        words.len(),
                        #[inline(always)]
                        |offset, stride, run| {
                            let (words, first) = (&words[run], offset as usize);
                            match stride {
                                1 => values[first..]
                                    .iter_mut()
                                    .zip(words)
                                    .for_each(|(value, &word)| *value = $convert(word)),
                                _ => {
                                    for (&word, step) in words.iter().zip(0..) {
                                        values[(offset + step * stride) as usize] = $convert(word);
                                    }
                                }
                            }
                        },
                    )
                },
            )
        }};
    }
    if dtype == Dtype::F32 {
        return put!(f32, |word| f64::from_bits(word) as f32);
    }
    encode(dtype, words);
    with_width!(dtype, T => put!(T, |word| word as T));
}

#[allow(clippy::useless_conversion)]
pub fn gather(dtype: Dtype, bytes: &[u8], offsets: &[u64], words: &mut [u64]) {
    with_width!(dtype, T => {
        let values: &[T] = cast_slice(bytes);
        words.iter_mut().zip(offsets).for_each(|(word, &offset)| *word = values[offset as usize].into());
    });
    decode(dtype, words);
}

/// Writes in order, so the last of equal offsets wins. It overwrites `words`.
#[allow(clippy::unnecessary_cast)]
pub fn scatter(dtype: Dtype, bytes: &mut [u8], offsets: &[u64], words: &mut [u64]) {
    encode(dtype, words);
    with_width!(dtype, T => {
        let values: &mut [T] = cast_slice_mut(bytes);
        words.iter().zip(offsets).for_each(|(&word, &offset)| values[offset as usize] = word as T);
    });
}

/// Adds integers at the offsets, wrapping. The dtype must fill its bytes.
#[allow(clippy::unnecessary_cast)]
pub fn scatter_add(dtype: Dtype, bytes: &mut [u8], offsets: &[u64], words: &[u64]) {
    with_width!(dtype, T => {
        let values: &mut [T] = cast_slice_mut(bytes);
        for (&word, &offset) in words.iter().zip(offsets) {
            values[offset as usize] = values[offset as usize].wrapping_add(word as T);
        }
    });
}
