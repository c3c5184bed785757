//! Which elements are wrong, one bit each.

use std::iter;
use std::ops::Range;

pub struct Bitmap {
    pub words: Vec<u64>,
    pub len: usize,
}

impl Bitmap {
    pub fn new(len: usize) -> Self {
        Self { words: vec![0; len.div_ceil(64)], len }
    }

    pub fn count(&self, range: Range<usize>) -> usize {
        if range.is_empty() {
            return 0;
        }
        let words = &self.words[range.start / 64..range.end.div_ceil(64)];
        let before = words[0] & !(u64::MAX << (range.start % 64));
        let after = words[words.len() - 1] & !(u64::MAX >> (range.end.wrapping_neg() % 64));
        let all: usize = words.iter().map(|word| word.count_ones() as usize).sum();
        all - (before.count_ones() + after.count_ones()) as usize
    }

    pub fn first_in(&self, range: Range<usize>) -> Option<usize> {
        if range.is_empty() {
            return None;
        }
        let mut index = range.start / 64;
        let mut word = self.words[index] & u64::MAX << (range.start % 64);
        while word == 0 && (index + 1) * 64 < range.end {
            index += 1;
            word = self.words[index];
        }
        Some(index * 64 + word.trailing_zeros() as usize).filter(|&found| found < range.end)
    }

    pub fn last_in(&self, range: Range<usize>) -> Option<usize> {
        if range.is_empty() {
            return None;
        }
        let mut index = (range.end - 1) / 64;
        let mut word = self.words[index] & u64::MAX >> (range.end.wrapping_neg() % 64);
        while word == 0 && index * 64 > range.start {
            index -= 1;
            word = self.words[index];
        }
        Some(index * 64 + word.checked_ilog2()? as usize).filter(|&found| found >= range.start)
    }

    pub fn first_from(&self, start: usize) -> Option<usize> {
        self.first_in(start..self.len)
    }

    pub fn ones_in(&self, range: Range<usize>) -> impl Iterator<Item = usize> {
        iter::successors(self.first_in(range.clone()), move |index| self.first_in(index + 1..range.end))
    }

    /// At most `limit` of the set bits, spread over the whole, in ascending order.
    pub fn spread(&self, limit: usize) -> Vec<usize> {
        let Some(first) = self.first_from(0) else { return Vec::new() };
        let end = self.last_in(0..self.len).unwrap_or(first) + 1;
        // An odd step does not keep landing in one column.
        let step = (end - first).div_ceil(limit) | 1;
        iter::successors(Some(first), |index| self.first_from(index + step)).take(limit).collect()
    }
}
