//! Catches llvmpipe cutting loops short.
//!
//! Before Mesa 25.0, llvmpipe allows 65,535 passes through all the loops of a group of lanes together. From then
//! on every loop ends after one pass, without a word. Counting passes in the shader would only guess at that,
//! since the compiler unrolls some loops and lanes wait for each other, so the driver itself is asked:
//!
//! 1. After the kernel, each invocation runs a short loop. If it gets every pass, the budget never ran out.
//! 2. If not, the kernel may still have just fitted. It runs again, counting each loop's starts against its
//!    proper exits, which also says which loop was cut.

use std::mem;
use std::sync::Arc;

use naga::{BinaryOperator, Block, Expression, Function, GlobalVariable, Handle, Module, Span, Statement};

use super::blocks::{self, Writer};
use super::gpu::Gpu;
use super::run::{Executed, Extra, Resource, Run};
use super::shader::{Adaptation, Code, Shader};
use super::spirv;
use crate::finding_kind::FindingKind;
use crate::runner::{Device, Fault, worker};

const FIRST_MESA_WITHOUT_CAP: u32 = 25;
/// The first word of the report buffer. It comes from memory so that the compiler cannot reason about it.
/// Two would not do: after a cut, a counter can read one more than the passes that were made.
const PROBE_PASSES: u32 = 4;

const CAUSE: &str = "llvmpipe cut a loop short: before Mesa 25.0 it silently allows 65,535 iterations \
    for all the loops of an invocation together, so the output means nothing";
const REMEDY: &str = "if the loop does end, use Mesa 25.0 or later or a GPU, make the variant smaller, \
    or add `skip = { when = \"device.type == 'cpu'\", reason = \"...\" }` to the step";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Watch {
    /// Sets the report's second word if the budget ran out.
    Probe,
    /// Leaves the word after that of each loop's index above zero if that loop was cut.
    Count,
}

fn is_capped(device: &Device) -> bool {
    let major =
        device.driver.split_once("Mesa ").and_then(|(_, version)| version.split('.').next()?.parse().ok());
    device.name.contains("llvmpipe") && major.is_none_or(|major: u32| major < FIRST_MESA_WITHOUT_CAP)
}

impl Gpu {
    /// As [`Gpu::execute`], but a run whose loops were cut gives a `device_limit` fault.
    pub fn execute_watched(&self, runs: Vec<Run>) -> Vec<Result<Executed, Fault>> {
        if !is_capped(&self.description) {
            return self.execute(runs);
        }
        let probed = self.in_parallel(runs.iter().collect(), |run| watch(run, Watch::Probe));
        let mut results = self.execute(probed.iter().flatten().cloned().collect()).into_iter();
        let judge = |(run, probed): (&Run, Result<Run, Fault>)| {
            let mut executed = match probed.map(|_| results.next()) {
                Ok(result) => result?,
                Err(fault) => Err(fault),
            };
            let reports = executed.as_mut().map(|executed| executed.extras.split_off(run.extras.len()));
            let ran_out =
                reports.is_ok_and(|reports| reports.iter().any(|report| first_raised(report).is_some()));
            Some(if ran_out { self.find_cut_loop(run) } else { executed })
        };
        runs.iter().zip(probed).filter_map(judge).collect()
    }

    fn find_cut_loop(&self, run: &Run) -> Result<Executed, Fault> {
        worker::allow(run.job.timeout);
        let mut executed = self.execute_one(watch(run, Watch::Count)?)?;
        let reports = executed.extras.split_off(run.extras.len());
        for (shader, report) in looping_shaders(run).into_iter().zip(reports) {
            if let Some(index) = first_raised(&report) {
                let diagnostic = shader.map.diagnostic(shader.loops()[index], CAUSE).help(REMEDY);
                return Err(Fault::from_diagnostic(FindingKind::DeviceLimit, &diagnostic));
            }
        }
        Ok(executed)
    }
}

fn first_raised(report: &[u8]) -> Option<usize> {
    report.chunks(4).skip(1).position(|word| word != [0; 4])
}

