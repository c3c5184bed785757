//! A run's buffers on the device, and the commands that use them.

use std::num::NonZeroU64;

use itertools::Itertools;
use wgpu::{Buffer, BufferUsages, CommandEncoder, ComputePass};

use super::gpu::Gpu;
use super::interface::{Space, Variable};
use super::padding::{self, Usage};
use super::run::{Dispatch, Resource, Run};
use super::transfer::Upload;
use crate::array::Contents;
use crate::finding_kind::FindingKind;
use crate::runner::Fault;

/// A run that the device can take: its limits are checked and its pipelines compiled.
pub struct Ready<'a> {
    pub run: Run<'a>,
    pub usages: Vec<Usage>,
}

/// Every buffer is an allocation of its own, so the device's bounds checks keep one run out of another's.
pub struct Resources<'a> {
    pub ready: &'a Ready<'a>,
    /// `None` for those of the job's buffers that are never bound.
    pub buffers: Vec<Option<Buffer>>,
    pub extras: Vec<Buffer>,
    /// All of the run's parameter values, which kernels can only read.
    values: Buffer,
    /// For each dispatch, by group number.
    bind_groups: Vec<Vec<Option<wgpu::BindGroup>>>,
}

impl Gpu {
    pub(super) fn prepare<'a>(&self, mut run: Run<'a>) -> Result<Ready<'a>, Fault> {
        let usages = padding::usages(&run, &self.support)?;
        for dispatch in &mut run.dispatches {
            padding::hide(dispatch, &run.job.buffers)?;
            self.pipeline(&dispatch.shader)?;
        }
        Ok(Ready { run, usages })
    }

    /// Creates the runs' buffers and starts to fill them.
    pub(super) fn allocate<'a>(&self, runs: &[&'a Ready<'a>]) -> Result<Vec<Resources<'a>>, Fault> {
        let limits = &self.support.limits;
        let alignment =
            limits.min_uniform_buffer_offset_alignment.max(limits.min_storage_buffer_offset_alignment);
        let mut values = Vec::new();
        let mut offsets = Vec::new();
        for (_, resource) in
            runs.iter().flat_map(|ready| &ready.run.dispatches).flat_map(|dispatch| &dispatch.bindings)
        {
            offsets.push(values.len() as u64);
            if let Resource::Values(bytes) = resource {
                values.extend(bytes);
                values.resize(values.len().next_multiple_of(alignment as usize), 0);
            }
        }
        let usage =
            BufferUsages::STORAGE | BufferUsages::UNIFORM | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        let values_buffer = self.create_buffer(values.len().max(4), usage);
        let mut offsets = &offsets[..];
        let mut all = Vec::with_capacity(runs.len());
        for ready in runs {
            let Ready { run, usages } = ready;
            let buffers = run.job.buffers.iter().zip(usages).map(|(buffer, used)| {
                used.bound.then(|| self.create_buffer(buffer.layout.byte_len() + used.padding.len(), usage))
            });
            let extras = run.extras.iter().map(|extra| self.create_buffer(extra.size as usize, usage));
            let (buffers, extras, values) = (buffers.collect(), extras.collect(), values_buffer.clone());
            let mut resources = Resources { ready, buffers, extras, values, bind_groups: Vec::new() };
            for dispatch in &run.dispatches {
                let own = offsets.split_off(..dispatch.bindings.len()).unwrap_or_default();
                let groups =
                    if dispatch.is_empty() { Vec::new() } else { resources.bind(self, dispatch, own)? };
                resources.bind_groups.push(groups);
            }
            all.push(resources);
        }

        let mut own = vec![(&values_buffer, values.len(), Contents::Bytes(values.into()))];
        for resources in &all {
            let heads = resources.extras.iter().zip(&resources.ready.run.extras);
            own.extend(heads.map(|(buffer, extra)| {
                (buffer, extra.head.len() * 4, Contents::Bytes(extra.head.clone().into()))
            }));
        }
        let own =
            own.iter().map(|(buffer, len, contents)| Upload { buffer, contents, len: *len, padding: &[] });
        self.upload(
            &own.chain(all.iter().flat_map(|resources| resources.uploads(|_| true))).collect::<Vec<_>>(),
        )?;
        Ok(all)
    }
}

