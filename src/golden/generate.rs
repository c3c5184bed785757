//! `gen` over a whole selection: the variants side by side, then the orphans.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use itertools::Itertools;

use super::error::IoContext;
use super::generator::Runs;
use super::lock::{self, Access};
use super::make::joined;
use super::orphans::Orphan;
use super::scratch::Scratch;
use super::stamps::Stamps;
use super::{Outcome, Store, StoreError, git};
use crate::array::Tensor;
use crate::case::{Selection, Suite};

/// Formulas are evaluated by recursion, and a spawned thread's default stack is smaller than the main one's.
const STACK_BYTES: usize = 64 << 20;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Make every file again, except recorded goldens.
    pub force: bool,
    /// Delete orphans, except recorded goldens.
    pub prune: bool,
    /// Change no manifest: only restore the files that they pin.
    pub locked: bool,
    /// Ask [`Observer::describe`] about each file whose contents change.
    pub describe: bool,
}

pub trait Observer: Sync {
    /// Another command holds the store.
    fn waiting(&self);

    /// One more variant is done.
    fn advanced(&self);

    /// How a file's new contents differ from its old ones, which have the same layout.
    fn describe(&self, old: &Tensor, new: &Tensor) -> String;
}

#[derive(Debug)]
pub struct Generated {
    /// One for each of the suite's selected variants.
    pub outcomes: Vec<Result<Outcome, StoreError>>,
    /// The orphans that are still there.
    pub orphans: Vec<Orphan>,
    pub pruned: Vec<Orphan>,
    /// Failures that belong to no variant.
    pub errors: Vec<StoreError>,
}

/// What the variants of one `gen` share.
pub(super) struct Session<'a> {
    pub store: &'a Store,
    pub options: Options,
    pub observer: &'a dyn Observer,
    pub runs: Runs,
    pub scratch: Scratch,
    pub stamps: Stamps<'a>,
    /// Held while a large variant is made.
    pub large: Mutex<()>,
}

impl Store {
    /// Writes what is missing, damaged or out of date. One variant's failure does not stop the others.
    pub fn generate(
        &self,
        suite: &Suite,
        selection: &Selection,
        options: Options,
        observer: &dyn Observer,
    ) -> Generated {
        let access =
            if selection.shard.is_some() && !options.prune { Access::Shared } else { Access::Exclusive };
        let _lock = self.lock(access, || observer.waiting());
        let golden_dir = self.project.golden_dir();
        let session = Session {
            store: self,
            options,
            observer,
            runs: Runs::new(&self.project, lock::GENERATORS),
            scratch: Scratch::new(golden_dir.clone()),
            stamps: Stamps::load(&self.project, suite),
            large: Mutex::default(),
        };
        let mut errors = Vec::new();
        let mut outcomes = session.update_all(suite).unwrap_or_else(|error| {
            errors.push(error);
            Vec::new()
        });
        if golden_dir.is_dir() {
            errors.extend(git::ensure_attributes(&golden_dir, &session.scratch).err());
        }

        let mut orphans = self.abandoned(suite, selection, &mut errors);
        orphans.extend(outcomes.iter_mut().flatten().flat_map(|outcome| outcome.orphans.drain(..)));
        orphans.sort_by(|a, b| a.path.cmp(&b.path));
        let pruned = orphans.extract_if(.., |orphan| options.prune && !orphan.is_recorded).collect_vec();
        errors.extend(self.delete(&pruned, &session.scratch).err());
        // Without its stamps the next run is only slower.
        let _ = session.stamps.save();
        Generated { outcomes, orphans, pruned, errors }
    }
}

impl Session<'_> {
    /// The threads are not rayon's: they block on generators and on each other, while formulas need that pool.
    fn update_all(&self, suite: &Suite) -> Result<Vec<Result<Outcome, StoreError>>, StoreError> {
        let next = AtomicUsize::new(0);
        let work = || {
            let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            let done = indices.map_while(|index| Some((index, self.update(suite.selected.get(index)?))));
            done.inspect(|_| self.observer.advanced()).collect_vec()
        };
        let count =
            if suite.selected.len() > 1 { rayon::current_num_threads().min(suite.selected.len()) } else { 1 };
        thread::scope(|threads| {
            let spawn = |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(threads, work);
            let workers: Vec<_> =
                (0..count).map(spawn).collect::<Result<_, _>>().at(&self.store.project.root)?;
            let merged = workers.into_iter().map(joined).kmerge_by(|a, b| a.0 < b.0);
            Ok(merged.map(|(_, outcome)| outcome).collect())
        })
    }
}
