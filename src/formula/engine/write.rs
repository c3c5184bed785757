//! Writing to arrays, and the copies that keep one array from seeing another's writes.

use std::cell::{RefCell, RefMut};
use std::rc::Rc;
use std::sync::Arc;

use super::array::Source;
use super::cell::{Cell, State, evaluate, write};
use super::{Array, Memory, Op, Reader, View, codec, part_dtype};
use crate::array::{Bytes, Class, Dtype};
use crate::formula::error::{Result, fail};

/// The private copies that one formula has made of its scope's arrays, so that views stay views of each
/// other.
#[derive(Default)]
pub struct Copies(Vec<(*const RefCell<Cell>, Rc<RefCell<Cell>>)>);

impl Copies {
    pub fn of(&mut self, array: &Array) -> Array {
        let Source::Cell(cell) = &array.source else {
            return array.clone();
        };
        let known = self.0.iter().position(|(original, _)| *original == Rc::as_ptr(cell));
        let index = known.unwrap_or_else(|| {
            self.0.push((Rc::as_ptr(cell), Rc::new(RefCell::clone(cell))));
            self.0.len() - 1
        });
        Array { source: Source::Cell(self.0[index].1.clone()), ..array.clone() }
    }
}

impl Array {
    fn cell(&self) -> Option<RefMut<'_, Cell>> {
        match &self.source {
            Source::Cell(cell) => Some(cell.borrow_mut()),
            Source::Word(_) => None,
        }
    }

    fn target(&self) -> Result<RefMut<'_, Cell>> {
        match self.cell() {
            Some(cell) if !self.read_only => Ok(cell),
            _ => fail!("a scalar or a read-only view cannot be written to; write to a `copy()` of an array"),
        }
    }

    /// Whether the view is all of its cell's elements, in their order.
    fn is_whole(&self) -> bool {
        let per_element = if self.is_complex() { 2 } else { 1 };
        let total = self.cell().map(|cell| match &cell.state {
            State::Lazy { count, .. } => *count,
            State::Stored { memory, narrow } => {
                memory.bytes().len() / narrow.unwrap_or(part_dtype(self.dtype)).unpacked_size()
            }
        });
        total == Some(self.count() * per_element) && self.view.is_contiguous()
    }

    /// The dtype in memory of the real numbers, if they are in memory.
    pub fn stored_dtype(&self) -> Option<Dtype> {
        match self.cell()?.state {
            State::Stored { narrow, .. } => Some(narrow.unwrap_or(part_dtype(self.dtype))),
            State::Lazy { .. } => None,
        }
    }

    /// Makes a new array of floats count as `f64` or `c128`, without widening its memory.
    pub fn widened(self) -> Result<Self> {
        let stored = part_dtype(self.dtype);
        if stored.class() != Class::Float || stored == Dtype::F64 {
            return Ok(self);
        } else if let Some(mut cell) = self.cell() {
            *cell.force()?.1 = Some(stored);
        }
        Ok(Self { dtype: if self.is_complex() { Dtype::C128 } else { Dtype::F64 }, ..self })
    }

    /// Undoes [`Array::widened`] in a view that is only read: the same bits, under their own dtype.
    pub fn unwidened(&self) -> Result<Self> {
        let (memory, stored) = self.memory()?;
        let dtype = match (self.is_complex(), stored) {
            (true, Dtype::F32) => Dtype::C64,
            (true, _) => Dtype::C128,
            (false, _) => stored,
        };
        Ok(Self::with_state(dtype, &[], State::Stored { memory, narrow: None }).viewed(self.view.clone()))
    }

    pub fn drawn_from(&self) -> Option<(f64, f64)> {
        self.cell()?.drawn_from
    }

    pub fn mark_drawn_from(self, range: Option<(f64, f64)>) -> Self {
        if let Some(mut cell) = self.cell() {
            cell.drawn_from = range;
        }
        self
    }

    pub fn copy(&self) -> Result<Self> {
        if self.is_whole()
            && (self.rank() > 0 || self.is_complex())
            && let Some(cell) = self.cell()
        {
            return Ok(Self::with_state(self.dtype, self.shape(), cell.state.clone()));
        } else if self.is_complex() {
            let copy = Self::zeros(self.dtype, self.shape())?;
            return copy.assign(self).map(|()| copy);
        }
        Self::lazy(self.dtype, self.shape(), self.node(self.shape())?)
    }

    /// The same bytes under another dtype. `view` counts elements of that dtype.
    pub fn reinterpret(&self, dtype: Dtype, view: View) -> Result<Self> {
        let Some(mut cell) = self.cell() else {
            let state = State::Stored { memory: self.memory()?.0, narrow: None };
            return Self::with_state(dtype, &[], state).viewed(view).copy();
        };
        let (memory, narrow) = cell.force()?;
        let (address, len) = (memory.bytes().as_ptr().addr(), memory.bytes().len());
        if !(len * narrow.map_or(1, |narrow| 8 / narrow.unpacked_size()))
            .is_multiple_of(dtype.unpacked_size())
        {
            fail!(
                "the array that this one is a part of is not a whole number of {dtype} elements; `copy()` it"
            );
        } else if narrow.is_some() || !address.is_multiple_of(dtype.unpacked_size()) {
            cell.writable()?;
        }
        cell.drawn_from = None;
        Ok(Self { dtype, ..self.viewed(view) })
    }

    /// The elements' bytes in row-major order, without a copy where they already lie so.
    pub fn into_bytes(self) -> Result<Bytes> {
        if self.stored_dtype() != Some(part_dtype(self.dtype)) {
            let copy = Self::zeros(self.dtype, self.shape())?;
            return copy.assign(&self).and_then(|()| copy.into_bytes());
        } else if self.is_whole() {
            let memory = self.memory()?.0;
            drop(self);
            return match Arc::try_unwrap(memory) {
                Ok(memory) => memory.into_bytes(),
                Err(memory) => match &*memory {
                    Memory::Shared(bytes) => Ok(bytes.clone()),
                    _ => Ok(memory.bytes().to_vec().into()),
                },
            };
        }
        // Moving integers is quicker than converting floats, and keeps the payload of a NaN.
        let bits = [Dtype::U8, Dtype::U16, Dtype::U32, Dtype::U64];
        match bits.into_iter().find(|bits| bits.unpacked_size() == self.dtype.unpacked_size()) {
            Some(dtype) => Self { dtype, ..self }.evaluate(dtype)?.into_bytes(),
            None => self.copy()?.into_bytes(),
        }
    }

    /// Sets every element to that of `value`, which has words of the same kind and is broadcast.
    pub fn assign(&self, value: &Self) -> Result<()> {
        if self.is_complex() {
            let value = value.apart_from(self)?;
            return self.parts().iter().zip(&value.parts()).try_for_each(|(part, value)| part.assign(value));
        }
        let node = value.apart_from(self)?.node(self.shape())?;
        let is_whole = self.is_whole();
        let mut cell = self.target()?;
        if is_whole {
            let memory = Arc::new(evaluate(&node, self.dtype, self.count())?);
            *cell = Cell { state: State::Stored { memory, narrow: None }, uses: 0, drawn_from: None };
        } else {
            write(&node, self.dtype, cell.writable()?, &self.view);
        }
        Ok(())
    }

    pub fn set_word(&self, offset: isize, word: u64) -> Result<()> {
        codec::scatter(self.dtype, self.target()?.writable()?, &[offset as u64], &mut [word]);
        Ok(())
    }

    /// Copies a few elements out of an array that is about to be written, so that all of it need not be.
    fn apart_from(&self, target: &Self) -> Result<Self> {
        match (&self.source, &target.source) {
            (Source::Cell(a), Source::Cell(b)) if Rc::ptr_eq(a, b) => self.copy(),
            _ => Ok(self.clone()),
        }
    }

    /// Writes `values` to the elements of a real array at `offsets`, one after another.
    pub fn scatter(&self, offsets: &Self, values: &Self, update: Update) -> Result<()> {
        let (dtype, count) = (self.dtype, offsets.count());
        let values = values.apart_from(self)?.node(offsets.shape())?;
        let offsets = offsets.node(offsets.shape())?;
        let mut cell = self.target()?;
        let (bytes, mut values) = (cell.writable()?, Reader::new(&values, count));
        Reader::new(&offsets, count).for_chunks(0, count, |start, offsets| {
            let words = values.read(start, offsets.len());
            match update {
                Update::Replace => codec::scatter(dtype, bytes, offsets, words),
                Update::AddIntegers => codec::scatter_add(dtype, bytes, offsets, words),
                Update::Combine(op) => {
                    for (&offset, &word) in offsets.iter().zip(&*words) {
                        let mut old = [0];
                        codec::gather(dtype, bytes, &[offset], &mut old);
                        codec::scatter(dtype, bytes, &[offset], &mut [op.pair(old[0], word)]);
                    }
                }
            }
        });
        Ok(())
    }
}

/// What a scatter does with an element and the value for it.
#[derive(Clone, Copy)]
pub enum Update {
    Replace,
    /// A quick `Combine` for histograms, whose integer dtype must fill its bytes.
    AddIntegers,
    Combine(Op),
}
