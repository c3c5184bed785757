//! `goldbin check`.

use std::hash::{BuildHasher, RandomState};

use super::select::SelectArgs;
use super::{CommandResult, Context, output, watch};
use crate::case::{RunnerKind, Shard, Suite};
use crate::check::history::Failures;
use crate::check::{Checker, Fuzz, Options};
use crate::report::{Destinations, Exit, github, terminal};

/// Run the kernels and compare their outputs with the goldens
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    select: SelectArgs,
    #[command(flatten)]
    place: Place,
    /// Run each variant N times, and report runs that disagree
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    repeat: u32,
    /// Also look for stray, uninitialised and racing memory accesses
    #[arg(long)]
    sanitize: bool,
    /// Measure each step's time on the device
    #[arg(long)]
    time: bool,
    /// Check on data from N fresh seeds, made in memory, instead of the stored goldens
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=1_000_000))]
    fuzz: Option<u64>,
    /// Check on data from this seed, made in memory; with --fuzz, the first seed
    #[arg(long, value_name = "SEED")]
    seed: Option<u64>,
    /// Make every skip an error, and with --sanitize every kernel that is not fully sanitized
    #[arg(long)]
    no_skip: bool,
    /// Run only the variants that failed the last time they ran
    #[arg(long)]
    failed: bool,
    /// Keep running, and check again whatever a saved file affects
    #[arg(long, conflicts_with = "failed")]
    watch: bool,
    /// Print a line for every variant
    #[arg(short, long)]
    verbose: bool,
    #[command(flatten)]
    destinations: Destinations,
}

/// Where kernels run.
#[derive(clap::Args)]
pub struct Place {
    /// Use only this runner
    #[arg(long, value_name = "RUNNER")]
    runner: Option<RunnerKind>,
    /// A part of a device's name or backend, as `goldbin devices` lists them
    #[arg(long, value_name = "NAME", env = "GOLDBIN_DEVICE")]
    device: Option<String>,
}

const EXAMPLES: &str = "\
Examples:
  goldbin check                          every variant, on every runner that has a device
  goldbin check 'matmul/*f16*' --watch   check again on every save
  goldbin check --sanitize --html report.html
  goldbin check softmax --fuzz 100";

impl Place {
    pub fn options(&self) -> Options {
        Options {
            runner: self.runner,
            device: self.device.clone().filter(|name| !name.is_empty()),
            ..Options::default()
        }
    }
}

impl Args {
    pub fn run(self, context: &Context) -> CommandResult {
        let project = context.project()?;
        let selection = self.select.selection();
        let mut suite = Suite::load(&project, &selection)?;
        let mut options = self.options();
        if self.failed {
            Failures::load(&project).narrow(&mut suite, &mut options);
            if suite.selected.is_empty() && suite.other_shards.is_empty() && suite.broken.is_empty() {
                return Err("nothing ran: no variant failed the last time it ran".into());
            }
        }
        let checker = Checker::new(&project, options);
        if self.watch {
            return watch::run(&checker, &selection, |suite| self.check(&checker, suite, selection.shard));
        }
        self.check(&checker, &suite, selection.shard)
    }

    fn options(&self) -> Options {
        // Short enough to type, and within the integers of every TOML and JSON reader.
        let fresh_seed = || RandomState::new().hash_one(()) % 1_000_000_000;
        let fuzz = (self.fuzz.is_some() || self.seed.is_some())
            .then(|| Fuzz { first: self.seed.unwrap_or_else(fresh_seed), count: self.fuzz.unwrap_or(1) });
        Options {
            extra_runs: self.repeat as usize - 1,
            sanitize: self.sanitize,
            time: self.time,
            no_skip: self.no_skip,
            fuzz,
            ..self.place.options()
        }
    }

    fn check(&self, checker: &Checker, suite: &Suite, shard: Option<Shard>) -> CommandResult {
        let Checker { project, options, .. } = checker;
        let variants = suite.selected.iter().filter(|variant| checker.concerns(variant)).count();
        let bar = output::progress("checking", variants * self.fuzz.unwrap_or(1) as usize);
        bar.tick();
        let report = checker.report(suite, shard, &|count| bar.inc(count as u64));
        bar.finish_and_clear();
        // Files first: they must not depend on someone reading the terminal's output.
        let written = self.destinations.write(&report);
        if options.fuzz.is_none()
            && let Err(cause) = Failures::update(project, &suite.selected, &report.results, options)
        {
            output::warning(format!("cannot keep the list of failures in .goldbin: {cause}"));
        }
        output::print(terminal::render(&report, self.verbose));
        output::print(github::annotations(&report, &project.root));
        if let (Some(Fuzz { first, count }), Exit::Passed) = (options.fuzz, report.exit()) {
            output::line(format!(
                "tried {count} {} from {first} on",
                if count == 1 { "seed" } else { "seeds" }
            ));
        }
        if report.results.is_empty() && report.exit() == Exit::NoVerdict {
            output::error(match options.runner {
                Some(runner) if !suite.selected.is_empty() => {
                    format!("none of these cases has a [{runner}] table")
                }
                _ => format!("there is no case in {}", project.cases_dir().display()),
            });
        }
        written?;
        Ok(report.exit())
    }
}
