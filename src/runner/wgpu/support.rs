//! What a device can do, held against what a shader, a grid or a buffer needs.

use naga::valid::{Capabilities, ValidationFlags, Validator};
use wgpu::Features;

use super::interface::{Space, Variable};
use super::shader::{Code, Shader};
use super::spirv;
use crate::finding_kind::FindingKind;
use crate::runner::Fault;

/// The optional features that a compute shader can need: naga's name, wgpu's, and what users know them as.
pub const OPTIONAL: [(Capabilities, Features, &str); 12] = [
    (Capabilities::SHADER_FLOAT16, Features::SHADER_F16, "f16"),
    (Capabilities::FLOAT64, Features::SHADER_F64, "f64"),
    (Capabilities::SHADER_INT16, Features::SHADER_I16, "16-bit integers"),
    (Capabilities::SHADER_INT64, Features::SHADER_INT64, "64-bit integers"),
    (
        Capabilities::SHADER_INT64_ATOMIC_MIN_MAX,
        Features::SHADER_INT64_ATOMIC_MIN_MAX,
        "64-bit atomic min and max",
    ),
    (Capabilities::SHADER_INT64_ATOMIC_ALL_OPS, Features::SHADER_INT64_ATOMIC_ALL_OPS, "64-bit atomics"),
    (Capabilities::SHADER_FLOAT32_ATOMIC, Features::SHADER_FLOAT32_ATOMIC, "float atomics"),
    (Capabilities::SUBGROUP, Features::SUBGROUP, "subgroups"),
    (Capabilities::SUBGROUP_BARRIER, Features::SUBGROUP_BARRIER, "subgroup barriers"),
    (Capabilities::IMMEDIATES, Features::IMMEDIATES, "immediates"),
    (Capabilities::MEMORY_DECORATION_COHERENT, Features::MEMORY_DECORATION_COHERENT, "coherent memory"),
    (Capabilities::MEMORY_DECORATION_VOLATILE, Features::MEMORY_DECORATION_VOLATILE, "volatile memory"),
];

/// Those that wgpu offers only as experiments or for debugging, and goldbin therefore never turns on.
const NOT_ENABLED: [(Capabilities, Features, &str); 2] = [
    (Capabilities::COOPERATIVE_MATRIX, Features::EXPERIMENTAL_COOPERATIVE_MATRIX, "cooperative matrices"),
    (Capabilities::DEBUG_PRINTF, Features::DEBUG_PRINTF, "debugPrintf"),
];

pub struct Support {
    pub features: Features,
    pub limits: wgpu::Limits,
    pub backend: wgpu::Backend,
}

impl Support {
    pub fn takes_spirv(&self) -> bool {
        self.backend == wgpu::Backend::Vulkan && self.features.contains(Features::PASSTHROUGH_SHADERS)
    }

    /// Why `shader` must be skipped on this device.
    pub fn missing_feature(&self, shader: &Shader) -> Option<String> {
        shader.missing_feature.get_or_init(|| self.find_missing_feature(shader)).clone()
    }

    fn find_missing_feature(&self, shader: &Shader) -> Option<String> {
        let lacking =
            OPTIONAL.iter().chain(&NOT_ENABLED).filter(|(_, feature, _)| !self.features.contains(*feature));
        let needs = |capabilities: Capabilities| match &shader.code {
            Code::Naga { module, .. } => Validator::new(ValidationFlags::all(), !capabilities)
                .validate_resolved_overrides(module)
                .is_err(),
            Code::Passthrough { words, .. } => spirv::capabilities(words).intersects(capabilities),
        };
        if let Code::Passthrough { reason, .. } = &shader.code
            && !self.takes_spirv()
        {
            return Some(format!("needs Vulkan, since naga cannot translate this SPIR-V: {reason}"));
        }
        if !needs(lacking.clone().map(|row| row.0).collect()) {
            return None;
        }
        let named = lacking.filter(|row| needs(row.0)).map(|(_, feature, name)| {
            format!("{name} ({})", itertools::join(feature.iter_names().map(|(flag, _)| flag), ", "))
        });
        let named = itertools::join(named, " and ");
        Some(format!(
            "the device lacks {}",
            if named.is_empty() { "a feature of the kernel" } else { &named }
        ))
    }

