//! `goldbin audit`.

use std::path::PathBuf;
use std::time::Instant;

use itertools::Itertools;

use super::check::Place;
use super::select::SelectArgs;
use super::{CommandResult, Context, output};
use crate::audit::{self, Audit, Auditor};
use crate::case::{RunnerKind, Shard, Suite};
use crate::report::{self, text};

/// Plant faults in the wgpu kernels, and list those that the cases miss
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("shard", |shard| shard.help("Take only the I-th of N even shares of the cases, counting from 1")))]
pub struct Args {
    #[command(flatten)]
    select: SelectArgs,
    /// Exit with 1 if a case kills a smaller share of its mutants
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent)]
    min_score: Option<f64>,
    #[command(flatten)]
    place: Place,
    /// Write the results as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Write the results as one self-contained page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

const EXAMPLES: &str = "\
Examples:
  goldbin audit softmax             show the faults that the softmax cases would let through
  goldbin audit --min-score 90      fail if any case misses more than a tenth of its mutants
  goldbin audit --html audit.html";

fn parse_percent(text: &str) -> Result<f64, &'static str> {
    let percent = text.trim_end_matches('%').parse().ok();
    percent.filter(|percent| (0.0..=100.0).contains(percent)).ok_or("write a number from 0 to 100")
}

impl Args {
    pub fn run(self, context: &Context) -> CommandResult {
        let started = Instant::now();
        let options = self.place.options();
        if options.runner.is_some_and(|runner| runner != RunnerKind::Wgpu) {
            return Err("only the kernels of the wgpu runner can be mutated".into());
        }
        let project = context.project()?;
        // A score needs all of a case's variants, so shards hold whole cases.
        let mut selection = self.select.selection();
        let shard = selection.shard.take();
        let Shard { index, count } = shard.unwrap_or(Shard { index: 1, count: 1 });
        let suite = Suite::load(&project, &selection)?;
        let auditor = Auditor::new(&project, options.device, self.min_score);

        let mut cases = suite.broken.iter().filter(|case| case.selected).map(audit::broken).collect_vec();
        cases.iter().for_each(|case| output::print(audit::terminal::render(case)));
        let by_case = suite.selected.chunk_by(|one, next| one.case.name == next.case.name);
        for variants in by_case.skip(index - 1).step_by(count) {
            let name = &variants[0].case.name;
            let bar = output::progress("Auditing", 0).with_message(text::line(name));
            let mut case = auditor.audit(variants, &|killed, total| {
                bar.set_length(total as u64);
                bar.set_position(killed as u64);
            });
            bar.finish_and_clear();
            let left_out = suite.unselected.iter().filter(|variant| variant.case.name == *name).count();
            if left_out > 0 {
                case.notes.push(format!("the filter leaves out {}", text::plural(left_out, "variant")));
            }
            output::print(audit::terminal::render(&case));
            cases.push(case);
        }

        let seconds = started.elapsed().as_secs_f64();
        let audit = Audit { version: Audit::VERSION, min_score: self.min_score, seconds, cases };
        output::line(text::line(&audit.summary()));
        if let Some(path) = &self.json {
            report::save(path, serde_json::to_string_pretty(&audit)? + "\n")?;
        }
        if let Some(path) = &self.html {
            report::save(path, audit::html::render(&audit))?;
        }
        Ok(audit.exit(shard.is_some()))
    }
}
