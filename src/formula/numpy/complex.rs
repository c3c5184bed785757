//! Complex arithmetic, written in real operations on the two parts.

use super::Binary::{self, *};
use super::{Unary, select};
use crate::array::Dtype;
use crate::formula::engine::{Array, broadcast_shapes, kernels as k, part_dtype};
use crate::formula::error::{Result, unsupported};

/// A new complex array from real ones, which are broadcast together.
pub fn join(dtype: Dtype, real: &Array, imaginary: &Array) -> Result<Array> {
    let joined = Array::zeros(dtype, &broadcast_shapes([real.shape(), imaginary.shape()])?)?;
    for (part, values) in joined.parts().iter().zip([real, imaginary]) {
        part.assign(&values.cast(part_dtype(dtype))?)?;
    }
    Ok(joined)
}

/// Extends to complex arrays a function that treats both parts alike. The arrays have one dtype.
pub fn by_parts(arrays: &[Array], function: impl Fn(&[Array]) -> Result<Array>) -> Result<Array> {
    if !arrays[0].is_complex() {
        return function(arrays);
    }
    let (real, imaginary): (Vec<_>, Vec<_>) = arrays.iter().map(|array| array.parts().into()).unzip();
    join(arrays[0].dtype, &function(&real)?, &function(&imaginary)?)
}

pub fn binary(operation: Binary, x: &Array, y: &Array) -> Result<Array> {
    let ([a, b], [c, d]) = (x.parts(), y.parts());
    match operation {
        Add | Subtract => join(x.dtype, &a.with(operation, &c)?, &b.with(operation, &d)?),
        Multiply => x.complex_product(y, |a, b| a.with(Multiply, b)),
        Equal => a.with(Equal, &c)?.with(And, &b.with(Equal, &d)?),
        NotEqual => a.with(NotEqual, &c)?.with(Or, &b.with(NotEqual, &d)?),
        Divide => divide(x, y),
        Power if y.rank() == 0 => power(x, y),
        _ => Err(unsupported("this operation on complex numbers")),
    }
}

/// Smith's method, as in NumPy: it scales by the larger part of the divisor, so nothing overflows needlessly.
fn divide(x: &Array, y: &Array) -> Result<Array> {
    let ([a, b], [c, d]) = (x.parts(), y.parts());
    let is_real_larger = Unary::Absolute.apply(&c)?.with(GreaterEqual, &Unary::Absolute.apply(&d)?)?;
    let pick = |first: &Array, second: &Array| select(&is_real_larger, first, second);
    let (larger, smaller, p, q) = (pick(&c, &d)?, pick(&d, &c)?, pick(&a, &b)?, pick(&b, &a)?);
    let (zero, one) = (Array::scalar(a.dtype, 0), Array::float(1.0).cast(a.dtype)?);
    let is_zero = larger.with(Equal, &zero)?.with(And, &smaller.with(Equal, &zero)?)?;
    let ratio = smaller.with(Divide, &larger)?;
    let scale = one.with(Divide, &larger.with(Add, &smaller.with(Multiply, &ratio)?)?)?;
    let (real, turned) = (p.with(Add, &q.with(Multiply, &ratio)?)?, p.with(Multiply, &ratio)?);
    let imaginary = pick(&q.with(Subtract, &turned)?, &turned.with(Subtract, &q)?)?;
    let finish =
        |part: &Array, sum: Array| select(&is_zero, &part.with(Divide, &zero)?, &sum.with(Multiply, &scale)?);
    join(x.dtype, &finish(&a, real)?, &finish(&b, imaginary)?)
}

/// Small whole powers by repeated squaring, and the others through the logarithm, as in NumPy.
fn power(base: &Array, exponent: &Array) -> Result<Array> {
    let [real, imaginary] = exponent.parts().map(|part| part.word_at(part.view.offset).map(f64::from_bits));
    let (real, one) = (real?, Array::float(1.0).cast(base.dtype)?);
    if imaginary? != 0.0 || real.fract() != 0.0 || real.abs() >= 100.0 {
        let general = base.complex_log()?.with(Multiply, exponent)?.complex_exp()?;
        let at_zero = Array::float(if real > 0.0 { 0.0 } else { f64::NAN }).cast(part_dtype(base.dtype))?;
        return select(base, &general, &join(base.dtype, &at_zero, &at_zero)?);
    }
    let (mut result, mut square, count) = (None::<Array>, base.copy()?, real.abs() as u32);
    for bit in 0..u32::BITS - count.leading_zeros() {
        square = if bit == 0 { square } else { square.with(Multiply, &square)? };
        if count >> bit & 1 == 1 {
            result = Some(result.map_or(Ok(square.clone()), |result| result.with(Multiply, &square))?);
        }
    }
    let result = result.map_or_else(|| one.broadcast(base.shape())?.copy(), Ok)?;
    if real < 0.0 { one.with(Divide, &result) } else { Ok(result) }
}

impl Array {
    /// The parts of a complex array, or a real one and zeros.
    pub fn real_and_imaginary(&self) -> Result<[Self; 2]> {
        if self.is_complex() {
            return Ok(self.parts());
        }
        Ok([self.clone(), Self::scalar(self.dtype, 0).broadcast(self.shape())?])
    }

    /// Extends a product of real arrays to complex ones of one dtype.
    pub fn complex_product(
        &self,
        other: &Self,
        product: impl Fn(&Self, &Self) -> Result<Self>,
    ) -> Result<Self> {
        let ([a, b], [c, d]) = (self.parts(), other.parts());
        let real = product(&a, &c)?.with(Subtract, &product(&b, &d)?)?;
        join(self.dtype, &real, &product(&a, &d)?.with(Add, &product(&b, &c)?)?)
    }

    pub fn conjugate(&self) -> Result<Self> {
        if !self.is_complex() {
            return self.copy();
        }
        let [real, imaginary] = self.parts();
        join(self.dtype, &real, &Unary::Negative.apply(&imaginary)?)
    }

    pub fn angle(&self) -> Result<Self> {
        let [real, imaginary] = self.real_and_imaginary()?;
        imaginary.with(Arctan2, &real)
    }

    pub fn complex_exp(&self) -> Result<Self> {
        let [real, angle] = self.cast(Dtype::C128)?.parts();
        let length = Unary::Float(k::EXP).apply(&real)?;
        let part = |kernel| length.with(Multiply, &Unary::Float(kernel).apply(&angle)?);
        join(self.dtype, &part(k::COS)?, &select(&angle, &part(k::SIN)?, &angle)?)
    }

    pub fn complex_log(&self) -> Result<Self> {
        let wide = self.cast(Dtype::C128)?;
        join(self.dtype, &Unary::Float(k::LOG).apply(&Unary::Absolute.apply(&wide)?)?, &wide.angle()?)
    }

    pub fn complex_sqrt(&self) -> Result<Self> {
        let wide = self.cast(Dtype::C128)?;
        let ([real, imaginary], half) = (wide.parts(), Self::float(0.5));
        let sum = Unary::Absolute.apply(&wide)?.with(Add, &Unary::Absolute.apply(&real)?)?;
        let larger = Unary::Float(k::SQRT).apply(&sum.with(Multiply, &half)?)?;
        let smaller = Unary::Absolute.apply(&imaginary)?.with(Multiply, &half)?.with(Divide, &larger)?;
        let (smaller, is_left) = (select(&larger, &smaller, &larger)?, real.with(Less, &Self::float(0.0))?);
        let imaginary = select(&is_left, &larger, &smaller)?.with(Copysign, &imaginary)?;
        join(self.dtype, &select(&is_left, &smaller, &larger)?, &imaginary)
    }
}