fn looping_shaders<'a>(run: &'a Run) -> Vec<&'a Arc<Shader>> {
    let mut shaders: Vec<&Arc<Shader>> = Vec::new();
    for dispatch in run.dispatches.iter().filter(|dispatch| !dispatch.shader.loops().is_empty()) {
        if !shaders.iter().any(|shader| Arc::ptr_eq(shader, &dispatch.shader)) {
            shaders.push(&dispatch.shader);
        }
    }
    shaders
}

/// Adds a report, as an extra buffer, for each of the run's shaders that has a loop.
fn watch<'a>(run: &Run<'a>, watch: Watch) -> Result<Run<'a>, Fault> {
    let mut watched = run.clone();
    for shader in looping_shaders(run) {
        let (adapted, report) =
            (shader.adapted(Adaptation::LoopCap(watch))?, Resource::Extra(watched.extras.len()));
        let size = 4 * (1 + shader.loops().len() as u64);
        watched.extras.push(Extra { size, head: vec![PROBE_PASSES], read_back: true });
        for dispatch in watched.dispatches.iter_mut().filter(|dispatch| Arc::ptr_eq(&dispatch.shader, shader))
        {
            dispatch.shader = adapted.clone();
            dispatch.bindings.retain(|(slot, _)| *slot != shader.free_slot());
            dispatch.bindings.push((shader.free_slot(), report.clone()));
        }
    }
    Ok(watched)
}

/// Where the loops of `code` are, in the order in which they are counted. Passthrough code counts as one.
pub fn find_loops(code: &Code) -> Vec<Span> {
    fn visit(block: &mut Block, found: &mut Vec<Span>) {
        for (statement, span) in block.span_iter_mut() {
            if matches!(statement, Statement::Loop { .. }) {
                found.push(span.copied().unwrap_or_default());
            }
            blocks::children(statement).into_iter().for_each(|child| visit(child, found));
        }
    }
    let mut found = Vec::new();
    match code {
        Code::Naga { module, .. } => {
            blocks::functions_mut(&mut module.clone())
                .for_each(|function| visit(&mut function.body, &mut found));
        }
        Code::Passthrough { words, .. } => found.extend(spirv::has_loop(words).then_some(Span::UNDEFINED)),
    }
    found
}

pub fn instrument(shader: &Shader, watch: Watch) -> Result<Arc<Shader>, Fault> {
    let slot = shader.free_slot();
    let mut module = match &shader.code {
        Code::Naga { module, .. } => module.clone(),
        // Only the probe is added here, so a kernel within a few passes of the cap counts as cut.
        Code::Passthrough { words, .. } => {
            return Ok(shader.with_words(spirv::add_probe(words, &shader.entry, slot), Some(slot)));
        }
    };
    let base = blocks::add_type(&mut module, naga::TypeInner::Atomic(naga::Scalar::U32));
    let report = GlobalVariable {
        name: Some("goldbin_loops".into()),
        space: naga::AddressSpace::Storage { access: naga::StorageAccess::LOAD | naga::StorageAccess::STORE },
        binding: Some(slot),
        ty: blocks::add_type(
            &mut module,
            naga::TypeInner::Array { base, size: naga::ArraySize::Dynamic, stride: 4 },
        ),
        init: None,
        memory_decorations: Default::default(),
    };
    let mut report = Report { global: module.global_variables.append(report, Span::UNDEFINED), loops: 0 };
    match watch {
        Watch::Probe => report.probe(&mut module),
        Watch::Count => blocks::functions_mut(&mut module).for_each(|function| {
            report.count(&mut function.body, &mut function.expressions, &[], false);
        }),
    }
    shader.rewritten(module)
}

struct Report {
    global: Handle<GlobalVariable>,
    /// How many loops have been counted so far.
    loops: u32,
}

impl Report {
    fn word(&self, out: &mut Writer, index: u32) -> Handle<Expression> {
        let base = out.value(Expression::GlobalVariable(self.global));
        out.value(Expression::AccessIndex { base, index })
    }

