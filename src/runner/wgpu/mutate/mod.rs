//! Plants one fault at a time in a shader.
//!
//! Compiling costs far more than a small run does, so many faults go into one pipeline, each behind a switch
//! that a uniform sets. A mutant is known by its edit of the source, which makes it the same one in every
//! variant and step, whatever their preludes and overrides.

mod change;
mod edit;
mod expressions;
mod plant;
mod statements;

use std::sync::Arc;

use naga::{AtomicFunction, Module, ResourceBinding, Statement};
use serde::{Deserialize, Serialize};

use super::instrument::ir::{self, Ir, RewriteError};
use crate::diagnostic::Location;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Mutation {
    /// Run the kernel as it is, and return a [`Survey`].
    Survey,
    Plant {
        /// Jobs that plant the same mutants share a pipeline.
        planting: Planting,
        /// The one that is switched on.
        active: Option<MutantId>,
        /// From the variant's [`Survey`].
        loop_budget: u32,
    },
}

/// Which mutants a shader holds.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Planting {
    /// None. The shader records which ones the run reaches.
    Survey,
    Switched(Arc<[MutantId]>),
    /// One with no switch, so that the driver compiles what the edited source would give it.
    Permanent(MutantId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct MutantId(u64);

/// What one run of the unchanged kernels says about their mutants.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Survey {
    pub mutants: Vec<Mutant>,
    /// Those whose code ran. The others cannot change this variant's result.
    pub reached: Vec<MutantId>,
    /// How often one invocation of a mutant may go round one loop, all entries together.
    pub loop_budget: u32,
    /// A rough measure of the run's cost: invocations times loop iterations.
    pub work: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mutant {
    pub id: MutantId,
    pub kind: MutantKind,
    pub description: String,
    /// For SPIR-V, the line is 0 and the column is the instruction's byte offset.
    pub location: Location,
    /// The source's lines from `location.line` on, and what they become. SPIR-V has none.
    pub before: Vec<String>,
    pub after: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MutantKind {
    Operator,
    Bound,
    Index,
    Constant,
    Store,
    Barrier,
    Atomic,
    Branch,
}

/// The mutants in one rewritten shader.
#[derive(Debug, Default)]
pub struct Planted {
    /// A switch's number is its mutant's position here.
    pub mutants: Vec<Mutant>,
    /// Where a mutant loads and stores an atomic variable in place of an atomic operation.
    pub plain_accesses: Vec<naga::Span>,
    retries: bool,
}

/// The start of the job's buffer: the most iterations of any loop.
pub const RESULT_WORDS: u32 = 1;

pub fn plant(
    shader: Ir,
    planting: &Planting,
    header: ResourceBinding,
    job: ResourceBinding,
) -> Result<(Module, Planted), RewriteError> {
    let mut planter = plant::Planter::new(shader.map, planting);
    let module = ir::rewrite(shader, &mut planter)?;
    let has_barrier = shader.has_statement(|statement| {
        matches!(statement, Statement::ControlBarrier(_) | Statement::WorkGroupUniformLoad { .. })
    });
    let module = ir::link(module, &planter.hooks(has_barrier), &[("HEADER_AT", header), ("JOB_AT", job)])?;
    let retries = shader.has_statement(|statement| {
        matches!(statement, Statement::Atomic { fun: AtomicFunction::Exchange { .. }, .. })
    });
    Ok((module, Planted { retries, ..planter.planted }))
}

impl Mutation {
    pub fn planting(&self) -> &Planting {
        match self {
            Self::Survey => &Planting::Survey,
            Self::Plant { planting, .. } => planting,
        }
    }
}

impl Planting {
    fn concerns(&self, id: MutantId) -> bool {
        match self {
            Self::Survey => true,
            Self::Switched(planted) => planted.contains(&id),
            Self::Permanent(planted) => *planted == id,
        }
    }
}

impl Planted {
    /// How many words of the job's buffer a survey needs for this shader.
    pub fn reached_words(&self) -> u32 {
        self.mutants.len().div_ceil(32) as u32
    }

    /// The `Header` of `switches.wgsl`.
    pub fn header(&self, mutation: &Mutation, reached_at: u32) -> [u32; 4] {
        let (active, loop_budget) = match *mutation {
            Mutation::Survey => (None, u32::MAX),
            Mutation::Plant { active, loop_budget, .. } => (active, loop_budget),
        };
        let switch = self.mutants.iter().position(|mutant| Some(mutant.id) == active);
        [switch.map_or(u32::MAX, |switch| switch as u32), loop_budget, reached_at, 0]
    }
}

impl Survey {
    /// Adds one shader's mutants, given its bits and the most iterations that the job's loops took.
    pub fn add(&mut self, planted: &Planted, reached: &[u32], iterations: u32) {
        // Wide enough for a harmless mutant that loops more. Retries under contention vary from run to run.
        let slack = if planted.retries { 1 << 14 } else { 1 << 8 };
        self.loop_budget =
            self.loop_budget.max(iterations.saturating_mul(8).saturating_add(slack).min(u32::MAX - 1));
        self.mutants.extend_from_slice(&planted.mutants);
        let is_reached = |switch: usize| reached[switch / 32] >> (switch % 32) & 1 == 1;
        let switches = planted.mutants.iter().enumerate().filter(|(switch, _)| is_reached(*switch));
        self.reached.extend(switches.map(|(_, mutant)| mutant.id));
    }
}
