//! Lays a job's buffers out between guard bands in one piece of device memory, and moves them there and back.
//!
//! Bytes pass through a window of page-locked memory. A small job fits it whole, and so costs one copy each
//! way; for a large one, all cores fill and check each window.

use std::io::Write;
use std::ops::Range;

use rayon::prelude::*;

use super::Stop;
use super::driver::{self, DeviceMemory, Pinned};
use super::guard::{self, GUARD_BYTES, Pass, Side};
use crate::array::Contents;
use crate::case::Role;
use crate::finding_kind::FindingKind;
use crate::runner::worker::Parcel;
use crate::runner::{Fault, JobBuffer, Returned};

/// What `cudaMalloc` promises, and kernels rely on.
const ALIGNMENT: usize = 256;
const SMALLEST_ALLOCATION: usize = 2 << 20;
const LARGEST_WINDOW: usize = 32 << 20;
/// One core's share of a window.
const CHUNK: usize = 512 << 10;

/// Memory that is kept from job to job, since allocating costs more than a small job does.
#[derive(Default)]
pub struct Pool {
    device: Option<DeviceMemory>,
    window: Option<Pinned>,
}

impl Pool {
    /// Gives a large allocation back, so that the next job's stack or another program can have it.
    pub fn trim(&mut self) {
        self.device.take_if(|memory| memory.len > LARGEST_WINDOW);
    }
}

/// A buffer or one of its guards.
#[derive(PartialEq)]
struct Part {
    buffer: usize,
    guard: Option<Side>,
    range: Range<usize>,
}

pub struct Arena<'a> {
    buffers: &'a [JobBuffer],
    /// In order, with no gaps.
    parts: Vec<Part>,
    len: usize,
    device: &'a DeviceMemory,
    window: &'a mut [u8],
}

impl<'a> Arena<'a> {
    pub fn new(buffers: &'a [JobBuffer], pool: &'a mut Pool) -> driver::Result<Self> {
        let (mut parts, mut len) = (Vec::new(), 0);
        for (index, buffer) in buffers.iter().enumerate() {
            // The guard after a buffer starts at its very next byte, and takes up the padding.
            let size = buffer.layout.byte_len();
            let after = GUARD_BYTES + size.next_multiple_of(ALIGNMENT) - size;
            for (guard, size) in [(Some(Side::Before), GUARD_BYTES), (None, size), (Some(Side::After), after)]
            {
                parts.push(Part { buffer: index, guard, range: len..len + size });
                len += size;
            }
        }
        let window_len = len.next_power_of_two().clamp(SMALLEST_ALLOCATION, LARGEST_WINDOW);
        let device = pool.device.take().filter(|memory| memory.len >= len);
        let device = pool.device.insert(device.map_or_else(|| DeviceMemory::new(len.max(window_len)), Ok)?);
        let window = pool.window.take().filter(|window| window.len() >= window_len);
        let window = pool.window.insert(window.map_or_else(|| Pinned::new(window_len), Ok)?);
        Ok(Self { buffers, parts, len, device, window })
    }

    pub fn addresses(&self) -> Vec<u64> {
        let bodies = self.parts.iter().filter(|part| part.guard.is_none());
        bodies.map(|part| self.device.address + part.range.start as u64).collect()
    }

    fn initial(&self, pass: Pass) -> Vec<Contents> {
        let contents = |part: &Part| match part.guard {
            Some(side) => guard::pattern(&self.buffers[part.buffer], part.buffer, side, pass),
            None => self.buffers[part.buffer].initial.clone(),
        };
        self.parts.iter().map(contents).collect()
    }

    /// Puts every buffer and guard in its initial state.
    pub fn upload(&mut self, pass: Pass) -> driver::Result<()> {
        let initial = self.initial(pass);
        for start in (0..self.len).step_by(self.window.len()) {
            let span = start..self.len.min(start + self.window.len());
            let window = &mut self.window[..span.len()];
            for (index, offset, within) in overlaps(&self.parts, span) {
                let chunks = window[within].par_chunks_mut(CHUNK).enumerate();
                chunks.for_each(|(number, chunk)| initial[index].copy_to(offset + number * CHUNK, chunk));
            }
            self.device.write(start, window)?;
        }
        Ok(())
    }

