//! What all the views of one array share: its elements, or the work that will give them.

use std::sync::Arc;

use super::node::TASK;
use super::{Memory, Node, Reader, View, codec};
use crate::array::Dtype;
use crate::formula::error::Result;

#[derive(Clone)]
pub struct Cell {
    pub state: State,
    /// How often put-off work has been taken up by another operation.
    pub uses: u32,
    /// The half-open range that random elements were drawn from, until one is written.
    pub drawn_from: Option<(f64, f64)>,
}

#[derive(Clone)]
pub enum State {
    Lazy {
        node: Arc<Node>,
        dtype: Dtype,
        count: usize,
    },
    /// `narrow` is the dtype in memory of floats that formulas see as `f64`.
    Stored {
        memory: Arc<Memory>,
        narrow: Option<Dtype>,
    },
}

impl Cell {
    /// The elements in memory, computed now if need be.
    #[inline]
    pub fn force(&mut self) -> Result<(&mut Arc<Memory>, &mut Option<Dtype>)> {
        if let State::Lazy { node, dtype, count } = &self.state {
            self.state = State::Stored { memory: Arc::new(evaluate(node, *dtype, *count)?), narrow: None };
        }
        match &mut self.state {
            State::Stored { memory, narrow } => Ok((memory, narrow)),
            State::Lazy { .. } => unreachable!("it was just stored"),
        }
    }

    /// The elements at their full width, in memory that nothing else holds.
    pub fn writable(&mut self) -> Result<&mut [u8]> {
        self.drawn_from = None;
        let (memory, narrow) = self.force()?;
        let len = memory.bytes().len();
        if let Some(stored) = *narrow {
            let count = len / stored.unpacked_size();
            let node = Node::load(memory.clone(), stored, &View::contiguous(&[count]));
            (*memory, *narrow) = (Arc::new(evaluate(&node, Dtype::F64, count)?), None);
        } else if memory.is_shared() || Arc::strong_count(memory) > 1 {
            let mut copy = Memory::zeroed(len)?;
            copy.values_mut().copy_from_slice(memory.bytes());
            *memory = Arc::new(copy);
        }
        Ok(Arc::get_mut(memory).expect("it has one owner").values_mut())
    }
}

/// The node's first `count` elements as `dtype`.
pub fn evaluate(node: &Node, dtype: Dtype, count: usize) -> Result<Memory> {
    let mut memory = Memory::zeroed(count * dtype.unpacked_size())?;
    if node.constant != Some(0) {
        write(node, dtype, memory.values_mut(), &View::contiguous(&[count]));
    }
    Ok(memory)
}

/// Writes the node's elements to those of a view of `bytes`.
pub fn write(node: &Node, dtype: Dtype, bytes: &mut [u8], view: &View) {
    if view.count() > 0 {
        write_range(node, dtype, bytes, view.merged(), 0, view.count());
    }
}

fn write_range(node: &Node, dtype: Dtype, bytes: &mut [u8], view: View, start: usize, len: usize) {
    if len <= 2 * TASK || !view.is_ascending() {
        return Reader::new(node, len)
            .for_chunks(start, len, |done, words| codec::store(dtype, bytes, &view, start + done, words));
    }
    let half = (len / 2).next_multiple_of(TASK);
    let split = view.offset_of(start + half);
    let (first, second) = bytes.split_at_mut(split as usize * dtype.unpacked_size());
    let shifted = View { offset: view.offset - split, ..view.clone() };
    rayon::join(
        || write_range(node, dtype, first, view, start, half),
        || write_range(node, dtype, second, shifted, start + half, len - half),
    );
}
