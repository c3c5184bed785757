//! Finds out-of-bounds, uninitialised and racing accesses by adding a check to each access of a shader.
//!
//! `pass` inserts the checks, `hooks` and the WGSL files define them, `memory` lays out their state for a job,
//! and `findings` words what they left there.

mod findings;
mod hooks;
mod memory;
mod pass;
mod path;
mod routes;
mod scalars;
mod variables;

use std::path::PathBuf;

use naga::{Barrier, Module, ResourceBinding, Scalar, Statement};

pub use self::memory::{SanitizedLaunch, ShadowMemory};
use self::variables::{Variable, Variables};
pub use self::variables::{Watch, storage_variables};
use super::ir::{self, Ir, RewriteError};
use crate::diagnostic::Span;
use crate::runner::wgpu::source::Language;

/// What is needed to set up a sanitized shader's runs and to read their results.
#[derive(Debug)]
pub struct Checks {
    /// The kernel's file, for findings that have no line.
    path: PathBuf,
    language: Language,
    variables: Variables,
    /// The accesses to variables that have shadow words, which name one by its position here.
    sites: Vec<Site>,
    probes: Vec<Probe>,
    group_size: [u32; 3],
    /// Which invocations a subgroup barrier orders depends on the device.
    has_subgroup_barrier: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Operation {
    Read,
    AtomicLoad,
    AtomicUpdate,
    AtomicStore,
    Write,
}

#[derive(Debug)]
struct Site {
    operation: Operation,
    span: Option<Span>,
    /// An index into the variables.
    variable: usize,
}

/// One thing that can go wrong. Each has a slot in the job's buffer, which the first invocation to see it fills.
#[derive(Debug)]
enum Probe {
    EpochsRanOut,
    Bounds(Subscript),
    Race {
        site: usize,
    },
    Unwritten {
        site: usize,
    },
    /// Not all of a workgroup reaches it together. `word` is its place among the workgroup's shadow words.
    Barrier {
        word: u32,
        span: Option<Span>,
    },
}

#[derive(Debug)]
struct Subscript {
    /// `None` where an element's address is passed to a function.
    operation: Option<Operation>,
    span: Option<Span>,
    name: String,
    /// What is indexed, such as `tile[row]`, if that is a part of the variable.
    part: Option<String>,
    variable: Option<usize>,
    index_type: Scalar,
}

/// How one launch's shader is to be sanitized.
pub struct Request<'a> {
    /// One for each of [`storage_variables`].
    pub watches: &'a [Watch],
    /// Where loads and stores of atomic variables are to count as plain ones.
    pub plain_accesses: &'a [naga::Span],
    pub header: ResourceBinding,
    pub shadow: ResourceBinding,
    pub job: ResourceBinding,
}

pub fn sanitize(shader: Ir, request: &Request) -> Result<(Module, Checks), RewriteError> {
    let mut checks = Checks {
        path: shader.map.path.clone(),
        language: shader.map.language,
        variables: Variables::of(shader, request.watches),
        sites: Vec::new(),
        probes: vec![Probe::EpochsRanOut],
        group_size: shader.module.entry_points[0].workgroup_size,
        has_subgroup_barrier: shader.has_statement(
            |statement| matches!(statement, Statement::ControlBarrier(flags) if is_for_subgroup(*flags)),
        ),
    };
    let module = ir::rewrite(shader, &mut pass::Sanitizer::new(shader, request, &mut checks))?;
    let slots = [("HEADER_AT", request.header), ("SHADOW_AT", request.shadow), ("JOB_AT", request.job)];
    Ok((ir::link(module, &hooks::text(&checks), &slots)?, checks))
}

fn is_for_subgroup(barrier: Barrier) -> bool {
    barrier.contains(Barrier::SUB_GROUP) && !barrier.contains(Barrier::WORK_GROUP)
}

impl Operation {
    fn reads(self) -> bool {
        self <= Self::AtomicUpdate
    }
}

impl Checks {
    /// Sites beyond what fits are still checked, but a race cannot name them as the other access.
    fn site_bits(&self) -> u32 {
        (self.sites.len() + 1).next_power_of_two().ilog2().min(8)
    }

    fn local_bits(&self) -> u32 {
        self.group_size.iter().product::<u32>().next_power_of_two().ilog2()
    }

    fn variable_of(&self, site: usize) -> &Variable {
        &self.variables.list[self.sites[site].variable]
    }
}