    fn passes(&self, out: &mut Writer) -> Handle<Expression> {
        let pointer = self.word(out, 0);
        out.value(Expression::Load { pointer })
    }

    fn change(&self, out: &mut Writer, word: u32, fun: naga::AtomicFunction) {
        let (pointer, value) = (self.word(out, word), out.number(1));
        out.push(Statement::Atomic { pointer, fun, value, result: None });
    }

    /// The kernel becomes a function, so that the probe follows it however it returns.
    fn probe(&self, module: &mut Module) {
        let ty = blocks::add_type(module, naga::TypeInner::Scalar(naga::Scalar::U32));
        let entry = &mut module.entry_points[0].function;
        let outer =
            Function { name: entry.name.take(), arguments: entry.arguments.clone(), ..Function::default() };
        let mut kernel = mem::replace(entry, outer);
        kernel.arguments.iter_mut().for_each(|argument| argument.binding = None);
        let function = module.functions.append(kernel, Span::UNDEFINED);

        let counter =
            entry.local_variables.append(naga::LocalVariable { name: None, ty, init: None }, Span::UNDEFINED);
        let mut out = Writer::new(&mut entry.expressions);
        let arguments =
            (0..entry.arguments.len() as u32).map(|index| out.value(Expression::FunctionArgument(index)));
        let arguments = arguments.collect();
        out.push(Statement::Call { function, arguments, result: None });
        let (pointer, wanted) = (out.value(Expression::LocalVariable(counter)), self.passes(&mut out));
        let body = out.nested(|out| {
            let (before, one) = (out.value(Expression::Load { pointer }), out.number(1));
            let value = out.binary(BinaryOperator::Add, before, one);
            out.push(Statement::Store { pointer, value });
            let done = out.binary(BinaryOperator::GreaterEqual, value, wanted);
            out.only_if(done, |out| out.push(Statement::Break));
        });
        out.push(Statement::Loop { body, continuing: Block::new(), break_if: None });
        let made = out.value(Expression::Load { pointer });
        let cut = out.binary(BinaryOperator::NotEqual, made, wanted);
        out.only_if(cut, |out| self.change(out, 1, naga::AtomicFunction::InclusiveOr));
        entry.body = out.block;
    }

    /// `open` has the words of the loops around `block`. In a `switch`, a `break` leaves none of them.
    fn count(
        &mut self,
        block: &mut Block,
        expressions: &mut naga::Arena<Expression>,
        open: &[u32],
        in_switch: bool,
    ) {
        let mut out = Writer::new(expressions);
        for (mut statement, span) in mem::take(block).span_into_iter() {
            let left = match &statement {
                Statement::Return { .. } => open,
                Statement::Break if !in_switch => &open[open.len().saturating_sub(1)..],
                _ => &[],
            };
            left.iter().for_each(|&word| self.change(&mut out, word, naga::AtomicFunction::Subtract));
            if let Statement::Loop { body, continuing, break_if } = &mut statement {
                self.loops += 1;
                let (word, open) = (self.loops, [open, &[self.loops]].concat());
                self.count(body, out.expressions, &open, false);
                self.count(continuing, out.expressions, &open, false);
                self.change(&mut out, word, naga::AtomicFunction::Add);
                // An exit that is never taken stops the compiler from moving the count of a sole one past the loop.
                let (passes, zero) = (self.passes(&mut out), out.number(0));
                let never = out.binary(BinaryOperator::Equal, passes, zero);
                body.splice(0..0, out.nested(|out| out.only_if(never, |out| out.push(Statement::Break))));
                if let Some(done) = *break_if {
                    let subtract = |out: &mut Writer| self.change(out, word, naga::AtomicFunction::Subtract);
                    continuing.extend_block(out.nested(|out| out.only_if(done, subtract)));
                }
            } else {
                let in_switch = in_switch || matches!(statement, Statement::Switch { .. });
                for child in blocks::children(&mut statement) {
                    self.count(child, out.expressions, open, in_switch);
                }
            }
            out.block.push(statement, span);
        }
        *block = out.block;
    }
}
