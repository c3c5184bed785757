//! Calls an access's hook with the offset of each scalar that it touches.

use naga::{BinaryOperator, Block, Expression, Scalar, Statement};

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
