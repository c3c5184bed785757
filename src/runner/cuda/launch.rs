//! The launches of one job, checked against their kernels and the device's limits.

use std::sync::Arc;

use cudarc::driver::DriverError;
use itertools::Itertools;

use super::Stop;
use super::compile::Unit;
use super::compile::signature::Offer;
use super::driver::{self, Attribute, Code, Context, Function, Shape};
use super::modules::Modules;
use super::shared_memory::Poisoner;
use crate::array::Contents;
use crate::case::{CudaArg, CudaLaunch};
use crate::finding_kind::FindingKind;
use crate::runner::{Fault, Job, JobBuffer};

/// These limits are the same on every GPU that CUDA 12 supports.
const LARGEST_GRID: [u64; 3] = [i32::MAX as u64, 65_535, 65_535];
const LARGEST_BLOCK: [u32; 3] = [1024, 1024, 64];
const LARGEST_STACK: u64 = 512 << 10;

pub struct Pipeline<'a> {
    context: &'a Context,
    buffers: &'a [JobBuffer],
    launches: Vec<Launch<'a>>,
}

pub struct Launch<'a> {
    pub case: &'a CudaLaunch,
    pub function: Arc<Function>,
    shape: Shape,
}

impl<'a> Pipeline<'a> {
    /// Each run needs a new one, so that `__device__` variables start afresh.
    pub fn new(context: &'a Context, modules: &Modules, job: &'a Job) -> Result<Self, Stop> {
        let cases = super::launches(job);
        let (units, places) = Unit::of(cases);
        let functions = units.iter().map(|unit| modules.functions(unit)).collect::<Result<Vec<_>, _>>()?;
        let offers = job
            .buffers
            .iter()
            .map(|buffer| Offer::of(&buffer.name, buffer.role, &buffer.layout))
            .collect_vec();
        let launches = cases.iter().zip(places).map(|(case, (unit, entry))| {
            let function = functions[unit][entry].clone();
            function.entry.check(&case.args, &offers)?;
            Ok(Launch { shape: shape(context, case, &function)?, case, function })
        });
        Ok(Self { context, buffers: &job.buffers, launches: launches.collect::<Result<_, Stop>>()? })
    }

    /// The launches of each step.
    pub fn steps(&self) -> impl Iterator<Item = &[Launch<'a>]> {
        self.launches.chunk_by(|one, next| one.case.step == next.case.step)
    }

    /// Runs to the end, waiting after each step so that a crash is put down to the right one.
    pub fn run(&self, addresses: &[u64], poisoner: Option<&Poisoner>) -> Result<(), Stop> {
        for step in self.steps() {
            if let Some(poisoner) = poisoner.filter(|_| step[0].shared_bytes() > 0) {
                poisoner.start(self.context)?;
            }
            self.start(step, addresses)?;
            self.context.synchronize().map_err(|error| self.failure(&step[0], error))?;
        }
        Ok(())
    }

    /// Queues `launches` without waiting. `addresses` has one for each of the job's buffers.
    pub fn start(&self, launches: &[Launch], addresses: &[u64]) -> Result<(), Stop> {
        for launch in launches.iter().filter(|launch| !launch.is_empty()) {
            let pairs = launch.case.args.iter().zip(&launch.function.entry.parameters);
            let arguments = pairs.map(|(argument, parameter)| match argument {
                CudaArg::Buffer(buffer) => match &self.buffers[*buffer].initial {
                    Contents::Bytes(contents) if parameter.takes_contents() => contents,
                    _ => bytemuck::bytes_of(&addresses[*buffer]),
                },
                CudaArg::Scalar { bytes, .. } => bytes,
            });
            launch
                .function
                .launch(launch.shape, &arguments.collect_vec())
                .map_err(|error| self.failure(launch, error))?;
        }
        Ok(())
    }

