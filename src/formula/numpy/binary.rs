//! Elementwise operations on two operands: the dtype that each works in, and its kernel there.

use super::convert::{result_dtype, to_array, word_of};
use super::promote::{float_dtype, kind, promote};
use super::{Unary, complex};
use crate::array::{Class, Dtype};
use crate::formula::engine::{Array, Op, Reducer, integer_range, kernels as k};
use crate::formula::error::{Result, fail};
use crate::formula::value::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Remainder,
    Fmod,
    Power,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    Minimum,
    Maximum,
    Fmin,
    Fmax,
    Arctan2,
    Hypot,
    Copysign,
    LogAddExp,
    NextAfter,
    LogicalAnd,
    LogicalOr,
    LogicalXor,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
}

use Binary::*;

impl Binary {
    pub fn is_comparison(self) -> bool {
        matches!(self, Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual)
    }

    /// The dtype that both operands are cast to, given their common one.
    pub fn working_dtype(self, common: Dtype) -> Dtype {
        match self {
            LogicalAnd | LogicalOr | LogicalXor => Dtype::Bool,
            Divide if kind(common) < 2 => Dtype::F64,
            Arctan2 | Hypot | Copysign | LogAddExp | NextAfter => float_dtype(common),
            FloorDivide | Remainder | Fmod | Power | ShiftLeft | ShiftRight if common == Dtype::Bool => {
                Dtype::I8
            }
            _ => common,
        }
    }

    /// The operation on words of a real dtype.
    pub fn op(self, dtype: Dtype) -> Result<Op> {
        let pick = |signed, unsigned| if dtype.class() == Class::Signed { signed } else { unsigned };
        let exact = match (dtype.class(), self) {
            (Class::Complex, _) => fail!("this operation does not take complex numbers"),
            (Class::Float, Equal) => k::EQUAL,
            (Class::Float, NotEqual) => k::NOT_EQUAL,
            (Class::Float, Less) => k::LESS,
            (Class::Float, LessEqual) => k::LESS_EQUAL,
            (Class::Float, Minimum) => k::MINIMUM,
            (Class::Float, Maximum) => k::MAXIMUM,
            (Class::Float, Fmin) => k::FMIN,
            (Class::Float, Fmax) => k::FMAX,
            (Class::Float, Copysign) => k::COPYSIGN,
            (Class::Float, _) => return self.float_op(dtype),
            (Class::Bool, Subtract) => fail!("booleans cannot be subtracted; write `^`, or cast them first"),
            (Class::Bool, Add) | (_, Or | LogicalOr) => k::OR,
            (Class::Bool, Multiply) | (_, And | LogicalAnd) => k::AND,
            (_, Xor | LogicalXor) => k::XOR,
            (_, Equal) => k::INT_EQUAL,
            (_, NotEqual) => k::INT_NOT_EQUAL,
            (_, Less) => pick(k::INT_LESS, k::UINT_LESS),
            (_, LessEqual) => pick(k::INT_LESS_EQUAL, k::UINT_LESS_EQUAL),
            (_, Minimum | Fmin) => pick(k::INT_MINIMUM, k::UINT_MINIMUM),
            (_, Maximum | Fmax) => pick(k::INT_MAXIMUM, k::UINT_MAXIMUM),
            (_, ShiftRight) => pick(k::INT_SHIFT_RIGHT, k::UINT_SHIFT_RIGHT),
            (_, Remainder) => pick(k::INT_REMAINDER, k::UINT_REMAINDER),
            (_, Fmod) => pick(k::INT_FMOD, k::UINT_REMAINDER),
            (_, Add) => return Ok(k::INT_ADD.fitted(dtype)),
            (_, Subtract) => return Ok(k::INT_SUBTRACT.fitted(dtype)),
            (_, Multiply) if dtype.bits() <= 32 => return Ok(k::NARROW_MULTIPLY.fitted(dtype)),
            (_, Multiply) => return Ok(k::INT_MULTIPLY.fitted(dtype)),
            (_, FloorDivide) => return Ok(pick(k::INT_FLOOR_DIVIDE, k::UINT_DIVIDE).fitted(dtype)),
            (_, Power) => return Ok(k::INT_POWER.fitted(dtype)),
            (_, ShiftLeft) => return Ok(k::SHIFT_LEFT.fitted(dtype)),
            _ => fail!("this operation does not take {}", dtype.numpy_name()),
        };
        Ok(exact.into())
    }

