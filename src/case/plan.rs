//! Decides how one variant runs on one device: whether at all, with which launches, and against which bounds.

use std::collections::HashSet;
use std::fmt;

use super::file::{BoundTable, Step};
use super::launches::Pass;
use super::spanned::At;
use super::template::{Filler, is_name};
use super::values::{Expr, items};
use super::{Program, Resolved, Role, RunnerKind, Variant};
use crate::diagnostic::{Diagnostic, Span};
use crate::finding_kind::FindingKind;
use crate::formula::{Param, Params, Scope};

const MAX_REPEAT: usize = 100_000;

#[derive(Clone, Debug)]
pub enum Planned {
    Run(Plan),
    Skip(String),
}

#[derive(Clone, Debug)]
pub struct Plan {
    pub program: Program,
    pub expected_failures: Vec<ExpectedFailure>,
    /// One for each step.
    pub work: Vec<Work>,
    pub bounds: Vec<Bound>,
    /// The steps whose `repeat` is 0.
    pub idle_steps: Vec<usize>,
}

#[derive(Clone, Debug)]
pub struct ExpectedFailure {
    pub kind: FindingKind,
    pub reason: String,
    pub span: Span,
}

/// What a step says that it does, for rates.
#[derive(Clone, Copy, Debug, Default)]
pub struct Work {
    pub bytes: Option<f64>,
    pub flops: Option<f64>,
}

#[derive(Clone, Debug)]
pub struct Bound {
    pub step: usize,
    pub metric: Metric,
    pub min: Option<f64>,
    pub max: Option<f64>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Metric {
    Milliseconds,
    GbPerSecond,
    GflopPerSecond,
    /// A kernel attribute or a hardware counter, which the runner reads.
    Counter(String),
}

impl Metric {
    pub(super) fn parse(name: &At<String>) -> Result<Self, Diagnostic> {
        let attributes =
            ["local_bytes", "registers", "shared_bytes"].map(|name| Self::Counter(name.to_owned()));
        let known = [[Self::Milliseconds, Self::GbPerSecond, Self::GflopPerSecond], attributes].concat();
        let is_hardware_counter = name.contains("__") && name.split('.').all(is_name);
        match known.iter().find(|metric| metric.to_string() == name.value) {
            Some(metric) => Ok(metric.clone()),
            None if is_hardware_counter => Ok(Self::Counter(name.value.clone())),
            None => Err(name
                .span
                .error(format!("unknown metric `{}`", name.value))
                .help(format!("expected {} or an Nsight Compute metric", itertools::join(&known, ", ")))
                .suggest(name, known.iter().map(Self::to_string))),
        }
    }
}

impl fmt::Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Milliseconds => "ms",
            Self::GbPerSecond => "gb_per_second",
            Self::GflopPerSecond => "gflop_per_second",
            Self::Counter(name) => name,
        })
    }
}

impl Variant {
    /// `scope` is the variant's, with `device` bound.
    pub fn plan(
        &self,
        runner: RunnerKind,
        resolved: &Resolved,
        scope: &Scope,
    ) -> Result<Planned, Diagnostic> {
        let steps = items(self.case.file.steps(runner));
        let program = match runner {
            RunnerKind::Wgpu => Program::Wgpu(Vec::new()),
            RunnerKind::Cuda => Program::Cuda(Vec::new()),
            RunnerKind::Exec => Program::Exec(Vec::new()),
        };
        let mut plan = Plan {
            program,
            expected_failures: Vec::new(),
            work: Vec::new(),
            bounds: Vec::new(),
            idle_steps: Vec::new(),
        };
        // Skips come first, so that a skipped variant needs no kernel.
        for (index, step) in steps.iter().enumerate() {
            let (scope, params) = step_names(step, 0, scope, &resolved.params)?;
            let fill = Filler { variant: self, params: &params };
            for skip in items(&step.skip) {
                if applies(&skip.when, &scope)? {
                    return fill.text(&skip.reason).map(Planned::Skip);
                }
            }
            plan.add_expectations(index, step, &scope, fill)?;
        }
        let mut written = HashSet::<usize>::new();
        for (index, step) in steps.iter().enumerate() {
            let runs = repeat(step, scope)?;
            plan.idle_steps.extend((runs == 0).then_some(index));
            for iteration in 0..runs {
                let (scope, params) = step_names(step, iteration, scope, &resolved.params)?;
                let fill = Filler { variant: self, params: &params };
                let pass = Pass { index, step, iteration, scope: &scope, fill, buffers: &resolved.buffers };
                match &mut plan.program {
                    Program::Wgpu(launches) => launches.push(pass.wgpu()?),
                    Program::Cuda(launches) => launches.push(pass.cuda()?),
                    Program::Exec(launches) => {
                        let launch = pass.exec(&written, index + 1 == steps.len())?;
                        written.extend(launch.outputs.iter().map(|(buffer, _)| buffer));
                        launches.push(launch);
                    }
                }
            }
        }
        if plan.idle_steps.len() == steps.len() {
            refuse_unwritable_outputs(steps, resolved)?;
        }
        Ok(Planned::Run(plan))
    }
}

