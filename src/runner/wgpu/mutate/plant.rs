//! The pass that puts each mutant behind a switch, and each loop under a budget.

use std::collections::HashMap;

use itertools::Itertools;
use naga::{Expression, Statement};

use super::change::Change;
use super::{Mutant, MutantId, Planted, Planting};
use crate::runner::wgpu::instrument::ir::{Builder, Pass, Value};
use crate::runner::wgpu::source::SourceMap;

pub(super) struct Planter<'a> {
    pub planted: Planted,
    pub map: &'a SourceMap,
    planting: &'a Planting,
    switches: HashMap<MutantId, u32>,
    loops: usize,
}

impl<'a> Planter<'a> {
    pub fn new(map: &'a SourceMap, planting: &'a Planting) -> Self {
        Self { planted: Planted::default(), map, planting, switches: HashMap::new(), loops: 0 }
    }

    /// Whether the mutant that makes `change` at `span` is on. `None` if it is not to be planted, or if no edit
    /// of the source would make it, as for code that naga made up.
    pub fn switch(&mut self, builder: &mut Builder, span: naga::Span, change: Change) -> Option<Value> {
        let mutant = Mutant::new(self.map, span, &change)?;
        if !self.planting.concerns(mutant.id) {
            return None;
        }
        let number = *self.switches.entry(mutant.id).or_insert_with(|| {
            self.planted.mutants.push(mutant);
            self.planted.mutants.len() as u32 - 1
        });
        let number = builder.number(number);
        Some(builder.ask("is_on", &[number]))
    }

    /// `original`, or what `mutated` builds while the mutant is on.
    pub fn either(
        &mut self,
        builder: &mut Builder,
        (span, change): (naga::Span, Change),
        original: Value,
        mutated: impl FnOnce(&mut Builder) -> Value,
    ) -> Value {
        let Some(is_on) = self.switch(builder, span, change) else { return original };
        let mutated = mutated(builder);
        builder.select(is_on, mutated, original)
    }

    pub fn hooks(&self, has_barrier: bool) -> String {
        let (is_survey, words) = (*self.planting == Planting::Survey, self.planted.reached_words());
        let is_permanent = matches!(self.planting, Planting::Permanent(_));
        let loops = (0..self.loops).map(|n| {
            format!("var<private> iterations_{n}: u32; fn loop_{n}() -> bool {{ return spend(&iterations_{n}); }}\n")
        });
        let most = (0..self.loops).map(|n| format!("most = max(most, iterations_{n});")).join("\n");
        let reports = (0..if is_survey { words } else { 0 })
            .map(|n| format!("atomicOr(&job[header.reached_at + {n}], reached[{n}]);"))
            .join("\n");
        format!(
            "{}
            const IS_SURVEY = {is_survey};
            const IS_PERMANENT = {is_permanent};
            const HAS_BARRIER = {has_barrier};
            const REACHED_WORDS = {};
            {}
            fn most_iterations() -> u32 {{ var most = 0u; {most} return most; }}
            fn report_reached() {{ {reports} }}",
            include_str!("switches.wgsl"),
            words.max(1),
            loops.collect::<String>(),
        )
    }
}

impl Pass for Planter<'_> {
    fn begin_function(&mut self, builder: &mut Builder) {
        self.mutate_initial_values(builder);
    }

    fn operand(&mut self, builder: &mut Builder, old: Value, user: Option<Value>) -> Value {
        self.mutate_constant(builder, old, user)
    }

    fn expression(&mut self, builder: &mut Builder, old: Value, new: Expression) -> Value {
        self.mutate_expression(builder, old, new)
    }

    fn statement(&mut self, builder: &mut Builder, old: &Statement, new: Statement) {
        self.mutate_statement(builder, old, new);
    }

    fn condition(&mut self, builder: &mut Builder, old: &Statement, new: Value) -> Value {
        self.force_branch(builder, old, new)
    }

    fn begin_iteration(&mut self, builder: &mut Builder) {
        let is_spent = builder.ask(&format!("loop_{}", self.loops), &[]);
        builder.break_if(is_spent);
        self.loops += 1;
    }
}
