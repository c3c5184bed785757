//! Rebuilds a shader's functions in the order of execution, and lets a pass change each step.

use std::mem;

use naga::valid::FunctionInfo;
use naga::{
    BinaryOperator, Block, Expression, Function, Handle, Literal, LocalVariable, Module, Range, Scalar, Span,
    Statement, SwitchCase, Type, TypeInner,
};

use super::link::{hook, is_linked};
use super::operands::{for_each_operand, is_result, statement_values};
use super::{Ir, RewriteError};
use crate::runner::wgpu::blocks;

pub type Value = Handle<Expression>;

/// In every method `old` belongs to the function that is read, and `new` to the one that is built. The
/// defaults copy.
pub trait Pass {
    fn begin_function(&mut self, _builder: &mut Builder) {}

    /// One use of a value, by the expression `user` or else by a statement.
    fn operand(&mut self, builder: &mut Builder, old: Value, _user: Option<Value>) -> Value {
        builder.value(old)
    }

    /// `new` is `old` with its operands replaced.
    fn expression(&mut self, builder: &mut Builder, old: Value, new: Expression) -> Value {
        builder.add_at(new, builder.span(old))
    }

    /// A statement that holds no blocks.
    fn statement(&mut self, builder: &mut Builder, _old: &Statement, new: Statement) {
        builder.push(new);
    }

    /// The condition of the `if` statement `old`.
    fn condition(&mut self, _builder: &mut Builder, _old: &Statement, new: Value) -> Value {
        new
    }

    fn before_loop(&mut self, _builder: &mut Builder, _old: &Statement) {}

    fn begin_iteration(&mut self, _builder: &mut Builder) {}

    fn after_loop(&mut self, _builder: &mut Builder) {}
}

pub struct Builder<'a> {
    pub source: &'a Module,
    pub old: &'a Function,
    pub info: &'a FunctionInfo,
    /// The span of the statement that is being rebuilt.
    pub statement_span: Span,
    /// The innermost block, as far as it is built.
    pub block: Block,
    target: &'a mut Module,
    new: Function,
    rebuilt: Vec<Option<Value>>,
    error: Option<RewriteError>,
}

/// The result is not valid until the hooks that the pass calls are linked in.
pub fn rewrite(shader: Ir, pass: &mut dyn Pass) -> Result<Module, RewriteError> {
    let source = shader.module;
    let mut target = source.clone();
    for (handle, function) in source.functions.iter().filter(|(_, function)| !is_linked(&function.name)) {
        target.functions[handle] = rebuild(source, function, &shader.info[handle], &mut target, pass)?;
    }
    let entry = &source.entry_points[0].function;
    if !is_linked(&entry.name) {
        target.entry_points[0].function =
            rebuild(source, entry, shader.info.get_entry_point(0), &mut target, pass)?;
    }
    Ok(target)
}

fn rebuild(
    source: &Module,
    old: &Function,
    info: &FunctionInfo,
    target: &mut Module,
    pass: &mut dyn Pass,
) -> Result<Function, RewriteError> {
    let new = Function {
        name: old.name.clone(),
        arguments: old.arguments.clone(),
        result: old.result.clone(),
        local_variables: old.local_variables.clone(),
        diagnostic_filter_leaf: old.diagnostic_filter_leaf,
        ..Function::default()
    };
    let (rebuilt, block) = (vec![None; old.expressions.len()], Block::new());
    let statement_span = Span::UNDEFINED;
    let mut builder = Builder { source, old, info, statement_span, target, new, rebuilt, block, error: None };
    for (handle, variable) in old.local_variables.iter() {
        builder.new.local_variables[handle].init = variable.init.map(|init| builder.value(init));
    }
    pass.begin_function(&mut builder);
    builder.copy_block(&old.body, pass);
    builder.new.body = builder.block;
    builder.error.map_or(Ok(builder.new), Err)
}

impl<'a> Builder<'a> {
    fn copy_block(&mut self, block: &Block, pass: &mut dyn Pass) {
        for (statement, &span) in block.span_iter() {
            self.statement_span = span;
            let new = match statement {
                Statement::Emit(range) => {
                    range.clone().for_each(|old| self.copy_expression(old, pass));
                    continue;
                }
                Statement::Block(inner) => Statement::Block(self.nest(|this| this.copy_block(inner, pass))),
                Statement::If { condition, accept, reject } => {
                    let condition = pass.operand(self, *condition, None);
                    Statement::If {
                        condition: pass.condition(self, statement, condition),
                        accept: self.nest(|this| this.copy_block(accept, pass)),
                        reject: self.nest(|this| this.copy_block(reject, pass)),
                    }
                }
                Statement::Switch { selector, cases } => {
                    let selector = pass.operand(self, *selector, None);
                    let cases = cases.iter().map(|case| SwitchCase {
                        body: self.nest(|this| this.copy_block(&case.body, pass)),
                        ..*case
                    });
                    Statement::Switch { selector, cases: cases.collect() }
                }
                Statement::Loop { body, continuing, break_if } => {
                    pass.before_loop(self, statement);
                    let body = self.nest(|this| {
                        pass.begin_iteration(this);
                        this.copy_block(body, pass);
                    });
                    let mut break_if = *break_if;
                    let continuing = self.nest(|this| {
                        this.copy_block(continuing, pass);
                        break_if = break_if.map(|old| this.value(old));
                    });
                    self.block.push(Statement::Loop { body, continuing, break_if }, span);
                    pass.after_loop(self);
                    continue;
                }
                _ => {
                    self.copy_statement(statement, pass);
                    continue;
                }
            };
            self.block.push(new, span);
        }
    }

