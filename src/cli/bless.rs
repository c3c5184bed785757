//! `goldbin bless`.

use std::io;

use itertools::Itertools;

use super::check::Place;
use super::select::SelectArgs;
use super::{CommandResult, Context, output};
use crate::case::{Selection, Suite, Variant};
use crate::check::record::Candidate;
use crate::check::{Checker, Options};
use crate::finding_kind::FindingKind;
use crate::golden::Store;
use crate::project::Project;
use crate::report::{Exit, Finding, Report, terminal, text};

/// Record what kernels give now as the goldens marked `{ recorded = true }`
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    select: SelectArgs,
    #[command(flatten)]
    place: Place,
    /// How many runs must agree
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u32).range(2..))]
    repeat: u32,
    /// Delete the recorded goldens that no case uses any more, instead of recording
    #[arg(long)]
    prune: bool,
    /// Do not ask
    #[arg(short, long)]
    yes: bool,
}

const EXAMPLES: &str = "\
Examples:
  goldbin bless blur           show what would change, and ask
  goldbin bless --yes --device H100";

impl Args {
    pub fn run(self, context: &Context) -> CommandResult {
        let project = context.project()?;
        let selection = self.select.selection();
        let suite = Suite::load(&project, &selection)?;
        let broken = suite.broken.iter().filter(|case| case.selected).collect_vec();
        broken.iter().for_each(|case| output::error(&case.error));
        let variants =
            suite.selected.iter().filter(|variant| variant.case.has_recorded_golden()).collect_vec();
        let exit = if self.prune {
            self.prune(&project, &suite, &selection)?
        } else if variants.is_empty() && broken.is_empty() {
            return Err("nothing to bless: none of these cases has `golden = { recorded = true }`".into());
        } else {
            self.record(&project, &variants)?
        };
        Ok(if broken.is_empty() { exit } else { Exit::NoVerdict })
    }

    fn record(&self, project: &Project, variants: &[&Variant]) -> CommandResult {
        let checker =
            Checker::new(project, Options { extra_runs: self.repeat as usize - 1, ..self.place.options() });
        let store = Store::new(project);
        let (mut changes, mut refused) = (Vec::new(), Report::default());
        let bar = output::progress("running", variants.len());
        for &variant in bar.wrap_iter(variants.iter()) {
            match checker.candidates(&store, variant) {
                Ok(candidates) => {
                    changes.extend(candidates.into_iter().map(|candidate| (variant, candidate)))
                }
                Err(result) => refused.results.push(*result),
            }
        }
        bar.finish_and_clear();
        let mut exit = Exit::Passed;
        if !refused.results.is_empty() {
            output::print(terminal::render(&refused, false));
            output::line(format!(
                "refused to record {} of {} variants",
                refused.results.len(),
                variants.len()
            ));
            exit = refused.exit();
        }
        if changes.is_empty() {
            output::line("no recorded golden would change");
            return Ok(exit);
        }
        changes.iter().for_each(|(variant, candidate)| describe(variant, candidate));
        if !self.confirmed("Record these goldens?")? {
            return Ok(exit.max(Exit::Failed));
        }
        for (variant, Candidate { buffer, output, device, .. }) in &changes {
            store.record(variant, buffer, output, device)?;
        }
        output::line(format!("recorded {}", changes.len()));
        Ok(exit)
    }

    fn prune(&self, project: &Project, suite: &Suite, selection: &Selection) -> CommandResult {
        let store = Store::new(project);
        let orphans = store.recorded_orphans(suite, selection)?;
        if orphans.is_empty() {
            output::line("every recorded golden is in use");
            return Ok(Exit::Passed);
        }
        for orphan in &orphans {
            output::line(text::line(&format!("unused: {}", project.relative(&orphan.path).display())));
        }
        if !self.confirmed("Delete these goldens? They cannot be made again.")? {
            return Ok(Exit::Failed);
        }
        store.delete_recorded(&orphans)?;
        output::line(format!("deleted {}", orphans.len()));
        Ok(Exit::Passed)
    }

    fn confirmed(&self, question: &str) -> io::Result<bool> {
        if self.yes {
            return Ok(true);
        }
        output::print(format!("{question} [y/N] "));
        let mut answer = String::new();
        io::stdin().read_line(&mut answer)?;
        let confirmed = matches!(answer.trim().to_lowercase().as_str(), "y" | "yes");
        if !confirmed {
            output::line("\nnothing was changed; `--yes` goes ahead without asking");
        }
        Ok(confirmed)
    }
}

fn describe(variant: &Variant, candidate: &Candidate) {
    let Candidate { buffer, output, device, changes, replaces_unlisted, matches } = candidate;
    let what = if *matches {
        "unchanged"
    } else if changes.is_empty() && !replaces_unlisted {
        "new"
    } else {
        "changed"
    };
    output::line(text::line(&format!(
        "{what}: {} `{buffer}`, {}, from {device}",
        variant.id(),
        output.layout()
    )));
    if *replaces_unlisted {
        output::line(
            "  the manifest entry of the stored golden is gone; to keep that golden, restore the manifest from git",
        );
    }
    for change in changes {
        let finding = Finding::from_mismatch(FindingKind::Mismatch, buffer, change.clone());
        output::line(text::indent(&text::block(&finding.message), "  "));
    }
}
