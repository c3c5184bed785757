//! Keeps compiled kernels loaded from job to job, and compiles those of a batch in parallel.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use super::Stop;
use super::compile::{Compiled, Compiler, Files, Key, Unit, signature};
use super::driver::{self, Code, Function, Module};

/// Bounds the device memory that code takes in a long run.
const MOST_KEPT: usize = 1024;

pub struct Modules {
    compiler: Compiler,
    kept: HashMap<Key, Arc<Kept>>,
    /// The units of the current batch.
    current: HashMap<Unit, Result<Arc<Kept>, Stop>>,
}

struct Kept {
    compiled: Compiled,
    /// Set at the first use, unless the module has state.
    functions: std::sync::OnceLock<Vec<Arc<Function>>>,
}

impl Modules {
    pub fn new(compiler: Compiler) -> Self {
        Self { compiler, kept: HashMap::new(), current: HashMap::new() }
    }

    /// Makes `units` ready for [`Modules::functions`]. Their files are read afresh, so edits are seen.
    pub fn begin_batch(&mut self, units: impl Iterator<Item = Unit>) {
        if self.kept.len() > MOST_KEPT {
            self.kept.clear();
        }
        let files = Files::default();
        let compile = |unit: Unit| {
            let key = self.compiler.key(&unit, &files);
            let kept = key.and_then(|key| self.kept.get(&key).cloned()).map_or_else(
                || {
                    let compiled = self.compiler.compile(&unit, key, &files)?;
                    Ok(Arc::new(Kept { compiled, functions: Default::default() }))
                },
                Ok,
            );
            (unit, key, kept)
        };
        let compiled: Vec<_> = units.unique().collect_vec().into_par_iter().map(compile).collect();
        self.current.clear();
        for (unit, key, kept) in compiled {
            self.kept.extend(key.zip(kept.as_ref().ok().filter(|kept| kept.compiled.may_be_kept).cloned()));
            self.current.insert(unit, kept);
        }
    }

    /// A function for each of the unit's entries, with `__device__` variables at their initial values.
    pub fn functions(&self, unit: &Unit) -> Result<Vec<Arc<Function>>, Stop> {
        let kept = self.current[unit].as_ref().map_err(Stop::clone)?;
        if let Some(functions) = kept.functions.get() {
            return Ok(functions.clone());
        }
        let functions = self.load(unit, &kept.compiled)?;
        if !kept.compiled.has_state {
            let _ = kept.functions.set(functions.clone());
        }
        Ok(functions)
    }

    pub fn has_shared_memory(&self, unit: &Unit) -> bool {
        self.current[unit].as_ref().is_ok_and(|kept| kept.compiled.has_shared_memory)
    }

    fn load(&self, unit: &Unit, compiled: &Compiled) -> Result<Vec<Arc<Function>>, Stop> {
        let module = Module::load(&compiled.image).map_err(|(error, log)| match error.0 {
            Code::CUDA_ERROR_NO_BINARY_FOR_GPU => {
                Stop::Skip("the kernel is compiled for another GPU architecture".into())
            }
            Code::CUDA_ERROR_OUT_OF_MEMORY => error.into(),
            _ if log.trim().is_empty() => self.compiler.rejected(unit, &driver::describe(error)).into(),
            _ => self.compiler.rejected(unit, &log).into(),
        })?;
        let entries = match &compiled.entries {
            Some(entries) => entries.clone(),
            None => {
                let reason = "checking the arguments of a .cubin needs a driver for CUDA 12.4 or later";
                let present = module.entries()?.ok_or_else(|| Stop::Skip(reason.into()))?;
                let chosen =
                    unit.entries.iter().map(|entry| signature::choose(entry.as_deref(), &present).cloned());
                chosen.collect::<Result<_, _>>()?
            }
        };
        entries.into_iter().map(|entry| Ok(Arc::new(module.function(entry)?))).collect()
    }
}
