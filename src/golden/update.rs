//! Brings one variant's folder up to date, making only the files that need it.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::PoisonError;
use std::thread;

use rayon::prelude::*;

use super::digest::Sha256;
use super::error::IoContext;
use super::evaluate::{self, Evaluator};
use super::generate::Session;
use super::inspect::{self, Reason};
use super::manifest::{self, Entry, Found, Manifest, SetupEntry};
use super::open::HASH_ELSEWHERE_FROM;
use super::orphans::Orphan;
use super::plan::{self, Plan, Step};
use super::scratch::Staged;
use super::{StoreError, git};
use crate::array::Tensor;
use crate::case::Variant;
use crate::formula::{Params, Scope};

/// Variants with more bytes than this are made one at a time. Each uses every core anyway, and many at once could
/// exhaust the memory.
const LARGE_VARIANT: usize = 64 << 20;

/// What `gen` did for one variant.
#[derive(Debug, Default)]
pub struct Outcome {
    pub changes: Vec<Change>,
    /// Why the manifest has to change, where `--locked` forbade that. Nothing was written then.
    pub refused: Option<String>,
    pub manifest_written: bool,
    /// Recorded goldens that wait for `bless`, each with its remedy.
    pub unblessed: Vec<StoreError>,
    pub(super) orphans: Vec<Orphan>,
}

/// A file that was made.
#[derive(Debug)]
pub struct Change {
    /// From the project's root.
    pub path: PathBuf,
    pub layout: String,
    pub bytes: usize,
    pub reason: Reason,
    pub effect: Effect,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Effect {
    Added,
    /// It holds the bytes that the manifest pinned before.
    Same,
    /// With the observer's description of the difference, if it gave one.
    Differs(Option<String>),
}

/// A stored file that can stay, or the reason why it cannot.
type State = Result<Tensor, Reason>;

/// A file that is written but not yet in its place.
struct Made<'a> {
    step: &'a Step,
    reason: Reason,
    staged: Staged,
    sha256: Sha256,
}

struct Update<'a> {
    session: &'a Session<'a>,
    folder: &'a Path,
    plan: &'a Plan,
    old: &'a Manifest,
}

impl Session<'_> {
    pub(super) fn update(&self, variant: &Variant) -> Result<Outcome, StoreError> {
        let (store, seed) = (self.store, variant.case.seed);
        let folder = store.folder(variant);
        let found = store.read_manifest(&folder)?;
        let blank = Manifest::default();
        let old = if let Found::Manifest(manifest) = &found { manifest } else { &blank };

        let setup_recipe = plan::setup_recipe(variant, seed);
        let stored =
            setup_recipe.as_ref().zip(old.setup.as_ref()).map(|(recipe, entry)| entry.scalars_for(recipe));
        let setup_change = match (&stored, &setup_recipe, &old.setup) {
            (Some(result), ..) => result.as_ref().err().cloned(),
            (None, None, None) => None,
            (None, ..) => Some("`setup` was added or removed".into()),
        };
        let (scope, scalars) = match stored {
            Some(Ok(scalars)) if !self.options.force => (None, scalars),
            _ if setup_recipe.is_none() => (None, Params::new()),
            _ => evaluate::run_setup(variant, seed).map(|(scope, scalars)| (Some(scope), scalars))?,
        };
        let plan = Plan::new(store, variant, &scalars, seed)?;
        let update = Update { session: self, folder: &folder, plan: &plan, old };
        update.protect_recordings(&found)?;
        let states = update.inspect()?;

        let manifest_change = match &found {
            Found::Manifest(_) => update.first_outdated(&states).or(setup_change),
            Found::Missing => Some("it has no manifest".into()),
            Found::Damaged { cause } => Some(cause.clone()),
        };
        if self.options.locked && manifest_change.is_some() {
            return Ok(Outcome { refused: manifest_change, ..Outcome::default() });
        } else if manifest_change.is_none() && states.iter().all(Result::is_ok) {
            update.ensure_ignore_rules(old)?;
            return update.conclude(old, Outcome::default());
        }

        let _turn = (update.size() > LARGE_VARIANT)
            .then(|| self.large.lock().unwrap_or_else(PoisonError::into_inner));
        let scope = match scope {
            Some(scope) => scope,
            None => evaluate::run_setup(variant, seed)?.0,
        };
        let made = update.make_consistent(&scope, states)?;
        let mut new = old.clone();
        new.setup = setup_recipe.map(|recipe| SetupEntry::new(recipe, &scalars));
        update.commit(made, new, manifest_change.is_some())
    }
}

