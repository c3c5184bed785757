//! Writes the WGSL that is particular to one kernel: its constants, its probes and a hook for each check.

use itertools::Itertools;

use super::findings::{MAYBE_NOT_YET_WRITTEN, MISSED, NEVER_WRITTEN, REACHED};
use super::memory::{GROUP_SHIFT, SLOT_WORDS};
use super::variables::Space;
use super::{Checks, Operation, Probe};

pub(super) fn text(checks: &Checks) -> String {
    let regions = checks.variables.storage().count() as u32;
    let constants = [
        ("REGIONS", regions.max(1)),
        ("SLOT_WORDS", SLOT_WORDS),
        ("SITE_BITS", checks.site_bits()),
        ("LOCAL_BITS", checks.local_bits()),
        ("GROUP_SHIFT", GROUP_SHIFT),
        ("WORKGROUP_WORDS", checks.variables.workgroup_words),
        ("NEVER_WRITTEN", NEVER_WRITTEN),
        ("MAYBE_NOT_YET_WRITTEN", MAYBE_NOT_YET_WRITTEN),
        ("REACHED", REACHED),
        ("MISSED", MISSED),
    ];
    let mut parts = vec![include_str!("shadow.wgsl").to_owned(), include_str!("barriers.wgsl").to_owned()];
    parts.extend(constants.map(|(name, value)| format!("const {name} = {value}u;")));

    parts.extend(
        (0..regions).map(|n| format!("fn length_{n}() -> u32 {{ return header.regions[{n}].length; }}")),
    );

    let mut departures = Vec::new();
    for (n, probe) in checks.probes.iter().enumerate() {
        parts.push(format!("var<private> probe_{n}: vec2u;"));
        match *probe {
            Probe::Bounds(_) => parts.push(format!(
                "fn subscript_{n}(inside: bool, index: u32, length: u32) -> bool {{
                    probe_{n} = select(probe_{n}, vec2(index, length + 1u), inside & (index >= length) & (probe_{n}.y == 0u));
                    return inside & (index < length);
                }}"
            )),
            Probe::Race { site } => parts.push(access_hook(checks, site, n)),
            Probe::Barrier { word, .. } => {
                parts.push(format!(
                    "var<private> history_{n}: vec2u;
                    fn arrive_{n}() {{ history_{n} = arrive({word}, {n}, history_{n}); }}"
                ));
                departures.push(format!("probe_{n} = depart({word}, history_{n});"));
            }
            _ => {}
        }
    }
    parts.push(format!("fn depart_from_barriers() {{ {} }}", departures.join("\n")));
    let mut picks =
        (0..checks.probes.len()).rev().map(|n| format!("best = lower_probe(best, first, {n}, probe_{n});"));
    parts.push(format!(
        "fn next_probe(first: u32) -> vec3u {{ var best = vec3(NO_PROBE); {} return best; }}",
        picks.join("\n")
    ));
    parts.join("\n")
}

/// The site's `Unwritten` probe, if it has one, follows its `Race` probe.
fn access_hook(checks: &Checks, site: usize, race_probe: usize) -> String {
    let (operation, n) = (checks.sites[site].operation, checks.sites[site].variable);
    let kind = match operation {
        Operation::Read => "READ",
        Operation::AtomicLoad => "ATOMIC_LOAD",
        Operation::AtomicUpdate | Operation::AtomicStore => "ATOMIC_WRITE",
        Operation::Write => "WRITE",
    };
    let site_number = if site + 1 < 1 << checks.site_bits() { site + 1 } else { 0 };
    let mut lines = vec![format!("let access = Access({kind}, {}, {site_number});", operation.reads())];
    let unit = checks.variable_of(site).unit;
    match checks.variable_of(site).space {
        Space::Workgroup { first_word } => {
            lines.push(format!(
                "let seen = access_workgroup(inside, {first_word} + offset / {unit}, access);"
            ));
        }
        Space::Storage(watch) => {
            let unwritten = format!("was_unwritten(inside, header.regions[{n}], offset, width, access)");
            let seen =
                format!("access_storage(inside, header.regions[{n}], offset, {unit}, access, unwritten)");
            lines.push(format!("let unwritten = {};", if watch.first_writes { &unwritten } else { "false" }));
            lines.push(format!("var seen = {};", if watch.races { &seen } else { "Seen()" }));
            lines.push("seen.unwritten = select(seen.unwritten, NEVER_WRITTEN, unwritten);".into());
        }
    }
    let keep =
        |probe: usize, found: &str| format!("probe_{probe} = keep_first(probe_{probe}, vec2({found}));");
    // Offsets into storage are even, so the lowest bit is free.
    lines.push(keep(race_probe, "offset | u32(seen.far), seen.rival"));
    if operation.reads() {
        lines.push(keep(race_probe + 1, "offset, seen.unwritten"));
    }
    format!("fn access_{site}(inside: bool, offset: u32, width: u32) {{\n{}\n}}", lines.join("\n"))
}
