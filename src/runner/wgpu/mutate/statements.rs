//! The mutants of effects: stores, barriers, atomics and branches.

use naga::{
    AtomicFunction, BinaryOperator, Block, Expression, Literal, MathFunction, Statement, UnaryOperator,
};

use super::change::Change;
use super::plant::Planter;
use crate::runner::wgpu::blocks::lies_in;
use crate::runner::wgpu::instrument::ir::{Builder, Value};

impl Planter<'_> {
    pub(super) fn mutate_statement(&mut self, builder: &mut Builder, old: &Statement, mut new: Statement) {
        let span = builder.statement_span;
        match (old, &mut new) {
            (&Statement::Store { pointer, value: old_value }, Statement::Store { value, .. }) => {
                match local_variable(builder, pointer) {
                    // `&&` and `||` arrive as an `if` that stores their value. This is the right side.
                    Some(Local::Temporary) if builder.span(old_value) == span => {
                        *value = builder.value(old_value)
                    }
                    Some(Local::Temporary) => {
                        *value = self.force(builder, span, old_value, *value, |to| Change::RightSide { to });
                    }
                    Some(Local::Declared) => {}
                    None => {
                        return self.or_dropped(builder, Change::DropStore, |_, builder| builder.push(new));
                    }
                }
            }
            (Statement::ControlBarrier(_), _) => {
                return self.or_dropped(builder, Change::DropBarrier, |_, builder| builder.push(new));
            }
            (&Statement::Atomic { result, .. }, _) => {
                return match result.filter(|&result| builder.info[result].ref_count > 0) {
                    Some(_) => self.mutate_atomic(builder, result, new),
                    None => self.or_dropped(builder, Change::DropAtomic, |this, builder| {
                        this.mutate_atomic(builder, result, new);
                    }),
                };
            }
            _ => {}
        }
        builder.push(new);
    }

    fn or_dropped(
        &mut self,
        builder: &mut Builder,
        change: Change,
        build: impl FnOnce(&mut Self, &mut Builder),
    ) {
        let Some(condition) = self.switch(builder, builder.statement_span, change) else {
            return build(self, builder);
        };
        let reject = builder.nest(|builder| build(self, builder));
        builder.push(Statement::If { condition, accept: Block::new(), reject });
    }

    /// The mutant loads, computes and stores, and others may come in between.
    fn mutate_atomic(&mut self, builder: &mut Builder, old_result: Option<Value>, atomic: Statement) {
        let span = builder.statement_span;
        let Statement::Atomic { pointer, fun, value, result } = atomic else { return builder.push(atomic) };
        let Some(condition) = self.switch(builder, span, Change::PlainAtomic) else {
            return builder.push(atomic);
        };
        self.planted.plain_accesses.push(span);
        let result_type = old_result.and_then(|result| builder.info[result].ty.handle());
        let kept = result_type.map(|ty| builder.variable(ty));
        let keep = |builder: &mut Builder, value: Option<Value>| {
            if let Some((pointer, value)) = kept.zip(value) {
                builder.push(Statement::Store { pointer, value });
            }
        };
        let accept = builder.nest(|builder| {
            let found = builder.add_at(Expression::Load { pointer }, span);
            let (mut stored, mut returned) = (combined(builder, fun, found, value), found);
            if let (AtomicFunction::Exchange { compare: Some(expected) }, Some(ty)) = (fun, result_type) {
                let is_expected = builder.binary(BinaryOperator::Equal, found, expected);
                stored = builder.select(is_expected, value, found);
                returned = builder.add(Expression::Compose { ty, components: vec![found, is_expected] });
            }
            builder.push(Statement::Store { pointer, value: stored });
            keep(builder, Some(returned));
        });
        let reject = builder.nest(|builder| {
            builder.push(atomic);
            keep(builder, result);
        });
        builder.push(Statement::If { condition, accept, reject });
        if let Some((old, pointer)) = old_result.zip(kept) {
            let new = builder.add(Expression::Load { pointer });
            builder.replace(old, new);
        }
    }

    pub(super) fn force_branch(&mut self, builder: &mut Builder, old: &Statement, new: Value) -> Value {
        let Statement::If { condition, accept, reject } = old else { return new };
        let (span, place) = (builder.statement_span, builder.span(*condition));
        let stores_its_value = matches!(accept.span_iter().last(), Some((Statement::Store { pointer, .. }, at))
            if *at == span && local_variable(builder, *pointer) == Some(Local::Temporary));
        if stores_its_value && self.map.span(span).is_some_and(|text| !text.text().contains('?')) {
            let is_or = place == span
                && matches!(
                    builder.old.expressions[*condition],
                    Expression::Unary { op: UnaryOperator::LogicalNot, .. }
                );
            let change = Change::LeftSide { to: !is_or };
            return self.either(builder, (span, change), new, |builder| builder.literal(Literal::Bool(true)));
        }
        // The test of a loop, as WGSL and GLSL give it. Forced, it never runs or never ends, which any case sees.
        if matches!((&accept[..], &reject[..]), ([], [Statement::Break])) || lies_in(span, place) {
            return new;
        }
        self.force(builder, span, *condition, new, |to| Change::Branch { place, to })
    }
}

#[derive(PartialEq)]
enum Local {
    /// naga made it up.
    Temporary,
    /// The current statement is its declaration.
    Declared,
}

fn local_variable(builder: &Builder, pointer: Value) -> Option<Local> {
    let Expression::LocalVariable(variable) = builder.old.expressions[pointer] else { return None };
    let (declaration, statement) = (builder.old.local_variables.get_span(variable), builder.statement_span);
    if builder.old.local_variables[variable].name.is_none() && statement == declaration {
        Some(Local::Temporary)
    } else {
        (lies_in(declaration, statement) || lies_in(statement, declaration)).then_some(Local::Declared)
    }
}

fn combined(builder: &mut Builder, function: AtomicFunction, found: Value, value: Value) -> Value {
    let op = match function {
        AtomicFunction::Add => BinaryOperator::Add,
        AtomicFunction::Subtract => BinaryOperator::Subtract,
        AtomicFunction::And => BinaryOperator::And,
        AtomicFunction::ExclusiveOr => BinaryOperator::ExclusiveOr,
        AtomicFunction::InclusiveOr => BinaryOperator::InclusiveOr,
        AtomicFunction::Exchange { .. } => return value,
        AtomicFunction::Min | AtomicFunction::Max => {
            let fun = if function == AtomicFunction::Min { MathFunction::Min } else { MathFunction::Max };
            return builder.add(Expression::Math {
                fun,
                arg: found,
                arg1: Some(value),
                arg2: None,
                arg3: None,
            });
        }
    };
    builder.binary(op, found, value)
}
