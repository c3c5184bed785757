//! Moves bytes to and from the device through a few reused staging buffers.
//!
//! Many small buffers share one copy, and a large one goes in chunks, so that the host fills or drains one
//! staging buffer while the device works on the other.

use std::ops::Range;
use std::sync::{OnceLock, mpsc};

use rayon::prelude::*;
use wgpu::{Buffer, BufferUsages, MapMode, SubmissionIndex, WriteOnly};

use super::gpu::Gpu;
use crate::array::Contents;
use crate::finding_kind::FindingKind;
use crate::runner::Fault;

const CHUNK: usize = 16 << 20;
/// The share of a chunk that one thread copies.
pub const BLOCK: usize = 1 << 20;

#[derive(Default)]
pub struct Staging {
    up: [OnceLock<Buffer>; 2],
    down: [OnceLock<Buffer>; 2],
}

/// What a device buffer starts with: `len` bytes of `contents`, then `padding`. Together they fill whole words.
pub struct Upload<'a> {
    pub buffer: &'a Buffer,
    pub contents: &'a Contents,
    pub len: usize,
    pub padding: &'a [u8],
}

/// A range of the `item`th buffer, and where it lies in its chunk.
struct Piece {
    item: usize,
    range: Range<usize>,
    at: usize,
}

fn chunks(sizes: impl Iterator<Item = usize>) -> Vec<Vec<Piece>> {
    let (mut chunks, mut at) = (Vec::<Vec<Piece>>::new(), CHUNK);
    for (item, size) in sizes.enumerate() {
        let mut start = 0;
        while start < size {
            if at == CHUNK {
                chunks.push(Vec::new());
                at = 0;
            }
            let end = size.min(start + CHUNK - at);
            chunks.last_mut().into_iter().for_each(|chunk| chunk.push(Piece { item, range: start..end, at }));
            (at, start) = (at + end - start, end);
        }
    }
    chunks
}

fn used(chunk: &[Piece]) -> Range<u64> {
    0..chunk.last().map_or(0, |piece| (piece.at + piece.range.len()) as u64)
}

fn broken(error: impl std::fmt::Display) -> Fault {
    Fault::new(FindingKind::Crash, format!("the device stopped answering: {error}"))
}

impl Upload<'_> {
    fn write(&self, range: Range<usize>, target: WriteOnly<'_, [u8]>) {
        let inside = range.start.min(self.len)..range.end.min(self.len);
        let (mut rest, mut padding) = target.split_at(inside.len());
        padding.copy_from_slice(
            &self.padding[range.start.saturating_sub(self.len)..range.end.saturating_sub(self.len)],
        );
        let write = |(start, mut block): (usize, WriteOnly<'_, [u8]>)| match self.contents {
            Contents::Bytes(bytes) => block.copy_from_slice(&bytes[start..start + block.len()]),
            Contents::Repeated(pattern) => {
                // Mapped memory must not be read, so the pattern is laid out elsewhere first.
                let mut tile = vec![0; block.len().min(4096usize.next_multiple_of(pattern.len()))];
                self.contents.copy_to(start, &mut tile);
                while let Some(mut part) =
                    block.split_off(..tile.len().min(block.len())).filter(|part| !part.is_empty())
                {
                    part.copy_from_slice(&tile[..part.len()]);
                }
            }
        };
        if inside.len() <= BLOCK {
            return write((inside.start, rest));
        }
        let starts = inside.step_by(BLOCK);
        let blocks: Vec<_> =
            starts.filter_map(|start| Some((start, rest.split_off(..BLOCK.min(rest.len()))?))).collect();
        blocks.into_par_iter().for_each(write);
    }
}

impl Gpu {
    pub(super) fn create_buffer(&self, size: usize, usage: BufferUsages) -> Buffer {
        let descriptor =
            wgpu::BufferDescriptor { label: None, size: size as u64, usage, mapped_at_creation: false };
        self.device.create_buffer(&descriptor)
    }