    fn failure(&self, launch: &Launch, error: DriverError) -> Stop {
        let mut name = format!("`{}`", launch.function.entry.name());
        if self.steps().count() > 1 {
            name += &format!(" (step {})", launch.case.step + 1);
        }
        let cause = driver::describe(error);
        let (kind, message) = match error.0 {
            Code::CUDA_ERROR_OUT_OF_MEMORY if launch.function.local_bytes > 0 => {
                return self.stack_shortage(launch.function.local_bytes).map_or_else(Stop::from, Stop::Skip);
            }
            Code::CUDA_ERROR_OUT_OF_MEMORY
            | Code::CUDA_ERROR_INVALID_VALUE
            | Code::CUDA_ERROR_INVALID_CLUSTER_SIZE
            | Code::CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES => {
                (FindingKind::DeviceLimit, format!("the driver refused to launch {name}: {cause}"))
            }
            Code::CUDA_ERROR_ILLEGAL_ADDRESS | Code::CUDA_ERROR_MISALIGNED_ADDRESS => {
                let help = "`--sanitize` finds the line and the thread";
                (FindingKind::Crash, format!("{name} crashed: {cause}\nhelp: {help}"))
            }
            _ => (FindingKind::Crash, format!("{name} crashed: {cause}")),
        };
        Fault::new(kind, message).into()
    }

    fn stack_shortage(&self, stack: u64) -> driver::Result<String> {
        let threads = self.context.attribute(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?
            * self.context.attribute(Attribute::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)?;
        let (needed, free) = ((stack * threads) as f64 / 1e9, driver::free_memory()? as f64 / 1e9);
        Ok(format!(
            "a stack of {stack} bytes for each of the GPU's {threads} threads needs {needed:.1} GB, \
             and its free memory is {free:.1} GB"
        ))
    }
}

impl Launch<'_> {
    pub fn is_empty(&self) -> bool {
        self.shape.grid.contains(&0)
    }

    fn shared_bytes(&self) -> u64 {
        self.function.static_shared_bytes + u64::from(self.shape.shared_bytes)
    }

    /// A kernel attribute by the name that bounds use; `None` for a hardware counter.
    pub fn attribute(&self, name: &str) -> Option<u64> {
        match name {
            "local_bytes" => Some(self.function.local_bytes),
            "registers" => Some(self.function.registers),
            "shared_bytes" => Some(self.shared_bytes()),
            _ => None,
        }
    }
}

/// The driver answers every one of these limits with "invalid argument", so they are checked here.
fn shape(context: &Context, launch: &CudaLaunch, function: &Function) -> Result<Shape, Stop> {
    let (block, grid) = (launch.block, launch.grid.groups(launch.block));
    let threads = block.iter().fold(1u64, |product, &size| product.saturating_mul(size.into()));
    let shared = function.static_shared_bytes + u64::from(launch.shared_bytes);
    let most_shared = context.attribute(Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?;
    let Function { most_threads, registers, local_bytes, .. } = *function;
    let excess = if (0..3).any(|axis| grid[axis] > LARGEST_GRID[axis]) {
        format!("has a grid of {grid:?} blocks, and the limit is {LARGEST_GRID:?}")
    } else if (0..3).any(|axis| block[axis] > LARGEST_BLOCK[axis]) {
        format!("has a block of {block:?} threads, and the limit is {LARGEST_BLOCK:?}")
    } else if threads > most_threads {
        format!(
            "has {threads} threads in a block, and the device, its {registers} registers \
             and its launch bounds allow {most_threads}"
        )
    } else if shared > most_shared {
        format!("needs {shared} bytes of shared memory, and the device allows {most_shared}")
    } else if local_bytes > LARGEST_STACK {
        format!("needs a stack of {local_bytes} bytes, and NVIDIA's limit is {LARGEST_STACK}")
    } else {
        return Ok(Shape { grid: grid.map(|size| size as u32), block, shared_bytes: launch.shared_bytes });
    };
    Err(Fault::new(FindingKind::DeviceLimit, format!("`{}` {excess}", function.entry.name())).into())
}
