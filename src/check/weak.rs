//! Finds variants whose pass would mean nothing.

use super::Trial;
use super::results::from_diagnostic;
use super::trial::{BufferCheck, tensor_of};
use crate::array::Tensor;
use crate::case::{Buffer, Role};
use crate::finding_kind::FindingKind;
use crate::report::Finding;

impl Trial {
    pub fn weaknesses(&self) -> Vec<Finding> {
        let of_buffer = |index: usize| {
            let buffer = Some(&self.buffers()[index]).filter(|buffer| !buffer.allow_weak)?;
            let weakness = self.checks[index]
                .expectation
                .as_ref()?
                .weakness(self.goldens.buffers[index].init.as_ref())?;
            let message = format!("the check of `{}` is weak: {weakness}", buffer.name);
            Some(Finding {
                buffer: Some(buffer.name.clone()),
                location: Some(buffer.span.location()),
                ..Finding::new(FindingKind::Weak, message)
            })
        };
        let findings: Vec<_> = (0..self.checks.len()).filter_map(of_buffer).collect();
        if findings.is_empty() { self.idle_kernel_passes().into_iter().collect() } else { findings }
    }

    fn idle_kernel_passes(&self) -> Option<Finding> {
        let buffers = || self.buffers().iter().zip(&self.checks);
        let is_checked = |(buffer, _): &(&Buffer, _)| matches!(buffer.role, Role::Output | Role::InPlace);
        if buffers().filter(is_checked).any(|(buffer, check)| {
            buffer.allow_weak || must_be_written(buffer, check) || awaits_recording(buffer, check)
        }) {
            return None;
        }
        let untouched =
            buffers().map(|(buffer, check)| Some(tensor_of(buffer.layout.clone(), &check.initial)));
        let (first, _) = buffers().find(is_checked).filter(|_| self.accepts_buffers(&untouched.collect()))?;
        let error = first
            .span
            .error("a kernel that does nothing would pass every buffer")
            .help("choose inputs that the kernel must change, or set `allow_weak` if that is the point");
        Some(from_diagnostic(FindingKind::Weak, &error))
    }
}

/// Until `bless` has an output to put in the golden's place, nothing says what the kernel must change.
fn awaits_recording(buffer: &Buffer, check: &BufferCheck) -> bool {
    buffer.golden.is_some() && check.expectation.is_none()
}

/// Whether the buffer starts poisoned in an element that is compared.
fn must_be_written(buffer: &Buffer, check: &BufferCheck) -> bool {
    let is_compared = |mask: &Tensor| mask.bytes().iter().any(|&kept| kept != 0);
    buffer.role == Role::Output
        && buffer.layout.count() > 0
        && check.parts.iter().any(|part| part.mask.as_ref().is_none_or(is_compared))
}
