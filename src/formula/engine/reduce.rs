//! Reductions and running reductions. The order of operations depends on the shape alone, never on threads.

use std::ops::Add;

use goldbin_generators::vectorised;
use itertools::Itertools;
use rayon::prelude::*;

use super::kernel::IntoWord;
use super::{Array, CHUNK, Memory, Node, Op, Reader, TASK, codec, in_tasks};
use crate::array::{Class, Dtype};
use crate::formula::error::{Result, fail};

#[derive(Clone, Copy)]
pub struct Reducer {
    pub op: Op,
    /// The result for no elements.
    pub identity: Option<u64>,
    pub is_sum: bool,
}

/// Where NumPy's pairwise summation splits a run. Following it gives NumPy's very bits for sums along rows.
fn first_half(len: usize) -> usize {
    len / 2 / 8 * 8
}

fn pairwise_sum<T: Copy + Default + Add<Output = T>>(words: &[u64], convert: impl Fn(f64) -> T + Copy) -> T {
    const BLOCK: usize = 128;
    if words.len() > BLOCK {
        let (first, second) = words.split_at(first_half(words.len()));
        return pairwise_sum(first, convert) + pairwise_sum(second, convert);
    }
    let (groups, rest) = bytemuck::cast_slice::<u64, f64>(words).as_chunks::<8>();
    let mut sums = [T::default(); 8];
    for group in groups {
        (0..8).for_each(|lane| sums[lane] = sums[lane] + convert(group[lane]));
    }
    let [a, b, c, d, e, f, g, h] = sums;
    rest.iter().fold(((a + b) + (c + d)) + ((e + f) + (g + h)), |sum, &value| sum + convert(value))
}

impl Reducer {
    fn is_float(self) -> bool {
        self.op.fit.class() == Class::Float
    }

    /// Along a row, NumPy works on floats narrower than `f32` in `f32`.
    fn row_op(self) -> Op {
        if self.op.fit.minifloat().is_some() { self.op.kernel.fitted(Dtype::F32) } else { self.op }
    }

    /// Reduces a part of a chunk, which is not empty and which it overwrites.
    fn fold<'a>(self, mut words: &'a mut [u64], mut spare: &'a mut [u64]) -> u64 {
        match self.op.fit {
            Dtype::F64 if self.is_sum => return pairwise_sum(words, |value| value).into_word(),
            _ if self.is_sum && self.is_float() => {
                return f64::from(pairwise_sum(words, |value| value as f32)).into_word();
            }
            dtype if self.is_sum && dtype.is_integer() => {
                return vectorised(
                    #[inline(always)]
                    || words.iter().fold(0, |sum, &word| word.wrapping_add(sum)),
                );
            }
            _ => {}
        }
        let op = self.row_op();
        // Halving is vectorised, but would change which float products overflow on the way.
        while words.len() > 8 && !(self.is_float() && self.identity.is_some()) {
            let (half, len) = (words.len() / 2, words.len().div_ceil(2));
            spare[len - 1] = words[half];
            op.many(&mut spare[..half], [&words[..half], &words[len..], &words[len..]]);
            (words, spare) = (&mut spare[..len], words);
        }
        words[1..].iter().fold(words[0], |result, &word| op.pair(result, word))
    }

    fn row(self, node: &Node, reader: &mut Reader, spare: &mut [u64], start: usize, len: usize) -> u64 {
        if len <= CHUNK {
            return self.fold(reader.read(start, len), spare);
        }
        let half = first_half(len);
        let (first, second) = if len > 2 * TASK {
            rayon::join(
                || self.row(node, reader, spare, start, half),
                || self.row(node, &mut Reader::new(node, CHUNK), &mut [0; CHUNK], start + half, len - half),
            )
        } else {
            (
                self.row(node, reader, spare, start, half),
                self.row(node, reader, spare, start + half, len - half),
            )
        };
        self.row_op().pair(first, second)
    }

    /// Reduces each run of `len` positions.
    fn rows(self, node: &Node, len: usize, out: &mut [u64]) {
        in_tasks(out, (2 * TASK).div_ceil(len), &|first, out| {
            let (mut reader, mut spare) = (Reader::new(node, out.len() * len), [0; CHUNK]);
            let together = (CHUNK / len).max(1);
            for (results, row) in out.chunks_mut(together).zip((first..).step_by(together)) {
                if len > CHUNK {
                    results[0] = self.row(node, &mut reader, &mut spare, row * len, len);
                    continue;
                }
                let rows = reader.read(row * len, results.len() * len).chunks_mut(len);
                results.iter_mut().zip(rows).for_each(|(result, row)| *result = self.fold(row, &mut spare));
            }
            codec::normalise(self.op.fit, out);
        });
    }

    /// Reduces the middle axis of `[outer, len, width]`, one row after another as NumPy does.
    fn columns(self, node: &Node, len: usize, width: usize, out: &mut [u64]) {
        in_tasks(out, TASK.div_ceil(len).next_multiple_of(width.min(CHUNK)), &|first, mut out| {
            let (mut reader, mut spare, mut position) =
                (Reader::new(node, out.len() * len), [0; CHUNK], first);
            while !out.is_empty() {
                let (outer, column) = (position / width, position % width);
                let run = (width - column).min(out.len()).min(CHUNK);
                let (results, rest) = out.split_at_mut(run);
                let together = if run == width { CHUNK / width } else { 1 };
                for row in (0..len).step_by(together) {
                    let words =
                        reader.read((outer * len + row) * width + column, together.min(len - row) * run);
                    for (words, row) in words.chunks(run).zip(row..) {
                        match self.identity {
                            None if row == 0 => spare[..run].copy_from_slice(words),
                            _ => self.op.many(&mut spare[..run], [results, words, words]),
                        }
                        results.copy_from_slice(&spare[..run]);
                    }
                }
                (out, position) = (rest, position + run);
            }
        });
    }
}

