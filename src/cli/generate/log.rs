//! What `gen` prints, and its exit status.

use indexmap::IndexMap;
use indicatif::HumanBytes;
use itertools::Itertools;

use crate::case::{Suite, Variant};
use crate::cli::output;
use crate::golden::{Change, Effect, Generated, Options, Orphan, Outcome, Reason};
use crate::report::Exit;
use crate::report::text::{self, plural};

/// How many lines of one kind are worth reading; the rest are counted.
const LISTED: usize = 20;

pub fn print(suite: &Suite, generated: &Generated, options: Options) -> Exit {
    let results = || suite.selected.iter().zip(&generated.outcomes);
    let done = results().filter_map(|(variant, result)| Some((variant, result.as_ref().ok()?))).collect_vec();
    let written = done
        .iter()
        .filter(|(_, outcome)| outcome.manifest_written || !outcome.changes.is_empty())
        .collect_vec();
    list(written.iter().map(|(variant, outcome)| written_line(variant, outcome)), output::line);
    list(generated.pruned.iter().map(|orphan| format!("pruned {}", orphan.path.display())), output::line);
    list(done.iter().flat_map(|(_, outcome)| &outcome.unblessed).map(ToString::to_string), output::warning);
    list(
        generated.orphans.iter().map(orphan_line),
        if options.locked { output::error } else { output::warning },
    );

    let refused =
        done.iter().filter_map(|(variant, outcome)| Some((variant, outcome.refused.as_ref()?))).collect_vec();
    let refusal = |(variant, why): &(&&Variant, &String)| {
        format!("the manifest of {} would change: {why}", variant.id())
    };
    list(refused.iter().map(refusal), output::error);

    // A mistake in a case usually hits all of its variants alike.
    let mut failures: IndexMap<String, Vec<&Variant>> = IndexMap::new();
    for (variant, error) in results().filter_map(|(variant, result)| Some((variant, result.as_ref().err()?)))
    {
        failures.entry(error.to_string()).or_default().push(variant);
    }
    list(failures.iter().map(|(error, variants)| failure_line(error, variants)), output::error);
    let broken = suite.broken.iter().filter(|case| case.selected).collect_vec();
    broken.iter().for_each(|case| output::error(&case.error));
    generated.errors.iter().for_each(output::error);

    let failed = generated.outcomes.len() - done.len();
    let tally = [
        (written.len(), "written"),
        (done.len() - written.len() - refused.len(), "up to date"),
        (refused.len(), "out of date"),
        (failed, "failed"),
    ];
    let counts = tally
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, state)| format!(", {} {state}", text::thousands(*count as u64)));
    let unloaded = if broken.is_empty() {
        String::new()
    } else {
        format!("; {} did not load", plural(broken.len(), "case"))
    };
    output::line(format!("gen: {}{}{unloaded}", plural(suite.selected.len(), "variant"), counts.format("")));
    if !refused.is_empty() {
        output::line("help: run `goldbin gen` without `--locked`, and commit what changes in golden/");
    }

    if failed > 0 || !broken.is_empty() || !generated.errors.is_empty() {
        Exit::NoVerdict
    } else if !refused.is_empty() || options.locked && !generated.orphans.is_empty() {
        Exit::Failed
    } else {
        Exit::Passed
    }
}

fn list(mut lines: impl Iterator<Item = String>, print: fn(String)) {
    lines.by_ref().take(LISTED).for_each(|line| print(text::block(&line)));
    let rest = lines.count();
    if rest > 0 {
        print(format!("... and {rest} more"));
    }
}

fn written_line(variant: &Variant, outcome: &Outcome) -> String {
    let bytes = HumanBytes(outcome.changes.iter().map(|change| change.bytes as u64).sum());
    let what = match outcome.changes.len() {
        0 => "its manifest".into(),
        files => format!("{}, {bytes}", plural(files, "file")),
    };
    let why = outcome.changes.iter().find_map(cause).map(|why| format!(": {why}")).unwrap_or_default();
    format!("wrote {} ({what}){why}", variant.id())
}

fn cause(change: &Change) -> Option<String> {
    let file = change.path.file_name()?.display();
    match (&change.reason, &change.effect) {
        (Reason::Outdated(why), _) => Some(why.clone()),
        (Reason::Defective(_) | Reason::Forced, Effect::Differs(_)) => {
            Some(format!("{file} came out different, although nothing that it depends on changed"))
        }
        (Reason::Defective(defect), _) => Some(format!("{file} {defect}").replacen(" is ", " was ", 1)),
        (Reason::New | Reason::Forced, _) => None,
    }
}

fn orphan_line(orphan: &Orphan) -> String {
    let (kind, command) =
        if orphan.is_recorded { ("a recorded orphan", "bless") } else { ("an orphan", "gen") };
    format!(
        "{} is {kind}: no case needs it, and `goldbin {command} --prune` deletes it",
        orphan.path.display()
    )
}

fn failure_line(error: &str, variants: &[&Variant]) -> String {
    match variants.len() - 1 {
        0 => format!("{}: {error}", variants[0].id()),
        others => format!("{} and {others} more: {error}", variants[0].id()),
    }
}