    fn copy_expression(&mut self, old: Value, pass: &mut dyn Pass) {
        let mut new = self.old.expressions[old].clone();
        if new.needs_pre_emit() {
            return;
        }
        match for_each_operand(&mut new, &mut |operand| *operand = pass.operand(self, *operand, Some(old))) {
            Ok(()) => {
                let new = pass.expression(self, old, new);
                self.replace(old, new);
                if let Some(name) = self.old.named_expressions.get(&old) {
                    self.new.named_expressions.insert(new, name.clone());
                }
            }
            Err(error) => self.error = Some(error),
        }
    }

    fn copy_statement(&mut self, old: &Statement, pass: &mut dyn Pass) {
        let mut new = old.clone();
        match statement_values(&mut new) {
            Ok(values) => {
                values.operands.into_iter().for_each(|value| *value = pass.operand(self, *value, None));
                values.fixed.into_iter().for_each(|value| *value = self.value(*value));
                pass.statement(self, old, new);
            }
            Err(error) => self.error = Some(error),
        }
    }

    /// The new function's counterpart of `old`. What no statement has computed is copied on the spot.
    pub fn value(&mut self, old: Value) -> Value {
        if let Some(new) = self.rebuilt[old.index()] {
            return new;
        }
        let mut expression = self.old.expressions[old].clone();
        if let Err(error) = for_each_operand(&mut expression, &mut |operand| *operand = self.value(*operand))
        {
            self.error = Some(error);
        }
        let is_unique = is_result(&expression) || expression.needs_pre_emit();
        let new = self.add_at(expression, self.old.expressions.get_span(old));
        if is_unique {
            self.replace(old, new);
        }
        new
    }

    /// Makes later uses of `old` refer to `new`.
    pub fn replace(&mut self, old: Value, new: Value) {
        self.rebuilt[old.index()] = Some(new);
    }

    pub fn span(&self, old: Value) -> Span {
        self.old.expressions.get_span(old)
    }

    pub fn type_of(&self, old: Value) -> &'a TypeInner {
        self.info[old].ty.inner_with(&self.source.types)
    }

    /// The value of `old`, if it is a constant scalar.
    pub fn constant(&self, old: Value) -> Option<Literal> {
        let mut expression = &self.old.expressions[old];
        while let Expression::Constant(constant) = expression {
            expression = &self.source.global_expressions[self.source.constants[*constant].init];
        }
        match (expression, self.type_of(old)) {
            (Expression::Literal(literal), _) => Some(*literal),
            (Expression::ZeroValue(_), TypeInner::Scalar(scalar)) => Literal::zero(*scalar),
            _ => None,
        }
    }

    pub fn add(&mut self, expression: Expression) -> Value {
        self.add_at(expression, Span::UNDEFINED)
    }

    pub fn add_at(&mut self, expression: Expression, span: Span) -> Value {
        let needs_emit = !expression.needs_pre_emit() && !is_result(&expression);
        let value = self.new.expressions.append(expression, span);
        if needs_emit {
            self.push(Statement::Emit(Range::new_from_bounds(value, value)));
        }
        value
    }

    pub fn literal(&mut self, literal: Literal) -> Value {
        self.add(Expression::Literal(literal))
    }

    pub fn number(&mut self, number: u32) -> Value {
        self.literal(Literal::U32(number))
    }

    pub fn binary(&mut self, op: BinaryOperator, left: Value, right: Value) -> Value {
        self.add(Expression::Binary { op, left, right })
    }

    pub fn select(&mut self, condition: Value, accept: Value, reject: Value) -> Value {
        self.add(Expression::Select { condition, accept, reject })
    }

    pub fn scalar_type(&mut self, scalar: Scalar) -> Handle<Type> {
        blocks::add_type(self.target, TypeInner::Scalar(scalar))
    }

    /// A pointer to a new variable.
    pub fn variable(&mut self, ty: Handle<Type>) -> Value {
        self.variable_at(ty, Span::UNDEFINED)
    }

    pub fn variable_at(&mut self, ty: Handle<Type>, span: Span) -> Value {
        let variable = LocalVariable { name: None, ty, init: None };
        let variable = self.new.local_variables.append(variable, span);
        self.add(Expression::LocalVariable(variable))
    }

    pub fn push(&mut self, statement: Statement) {
        self.block.push(statement, self.statement_span);
    }

    /// The statements that `build` adds, as a block of their own.
    pub fn nest(&mut self, build: impl FnOnce(&mut Self)) -> Block {
        let outer = mem::take(&mut self.block);
        build(self);
        mem::replace(&mut self.block, outer)
    }

    pub fn break_if(&mut self, condition: Value) {
        let accept = Block::from_vec(vec![Statement::Break]);
        self.push(Statement::If { condition, accept, reject: Block::new() });
    }

    /// Calls a hook that returns nothing.
    pub fn call(&mut self, name: &str, arguments: &[Value]) {
        let function = hook(self.target, name);
        self.push(Statement::Call { function, arguments: arguments.to_vec(), result: None });
    }

    /// Calls a hook for its result.
    pub fn ask(&mut self, name: &str, arguments: &[Value]) -> Value {
        let function = hook(self.target, name);
        let result = self.add(Expression::CallResult(function));
        self.push(Statement::Call { function, arguments: arguments.to_vec(), result: Some(result) });
        result
    }
}
