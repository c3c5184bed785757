//! The array value: making one, viewing it and reading it.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use super::cell::{Cell, State, evaluate};
use super::kernel::IntoWord;
use super::{CHUNK, Memory, Node, Op, Reader, View, broadcast_shapes, codec};
use crate::array::{Class, Dtype};
use crate::formula::error::Result;
use crate::formula::limits;

// Work is put off only within these bounds, so a loop can neither pile it up nor repeat it without end.
const MOST_WEIGHT: usize = 160;
const MOST_USES: u32 = 4;
/// In bytes for each element. It also bounds the copy that a write to held memory causes.
const MOST_HELD: usize = 32;

#[derive(Clone)]
pub struct Array {
    pub dtype: Dtype,
    pub view: View,
    pub read_only: bool,
    pub(super) source: Source,
}

#[derive(Clone)]
pub(super) enum Source {
    /// A NumPy scalar, which needs no allocation.
    Word(u64),
    Cell(Rc<RefCell<Cell>>),
}

/// The dtype of each part of a complex number, and any other dtype itself.
pub fn part_dtype(dtype: Dtype) -> Dtype {
    match dtype {
        Dtype::C64 => Dtype::F32,
        Dtype::C128 => Dtype::F64,
        _ => dtype,
    }
}

impl Array {
    pub fn scalar(dtype: Dtype, word: u64) -> Self {
        Self { dtype, view: View::default(), read_only: true, source: Source::Word(word) }
    }

    pub fn int(value: i64) -> Self {
        Self::scalar(Dtype::I64, value as u64)
    }

    pub fn float(value: f64) -> Self {
        Self::scalar(Dtype::F64, value.to_bits())
    }

    pub(super) fn with_state(dtype: Dtype, shape: &[usize], state: State) -> Self {
        let cell = Rc::new(RefCell::new(Cell { state, uses: 0, drawn_from: None }));
        Self { dtype, view: View::contiguous(shape), read_only: false, source: Source::Cell(cell) }
    }

    pub fn stored(dtype: Dtype, shape: &[usize], memory: Memory) -> Self {
        Self::with_state(dtype, shape, State::Stored { memory: Arc::new(memory), narrow: None })
    }

    pub fn zeros(dtype: Dtype, shape: &[usize]) -> Result<Self> {
        Ok(Self::stored(dtype, shape, Memory::zeroed(limits::check_shape(shape)? * dtype.unpacked_size())?))
    }

    /// From one word for each element.
    pub fn from_words(dtype: Dtype, shape: &[usize], words: impl Into<Memory>) -> Result<Self> {
        if dtype.bits() == 64 && !shape.is_empty() {
            return Ok(Self::stored(dtype, shape, words.into()));
        }
        Self::lazy(dtype, shape, Node::load(Arc::new(words.into()), Dtype::U64, &View::contiguous(shape)))
    }

    /// From `f64` values that were computed outside the kernels, whose NaNs may have any bits.
    pub fn from_sums(shape: &[usize], mut sums: Memory) -> Self {
        sums.values_mut().iter_mut().for_each(|word| *word = f64::from_bits(*word).into_word());
        Self::stored(Dtype::F64, shape, sums)
    }

    /// The node must give words that the dtype holds.
    pub fn lazy(dtype: Dtype, shape: &[usize], node: Arc<Node>) -> Result<Self> {
        let count = limits::check_shape(shape)?;
        if shape.is_empty() {
            return Ok(Self::scalar(dtype, Reader::new(&node, 1).read(0, 1)[0]));
        } else if count <= CHUNK || node.weight > MOST_WEIGHT || node.held > MOST_HELD * count {
            return Ok(Self::stored(dtype, shape, evaluate(&node, dtype, count)?));
        }
        Ok(Self::with_state(dtype, shape, State::Lazy { node, dtype, count }))
    }

    /// The offsets of a view's elements, as `i64`.
    pub fn offsets(view: &View) -> Result<Self> {
        limits::check_shape(&view.shape)?;
        Self::lazy(Dtype::I64, &view.shape, Node::offsets(view))
    }

    /// Applies an operation to one, two or three real operands, broadcast together.
    pub fn map(op: impl Into<Op>, dtype: Dtype, operands: &[&Self]) -> Result<Self> {
        let op = op.into();
        if operands.iter().all(|operand| operand.rank() == 0) {
            let mut words = [0; 3];
            for (word, operand) in words.iter_mut().zip(operands) {
                *word = operand.word_at(operand.view.offset)?;
            }
            return Ok(Self::scalar(dtype, codec::normalise_word(op.fit, (op.kernel.one)(words))));
        }
        let shape = broadcast_shapes(operands.iter().map(|operand| operand.shape()))?;
        let inputs = operands.iter().map(|operand| operand.node(&shape)).collect::<Result<_>>()?;
        Self::lazy(dtype, &shape, Node::map(op, inputs))
    }

    pub fn shape(&self) -> &[usize] {
        &self.view.shape
    }

    pub fn rank(&self) -> usize {
        self.view.shape.len()
    }

    pub fn count(&self) -> usize {
        self.view.count()
    }

    pub fn is_complex(&self) -> bool {
        self.dtype.class() == Class::Complex
    }

    /// The word of a NumPy scalar, even one that is broadcast.
    pub fn constant(&self) -> Option<u64> {
        match self.source {
            Source::Word(word) => Some(word),
            Source::Cell(_) => None,
        }
    }

