//! `goldbin merge`.

use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::{CommandResult, Context, output};
use crate::report::{self, Destinations, Report, json, terminal};

/// Join the JSON reports of a sharded run into one report
///
/// It exits as `check` would have for the whole run, and with 2 if a shard is missing.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  goldbin merge shard-*.json --html report.html --junit report.xml
  goldbin merge artifacts/ --json all.json      every .json file under a folder
  goldbin merge report.json --html report.html  one report in another format")]
pub struct Args {
    /// Files that `check --json` wrote, or folders of them
    #[arg(required = true, value_name = "REPORT")]
    reports: Vec<PathBuf>,
    #[command(flatten)]
    destinations: Destinations,
    /// Print a line for every variant
    #[arg(short, long)]
    verbose: bool,
}

impl Args {
    pub fn run(self, _context: &Context) -> CommandResult {
        let mut reports = Vec::new();
        for path in &self.reports {
            for path in self.report_files(path)? {
                let report =
                    read(&path).map_err(|cause| format!("cannot merge {}: {cause}", path.display()))?;
                reports.push((path, report));
            }
        }
        let merged = report::merge(reports)?;
        let written = self.destinations.write(&merged);
        output::print(terminal::render(&merged, self.verbose));
        written?;
        Ok(merged.exit())
    }

    /// In a folder, what an earlier run of the same command wrote is passed over.
    fn report_files(&self, path: &Path) -> Result<Vec<PathBuf>, walkdir::Error> {
        if !path.is_dir() {
            return Ok(vec![path.to_owned()]);
        }
        let own_output = self.destinations.json.as_ref().and_then(|path| dunce::canonicalize(path).ok());
        let entries = WalkDir::new(path).sort_by_file_name().into_iter().map(|entry| Ok(entry?.into_path()));
        let mut files: Vec<PathBuf> = entries.collect::<Result<_, walkdir::Error>>()?;
        files.retain(|file| file.extension().is_some_and(|extension| extension == "json") && file.is_file());
        files.retain(|file| own_output.is_none() || dunce::canonicalize(file).ok() != own_output);
        Ok(files)
    }
}

fn read(path: &Path) -> Result<Report, Box<dyn std::error::Error>> {
    Ok(json::parse(&fs::read(path)?)?)
}
