//! An operation on words, in two forms made from one definition: for a chunk and for a scalar.

use super::codec;
use crate::array::Dtype;

/// Operations with fewer than three operands ignore the others.
#[derive(Clone, Copy)]
pub struct Kernel {
    pub one: fn([u64; 3]) -> u64,
    pub many: fn(&mut [u64], [&[u64]; 3]),
}

/// A kernel whose results are then wrapped or rounded to a dtype.
#[derive(Clone, Copy)]
pub struct Op {
    pub kernel: Kernel,
    pub fit: Dtype,
}

impl Kernel {
    pub fn fitted(self, fit: Dtype) -> Op {
        Op { kernel: self, fit }
    }
}

/// For a kernel whose results need no fitting.
impl From<Kernel> for Op {
    fn from(kernel: Kernel) -> Self {
        kernel.fitted(Dtype::U64)
    }
}

impl Op {
    #[inline]
    pub fn pair(self, a: u64, b: u64) -> u64 {
        codec::normalise_word(self.fit, (self.kernel.one)([a, b, b]))
    }

    pub fn many(self, out: &mut [u64], operands: [&[u64]; 3]) {
        (self.kernel.many)(out, operands);
        codec::normalise(self.fit, out);
    }
}

pub trait FromWord {
    fn from_word(word: u64) -> Self;
}

impl FromWord for u64 {
    #[inline(always)]
    fn from_word(word: u64) -> Self {
        word
    }
}

impl FromWord for i64 {
    #[inline(always)]
    fn from_word(word: u64) -> Self {
        word as i64
    }
}

impl FromWord for f64 {
    #[inline(always)]
    fn from_word(word: u64) -> Self {
        f64::from_bits(word)
    }
}

pub trait IntoWord {
    fn into_word(self) -> u64;
}

impl IntoWord for u64 {
    #[inline(always)]
    fn into_word(self) -> u64 {
        self
    }
}

impl IntoWord for i64 {
    #[inline(always)]
    fn into_word(self) -> u64 {
        self as u64
    }
}

impl IntoWord for bool {
    #[inline(always)]
    fn into_word(self) -> u64 {
        self.into()
    }
}

/// CPUs differ in the sign and payload of the NaN that an operation gives, so every computed NaN is the same
/// one.
impl IntoWord for f64 {
    #[inline(always)]
    fn into_word(self) -> u64 {
        if self.is_nan() { 0x7ff8 << 48 } else { self.to_bits() }
    }
}

/// Defines kernels from closures over `f64`, `i64` or `u64`.
macro_rules! kernels {
    ($($(#[$doc:meta])* $name:ident = |$($operand:ident: $type:ty),+| $body:expr;)*) => {$(
        $(#[$doc])*
        pub const $name: Kernel = {
            #[inline(always)]
            fn one(words: [u64; 3]) -> u64 {
                let [$($operand,)+ ..] = words;
                $(let $operand: $type = FromWord::from_word($operand);)+
                IntoWord::into_word($body)
            }
            fn many(out: &mut [u64], [a, b, c]: [&[u64]; 3]) {
                goldbin_generators::vectorised(#[inline(always)] move || {
                    let (a, b, c) = (&a[..out.len()], &b[..out.len()], &c[..out.len()]);
                    for index in 0..out.len() {
                        out[index] = one([a[index], b[index], c[index]]);
                    }
                })
            }
            Kernel { one, many }
        };
    )*};
}
pub(super) use kernels;
