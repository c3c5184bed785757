//! Compiles a shader for the device, with a layout made from its variables.

use std::borrow::Cow;
use std::panic::{self, AssertUnwindSafe};

use itertools::Itertools;

use super::gpu::Gpu;
use super::interface::Space;
use super::shader::{Code, Shader};
use super::spirv;
use crate::finding_kind::FindingKind;
use crate::runner::{Fault, worker};

pub struct Pipeline {
    pub pipeline: wgpu::ComputePipeline,
    /// By group number; `None` for a group that has no variable.
    pub layouts: Vec<Option<wgpu::BindGroupLayout>>,
}

impl Gpu {
    /// Compiles `shader` the first time that it is asked for.
    pub(super) fn pipeline<'a>(&self, shader: &'a Shader) -> Result<&'a Pipeline, Fault> {
        let compiled = shader.pipeline.get_or_init(|| {
            self.support.check_shader(shader)?;
            self.catch(FindingKind::Compile, || self.compile_or_explain(shader))
                .map_err(|fault| shader.map.fault(fault.kind, naga::Span::UNDEFINED, fault.message))
        });
        compiled.as_ref().map_err(Fault::clone)
    }

    /// naga's back ends panic on some valid shaders.
    fn compile_or_explain(&self, shader: &Shader) -> Result<Pipeline, Fault> {
        panic::catch_unwind(AssertUnwindSafe(|| self.compile(shader))).map_err(|payload| {
            let cause = worker::panic_message(&*payload);
            let mut message = format!("naga, which translates shaders for wgpu, failed on this one: {cause}");
            if cause.contains("is not cached") {
                message +=
                    "\nhelp: it cannot pass a pointer to an element, as in `f(&a[i])`; pass `&a` and `i`";
            }
            Fault::new(FindingKind::Compile, message)
        })
    }

    fn compile(&self, shader: &Shader) -> Pipeline {
        let groups = shader.variables.iter().filter_map(|variable| Some(variable.slot?.group + 1)).max();
        let layouts: Vec<_> =
            (0..groups.unwrap_or(0)).map(|group| self.group_layout(shader, group)).collect();
        let layout = self.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &layouts.iter().map(Option::as_ref).collect::<Vec<_>>(),
            immediate_size: shader.immediate_size(),
        });
        let pipeline = self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: Some(&layout),
            module: &self.module(shader),
            entry_point: Some(&shader.entry),
            compilation_options: Default::default(),
            cache: None,
        });
        Pipeline { pipeline, layouts }
    }

    fn group_layout(&self, shader: &Shader, group: u32) -> Option<wgpu::BindGroupLayout> {
        let entries = shader.variables.iter().filter_map(|variable| {
            let slot = variable.slot.filter(|slot| slot.group == group)?;
            let ty = match variable.space {
                Space::Storage { writable } => wgpu::BufferBindingType::Storage { read_only: !writable },
                Space::Uniform | Space::Immediate => wgpu::BufferBindingType::Uniform,
            };
            Some(wgpu::BindGroupLayoutEntry {
                binding: slot.binding,
                visibility: wgpu::ShaderStages::COMPUTE,
                ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None },
                count: None,
            })
        });
        let entries = entries.unique_by(|entry| entry.binding).collect_vec();
        let descriptor = wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries };
        (!entries.is_empty()).then(|| self.device.create_bind_group_layout(&descriptor))
    }

    #[allow(unsafe_code)]
    fn module(&self, shader: &Shader) -> wgpu::ShaderModule {
        let words = match &shader.code {
            Code::Naga { module, .. } => {
                let source = wgpu::ShaderSource::Naga(Cow::Owned(module.clone()));
                return self
                    .device
                    .create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
            }
            Code::Passthrough { words, .. } => spirv::renumber_bindings(words, &shader.variables),
        };
        let entry = wgpu::PassthroughShaderEntryPoint {
            name: Cow::Borrowed(&shader.entry),
            workgroup_size: shader.workgroup_size.into(),
        };
        let descriptor = wgpu::ShaderModuleDescriptorPassthrough {
            entry_points: Cow::Owned(vec![entry]),
            spirv: Some(Cow::Owned(words)),
            ..Default::default()
        };
        // SAFETY: the driver trusts this code, which is the user's own. The layout comes from reflecting it,
        // and it runs in the worker process, whose crash is reported as the kernel's.
        unsafe { self.device.create_shader_module_passthrough(descriptor) }
    }
}
