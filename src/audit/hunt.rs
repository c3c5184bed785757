//! Runs each mutant against variants until one fails it.

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;

use super::subject::Subject;
use crate::case::RunnerKind;
use crate::check::Runners;
use crate::finding_kind::FindingKind;
use crate::runner::wgpu::mutate::{Mutant, MutantId, Mutation, Planting};
use crate::runner::{Fault, Mode, Outcome};

/// Above this cost a run takes longer than a compile, so only the mutants that are left are planted, to keep
/// their switches from slowing it. Below it, variants share a pipeline that has them all.
const DEAR: u64 = 1 << 22;
/// More switches than this make a shader slow to compile and to run.
const MOST_PLANTED: usize = 256;
/// The outputs of one batch are held together.
const BATCH_BYTES: u64 = 64 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fate {
    NeverReached,
    /// The device compiled it for no variant, or the kernel then failed even with the mutant switched off.
    Untestable,
    Survived,
    Killed(FindingKind),
}

pub(super) struct Hunt<'a> {
    runners: &'a Runners,
    subjects: &'a [Subject],
    fates: IndexMap<MutantId, (&'a Mutant, Fate)>,
    progress: &'a dyn Fn(usize, usize),
}

/// One variant, judged by its values or by the sanitizer.
#[derive(Clone, Copy)]
struct Round<'a> {
    subject: &'a Subject,
    sanitize: bool,
}

/// What leaves the whole case without a verdict.
type Error<'a> = (&'a Subject, Box<Fault>);

impl<'a> Hunt<'a> {
    pub fn new(runners: &'a Runners, subjects: &'a [Subject], progress: &'a dyn Fn(usize, usize)) -> Self {
        let mutants = subjects.iter().flat_map(|subject| &subject.survey.mutants);
        let fates = mutants.map(|mutant| (mutant.id, (mutant, Fate::NeverReached))).collect();
        Self { runners, subjects, fates, progress }
    }

    pub fn run(mut self) -> Result<Vec<(&'a Mutant, Fate)>, Error<'a>> {
        for subject in self.subjects {
            let reached: HashSet<_> = subject.survey.reached.iter().collect();
            let all = subject.survey.mutants.iter().map(|mutant| mutant.id).unique().collect_vec();
            for sanitize in [false].into_iter().chain(subject.can_sanitize.then_some(true)) {
                let is_open =
                    |id: &MutantId| reached.contains(id) && !matches!(self.fates[id].1, Fate::Killed(_));
                let open = all.iter().copied().filter(is_open).collect_vec();
                for planted in if subject.cost() > DEAR { &open } else { &all }.chunks(MOST_PLANTED) {
                    let active = planted.iter().copied().filter(|id| open.contains(id)).collect_vec();
                    self.try_mutants(Round { subject, sanitize }, planted.into(), &active)?;
                }
            }
        }
        for subject in self.subjects {
            self.confirm_survivors(subject)?;
        }
        Ok(self.fates.into_values().collect())
    }

    /// A switch is not quite the edit: llvmpipe, for one, waits at a barrier that is switched off.
    fn confirm_survivors(&mut self, subject: &'a Subject) -> Result<(), Error<'a>> {
        let reached = subject.survey.reached.iter().copied().unique();
        let survivors = reached.filter(|id| self.fates[id].1 == Fate::Survived).collect_vec();
        self.judge(Round { subject, sanitize: false }, &survivors, Planting::Permanent)
    }

    /// A mutant counts as killed only if the same pipeline passes with every switch off.
    fn try_mutants(
        &mut self,
        round: Round<'a>,
        planted: Arc<[MutantId]>,
        active: &[MutantId],
    ) -> Result<(), Error<'a>> {
        if active.is_empty() {
            return Ok(());
        }
        if self.failures(round, &[(Planting::Switched(planted.clone()), None)])?[0].is_some() {
            for &id in active {
                match self.fates[&id].1 {
                    _ if planted.len() > 1 => self.try_mutants(round, [id].into(), &[id])?,
                    Fate::NeverReached => self.fates[&id].1 = Fate::Untestable,
                    _ => {}
                }
            }
            return Ok(());
        }
        self.judge(round, active, |_| Planting::Switched(planted.clone()))
    }

    fn judge(
        &mut self,
        round: Round<'a>,
        active: &[MutantId],
        planting: impl Fn(MutantId) -> Planting,
    ) -> Result<(), Error<'a>> {
        let batch_len =
            if round.subject.cost() > DEAR { 1 } else { (BATCH_BYTES / round.subject.bytes().max(1)).max(1) };
        for batch in active.chunks(batch_len as usize) {
            let runs = batch.iter().map(|&id| (planting(id), Some(id))).collect_vec();
            for (id, failure) in batch.iter().zip(self.failures(round, &runs)?) {
                self.fates[id].1 = match failure {
                    None => Fate::Survived,
                    Some(FindingKind::Compile) => Fate::Untestable,
                    Some(kind) => Fate::Killed(kind),
                };
            }
            let killed = self.fates.values().filter(|(_, fate)| matches!(fate, Fate::Killed(_))).count();
            (self.progress)(killed, self.fates.len());
        }
        Ok(())
    }

    /// How each run, given by its shader and the mutant that is on, fails the variant, if it does.
    fn failures(
        &self,
        Round { subject, sanitize }: Round<'a>,
        runs: &[(Planting, Option<MutantId>)],
    ) -> Result<Vec<Option<FindingKind>>, Error<'a>> {
        let Subject { trial, plan, survey, .. } = subject;
        let second_poison = trial.second_poison_job(plan).filter(|_| !sanitize);
        let starts =
            [Some(trial.job(plan, Mode::default())), second_poison].into_iter().flatten().collect_vec();
        let jobs = runs.iter().cloned().cartesian_product(&starts).map(|((planting, active), start)| {
            let mutation = Mutation::Plant { planting, active, loop_budget: survey.loop_budget };
            let mut job = start.clone();
            job.mode = Mode { sanitize, mutation: Some(mutation), ..Mode::default() };
            job
        });
        let outcomes = self.runners.run(RunnerKind::Wgpu, &jobs.collect_vec());
        if let Some(fault) =
            outcomes.iter().flat_map(|outcome| &outcome.faults).find(|fault| fault.kind.is_error())
        {
            return Err((subject, Box::new(fault.clone())));
        }
        let failure = |outcome: &Outcome| match outcome.faults.first() {
            Some(fault) => Some(fault.kind),
            None => (!sanitize && !trial.accepts(outcome)).then_some(FindingKind::Mismatch),
        };
        Ok(outcomes.chunks(starts.len()).map(|runs| runs.iter().find_map(failure)).collect())
    }
}
