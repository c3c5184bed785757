//! Puts runs on the device in one submission, and reads back what they may have changed.

use std::io::{self, Write};

use itertools::{Itertools, izip};
use rayon::prelude::*;
use wgpu::Buffer;

use super::gpu::Gpu;
use super::resources::{Ready, Resources};
use super::run::{Executed, Run};
use super::transfer::BLOCK;
use crate::array::{Bytes, Contents};
use crate::case::Role;
use crate::finding_kind::FindingKind;
use crate::runner::worker::Parcel;
use crate::runner::{Fault, JobBuffer, Returned};

impl Gpu {
    /// One result for each run. It does not look for llvmpipe's loop cap.
    pub fn execute(&self, runs: Vec<Run>) -> Vec<Result<Executed, Fault>> {
        let prepared = self.in_parallel(runs, |run| self.prepare(run));
        let mut results = self.execute_ready(&prepared.iter().flatten().collect_vec()).into_iter();
        let result = |prepared: &Result<Ready, Fault>| match prepared {
            Ok(_) => results.next(),
            Err(fault) => Some(Err(fault.clone())),
        };
        prepared.iter().filter_map(result).collect()
    }

    pub fn execute_one(&self, run: Run) -> Result<Executed, Fault> {
        self.execute(vec![run]).swap_remove(0)
    }

    /// OpenGL has one context, and wgpu panics if a thread waits long for it.
    pub(super) fn in_parallel<T: Send, U: Send>(
        &self,
        items: Vec<T>,
        work: impl Fn(T) -> U + Send + Sync,
    ) -> Vec<U> {
        if items.len() < 2 || self.support.backend == wgpu::Backend::Gl {
            return items.into_iter().map(work).collect();
        }
        items.into_par_iter().map(work).collect()
    }

    fn execute_ready(&self, runs: &[&Ready]) -> Vec<Result<Executed, Fault>> {
        if runs.is_empty() {
            return Vec::new();
        }
        match self.catch(FindingKind::Crash, || self.submit(runs)) {
            Ok(executed) => executed.into_iter().map(Ok).collect(),
            // Nothing says whose fault it was. After a crash, the worker's parent finds that out.
            Err(fault) if runs.len() > 1 && fault.kind != FindingKind::Crash => {
                runs.iter().flat_map(|run| self.execute_ready(&[run])).collect()
            }
            Err(fault) => runs.iter().map(|_| Err(fault.clone())).collect(),
        }
    }

    fn submit(&self, runs: &[&Ready]) -> Result<Vec<Executed>, Fault> {
        let all = self.allocate(runs)?;
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut pass = None;
        for resources in &all {
            for index in 0..resources.ready.run.dispatches.len() {
                resources.record(self, index, &mut encoder, &mut pass)?;
            }
        }
        drop(pass);

        let mut readers = all.iter().map(Readers::new).collect_vec();
        self.read(encoder, readers.iter_mut().flat_map(Readers::all).collect())?;
        // An input that turned out to have changed is needed after all.
        let changed = readers.iter_mut().flat_map(Readers::all).filter(|reader| reader.differs).collect_vec();
        if !changed.is_empty() {
            let again =
                changed.into_iter().update(|reader| **reader = Reader::new(reader.source, reader.len));
            self.read(self.device.create_command_encoder(&Default::default()), again.collect())?;
        }
        let executed = readers.into_iter().zip(runs).map(|(readers, ready)| readers.finish(ready));
        executed
            .try_collect()
            .map_err(|error| Fault::new(FindingKind::Io, format!("cannot keep an output: {error}")))
    }

    fn read(&self, work: wgpu::CommandEncoder, mut readers: Vec<&mut Reader>) -> Result<(), Fault> {
        let sources = readers.iter().map(|reader| reader.source).collect_vec();
        self.download(work, &sources, &mut |index, offset, bytes| readers[index].receive(offset, bytes))
    }
}

/// Takes in one buffer as it comes off the device.
struct Reader<'a> {
    source: &'a Buffer,
    len: usize,
    /// What an input should still hold. It is compared, and not kept.
    expected: Option<&'a Bytes>,
    differs: bool,
    kept: io::Result<Parcel>,
    padding: Vec<u8>,
}

impl<'a> Reader<'a> {
    fn new(source: &'a Buffer, len: usize) -> Self {
        Self { source, len, expected: None, differs: false, kept: Ok(Parcel::new(len)), padding: Vec::new() }
    }

    fn for_buffer(source: &'a Buffer, buffer: &'a JobBuffer) -> Self {
        let expected = match (&buffer.initial, buffer.role) {
            (Contents::Bytes(bytes), Role::Input) => Some(bytes),
            _ => None,
        };
        Self { expected, ..Self::new(source, buffer.layout.byte_len()) }
    }

    fn receive(&mut self, offset: usize, bytes: &[u8]) {
        let (bytes, padding) = bytes.split_at(self.len.saturating_sub(offset).min(bytes.len()));
        self.padding.extend(padding);
        if let Some(expected) = self.expected {
            let expected = &expected[offset.min(self.len)..][..bytes.len()];
            self.differs |= match bytes.len() {
                ..=BLOCK => bytes != expected,
                _ => {
                    bytes.par_chunks(BLOCK).zip(expected.par_chunks(BLOCK)).any(|(now, before)| now != before)
                }
            };
        } else if let Ok(parcel) = &mut self.kept
            && let Err(error) = parcel.write_all(bytes)
        {
            self.kept = Err(error);
        }
    }
}

/// `None` stands for a buffer that is not read.
struct Readers<'a> {
    buffers: Vec<Option<Reader<'a>>>,
    extras: Vec<Option<Reader<'a>>>,
}

impl<'a> Readers<'a> {
    fn new(resources: &'a Resources) -> Self {
        let Ready { run, usages } = resources.ready;
        let buffers = izip!(&resources.buffers, &run.job.buffers, usages).filter(|_| run.read_buffers);
        let buffers = buffers.map(|(source, buffer, usage)| {
            let source = source.as_ref().filter(|_| usage.writable && buffer.role != Role::Scratch)?;
            Some(Reader::for_buffer(source, buffer))
        });
        let extras = resources.extras.iter().zip(&run.extras);
        let extras =
            extras.map(|(source, extra)| extra.read_back.then(|| Reader::new(source, extra.size as usize)));
        Self { buffers: buffers.collect(), extras: extras.collect() }
    }

    fn all(&mut self) -> impl Iterator<Item = &mut Reader<'a>> {
        self.buffers.iter_mut().chain(&mut self.extras).flatten()
    }

    fn finish(self, ready: &Ready) -> io::Result<Executed> {
        let mut executed = Executed::default();
        for (reader, buffer, usage) in izip!(self.buffers, &ready.run.job.buffers, &ready.usages) {
            executed
                .faults
                .extend(reader.as_ref().and_then(|reader| usage.stray_write(buffer, &reader.padding)));
            executed.buffers.push(match reader {
                Some(Reader { expected: None, kept, .. }) => Returned::Bytes(kept?.finish()?),
                None if buffer.role == Role::Scratch => Returned::NotRead,
                _ => Returned::Unchanged,
            });
        }
        for reader in self.extras {
            executed
                .extras
                .push(reader.map_or_else(|| Ok(Vec::<u8>::new().into()), |reader| reader.kept?.finish())?);
        }
        Ok(executed)
    }
}
