//! A kernel specialised for one entry point and one set of override values: what a pipeline is made from.

use std::sync::{Arc, OnceLock};

use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};

use super::cache::Cache;
use super::interface::{self, Scalar, Space, Type, Variable};
use super::pipeline::Pipeline;
use super::source::SourceMap;
use super::{lengths, loop_cap};
use crate::array::Dtype;
use crate::runner::Fault;

/// Launches that hold the same `Arc<Shader>` share one pipeline, across jobs and batches.
pub struct Shader {
    pub map: Arc<SourceMap>,
    pub code: Code,
    pub entry: String,
    pub workgroup_size: [u32; 3],
    /// The storage, uniform and immediate variables that the entry point uses.
    pub variables: Vec<Variable>,
    pub(super) pipeline: OnceLock<Result<Pipeline, Fault>>,
    /// The optional feature that it needs and the device lacks.
    pub(super) missing_feature: OnceLock<Option<String>>,
    loops: OnceLock<Vec<naga::Span>>,
    adapted: Cache<Adaptation, Result<Arc<Shader>, Fault>>,
}

#[allow(clippy::large_enum_variant)]
#[derive(Clone)]
pub enum Code {
    /// Valid, with no overrides left and with the chosen entry point as its only one.
    Naga { module: naga::Module, info: ModuleInfo },
    /// SPIR-V that goes to the driver as it is. If naga's IR was wanted, `reason` says why there is none.
    Passthrough { words: Vec<u32>, workgroup_bytes: u64, reason: String },
}

/// The changes that the runner makes to a shader so that its result can be trusted.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Adaptation {
    /// Takes the given number of padding elements off each array's length.
    Lengths(Vec<(naga::ResourceBinding, u32)>),
    LoopCap(loop_cap::Watch),
}

impl Shader {
    pub(super) fn new(
        map: &Arc<SourceMap>,
        code: Code,
        entry: String,
        workgroup_size: [u32; 3],
        variables: Vec<Variable>,
    ) -> Arc<Self> {
        Arc::new(Self {
            map: map.clone(),
            code,
            entry,
            workgroup_size,
            variables,
            pipeline: OnceLock::new(),
            missing_feature: OnceLock::new(),
            loops: OnceLock::new(),
            adapted: Cache::default(),
        })
    }

    /// `module` has one entry point and no overrides left, and its spans belong to `map`.
    pub fn from_module(map: &Arc<SourceMap>, module: naga::Module) -> Result<Arc<Self>, Fault> {
        let info = Validator::new(ValidationFlags::all(), Capabilities::all())
            .validate_resolved_overrides(&module)
            .map_err(|error| map.invalid(&error))?;
        let variables = interface::used_variables(&module, info.get_entry_point(0), map)?;
        let naga::EntryPoint { name, workgroup_size, .. } = &module.entry_points[0];
        let (entry, workgroup_size) = (name.clone(), *workgroup_size);
        Ok(Self::new(map, Code::Naga { module, info }, entry, workgroup_size, variables))
    }

    /// This shader with a changed copy of its module. Keep the result to keep its pipeline.
    pub fn rewritten(&self, module: naga::Module) -> Result<Arc<Self>, Fault> {
        Self::from_module(&self.map, module)
    }

    /// This passthrough shader with other words, which may use two more in a storage buffer at `added`.
    pub(super) fn with_words(&self, new: Vec<u32>, added: Option<naga::ResourceBinding>) -> Arc<Self> {
        let mut code = self.code.clone();
        if let Code::Passthrough { words, .. } = &mut code {
            *words = new;
        }
        let added = added.map(|slot| Variable {
            names: vec!["goldbin_loops".into()],
            space: Space::Storage { writable: true },
            slot: Some(slot),
            ty: Type::Vector(Scalar { dtype: Dtype::U32, atomic: false }, 2),
            span: naga::Span::UNDEFINED,
            measured: false,
        });
        let variables = self.variables.iter().cloned().chain(added).collect();
        Self::new(&self.map, code, self.entry.clone(), self.workgroup_size, variables)
    }

    pub(super) fn loops(&self) -> &[naga::Span] {
        self.loops.get_or_init(|| loop_cap::find_loops(&self.code))
    }

    pub(super) fn adapted(&self, adaptation: Adaptation) -> Result<Arc<Self>, Fault> {
        self.adapted.get(adaptation.clone(), || match adaptation {
            Adaptation::Lengths(excess) => lengths::shorten(self, &excess),
            Adaptation::LoopCap(watch) => loop_cap::instrument(self, watch),
        })
    }

    pub fn immediate_size(&self) -> u32 {
        let immediates = self.variables.iter().find(|variable| variable.slot.is_none());
        immediates
            .map_or(0, |variable| u32::try_from(variable.ty.size().next_multiple_of(4)).unwrap_or(u32::MAX))
    }

    /// A place for one more variable.
    pub fn free_slot(&self) -> naga::ResourceBinding {
        let mut slot = naga::ResourceBinding { group: 0, binding: 0 };
        while self.variables.iter().any(|variable| variable.slot == Some(slot)) {
            slot.binding += 1;
        }
        slot
    }
}
