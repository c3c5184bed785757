//! The scalars of a buffer or of one field of it, read in blocks without a copy of the whole.

use std::ops::Range;

use rayon::prelude::*;

use super::scalar::Scalar;
use crate::array::{Bytes, Contents, Dtype, Element, Layout, Tensor};

/// Elements that are decoded together. Their f64 forms stay in the first-level cache.
pub const BLOCK: usize = 512;
/// Elements that one thread takes at a time. It is fixed, so no result depends on the number of threads.
pub const CHUNK: usize = BLOCK * 512;

pub fn pieces(range: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    range.clone().step_by(size).map(move |start| start..range.end.min(start + size))
}

/// Whether `test` holds for every chunk of `0..len`. It stops early, and starts no threads for one chunk.
pub fn all_chunks(len: usize, test: &(dyn Fn(Range<usize>) -> bool + Sync)) -> bool {
    let chunk = |index: usize| test(index * CHUNK..len.min((index + 1) * CHUNK));
    chunk(0) && (len <= CHUNK || (1..len.div_ceil(CHUNK)).into_par_iter().all(chunk))
}

#[derive(Clone, Debug)]
pub struct Column {
    pub dtype: Dtype,
    pub len: usize,
    bytes: Bytes,
    access: Access,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Access {
    Unpacked,
    Packed,
    /// `width` scalars at `offset` in each record.
    Field {
        offset: usize,
        width: usize,
        stride: usize,
    },
    /// The bytes hold a period and a block more, so that any block is one slice of them.
    Repeating {
        period: usize,
    },
}

impl Column {
    /// One of the tensor's `layout.parts()`.
    pub fn of(tensor: &Tensor, part: usize) -> Self {
        Self::laid_out(tensor.layout(), tensor.layout().count(), tensor.bytes().clone(), part)
    }

    fn laid_out(layout: &Layout, count: usize, bytes: Bytes, part: usize) -> Self {
        match &layout.element {
            &Element::Scalar(dtype) => {
                let access = if dtype.is_packed() { Access::Packed } else { Access::Unpacked };
                Self { dtype, len: count, bytes, access }
            }
            Element::Record(record) => {
                let field = &record.fields[part];
                let width = field.shape.iter().product();
                let access = Access::Field { offset: field.offset, width, stride: record.stride };
                Self { dtype: field.dtype, len: count * width, bytes, access }
            }
        }
    }

    pub(super) fn of_contents(layout: &Layout, contents: &Contents, part: usize) -> Self {
        let Contents::Repeated(pattern) = contents else {
            return Self::laid_out(layout, layout.count(), contents.to_bytes(layout.byte_len()), part);
        };
        let bits = layout.element.bits();
        let count = (1..).find(|count| (count * bits).is_multiple_of(pattern.len() * 8)).unwrap_or(1);
        let period = Self::laid_out(layout, count, contents.to_bytes(count * bits / 8), part);
        let len = period.len / count * layout.count();
        Self::repeating(period.dtype, period.read(0..period.len, &mut Vec::new()), len)
    }

    pub(super) fn unpacked(dtype: Dtype, bytes: Bytes) -> Self {
        Self { dtype, len: bytes.len() / dtype.unpacked_size(), bytes, access: Access::Unpacked }
    }

    pub(super) fn constant(value: Scalar, len: usize) -> Self {
        let mut bytes = Vec::new();
        value.write(&mut bytes);
        Self::repeating(value.dtype, &bytes, len)
    }

    fn repeating(dtype: Dtype, pattern: &[u8], len: usize) -> Self {
        let period = pattern.len() / dtype.unpacked_size();
        let bytes = pattern.repeat(len.min(BLOCK).div_ceil(period) + 1).into();
        Self { dtype, len, bytes, access: Access::Repeating { period } }
    }

    /// A complex column as twice as many real numbers, where they lie side by side.
    pub(super) fn as_real(&self, dtype: Dtype) -> Option<Self> {
        (self.access == Access::Unpacked).then(|| Self::unpacked(dtype, self.bytes.clone()))
    }

    pub fn get(&self, index: usize) -> Scalar {
        let size = self.dtype.unpacked_size();
        let start = match self.access {
            Access::Unpacked => index * size,
            Access::Packed => return Scalar::real(self.dtype, self.nibble(index).into()),
            Access::Field { offset, width, stride } => index / width * stride + offset + index % width * size,
            Access::Repeating { period } => index % period * size,
        };
        Scalar::read(self.dtype, &self.bytes[start..start + size])
    }

    fn nibble(&self, index: usize) -> u8 {
        self.bytes[index / 2] >> (index % 2 * 4) & 0xf
    }

