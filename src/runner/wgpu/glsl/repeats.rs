//! Refuses `a[j++] += 1`, since naga evaluates the target of a compound assignment twice.

use itertools::Itertools;
use naga::{Expression, Function, Module, Span, Statement};

use super::super::blocks::{self, lies_in};
use super::super::instrument::ir::Value;
use super::super::source::SourceMap;
use super::REMEDY;
use crate::finding_kind::FindingKind;
use crate::runner::Fault;

pub fn refuse(module: &Module, map: &SourceMap) -> Result<(), Fault> {
    let mut has_effect: Vec<bool> = Vec::new();
    for function in blocks::functions(module) {
        if let Some(target) = repeated_target(function, &has_effect) {
            let diagnostic = map
                .diagnostic(target, "goldbin would evaluate this twice, and it has a side effect")
                .help(format!("compute the index in a statement of its own, or {REMEDY}"));
            return Err(Fault::from_diagnostic(FindingKind::Compile, &diagnostic));
        }
        has_effect.push(naga::proc::any_statement(&function.body, &mut |statement| match statement {
            Statement::Store { pointer, .. } => !is_local(function, *pointer),
            Statement::Call { function, .. } => has_effect[function.index()],
            _ => false,
        }));
    }
    Ok(())
}

fn is_local(function: &Function, pointer: Value) -> bool {
    match function.expressions[pointer] {
        Expression::Access { base, .. } | Expression::AccessIndex { base, .. } => is_local(function, base),
        ref root => matches!(root, Expression::LocalVariable(_)),
    }
}

/// An assignment's target within which one side effect comes twice.
fn repeated_target(function: &Function, has_effect: &[bool]) -> Option<Span> {
    let mut found = None;
    blocks::visit(&mut function.body.clone(), &mut |block| {
        let statements = block.span_iter().collect_vec();
        for (index, &(statement, &whole)) in statements.iter().enumerate() {
            let Statement::Store { pointer, .. } = statement else { continue };
            let target = function.expressions.get_span(*pointer);
            let effects = statements[..index].iter().rev().filter(|(statement, _)| match statement {
                Statement::Store { .. } => true,
                Statement::Call { function, .. } => has_effect[function.index()],
                _ => false,
            });
            let own =
                effects.map(|(_, span)| **span).take_while(|&span| span != whole && lies_in(span, whole));
            if !own.filter(|&span| lies_in(span, target)).map(|span| span.to_range()).all_unique() {
                found.get_or_insert(target);
            }
        }
    });
    found
}
