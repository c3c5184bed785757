//! Words races, and barriers that only part of a workgroup reaches.

use std::cmp::Reverse;

use super::{Hit, MISSED, coordinates, marked, point};
use crate::diagnostic::Span;
use crate::finding_kind::FindingKind;
use crate::runner::wgpu::instrument::sanitize::memory::GROUP_SHIFT;
use crate::runner::wgpu::instrument::sanitize::variables::Space;
use crate::runner::wgpu::instrument::sanitize::{Operation, Probe};
use crate::runner::wgpu::source::Language;
use crate::runner::{Access, Fault};

/// One of the two accesses of a race.
pub(super) struct Party {
    pub site: Option<usize>,
    who: String,
    invocation: Option<[u32; 3]>,
}

impl Hit<'_> {
    fn is_across_workgroups(&self, site: usize) -> bool {
        self.is_in_storage(site) && self.place & 1 == 1
    }

    /// The accesses of a race, in an order that does not depend on which came first: a read before a write, and
    /// else the later in the source.
    pub(super) fn parties(&self) -> Option<[Party; 2]> {
        let (&Probe::Race { site }, checks) = (self.probe, self.checks()) else { return None };
        let field = |from: u32, to: u32| (self.detail & ((1 << to) - 1)) >> from;
        let (site_bits, local_bits) = (checks.site_bits(), checks.local_bits());
        // A location that several have read names just one of them, which may be the writer itself.
        let (who, invocation) = if self.is_across_workgroups(site) {
            match field(site_bits, GROUP_SHIFT) {
                group if group == self.group => ("another workgroup".into(), None),
                group => (format!("workgroup {}", point(coordinates(group, self.launch.groups))), None),
            }
        } else if checks.has_subgroup_barrier {
            return None;
        } else {
            match field(site_bits, site_bits + local_bits) {
                local if local == self.local => ("another invocation".into(), None),
                local => (self.who(local), Some(self.invocation(local))),
            }
        };
        let rival_site =
            (field(0, site_bits) as usize).checked_sub(1).filter(|&site| site < checks.sites.len());
        // A word that stands for a read and an atomic write names the read, which is no rival of a read.
        let is_read = |site: usize| checks.sites[site].operation == Operation::Read;
        let rival_site = rival_site.filter(|&rival| !(is_read(rival) && is_read(site)));
        let mut parties = [
            Party {
                site: Some(site),
                who: self.who(self.local),
                invocation: Some(self.invocation(self.local)),
            },
            Party { site: rival_site, who, invocation },
        ];
        parties.sort_by_key(|party| {
            let site = party.site.map(|site| &checks.sites[site]);
            Reverse(
                site.map(|site| (Reverse(site.operation), site.span.as_ref().map(|span| span.range.start))),
            )
        });
        Some(parties)
    }

    pub(super) fn race(&self, site: usize, [first, second]: [Party; 2]) -> Fault {
        let checks = self.checks();
        let is_far = self.is_across_workgroups(site);
        let (element, mut access) = self.element(site, self.place - u32::from(is_far));
        access.invocation = first.invocation.or(access.invocation);
        let [first_site, second_site] =
            [&first, &second].map(|party| party.site.map(|site| &checks.sites[site]));
        let [first_span, second_span] = [first_site, second_site].map(|site| site?.span.as_ref());
        let [first_verb, second_verb] =
            [first_site, second_site].map(|site| site.map_or("touches", |site| site.operation.verb()));
        let help = match (checks.variable_of(site).space, checks.language) {
            _ if is_far => "nothing orders workgroups: use atomics, separate buffers or separate steps",
            (Space::Storage(_), Language::Wgsl) => {
                "no `storageBarrier()` lies between them, and a `workgroupBarrier()` does not order storage"
            }
            (Space::Storage(_), _) => "no `memoryBarrierBuffer()` followed by `barrier()` lies between them",
            (Space::Workgroup { .. }, Language::Wgsl) => "no `workgroupBarrier()` lies between them",
            (Space::Workgroup { .. }, _) => "no `barrier()` lies between them",
        };
        let message = format!("{} {first_verb} {element}, while {} {second_verb} it", first.who, second.who);
        let mut fault = self.fault(
            FindingKind::Race,
            &marked(message, first_span),
            Some(checks.sites[site].variable),
            access,
        );
        if let Some(span) = second_span.filter(|span| Some(span.location()) != fault.location) {
            fault.message += &format!("\n{}", span.error("the other access:"));
        }
        fault.message += &format!("\nhelp: {help}");
        fault
    }

    pub(super) fn divergent_barrier(&self, span: Option<&Span>) -> Fault {
        let (own, others) = if self.detail == MISSED { ("misses", "reach") } else { ("reaches", "miss") };
        let message =
            format!("{} {own} a barrier that others of its workgroup {others}", self.who(self.local));
        let diagnostic = marked(message, span).help(
            "a whole workgroup must reach a barrier together: keep it out of branches and loops that differ \
             between invocations, and let none return before it",
        );
        let access = Access { invocation: Some(self.invocation(self.local)), ..Access::default() };
        self.fault(FindingKind::Race, &diagnostic, None, access)
    }

    /// Whether it means nothing unless the kernel's barriers work.
    pub(super) fn relies_on_barriers(&self) -> bool {
        match *self.probe {
            Probe::Race { site } => !self.is_across_workgroups(site),
            Probe::Unwritten { .. } => true,
            _ => false,
        }
    }
}
