//! The mutants of values: operators, bounds, indices and constants.

use half::f16;
use naga::proc::IndexableLength;
use naga::{
    BinaryOperator, Expression, Literal, MathFunction, ScalarKind, Span, Statement, TypeInner, UnaryOperator,
};

use super::change::{Change, Side};
use super::edit::Code;
use super::plant::Planter;
use crate::runner::wgpu::instrument::ir::{Builder, Value};

impl Planter<'_> {
    pub(super) fn mutate_expression(
        &mut self,
        builder: &mut Builder,
        old: Value,
        mut new: Expression,
    ) -> Value {
        let span = builder.span(old);
        match (&builder.old.expressions[old], &mut new) {
            (&Expression::Access { index: old_index, .. }, Expression::Access { index, .. }) => {
                if let Some(one) = builder.type_of(old_index).scalar().and_then(Literal::one) {
                    let original = *index;
                    *index = self.either(builder, (span, Change::Index { up: true }), original, |builder| {
                        let one = builder.literal(one);
                        builder.binary(BinaryOperator::Add, original, one)
                    });
                }
            }
            (
                &Expression::AccessIndex { base: old_base, index },
                &mut Expression::AccessIndex { base, .. },
            ) => {
                if let Some(moved) = moved_index(builder, old_base, index)
                    && let Some(is_on) = self.switch(builder, span, Change::Index { up: moved > index })
                {
                    let [moved, index] = [moved, index].map(|index| builder.number(index));
                    new = Expression::Access { base, index: builder.select(is_on, moved, index) };
                }
            }
            (&Expression::Select { condition: old_condition, .. }, Expression::Select { condition, .. }) => {
                let place = builder.span(old_condition);
                *condition =
                    self.force(builder, span, old_condition, *condition, |to| Change::Select { place, to });
            }
            _ => {}
        }
        let original = builder.add_at(new.clone(), span);
        match (&builder.old.expressions[old], new) {
            (
                &Expression::Binary { left: old_left, right: old_right, .. },
                Expression::Binary { op, left, right },
            ) => {
                let Some(to) = swapped(builder, op, old_left, old_right) else { return original };
                let change = Change::Operator { from: op, to, right: builder.span(old_right) };
                self.either(builder, (span, change), original, |builder| {
                    let mut operands = [(old_left, left), (old_right, right)];
                    // Only multiplication mixes vectors and scalars.
                    for (old_operand, operand) in &mut operands {
                        if let (TypeInner::Scalar(_), &TypeInner::Vector { size, .. }) =
                            (builder.type_of(*old_operand), builder.type_of(old))
                        {
                            *operand = builder.add(Expression::Splat { size, value: *operand });
                        }
                    }
                    builder.binary(to, operands[0].1, operands[1].1)
                })
            }
            (
                _,
                Expression::Math {
                    fun: from @ (MathFunction::Min | MathFunction::Max),
                    arg,
                    arg1,
                    arg2,
                    arg3,
                },
            ) => {
                let (fun, from, to) = if from == MathFunction::Min {
                    (MathFunction::Max, "min", "max")
                } else {
                    (MathFunction::Min, "max", "min")
                };
                self.either(builder, (span, Change::Function { from, to }), original, |builder| {
                    builder.add(Expression::Math { fun, arg, arg1, arg2, arg3 })
                })
            }
            (_, Expression::Unary { op: UnaryOperator::Negate, expr })
                if is_selectable(builder.type_of(old)) =>
            {
                self.either(builder, (span, Change::Unnegate), original, |_| expr)
            }
            _ => original,
        }
    }

    /// One use of `old`, changed if it is a number.
    pub(super) fn mutate_constant(
        &mut self,
        builder: &mut Builder,
        old: Value,
        user: Option<Value>,
    ) -> Value {
        let original = builder.value(old);
        let Some((literal, (to, text))) =
            builder.constant(old).and_then(|literal| Some((literal, changed(literal)?)))
        else {
            return original;
        };
        let (mut span, mut side) = (builder.span(old), None);
        let is_elsewhere = self.map.span(span).is_some_and(|site| Code::new(&site).declares_constant());
        match user.map(|user| &builder.old.expressions[user]) {
            // These would repeat the mutant that moves the index or the bound.
            Some(Expression::Access { .. }) => return original,
            Some(&Expression::Binary {
                op: BinaryOperator::Less | BinaryOperator::GreaterEqual,
                right,
                ..
            }) if right == old && literal.scalar_kind() != ScalarKind::Float => {
                return original;
            }
            // Once converted, the elements of a constant array all have the span of the whole.
            Some(Expression::Compose { .. })
                if user.is_some_and(|user| {
                    builder.span(user) == span && !is_selectable(builder.type_of(user))
                }) =>
            {
                return original;
            }
            // naga gives a constant with no stated type the span of its declaration, which also sizes arrays.
            Some(&Expression::Binary { op, right, .. }) if is_elsewhere => {
                (span, side) = (
                    user.map_or(span, |user| builder.span(user)),
                    Some(Side { op, right: builder.span(right), is_right: right == old }),
                );
            }
            _ if is_elsewhere => return original,
            _ => {}
        }
        self.either(builder, (span, Change::Constant { text, side }), original, |builder| builder.literal(to))
    }

    pub(super) fn mutate_initial_values(&mut self, builder: &mut Builder) {
        for (handle, variable) in builder.old.local_variables.iter() {
            if let Some(init) = variable.init.filter(|&init| builder.constant(init).is_some()) {
                let value = self.mutate_constant(builder, init, None);
                let pointer = builder.add(Expression::LocalVariable(handle));
                builder.push(Statement::Store { pointer, value });
            }
        }
    }

    /// The scalar condition `new`, forced either way.
    pub(super) fn force(
        &mut self,
        builder: &mut Builder,
        span: Span,
        old: Value,
        mut new: Value,
        change: impl Fn(bool) -> Change,
    ) -> Value {
        for to in [true, false] {
            if matches!(builder.type_of(old), TypeInner::Scalar(_))
                && builder.constant(old) != Some(Literal::Bool(to))
            {
                new = self
                    .either(builder, (span, change(to)), new, |builder| builder.literal(Literal::Bool(to)));
            }
        }
        new
    }
}

