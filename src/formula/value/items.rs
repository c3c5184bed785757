//! The contents of a list or a tuple.

use std::rc::Rc;

use super::Value;
use crate::formula::error::{Result, fail};
use crate::formula::limits;

/// They change only while they have one owner, so they cannot hold themselves, and their depth and size are
/// known.
pub struct Items {
    pub values: Vec<Value>,
    /// They come from a generator expression, which only Python's own functions can reduce.
    pub is_generated: bool,
    depth: usize,
    total: usize,
}

impl Items {
    pub fn new(values: Vec<Value>, is_generated: bool) -> Result<Rc<Self>> {
        let mut items = Self { values, is_generated, depth: 1, total: 0 };
        items.measure_from(0).map(|()| Rc::new(items))
    }

    pub fn extend(&mut self, values: Vec<Value>) -> Result<()> {
        let first = self.values.len();
        self.values.extend(values);
        self.measure_from(first)
    }

    fn measure_from(&mut self, first: usize) -> Result<()> {
        self.total += self.values.len() - first;
        for inner in self.values[first..].iter().filter_map(Value::as_items) {
            (self.depth, self.total) = (self.depth.max(inner.depth + 1), self.total + inner.total);
        }
        limits::check_items(self.total)?;
        if self.depth > limits::NESTING {
            fail!("lists and tuples are nested past the limit of {}", limits::NESTING);
        }
        Ok(())
    }
}
