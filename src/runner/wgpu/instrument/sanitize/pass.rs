//! Puts a call to a hook before each subscript, each access to shared memory and each barrier.

use std::collections::HashSet;

use naga::proc::IndexableLength;
use naga::{
    AtomicFunction, Barrier, Expression, GlobalVariable, Handle, Literal, Module, Scalar, Span, Statement,
};

use super::path::{Index, Path, Step, Uses};
use super::routes::Routes;
use super::scalars::{Hook, Offset, unsigned};
use super::{Checks, Operation, Probe, Request, Site, Subscript, is_for_subgroup};
use crate::runner::wgpu::blocks;
use crate::runner::wgpu::instrument::ir::{Builder, Ir, Pass, Value};
use crate::runner::wgpu::source::Language;

/// The sizes of `OpAtomicLoad` and `OpAtomicStore`.
const ATOMIC_LOAD_BYTES: usize = 24;
const ATOMIC_STORE_BYTES: usize = 20;

pub(super) struct Sanitizer<'a> {
    shader: Ir<'a>,
    request: &'a Request<'a>,
    checks: &'a mut Checks,
    uses: Uses,
    routes: Routes,
    /// SPIR-V orders storage with a memory barrier beside a control barrier, which may be in another function.
    has_storage_fence: bool,
    swapped: HashSet<Handle<GlobalVariable>>,
}

impl Pass for Sanitizer<'_> {
    fn begin_function(&mut self, builder: &mut Builder) {
        self.uses = Uses::of(builder);
    }

    fn expression(&mut self, builder: &mut Builder, old: Value, new: Expression) -> Value {
        match builder.old.expressions[old] {
            Expression::Load { pointer } => {
                // GLSL starts a compare-and-swap loop with a plain load, whose value the swap then checks.
                let is_guess = builder
                    .old
                    .originating_global(pointer)
                    .is_some_and(|global| self.swapped.contains(&global));
                let least_bytes = if is_guess { 0 } else { ATOMIC_LOAD_BYTES };
                let is_atomic = self.is_atomic(builder, pointer, builder.span(old), least_bytes);
                let operation = if is_atomic { Operation::AtomicLoad } else { Operation::Read };
                self.check_access(builder, pointer, operation, Some(old));
            }
            // A pointer's subscripts are checked where it is used, and a value's here.
            Expression::Access { base, .. } if builder.type_of(base).pointer_space().is_none() => {
                let (path, inside) = (Path::to(builder, old), builder.literal(Literal::Bool(true)));
                if let Some(last) = path.steps.last() {
                    self.check_subscript(builder, &path, last, Some(Operation::Read), inside);
                }
            }
            _ => {}
        }
        builder.add_at(new, builder.span(old))
    }

    fn statement(&mut self, builder: &mut Builder, old: &Statement, mut new: Statement) {
        match *old {
            Statement::Store { pointer, .. } => {
                let is_atomic = self.is_atomic(builder, pointer, builder.statement_span, ATOMIC_STORE_BYTES);
                let operation = if is_atomic { Operation::AtomicStore } else { Operation::Write };
                self.check_access(builder, pointer, operation, None);
            }
            Statement::Atomic { pointer, fun, result, .. } => {
                let is_store = fun == AtomicFunction::Exchange { compare: None }
                    && result.is_none_or(|result| builder.info[result].ref_count == 0);
                let operation = if is_store { Operation::AtomicStore } else { Operation::AtomicUpdate };
                self.check_access(builder, pointer, operation, None);
            }
            Statement::WorkGroupUniformLoad { pointer, .. } => {
                self.check_barrier(builder);
                self.begin_epoch(builder, Barrier::WORK_GROUP);
                builder.push(Statement::ControlBarrier(Barrier::WORK_GROUP | Barrier::STORAGE));
                self.check_access(builder, pointer, Operation::Read, None);
                self.begin_epoch(builder, Barrier::WORK_GROUP);
                builder.push(Statement::ControlBarrier(Barrier::WORK_GROUP | Barrier::STORAGE));
            }
            Statement::ControlBarrier(flags) if !is_for_subgroup(flags) => {
                self.check_barrier(builder);
                self.begin_epoch(builder, flags);
                // The shadow words are in storage, and must be ordered as the kernel's own memory is.
                new = Statement::ControlBarrier(flags | Barrier::STORAGE);
            }
            // Only private and function memory can be passed to a function, and it has no shadow.
            Statement::Call { ref arguments, .. } => {
                for &argument in arguments {
                    if builder.type_of(argument).pointer_space().is_some() {
                        self.check_subscripts(builder, &Path::to(builder, argument), None);
                    }
                }
                self.routes.enter(builder, old);
                builder.push(new);
                return self.routes.leave(builder);
            }
            _ => {}
        }
        builder.push(new);
    }

    fn before_loop(&mut self, builder: &mut Builder, old: &Statement) {
        self.routes.enter(builder, old);
    }

    fn begin_iteration(&mut self, builder: &mut Builder) {
        self.routes.iterate(builder);
    }

    fn after_loop(&mut self, builder: &mut Builder) {
        self.routes.leave(builder);
    }
}

impl<'a> Sanitizer<'a> {
    pub fn new(shader: Ir<'a>, request: &'a Request, checks: &'a mut Checks) -> Self {
        let has_storage_fence = shader.has_statement(
            |statement| matches!(statement, Statement::MemoryBarrier(flags) if flags.contains(Barrier::STORAGE)),
        );
        Self {
            shader,
            request,
            checks,
            uses: Uses::default(),
            routes: Routes::of(shader.module),
            has_storage_fence,
            swapped: compared_and_swapped(shader.module),
        }
    }

