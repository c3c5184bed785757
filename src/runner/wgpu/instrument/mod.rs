//! Runs a job with its shaders rewritten: sanitized, mutated or both.

pub(super) mod ir;
mod rewritten;
mod sanitize;

use std::sync::Arc;

use itertools::Itertools;
use naga::ResourceBinding;

pub use self::rewritten::Cache;
use self::rewritten::Rewritten;
use self::sanitize::{SanitizedLaunch, ShadowMemory};
use super::gpu::Gpu;
use super::mutate::{self, Mutation, Planted, Survey};
use super::plan::Refusal;
use super::run::{Dispatch, Executed, Extra, Resource, Run};
use crate::finding_kind::FindingKind;
use crate::runner::{Fault, Job, Outcome, worker};

/// The run's extras: results and written bits for the whole job, and shadow words for one launch at a time.
const JOB: usize = 0;
const SHADOW: usize = 1;
/// Bounds the shadow memory on devices that would bind more.
const MOST_SHADOW_BYTES: u64 = 1 << 30;
/// The checks may make a kernel this much slower than its `timeout` allows for.
const SLOWDOWN: u32 = 10;
/// Jobs share a submission until their shadow memory comes to this much.
const MOST_SHARED_BYTES: u64 = 64 << 20;

/// What is needed to read the results of a run.
struct Reader<'a> {
    job: &'a Job,
    /// Each distinct mutated shader, and where it notes the mutants that it reaches.
    surveyed: Vec<(&'a Planted, u32)>,
    memory: ShadowMemory<'a>,
    invocations: u64,
    notes: Vec<String>,
}

/// One outcome for each job. Their shaders are rewritten and compiled in parallel.
pub fn run_all(gpu: &Gpu, jobs: Vec<&Job>) -> Vec<Outcome> {
    if let Some(timeout) = jobs.iter().map(|job| job.timeout).max() {
        worker::allow(timeout.saturating_mul(SLOWDOWN));
    }
    let planned = gpu.in_parallel(jobs, |job| {
        let mut run = gpu.plan(job).map_err(Box::new)?;
        run.dispatches.retain(|dispatch| !dispatch.is_empty());
        let rewritten =
            run.dispatches.iter().map(|dispatch| gpu.instrumented.rewrite(gpu, job, dispatch)).collect_vec();
        Ok((run, rewritten))
    });
    let (runs, readers): (Vec<_>, Vec<_>) =
        planned.iter().flatten().map(|(run, rewritten)| equip(gpu, run.clone(), rewritten)).unzip();
    let mut bytes = 0;
    let submissions = runs.into_iter().chunk_by(|run| {
        bytes += run.extras[SHADOW].size;
        bytes / MOST_SHARED_BYTES
    });
    let results = submissions.into_iter().flat_map(|(_, runs)| gpu.execute_watched(runs.collect()));
    let mut outcomes = readers
        .into_iter()
        .zip(results)
        .map(|(reader, result)| reader.outcome(result))
        .collect_vec()
        .into_iter();
    planned
        .into_iter()
        .filter_map(|planned| {
            planned.map_or_else(|refusal: Box<Refusal>| Some((*refusal).into()), |_| outcomes.next())
        })
        .collect()
}

fn equip<'a>(gpu: &Gpu, mut run: Run<'a>, rewritten: &'a [Arc<Rewritten>]) -> (Run<'a>, Reader<'a>) {
    let job = run.job;
    let (surveyed, reserved) = reserve_for_mutants(&mut run, rewritten);
    let mut memory = add_shadow_memory(gpu, &mut run, rewritten, reserved);
    // What a step writes without the sanitizer would look unwritten to the steps after it.
    if job.mode.sanitize && rewritten.iter().any(|rewritten| rewritten.checks.is_none()) {
        memory.ignore_unwritten_storage();
    }
    run.read_buffers = job.mode.mutation.is_some();
    let invocations = run.dispatches.iter().map(invocations).fold(0, u64::saturating_add);
    let notes = rewritten.iter().flat_map(|rewritten| rewritten.notes.clone()).unique().collect();
    (run, Reader { job, surveyed, memory, invocations, notes })
}

