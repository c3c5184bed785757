//! Work that is done once for each key, on whichever thread asks first.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

/// A long watch session or a huge sweep starts afresh here, so that memory stays bounded.
const CAPACITY: usize = 1024;

pub struct Cache<K, V>(Mutex<HashMap<K, Arc<OnceLock<V>>>>);

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V: Clone> Cache<K, V> {
    /// Values for different keys are made in parallel.
    pub fn get(&self, key: K, make: impl FnOnce() -> V) -> V {
        let mut entries = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if entries.len() >= CAPACITY && !entries.contains_key(&key) {
            entries.clear();
        }
        let entry = entries.entry(key).or_default().clone();
        drop(entries);
        entry.get_or_init(make).clone()
    }
}
