//! The messages between a worker and its parent. Both are the same executable, so there are no versions.

use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::parcel::{Payload, SharedFile};
use crate::array::Contents;
use crate::case::RunnerKind;
use crate::runner::{Device, Job, Options, Outcome, Returned, Unavailable};

/// Set in a worker. If it is not empty, it names a file that holds the worker's only batch.
pub const WORKER_VARIABLE: &str = "GOLDBIN_WORKER";

/// The parent's first message. Each later one is a batch: a `Vec<Packed<Job>>`.
#[derive(Clone, Serialize, Deserialize)]
pub enum Task {
    Serve(RunnerKind, Options),
    List(RunnerKind),
}

#[derive(Serialize, Deserialize)]
pub enum Reply {
    /// Always the first: the device that was opened, or all of them.
    Greeting(Result<Vec<Device>, Unavailable>),
    /// This many of the batch's next jobs are now running together.
    Started(usize),
    /// They may take this long from now on.
    Allow(Duration),
    Finished(Vec<Packed<Outcome>>),
}

#[derive(Serialize, Deserialize)]
pub struct SingleBatch {
    pub kind: RunnerKind,
    pub options: Options,
    pub jobs: Vec<Packed<Job>>,
    /// The file for the outcomes.
    pub answer: PathBuf,
    pub timeout: Duration,
}

/// A job or an outcome, whose serialised form leaves out its buffers' bytes, and those bytes.
#[derive(Serialize, Deserialize)]
pub struct Packed<T> {
    value: T,
    buffers: Vec<Shipped>,
}

#[derive(Serialize, Deserialize)]
enum Shipped {
    Bytes(Payload),
    Repeated(Vec<u8>),
    Unchanged,
    NotRead,
}

impl Packed<Job> {
    /// `files` gains what must stay open until the other side has unpacked it.
    pub fn from_job(job: &Job, files: &mut Vec<SharedFile>) -> io::Result<Self> {
        let buffers = job.buffers.iter().map(|buffer| match &buffer.initial {
            Contents::Bytes(bytes) => Payload::new(bytes, files).map(Shipped::Bytes),
            Contents::Repeated(pattern) => Ok(Shipped::Repeated(pattern.clone())),
        });
        Ok(Self { buffers: buffers.collect::<io::Result<_>>()?, value: job.clone() })
    }

    pub fn unpack(mut self) -> io::Result<Job> {
        for (buffer, shipped) in self.value.buffers.iter_mut().zip(self.buffers) {
            buffer.initial = match shipped {
                Shipped::Bytes(payload) => Contents::Bytes(payload.borrow()?),
                Shipped::Repeated(pattern) => Contents::Repeated(pattern),
                Shipped::Unchanged | Shipped::NotRead => return Err(io::ErrorKind::InvalidData.into()),
            };
        }
        Ok(self.value)
    }
}

impl Packed<Outcome> {
    /// With no `files`, everything travels in the message.
    pub fn from_outcome(outcome: Outcome, mut files: Option<&mut Vec<SharedFile>>) -> io::Result<Self> {
        let buffers = outcome.buffers.iter().map(|buffer| match (buffer, &mut files) {
            (Returned::Bytes(bytes), Some(files)) => Payload::new(bytes, files).map(Shipped::Bytes),
            (Returned::Bytes(bytes), None) => Ok(Shipped::Bytes(Payload::Inline(bytes.to_vec()))),
            (Returned::Unchanged, _) => Ok(Shipped::Unchanged),
            (Returned::NotRead, _) => Ok(Shipped::NotRead),
        });
        Ok(Self { buffers: buffers.collect::<io::Result<_>>()?, value: outcome })
    }

    pub fn unpack(self) -> io::Result<Outcome> {
        let buffers = self.buffers.into_iter().map(|shipped| match shipped {
            Shipped::Bytes(payload) => payload.keep().map(Returned::Bytes),
            Shipped::Unchanged => Ok(Returned::Unchanged),
            Shipped::NotRead => Ok(Returned::NotRead),
            Shipped::Repeated(_) => Err(io::ErrorKind::InvalidData.into()),
        });
        Ok(Outcome { buffers: buffers.collect::<io::Result<_>>()?, ..self.value })
    }
}

const LENGTH_BYTES: usize = size_of::<u64>();

pub fn send(mut writer: impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut frame = postcard::to_extend(message, vec![0; LENGTH_BYTES]).map_err(io::Error::other)?;
    let length = (frame.len() - LENGTH_BYTES) as u64;
    frame[..LENGTH_BYTES].copy_from_slice(&length.to_le_bytes());
    writer.write_all(&frame)
}

pub fn receive<T: DeserializeOwned>(mut reader: impl Read) -> io::Result<T> {
    let mut length = [0; LENGTH_BYTES];
    reader.read_exact(&mut length)?;
    let mut frame = Vec::new();
    frame.try_reserve_exact(u64::from_le_bytes(length) as usize)?;
    reader.take(u64::from_le_bytes(length)).read_to_end(&mut frame)?;
    postcard::from_bytes(&frame).map_err(io::Error::other)
}