impl<'a> Update<'a> {
    fn size(&self) -> usize {
        self.plan.steps.iter().map(|step| self.plan.layout(step).byte_len()).sum()
    }

    fn shown(&self, file: &str) -> PathBuf {
        self.session.store.project.relative(self.folder).join(file)
    }

    fn protect_recordings(&self, found: &Found) -> Result<(), StoreError> {
        let is_recorded =
            |step: &&Step| self.old.files.get(&step.file).is_some_and(|entry| entry.recorded_on.is_some());
        if let Some(step) = self.plan.steps.iter().find(is_recorded) {
            let shown = self.shown(&step.file);
            return Err(StoreError::stale(
                format!("{} was recorded, and `gen` never replaces a recorded golden", shown.display()),
                "if the case's new `golden` is to take its place, run `goldbin bless --prune` first",
            ));
        }
        match found {
            Found::Damaged { cause } if self.plan.recorded().next().is_some() => Err(StoreError::stale(
                format!("{cause}; it pins a recorded golden, so `gen` does not write it afresh"),
                "restore it from git, or delete it and run `goldbin gen` and `goldbin bless`",
            )),
            _ => Ok(()),
        }
    }

    /// The state of each step's file.
    fn inspect(&self) -> Result<Vec<State>, StoreError> {
        let state = |step: &Step| {
            let layout = self.plan.layout(step);
            let Some(entry) = self.old.files.get(&step.file) else {
                return Ok(Err(Reason::New));
            };
            Ok(match entry.outdated_by(layout, &step.recipe) {
                Some(why) => Err(Reason::Outdated(why)),
                None if self.session.options.force => Err(Reason::Forced),
                None => inspect::load_intact(&self.folder.join(&step.file), layout, entry)?
                    .map_err(Reason::Defective),
            })
        };
        match self.size() >= HASH_ELSEWHERE_FROM && !self.old.files.is_empty() {
            true => self.plan.steps.par_iter().map(state).collect(),
            false => self.plan.steps.iter().map(state).collect(),
        }
    }

    fn first_outdated(&self, states: &[State]) -> Option<String> {
        self.plan.steps.iter().zip(states).find_map(|(step, state)| match state {
            Err(reason @ (Reason::New | Reason::Outdated(_))) => Some(format!("{} {reason}", step.file)),
            _ => None,
        })
    }

