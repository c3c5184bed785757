//! Gives each variable a slot, and finds which ones a formula may read before it assigns them.

use indexmap::IndexMap;
use ruff_text_size::TextRange;

#[derive(Default)]
struct Usage {
    /// Where it is first read, if that may come before it is assigned.
    free_at: Option<TextRange>,
    is_assigned: bool,
    /// Whether it has been assigned on every path to the current statement.
    is_certain: bool,
    /// Whether a loop or a branch assigns it.
    is_varying: bool,
}

#[derive(Default)]
pub struct Names {
    slots: IndexMap<String, Usage>,
    /// The slots that are certain, in the order in which they became so.
    certain: Vec<usize>,
    /// The variables of the comprehensions round the current expression, which hide others of their name.
    hidden: Vec<(String, usize)>,
    open_branches: usize,
    /// How often a varying name has been read.
    pub varying_reads: usize,
}

impl Names {
    fn slot(&mut self, name: &str) -> usize {
        self.slots
            .get_index_of(name)
            .unwrap_or_else(|| self.slots.insert_full(name.to_owned(), Usage::default()).0)
    }

    pub fn read(&mut self, name: &str, range: TextRange) -> usize {
        if let Some((_, slot)) = self.hidden.iter().rfind(|(hidden, _)| hidden == name) {
            return *slot;
        }
        let slot = self.slot(name);
        let usage = &mut self.slots[slot];
        if !usage.is_certain {
            usage.free_at.get_or_insert(range);
        }
        self.varying_reads += usize::from(usage.is_varying);
        slot
    }

    pub fn assign(&mut self, name: &str) -> usize {
        let slot = self.slot(name);
        self.slots[slot].is_assigned = true;
        self.slots[slot].is_varying |= self.open_branches > 0;
        self.make_certain(slot);
        slot
    }

    /// A slot for a comprehension's variable, under a name that no formula can spell.
    pub fn hide(&mut self, name: &str) -> usize {
        let slot = self.slot(&format!("{name} {}", self.slots.len()));
        self.hidden.push((name.to_owned(), slot));
        slot
    }

    pub fn hidden_len(&self) -> usize {
        self.hidden.len()
    }

    pub fn reveal(&mut self, hidden_len: usize) {
        self.hidden.truncate(hidden_len);
    }

    pub fn make_certain(&mut self, slot: usize) {
        if !std::mem::replace(&mut self.slots[slot].is_certain, true) {
            self.certain.push(slot);
        }
    }

    /// Starts a block that may not run.
    pub fn enter_branch(&mut self) -> usize {
        self.open_branches += 1;
        self.certain.len()
    }

    /// Forgets, and returns, the slots that the block made certain.
    pub fn leave_branch(&mut self, entered: usize) -> Vec<usize> {
        self.open_branches -= 1;
        let slots = self.certain.split_off(entered);
        slots.iter().for_each(|&slot| self.slots[slot].is_certain = false);
        slots
    }

    pub fn free(&self) -> (Vec<String>, Vec<TextRange>) {
        self.slots.iter().filter_map(|(name, usage)| Some((name.clone(), usage.free_at?))).unzip()
    }

    pub fn assigned(&self) -> Vec<String> {
        self.slots.iter().filter(|(_, usage)| usage.is_assigned).map(|(name, _)| name.clone()).collect()
    }

    pub fn into_slots(self) -> impl Iterator<Item = String> {
        self.slots.into_keys()
    }
}
