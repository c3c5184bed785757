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
use super::mutate::{self, Mutation, Survey};
use super::run::{Dispatch, Extra, Resource, Run};
use crate::finding_kind::FindingKind;
use crate::runner::{Fault, Job, Outcome, worker};

/// The run's extras: results and written bits for the whole job, and shadow words for one launch at a time.
const JOB: usize = 0;
const SHADOW: usize = 1;
/// Bounds the shadow memory on devices that would bind more.
const MOST_SHADOW_BYTES: u64 = 1 << 30;
/// The checks may make a kernel this much slower than its `timeout` allows for.
const SLOWDOWN: u32 = 10;

pub fn run(gpu: &Gpu, job: &Job) -> Outcome {
    let mut run = match gpu.plan(job) {
        Ok(run) => run,
        Err(refusal) => return refusal.into(),
    };
    run.dispatches.retain(|dispatch| !dispatch.is_empty());
    let rewritten =
        run.dispatches.iter().map(|dispatch| gpu.instrumented.rewrite(gpu, job, dispatch)).collect_vec();
    let mut notes = rewritten.iter().flat_map(|rewritten| rewritten.notes.clone()).unique().collect_vec();

    let (surveyed, reserved) = reserve_for_mutants(&mut run, &rewritten);
    let mut memory = add_shadow_memory(gpu, &mut run, &rewritten, reserved);
    // What a step writes without the sanitizer would look unwritten to the steps after it.
    if job.mode.sanitize && rewritten.iter().any(|rewritten| rewritten.checks.is_none()) {
        memory.ignore_unwritten_storage();
    }
    let invocations = run.dispatches.iter().map(invocations).fold(0, u64::saturating_add);
    run.read_buffers = job.mode.mutation.is_some();

    worker::allow(job.timeout.saturating_mul(SLOWDOWN));
    let executed = match gpu.execute_watched(vec![run]).swap_remove(0) {
        Ok(executed) => executed,
        // The plain kernel ran, so these come from what was added to it.
        Err(Fault { kind: FindingKind::Compile | FindingKind::DeviceLimit, message, .. })
            if job.mode.mutation.is_none() =>
        {
            let note = format!(
                "not sanitized: with the checks added, {}",
                message.lines().next().unwrap_or_default()
            );
            return Outcome { notes: vec![note], ..Outcome::default() };
        }
        Err(fault) => return fault.into(),
    };
    let results: Vec<u32> = bytemuck::pod_collect_to_vec(&executed.extras[JOB]);
    let (mut faults, more_notes) = memory.findings(&results);
    notes.extend(more_notes);
    let (iterations, mut survey) = (results[0], None);
    match job.mode.mutation {
        Some(Mutation::Plant { loop_budget, .. }) if iterations > loop_budget => {
            faults =
                vec![Fault::new(FindingKind::Timeout, "a loop ran far longer than in the unchanged kernel")];
        }
        Some(Mutation::Survey) => {
            let survey = survey.insert(Survey {
                work: invocations.saturating_mul(u64::from(iterations) + 1),
                ..Survey::default()
            });
            for (planted, at) in
                surveyed.iter().filter_map(|(rewritten, at)| Some((rewritten.planted.as_ref()?, *at)))
            {
                survey.add(planted, &results[at as usize..], iterations);
            }
        }
        _ => {}
    }
    if job.mode.mutation.is_some() {
        faults.extend(executed.faults);
    }
    Outcome { buffers: executed.buffers, faults, notes, survey, ..Outcome::default() }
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
fn reserve_for_mutants<'a>(
    run: &mut Run,
    rewritten: &'a [Arc<Rewritten>],
) -> (Vec<(&'a Rewritten, u32)>, u32) {
    let (mut places, mut end) = (Vec::<(&Rewritten, u32)>::new(), mutate::RESULT_WORDS);
    for (dispatch, rewritten) in run.dispatches.iter_mut().zip(rewritten) {
        dispatch.shader = rewritten.shader.clone();
        dispatch.bindings.push((rewritten.slots.job, Resource::Extra(JOB)));
        let (Some(planted), Some(mutation)) = (&rewritten.planted, &run.job.mode.mutation) else { continue };
        let known = places.iter().find(|(known, _)| std::ptr::eq(*known, &**rewritten)).map(|(_, at)| *at);
        bind_words(dispatch, rewritten.slots.switches, &planted.header(mutation, known.unwrap_or(end)));
        if known.is_none() {
            places.push((rewritten, end));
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
