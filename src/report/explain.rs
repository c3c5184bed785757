//! The words for findings and timings, which every kind of report shares. They are not escaped yet.

use itertools::Itertools;

use super::text::{duration, plural, short, thousands};
use super::{Finding, RunResult, StepTiming};
use crate::array::Class;
use crate::compare::{Mismatch, NonFinite, Sample, Sketch};
use crate::finding_kind::FindingKind;

/// A label and its text.
pub type Detail = (&'static str, String);

pub fn summary(kind: FindingKind, buffer: &str, mismatch: &Mismatch) -> String {
    let Mismatch { count, unwritten, unchanged, compared, dtype, shape, .. } = mismatch;
    let name = mismatch.field.as_ref().map_or_else(|| buffer.to_owned(), |field| format!("{buffer}.{field}"));
    let is_masked = *compared != shape.iter().product::<usize>() as u64;
    let elements = plural(*compared as usize, if is_masked { "compared element" } else { "element" });
    let which = format!("{} of {elements} of `{name}` ({dtype}{shape:?})", thousands(*count));
    let verb = |one: &'static str, several: &'static str| if *count == 1 { one } else { several };
    match kind {
        FindingKind::InputChanged => format!("the kernel changed {which}, which is an input"),
        FindingKind::Flaky => format!("{which} {} between runs", verb("differs", "differ")),
        _ if unwritten == count => format!("{which} {} never written", verb("was", "were")),
        _ if *unwritten > 0 => format!("{which} are wrong, {} of them unwritten", thousands(*unwritten)),
        _ if unchanged == count => {
            let kept = verb(
                "is wrong and still holds its initial value",
                "are wrong and still hold their initial values",
            );
            format!("{which} {kept}")
        }
        // A few may do so by chance.
        _ if unchanged * 2 > *count => {
            format!("{which} are wrong, {} of them still at their initial values", thousands(*unchanged))
        }
        _ if mismatch.unordered => format!("{which} {} no partner in the golden", verb("has", "have")),
        _ => format!("{which} {} wrong", verb("is", "are")),
    }
}

/// A finding in one line.
pub fn headline(finding: &Finding) -> String {
    let first_line = finding.message.lines().next().unwrap_or_default();
    match finding.mismatch.as_ref().and_then(|mismatch| mismatch.pattern.as_ref()) {
        Some(pattern) => format!("{}: {first_line}; {pattern}", finding.kind),
        None => format!("{}: {first_line}", finding.kind),
    }
}

/// A result's first finding in one line, or else its reason.
pub fn result_line(result: &RunResult) -> String {
    match &result.findings[..] {
        [first, rest @ ..] if result.is_bad() && !rest.is_empty() => {
            format!("{} (and {})", headline(first), plural(rest.len(), "other finding"))
        }
        [only] if result.is_bad() => headline(only),
        _ => result.reason.clone().unwrap_or_default(),
    }
}

/// What follows a finding's message, apart from the map.
pub fn details(finding: &Finding) -> Vec<Detail> {
    let mut details =
        finding.mismatch.as_deref().map_or_else(Vec::new, |mismatch| statistics(finding.kind, mismatch));
    let place = finding.location.as_ref().map(ToString::to_string);
    details.extend(place.filter(|place| !finding.message.contains(place)).map(|place| ("at", place)));
    details.extend(finding.saved.clone().map(|path| ("saved", path)));
    details
}

fn statistics(kind: FindingKind, mismatch: &Mismatch) -> Vec<Detail> {
    let before = match kind {
        FindingKind::InputChanged => "was",
        FindingKind::Flaky => "in another run",
        _ => "expected",
    };
    let sample = |Sample { at, actual, actual_bits, golden, golden_bits }: &Sample| {
        let sorted = if mismatch.unordered { " after sorting" } else { "" };
        format!("{at:?}{sorted}: got {actual} ({actual_bits}), {before} {golden} ({golden_bits})")
    };
    let unwritten = mismatch.unwritten == mismatch.count;
    let same_value = mismatch.same_value.as_ref().filter(|_| !unwritten);
    // Arithmetic on a poisoned float gives NaN, with the poison's payload on some devices only.
    let all_poison =
        mismatch.poisoned && mismatch.unwritten.max(mismatch.non_finite.actual_nan) == mismatch.compared;
    let rows = [
        ("pattern", mismatch.pattern.as_ref().map(ToString::to_string)),
        ("first", Some(sample(&mismatch.first))),
        ("worst", (mismatch.worst != mismatch.first && !unwritten).then(|| sample(&mismatch.worst))),
        ("largest", largest_errors(mismatch).filter(|_| !unwritten)),
        ("values", same_value.map(|value| format!("every wrong element is {value}"))),
        ("special", non_finite(mismatch.non_finite).filter(|_| !unwritten)),
        ("poison", all_poison.then(|| POISON.to_owned())),
        ("rule", Some(mismatch.rule.clone())),
        ("to pass", (!mismatch.would_pass.is_empty()).then(|| would_pass(&mismatch.would_pass))),
    ];
    rows.into_iter().filter_map(|(label, text)| Some((label, text?))).collect()
}

const POISON: &str = "outputs start poisoned; if the kernel reads or adds to this one, give it an `init`";

fn would_pass(tolerances: &[String]) -> String {
    format!("{}, if this is only rounding", tolerances.join(" or "))
}

fn largest_errors(mismatch: &Mismatch) -> Option<String> {
    let ulps = mismatch.max_ulp_error?;
    let counts_ulps = matches!(mismatch.dtype.class(), Class::Float | Class::Complex);
    let whole = if ulps < 1 << 53 { ulps.to_string() } else { short(ulps as f64, 3) };
    let errors = [
        mismatch
            .max_abs_error
            .map(|error| format!("absolute {}", if counts_ulps { short(error, 3) } else { whole.clone() })),
        mismatch.max_rel_error.map(|error| format!("relative {}", short(error, 3))),
        counts_ulps.then(|| format!("in ulps {}", short(ulps as f64, if ulps < 1_000_000 { 6 } else { 3 }))),
    ];
    Some(format!("error: {}", errors.into_iter().flatten().join(", ")))
}

fn non_finite(counts: NonFinite) -> Option<String> {
    let side = |verb: &str, nan: u64, inf: u64| {
        let kinds = [(nan, "NaN"), (inf, "infinite")].into_iter().filter(|(count, _)| *count > 0);
        let text = kinds.map(|(count, kind)| format!("{} {kind}", thousands(count))).join(" and ");
        (!text.is_empty()).then(|| format!("{verb} {text}"))
    };
    let sides = [
        side("got", counts.actual_nan, counts.actual_inf),
        side("expected", counts.golden_nan, counts.golden_inf),
    ];
    Some(sides.into_iter().flatten().join("; "))
        .filter(|text| !text.is_empty())
        .map(|text| text + " among the wrong elements")
}

/// The map with each line's first index or row before it. `None` where it would show nothing new.
pub fn sketch(mismatch: &Mismatch) -> Option<String> {
    let Sketch { grid, lines } = &mismatch.sketch;
    if mismatch.count == mismatch.compared || mismatch.count == 1 {
        return None;
    }
    let by_rows = mismatch.shape.iter().filter(|&&size| size > 1).count() > 1;
    let step = if by_rows { grid.cell_rows } else { grid.columns };
    let width = lines.len().saturating_sub(1).saturating_mul(step).to_string().len();
    let rows = lines.iter().enumerate().map(|(y, line)| format!("{:>width$} {line}", y.saturating_mul(step)));
    let legend = match (grid.cell_rows, grid.cell_columns) {
        (1, 1) => "# wrong, . right".to_owned(),
        (_, columns) if !by_rows => {
            format!("a mark is {columns} elements: # all wrong, x most, : some, . none")
        }
        (rows, columns) => {
            format!("a mark is {rows} x {columns} elements: # all wrong, x most, : some, . none")
        }
    };
    Some(rows.chain([legend]).join("\n"))
}

pub fn timing(timing: &StepTiming) -> String {
    let spread =
        timing.spread_seconds.map_or_else(String::new, |spread| format!(" +/- {}", duration(spread / 2.0)));
    let time = timing
        .median_seconds
        .map(|median| format!("{}{spread} over {}", duration(median), plural(timing.runs, "run")));
    let rates = [(timing.gb_per_second, "GB/s"), (timing.gflop_per_second, "GFLOP/s")];
    let rates = rates.into_iter().filter_map(|(rate, unit)| Some(format!("{} {unit}", short(rate?, 4))));
    let counters = timing.counters.iter().map(|(name, value)| format!("{name} = {}", short(*value, 7)));
    format!("step {}: {}", timing.step, time.into_iter().chain(rates).chain(counters).join(", "))
}
