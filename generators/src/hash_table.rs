//! An open-addressing table of `i32` keys and values, with linear probing.

use ndarray::{Array1, ArrayView1};

pub const EMPTY_KEY: i32 = i32::MIN;
pub const NOT_FOUND: i32 = -1;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum TableError {
    #[error("a table's capacity must be a power of two, not {0}")]
    Capacity(usize),
    #[error("there are {keys} keys but {values} values")]
    Lengths { keys: usize, values: usize },
    #[error("the key {EMPTY_KEY} marks an empty slot, so it cannot be inserted")]
    ReservedKey,
    #[error("there are more different keys than the table's {0} slots")]
    Full(usize),
}

#[derive(Debug)]
pub struct HashTable {
    keys: Array1<i32>,
    values: Array1<i32>,
}

#[inline(always)]
pub fn hash32(key: u32) -> u32 {
    let hash = (key ^ key >> 16).wrapping_mul(0x7feb_352d);
    let hash = (hash ^ hash >> 15).wrapping_mul(0x846c_a68b);
    hash ^ hash >> 16
}

impl HashTable {
    pub fn from_slots(keys: Array1<i32>, values: Array1<i32>) -> Result<Self, TableError> {
        same_length(keys.view(), values.view())?;
        if !keys.len().is_power_of_two() {
            return Err(TableError::Capacity(keys.len()));
        }
        Ok(Self { keys, values })
    }

    /// Inserts the pairs in order. A key that comes again replaces its value.
    pub fn build(
        keys: ArrayView1<i32>,
        values: ArrayView1<i32>,
        capacity: usize,
    ) -> Result<Self, TableError> {
        same_length(keys, values)?;
        let mut table = Self::from_slots(Array1::from_elem(capacity, EMPTY_KEY), Array1::zeros(capacity))?;
        for (&key, &value) in keys.iter().zip(values) {
            if key == EMPTY_KEY {
                return Err(TableError::ReservedKey);
            }
            let slot = table.probe(key, capacity).ok_or(TableError::Full(capacity))?;
            (table.keys[slot], table.values[slot]) = (key, value);
        }
        Ok(table)
    }

    /// The value of `key` if it lies within `max_probe` slots of its hash, and otherwise [`NOT_FOUND`].
    pub fn find(&self, key: i32, max_probe: usize) -> i32 {
        let slot = self.probe(key, max_probe).filter(|&slot| self.keys[slot] != EMPTY_KEY);
        slot.map_or(NOT_FOUND, |slot| self.values[slot])
    }

    pub fn into_slots(self) -> (Array1<i32>, Array1<i32>) {
        (self.keys, self.values)
    }

    /// The first slot that holds `key` or is empty.
    fn probe(&self, key: i32, max_probe: usize) -> Option<usize> {
        let (start, capacity) = (hash32(key as u32) as usize, self.keys.len());
        (0..max_probe.min(capacity))
            .map(|step| start.wrapping_add(step) & (capacity - 1))
            .find(|&slot| self.keys[slot] == key || self.keys[slot] == EMPTY_KEY)
    }
}

fn same_length(keys: ArrayView1<i32>, values: ArrayView1<i32>) -> Result<(), TableError> {
    let (keys, values) = (keys.len(), values.len());
    if keys == values { Ok(()) } else { Err(TableError::Lengths { keys, values }) }
}