impl Array {
    /// Reduces a real array over `axes`, which ascend. They stay in the result, with size 1.
    pub fn reduce(&self, reducer: Reducer, axes: &[usize]) -> Result<Self> {
        let mut shape = self.shape().to_vec();
        let len: usize = axes.iter().map(|&axis| std::mem::replace(&mut shape[axis], 1)).product();
        if len == 0 && reducer.identity.is_none() {
            fail!("an empty axis has no largest or smallest element");
        }
        let mut results = Memory::zeroed(shape.iter().product::<usize>() * 8)?;
        if let Some(identity @ 1..) = reducer.identity {
            results.values_mut().fill(identity);
        }
        let (arranged, width) = match axes {
            [first, .., last] if last - first >= axes.len() => {
                let kept = (0..self.rank()).filter(|axis| !axes.contains(axis));
                (self.permute(kept.chain(axes.iter().copied())), 1)
            }
            [.., last] => (self.clone(), shape[last + 1..].iter().product()),
            [] => (self.clone(), 1),
        };
        let node = arranged.node(arranged.shape())?;
        match width {
            _ if self.count() == 0 => {}
            1 => reducer.rows(&node, len, results.values_mut()),
            _ => reducer.columns(&node, len, width, results.values_mut()),
        }
        Self::from_words(self.dtype, &shape, results)
    }

    /// The smallest and the largest element of an integer array that is not empty, in one pass.
    pub fn extremes(&self) -> Result<(i128, i128)> {
        // Flipping the top bit gives unsigned words the order of signed ones.
        let flip = if self.dtype == Dtype::U64 { i64::MIN } else { 0 };
        let (node, count) = (self.node(self.shape())?, self.count());
        let mut found = vec![0; 2 * count.div_ceil(TASK)];
        in_tasks(&mut found, 2, &|first, found| {
            let (start, mut extremes) = (first / 2 * TASK, (i64::MAX, i64::MIN));
            Reader::new(&node, count).for_chunks(start, TASK.min(count - start), |_, words| {
                let values = words.iter().map(|&word| word as i64 ^ flip);
                extremes = vectorised(
                    #[inline(always)]
                    || {
                        values.fold(extremes, |(lowest, highest), value| {
                            (lowest.min(value), highest.max(value))
                        })
                    },
                );
            });
            found.copy_from_slice(&[extremes.0 as u64, extremes.1 as u64]);
        });
        let values = found.iter().map(|&word| i128::from(word as i64) - i128::from(flip));
        Ok(values
            .fold((i128::MAX, i128::MIN), |(lowest, highest), value| (lowest.min(value), highest.max(value))))
    }

    /// How often each integer occurs, in one pass on all threads. `None` if one is negative or too large for
    /// that.
    pub fn small_histogram(&self) -> Result<Option<Vec<u64>>> {
        const MOST_BINS: u64 = 1 << 16;
        let (node, count) = (self.node(self.shape())?, self.count());
        let count_piece = |first: usize| {
            let (mut reader, mut bins) = (Reader::new(&node, count), Vec::new());
            for start in (first..count.min(first + 16 * TASK)).step_by(CHUNK) {
                let words = reader.read(start, CHUNK.min(count - start));
                let bound = vectorised(
                    #[inline(always)]
                    || words.iter().fold(0, |all, word| all | word),
                );
                bins.resize(bins.len().max((bound < MOST_BINS).then_some(bound)? as usize + 1), 0u64);
                words.iter().for_each(|&word| bins[word as usize] += 1);
            }
            Some(bins)
        };
        let merge = |a: Vec<u64>, b: Vec<u64>| {
            Some(a.into_iter().zip_longest(b).map(|pair| pair.reduce(Add::add)).collect())
        };
        let bins = (0..count).into_par_iter().step_by(16 * TASK).map(count_piece).try_reduce(Vec::new, merge);
        Ok(bins.map(|mut bins| {
            bins.truncate(bins.iter().rposition(|&count| count > 0).map_or(0, |last| last + 1));
            bins
        }))
    }

    /// The running results of a real array along one axis.
    pub fn accumulate(&self, reducer: Reducer, axis: usize) -> Result<Self> {
        let width: usize = self.shape()[axis + 1..].iter().product();
        let (block, op, mut words) = ((self.shape()[axis] * width).max(1), reducer.op, self.words()?);
        in_tasks(words.values_mut(), TASK.next_multiple_of(block), &|_, words| {
            for block in words.chunks_mut(block) {
                match op.fit {
                    Dtype::F64 if reducer.is_sum => {
                        running(block, width, |a, b| (f64::from_bits(a) + f64::from_bits(b)).to_bits());
                        block.iter_mut().for_each(|word| *word = f64::from_bits(*word).into_word());
                    }
                    dtype if reducer.is_sum && dtype.is_integer() => {
                        running(block, width, u64::wrapping_add);
                        codec::normalise(dtype, block);
                    }
                    _ => running(block, width, |a, b| op.pair(a, b)),
                }
            }
        });
        Self::from_words(self.dtype, self.shape(), words)
    }
}

/// Combines each word with the result `width` places before it.
fn running(words: &mut [u64], width: usize, combine: impl Fn(u64, u64) -> u64) {
    if let (1, [first, rest @ ..]) = (width, &mut *words) {
        let mut result = *first;
        for word in rest {
            result = combine(result, *word);
            *word = result;
        }
    } else {
        (width..words.len()).for_each(|index| words[index] = combine(words[index - width], words[index]));
    }
}