impl Resources<'_> {
    /// The initial contents of the job's buffers whose usage is `wanted`.
    pub fn uploads(&self, wanted: fn(&Usage) -> bool) -> impl Iterator<Item = Upload<'_>> {
        let all = itertools::izip!(&self.buffers, &self.ready.run.job.buffers, &self.ready.usages);
        all.filter(move |(_, _, usage)| wanted(usage)).filter_map(|(on_device, buffer, usage)| {
            let (contents, len) = (&buffer.initial, buffer.layout.byte_len());
            Some(Upload { buffer: on_device.as_ref()?, contents, len, padding: &usage.padding })
        })
    }

    /// `offsets` has, for each of the dispatch's bindings, the place of any values.
    fn bind(
        &self,
        gpu: &Gpu,
        dispatch: &Dispatch,
        offsets: &[u64],
    ) -> Result<Vec<Option<wgpu::BindGroup>>, Fault> {
        let mut groups = Vec::new();
        for (group, layout) in gpu.pipeline(&dispatch.shader)?.layouts.iter().enumerate() {
            let mut entries = Vec::new();
            for variable in dispatch.shader.variables.iter().unique_by(|variable| variable.slot) {
                let Some(slot) = variable.slot.filter(|slot| slot.group as usize == group) else { continue };
                let unbound =
                    || Fault::new(FindingKind::Binding, format!("nothing is bound to `{}`", variable.name()));
                let position =
                    dispatch.bindings.iter().position(|(bound, _)| *bound == slot).ok_or_else(unbound)?;
                let binding = self
                    .locate(variable, &dispatch.bindings[position].1, offsets[position])
                    .ok_or_else(unbound)?;
                gpu.support.check_binding(
                    variable,
                    variable.name(),
                    binding.size.map_or(0, NonZeroU64::get),
                )?;
                entries.push(wgpu::BindGroupEntry {
                    binding: slot.binding,
                    resource: wgpu::BindingResource::Buffer(binding),
                });
            }
            groups.push(layout.as_ref().map(|layout| {
                gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
                    label: None,
                    layout,
                    entries: &entries,
                })
            }));
        }
        Ok(groups)
    }

    fn locate(
        &self,
        variable: &Variable,
        resource: &Resource,
        offset: u64,
    ) -> Option<wgpu::BufferBinding<'_>> {
        let (buffer, offset, size) = match resource {
            Resource::Buffer(index) => {
                let size = padding::binding_size(&self.ready.run.job.buffers[*index], variable);
                (self.buffers[*index].as_ref()?, 0, size as u64)
            }
            Resource::Values(bytes) => (&self.values, offset, bytes.len() as u64),
            Resource::Extra(index) => (self.extras.get(*index)?, 0, self.extras[*index].size()),
        };
        Some(wgpu::BufferBinding { buffer, offset, size: NonZeroU64::new(size) })
    }

    /// Records the `index`th dispatch. `pass` is opened if need be, and closed to clear a buffer.
    pub fn record(
        &self,
        gpu: &Gpu,
        index: usize,
        encoder: &mut CommandEncoder,
        pass: &mut Option<ComputePass<'static>>,
    ) -> Result<(), Fault> {
        let run = &self.ready.run;
        let dispatch = &run.dispatches[index];
        for &extra in &dispatch.clear {
            *pass = None;
            encoder.clear_buffer(&self.extras[extra], run.extras[extra].head.len() as u64 * 4, None);
        }
        if dispatch.is_empty() {
            return Ok(());
        }
        let pass =
            pass.get_or_insert_with(|| encoder.begin_compute_pass(&Default::default()).forget_lifetime());
        pass.set_pipeline(&gpu.pipeline(&dispatch.shader)?.pipeline);
        for (group, bind_group) in self.bind_groups[index].iter().enumerate() {
            pass.set_bind_group(group as u32, bind_group.as_ref(), &[]);
        }
        // A rewritten shader may have lost its use of them.
        if dispatch.shader.variables.iter().any(|variable| variable.space == Space::Immediate) {
            pass.set_immediates(0, &dispatch.immediates);
        }
        let [x, y, z] = dispatch.groups;
        pass.dispatch_workgroups(x, y, z);
        Ok(())
    }
}