    /// The word of a NumPy scalar.
    pub fn as_word(&self) -> Option<u64> {
        self.constant().filter(|_| self.rank() == 0)
    }

    /// Another view of the same elements.
    pub fn viewed(&self, view: View) -> Self {
        Self { view, source: self.source.clone(), ..*self }
    }

    pub fn broadcast(&self, shape: &[usize]) -> Result<Self> {
        limits::check_shape(shape)?;
        Ok(Self { read_only: true, ..self.viewed(self.view.broadcast(shape)?) })
    }

    /// A view where one is possible, and otherwise a copy. The counts must be equal.
    pub fn reshape(&self, shape: &[usize]) -> Result<Self> {
        limits::check_shape(shape)?;
        match self.view.reshaped(shape) {
            Some(view) => Ok(self.viewed(view)),
            None => Ok(self.copy()?.viewed(View::contiguous(shape))),
        }
    }

    /// The array itself if its elements lie in order, and otherwise a copy.
    pub fn contiguous(&self) -> Result<Self> {
        if self.view.is_contiguous() { Ok(self.clone()) } else { self.copy() }
    }

    pub fn ravel(&self) -> Result<Self> {
        self.contiguous()?.reshape(&[self.count()])
    }

    pub fn permute(&self, axes: impl IntoIterator<Item = usize>) -> Self {
        let View { shape, strides, offset } = &self.view;
        self.viewed(View::from_axes(axes.into_iter().map(|axis| (shape[axis], strides[axis])), *offset))
    }

    pub fn move_axis(&self, from: usize, to: usize) -> Self {
        let mut axes: Vec<usize> = (0..self.rank()).filter(|&axis| axis != from).collect();
        axes.insert(to, from);
        self.permute(axes)
    }

    /// `len` elements of one axis, from `start` on.
    pub fn narrow(&self, axis: usize, start: usize, len: usize) -> Self {
        let mut view = self.view.clone();
        view.offset += start as isize * view.strides[axis];
        view.shape[axis] = len;
        self.viewed(view)
    }

    /// Views of the real and imaginary parts of a complex array.
    pub fn parts(&self) -> [Self; 2] {
        [0, 1].map(|part| {
            let axes = self.view.axes().map(|(size, stride)| (size, 2 * stride));
            Self {
                dtype: part_dtype(self.dtype),
                ..self.viewed(View::from_axes(axes, 2 * self.view.offset + part))
            }
        })
    }

    /// The elements of a real array as they are now, broadcast to `shape`.
    pub fn node(&self, shape: &[usize]) -> Result<Arc<Node>> {
        let view = self.view.broadcast(shape)?;
        match &self.source {
            Source::Word(word) => return Ok(Node::constant(*word)),
            Source::Cell(cell) => {
                let Cell { state, uses, .. } = &mut *cell.borrow_mut();
                if let State::Lazy { node, count, .. } = state {
                    *uses = uses.saturating_add(1);
                    let is_cheap = *uses <= MOST_USES || node.weight <= 1;
                    if node.constant.is_some() || is_cheap && view.count() == *count && view.is_contiguous() {
                        return Ok(node.clone());
                    }
                }
            }
        }
        let (memory, stored) = self.memory()?;
        Ok(Node::load(memory, stored, &view))
    }

    /// The memory that the view refers to, and the dtype of the real numbers in it.
    pub fn memory(&self) -> Result<(Arc<Memory>, Dtype)> {
        match &self.source {
            Source::Word(word) => {
                Ok((Arc::new(evaluate(&Node::constant(*word), self.dtype, 1)?), self.dtype))
            }
            Source::Cell(cell) => {
                let mut cell = cell.borrow_mut();
                let (memory, narrow) = cell.force()?;
                Ok((memory.clone(), narrow.unwrap_or(part_dtype(self.dtype))))
            }
        }
    }

    pub fn word_at(&self, offset: isize) -> Result<u64> {
        let (mut cell, mut word) = match &self.source {
            Source::Word(word) => return Ok(*word),
            Source::Cell(cell) => (cell.borrow_mut(), [0]),
        };
        let (memory, narrow) = cell.force()?;
        codec::gather(narrow.unwrap_or(self.dtype), memory.bytes(), &[offset as u64], &mut word);
        Ok(word[0])
    }

    /// The elements of a real array at offsets that are known to lie within it.
    pub fn gather(&self, offsets: &Self) -> Result<Self> {
        let (memory, stored) = self.memory()?;
        let node = Node::new(
            vec![offsets.node(offsets.shape())?],
            memory.owned_len(),
            move |_, out, [offsets, ..]| {
                codec::gather(stored, memory.bytes(), offsets, out);
            },
        );
        Self::lazy(self.dtype, offsets.shape(), node)
    }

    /// The elements of a real array in row-major order, as a dtype of the same kind.
    pub fn evaluate(&self, dtype: Dtype) -> Result<Memory> {
        evaluate(&*self.node(self.shape())?, dtype, self.count())
    }

    /// One word for each element of a real array, in row-major order.
    pub fn words(&self) -> Result<Memory> {
        self.evaluate(Dtype::U64)
    }

    /// Visits the words of a real array in order, with the position of each chunk.
    pub fn for_chunks(&self, visit: impl FnMut(usize, &mut [u64])) -> Result<()> {
        let node = self.node(self.shape())?;
        Reader::new(&node, self.count()).for_chunks(0, self.count(), visit);
        Ok(())
    }
}
