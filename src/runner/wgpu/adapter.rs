//! Finds the machine's adapters and chooses one.

use std::path::Path;

use wgpu::{Adapter, Backends, DeviceType};

use crate::runner::{Device, DeviceKind, Unavailable};

const NONE_FOUND: &str = "no Vulkan, Metal, DX12 or OpenGL device can run compute shaders here\n\
    help: without a GPU, install Mesa's software driver (on Debian and Ubuntu, `apt-get install mesa-vulkan-drivers`)";

fn enumerate(backends: Backends) -> Vec<Adapter> {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
        backends,
        // A debug build must give the verdicts of a release build. `WGPU_VALIDATION=1` still adds the layers.
        flags: wgpu::InstanceFlags::empty().with_env(),
        ..wgpu::InstanceDescriptor::new_without_display_handle_from_env()
    });
    let mut adapters = pollster::block_on(instance.enumerate_adapters(backends));
    adapters.retain(can_compute);
    adapters
}

/// NVIDIA's driver gives wgpu the OpenGL 3.3 that it asks for and no more. That has compute shaders as an
/// extension, but naga writes them only from 4.2 on. The version of OpenGL ES does not start with a digit.
fn can_compute(adapter: &Adapter) -> bool {
    let info = adapter.get_info();
    let too_old = ["3.", "4.0", "4.1"].iter().any(|version| info.driver_info.starts_with(version));
    adapter.get_downlevel_capabilities().flags.contains(wgpu::DownlevelFlags::COMPUTE_SHADERS)
        && !(info.backend == wgpu::Backend::Gl && too_old)
}

/// `WGPU_BACKEND` narrows the choice, as it does for every program on wgpu.
fn allowed() -> Backends {
    Backends::from_env().unwrap_or(Backends::all())
}

/// Real GPUs come first, and OpenGL last among its kind since it has the fewest features.
fn preference(adapter: &Adapter) -> (bool, bool, bool) {
    let info = adapter.get_info();
    (
        info.device_type == DeviceType::Cpu,
        info.backend == wgpu::Backend::Gl,
        info.device_type != DeviceType::DiscreteGpu,
    )
}

pub fn list() -> Result<Vec<Device>, Unavailable> {
    let mut adapters = enumerate(allowed());
    adapters.sort_by_key(preference);
    if adapters.is_empty() {
        return Err(Unavailable::NoDevice(NONE_FOUND.into()));
    }
    Ok(adapters.iter().map(describe).collect())
}

pub fn choose(wanted: Option<&str>) -> Result<Adapter, Unavailable> {
    let matches = |adapter: &&Adapter| wanted.is_none_or(|wanted| describe(adapter).matches(wanted));
    let best = |adapters: &[Adapter]| {
        adapters.iter().filter(matches).min_by_key(|adapter| preference(adapter)).cloned()
    };
    let mut adapters = enumerate(allowed() & Backends::PRIMARY);
    // Starting OpenGL takes as long again, so it is left alone unless it might have something better.
    let may_have_gpu = || {
        !cfg!(target_os = "linux")
            || ["/dev/dri", "/dev/nvidiactl", "/dev/dxg"].iter().any(|node| Path::new(node).exists())
    };
    if best(&adapters)
        .is_none_or(|adapter| adapter.get_info().device_type == DeviceType::Cpu && may_have_gpu())
    {
        adapters.extend(enumerate(allowed() & Backends::GL));
    }
    best(&adapters).ok_or_else(|| match wanted {
        Some(wanted) if !adapters.is_empty() => Unavailable::NoMatch {
            wanted: wanted.to_owned(),
            found: adapters.iter().map(|adapter| describe(adapter).to_string()).collect(),
        },
        _ => Unavailable::NoDevice(NONE_FOUND.into()),
    })
}

pub fn describe(adapter: &Adapter) -> Device {
    let info = adapter.get_info();
    Device {
        kind: match info.device_type {
            DeviceType::DiscreteGpu => DeviceKind::Discrete,
            DeviceType::IntegratedGpu => DeviceKind::Integrated,
            DeviceType::VirtualGpu => DeviceKind::Virtual,
            DeviceType::Cpu => DeviceKind::Cpu,
            DeviceType::Other => DeviceKind::Other,
        },
        backend: info.backend.to_str().to_owned(),
        arch: String::new(),
        driver: format!("{} {}", info.driver, info.driver_info).trim().to_owned(),
        name: info.name,
    }
}