    fn float_op(self, dtype: Dtype) -> Result<Op> {
        let kernel = match self {
            Add => k::ADD,
            Subtract => k::SUBTRACT,
            Multiply => k::MULTIPLY,
            Divide => k::DIVIDE,
            FloorDivide => k::FLOOR_DIVIDE,
            Remainder => k::REMAINDER,
            Fmod => k::FMOD,
            Power => k::POWER,
            Arctan2 => k::ARCTAN2,
            Hypot => k::HYPOT,
            LogAddExp => k::LOG_ADD_EXP,
            NextAfter => match dtype {
                Dtype::F64 => k::NEXT_F64,
                Dtype::F32 => k::NEXT_F32,
                Dtype::F16 => k::NEXT_F16,
                Dtype::Bf16 => k::NEXT_BF16,
                _ => fail!("this operation does not take {}", dtype.numpy_name()),
            },
            _ => fail!(
                "bitwise operations need integers or booleans, but the operands make {}",
                dtype.numpy_name()
            ),
        };
        Ok(kernel.fitted(dtype))
    }

    pub fn reducer(self, dtype: Dtype) -> Result<Reducer> {
        let identity = match self {
            Add | Or | Xor | LogicalOr | LogicalXor => Some(0),
            Multiply | LogicalAnd => Some(1),
            And => Some(-1),
            _ => None,
        };
        let identity = identity.map(|value| Array::int(value).cast(dtype)).transpose()?;
        Ok(Reducer {
            op: self.op(dtype)?,
            identity: identity.and_then(|value| value.as_word()),
            is_sum: self == Add && dtype != Dtype::Bool,
        })
    }

    /// A shortcut for loops: a NumPy scalar with another of its dtype, or with a Python number that fits it.
    #[inline]
    fn on_scalars(self, a: &Value, b: &Value) -> Option<Array> {
        let ((Value::Array(array), _) | (_, Value::Array(array))) = (a, b) else { return None };
        let dtype = array.dtype;
        let word = |value: &Value| match value {
            Value::Array(array) if array.dtype == dtype => array.as_word(),
            Value::Int(_) if dtype.is_integer() => word_of(value, dtype).ok(),
            Value::Int(_) | Value::Float(_) if dtype.class() == Class::Float => word_of(value, dtype).ok(),
            _ => None,
        };
        let (a, b) = (word(a)?, word(b)?);
        let is_plain = self.working_dtype(dtype) == dtype && !matches!(self, Power | Greater | GreaterEqual);
        let result = if self.is_comparison() { Dtype::Bool } else { dtype };
        if is_plain { Some(Array::scalar(result, self.op(dtype).ok()?.pair(a, b))) } else { None }
    }

    /// Applies it to any values that make arrays.
    pub fn apply(self, a: &Value, b: &Value) -> Result<Array> {
        if let Some(result) = self.on_scalars(a, b) {
            return Ok(result);
        }
        let dtype = self.working_dtype(result_dtype(&[a, b])?);
        let operand = |value: &Value| match *value {
            // Comparing with an integer is exact even where the array's dtype cannot hold it.
            Value::Int(int)
                if self.is_comparison() && dtype.is_integer() && !integer_range(dtype).contains(&int) =>
            {
                let is_huge = int < i64::MIN.into() || int > u64::MAX.into();
                if is_huge { Ok(Array::float(int as f64 * f64::INFINITY)) } else { value.array() }
            }
            _ => to_array(value, value.is_weak().then_some(dtype)),
        };
        operand(a)?.with(self, &operand(b)?)
    }
}

