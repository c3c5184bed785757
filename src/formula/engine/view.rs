//! Where an array's elements lie in its memory.

use std::iter;
use std::ops::Range;

use crate::array::Layout;
use crate::formula::error::{Result, fail};
use crate::formula::limits;

/// Strides and the offset count elements.
#[derive(Clone, Debug, Default)]
pub struct View {
    pub shape: Vec<usize>,
    pub strides: Vec<isize>,
    pub offset: isize,
}

pub fn broadcast_shapes<'a>(shapes: impl IntoIterator<Item = &'a [usize]>) -> Result<Vec<usize>> {
    let mut result: Vec<usize> = Vec::new();
    for shape in shapes {
        if iter::zip(result.iter().rev(), shape.iter().rev()).any(|(&a, &b)| a != b && a != 1 && b != 1) {
            fail!("the shapes {result:?} and {shape:?} cannot be broadcast together");
        }
        result.splice(..0, iter::repeat_n(1, shape.len().saturating_sub(result.len())));
        for (size, &other) in iter::zip(result.iter_mut().rev(), shape.iter().rev()) {
            *size = if other == 1 { *size } else { other };
        }
    }
    limits::check_shape(&result)?;
    Ok(result)
}

impl View {
    pub fn contiguous(shape: &[usize]) -> Self {
        let mut strides = vec![1; shape.len()];
        for axis in (1..shape.len()).rev() {
            strides[axis - 1] = strides[axis] * shape[axis].max(1) as isize;
        }
        Self { shape: shape.to_vec(), strides, offset: 0 }
    }

    pub fn from_axes(axes: impl IntoIterator<Item = (usize, isize)>, offset: isize) -> Self {
        let (shape, strides) = axes.into_iter().unzip();
        Self { shape, strides, offset }
    }

    pub fn count(&self) -> usize {
        self.shape.iter().product()
    }

    /// Each axis's size and stride.
    pub fn axes(&self) -> impl DoubleEndedIterator<Item = (usize, isize)> {
        iter::zip(&self.shape, &self.strides).map(|(&size, &stride)| (size, stride))
    }

    pub fn push(&mut self, size: usize, stride: isize) {
        self.shape.push(size);
        self.strides.push(stride);
    }

    pub fn is_contiguous(&self) -> bool {
        let step = |expected: isize, (size, stride): (usize, isize)| {
            (size == 1 || stride == expected).then_some(expected * size as isize)
        };
        self.count() == 0 || self.axes().rev().try_fold(1, step).is_some()
    }

    /// Whether each element lies after the one before it.
    pub fn is_ascending(&self) -> bool {
        let step = |reach: isize, (size, stride): (usize, isize)| {
            (size == 1 || stride > reach).then_some(reach + stride * (size as isize - 1))
        };
        self.axes().rev().try_fold(0, step).is_some()
    }

    pub fn broadcast(&self, shape: &[usize]) -> Result<Self> {
        let fits = iter::zip(self.shape.iter().rev(), shape.iter().rev()).all(|(&a, &b)| a == b || a == 1);
        if !fits || self.shape.len() > shape.len() {
            fail!("the shape {:?} cannot be broadcast to {shape:?}", self.shape);
        }
        let mut strides = vec![0; shape.len() - self.shape.len()];
        strides.extend(self.axes().map(|(size, stride)| if size == 1 { 0 } else { stride }));
        Ok(Self { shape: shape.to_vec(), strides, offset: self.offset })
    }

    /// The same elements in the same order, with as few axes as possible but at least one.
    pub fn merged(&self) -> Self {
        let mut merged = Self { offset: self.offset, ..Self::default() };
        for (size, stride) in self.axes().filter(|&(size, _)| size != 1) {
            match merged.shape.last_mut().zip(merged.strides.last_mut()) {
                Some((outer, step)) if *step == stride * size as isize => {
                    (*outer, *step) = (*outer * size, stride)
                }
                _ => merged.push(size, stride),
            }
        }
        if merged.shape.is_empty() {
            merged.push(1, 1);
        }
        merged
    }

    /// The same elements in a shape of the same count, if strides can express that.
    pub fn reshaped(&self, shape: &[usize]) -> Option<Self> {
        let mut view = Self { offset: self.offset, ..Self::contiguous(shape) };
        if self.is_contiguous() {
            return Some(view);
        }
        let merged = self.merged();
        let mut groups = merged.axes().rev();
        let (mut left, mut stride) = (1, 1);
        for axis in (0..shape.len()).rev().filter(|&axis| shape[axis] != 1) {
            if left == 1 {
                (left, stride) = groups.next()?;
            }
            if !left.is_multiple_of(shape[axis]) {
                return None;
            }
            view.strides[axis] = stride;
            (left, stride) = (left / shape[axis], stride * shape[axis] as isize);
        }
        Some(view)
    }

    /// The offset of the element at a row-major position.
    pub fn offset_of(&self, mut position: usize) -> isize {
        let mut offset = self.offset;
        for (size, stride) in self.axes().rev() {
            offset += (position % size) as isize * stride;
            position /= size;
        }
        offset
    }

    /// Splits `len` positions from `start` into runs along the last axis of a merged view, and calls `visit`
    /// with each one's offset, its stride and its place among those positions.
    #[inline(always)]
    pub fn for_runs(&self, start: usize, len: usize, mut visit: impl FnMut(isize, isize, Range<usize>)) {
        let last = self.shape.len() - 1;
        let (width, stride) = (self.shape[last], self.strides[last]);
        let mut index = [0; Layout::MAX_RANK];
        let (mut rest, mut offset) = (start, self.offset);
        for axis in (0..=last).rev() {
            (index[axis], rest) = (rest % self.shape[axis], rest / self.shape[axis]);
            offset += index[axis] as isize * self.strides[axis];
        }
        let (mut column, mut done) = (index[last], 0);
        while done < len {
            let end = len.min(done + width - column);
            visit(offset, stride, done..end);
            (offset, column, done) = (offset - column as isize * stride, 0, end);
            for axis in (0..last).rev() {
                index[axis] += 1;
                offset += self.strides[axis];
                if index[axis] < self.shape[axis] {
                    break;
                }
                index[axis] = 0;
                offset -= self.shape[axis] as isize * self.strides[axis];
            }
        }
    }
}
