//! What the bands before and after each buffer hold, and what a change in one means.

use std::ops::Range;

use crate::array::{Contents, Dtype};
use crate::finding_kind::FindingKind;
use crate::runner::{Access, Fault, JobBuffer};

pub const GUARD_BYTES: usize = 64 << 10;
const TAGS: usize = 63;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Before,
    After,
}

/// A stray write can hide behind one pattern, but hardly behind a second as well.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    First,
    Second,
}

/// A signalling NaN with `tag` (1 to 63) in its payload. No arithmetic gives one, and all arithmetic on
/// one changes it, so even `y[n] += 0` shows.
fn signalling_nan(buffer: &JobBuffer, tag: u8) -> Option<Vec<u8>> {
    match buffer.layout.dtype()? {
        Dtype::F16 => Some(vec![tag, 0x7d]),
        Dtype::Bf16 => Some(vec![0x80 | tag, 0x7f]),
        Dtype::F32 | Dtype::C64 => Some(vec![tag, 0xa5, 0x95, 0x7f]),
        Dtype::F64 | Dtype::C128 => Some(vec![tag, 0xa5, 0xa5, 0xa5, 0xa5, 0xa5, 0xf5, 0x7f]),
        _ => None,
    }
}

/// Whether all arithmetic on this buffer's first guard changes it. `atomicMax` on integers may not.
pub fn is_sensitive(buffer: &JobBuffer) -> bool {
    signalling_nan(buffer, 1).is_some()
}

/// Neighbouring elements differ, and so do the guards of a job, so that moving or copying guard values shows.
pub fn pattern(buffer: &JobBuffer, index: usize, side: Side, pass: Pass) -> Contents {
    let element = |position: usize| {
        let tag = 1 + ((position + 2 * index + side as usize) % TAGS) as u8;
        match (signalling_nan(buffer, tag), pass) {
            (Some(nan), Pass::First) => nan,
            // Ordinary numbers of both signs, for a kernel that writes only where `y[i] < 0` or the like.
            (Some(nan), Pass::Second) => {
                [vec![tag; nan.len() - 1], vec![if tag.is_multiple_of(2) { 0x45 } else { 0xc5 }]].concat()
            }
            (None, Pass::First) => vec![0x80 | tag],
            (None, Pass::Second) => vec![!(0x80 | tag)],
        }
    };
    Contents::Repeated((0..TAGS).flat_map(element).collect())
}

/// `changed` spans the changed bytes, counted from the start of the guard.
pub fn fault(buffer: &JobBuffer, side: Side, changed: Range<usize>) -> Fault {
    let start = match side {
        Side::Before => -(GUARD_BYTES as i64),
        Side::After => buffer.layout.byte_len() as i64,
    };
    let [first, last] = [changed.start, changed.end - 1].map(|at| element_at(buffer, start + at as i64));
    let (place, nearest, farthest) = match side {
        Side::Before => ("before the start", last, first),
        Side::After => ("past the end", first, last),
    };
    let JobBuffer { name, layout, .. } = buffer;
    let offset = nearest * layout.element.bits() as i64 / 8;
    let mut message = format!(
        "the kernel wrote {place} of `{name}`, at index {nearest} (byte offset {offset}); \
         it has {} elements ({} bytes)",
        layout.count(),
        layout.byte_len()
    );
    if farthest != nearest {
        message += &format!("\nnote: the stray writes reach index {farthest}");
    }
    let access = access(buffer, nearest);
    Fault {
        buffer: Some(name.clone()),
        access: Some(Box::new(access)),
        ..Fault::new(FindingKind::OutOfBounds, message)
    }
}

/// The index of the element that holds the byte at `offset` from the buffer's start.
pub fn element_at(buffer: &JobBuffer, offset: i64) -> i64 {
    offset.saturating_mul(8).div_euclid(buffer.layout.element.bits().max(1) as i64)
}

pub fn access(buffer: &JobBuffer, index: i64) -> Access {
    let length = Some(buffer.layout.count() as u64);
    Access { variable: Some(buffer.name.clone()), index: Some(index), length, invocation: None }
}