    pub fn check_grid(&self, groups: [u64; 3]) -> Result<[u32; 3], Fault> {
        if groups.contains(&0) {
            return Ok([0; 3]);
        }
        let most = self.limits.max_compute_workgroups_per_dimension;
        for (count, axis) in groups.into_iter().zip(["x", "y", "z"]) {
            within(count, most.into(), || format!("the grid has {count} workgroups along {axis}"))
                .map_err(|fault| helped(fault, "spread the grid over more axes, or loop in the kernel"))?;
        }
        Ok(groups.map(|count| count as u32))
    }

    /// `bytes` are to be bound to `variable`.
    pub fn check_binding(&self, variable: &Variable, name: &str, bytes: u64) -> Result<(), Fault> {
        let (kind, most) = match variable.space {
            Space::Uniform => ("uniform", self.limits.max_uniform_buffer_binding_size),
            _ => ("storage", self.limits.max_storage_buffer_binding_size),
        };
        let most = most.min(self.limits.max_buffer_size);
        within(bytes, most, || format!("`{name}` takes {bytes} bytes in one {kind} binding"))
    }

    pub fn check_shader(&self, shader: &Shader) -> Result<(), Fault> {
        let limits = &self.limits;
        let [x, y, z] = shader.workgroup_size.map(u64::from);
        let variables = || shader.variables.iter();
        let slots = || variables().filter_map(|variable| variable.slot);
        let storage = variables().filter(|variable| matches!(variable.space, Space::Storage { .. })).count();
        let uniform = variables().filter(|variable| variable.space == Space::Uniform).count();
        let groups = slots().map(|slot| u64::from(slot.group) + 1).max().unwrap_or(0);
        let needs = [
            (x, limits.max_compute_workgroup_size_x, "invocations along a workgroup's x"),
            (y, limits.max_compute_workgroup_size_y, "invocations along a workgroup's y"),
            (z, limits.max_compute_workgroup_size_z, "invocations along a workgroup's z"),
            (
                (x * y).saturating_mul(z),
                limits.max_compute_invocations_per_workgroup,
                "invocations in a workgroup",
            ),
            (workgroup_bytes(shader), limits.max_compute_workgroup_storage_size, "bytes of workgroup memory"),
            (storage as u64, limits.max_storage_buffers_per_shader_stage, "storage buffers"),
            (uniform as u64, limits.max_uniform_buffers_per_shader_stage, "uniform buffers"),
            (groups, limits.max_bind_groups, "bind groups"),
            (shader.immediate_size().into(), limits.max_immediate_size, "bytes of immediates"),
        ];
        needs.into_iter().try_for_each(|(needed, most, what)| {
            within(needed, most.into(), || format!("{} needs {needed} {what}", shader.map.path.display()))
        })
    }
}

/// As WebGPU counts it: each variable is rounded up to 16 bytes.
fn workgroup_bytes(shader: &Shader) -> u64 {
    let (module, info) = match &shader.code {
        Code::Naga { module, info } => (module, info),
        Code::Passthrough { workgroup_bytes, .. } => return *workgroup_bytes,
    };
    let globals = module.global_variables.iter();
    globals
        .filter(|(handle, global)| {
            global.space == naga::AddressSpace::WorkGroup && !info.get_entry_point(0)[*handle].is_empty()
        })
        .map(|(_, global)| module.types[global.ty].inner.try_size(module.to_ctx()).unwrap_or(u32::MAX))
        .map(|size| u64::from(size).next_multiple_of(16))
        .sum()
}

fn within(needed: u64, most: u64, describe: impl FnOnce() -> String) -> Result<(), Fault> {
    if needed <= most {
        return Ok(());
    }
    Err(Fault::new(FindingKind::DeviceLimit, format!("{}, and the device allows {most}", describe())))
}

fn helped(fault: Fault, help: &str) -> Fault {
    Fault { message: format!("{}\nhelp: {help}", fault.message), ..fault }
}