impl Reader<'_> {
    fn outcome(self, result: Result<Executed, Fault>) -> Outcome {
        let Self { job, surveyed, memory, invocations, mut notes } = self;
        let executed = match result {
            Ok(executed) => executed,
            // The plain kernel ran, so these come from what was added to it.
            Err(Fault { kind: FindingKind::Compile | FindingKind::DeviceLimit, message, .. })
                if job.mode.mutation.is_none() =>
            {
                let cause = message.lines().next().unwrap_or_default();
                return Outcome {
                    notes: vec![format!("not sanitized: with the checks added, {cause}")],
                    ..Outcome::default()
                };
            }
            Err(fault) => return fault.into(),
        };
        let results: Vec<u32> = bytemuck::pod_collect_to_vec(&executed.extras[JOB]);
        let (faults, more_notes) = memory.findings(&results);
        notes.extend(more_notes);
        let mut outcome = Outcome { buffers: executed.buffers, faults, notes, ..Outcome::default() };
        let iterations = results[0];
        match job.mode.mutation {
            Some(Mutation::Plant { loop_budget, .. }) if iterations > loop_budget => {
                outcome.faults = vec![Fault::new(
                    FindingKind::Timeout,
                    "a loop ran far longer than in the unchanged kernel",
                )];
            }
            Some(Mutation::Plant { .. }) => outcome.faults.extend(executed.faults),
            Some(Mutation::Survey) => {
                let work = invocations.saturating_mul(u64::from(iterations) + 1);
                let survey = outcome.survey.insert(Survey { work, ..Survey::default() });
                for (planted, at) in surveyed {
                    survey.add(planted, &results[at as usize..], iterations);
                }
            }
            None => {}
        }
        outcome
    }
}

fn invocations(dispatch: &Dispatch) -> u64 {
    dispatch
        .groups
        .iter()
        .chain(&dispatch.shader.workgroup_size)
        .map(|&size| size.into())
        .fold(1, u64::saturating_mul)
}

fn bind_words(dispatch: &mut Dispatch, slot: ResourceBinding, words: &[u32]) {
    dispatch.bindings.push((slot, Resource::Values(bytemuck::cast_slice(words).to_vec())));
}

/// Puts the rewritten shaders in place. Returns where each distinct one notes the mutants that it reaches, and
/// the end of those words.
fn reserve_for_mutants<'a>(run: &mut Run, rewritten: &'a [Arc<Rewritten>]) -> (Vec<(&'a Planted, u32)>, u32) {
    let (mut places, mut end) = (Vec::<(&Planted, u32)>::new(), mutate::RESULT_WORDS);
    for (dispatch, rewritten) in run.dispatches.iter_mut().zip(rewritten) {
        dispatch.shader = rewritten.shader.clone();
        dispatch.bindings.push((rewritten.slots.job, Resource::Extra(JOB)));
        let (Some(planted), Some(mutation)) = (&rewritten.planted, &run.job.mode.mutation) else { continue };
        let known = places.iter().find(|(known, _)| std::ptr::eq(*known, planted)).map(|(_, at)| *at);
        bind_words(dispatch, rewritten.slots.switches, &planted.header(mutation, known.unwrap_or(end)));
        if known.is_none() {
            places.push((planted, end));
            end += planted.reached_words();
        }
    }
    (places, end)
}

fn add_shadow_memory<'a>(
    gpu: &Gpu,
    run: &mut Run<'a>,
    rewritten: &'a [Arc<Rewritten>],
    reserved: u32,
) -> ShadowMemory<'a> {
    let limits = &gpu.support.limits;
    let most_bytes =
        limits.max_storage_buffer_binding_size.min(limits.max_buffer_size).min(MOST_SHADOW_BYTES);
    let sanitized = run.dispatches.iter_mut().zip(rewritten);
    let mut sanitized = sanitized
        .filter_map(|(dispatch, rewritten)| Some((dispatch, rewritten, rewritten.checks.as_ref()?)))
        .collect_vec();
    let launches = sanitized.iter().map(|(dispatch, rewritten, checks)| SanitizedLaunch {
        checks,
        step: dispatch.step,
        groups: dispatch.groups,
        buffers: rewritten.storage.iter().map(|&slot| dispatch.buffer(slot)).collect(),
    });
    let mut memory =
        ShadowMemory::new(&run.job.buffers, launches.collect(), reserved, (most_bytes / 4) as u32);
    let mut shadow_words = 1;
    for (number, (dispatch, rewritten, _)) in sanitized.iter_mut().enumerate() {
        let (header, words) = memory.header(number);
        bind_words(dispatch, rewritten.slots.header, &header);
        dispatch.bindings.push((rewritten.slots.shadow, Resource::Extra(SHADOW)));
        dispatch.clear.extend((number > 0 && words > 0).then_some(SHADOW));
        shadow_words = shadow_words.max(words);
    }
    let extra = |words: u32, read_back| Extra { size: u64::from(words) * 4, read_back, ..Extra::default() };
    run.extras = vec![extra(memory.job_words, true), extra(shadow_words, false)];
    memory
}

impl Dispatch {
    /// `None` for a variable that is filled from parameters.
    fn buffer(&self, slot: ResourceBinding) -> Option<usize> {
        match self.resource(slot)? {
            Resource::Buffer(index) => Some(*index),
            Resource::Values(_) | Resource::Extra(_) => None,
        }
    }
}
