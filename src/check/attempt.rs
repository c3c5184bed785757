//! Runs a batch of trials on one runner, round by round, so that each round is one submission.

use std::fs;
use std::path::PathBuf;
use std::time::Instant;

use itertools::Itertools;
use rayon::iter::Either;
use rayon::prelude::*;

use super::results::{self, from_diagnostic};
use super::trial::byte_len;
use super::{Checker, Trial, lock, measure};
use crate::array::write_npy;
use crate::case::{Plan, Planned, Program, RunnerKind};
use crate::finding_kind::FindingKind;
use crate::report::{Finding, RunResult};
use crate::runner::{Device, Job, Mode, Outcome};

/// One trial on one runner.
pub(super) struct Attempt<'a> {
    pub trial: &'a Trial,
    pub plan: Plan,
    pub result: RunResult,
    pub first: Outcome,
    is_flaky: bool,
}

/// An attempt that ran, or the result of a trial that could not or need not run.
pub(super) type Attempted<'a> = Either<Box<Attempt<'a>>, RunResult>;

impl Checker {
    /// The attempts come back with their findings, but with no status yet.
    pub(super) fn attempt<'a>(&self, kind: RunnerKind, trials: &[&'a Trial]) -> Vec<Attempted<'a>> {
        if trials.is_empty() {
            return Vec::new();
        }
        let mut all: Vec<_> = match self.runners.device(kind) {
            Ok(device) => trials.par_iter().map(|trial| self.begin(kind, device, trial)).collect(),
            Err(cause) => {
                let may_skip = self.options.runner.is_none() && self.runners.may_lack_device(kind, cause);
                let without_device = |trial: &&Trial| match results::begin(&trial.variant, Some(kind)) {
                    result if may_skip => results::skip(result, cause.to_string(), &self.options),
                    result => {
                        RunResult { findings: vec![Finding::new(FindingKind::NoDevice, cause)], ..result }
                    }
                };
                trials.iter().map(without_device).map(Either::Right).collect()
            }
        };
        let mut attempts =
            all.iter_mut().filter_map(|attempted| attempted.as_mut().left()).map(Box::as_mut).collect_vec();
        let options = &self.options;
        self.round(kind, &mut attempts, |attempt| Some(attempt.first_job(options.time)), Attempt::take_first);
        self.round(kind, &mut attempts, Attempt::second_poison_job, Attempt::take_second_poison);
        for run in (2..).take(options.extra_runs) {
            self.round(kind, &mut attempts, Attempt::repeat_job, |attempt, outcome| {
                attempt.take_repeat(run, outcome)
            });
        }
        if options.sanitize {
            self.round(kind, &mut attempts, Attempt::sanitizer_job, Attempt::take_sanitized);
        }
        // No host program can be sanitized, so demanding it would rule out the flag for a suite that has one.
        if options.sanitize && options.no_skip && kind != RunnerKind::Exec {
            attempts.iter_mut().for_each(|attempt| results::forbid_unsanitized(&mut attempt.result));
        }
        for attempted in &mut all {
            if let Either::Left(attempt) = attempted
                && let Some(reason) = attempt.first.skip.take()
            {
                *attempted = Either::Right(results::skip(attempt.result.clone(), reason, options));
            }
        }
        all
    }

    fn begin<'a>(&self, kind: RunnerKind, device: &Device, trial: &'a Trial) -> Attempted<'a> {
        let result = RunResult {
            device: Some(device.name.clone()),
            bytes: byte_len(&trial.goldens),
            seed: trial.seed,
            ..results::begin(&trial.variant, Some(kind))
        };
        let planned = trial.plan(kind, device);
        let files = match &planned {
            Ok(Planned::Run(plan)) => files_of(&plan.program).into_iter().unique().collect(),
            Ok(Planned::Skip(_)) => Vec::new(),
            // The kernel may be missing, and any new file may be it.
            Err(_) => vec![trial.variant.case.dir.clone()],
        };
        lock(&self.files_read).entry(trial.variant.id()).or_default().extend(files);
        match planned {
            Ok(Planned::Run(plan)) => Either::Left(Box::new(Attempt {
                trial,
                plan,
                result,
                first: Outcome::default(),
                is_flaky: false,
            })),
            Ok(Planned::Skip(reason)) => Either::Right(results::skip(result, reason, &self.options)),
            Err(error) => Either::Right(RunResult {
                findings: vec![from_diagnostic(FindingKind::BadCase, &error)],
                ..result
            }),
        }
    }

    fn round<'a>(
        &self,
        kind: RunnerKind,
        attempts: &mut [&mut Attempt<'a>],
        job: impl Fn(&Attempt<'a>) -> Option<Job>,
        take: impl Fn(&mut Attempt<'a>, Outcome) + Sync,
    ) {
        let (jobs, runs): (Vec<_>, Vec<_>) =
            attempts.iter_mut().filter_map(|attempt| Some((job(attempt)?, attempt))).unzip();
        let started = Instant::now();
        let outcomes = self.runners.run(kind, &jobs);
        // Jobs share a submission, so only their mean time is known.
        let seconds = started.elapsed().as_secs_f64() / jobs.len() as f64;
        runs.into_par_iter().zip_eq(outcomes).for_each(|(attempt, outcome)| {
            attempt.result.seconds += seconds;
            take(attempt, outcome);
        });
    }

    /// Gives an attempt its status, and keeps the wrong outputs of one that failed.
    pub(super) fn conclude(&self, mut attempt: Attempt) -> RunResult {
        attempt.result.findings.extend(attempt.trial.weaknesses());
        for finding in
            attempt.result.findings.iter_mut().filter(|finding| finding.kind == FindingKind::Binding)
        {
            let runner_span =
                attempt.result.runner.map(|runner| attempt.trial.variant.case.runner_span(runner));
            finding.location = finding.location.take().or(runner_span.map(|span| span.location()));
        }
        if !attempt.result.findings.is_empty() {
            let note = |step: &usize| format!("step {} did not run, as its `repeat` is 0", step + 1);
            attempt.result.notes.extend(attempt.plan.idle_steps.iter().map(note));
        }
        results::conclude(&mut attempt.result, &attempt.plan.expected_failures, &self.options);
        if attempt.result.rerun.is_some()
            && let Err(cause) = self.save_outputs(&mut attempt)
        {
            attempt.result.notes.push(format!("the output could not be saved: {cause}"));
        }
        attempt.result
    }

    fn save_outputs(&self, attempt: &mut Attempt) -> std::io::Result<()> {
        let Attempt { trial, result: RunResult { findings, runner: Some(runner), .. }, first, .. } = attempt
        else {
            return Ok(());
        };
        for (buffer, actual) in trial.buffers().iter().zip(trial.actuals(first)) {
            let is_about_values = |finding: &&mut Finding| {
                use FindingKind::{InputChanged, Mismatch, Unwritten};
                finding.buffer.as_ref() == Some(&buffer.name)
                    && matches!(finding.kind, Mismatch | Unwritten | InputChanged)
            };
            let findings = findings.iter_mut().filter(is_about_values).collect_vec();
            let Some(actual) = actual.filter(|_| !findings.is_empty()) else { continue };
            let folder =
                self.project.state_dir("failed")?.join(&trial.variant.case.name).join(&trial.variant.folder);
            let path = folder.join(format!("{}.{runner}.npy", buffer.name));
            fs::create_dir_all(folder)?;
            write_npy(&path, &actual)?;
            for finding in findings {
                finding.saved = Some(self.project.relative(&path).display().to_string());
            }
        }
        Ok(())
    }
}

impl Attempt<'_> {
    fn first_job(&self, time: bool) -> Job {
        self.trial.job(&self.plan, measure::mode(&self.plan, time))
    }

    fn gave_values(&self) -> bool {
        !self.first.buffers.is_empty()
    }

    fn take_first(&mut self, mut outcome: Outcome) {
        if outcome.skip.is_none() {
            let judgement = self.trial.judge(&outcome);
            self.result.findings = judgement.findings;
            self.result.tolerance_used = judgement.tolerance_used.iter().map(|used| used.1).reduce(f64::max);
            self.result.log = outcome.log.take();
            self.result.notes.append(&mut outcome.notes);
        }
        if !outcome.buffers.is_empty() {
            measure::add_to(&mut self.result, &self.plan, &outcome.measurements);
        }
        self.first = outcome;
    }

    fn second_poison_job(&self) -> Option<Job> {
        self.trial.second_poison_job(&self.plan).filter(|_| self.gave_values())
    }

    fn take_second_poison(&mut self, outcome: Outcome) {
        let unwritten = self.trial.unwritten_in_both(&self.first, &outcome);
        if unwritten.is_empty() && self.result.findings.is_empty() {
            // A kernel that reads its output's old contents may be right from one poison by luck.
            self.result.findings = self.trial.judge(&outcome).findings;
            self.first = outcome;
        }
        self.result.findings.splice(..0, unwritten);
    }

    fn repeat_job(&self) -> Option<Job> {
        (self.gave_values() && !self.is_flaky).then(|| self.trial.job(&self.plan, Mode::default()))
    }

    fn take_repeat(&mut self, run: usize, outcome: Outcome) {
        let mut findings = self.trial.disagreements(&self.first, &outcome);
        let (first_passed, passed) = (self.trial.accepts(&self.first), self.trial.accepts(&outcome));
        if findings.is_empty() && first_passed != passed {
            let (good, bad) = if passed { (run, 1) } else { (1, run) };
            findings
                .push(Finding::new(FindingKind::Flaky, format!("run {good} passed and run {bad} failed")));
        }
        if first_passed && !passed {
            self.result.findings.extend(self.trial.judge(&outcome).findings);
            self.result.log = outcome.log.clone();
            self.first = outcome;
        }
        self.is_flaky = !findings.is_empty();
        self.result.findings.splice(..0, findings);
    }

    /// On CUDA the sanitizer also tells where an illegal access happened.
    fn sanitizer_job(&self) -> Option<Job> {
        let crashed_on_cuda = matches!(self.plan.program, Program::Cuda(_))
            && self
                .first
                .faults
                .iter()
                .any(|fault| matches!(fault.kind, FindingKind::Crash | FindingKind::OutOfBounds));
        (self.gave_values() || crashed_on_cuda)
            .then(|| self.trial.job(&self.plan, Mode { sanitize: true, ..Mode::default() }))
    }

    fn take_sanitized(&mut self, outcome: Outcome) {
        let is_new =
            |finding: &Finding| self.result.findings.iter().all(|known| known.message != finding.message);
        let findings = outcome.faults.into_iter().map(Finding::from).filter(is_new).collect_vec();
        self.result.findings.splice(..0, findings);
        self.result.notes.extend(outcome.notes);
        self.result.notes.extend(outcome.skip.map(|reason| format!("not sanitized: {reason}")));
    }
}

fn files_of(program: &Program) -> Vec<PathBuf> {
    match program {
        Program::Wgpu(launches) => launches.iter().flat_map(|launch| launch.kernel.files.clone()).collect(),
        Program::Cuda(launches) => launches
            .iter()
            .flat_map(|launch| launch.kernel.files.iter().chain(&launch.include))
            .cloned()
            .collect(),
        Program::Exec(launches) => launches
            .iter()
            .flat_map(|launch| launch.command.iter().map(|word| launch.case_dir.join(word)))
            .filter(|path| path.is_file())
            .collect(),
    }
}
