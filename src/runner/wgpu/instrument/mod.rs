//! Runs a job with its shaders rewritten: sanitized, mutated or both.

use super::gpu::Gpu;
use crate::runner::{Job, Outcome};

#[derive(Default)]
pub struct Cache {}

pub(super) fn run(_gpu: &mut Gpu, _job: &Job) -> Outcome {
    Outcome { notes: vec!["not sanitized: the sanitizer is not built yet".into()], ..Outcome::default() }
}
