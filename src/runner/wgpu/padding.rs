//! The bytes past a buffer's end that wgpu needs: bindings are whole words, and none is empty.
//!
//! The kernel must not see them. Where they add elements to an array, its length is corrected, and they are
//! filled with a mark so that a write to them shows.

use super::agreement;
use super::interface::Variable;
use super::run::{Dispatch, Resource, Run};
use super::shader::Adaptation;
use super::support::Support;
use crate::finding_kind::FindingKind;
use crate::runner::{Access, Fault, JobBuffer};

/// How a run's kernels use one of its job's buffers.
#[derive(Clone, Debug, Default)]
pub struct Usage {
    pub bound: bool,
    pub writable: bool,
    pub padding: Vec<u8>,
    /// How much of the padding a kernel may write: the rest of a packed word, or the end of a struct.
    free: usize,
}

/// The bytes of `buffer` and its padding that are bound to `variable`.
pub fn binding_size(buffer: &JobBuffer, variable: &Variable) -> usize {
    buffer.layout.byte_len().max(variable.ty.least_binding_size()).next_multiple_of(4)
}

/// The variables of `dispatch` that are bound to the job's buffers, each with the buffer's index.
fn bound(dispatch: &Dispatch) -> impl Iterator<Item = (&Variable, usize)> {
    dispatch.shader.variables.iter().filter_map(|variable| match dispatch.resource(variable.slot?)? {
        Resource::Buffer(index) => Some((variable, *index)),
        Resource::Values(_) | Resource::Extra(_) => None,
    })
}

/// One for each of the job's buffers.
pub fn usages(run: &Run, support: &Support) -> Result<Vec<Usage>, Fault> {
    let mut usages = vec![Usage::default(); run.job.buffers.len()];
    for (variable, index) in run.dispatches.iter().filter(|dispatch| !dispatch.is_empty()).flat_map(bound) {
        let (buffer, usage) = (&run.job.buffers[index], &mut usages[index]);
        let (len, size) = (buffer.layout.byte_len(), binding_size(buffer, variable));
        support
            .check_binding(variable, &buffer.name, size as u64)
            .map_err(|fault| Fault { buffer: Some(buffer.name.clone()), ..fault })?;
        usage.bound = true;
        usage.writable |= variable.is_writable();
        usage.padding.resize(usage.padding.len().max(size - len), 0);
        let visible = agreement::visible_len(&buffer.layout, &variable.ty).max(variable.ty.size());
        usage.free = usage.free.max(visible - len);
    }
    for (index, usage) in usages.iter_mut().enumerate() {
        // It differs between buffers, so that a copy from one padding to another shows too.
        let mark = [0xa5 ^ index as u8, 0x5b];
        usage
            .padding
            .iter_mut()
            .skip(usage.free)
            .zip(mark.iter().cycle())
            .for_each(|(byte, mark)| *byte = *mark);
    }
    Ok(usages)
}

/// Swaps in a shader for which `arrayLength` does not count padding, where it would.
pub fn hide(dispatch: &mut Dispatch, buffers: &[JobBuffer]) -> Result<(), Fault> {
    let excess = bound(dispatch).filter(|(variable, _)| variable.measured).filter_map(|(variable, index)| {
        let visible = agreement::visible_len(&buffers[index].layout, &variable.ty);
        let elements =
            (binding_size(&buffers[index], variable) - visible).checked_div(variable.ty.tail()?.stride)?;
        (elements > 0).then_some((variable.slot?, elements as u32))
    });
    let excess: Vec<_> = excess.collect();
    if !excess.is_empty() && !dispatch.is_empty() {
        dispatch.shader = dispatch.shader.adapted(Adaptation::Lengths(excess))?;
    }
    Ok(())
}

impl Usage {
    /// `after` is the padding as the run left it.
    pub fn stray_write(&self, buffer: &JobBuffer, after: &[u8]) -> Option<Fault> {
        let changed = (self.free..after.len()).find(|&byte| after[byte] != self.padding[byte])?;
        let (name, length) = (&buffer.name, buffer.layout.count());
        let index = (buffer.layout.byte_len() + changed) * 8 / buffer.layout.element.bits();
        let message = format!("the kernel wrote element {index} of `{name}`, which has {length}");
        let access = Access { index: Some(index as i64), length: Some(length as u64), ..Access::default() };
        Some(Fault {
            buffer: Some(name.clone()),
            access: Some(Box::new(access)),
            ..Fault::new(FindingKind::OutOfBounds, message)
        })
    }
}