    fn check_barrier(&mut self, builder: &mut Builder) {
        builder.call(&format!("arrive_{}", self.checks.probes.len()), &[]);
        let word = self.checks.variables.add_workgroup_word();
        self.checks.probes.push(Probe::Barrier { word, span: self.shader.map.span(builder.statement_span) });
    }

    fn begin_epoch(&self, builder: &mut Builder, barrier: Barrier) {
        if barrier.contains(Barrier::WORK_GROUP) {
            builder.call("workgroup_barrier", &[]);
        }
        if barrier.contains(Barrier::STORAGE) || self.has_storage_fence {
            builder.call("storage_barrier", &[]);
        }
    }

    /// naga makes a SPIR-V variable atomic if any access to it is. A span covers the instruction, and `OpLoad`,
    /// `OpStore` and `OpCopyMemory` are shorter than their atomic counterparts.
    fn is_atomic(&self, builder: &Builder, pointer: Value, span: Span, atomic_bytes: usize) -> bool {
        let was_plain = self.shader.map.language == Language::Spirv
            && span.to_range().is_some_and(|instruction| instruction.len() < atomic_bytes);
        builder.type_of(pointer).is_atomic_pointer(&builder.source.types)
            && !was_plain
            && !self.request.plain_accesses.contains(&span)
    }

    fn variable(&self, builder: &Builder, path: &Path) -> Option<usize> {
        let Expression::GlobalVariable(global) = builder.old.expressions[path.root] else { return None };
        self.checks.variables.list.iter().position(|variable| variable.global == global)
    }

    fn check_subscripts(
        &mut self,
        builder: &mut Builder,
        path: &Path,
        operation: Option<Operation>,
    ) -> Value {
        let inside = builder.literal(Literal::Bool(true));
        path.steps
            .iter()
            .fold(inside, |inside, step| self.check_subscript(builder, path, step, operation, inside))
    }

    /// Returns whether this subscript and all before it are in bounds.
    fn check_subscript(
        &mut self,
        builder: &mut Builder,
        path: &Path,
        step: &Step,
        operation: Option<Operation>,
        inside: Value,
    ) -> Value {
        let variable = self.variable(builder, path);
        let length = match (
            builder.type_of(step.base).indexable_length_resolved(builder.source),
            step.index,
            variable,
        ) {
            (Ok(IndexableLength::Known(length)), Index::Computed(_), _) => builder.number(length),
            (Ok(IndexableLength::Dynamic), _, Some(variable)) => {
                builder.ask(&format!("length_{variable}"), &[])
            }
            // naga has checked a member, or a constant index into a fixed size.
            _ => return inside,
        };
        let (index, index_type) = match step.index {
            Index::Known(index) => (builder.number(index), Scalar::U32),
            Index::Computed(index) => {
                (unsigned(builder, index), builder.type_of(index).scalar().unwrap_or(Scalar::U32))
            }
        };
        let name = format!("subscript_{}", self.checks.probes.len());
        let span = self.shader.map.span(builder.span(step.expression));
        let (whole, base) = (path.name(builder), self.shader.map.span(builder.span(step.base)));
        let part = base
            .map(|base| base.text().to_owned())
            .filter(|text| step.base != path.root && text.starts_with(&whole));
        let subscript = Subscript { operation, span, name: whole, part, variable, index_type };
        self.checks.probes.push(Probe::Bounds(subscript));
        builder.ask(&name, &[inside, index, length])
    }

    fn check_access(
        &mut self,
        builder: &mut Builder,
        pointer: Value,
        operation: Operation,
        load: Option<Value>,
    ) {
        let path = Path::to(builder, pointer);
        let inside = self.check_subscripts(builder, &path, Some(operation));
        let Checks { variables, .. } = &*self.checks;
        let Some(variable) =
            self.variable(builder, &path).filter(|&index| variables.list[index].has_shadow())
        else {
            return;
        };
        let (mut offset, mut shape) = (Offset::default(), &variables.list[variable].shape);
        for step in &path.steps {
            (offset, shape) = match step.index {
                Index::Known(index) => offset.of_part(shape, index),
                Index::Computed(index) => {
                    let index = unsigned(builder, index);
                    offset.of_element(builder, shape, index)
                }
            };
        }
        let site = self.checks.sites.len();
        let hook = Hook { name: format!("access_{site}"), inside };
        match load.and_then(|load| self.uses.used_parts(builder, load)) {
            Some(parts) => parts.into_iter().for_each(|part| hook.call(builder, offset.of_part(shape, part))),
            None => hook.call(builder, (offset, shape)),
        }
        let span = self.shader.map.span(span_of_access(builder, pointer, load));
        self.checks.sites.push(Site { operation, span, variable });
        self.checks.probes.push(Probe::Race { site });
        if operation.reads() {
            self.checks.probes.push(Probe::Unwritten { site });
        }
    }
}

/// The pointer's own text, unless that stands elsewhere, in a `let`.
fn span_of_access(builder: &Builder, pointer: Value, load: Option<Value>) -> Span {
    let statement =
        load.map(|load| builder.span(load)).filter(Span::is_defined).unwrap_or(builder.statement_span);
    match (builder.span(pointer).to_range(), statement.to_range()) {
        (Some(pointer), Some(around)) if pointer.start < around.start => statement,
        (Some(_), _) => builder.span(pointer),
        (None, _) => statement,
    }
}

fn compared_and_swapped(module: &Module) -> HashSet<Handle<GlobalVariable>> {
    let mut globals = HashSet::new();
    for function in blocks::functions(module) {
        naga::proc::any_statement(&function.body, &mut |statement| {
            if let Statement::Atomic { pointer, fun: AtomicFunction::Exchange { compare: Some(_) }, .. } =
                statement
            {
                globals.extend(function.originating_global(*pointer));
            }
            false
        });
    }
    globals
}
