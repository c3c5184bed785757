//! The Markdown summary of a refresh: what a reviewer needs to judge changed goldens without opening them.

use itertools::Itertools;

use crate::array::Tensor;
use crate::case::Suite;
use crate::compare::{Expectation, Mismatch, Verdict};
use crate::golden::{Change, Effect, Generated, Orphan, Reason};
use crate::report::text::{self, plural, short};
use crate::tolerance::{Rule, Tolerance};

/// GitHub refuses a pull request whose text is longer than 65,536 characters.
const LONGEST_TABLE: usize = 40_000;
const LONGEST_LIST: usize = 4_000;

/// A distance in ulps tells a reviewer that a change is only rounding. A larger one tells nothing.
const MOST_ULP_SHOWN: u64 = 1 << 12;

pub fn markdown(suite: &Suite, generated: &Generated) -> String {
    let results = || suite.selected.iter().zip(&generated.outcomes);
    let outcomes = || generated.outcomes.iter().flatten();
    let changes = || outcomes().flat_map(|outcome| &outcome.changes);
    let changed = changes().filter_map(changed_row).collect_vec();
    let added = changes().filter(|change| change.effect == Effect::Added);
    let added = added.map(|change| format!("- {} ({})", file(change), code(&change.layout))).collect_vec();
    let same_bytes = changes().filter_map(same_bytes_item).collect_vec();
    let paths = |orphans: &[Orphan]| {
        orphans.iter().map(|orphan| format!("- {}", code(&orphan.path.to_string_lossy()))).collect_vec()
    };

    let mut unfinished = Vec::new();
    unfinished.extend(
        suite
            .broken
            .iter()
            .filter(|case| case.selected)
            .map(|case| item(format!("`{}`: {}", case.name, case.error.message))),
    );
    for (variant, result) in results() {
        let problem =
            result.as_ref().map_or_else(|error| Some(error.to_string()), |outcome| outcome.refused.clone());
        unfinished.extend(problem.map(|problem| item(format!("`{}`: {problem}", variant.id()))));
    }
    unfinished
        .extend(generated.errors.iter().chain(outcomes().flat_map(|outcome| &outcome.unblessed)).map(item));

    let header = "| file | why | elements changed | by how much |\n| --- | --- | --- | --- |\n";
    [
        format!(
            "## Golden refresh\n\n{} in {}; {} added, {} removed.\n",
            plural(changed.len(), "changed file"),
            plural(suite.selected.len(), "variant"),
            added.len(),
            generated.pruned.len()
        ),
        section("Not refreshed", "", &unfinished, LONGEST_LIST),
        section("Changed", header, &changed, LONGEST_TABLE),
        section("Added", "", &added, LONGEST_LIST),
        section("Removed", "", &paths(&generated.pruned), LONGEST_LIST),
        section("Orphans that were kept", "", &paths(&generated.orphans), LONGEST_LIST),
        section("Same bytes from a changed source", "", &same_bytes, LONGEST_LIST),
    ]
    .concat()
}

/// The last two cells of a changed file's row.
pub fn difference(old: &Tensor, new: &Tensor) -> String {
    let bit_for_bit = Tolerance { rule: Rule::Bits, flush_denormals: false };
    match Expectation::uniform(old.clone(), &bit_for_bit).compare(new, None) {
        Verdict::Pass { .. } => "none | only padding differs".into(),
        Verdict::Fail(parts) => {
            let cell = |describe: fn(&Mismatch) -> String| {
                let label = |part: &Mismatch| {
                    part.field.as_ref().map(|field| format!("{}: ", code(field))).unwrap_or_default()
                };
                parts.iter().map(|part| label(part) + &describe(part)).join("<br>")
            };
            format!("{} | {}", cell(|part| format!("{} of {}", part.count, part.compared)), cell(magnitude))
        }
    }
}

fn magnitude(part: &Mismatch) -> String {
    let (counts, worst) = (part.non_finite, &part.worst);
    let (old_special, new_special) =
        (counts.golden_nan + counts.golden_inf, counts.actual_nan + counts.actual_inf);
    let facts = [
        part.max_abs_error.map(|error| format!("up to {}", short(error, 3))),
        part.max_rel_error.map(|error| format!("{} relative", short(error, 3))),
        part.max_ulp_error
            .filter(|&steps| !part.dtype.is_integer() && steps <= MOST_ULP_SHOWN)
            .map(|steps| format!("{steps} ulp")),
        (old_special + new_special > 0)
            .then(|| format!("NaN or infinite: {old_special} before, {new_special} now")),
        Some(format!("at {:?} from {} to {}", worst.at, worst.golden, worst.actual)),
    ];
    facts.into_iter().flatten().join("; ")
}

fn changed_row(change: &Change) -> Option<String> {
    let Effect::Differs(difference) = &change.effect else {
        return None;
    };
    let why = match &change.reason {
        Reason::Outdated(why) => prose(why),
        _ => "**not reproducible**: nothing that it is known to depend on changed".into(),
    };
    let incomparable = "not compared | the old contents have another layout or are not in this checkout";
    Some(format!("| {} | {why} | {} |", file(change), difference.as_deref().unwrap_or(incomparable)))
}

fn same_bytes_item(change: &Change) -> Option<String> {
    match (&change.effect, &change.reason) {
        (Effect::Same, Reason::Outdated(why)) => Some(format!("- {}: {}", file(change), prose(why))),
        _ => None,
    }
}

fn file(change: &Change) -> String {
    code(&change.path.display().to_string())
}

fn item(text: impl ToString) -> String {
    format!("- {}", prose(text.to_string().lines().next().unwrap_or_default()))
}

fn section(title: &str, header: &str, lines: &[String], longest: usize) -> String {
    if lines.is_empty() {
        return String::new();
    }
    let mut text = format!("\n### {title}\n\n{header}");
    for (index, line) in lines.iter().enumerate() {
        if text.len() + line.len() > longest {
            return format!("{text}\n... and {} more.\n", lines.len() - index);
        }
        text += &format!("{line}\n");
    }
    text
}

/// A message, in which what stands between backticks stays code and nothing else is markup.
fn prose(message: &str) -> String {
    let pieces = message.split('`').zip([text::markdown, code].into_iter().cycle());
    pieces.map(|(piece, render)| render(piece)).collect()
}

fn code(name: &str) -> String {
    // These would end a code span or a table's cell.
    if name.is_empty() || name.contains(['`', '|']) {
        text::markdown(name)
    } else {
        format!("`{}`", text::line(name))
    }
}
