//! Turns the slots that a sanitized run filled into faults.

mod races;

use std::cmp::Reverse;
use std::collections::HashSet;

use naga::{Scalar, ScalarKind};

use super::memory::{SLOT_WORDS, SanitizedLaunch, ShadowMemory, length};
use super::variables::Space;
use super::{Checks, Operation, Probe, Subscript};
use crate::diagnostic::{Diagnostic, Span};
use crate::finding_kind::FindingKind;
use crate::runner::{Access, Fault, JobBuffer};

pub(super) const NEVER_WRITTEN: u32 = 1;
/// Written by another invocation, with nothing to order that before the read.
pub(super) const MAYBE_NOT_YET_WRITTEN: u32 = 2;
/// What the reporting invocation did at a barrier, unlike others of its workgroup.
pub(super) const REACHED: u32 = 1;
pub(super) const MISSED: u32 = 2;

/// What the first invocation to trip a probe wrote to its slot.
struct Hit<'a> {
    probe: &'a Probe,
    launch: &'a SanitizedLaunch<'a>,
    buffers: &'a [JobBuffer],
    group: u32,
    local: u32,
    /// An index, or a byte offset.
    place: u32,
    /// A length plus one, a rival's shadow word, or one of the constants above.
    detail: u32,
}

impl ShadowMemory<'_> {
    /// `results` is the start of the job's buffer. Returns the faults and the notes.
    pub fn findings(mut self, results: &[u32]) -> (Vec<Fault>, Vec<String>) {
        let mut hits = self.hits(results);
        if self.ignores_unwritten_storage {
            hits.retain(|hit| !matches!(hit.probe, Probe::Unwritten { site } if hit.is_in_storage(*site)));
        }
        let epochs_ran_out = hits.iter().any(|hit| matches!(hit.probe, Probe::EpochsRanOut));
        let faults = faults(hits, &self.launches);
        if epochs_ran_out {
            self.note("races late in the kernel, which passes more barriers than can be counted".into());
        }
        if self.slots.iter().any(|(checks, _)| checks.has_subgroup_barrier) {
            self.note(
                "races within a workgroup, as the device decides what a subgroup barrier orders".into(),
            );
        }
        (faults, self.notes)
    }

    fn hits(&self, results: &[u32]) -> Vec<Hit<'_>> {
        let mut hits = Vec::new();
        for &(checks, at) in &self.slots {
            let (slots, _) =
                results.get(at as usize..).unwrap_or_default().as_chunks::<{ SLOT_WORDS as usize }>();
            for (probe, &[claimed, launch, group, local, place, detail]) in checks.probes.iter().zip(slots) {
                if let Some(launch) = self.launches.get(launch as usize).filter(|_| claimed != 0) {
                    hits.push(Hit { probe, launch, buffers: self.buffers, group, local, place, detail });
                }
            }
        }
        hits
    }
}

/// One fault for each mistake, in the order of the source.
fn faults(mut hits: Vec<Hit>, launches: &[SanitizedLaunch]) -> Vec<Fault> {
    // What follows from a broken barrier depends on the schedule.
    let broken = hits.iter().filter(|hit| matches!(hit.probe, Probe::Barrier { .. }));
    let broken: HashSet<_> = broken.map(|hit| std::ptr::from_ref(hit.checks())).collect();
    hits.retain(|hit| !(hit.relies_on_barriers() && broken.contains(&std::ptr::from_ref(hit.checks()))));
    // `y[i] += 1` is one stray write, not a read and a write.
    hits.sort_by_key(|hit| match hit.probe {
        Probe::Bounds(subscript) => Reverse(subscript.operation),
        _ => Reverse(None),
    });
    let races: Vec<_> = hits.iter().filter_map(|hit| Some((hit, hit.parties()?))).collect();
    let mut faults = Vec::new();
    for hit in &hits {
        let mut fault = match (hit.probe, hit.parties()) {
            (Probe::Bounds(subscript), _) => hit.out_of_bounds(subscript),
            (Probe::Race { site }, Some(parties)) => hit.race(*site, parties),
            (Probe::Barrier { span, .. }, _) => hit.divergent_barrier(span.as_ref()),
            // Whether a racing read comes before the first write depends on the schedule.
            (Probe::Unwritten { site }, _)
                if !races.iter().any(|(race, parties)| {
                    std::ptr::eq(race.checks(), hit.checks())
                        && parties.iter().any(|party| party.site == Some(*site))
                }) =>
            {
                hit.uninitialized(*site)
            }
            _ => continue,
        };
        if fault.location.is_none() {
            fault.message = format!("{}: {}", hit.checks().path.display(), fault.message);
        }
        if launches.iter().any(|launch| launch.step != hit.launch.step) {
            fault.message = format!("step {}: {}", hit.launch.step + 1, fault.message);
        }
        faults.push((hit.launch.step, fault));
    }
    faults.sort_by_key(|(step, fault)| (*step, fault.location.as_ref().map(|at| (at.line, at.column))));
    let mut seen = HashSet::new();
    faults.retain(|(_, fault)| {
        let line = fault.location.as_ref().map(|at| (at.file.clone(), at.line));
        seen.insert((fault.kind, line, fault.access.as_ref().and_then(|access| access.variable.clone())))
    });
    faults.into_iter().map(|(_, fault)| fault).collect()
}

