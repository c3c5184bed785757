//! Runs a project's cases under `cargo test` and `cargo nextest`, one test for each variant.
//!
//! Declare a test with `harness = false` in `Cargo.toml`, and give it this `main`:
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     goldbin::harness::run(env!("CARGO_MANIFEST_DIR"))
//! }
//! ```

use std::error::Error;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use std::{env, slice};

use libtest_mimic::{Arguments, Completion, Failed, Trial};

use crate::case::{Selection, Suite, Variant};
use crate::check::{Checker, Options};
use crate::project::Project;
use crate::report::{Exit, Report, Status, terminal};
use crate::runner::worker;

/// Checks the project at or above `folder`. Like `goldbin check`, it needs the goldens to be current.
pub fn run(folder: impl AsRef<Path>) -> ExitCode {
    run_with(folder, Options { device: env::var("GOLDBIN_DEVICE").ok(), ..Options::default() })
}

/// As [`run`], with the options of `goldbin check`.
pub fn run_with(folder: impl AsRef<Path>, options: Options) -> ExitCode {
    worker::serve_if_worker();
    let arguments = Arguments::from_args();
    let tests =
        tests(folder.as_ref(), options).unwrap_or_else(|error| vec![failing("cases", error.to_string())]);
    libtest_mimic::run(&arguments, tests).exit_code()
}

fn tests(folder: &Path, options: Options) -> Result<Vec<Trial>, Box<dyn Error>> {
    let project = Project::find(folder)?;
    let suite = Suite::load(&project, &Selection::default())?;
    let checker = Arc::new(Checker::new(&project, options));
    let test = |variant: Variant| {
        let checker = checker.clone();
        Trial::ignorable_test(variant.id(), move || check(&checker, &variant))
    };
    let broken = suite.broken.iter().map(|case| failing(&case.name, case.error.to_string()));
    let tests: Vec<_> = broken
        .chain(suite.selected.into_iter().filter(|variant| checker.concerns(variant)).map(test))
        .collect();
    if tests.is_empty() { Err("there is no case to run".into()) } else { Ok(tests) }
}

fn failing(name: &str, message: String) -> Trial {
    Trial::test(name, move || Err(message.into()))
}

fn check(checker: &Checker, variant: &Variant) -> Result<Completion, Failed> {
    let report = Report { results: checker.check(slice::from_ref(variant), &|_| ()), ..Report::default() };
    match report.results.first() {
        Some(first) if report.results.iter().all(|result| result.status == Status::Skip) => {
            Ok(Completion::ignored_with(first.reason.as_deref().unwrap_or_default()))
        }
        _ if report.exit() == Exit::Passed => Ok(Completion::Completed),
        _ => Err(anstream::adapter::strip_str(&terminal::render(&report, false)).into()),
    }
}
