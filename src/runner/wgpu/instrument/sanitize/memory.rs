//! Lays out a job's shadow state within the device's limit for one binding, and says what did not fit.

use std::collections::HashMap;
use std::ptr;

use super::Checks;
use super::variables::{Variable, Watch};
use crate::runner::JobBuffer;

/// The size of `Region` in `shadow.wgsl`.
const REGION_WORDS: usize = 8;
/// Claimed, launch, workgroup, local index, and the probe's two words.
pub(super) const SLOT_WORDS: u32 = 6;
/// The bits of a storage location's first word that hold the workgroup and the site.
pub(super) const GROUP_SHIFT: u32 = 28;
/// One word of the job's buffer says which of so many bytes have been written.
const BYTES_PER_WRITTEN_WORD: u64 = 64;

pub struct SanitizedLaunch<'a> {
    pub checks: &'a Checks,
    /// The step of the case, counting from 0.
    pub step: usize,
    pub groups: [u32; 3],
    /// The job's buffer for each storage variable that is not filled from parameters.
    pub buffers: Vec<Option<usize>>,
}

pub struct ShadowMemory<'a> {
    pub(super) buffers: &'a [JobBuffer],
    pub(super) launches: Vec<SanitizedLaunch<'a>>,
    /// Where each distinct shader's slots start in the job's buffer.
    pub(super) slots: Vec<(&'a Checks, u32)>,
    /// For each poisoned buffer, where its bits start in the job's buffer and how many bytes they cover.
    written: HashMap<usize, (u32, u32)>,
    most_words: u32,
    pub job_words: u32,
    pub(super) notes: Vec<String>,
    pub(super) ignores_unwritten_storage: bool,
}

impl<'a> ShadowMemory<'a> {
    /// The first `reserved` words of the job's buffer are left alone.
    pub fn new(
        buffers: &'a [JobBuffer],
        launches: Vec<SanitizedLaunch<'a>>,
        reserved: u32,
        most_words: u32,
    ) -> Self {
        let (mut slots, mut job_words) = (Vec::<(&Checks, u32)>::new(), reserved);
        for &SanitizedLaunch { checks, .. } in &launches {
            if !slots.iter().any(|(known, _)| ptr::eq(*known, checks)) {
                slots.push((checks, job_words));
                job_words += checks.probes.len() as u32 * SLOT_WORDS;
            }
        }
        let is_sanitized = !launches.is_empty();
        let (written, notes) = (HashMap::new(), Vec::new());
        let mut memory = Self {
            buffers,
            launches,
            slots,
            written,
            most_words,
            job_words,
            notes,
            ignores_unwritten_storage: false,
        };
        for (index, buffer) in
            buffers.iter().enumerate().filter(|(_, buffer)| buffer.poisoned && is_sanitized)
        {
            let words = (buffer.layout.byte_len() as u64).div_ceil(BYTES_PER_WRITTEN_WORD);
            let room = most_words.saturating_sub(memory.job_words);
            if words <= room.into() {
                memory.written.insert(index, (memory.job_words, byte_len(buffer)));
                memory.job_words += words as u32;
            } else {
                memory.note(format!(
                    "uninitialised reads of `{}`, as no shadow memory is left for it",
                    buffer.name
                ));
            }
        }
        memory
    }

    pub fn ignore_unwritten_storage(&mut self) {
        if !self.launches.is_empty() {
            self.ignores_unwritten_storage = true;
            self.note("uninitialised reads of storage, as not every step's writes are known".into());
        }
    }

