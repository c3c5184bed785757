//! `goldbin gen`.

mod log;
mod summary;

use std::fs;
use std::path::PathBuf;

use indicatif::ProgressBar;

use super::select::SelectArgs;
use super::{CommandResult, Context, output};
use crate::array::Tensor;
use crate::case::Suite;
use crate::golden::{Observer, Options, Store};

/// Write the inputs and goldens that are missing, damaged or out of date
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    select: SelectArgs,
    /// Make every file again, up to date or not (recorded goldens stay)
    #[arg(long)]
    force: bool,
    /// Delete the files of variants and buffers that no longer exist (recorded goldens stay)
    #[arg(long)]
    prune: bool,
    /// Only restore what the manifests pin; exit 1 if one would change or there are orphans
    #[arg(long, conflicts_with = "prune")]
    locked: bool,
    /// Write a Markdown summary for reviewers: what changed, why and by how much
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,
}

const EXAMPLES: &str = "\
Examples:
  goldbin gen                              bring golden/ up to date
  goldbin gen saxpy --force                make one case's files again
  goldbin gen --locked --shard 2/4         in CI: restore this shard's ignored files
  goldbin gen --prune --summary pr.md      refresh, and describe the changes";

impl Args {
    pub fn run(self, context: &Context) -> CommandResult {
        let project = context.project()?;
        let selection = self.select.selection();
        let suite = Suite::load(&project, &selection)?;
        let options = Options {
            force: self.force,
            prune: self.prune,
            locked: self.locked,
            describe: self.summary.is_some(),
        };
        let progress = Progress(output::progress("gen", suite.selected.len()));
        let generated = Store::new(&project).generate(&suite, &selection, options, &progress);
        progress.0.finish_and_clear();

        // The summary goes first: it cannot be made again, and a closed pipe ends the log early.
        let saved = self.summary.map_or(Ok(()), |path| {
            let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
            folder
                .and_then(|()| fs::write(&path, summary::markdown(&suite, &generated)))
                .map_err(|error| format!("cannot write {}: {error}", path.display()))
        });
        let exit = log::print(&suite, &generated, options);
        saved?;
        Ok(exit)
    }
}

struct Progress(ProgressBar);

impl Observer for Progress {
    fn waiting(&self) {
        self.0.suspend(|| output::warning("waiting for another goldbin that is writing in golden/"));
    }

    fn advanced(&self) {
        self.0.inc(1);
    }

    fn describe(&self, old: &Tensor, new: &Tensor) -> String {
        summary::difference(old, new)
    }
}
