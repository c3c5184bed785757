//! The calls into NVIDIA's driver, each behind a safe function.
//!
//! cudarc panics on a missing library or symbol. So [`devices`] looks for the library first, and everything
//! here exists in CUDA 12.0 unless it checks the version itself.
#![allow(unsafe_code)]

mod memory;
mod module;

use std::ffi::c_int;

pub use cudarc::driver::sys::{CUdevice_attribute as Attribute, CUresult as Code};
use cudarc::driver::{DriverError, result, sys};
pub use memory::{DeviceMemory, Pinned, free_memory};
pub use module::{Function, Module, Shape};

use crate::runner::{Device, DeviceKind, Unavailable};

const OLDEST_VERSION: u32 = 12_000;

pub type Result<T> = std::result::Result<T, DriverError>;

/// Such as "an illegal memory access was encountered (CUDA_ERROR_ILLEGAL_ADDRESS)".
pub fn describe(error: DriverError) -> String {
    let name = error.error_name().map_or("an unknown error".into(), |name| name.to_string_lossy());
    error.error_string().map_or(name.to_string(), |text| format!("{} ({name})", text.to_string_lossy()))
}

/// 1000 times the major version plus 10 times the minor one. The library must be present.
pub fn version() -> u32 {
    let mut version = 0;
    // SAFETY: it writes one integer, and needs no initialisation.
    let _ = unsafe { sys::cuDriverGetVersion(&mut version) };
    version as u32
}

#[derive(Clone)]
pub struct Gpu {
    handle: sys::CUdevice,
    pub device: Device,
    /// Such as 90.
    pub capability: u32,
}

/// In the driver's order, which puts the fastest first.
pub fn devices() -> std::result::Result<Vec<Gpu>, Unavailable> {
    // SAFETY: loading NVIDIA's library asks nothing of the caller.
    if !unsafe { sys::is_culib_present() } {
        return Err(Unavailable::NoDevice("no NVIDIA driver is installed (libcuda was not found)".into()));
    }
    let failed = |error: DriverError| match error.0 {
        Code::CUDA_ERROR_NO_DEVICE | Code::CUDA_ERROR_STUB_LIBRARY => {
            Unavailable::NoDevice("the NVIDIA driver finds no GPU".into())
        }
        _ => Unavailable::Failed(format!("the NVIDIA driver did not start: {}", describe(error))),
    };
    result::init().map_err(failed)?;
    let driver = format!("CUDA {}.{}", version() / 1000, version() % 1000 / 10);
    if version() < OLDEST_VERSION {
        return Err(Unavailable::NoDevice(format!(
            "the NVIDIA driver is for {driver}, and goldbin needs 12 or later"
        )));
    }
    let gpu = |ordinal: c_int| -> Result<Gpu> {
        let handle = result::device::get(ordinal)?;
        let capability = 10 * attribute(handle, Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?
            + attribute(handle, Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        let is_integrated = attribute(handle, Attribute::CU_DEVICE_ATTRIBUTE_INTEGRATED)? != 0;
        let device = Device {
            name: result::device::get_name(handle)?,
            kind: if is_integrated { DeviceKind::Integrated } else { DeviceKind::Discrete },
            backend: "cuda".into(),
            arch: format!("sm_{capability}"),
            driver: driver.clone(),
        };
        Ok(Gpu { handle, device, capability: capability as u32 })
    };
    (0..result::device::get_count().map_err(failed)?).map(gpu).collect::<Result<_>>().map_err(failed)
}

fn attribute(device: sys::CUdevice, attribute: Attribute) -> Result<u64> {
    // SAFETY: the driver gave out the handle.
    unsafe { result::device::get_attribute(device, attribute) }.map(|value| value as u64)
}

/// A GPU's primary context, which lasts as long as the process. All work goes to its default stream.
pub struct Context {
    pub gpu: Gpu,
    handle: sys::CUcontext,
    usual_stack: usize,
}

// SAFETY: a context may be made current on any thread.
unsafe impl Send for Context {}

impl Context {
    pub fn new(gpu: Gpu) -> Result<Self> {
        // SAFETY: the driver gave out the handle.
        let handle = unsafe { result::primary_ctx::retain(gpu.handle) }?;
        let mut context = Self { gpu, handle, usual_stack: 0 };
        context.make_current()?;
        context.usual_stack = result::ctx::get_limit(sys::CUlimit::CU_LIMIT_STACK_SIZE)?;
        Ok(context)
    }

    pub fn make_current(&self) -> Result<()> {
        // SAFETY: the context is never released.
        unsafe { result::ctx::set_current(self.handle) }
    }

    pub fn attribute(&self, which: Attribute) -> Result<u64> {
        attribute(self.gpu.handle, which)
    }

    pub fn synchronize(&self) -> Result<()> {
        result::ctx::synchronize()
    }

    /// The driver reserves a kernel's stack for every thread that the GPU can hold, and keeps it until told.
    pub fn release_stack(&self) -> Result<()> {
        if result::ctx::get_limit(sys::CUlimit::CU_LIMIT_STACK_SIZE)? > self.usual_stack {
            result::ctx::set_limit(sys::CUlimit::CU_LIMIT_STACK_SIZE, self.usual_stack)?;
        }
        Ok(())
    }
}

/// A moment in the GPU's work.
pub struct Event(sys::CUevent);

impl Event {
    pub fn new() -> Result<Self> {
        result::event::create(sys::CUevent_flags::CU_EVENT_DEFAULT).map(Self)
    }

    pub fn record(&self) -> Result<()> {
        // SAFETY: the event is live.
        unsafe { result::event::record(self.0, result::stream::null()) }
    }

    /// Both must have been recorded and reached.
    pub fn seconds_since(&self, start: &Self) -> Result<f64> {
        type Elapsed = unsafe extern "C" fn(*mut f32, sys::CUevent, sys::CUevent) -> Code;
        let mut milliseconds = 0.0;
        // SAFETY: this is the function's declared type, and both events are live. cudarc would call its
        // second version, which drivers before 12.8 lack.
        unsafe {
            let elapsed = sys::culib().get::<Elapsed>("cuEventElapsedTime");
            elapsed
                .map_or(Code::CUDA_ERROR_NOT_FOUND, |elapsed| elapsed(&mut milliseconds, start.0, self.0))
                .result()?;
        }
        Ok(f64::from(milliseconds) / 1e3)
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: the event is live, and is not used again.
        let _ = unsafe { result::event::destroy(self.0) };
    }
}
