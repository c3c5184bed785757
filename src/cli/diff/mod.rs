//! `goldbin diff`.

mod files;
mod flags;
mod folders;

use std::path::PathBuf;
use std::time::Instant;

use files::Comparer;
pub(super) use flags::ArrayFlags;
use flags::RuleFlags;
use itertools::Itertools;

use super::{CommandResult, Context, output};
use crate::report::terminal::{self, GREEN, RED, YELLOW, paint};
use crate::report::text::{line, plural, short};
use crate::report::{Counts, Destinations, Exit, Report, RunResult};

/// Compare two array files, or two folders of them
///
/// Files are .bin, .npy or .npz in any mix. A .bin takes its dtype and shape from the other side or from the
/// flags. Without a tolerance flag, the dtype's default applies.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  goldbin diff out.npy golden.npy
  goldbin diff out.bin golden.bin --dtype f16 --shape 64x64 --ulp 2
  goldbin diff out.bin results.npz --member y --atol 1e-4 --rtol 1e-3
  goldbin diff outputs/ goldens/ --exact --html report.html

Exit status: 0 they match, 1 values or shapes differ, 2 a file cannot be read or the dtypes differ.")]
pub struct Args {
    /// What the kernel gave
    actual: PathBuf,
    /// What it should have given
    golden: PathBuf,
    #[command(flatten)]
    array: ArrayFlags,
    #[command(flatten)]
    rule: RuleFlags,
    #[command(flatten)]
    destinations: Destinations,
}

impl Args {
    pub fn run(self, _context: &Context) -> CommandResult {
        let start = Instant::now();
        let comparer = Comparer {
            array: &self.array,
            rule: &self.rule,
            tolerance: self.rule.tolerance()?,
            in_folders: self.actual.is_dir(),
        };
        let results = match (self.actual.is_dir(), self.golden.is_dir()) {
            (true, true) => folders::compare(&comparer, &self.actual, &self.golden)?,
            (false, false) => comparer.files(&self.actual.to_string_lossy(), &self.actual, &self.golden),
            (true, false) => {
                return Err(format!(
                    "{} is a folder, and {} is not",
                    self.actual.display(),
                    self.golden.display()
                )
                .into());
            }
            (false, true) => {
                return Err(format!(
                    "{} is a folder, and {} is not",
                    self.golden.display(),
                    self.actual.display()
                )
                .into());
            }
        };
        if results.is_empty() {
            return Err("both folders are empty, so nothing was compared".into());
        }
        let report = Report { results, seconds: start.elapsed().as_secs_f64(), ..Report::default() };
        let written = if self.destinations.is_empty() { Ok(()) } else { self.destinations.write(&report) };
        print(&report);
        written?;
        Ok(report.exit())
    }
}

fn print(report: &Report) {
    let results = &report.results;
    for finding in results.iter().flat_map(|result| &result.findings) {
        if finding.kind.is_error() {
            output::error(line(&finding.message));
        } else {
            output::print(terminal::finding(finding));
        }
    }
    for RunResult { case, notes, .. } in results {
        notes.iter().for_each(|note| {
            output::line(format!("{} {}: {}", paint(YELLOW, "note:"), line(case), line(note)))
        });
    }
    let (counts, arrays) = (Counts::of(results), plural(results.len(), "array"));
    let used = results.iter().filter_map(|result| result.tolerance_used).fold(0.0, f64::max);
    let used = if used > 0.0 {
        format!(", using {}% of the tolerance", short(used * 100.0, 2))
    } else {
        String::new()
    };
    match (report.exit(), &results[..]) {
        (Exit::Passed, [only]) => {
            output::line(format!("{} {} matches{used}", paint(GREEN, "ok:"), line(&only.case)))
        }
        (Exit::Passed, _) => output::line(format!("{} {arrays} match{used}", paint(GREEN, "ok:"))),
        (_, [_]) => {}
        _ => {
            let tallies =
                [(counts.pass, "the same"), (counts.fail, "different"), (counts.error, "not compared")];
            let tallies =
                tallies.iter().filter(|(count, _)| *count > 0).map(|(count, word)| format!("{count} {word}"));
            output::line(format!("{} {}", paint(RED, format_args!("{arrays}:")), tallies.format(", ")));
        }
    }
}