impl Plan {
    fn add_expectations(
        &mut self,
        index: usize,
        step: &Step,
        scope: &Scope,
        fill: Filler,
    ) -> Result<(), Diagnostic> {
        let number = |key: &Option<Expr>| match key.as_ref().map(|value| (value, value.number(scope))) {
            Some((value, Ok(number))) if !number.is_finite() => {
                Err(value.unexpected("a finite number", &Param::Float(number)))
            }
            other => other.map(|(_, number)| number).transpose(),
        };
        let amount = |key: &Option<Expr>| match (key, number(key)?) {
            (Some(value), Some(amount)) if amount < 0.0 => Err(value
                .span()
                .error(format!("expected a number that is not negative, but this is {amount}"))),
            (_, amount) => Ok(amount),
        };
        self.work.push(Work { bytes: amount(&step.bytes)?, flops: amount(&step.flops)? });
        for xfail in items(&step.xfail) {
            if applies(&xfail.when, scope)? {
                let kind = xfail.kind.unwrap_or(FindingKind::Mismatch);
                let reason = fill.text(&xfail.reason)?;
                self.expected_failures.push(ExpectedFailure { kind, reason, span: xfail.span.clone() });
            }
        }
        for At { value: BoundTable { metric, min, max, when }, span } in items(&step.bounds) {
            if applies(when, scope)? {
                let (metric, min, max) = (Metric::parse(metric)?, number(min)?, number(max)?);
                if min.zip(max).is_some_and(|(min, max)| min > max) {
                    return Err(span.error("this bound's `min` is above its `max`, so nothing can meet it"));
                }
                self.bounds.push(Bound { step: index, metric, min, max, span: span.clone() });
            }
        }
        Ok(())
    }
}

/// For a plan with no launch. That is sound where the buffers are in place, as in a sort of one element.
fn refuse_unwritable_outputs(steps: &[At<Step>], resolved: &Resolved) -> Result<(), Diagnostic> {
    let output =
        resolved.buffers.iter().find(|buffer| buffer.role == Role::Output && buffer.layout.count() > 0);
    let Some((output, repeat)) = output.zip(steps.last().and_then(|step| step.repeat.as_ref())) else {
        return Ok(());
    };
    let message = format!("`repeat` is 0, so nothing runs that could write `{}`", output.name);
    Err(repeat.span().error(message).help("drop this variant with `where`, or give the buffer an `init`"))
}

fn applies(when: &Option<Expr>, scope: &Scope) -> Result<bool, Diagnostic> {
    when.as_ref().map_or(Ok(true), |when| when.holds(scope))
}

fn repeat(step: &Step, scope: &Scope) -> Result<usize, Diagnostic> {
    let Some(repeat) = &step.repeat else { return Ok(1) };
    match repeat.count(scope)? {
        count @ ..=MAX_REPEAT => Ok(count),
        count => Err(repeat.span().error(format!("{count} runs are past the limit of {MAX_REPEAT}"))),
    }
}

/// The variant's names, then `iteration` and the step's own parameters, each of which sees those before it.
fn step_names(
    step: &Step,
    iteration: usize,
    scope: &Scope,
    params: &Params,
) -> Result<(Scope, Params), Diagnostic> {
    let (mut scope, mut params) = (scope.clone(), params.clone());
    if step.repeat.is_some() {
        scope.bind_param("iteration", &Param::Int(iteration as i128));
        params.insert("iteration".to_owned(), Param::Int(iteration as i128));
    }
    for (name, value) in &step.params {
        let value = value.value(&scope).or_else(|error| match value {
            // A bare word that has no value as a formula, such as a type's name for the prelude, is a string.
            Expr::Formula(formula) if is_name(formula.canonical()) => {
                Ok(Param::Text(formula.canonical().to_owned()))
            }
            _ => Err(error),
        })?;
        scope.bind_param(name, &value);
        params.insert(name.value.clone(), value);
    }
    Ok((scope, params))
}
