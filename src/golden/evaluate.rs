//! Makes the contents of a plan's files: from formulas, from users' files and from the generator.

use std::path::Path;

use super::generator::{self, Runs};
use super::order::Side;
use super::plan::{Plan, Step};
use crate::array::{self, Element, Layout, ReadOptions, Record, Tensor};
use crate::case::{Buffer, Data, Variant};
use crate::diagnostic::{Diagnostic, Span};
use crate::formula::{Param, Params, Scope, Stream};
use crate::project::Project;

/// The variant's parameters and everything that its `setup` assigns, with the scalars among that.
pub fn run_setup(variant: &Variant, seed: u64) -> Result<(Scope, Params), Diagnostic> {
    let mut scope = Scope::new(&variant.params);
    let scalars = match &variant.case.setup {
        Some(setup) => scope.run_setup(setup, seed)?,
        None => Params::new(),
    };
    Ok((scope, scalars))
}

pub struct Evaluator<'a> {
    project: &'a Project,
    plan: &'a Plan,
    scope: &'a Scope,
    runs: &'a Runs,
    /// The initial contents so far, by buffer.
    inits: Vec<Option<Tensor>>,
}

impl<'a> Evaluator<'a> {
    pub fn new(project: &'a Project, plan: &'a Plan, scope: &'a Scope, runs: &'a Runs) -> Self {
        Self { project, plan, scope, runs, inits: vec![None; plan.resolved.buffers.len()] }
    }

    /// Takes `contents` for the result of `step`, for later steps to read.
    pub fn adopt(&mut self, step: &Step, contents: &Tensor) {
        if step.node.side == Side::Init {
            self.inits[step.node.buffer] = Some(contents.clone());
        }
    }

    /// Every earlier step must have been made or adopted.
    pub fn make(&mut self, step: &Step) -> Result<Tensor, Diagnostic> {
        let buffer = self.plan.buffer(step);
        let mut scope = self.scope.clone();
        for &read in &step.node.reads {
            scope.bind_buffer(&self.plan.resolved.buffers[read].name, self.init(read));
        }
        let contents = match (step.node.side.data(buffer), &buffer.layout.element) {
            (Some(Data::Fields(sources)), Element::Record(record)) => {
                self.fields(step, record, sources, scope)?
            }
            (Some(source), _) => self.leaf(source, &buffer.layout, &buffer.name, &scope)?,
            (None, _) => unreachable!("a step exists only for a side that has a source"),
        };
        self.adopt(step, &contents);
        Ok(contents)
    }

    fn init(&self, buffer: usize) -> &Tensor {
        self.inits[buffer].as_ref().expect("a plan puts every step after those that it reads")
    }

    fn fields(
        &self,
        step: &Step,
        record: &Record,
        sources: &[Option<Data>],
        mut scope: Scope,
    ) -> Result<Tensor, Diagnostic> {
        let Buffer { name, layout, .. } = self.plan.buffer(step);
        let mut parts = Vec::new();
        for (index, (source, (field, dtype, shape))) in sources.iter().zip(layout.parts()).enumerate() {
            if step.node.reads_own_fields && index > 0 {
                let earlier = Record { fields: record.fields[..index].to_vec(), stride: record.stride };
                let earlier = Layout { element: earlier.into(), shape: layout.shape.clone() };
                scope.bind_buffer(name, &Tensor::from_parts(earlier, &parts));
            }
            let stream = format!("{name}.{}", field.unwrap_or_default());
            parts.push(match source {
                Some(source) => {
                    self.leaf(source, &Layout { element: dtype.into(), shape }, &stream, &scope)?
                }
                None => self.init(step.node.buffer).part(index),
            });
        }
        Ok(Tensor::from_parts(layout.clone(), &parts))
    }

    fn leaf(
        &self,
        source: &Data,
        layout: &Layout,
        stream: &str,
        scope: &Scope,
    ) -> Result<Tensor, Diagnostic> {
        match source {
            Data::Formula(formula) => {
                let whole_record =
                    || formula.span().error("a formula gives one field of a record, not all of it");
                let dtype = layout.dtype().ok_or_else(whole_record)?;
                // The formula never reads these stand-ins, but a misspelt name gets them as suggestions.
                let mut scope = scope.clone();
                let readable = self.plan.inits().map(|step| &self.plan.buffer(step).name);
                for unread in readable.filter(|name| !formula.free_names().contains(name)) {
                    scope.bind_param(unread, &Param::Bool(false));
                }
                scope.contents(formula, dtype, &layout.shape, Stream { seed: self.plan.seed, name: stream })
            }
            Data::File { path, member, span } => {
                read(path, self.project.relative(path), member, layout, span)
            }
            Data::Generated { path, member, span } => {
                let invocation =
                    self.plan.invocation.as_ref().expect("a plan with a generated file has a generator");
                let inputs = self.plan.generator_inputs();
                let inputs: Vec<_> = inputs
                    .map(|step| (self.plan.buffer(step).name.as_str(), self.init(step.node.buffer)))
                    .collect();
                let folder = self.runs.output(invocation, &inputs)?;
                if !folder.join(path).is_file() {
                    return Err(generator::not_written(&folder, path).at(span));
                }
                read(&folder.join(path), path, member, layout, span)
            }
            Data::Recorded(_) | Data::Fields(_) => {
                unreachable!("a case allows neither as the source of one part")
            }
        }
    }
}

fn read(
    path: &Path,
    shown: &Path,
    member: &Option<String>,
    layout: &Layout,
    span: &Span,
) -> Result<Tensor, Diagnostic> {
    let options =
        ReadOptions { element: Some(&layout.element), shape: Some(&layout.shape), member: member.as_deref() };
    array::read(path, options).map_err(|error| {
        span.error(error.to_string().replace(&*path.to_string_lossy(), &shown.to_string_lossy()))
    })
}
