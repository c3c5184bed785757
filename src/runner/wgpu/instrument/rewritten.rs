//! Rewrites a shader as a job's mode asks, once for all the jobs that ask for the same.

use std::sync::Arc;

use itertools::Itertools;
use naga::ResourceBinding;

use super::ir::{Ir, RewriteError};
use super::sanitize::{self, Checks, Request, Watch};
use crate::runner::Job;
use crate::runner::wgpu::cache;
use crate::runner::wgpu::gpu::Gpu;
use crate::runner::wgpu::mutate::{self, Mutation, Planted, Planting};
use crate::runner::wgpu::run::Dispatch;
use crate::runner::wgpu::shader::{Code, Shader};

#[derive(Default)]
pub struct Cache(cache::Cache<Key, Arc<Rewritten>>);

#[derive(PartialEq, Eq, Hash)]
struct Key {
    /// The address of the original shader, which the value keeps alive.
    shader: usize,
    /// Present if it is sanitized.
    watches: Option<Vec<Watch>>,
    /// Present if it is mutated.
    planting: Option<Planting>,
}

/// A shader with as much of what was asked for as could be done.
pub(super) struct Rewritten {
    pub shader: Arc<Shader>,
    pub slots: Slots,
    /// Where the kernel's storage variables are bound, in the sanitizer's order.
    pub storage: Vec<ResourceBinding>,
    pub planted: Option<Planted>,
    pub checks: Option<Checks>,
    pub notes: Vec<String>,
    _original: Arc<Shader>,
}

/// Bindings that the kernel leaves free.
#[derive(Clone, Copy)]
pub(super) struct Slots {
    pub job: ResourceBinding,
    pub switches: ResourceBinding,
    pub header: ResourceBinding,
    pub shadow: ResourceBinding,
}

fn ir_of(shader: &Shader) -> Result<Ir<'_>, RewriteError> {
    match &shader.code {
        Code::Naga { module, info } => Ok(Ir { module, info, map: &shader.map }),
        Code::Passthrough { reason, .. } => Err(RewriteError::Unreadable(reason.clone())),
    }
}

impl Cache {
    pub(super) fn rewrite(&self, gpu: &Gpu, job: &Job, dispatch: &Dispatch) -> Arc<Rewritten> {
        let original = &dispatch.shader;
        let storage = ir_of(original).into_iter().flat_map(sanitize::storage_variables);
        let (storage, watches): (Vec<_>, Vec<_>) = storage
            .map(|(_, slot, is_written)| {
                let first_writes = dispatch.buffer(slot).is_some_and(|buffer| job.buffers[buffer].poisoned);
                (slot, Watch { races: is_written, first_writes })
            })
            .unzip();
        let planting = job.mode.mutation.as_ref().map(Mutation::planting);
        let watches = job.mode.sanitize.then_some(watches);
        let key = Key {
            shader: Arc::as_ptr(original).addr(),
            watches: watches.clone(),
            planting: planting.cloned(),
        };
        self.0.get(key, || {
            let mut rewritten = Rewritten {
                shader: original.clone(),
                slots: Slots::beside(original),
                storage,
                planted: None,
                checks: None,
                notes: Vec::new(),
                _original: original.clone(),
            };
            let path = original.map.path.display();
            if let Some(Err(cause)) = planting.map(|planting| rewritten.mutate(gpu, planting)) {
                rewritten.notes.push(format!("not mutated: {path}: {cause}"));
            }
            if let Some(Err(cause)) = watches.map(|watches| rewritten.sanitize(gpu, &watches)) {
                rewritten.notes.push(format!("not sanitized: {path}: {cause}"));
            }
            Arc::new(rewritten)
        })
    }
}

impl Rewritten {
    fn mutate(&mut self, gpu: &Gpu, planting: &Planting) -> Result<(), RewriteError> {
        let (module, planted) =
            mutate::plant(ir_of(&self.shader)?, planting, self.slots.switches, self.slots.job)?;
        self.adopt(gpu, module)?;
        self.planted = Some(planted);
        Ok(())
    }

    fn sanitize(&mut self, gpu: &Gpu, watches: &[Watch]) -> Result<(), RewriteError> {
        let Slots { job, header, shadow, .. } = self.slots;
        let plain_accesses = self.planted.as_ref().map_or(&[][..], |planted| &planted.plain_accesses);
        let request = Request { watches, plain_accesses, header, shadow, job };
        let (module, checks) = sanitize::sanitize(ir_of(&self.shader)?, &request)?;
        self.adopt(gpu, module)?;
        self.checks = Some(checks);
        Ok(())
    }

    fn adopt(&mut self, gpu: &Gpu, module: naga::Module) -> Result<(), RewriteError> {
        let shader = self.shader.rewritten(module).map_err(|fault| RewriteError::Invalid(fault.message))?;
        gpu.support.check_shader(&shader).map_err(|fault| RewriteError::PastLimit(fault.message))?;
        self.shader = shader;
        Ok(())
    }
}

impl Slots {
    fn beside(shader: &Shader) -> Self {
        let all = (0..).map(|binding| ResourceBinding { group: 0, binding });
        let mut free =
            all.filter(|slot| shader.variables.iter().all(|variable| variable.slot != Some(*slot)));
        let [job, switches, header, shadow] = free.next_array().expect("the range has no end");
        Self { job, switches, header, shadow }
    }
}
