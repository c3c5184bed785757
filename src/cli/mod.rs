//! The command line. Each command's flags, help and glue are in a file of its own.

mod audit;
mod bless;
mod check;
mod devices;
mod diff;
mod editors;
mod generate;
mod init;
mod list;
mod merge;
mod output;
mod select;
mod show;
mod watch;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::project::{Project, ProjectError};
use crate::report::Exit;
use crate::runner::worker;

/// An error is printed, and the command exits with [`Exit::NoVerdict`].
type CommandResult = Result<Exit, Box<dyn std::error::Error>>;

/// Tests GPU kernels against golden files
#[derive(Parser)]
#[command(name = "goldbin", version, after_help = EXAMPLES)]
struct Cli {
    /// Look for the project in this folder instead of the current one
    #[arg(short = 'C', value_name = "DIR", global = true)]
    directory: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

const EXAMPLES: &str = "\
Examples:
  goldbin init            start a project here
  goldbin gen             write the inputs and goldens of every case
  goldbin check saxpy     run the variants whose name contains `saxpy`

Exit status: 0 all passed, 1 a kernel failed, 2 no verdict could be given.";

#[derive(Subcommand)]
enum Command {
    Gen(generate::Args),
    Check(check::Args),
    Diff(diff::Args),
    Show(show::Args),
    List(list::Args),
    Devices(devices::Args),
    Bless(bless::Args),
    Audit(audit::Args),
    Merge(merge::Args),
    Init(init::Args),
    Schema(editors::Schema),
    Completions(editors::Completions),
}

/// What every command is given.
struct Context {
    /// The folder that `-C` names, or the current one.
    directory: PathBuf,
}

impl Context {
    fn project(&self) -> Result<Project, ProjectError> {
        Project::find(&self.directory)
    }
}

pub fn main() -> ExitCode {
    worker::serve_if_worker();
    let cli = Cli::parse();
    let context = Context { directory: cli.directory.unwrap_or_else(|| ".".into()) };
    let result = match cli.command {
        Command::Gen(args) => args.run(&context),
        Command::Check(args) => args.run(&context),
        Command::Diff(args) => args.run(&context),
        Command::Show(args) => args.run(&context),
        Command::List(args) => args.run(&context),
        Command::Devices(args) => args.run(&context),
        Command::Bless(args) => args.run(&context),
        Command::Audit(args) => args.run(&context),
        Command::Merge(args) => args.run(&context),
        Command::Init(args) => args.run(&context),
        Command::Schema(args) => args.run(),
        Command::Completions(args) => args.run(),
    };
    ExitCode::from(result.unwrap_or_else(|error| {
        output::error(error);
        Exit::NoVerdict
    }) as u8)
}
