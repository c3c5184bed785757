//! Makes a variant's files, and puts them in their places only once all of them are written.

use std::{fs, thread};

use super::digest::Sha256;
use super::error::IoContext;
use super::evaluate::Evaluator;
use super::generate::Session;
use super::inspect::{self, Reason};
use super::manifest::{self, Entry, Manifest};
use super::open::HASH_ELSEWHERE_FROM;
use super::plan::Step;
use super::scratch::Staged;
use super::update::{State, Update};
use super::{Change, Effect, Outcome, StoreError};
use crate::formula::Scope;

/// A file that is written but not yet in its place.
pub struct Made<'a> {
    step: &'a Step,
    reason: Reason,
    staged: Staged,
    sha256: Sha256,
}

impl<'a> Update<'a> {
    /// Makes the files that cannot stay. A generator need not give the same bytes twice, so unless a run is seen to
    /// agree with the earlier one, nothing that came from the earlier one stays beside it.
    pub fn make_consistent(
        &self,
        scope: &Scope,
        mut states: Vec<State>,
    ) -> Result<Vec<Made<'a>>, StoreError> {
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

    pub fn commit(
        &self,
        made: Vec<Made>,
        mut new: Manifest,
        is_outdated: bool,
    ) -> Result<Outcome, StoreError> {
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
}

pub fn joined<T>(thread: thread::ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
