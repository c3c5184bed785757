//! Turns indices into offsets, and calls an access's hook for each scalar that it touches.

use naga::{BinaryOperator, Block, Expression, Literal, MathFunction, Scalar, Statement};

use super::variables::Shape;
use crate::runner::wgpu::instrument::ir::{Builder, Value};

/// A whole array of more scalars than this is checked in a loop.
const MOST_UNROLLED: u32 = 16;

/// A byte offset into a variable.
#[derive(Clone, Copy, Default)]
pub struct Offset {
    known: u32,
    computed: Option<Value>,
}

/// A site's hook, and whether the access takes place and is in bounds.
pub struct Hook {
    pub name: String,
    pub inside: Value,
}

/// An index as a `u32`. One of 64 bits saturates, so that its high bits keep it out of bounds.
pub fn unsigned(builder: &mut Builder, old: Value) -> Value {
    let (least, most) = (i64::from(i32::MIN), i64::from(i32::MAX));
    let expr = match (builder.constant(old), builder.type_of(old).scalar()) {
        (Some(Literal::I32(index)), _) => return builder.number(index as u32),
        (Some(Literal::I64(index)), _) => return builder.number(index.clamp(least, most) as u32),
        (_, Some(Scalar::U32)) => return builder.value(old),
        (_, Some(Scalar::U64)) => clamped(builder, old, [0, u32::MAX.into()].map(Literal::U64)),
        (_, Some(Scalar::I64)) => clamped(builder, old, [least, most].map(Literal::I64)),
        _ => builder.value(old),
    };
    builder.add(Expression::As { expr, target: Scalar::U32 })
}

fn clamped(builder: &mut Builder, old: Value, limits: [Literal; 2]) -> Value {
    let arg = builder.value(old);
    let [arg1, arg2] = limits.map(|limit| Some(builder.literal(limit)));
    builder.add(Expression::Math { fun: MathFunction::Clamp, arg, arg1, arg2, arg3: None })
}

impl Offset {
    pub fn of_part(self, shape: &Shape, index: u32) -> (Self, &Shape) {
        let (offset, part) = shape.part(index);
        (Self { known: self.known.wrapping_add(offset), ..self }, part)
    }

    pub fn of_element<'s>(self, builder: &mut Builder, shape: &'s Shape, index: Value) -> (Self, &'s Shape) {
        let (stride, element) = shape.part(1);
        let (stride, base) = (builder.number(stride), self.computed.unwrap_or_else(|| builder.number(0)));
        // In a hook, so that naga does not take a constant index's overflow for an error.
        (Self { computed: Some(builder.ask("advance", &[base, index, stride])), ..self }, element)
    }
}

impl Hook {
    /// Once for each scalar, since each is a location of its own.
    pub fn call(&self, builder: &mut Builder, (offset, shape): (Offset, &Shape)) {
        match *shape {
            Shape::Scalar { width } => {
                let known = builder.number(offset.known);
                let offset =
                    offset.computed.map_or(known, |rest| builder.binary(BinaryOperator::Add, rest, known));
                let width = builder.number(width);
                builder.call(&self.name, &[self.inside, offset, width]);
            }
            Shape::Sequence { count: Some(count), .. } if shape.scalar_count() > MOST_UNROLLED => {
                self.call_in_loop(builder, offset, shape, count);
            }
            Shape::Sequence { count, .. } => {
                (0..count.unwrap_or(0)).for_each(|index| self.call(builder, offset.of_part(shape, index)));
            }
            Shape::Struct(ref members) => {
                (0..members.len() as u32).for_each(|index| self.call(builder, offset.of_part(shape, index)));
            }
        }
    }

    fn call_in_loop(&self, builder: &mut Builder, offset: Offset, array: &Shape, count: u32) {
        let ty = builder.scalar_type(Scalar::U32);
        let pointer = builder.variable(ty);
        let [zero, one, count] = [0, 1, count].map(|number| builder.number(number));
        builder.push(Statement::Store { pointer, value: zero });
        let body = builder.nest(|builder| {
            let index = builder.add(Expression::Load { pointer });
            let is_done = builder.binary(BinaryOperator::Equal, index, count);
            builder.break_if(is_done);
            let element = offset.of_element(builder, array, index);
            self.call(builder, element);
            let value = builder.binary(BinaryOperator::Add, index, one);
            builder.push(Statement::Store { pointer, value });
        });
        builder.push(Statement::Loop { body, continuing: Block::new(), break_if: None });
    }
}
