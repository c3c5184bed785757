//! The report files that a command was asked for.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::{Report, github, html, json, junit};

#[derive(Clone, Debug, Default, clap::Args)]
pub struct Destinations {
    /// Write the results as JSON
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Write one HTML page with heat maps of the failures
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
#[error("cannot write the report {}: {source}", path.display())]
pub struct WriteError {
    pub path: PathBuf,
    pub source: io::Error,
}

impl Destinations {
    pub fn is_empty(&self) -> bool {
        self.json.is_none() && self.junit.is_none() && self.html.is_none()
    }

    /// Writes each report, and appends the step summary in GitHub Actions. One that fails does not stop the rest.
    pub fn write(&self, report: &Report) -> Result<(), WriteError> {
        let summary = github::step_summary_path();
        let outcomes = [
            attempt(&self.json, |path| save(path, json::render(report)?)),
            attempt(&self.junit, |path| save(path, junit::render(report).map_err(io::Error::other)?)),
            attempt(&self.html, |path| save(path, html::render(report))),
            attempt(&summary, |path| {
                File::options()
                    .append(true)
                    .create(true)
                    .open(path)?
                    .write_all(github::step_summary(report).as_bytes())
            }),
        ];
        outcomes.into_iter().collect()
    }
}

fn attempt(path: &Option<PathBuf>, write: impl FnOnce(&Path) -> io::Result<()>) -> Result<(), WriteError> {
    path.as_ref()
        .map_or(Ok(()), |path| write(path).map_err(|source| WriteError { path: path.clone(), source }))
}

/// Writes a report file, with any folders that lead to it.
pub fn save(path: &Path, text: String) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, text)
}