    /// Waits for `after`, the last submission that used `buffer`, and for no later one.
    fn map(
        &self,
        buffer: &Buffer,
        mode: MapMode,
        range: Range<u64>,
        after: Option<SubmissionIndex>,
    ) -> Result<(), Fault> {
        let (sender, mapped) = mpsc::channel();
        buffer.map_async(mode, range, move |result| drop(sender.send(result)));
        let wait = after.map_or(wgpu::PollType::Poll, |index| wgpu::PollType::Wait {
            submission_index: Some(index),
            timeout: None,
        });
        self.device.poll(wait).map_err(broken)?;
        if let Ok(result) = mapped.try_recv() {
            return result.map_err(broken);
        }
        self.device.poll(wgpu::PollType::wait_indefinitely()).map_err(broken)?;
        mapped.try_recv().map_err(broken)?.map_err(broken)
    }

    pub(super) fn upload(&self, uploads: &[Upload]) -> Result<(), Fault> {
        let mut submissions = [None, None];
        let sizes = uploads.iter().map(|upload| upload.len + upload.padding.len());
        for (chunk, turn) in chunks(sizes).iter().zip([0, 1].into_iter().cycle()) {
            let usage = BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC;
            let staging = self.staging.up[turn].get_or_init(|| self.create_buffer(CHUNK, usage));
            self.map(staging, MapMode::Write, used(chunk), submissions[turn].take())?;
            let mut view = staging.get_mapped_range_mut(used(chunk)).map_err(broken)?;
            let mut encoder = self.device.create_command_encoder(&Default::default());
            for Piece { item, range, at } in chunk {
                let upload = &uploads[*item];
                upload.write(range.clone(), view.slice(*at..at + range.len()));
                encoder.copy_buffer_to_buffer(
                    staging,
                    *at as u64,
                    upload.buffer,
                    range.start as u64,
                    range.len() as u64,
                );
            }
            drop(view);
            staging.unmap();
            submissions[turn] = self.queue.submit([encoder.finish()]);
        }
        Ok(())
    }

    /// Submits `work`, then hands `receive` each buffer's index, and its bytes in order with their offset.
    pub(super) fn download(
        &self,
        work: wgpu::CommandEncoder,
        buffers: &[&Buffer],
        receive: &mut dyn FnMut(usize, usize, &[u8]),
    ) -> Result<(), Fault> {
        let chunks = chunks(buffers.iter().map(|buffer| buffer.size() as usize));
        let staging = |number: usize| {
            let usage = BufferUsages::MAP_READ | BufferUsages::COPY_DST;
            self.staging.down[number % 2].get_or_init(|| self.create_buffer(CHUNK, usage))
        };
        let request = |number: usize, mut encoder: wgpu::CommandEncoder| {
            for Piece { item, range, at } in chunks.get(number).into_iter().flatten() {
                let (start, len) = (range.start as u64, range.len() as u64);
                encoder.copy_buffer_to_buffer(buffers[*item], start, staging(number), *at as u64, len);
            }
            self.queue.submit([encoder.finish()])
        };
        let mut pending = request(0, work);
        if chunks.is_empty() {
            self.device.poll(wgpu::PollType::wait_indefinitely()).map_err(broken)?;
        }
        for (number, chunk) in chunks.iter().enumerate() {
            let submission = pending.clone();
            if number + 1 < chunks.len() {
                pending = request(number + 1, self.device.create_command_encoder(&Default::default()));
            }
            self.map(staging(number), MapMode::Read, used(chunk), submission)?;
            let view = staging(number).get_mapped_range(used(chunk)).map_err(broken)?;
            for Piece { item, range, at } in chunk {
                receive(*item, range.start, &view[*at..at + range.len()]);
            }
            drop(view);
            staging(number).unmap();
        }
        Ok(())
    }
}
