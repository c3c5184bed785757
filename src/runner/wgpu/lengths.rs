//! Corrects `arrayLength` for buffers that had to be padded.

use std::collections::HashMap;
use std::mem;
use std::sync::Arc;

use naga::{Block, Expression, Function, Handle, Module, ResourceBinding, Span, Statement};

use super::blocks::{self, Writer};
use super::shader::{Code, Shader};
use super::spirv;
use crate::runner::Fault;

/// `excess` says how many elements of padding each variable's array ends in.
pub fn shorten(shader: &Shader, excess: &[(ResourceBinding, u32)]) -> Result<Arc<Shader>, Fault> {
    let mut module = match &shader.code {
        Code::Naga { module, .. } => module.clone(),
        Code::Passthrough { words, .. } => return Ok(shader.with_words(spirv::shorten(words, excess), None)),
    };
    let globals = module.global_variables.iter().filter_map(|(handle, global)| {
        excess.iter().find(|(slot, _)| global.binding == Some(*slot)).map(|(_, count)| (handle, *count))
    });
    let by_global: HashMap<_, _> = globals.collect();

    // An expression may only use earlier ones, so no subtraction can take a length's place. A call's result can.
    let subtract = subtraction(&mut module);
    let old = module.functions.take().drain().collect::<Vec<_>>();
    let subtract = module.functions.append(subtract, Span::UNDEFINED);
    let moved: Vec<_> =
        old.into_iter().map(|(_, function, span)| module.functions.append(function, span)).collect();

    for function in blocks::functions_mut(&mut module) {
        let mut lengths = HashMap::new();
        for (handle, expression) in function.expressions.iter() {
            if let Expression::ArrayLength(array) = *expression
                && let Some(count) =
                    function.originating_global(array).and_then(|global| by_global.get(&global))
            {
                lengths.insert(handle, (array, *count));
            }
        }
        for (handle, expression) in function.expressions.iter_mut() {
            match expression {
                Expression::CallResult(callee) => *callee = moved[callee.index()],
                _ if lengths.contains_key(&handle) => *expression = Expression::CallResult(subtract),
                _ => {}
            }
        }
        Rewrite { subtract, moved: &moved, lengths }.block(&mut function.body, &mut function.expressions);
    }
    shader.rewritten(module)
}

/// `fn (a: u32, b: u32) -> u32 { return a - b; }`
fn subtraction(module: &mut Module) -> Function {
    let ty = blocks::add_type(module, naga::TypeInner::Scalar(naga::Scalar::U32));
    let mut function = Function {
        arguments: vec![naga::FunctionArgument { name: None, ty, binding: None }; 2],
        result: Some(naga::FunctionResult { ty, binding: None }),
        ..Function::default()
    };
    let mut body = Writer::new(&mut function.expressions);
    let [left, right] = [0, 1].map(|index| body.value(Expression::FunctionArgument(index)));
    let value = Some(body.binary(naga::BinaryOperator::Subtract, left, right));
    body.push(Statement::Return { value });
    function.body = body.block;
    function
}

struct Rewrite<'a> {
    subtract: Handle<Function>,
    /// Each function's new handle, by its old index.
    moved: &'a [Handle<Function>],
    /// The expressions that were lengths, each with its array and its excess.
    lengths: HashMap<Handle<Expression>, (Handle<Expression>, u32)>,
}

impl Rewrite<'_> {
    fn block(&self, block: &mut Block, expressions: &mut naga::Arena<Expression>) {
        let mut out = Writer::new(expressions);
        for (mut statement, span) in mem::take(block).span_into_iter() {
            blocks::children(&mut statement).into_iter().for_each(|child| self.block(child, out.expressions));
            match &mut statement {
                Statement::Call { function, .. } => *function = self.moved[function.index()],
                Statement::Emit(values) => {
                    values.for_each(|value| self.emit(value, &mut out));
                    continue;
                }
                _ => {}
            }
            out.block.push(statement, span);
        }
        *block = out.block;
    }

    fn emit(&self, value: Handle<Expression>, out: &mut Writer) {
        let Some(&(array, excess)) = self.lengths.get(&value) else { return out.emit(value) };
        let arguments = vec![out.value(Expression::ArrayLength(array)), out.number(excess)];
        out.push(Statement::Call { function: self.subtract, arguments, result: Some(value) });
    }
}
