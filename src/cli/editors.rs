//! `goldbin schema` and `goldbin completions`: help for editors and shells.

use clap::CommandFactory;

use super::{Cli, CommandResult, output};
use crate::report::Exit;

/// Print the JSON Schema of case files, for editors
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  goldbin schema > goldbin.schema.json
  Then start a case with the line `#:schema ../goldbin.schema.json`.")]
pub struct Schema {}

impl Schema {
    pub fn run(self) -> CommandResult {
        output::line(serde_json::to_string_pretty(&crate::case::schema())?);
        Ok(Exit::Passed)
    }
}

/// Print a completion script for a shell
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  goldbin completions bash > ~/.local/share/bash-completion/completions/goldbin")]
pub struct Completions {
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(self) -> CommandResult {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "goldbin", &mut script);
        output::print(String::from_utf8(script)?);
        Ok(Exit::Passed)
    }
}