fn is_selectable(ty: &TypeInner) -> bool {
    matches!(ty, TypeInner::Scalar(_) | TypeInner::Vector { .. })
}

/// A constant index past the end would not compile, so the last one moves down.
fn moved_index(builder: &Builder, base: Value, index: u32) -> Option<u32> {
    let types = &builder.source.types;
    let ty = match builder.type_of(base) {
        TypeInner::Pointer { base, .. } => &types[*base].inner,
        other => other,
    };
    let TypeInner::Array { size, .. } = ty else { return None };
    match size.resolve(builder.source.to_ctx()).ok()? {
        IndexableLength::Known(length) if index + 1 >= length => index.checked_sub(1),
        _ => index.checked_add(1),
    }
}

/// Each operator becomes one of the same precedence, so that the edited source reads as the mutant runs.
fn swapped(builder: &Builder, op: BinaryOperator, left: Value, right: Value) -> Option<BinaryOperator> {
    use BinaryOperator as B;
    if !is_selectable(builder.type_of(left)) || !is_selectable(builder.type_of(right)) {
        return None;
    }
    let is_float = builder.type_of(left).scalar_kind() == Some(ScalarKind::Float);
    let is = |number| {
        builder.constant(right).is_some_and(|literal| Literal::new(number, literal.scalar()) == Some(literal))
    };
    Some(match op {
        // These would change nothing, or divide by a constant zero.
        B::Add | B::Subtract | B::ShiftLeft | B::ShiftRight | B::ExclusiveOr | B::Multiply if is(0) => {
            return None;
        }
        B::Multiply | B::Divide if is(1) => return None,
        B::Add => B::Subtract,
        B::Subtract => B::Add,
        B::Multiply | B::Modulo => B::Divide,
        B::Divide => B::Multiply,
        B::Equal => B::NotEqual,
        B::NotEqual => B::Equal,
        // Floats are seldom equal, so their comparisons turn round where integers' move by one.
        B::Less | B::LessEqual if is_float => B::Greater,
        B::Greater | B::GreaterEqual if is_float => B::Less,
        B::Less => B::LessEqual,
        B::LessEqual => B::Less,
        B::Greater => B::GreaterEqual,
        B::GreaterEqual => B::Greater,
        B::And => B::InclusiveOr,
        // `|` often joins disjoint bits, where `^` is the same.
        B::InclusiveOr | B::ExclusiveOr => B::And,
        B::LogicalAnd => B::LogicalOr,
        B::LogicalOr => B::LogicalAnd,
        B::ShiftLeft => B::ShiftRight,
        B::ShiftRight => B::ShiftLeft,
    })
}

/// How a constant's text changes.
#[derive(Clone, Copy, Debug)]
pub(super) enum ConstantEdit {
    PlusOne,
    MinusOne,
    Zero,
    Not,
}

fn changed(literal: Literal) -> Option<(Literal, ConstantEdit)> {
    macro_rules! integer {
        ($variant:ident, $value:expr) => {
            // A constant shift by 32 or 64, or a division by zero, would not compile.
            match $value.checked_add(1).filter(|next| ![0, 32, 64].contains(next)) {
                Some(next) => (Literal::$variant(next), ConstantEdit::PlusOne),
                None => (Literal::$variant($value - 1), ConstantEdit::MinusOne),
            }
        };
    }
    // One is lost on a huge number, which mostly stands for an infinity.
    let float = |value: f64, huge: f64| {
        if value.abs() < huge { (value + 1.0, ConstantEdit::PlusOne) } else { (0.0, ConstantEdit::Zero) }
    };
    let with = |(value, edit): (f64, ConstantEdit), make: fn(f64) -> Literal| (make(value), edit);
    Some(match literal {
        Literal::U16(value) => integer!(U16, value),
        Literal::I16(value) => integer!(I16, value),
        Literal::U32(value) => integer!(U32, value),
        Literal::I32(value) => integer!(I32, value),
        Literal::U64(value) => integer!(U64, value),
        Literal::I64(value) => integer!(I64, value),
        Literal::F16(value) => {
            with(float(value.into(), 2048.0), |value| Literal::F16(f16::from_f32(value as f32)))
        }
        Literal::F32(value) => with(float(value.into(), 1e6), |value| Literal::F32(value as f32)),
        Literal::F64(value) => with(float(value, 1e6), Literal::F64),
        Literal::Bool(value) => (Literal::Bool(!value), ConstantEdit::Not),
        Literal::AbstractInt(_) | Literal::AbstractFloat(_) => return None,
    })
}
