//! Reads from a function what an access touches: its chain of subscripts, and the parts that are used.

use std::collections::HashMap;

use itertools::Itertools;
use naga::{Expression, Literal, Statement};

use super::variables::name_of;
use crate::runner::wgpu::instrument::ir::{Builder, Value};

/// A variable or a value, and the subscripts and members that lead from it to one part.
pub struct Path {
    pub root: Value,
    pub steps: Vec<Step>,
}

pub struct Step {
    pub expression: Value,
    pub base: Value,
    pub index: Index,
}

#[derive(Clone, Copy)]
pub enum Index {
    Known(u32),
    Computed(Value),
}

impl Path {
    pub fn to(builder: &Builder, end: Value) -> Self {
        let (mut root, mut steps) = (end, Vec::new());
        loop {
            let (base, index) = match builder.old.expressions[root] {
                Expression::Access { base, index } => (base, Index::Computed(index)),
                Expression::AccessIndex { base, index } => (base, Index::Known(index)),
                _ => break,
            };
            steps.push(Step { expression: root, base, index });
            root = base;
        }
        steps.reverse();
        Self { root, steps }
    }

    pub fn name(&self, builder: &Builder) -> String {
        let Builder { source, old, .. } = builder;
        let name = match old.expressions[self.root] {
            Expression::GlobalVariable(global) => Some(name_of(source, global)),
            Expression::LocalVariable(variable) => old.local_variables[variable].name.clone(),
            Expression::FunctionArgument(position) => old.arguments[position as usize].name.clone(),
            Expression::Constant(constant) => source.constants[constant].name.clone(),
            _ => None,
        };
        let name = name.or_else(|| old.named_expressions.get(&self.root).cloned());
        name.unwrap_or_else(|| "an unnamed value".into())
    }
}

/// What one function's source says of its loads and naga's IR does not.
#[derive(Default)]
pub struct Uses {
    /// The members or components that are picked from a value, and by how many expressions.
    picks: HashMap<Value, (Vec<u32>, usize)>,
    /// The pointer and the value of each store to a whole local variable.
    copies: Vec<(Value, Value)>,
}

impl Uses {
    pub fn of(builder: &Builder) -> Self {
        let mut uses = Self::default();
        for (_, expression) in builder.old.expressions.iter() {
            let (whole, parts) = match *expression {
                Expression::AccessIndex { base, index } => (base, vec![index]),
                // SPIR-V picks a component this way.
                Expression::Access { base, index } => match builder.constant(index) {
                    Some(Literal::U32(index)) => (base, vec![index]),
                    Some(Literal::I32(index @ 0..)) => (base, vec![index as u32]),
                    _ => continue,
                },
                Expression::Swizzle { size, vector, pattern } => {
                    (vector, pattern[..size as usize].iter().map(|component| component.index()).collect())
                }
                _ => continue,
            };
            let (picked, users) = uses.picks.entry(whole).or_default();
            picked.extend(parts);
            *users += 1;
        }
        naga::proc::any_statement(&builder.old.body, &mut |statement: &Statement| {
            if let Statement::Store { pointer, value } = *statement
                && let Expression::LocalVariable(_) = builder.old.expressions[pointer]
            {
                uses.copies.push((pointer, value));
            }
            false
        });
        uses
    }

    /// The parts of a loaded value that are used, if the rest is not: `tile[i].xy` does not read `z`, and nor does a
    /// copy in a variable of which only those are used.
    pub fn used_parts(&self, builder: &Builder, load: Value) -> Option<Vec<u32>> {
        let copies = self.copies.iter().filter(|(_, value)| *value == load).collect_vec();
        let mut parts = self.picked_parts(builder, load, copies.len())?;
        for (pointer, _) in copies {
            parts.extend(self.parts_of_variable(builder, *pointer)?);
        }
        Some(parts.into_iter().sorted().dedup().collect_vec()).filter(|parts| !parts.is_empty())
    }

    /// `None` unless the picks and `other_uses` are all that use the value.
    fn picked_parts(&self, builder: &Builder, value: Value, other_uses: usize) -> Option<Vec<u32>> {
        let (parts, users) = self.picks.get(&value).cloned().unwrap_or_default();
        (users + other_uses == builder.info[value].ref_count).then_some(parts)
    }

    fn parts_of_variable(&self, builder: &Builder, variable: Value) -> Option<Vec<u32>> {
        let expressions = &builder.old.expressions;
        let all = |wanted: Expression| {
            expressions.iter().filter(|(_, found)| **found == wanted).map(|(value, _)| value).collect_vec()
        };
        let mut parts = Vec::new();
        for pointer in all(expressions[variable].clone()) {
            let loads = all(Expression::Load { pointer });
            let stores = self.copies.iter().filter(|(target, _)| *target == pointer).count();
            parts.extend(self.picked_parts(builder, pointer, loads.len() + stores)?);
            for load in loads {
                parts.extend(self.picked_parts(builder, load, 0)?);
            }
        }
        Some(parts)
    }
}