    /// The buffers after a run, and a fault for each guard that changed.
    pub fn download(&mut self) -> Result<(Vec<Returned>, Vec<Fault>), Stop> {
        let buffers = self.buffers;
        let role = |part: &Part| part.guard.is_none().then(|| buffers[part.buffer].role);
        let is_output = |part: &Part| matches!(role(part), Some(Role::Output | Role::InPlace));
        let mut copies = self.room_for(is_output);
        let changes =
            self.scan(Pass::First, |part| matches!(role(part), None | Some(Role::Input)), &mut copies)?;
        let changed: Vec<&Part> = changes.iter().map(|(index, _)| &self.parts[*index]).collect();
        let mut inputs = self.room_for(|part| part.guard.is_none() && changed.contains(&part));
        self.scan(Pass::First, |_| false, &mut inputs)?;

        let copies = copies.into_iter().zip(inputs).map(|(output, input)| output.or(input));
        let returned = self.parts.iter().zip(copies).filter_map(|(part, copy)| {
            Some(match (role(part)?, copy) {
                (_, Some(copy)) => copy.finish().map(Returned::Bytes).map_err(no_room),
                (Role::Scratch, None) => Ok(Returned::NotRead),
                (_, None) => Ok(Returned::Unchanged),
            })
        });
        Ok((returned.collect::<Result<_, _>>()?, self.faults(changes)))
    }

    /// A fault for each guard that changed.
    pub fn check_guards(&mut self, pass: Pass) -> Result<Vec<Fault>, Stop> {
        let mut no_copies = self.room_for(|_| false);
        let changes = self.scan(pass, |part| part.guard.is_some(), &mut no_copies)?;
        Ok(self.faults(changes))
    }

    fn room_for(&self, wanted: impl Fn(&Part) -> bool) -> Vec<Option<Parcel>> {
        self.parts.iter().map(|part| wanted(part).then(|| Parcel::new(part.range.len()))).collect()
    }

    /// Reads the device once. It fills the `copies` that are there, and gives the span of the changed
    /// bytes of each part that is `compared` and has any.
    fn scan(
        &mut self,
        pass: Pass,
        compared: impl Fn(&Part) -> bool,
        copies: &mut [Option<Parcel>],
    ) -> Result<Vec<(usize, Range<usize>)>, Stop> {
        let initial = self.initial(pass);
        let mut changes = vec![None; self.parts.len()];
        for start in (0..self.len).step_by(self.window.len()) {
            let span = start..self.len.min(start + self.window.len());
            let is_wanted = |index: usize| copies[index].is_some() || compared(&self.parts[index]);
            let wanted: Vec<_> =
                overlaps(&self.parts, span).filter(|(index, ..)| is_wanted(*index)).collect();
            let Some(((.., first), (.., last))) = wanted.first().zip(wanted.last()) else { continue };
            self.device.read(start + first.start, &mut self.window[first.start..last.end])?;
            for (index, offset, within) in wanted {
                if let Some(copy) = &mut copies[index] {
                    copy.write_all(&self.window[within]).map_err(no_room)?;
                } else {
                    let changed = |(number, chunk)| changed(&initial[index], offset + number * CHUNK, chunk);
                    let found = self.window[within]
                        .par_chunks(CHUNK)
                        .enumerate()
                        .filter_map(changed)
                        .reduce_with(spanning);
                    changes[index] = changes[index].take().into_iter().chain(found).reduce(spanning);
                }
            }
        }
        Ok(changes.into_iter().enumerate().filter_map(|(index, changed)| Some((index, changed?))).collect())
    }

    fn faults(&self, changes: Vec<(usize, Range<usize>)>) -> Vec<Fault> {
        let fault = |(index, changed): (usize, Range<usize>)| {
            let part = &self.parts[index];
            Some(guard::fault(&self.buffers[part.buffer], part.guard?, changed))
        };
        changes.into_iter().filter_map(fault).collect()
    }
}

fn no_room(error: std::io::Error) -> Fault {
    Fault::new(FindingKind::Io, format!("cannot keep an output: {error}"))
}

/// For each part that meets `span`: its number, where they meet within the part, and where within `span`.
fn overlaps(parts: &[Part], span: Range<usize>) -> impl Iterator<Item = (usize, usize, Range<usize>)> {
    parts.iter().enumerate().filter_map(move |(index, Part { range, .. })| {
        let (start, end) = (range.start.max(span.start), range.end.min(span.end));
        (start < end).then(|| (index, start - range.start, start - span.start..end - span.start))
    })
}

fn spanning(one: Range<usize>, other: Range<usize>) -> Range<usize> {
    one.start.min(other.start)..one.end.max(other.end)
}

/// The span in which `actual` differs from what `initial` holds from `offset` on.
fn changed(initial: &Contents, offset: usize, actual: &[u8]) -> Option<Range<usize>> {
    let mut repeated = Vec::new();
    let expected = match initial {
        Contents::Bytes(bytes) => &bytes[offset..][..actual.len()],
        Contents::Repeated(_) => {
            repeated.resize(actual.len(), 0);
            initial.copy_to(offset, &mut repeated);
            &repeated
        }
    };
    if expected == actual {
        return None;
    }
    let differs = |(expected, actual): (&u8, &u8)| expected != actual;
    let pairs = expected.iter().zip(actual);
    Some(offset + pairs.clone().position(differs)?..offset + pairs.clone().rposition(differs)? + 1)
}
