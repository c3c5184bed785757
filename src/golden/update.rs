//! Brings one variant's folder up to date, making only the files that need it.

use std::path::{Path, PathBuf};
use std::sync::PoisonError;

use rayon::prelude::*;

use super::generate::Session;
use super::inspect::{self, Reason};
use super::manifest::{Found, Manifest, SetupEntry};
use super::open::HASH_ELSEWHERE_FROM;
use super::plan::{self, Plan, Step};
use super::{Outcome, StoreError, evaluate, git};
use crate::array::Tensor;
use crate::case::Variant;
use crate::formula::Params;

/// Variants with more bytes than this are made one at a time. Each uses every core anyway, and many at once could
/// exhaust the memory.
const LARGE_VARIANT: usize = 64 << 20;

/// A stored file that can stay, or the reason why it cannot.
pub type State = Result<Tensor, Reason>;

pub struct Update<'a> {
    pub session: &'a Session<'a>,
    pub variant: &'a Variant,
    pub folder: &'a Path,
    pub plan: &'a Plan,
    pub old: &'a Manifest,
}

impl Session<'_> {
    pub(super) fn update(&self, variant: &Variant) -> Result<Outcome, StoreError> {
        let (store, seed) = (self.store, variant.seed);
        let folder = store.folder(variant);
        if !self.options.force && self.stamps.vouch_for(variant, &folder) {
            return Ok(Outcome::default());
        }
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
        let update = Update { session: self, variant, folder: &folder, plan: &plan, old };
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

    pub fn shown(&self, file: &str) -> PathBuf {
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

    pub fn ensure_ignore_rules(&self, manifest: &Manifest) -> Result<(), StoreError> {
        let step_of = |file: &str| self.plan.steps.iter().find(|step| step.file == file);
        let size_of = |file: &str| step_of(file).map(|step| self.plan.layout(step).byte_len());
        git::ensure_ignore_rules(self.folder, manifest, size_of, &self.session.scratch)
    }

    pub fn conclude(&self, manifest: &Manifest, outcome: Outcome) -> Result<Outcome, StoreError> {
        let store = self.session.store;
        let unblessed = store.review_recordings(self.folder, manifest, self.plan)?;
        let orphans =
            store.orphans_in(self.folder, manifest, |file| self.plan.files().all(|wanted| wanted != file));
        if unblessed.is_empty() && orphans.is_empty() {
            self.session.stamps.add(self.variant, self.folder, self.plan);
        }
        Ok(Outcome { unblessed, orphans, ..outcome })
    }
}