fn coordinates(index: u32, [width, height, _]: [u32; 3]) -> [u32; 3] {
    [index % width, index / width % height, index / width / height]
}

fn point([x, y, z]: [u32; 3]) -> String {
    format!("({x}, {y}, {z})")
}

fn marked(message: String, span: Option<&Span>) -> Diagnostic {
    Diagnostic { span: span.cloned(), ..Diagnostic::new(message) }
}

impl Operation {
    fn verb(self) -> &'static str {
        match self {
            Self::Read => "reads",
            Self::AtomicLoad => "atomically reads",
            Self::AtomicUpdate => "atomically updates",
            Self::AtomicStore => "atomically writes",
            Self::Write => "writes",
        }
    }
}

impl Hit<'_> {
    fn checks(&self) -> &Checks {
        self.launch.checks
    }

    /// The global id of an invocation of this hit's workgroup.
    fn invocation(&self, local: u32) -> [u32; 3] {
        let size = self.checks().group_size;
        let (group, local) = (coordinates(self.group, self.launch.groups), coordinates(local, size));
        std::array::from_fn(|axis| group[axis].wrapping_mul(size[axis]).wrapping_add(local[axis]))
    }

    fn who(&self, local: u32) -> String {
        format!("invocation {}", point(self.invocation(local)))
    }

    fn buffer(&self, variable: usize) -> Option<&JobBuffer> {
        self.launch.buffers.get(variable)?.map(|buffer| &self.buffers[buffer])
    }

    fn fault(
        &self,
        kind: FindingKind,
        diagnostic: &Diagnostic,
        variable: Option<usize>,
        access: Access,
    ) -> Fault {
        let buffer = variable.and_then(|variable| self.buffer(variable)).map(|buffer| buffer.name.clone());
        Fault { buffer, access: Some(Box::new(access)), ..Fault::from_diagnostic(kind, diagnostic) }
    }

    fn out_of_bounds(&self, subscript: &Subscript) -> Fault {
        let Subscript { operation, span, name, part, variable, index_type } = subscript;
        let is_signed = index_type.kind == ScalarKind::Sint;
        let index = if is_signed { (self.place as i32).into() } else { i64::from(self.place) };
        // A probe holds 32 bits, and a wider index saturates.
        let beyond = match (*index_type, self.place as i32) {
            (Scalar::U64, -1) | (Scalar::I64, i32::MAX) => " or more",
            (Scalar::I64, i32::MIN) => " or less",
            _ => "",
        };
        let (who, length) = (self.who(self.local), self.detail - 1);
        let indexed = part.as_ref().unwrap_or(name);
        let verb = operation.map_or("takes a pointer into", Operation::verb);
        let mut diagnostic = marked(
            format!("{who} {verb} `{indexed}` at index {index}{beyond}, but the length is {length}"),
            span.as_ref(),
        );
        if *index_type == Scalar::U32 && (self.place as i32) < 0 {
            diagnostic = diagnostic
                .help(format!("the index is {} wrapped around to an unsigned number", self.place as i32));
        }
        let access = Access {
            variable: Some(name.clone()),
            index: beyond.is_empty().then_some(index),
            length: Some(length.into()),
            invocation: Some(self.invocation(self.local)),
        };
        self.fault(FindingKind::OutOfBounds, &diagnostic, *variable, access)
    }

    /// The element at a byte offset of a site's variable, for a message and for a report.
    fn element(&self, site: usize, offset: u32) -> (String, Access) {
        let variable = self.checks().variable_of(site);
        let (text, outermost) = variable.element_at(offset);
        let buffer = self.buffer(self.checks().sites[site].variable);
        let length = outermost.and_then(|(_, count)| count.or_else(|| length(variable, buffer?)));
        let access = Access {
            variable: Some(variable.name.clone()),
            index: outermost.map(|(index, _)| index.into()),
            length: length.map(u64::from),
            invocation: Some(self.invocation(self.local)),
        };
        (
            format!("`{text}`{}", length.map(|length| format!(" (length {length})")).unwrap_or_default()),
            access,
        )
    }

    fn uninitialized(&self, site: usize) -> Fault {
        let (element, access) = self.element(site, self.place);
        let details = &self.checks().sites[site];
        let (cause, help) = match (self.detail, self.buffer(details.variable)) {
            (MAYBE_NOT_YET_WRITTEN, _) => (
                "which another invocation initialises with nothing to make that come first",
                "put a barrier after the first store, or across workgroups make that store in an earlier step".into(),
            ),
            (_, Some(JobBuffer { name, .. })) => (
                "which nothing has written",
                format!("write it first, or give `{name}` an `init` if the kernel may rely on its contents"),
            ),
            (_, None) => (
                "which nothing has written",
                "write it first: WebGPU zeroes workgroup memory only by default, and other APIs do not".into(),
            ),
        };
        let message = format!("{} {} {element}, {cause}", self.who(self.local), details.operation.verb());
        let diagnostic = marked(message, details.span.as_ref()).help(help);
        self.fault(FindingKind::Uninitialized, &diagnostic, Some(details.variable), access)
    }

    fn is_in_storage(&self, site: usize) -> bool {
        matches!(self.checks().variable_of(site).space, Space::Storage(_))
    }
}