impl Array {
    /// Applies an operation to two arrays, with promotion.
    pub fn with(&self, operation: Binary, other: &Self) -> Result<Self> {
        let (a, b, operation) = match operation {
            Greater => (other, self, Less),
            GreaterEqual => (other, self, LessEqual),
            _ => (self, other, operation),
        };
        let dtype = match operation {
            Arctan2 | Hypot | Copysign | LogAddExp | NextAfter => {
                promote(float_dtype(a.dtype), float_dtype(b.dtype))
            }
            _ => operation.working_dtype(promote(a.dtype, b.dtype)),
        };
        if operation.is_comparison() && dtype == Dtype::F64 && a.dtype.is_integer() && b.dtype.is_integer() {
            return compare_mixed_signs(operation, a, b);
        }
        let (a, b) = (&a.cast(dtype)?, &b.cast(dtype)?);
        if a.is_complex() {
            return complex::binary(operation, a, b);
        } else if operation == Power
            && dtype.class() == Class::Signed
            && b.with(Less, &Self::int(0))?.any()?
        {
            fail!("integers cannot be raised to negative powers; make one operand a float");
        } else if let Some(result) = b.as_word().map_or(Ok(None), |word| with_constant(operation, a, word))? {
            return Ok(result);
        }
        Self::map(operation.op(dtype)?, if operation.is_comparison() { Dtype::Bool } else { dtype }, &[a, b])
    }

    /// Reduces a real array over every axis, to a scalar.
    pub fn total(&self, operation: Binary) -> Result<Self> {
        if self.rank() == 0 {
            return Ok(self.clone());
        }
        let result = self.reduce(operation.reducer(self.dtype)?, &Vec::from_iter(0..self.rank()))?;
        Ok(Self::scalar(self.dtype, result.word_at(0)?))
    }

    pub fn any(&self) -> Result<bool> {
        Ok(self.cast(Dtype::Bool)?.total(LogicalOr)?.word_at(0)? != 0)
    }
}

/// Cheaper forms for common second operands.
fn with_constant(operation: Binary, a: &Array, word: u64) -> Result<Option<Array>> {
    let dtype = a.dtype;
    let is_power_of_two = dtype.is_integer() && word.is_power_of_two() && word < 1 << 63;
    let result = match (operation, Value::from_word(dtype, word)) {
        (Power, Value::Float(2.0) | Value::Int(2)) => Array::map(Multiply.op(dtype)?, dtype, &[a, a]),
        (Power, Value::Float(3.0)) => Array::map(k::CUBE.fitted(dtype), dtype, &[a]),
        (Power, Value::Float(0.5)) if a.rank() > 0 => Unary::Float(k::SQRT).apply(a),
        (Remainder, _) if is_power_of_two => a.with(And, &Array::scalar(dtype, word - 1)),
        (FloorDivide, _) if is_power_of_two => a.with(ShiftRight, &Array::scalar(dtype, word.ilog2().into())),
        _ => return Ok(None),
    };
    result.map(Some)
}

/// Compares `uint64` with a signed integer exactly, which their common dtype, `float64`, would not.
fn compare_mixed_signs(operation: Binary, a: &Array, b: &Array) -> Result<Array> {
    let is_first_signed = a.dtype.class() == Class::Signed;
    let is_negative = if is_first_signed { a } else { b }.with(Less, &Array::int(0))?;
    let if_negative = operation == NotEqual || operation != Equal && is_first_signed;
    let otherwise = a.cast(Dtype::U64)?.with(operation, &b.cast(Dtype::U64)?)?;
    select(&is_negative, &Array::scalar(Dtype::Bool, if_negative.into()), &otherwise)
}

/// `np.where`.
pub fn select(condition: &Array, a: &Array, b: &Array) -> Result<Array> {
    let (condition, dtype) = (condition.cast(Dtype::Bool)?, promote(a.dtype, b.dtype));
    complex::by_parts(&[a.cast(dtype)?, b.cast(dtype)?], |parts| {
        Array::map(k::SELECT, parts[0].dtype, &[&condition, &parts[0], &parts[1]])
    })
}