    /// The unpacked bytes of `range`. For repeating contents it may be at most a block long.
    pub(super) fn read<'a>(&'a self, range: Range<usize>, scratch: &'a mut Vec<u8>) -> &'a [u8] {
        let size = self.dtype.unpacked_size();
        let skipped = match self.access {
            Access::Unpacked => return &self.bytes[range.start * size..range.end * size],
            Access::Repeating { period } => {
                return &self.bytes[range.start % period * size..][..range.len() * size];
            }
            Access::Packed => {
                let packed = &self.bytes[range.start / 2..range.end.div_ceil(2)];
                scratch.resize(packed.len() * 2, 0);
                for (pair, byte) in scratch.as_chunks_mut().0.iter_mut().zip(packed) {
                    *pair = [byte & 0xf, byte >> 4];
                }
                range.start % 2
            }
            Access::Field { offset, width, stride } => {
                let records = range.start / width..range.end.div_ceil(width);
                if records.len() == 1 {
                    return &self.bytes[records.start * stride + offset + range.start % width * size..]
                        [..range.len() * size];
                }
                scratch.clear();
                let starts = records.map(|record| record * stride + offset);
                copy_pieces(&self.bytes, starts, width * size, scratch);
                range.start % width
            }
        };
        &scratch[skipped * size..][..range.len() * size]
    }

    /// Appends the unpacked bytes of the elements at `indices`.
    pub(super) fn gather(&self, indices: impl Iterator<Item = usize>, target: &mut Vec<u8>) {
        let size = self.dtype.unpacked_size();
        match self.access {
            Access::Unpacked => copy_pieces(&self.bytes, indices.map(|index| index * size), size, target),
            _ => indices.for_each(|index| self.get(index).write(target)),
        }
    }

    /// True only if both hold the same bits in `range`. Different padding may make it false.
    pub(super) fn same_bytes(&self, other: &Self, range: Range<usize>) -> bool {
        let size = self.dtype.unpacked_size();
        let bytes = match self.access {
            access if access != other.access => return false,
            Access::Unpacked => range.start * size..range.end * size,
            Access::Packed => range.start / 2..range.end.div_ceil(2),
            Access::Field { width, stride, .. } => {
                range.start / width * stride..range.end.div_ceil(width) * stride
            }
            Access::Repeating { .. } => return false,
        };
        self.bytes[bytes.clone()] == other.bytes[bytes]
    }

    /// The indices in `range` that hold the bits of `value`.
    pub(super) fn find(&self, value: Scalar, range: Range<usize>) -> impl Iterator<Item = usize> {
        let (mut wanted, mut scratch) = (Vec::new(), Vec::new());
        value.write(&mut wanted);
        let mut holds = move |range: &Range<usize>| contains(self.read(range.clone(), &mut scratch), &wanted);
        // Narrowing down in steps keeps this quick where most blocks hold the value, as they do in random bytes.
        let runs = pieces(range, BLOCK).filter(holds.clone()).flat_map(|block| pieces(block, 32));
        runs.filter(move |run| holds(run)).flatten().filter(move |&index| self.get(index) == value)
    }
}

/// Calls a function whose const parameter is an element's size in bytes, so that its copies are single moves.
macro_rules! by_size {
    ($size:expr, $function:ident($($argument:expr),*), $otherwise:expr) => {
        match $size {
            1 => $function::<1>($($argument),*),
            2 => $function::<2>($($argument),*),
            4 => $function::<4>($($argument),*),
            8 => $function::<8>($($argument),*),
            _ => $otherwise,
        }
    };
}

fn copy_pieces(bytes: &[u8], starts: impl Iterator<Item = usize>, size: usize, target: &mut Vec<u8>) {
    fn copy<const SIZE: usize>(bytes: &[u8], starts: impl Iterator<Item = usize>, target: &mut Vec<u8>) {
        starts.for_each(|start| target.extend_from_slice(&bytes[start..][..SIZE]));
    }
    by_size!(size, copy(bytes, starts, target), {
        starts.for_each(|start| target.extend_from_slice(&bytes[start..][..size]));
    });
}

fn contains(elements: &[u8], wanted: &[u8]) -> bool {
    fn any<const SIZE: usize>(elements: &[u8], wanted: &[u8]) -> bool {
        let wanted = wanted.as_chunks::<SIZE>().0[0];
        elements.as_chunks::<SIZE>().0.iter().fold(false, |found, element| found | (*element == wanted))
    }
    by_size!(
        wanted.len(),
        any(elements, wanted),
        elements.chunks(wanted.len()).any(|element| element == wanted)
    )
}
