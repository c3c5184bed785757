//! Small tools for reading and adding to naga's IR in place.

use naga::{Arena, Block, Expression, Function, Handle, Literal, Module, Span, Statement};

/// The blocks directly inside `statement`.
pub fn children(statement: &mut Statement) -> Vec<&mut Block> {
    match statement {
        Statement::Block(block) => vec![block],
        Statement::If { accept, reject, .. } => vec![accept, reject],
        Statement::Switch { cases, .. } => cases.iter_mut().map(|case| &mut case.body).collect(),
        Statement::Loop { body, continuing, .. } => vec![body, continuing],
        _ => Vec::new(),
    }
}

/// Visits `block` and then every block within it.
pub fn visit(block: &mut Block, action: &mut dyn FnMut(&mut Block)) {
    action(block);
    block.iter_mut().flat_map(children).for_each(|child| visit(child, action));
}

/// Takes the statements from `start` on out of `block`.
pub fn split_off(block: &mut Block, start: usize) -> Block {
    let mut tail = Block::new();
    block.span_iter().skip(start).for_each(|(statement, span)| tail.push(statement.clone(), *span));
    block.cull(start..);
    tail
}

/// Each function comes after those that it calls.
pub fn functions(module: &Module) -> impl Iterator<Item = &Function> {
    let entries = module.entry_points.iter().map(|entry| &entry.function);
    module.functions.iter().map(|(_, function)| function).chain(entries)
}

pub fn functions_mut(module: &mut Module) -> impl Iterator<Item = &mut Function> {
    let entries = module.entry_points.iter_mut().map(|entry| &mut entry.function);
    module.functions.iter_mut().map(|(_, function)| function).chain(entries)
}

/// Whether both spans are known, and `inner` lies in `outer`.
pub fn lies_in(inner: Span, outer: Span) -> bool {
    let ranges = inner.to_range().zip(outer.to_range());
    ranges.is_some_and(|(inner, outer)| outer.start <= inner.start && inner.end <= outer.end)
}

pub fn add_type(module: &mut Module, inner: naga::TypeInner) -> Handle<naga::Type> {
    module.types.insert(naga::Type { name: None, inner }, Span::UNDEFINED)
}

/// Appends to one block of a function.
pub struct Writer<'a> {
    pub expressions: &'a mut Arena<Expression>,
    pub block: Block,
}

impl<'a> Writer<'a> {
    pub fn new(expressions: &'a mut Arena<Expression>) -> Self {
        Self { expressions, block: Block::new() }
    }

    pub fn push(&mut self, statement: Statement) {
        self.block.push(statement, Span::UNDEFINED);
    }

    pub fn emit(&mut self, value: Handle<Expression>) {
        self.push(Statement::Emit(naga::Range::new_from_bounds(value, value)));
    }

    pub fn value(&mut self, expression: Expression) -> Handle<Expression> {
        let needs_emit = !expression.needs_pre_emit();
        let value = self.expressions.append(expression, Span::UNDEFINED);
        if needs_emit {
            self.emit(value);
        }
        value
    }

    pub fn number(&mut self, number: u32) -> Handle<Expression> {
        self.value(Expression::Literal(Literal::U32(number)))
    }

    pub fn binary(
        &mut self,
        op: naga::BinaryOperator,
        left: Handle<Expression>,
        right: Handle<Expression>,
    ) -> Handle<Expression> {
        self.value(Expression::Binary { op, left, right })
    }

    pub fn nested(&mut self, write: impl FnOnce(&mut Writer)) -> Block {
        let mut inner = Writer::new(self.expressions);
        write(&mut inner);
        inner.block
    }

    pub fn only_if(&mut self, condition: Handle<Expression>, write: impl FnOnce(&mut Writer)) {
        let accept = self.nested(write);
        self.push(Statement::If { condition, accept, reject: Block::new() });
    }
}