    pub(super) fn note(&mut self, what: String) {
        let note = format!("not sanitized: {what}");
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// One launch's `Header` of `shadow.wgsl`, and how many shadow words it needs.
    pub fn header(&mut self, number: usize) -> (Vec<u32>, u32) {
        let SanitizedLaunch { checks, groups, ref buffers, .. } = self.launches[number];
        let storage: Vec<_> = checks.variables.storage().zip(buffers.iter().copied()).collect();
        let mut end = 0;

        let group_count = groups.iter().map(|&count| u64::from(count)).product::<u64>();
        let group_words = u64::from(checks.variables.workgroup_words);
        // Workgroups run the same code, so a share of them shows most faults. Storage needs the rest more.
        let storage_end =
            self.most_words - (group_count * group_words).min(u64::from(self.most_words / 4)) as u32;

        let mut regions = Vec::new();
        for ((variable, watch), buffer) in storage {
            let Some(buffer) = buffer else {
                regions.extend([0; REGION_WORDS]);
                continue;
            };
            let shadow = if watch.races {
                self.shadow_of(buffer, variable.unit, &mut end, storage_end)
            } else {
                (0, 0)
            };
            regions.extend(self.region(variable, watch, buffer, shadow));
            if watch.races && group_count > 1 << (GROUP_SHIFT - checks.site_bits()) {
                let period = 1u32 << (GROUP_SHIFT - checks.site_bits());
                self.note(format!("storage races between workgroups that are a multiple of {period} apart"));
            }
        }

        let fitting = u64::from(self.most_words - end).checked_div(group_words).unwrap_or(group_count);
        let tracked = fitting.min(group_count).min(u32::MAX.into());
        if fitting < group_count {
            self.note(format!(
                "workgroup memory and barriers past the first {tracked} of {group_count} workgroups, as no shadow memory is left for them"
            ));
        }
        let slots_at = self.slots.iter().find(|(known, _)| ptr::eq(*known, checks)).map_or(0, |(_, at)| *at);
        let fixed = [number as u32, slots_at, tracked as u32, end, groups[0], groups[1], groups[2], 0];
        regions.resize(regions.len().max(REGION_WORDS), 0);
        ([&fixed[..], &regions].concat(), end + (tracked * group_words) as u32)
    }

    /// Takes two words for each unit of a buffer. Returns their place, and the bytes that they cover.
    fn shadow_of(&mut self, buffer: usize, unit: u32, end: &mut u32, limit: u32) -> (u32, u32) {
        let JobBuffer { name, .. } = &self.buffers[buffer];
        let wanted = byte_len(&self.buffers[buffer]).div_ceil(unit);
        let (at, units) = (*end, wanted.min(limit.saturating_sub(*end) / 2));
        *end += units * 2;
        if units < wanted {
            let covered = units * unit;
            self.note(format!(
                "races on `{name}` past its first {covered} bytes, as no shadow memory is left for it"
            ));
        }
        (at, units.saturating_mul(unit))
    }

    fn region(
        &self,
        variable: &Variable,
        watch: Watch,
        index: usize,
        shadow: (u32, u32),
    ) -> [u32; REGION_WORDS] {
        let buffer = &self.buffers[index];
        let (written_at, written_bytes) = self.written.get(&index).copied().unwrap_or_default();
        // The only way to write part of a word is to read the rest of it.
        let is_packed = buffer.layout.element.bits() < variable.unit as usize * 8;
        let checked_bytes = if is_packed && watch.races { 0 } else { written_bytes };
        [
            length(variable, buffer).unwrap_or(0),
            shadow.0,
            shadow.1,
            written_at,
            written_bytes,
            checked_bytes,
            0,
            0,
        ]
    }
}

fn byte_len(buffer: &JobBuffer) -> u32 {
    buffer.layout.byte_len().try_into().unwrap_or(u32::MAX)
}

/// The length of the variable's runtime-sized array. A word that narrower elements only partly fill counts.
pub(super) fn length(variable: &Variable, buffer: &JobBuffer) -> Option<u32> {
    let (offset, stride) = variable.shape.tail()?;
    let bytes = buffer.layout.byte_len().next_multiple_of(stride.min(4) as usize);
    (bytes.saturating_sub(offset as usize) / stride as usize).try_into().ok()
}
