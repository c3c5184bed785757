//! Gives `&&`, `||`, `!=` and calls their meaning in GLSL.
//!
//! naga evaluates both sides of `&&` and `||`. On Vulkan its `!=` is false for NaN, and it cannot pass an element
//! as an `out` argument.

use std::collections::HashMap;
use std::mem;

use itertools::{Itertools, izip};
use naga::{
    BinaryOperator, Block, Expression, Literal, Scalar, ScalarKind, Span, Statement, TypeInner, UnaryOperator,
};

use super::super::blocks::{self, lies_in};
use super::super::instrument::ir::{Builder, Pass, Value};
use super::super::source::SourceMap;

pub struct Operators<'a> {
    map: &'a SourceMap,
    /// For each old value, how long its block was once it had been computed.
    ready_at: HashMap<Value, usize>,
}

impl<'a> Operators<'a> {
    pub fn new(map: &'a SourceMap) -> Self {
        Self { map, ready_at: HashMap::new() }
    }

    /// Where in the block so far the evaluation of the right side of `whole` begins.
    fn start_of_right(&self, builder: &mut Builder, whole: Value, left: Value, right: Value) -> usize {
        let [whole_span, left_span, right_span] = [whole, left, right].map(|value| builder.span(value));
        let (new_left, block) = (builder.value(left), &builder.block);
        let Some(&ready) = self.ready_at.get(&left) else {
            // The left side is a constant. With a macro, a span may reach back over other statements.
            let is_one_expression = !self.map.starts_in_macro(right_span);
            let earlier =
                block.span_iter().positions(|(_, span)| !is_one_expression || !lies_in(*span, right_span));
            return earlier.last().map_or(0, |last| last + 1);
        };
        // An assignment stores its value, and a call its `out` arguments, after the value is there.
        let rest_of_left = block.span_iter().skip(ready).take_while(|(statement, span)| {
            matches!(statement, Statement::Store { value, .. } if *value == new_left)
                || left_span != whole_span && lies_in(**span, left_span)
        });
        ready + rest_of_left.count()
    }
}

impl Pass for Operators<'_> {
    fn begin_function(&mut self, _builder: &mut Builder) {
        self.ready_at.clear();
    }

    fn expression(&mut self, builder: &mut Builder, old: Value, new: Expression) -> Value {
        use BinaryOperator::{Equal, LogicalAnd, LogicalOr, NotEqual};
        let span = builder.span(old);
        let value = match (&builder.old.expressions[old], new) {
            (
                &Expression::Binary { left: old_left, right: old_right, .. },
                Expression::Binary { op: op @ (LogicalAnd | LogicalOr), left, right },
            ) => {
                let start = self.start_of_right(builder, old, old_left, old_right);
                short_circuit(builder, start, op, [left, right], span)
            }
            (
                &Expression::Binary { left: old_left, .. },
                Expression::Binary { op: NotEqual, left, right },
            ) if builder.type_of(old_left).scalar_kind() == Some(ScalarKind::Float) => {
                let expr = builder.binary(Equal, left, right);
                builder.add_at(Expression::Unary { op: UnaryOperator::LogicalNot, expr }, span)
            }
            (_, new) => builder.add_at(new, span),
        };
        self.ready_at.insert(old, builder.block.len());
        value
    }

    fn statement(&mut self, builder: &mut Builder, old: &Statement, mut new: Statement) {
        let (
            Statement::Call { function, arguments: old_arguments, result },
            Statement::Call { arguments, .. },
        ) = (old, &mut new)
        else {
            return builder.push(new);
        };
        let (mut copies, source) = (Vec::new(), builder.source);
        for (old, new, parameter) in izip!(old_arguments, arguments, &source.functions[*function].arguments) {
            if let TypeInner::Pointer { base, .. } = source.types[parameter.ty].inner
                && let Expression::Access { .. } | Expression::AccessIndex { .. } =
                    builder.old.expressions[*old]
            {
                let element = mem::replace(new, builder.variable(base));
                copy(builder, element, *new);
                copies.push((*new, element));
            }
        }
        builder.push(new);
        copies.into_iter().for_each(|(from, to)| copy(builder, from, to));
        self.ready_at.extend(result.map(|result| (result, builder.block.len())));
    }
}

/// Has the statements from `start` on run only where `left` does not decide. The shape is the one that naga gives
/// to WGSL, which the mutator knows.
fn short_circuit(
    builder: &mut Builder,
    start: usize,
    op: BinaryOperator,
    [left, right]: [Value; 2],
    span: Span,
) -> Value {
    let (mut accept, mut reject) = (blocks::split_off(&mut builder.block, start), Block::new());
    let (truth, is_or) = (builder.scalar_type(Scalar::BOOL), op == BinaryOperator::LogicalOr);
    let pointer = builder.variable_at(truth, span);
    let value = builder.add_at(Expression::Literal(Literal::Bool(is_or)), span);
    accept.push(Statement::Store { pointer, value: right }, span);
    reject.push(Statement::Store { pointer, value }, span);
    let negated = Expression::Unary { op: UnaryOperator::LogicalNot, expr: left };
    let condition = if is_or { builder.add_at(negated, span) } else { left };
    builder.block.push(Statement::If { condition, accept, reject }, span);
    builder.add_at(Expression::Load { pointer }, span)
}

fn copy(builder: &mut Builder, from: Value, to: Value) {
    let value = builder.add(Expression::Load { pointer: from });
    builder.block.push(Statement::Store { pointer: to, value }, Span::UNDEFINED);
}
