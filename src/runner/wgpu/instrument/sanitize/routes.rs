//! Tells the hooks of `barriers.wgsl` by which calls and loop iterations an invocation comes to a barrier.

use std::collections::HashSet;

use naga::{Block, Function, Handle, Module, Statement};

use super::is_for_subgroup;
use crate::runner::wgpu::instrument::ir::{Builder, Value};

#[derive(Default)]
pub struct Routes {
    /// The functions that lead to a barrier.
    waiting: HashSet<Handle<Function>>,
    /// For each open loop or call that leads to a barrier, the route outside it.
    outer: Vec<Option<Value>>,
    constructs: u32,
}

impl Routes {
    pub fn of(module: &Module) -> Self {
        let mut routes = Self::default();
        // A function calls only those before it.
        for (handle, function) in module.functions.iter() {
            if routes.block_waits(&function.body) {
                routes.waiting.insert(handle);
            }
        }
        routes
    }

    fn block_waits(&self, block: &Block) -> bool {
        naga::proc::any_statement(block, &mut |statement: &Statement| self.waits(statement))
    }

    fn waits(&self, statement: &Statement) -> bool {
        match statement {
            Statement::ControlBarrier(flags) => !is_for_subgroup(*flags),
            Statement::WorkGroupUniformLoad { .. } => true,
            Statement::Call { function, .. } => self.waiting.contains(function),
            _ => false,
        }
    }

    /// Goes before a loop or a call, and [`Self::leave`] after it.
    pub fn enter(&mut self, builder: &mut Builder, construct: &Statement) {
        let waits = match construct {
            Statement::Loop { body, continuing, .. } => {
                self.block_waits(body) || self.block_waits(continuing)
            }
            _ => self.waits(construct),
        };
        self.constructs += 1;
        self.outer.push(waits.then(|| {
            let number = builder.number(self.constructs);
            builder.ask("enter", &[number])
        }));
    }

    pub fn iterate(&self, builder: &mut Builder) {
        if let Some(Some(_)) = self.outer.last() {
            builder.call("iterate", &[]);
        }
    }

    pub fn leave(&mut self, builder: &mut Builder) {
        if let Some(outer) = self.outer.pop().flatten() {
            builder.call("leave", &[outer]);
        }
    }
}