    /// Makes the files that cannot stay. A generator need not give the same bytes twice, so unless a run is seen to
    /// agree with the earlier one, nothing that came from the earlier one stays beside it.
    fn make_consistent(&self, scope: &Scope, mut states: Vec<State>) -> Result<Vec<Made<'a>>, StoreError> {
        let made = self.make(scope, &states)?;
        let differs =
            |made: &&Made| self.old.files.get(&made.step.file).is_none_or(|old| old.sha256 != made.sha256);
        let is_unforeseen = |made: &&Made| matches!(made.reason, Reason::Defective(_) | Reason::Forced);
        let (unforeseen, foreseen): (Vec<_>, Vec<_>) = made.iter().filter(differs).partition(is_unforeseen);
        let generator_differs = foreseen.iter().chain(&unforeseen).any(|made| made.step.node.generated);
        let anything_may_differ = unforeseen.iter().any(|made| !made.step.node.generated);
        let mut again = false;
        for (step, state) in self.plan.steps.iter().zip(&mut states) {
            if state.is_ok() && (anything_may_differ || generator_differs && step.node.after_generator) {
                *state = Err(Reason::Forced);
                again = true;
            }
        }
        if !again {
            return Ok(made);
        }
        drop(made);
        self.make(scope, &states)
    }

    /// A large file is hashed on one thread and written on another while the next is evaluated.
    fn make(&self, scope: &Scope, states: &[State]) -> Result<Vec<Made<'a>>, StoreError> {
        let Session { store, runs, scratch, .. } = self.session;
        let mut evaluator = Evaluator::new(&store.project, self.plan, scope, runs);
        thread::scope(|threads| {
            let mut made = Vec::new();
            let mut under_way = Vec::new();
            for (step, state) in self.plan.steps.iter().zip(states) {
                let reason = match state {
                    Ok(contents) => {
                        evaluator.adopt(step, contents);
                        continue;
                    }
                    Err(reason) => reason.clone(),
                };
                let bytes = evaluator.make(step)?.bytes().clone();
                let (is_large, hashed, target) =
                    (bytes.len() >= HASH_ELSEWHERE_FROM, bytes.clone(), self.folder.join(&step.file));
                let hash = move || Sha256::of(&hashed);
                let write = move || scratch.stage(&target, &bytes);
                if is_large {
                    under_way.push((step, reason, threads.spawn(hash), threads.spawn(write)));
                } else {
                    made.push(Made { step, reason, sha256: hash(), staged: write()? });
                }
            }
            for (step, reason, hash, write) in under_way {
                made.push(Made { step, reason, sha256: joined(hash), staged: joined(write)? });
            }
            Ok(made)
        })
    }

    fn commit(&self, made: Vec<Made>, mut new: Manifest, is_outdated: bool) -> Result<Outcome, StoreError> {
        let mut outcome = Outcome::default();
        let mut staged = Vec::new();
        for file in made {
            let (step, layout) = (file.step, self.plan.layout(file.step));
            let (effect, is_in_place) = self.effect(&file)?;
            if self.session.options.locked && effect != Effect::Same {
                let why = format!("{} does not come out with the SHA-256 that the manifest pins", step.file);
                return Ok(Outcome { refused: Some(why), ..Outcome::default() });
            }
            new.files.insert(step.file.clone(), Entry::new(layout, &step.recipe, file.sha256));
            staged.extend((!is_in_place).then_some(file.staged));
            let (path, bytes, reason) = (self.shown(&step.file), layout.byte_len(), file.reason);
            outcome.changes.push(Change { path, layout: layout.to_string(), bytes, reason, effect });
        }
        outcome.changes.sort_by(|a, b| a.path.cmp(&b.path));
        let text = new.to_toml();
        outcome.manifest_written = is_outdated || text != self.old.to_toml();
        if outcome.manifest_written && self.session.options.locked {
            return Ok(Outcome {
                refused: Some("`setup` gives other scalars now".into()),
                ..Outcome::default()
            });
        } else if outcome.manifest_written {
            let manifest =
                self.session.scratch.stage(&self.folder.join(manifest::FILE_NAME), text.as_bytes())?;
            let pins_recordings = new.files.values().any(|entry| entry.recorded_on.is_some());
            staged.push(if pins_recordings { manifest.synced()? } else { manifest });
        }
        fs::create_dir_all(self.folder).at(self.folder)?;
        self.ensure_ignore_rules(&new)?;
        staged.into_iter().try_for_each(Staged::commit)?;
        self.conclude(&new, outcome)
    }

    /// How the new file compares with the old one, and whether the old one can simply stay.
    fn effect(&self, made: &Made) -> Result<(Effect, bool), StoreError> {
        let Some(old) = self.old.files.get(&made.step.file) else {
            return Ok((Effect::Added, false));
        };
        let layout = self.plan.layout(made.step);
        let is_comparable = old.layout() == layout.to_string();
        let old_contents = || match is_comparable {
            true => inspect::load_intact(&self.folder.join(&made.step.file), layout, old).map(Result::ok),
            false => Ok(None),
        };
        if is_comparable && old.sha256 == made.sha256 {
            return Ok((
                Effect::Same,
                matches!(made.reason, Reason::Outdated(_)) && old_contents()?.is_some(),
            ));
        } else if !self.session.options.describe {
            return Ok((Effect::Differs(None), false));
        }
        let pair = old_contents()?.zip(inspect::load(made.staged.path(), layout)?.ok());
        Ok((Effect::Differs(pair.map(|(old, new)| self.session.observer.describe(&old, &new))), false))
    }

    fn ensure_ignore_rules(&self, manifest: &Manifest) -> Result<(), StoreError> {
        let step_of = |file: &str| self.plan.steps.iter().find(|step| step.file == file);
        let size_of = |file: &str| step_of(file).map(|step| self.plan.layout(step).byte_len());
        git::ensure_ignore_rules(self.folder, manifest, size_of, &self.session.scratch)
    }

    fn conclude(&self, manifest: &Manifest, outcome: Outcome) -> Result<Outcome, StoreError> {
        let store = self.session.store;
        let unblessed = store.review_recordings(self.folder, manifest, self.plan)?;
        let orphans = store.orphans_in(self.folder, manifest, |file| !self.plan.wants(file));
        Ok(Outcome { unblessed, orphans, ..outcome })
    }
}

pub fn joined<T>(thread: thread::ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
