//! A variant made ready to run: what each buffer starts with, and what it must end with.

use itertools::Itertools;

use crate::array::{Contents, Dtype, Layout, Tensor};
use crate::case::{Buffer, PartRule, Plan, Planned, Program, Role, RunnerKind, Variant};
use crate::compare::{self, Expectation, PartExpectation};
use crate::diagnostic::Diagnostic;
use crate::formula::{Param, Params, Scope};
use crate::golden::{BufferData, Goldens};
use crate::runner::{Device, Job, JobBuffer, Mode};

pub struct Trial {
    pub variant: Variant,
    pub goldens: Goldens,
    /// The seed that the data was made from, if it is not the case's.
    pub(super) seed: Option<u64>,
    /// One for each buffer.
    pub(super) checks: Vec<BufferCheck>,
}

pub(super) struct BufferCheck {
    pub expectation: Option<Expectation>,
    /// The mask and tolerance of each part, for checked buffers.
    pub parts: Vec<PartExpectation>,
    pub initial: Contents,
    /// For an output where no poison is sure to fail. A second run from it tells which elements were written.
    pub second_poison: Option<Contents>,
}

impl Trial {
    pub fn new(variant: &Variant, goldens: Goldens, seed: Option<u64>) -> Result<Self, Diagnostic> {
        let mut trial = Self { variant: variant.clone(), goldens, seed, checks: Vec::new() };
        let scope = trial.scope()?;
        let data = trial.buffers().iter().zip(&trial.goldens.buffers);
        trial.checks = data.map(|(buffer, data)| BufferCheck::new(buffer, data, &scope)).try_collect()?;
        Ok(trial)
    }

    pub fn buffers(&self) -> &[Buffer] {
        &self.goldens.resolved.buffers
    }

    /// The parameters, the names of `setup` and the buffers' initial contents.
    pub(super) fn scope(&self) -> Result<Scope, Diagnostic> {
        let seed = self.seed.unwrap_or(self.variant.seed);
        let mut scope = self.variant.scope(&self.goldens.resolved.params, seed)?;
        for (buffer, data) in self.buffers().iter().zip(&self.goldens.buffers) {
            if let Some(init) = &data.init {
                scope.bind_buffer(&buffer.name, init);
            }
        }
        Ok(scope)
    }

    pub fn plan(&self, runner: RunnerKind, device: &Device) -> Result<Planned, Diagnostic> {
        let members = [
            ("name", device.name.clone()),
            ("type", format!("{:?}", device.kind).to_lowercase()),
            ("backend", device.backend.clone()),
            ("arch", device.arch.clone()),
            ("driver", device.driver.clone()),
        ];
        let members: Params =
            members.into_iter().map(|(name, value)| (name.to_owned(), Param::Text(value))).collect();
        let mut scope = self.scope()?;
        scope.bind_namespace("device", &members);
        self.variant.plan(runner, &self.goldens.resolved, &scope)
    }

    pub fn job(&self, plan: &Plan, mode: Mode) -> Job {
        let wants_golden = |index| match &plan.program {
            Program::Exec(launches) => {
                launches.iter().flat_map(|launch| &launch.goldens).any(|file| file.0 == index)
            }
            Program::Wgpu(_) | Program::Cuda(_) => false,
        };
        // `verify` may read scratch, so runners are asked for it. A host program gives only its `outputs`.
        let has_verify = self.buffers().iter().any(|buffer| buffer.verify.is_some());
        let wants_scratch = |index| match &plan.program {
            Program::Exec(launches) => {
                has_verify && launches.iter().flat_map(|launch| &launch.outputs).any(|file| file.0 == index)
            }
            Program::Wgpu(_) | Program::Cuda(_) => has_verify,
        };
        let buffer = |(index, (buffer, data)): (usize, (&Buffer, &BufferData))| JobBuffer {
            name: buffer.name.clone(),
            layout: buffer.layout.clone(),
            role: if buffer.role == Role::Scratch && wants_scratch(index) {
                Role::InPlace
            } else {
                buffer.role
            },
            initial: self.checks[index].initial.clone(),
            poisoned: data.init.is_none(),
            golden: data.golden.as_ref().filter(|_| wants_golden(index)).map(|golden| golden.bytes().clone()),
        };
        Job {
            buffers: self.buffers().iter().zip(&self.goldens.buffers).enumerate().map(buffer).collect(),
            program: plan.program.clone(),
            timeout: self.goldens.resolved.timeout,
            mode,
        }
    }

    /// The plain job again from other poison, if an output needs that to show unwritten elements.
    pub fn second_poison_job(&self, plan: &Plan) -> Option<Job> {
        self.checks.iter().find(|check| check.second_poison.is_some())?;
        let mut job = self.job(plan, Mode::default());
        for (buffer, check) in job.buffers.iter_mut().zip(&self.checks) {
            buffer.initial = check.second_poison.as_ref().unwrap_or(&check.initial).clone();
        }
        Some(job)
    }
}

impl BufferCheck {
    fn new(buffer: &Buffer, data: &BufferData, scope: &Scope) -> Result<Self, Diagnostic> {
        let rules = buffer.parts.iter().zip(buffer.layout.parts());
        let parts: Vec<_> = rules.map(|(rule, (_, _, shape))| evaluate(rule, shape, scope)).try_collect()?;
        let expectation = data.golden.clone().map(|golden| Expectation {
            golden,
            parts: parts.clone(),
            unordered: buffer.unordered,
        });
        let initial = match &data.init {
            Some(init) => Some(Contents::Bytes(init.bytes().clone())),
            None => expectation.as_ref().and_then(Expectation::poison),
        };
        let (initial, second_poison) = match initial {
            Some(initial) => (initial, None),
            None => {
                let [first, second] = compare::blind_poisons(&buffer.layout);
                (first, Some(second).filter(|_| buffer.role == Role::Output))
            }
        };
        Ok(Self { expectation, parts, initial, second_poison })
    }
}

fn evaluate(rule: &PartRule, shape: Vec<usize>, scope: &Scope) -> Result<PartExpectation, Diagnostic> {
    let tolerance = rule.tolerance.as_ref().map(|spec| spec.evaluate(scope, &shape)).transpose()?;
    let mask = match rule.mask.as_ref().map(|mask| scope.broadcast(mask, Dtype::Bool, &shape)).transpose()? {
        Some(scalar) if scalar.shape() != shape => {
            Some(filled(Layout { element: Dtype::Bool.into(), shape }, scalar.bytes()[0]))
        }
        mask => mask,
    };
    Ok(PartExpectation { tolerance: tolerance.unwrap_or_default(), mask })
}

pub(super) fn filled(layout: Layout, byte: u8) -> Tensor {
    tensor_of(layout, &Contents::Repeated(vec![byte]))
}

/// The size of a variant's buffers.
pub(super) fn byte_len(goldens: &Goldens) -> u64 {
    goldens.resolved.buffers.iter().map(|buffer| buffer.layout.byte_len() as u64).sum()
}

pub(super) fn tensor_of(layout: Layout, contents: &Contents) -> Tensor {
    let bytes = contents.to_bytes(layout.byte_len());
    Tensor::new(layout, bytes).expect("contents are made for their buffer's layout")
}
