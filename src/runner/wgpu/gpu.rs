//! An open device with its caches, and its errors as faults.

use std::sync::{Arc, OnceLock};

use wgpu::{ErrorFilter, Features};

use super::plan::{self, Library, Refusal};
use super::run::Run;
use super::source::causes;
use super::support::{self, Support};
use super::transfer::Staging;
use super::{adapter, instrument};
use crate::finding_kind::FindingKind;
use crate::runner::{Device, Fault, Job, Options, Unavailable};

pub struct Gpu {
    pub description: Device,
    pub support: Support,
    pub library: Library,
    pub instrumented: instrument::Cache,
    pub(super) device: wgpu::Device,
    pub(super) queue: wgpu::Queue,
    pub(super) staging: Staging,
    /// Device loss passes error scopes by.
    lost: Arc<OnceLock<String>>,
}

impl Gpu {
    pub fn open(options: &Options) -> Result<Self, Unavailable> {
        let adapter = adapter::choose(options.device.as_deref())?;
        let description = adapter::describe(&adapter);
        let wanted = support::OPTIONAL.iter().fold(Features::empty(), |all, row| all | row.1);
        let features =
            adapter.features() & (wanted | Features::TIMESTAMP_QUERY | Features::PASSTHROUGH_SHADERS);
        let descriptor = wgpu::DeviceDescriptor {
            required_features: features,
            required_limits: adapter.limits(),
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))
            .map_err(|error| Unavailable::Failed(format!("cannot open {description}: {}", causes(&error))))?;
        let lost = Arc::new(OnceLock::new());
        let record = lost.clone();
        device.set_device_lost_callback(move |_, message| drop(record.set(message)));
        Ok(Self {
            description,
            support: Support { features, limits: device.limits(), backend: adapter.get_info().backend },
            library: Library::new(options.root.clone()),
            instrumented: Default::default(),
            device,
            queue,
            staging: Staging::default(),
            lost,
        })
    }

    /// The job as it is written: one dispatch for each launch, and no extras.
    pub fn plan<'a>(&self, job: &'a Job) -> Result<Run<'a>, Refusal> {
        plan::plan(&self.library, &self.support, job)
    }

    /// Does `work`, and turns what wgpu has to say about it into a fault. An invalid request is one of `kind`.
    pub(super) fn catch<T>(
        &self,
        kind: FindingKind,
        work: impl FnOnce() -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let filters = [ErrorFilter::Validation, ErrorFilter::Internal, ErrorFilter::OutOfMemory];
        let scopes = filters.map(|filter| self.device.push_error_scope(filter));
        let result = work();
        let errors: Vec<_> =
            scopes.into_iter().rev().filter_map(|scope| pollster::block_on(scope.pop())).collect();
        match (self.lost.get(), errors.first()) {
            (_, Some(wgpu::Error::OutOfMemory { .. })) => {
                Err(Fault::new(FindingKind::DeviceLimit, "the device ran out of memory"))
            }
            (Some(cause), _) => Err(Fault::new(FindingKind::Crash, format!("the device was lost: {cause}"))),
            (None, Some(error)) => {
                Err(Fault::new(kind, itertools::join(error.to_string().split_whitespace(), " ")))
            }
            (None, None) => result,
        }
    }
}
