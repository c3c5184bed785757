//! `goldbin init`.

mod draft;
mod layout;

use std::error::Error;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::{CommandResult, Context, output};
use crate::project::{Project, ProjectError};
use crate::report::Exit;

/// Start a project, or draft a case for a kernel. Nothing is ever overwritten
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Draft a case from the bindings of this .wgsl, .comp or .spv kernel
    #[arg(long, value_name = "KERNEL")]
    from: Option<PathBuf>,
    /// The entry point to draft the case for, where the kernel has several
    #[arg(long, value_name = "NAME", requires = "from")]
    entry: Option<String>,
}

const EXAMPLES: &str = "\
Examples:
  goldbin init                              start a project here
  goldbin -C kernels init                   start one in the folder `kernels`
  goldbin init --from shaders/blur.wgsl     draft cases/blur.toml";

const STARTER: [(&str, &str); 5] = [
    ("cases/saxpy.toml", include_str!("templates/saxpy.toml")),
    ("cases/saxpy.wgsl", include_str!("templates/saxpy.wgsl")),
    (
        "cases/.gitattributes",
        "# Git must not change line ends in data.\n*.bin binary\n*.npy binary\n*.npz binary\n",
    ),
    (
        ".gitignore",
        "# Reports and caches. `goldbin gen` keeps the rules for large files inside golden/.\n.goldbin/\n",
    ),
    (".github/workflows/goldbin.yml", include_str!("templates/goldbin.yml")),
];

impl Args {
    pub fn run(self, context: &Context) -> CommandResult {
        match &self.from {
            Some(kernel) => draft_case(context, kernel, self.entry)?,
            None => start_project(&context.directory)?,
        }
        Ok(Exit::Passed)
    }
}

fn start_project(root: &Path) -> Result<(), String> {
    for (name, text) in STARTER {
        let verb = if create(&root.join(name), text)? { "wrote" } else { "kept the existing" };
        output::line(format!("{verb} {name}"));
    }
    output::line("next: `goldbin gen`, then `goldbin check`");
    Ok(())
}

fn draft_case(context: &Context, kernel: &Path, entry: Option<String>) -> Result<(), Box<dyn Error>> {
    let project = match context.project() {
        Err(ProjectError::NotFound(root)) => Project { root },
        found => found?,
    };
    let kernel = dunce::canonicalize(kernel)
        .or_else(|_| dunce::canonicalize(context.directory.join(kernel)))
        .map_err(|error| format!("cannot open {}: {error}", kernel.display()))?;
    let suffix = entry.as_ref().map(|entry| format!("_{entry}")).unwrap_or_default();
    let name = format!("{}{suffix}.toml", kernel.file_stem().unwrap_or_default().display());
    let cases = project.cases_dir();
    let folder = kernel.parent().filter(|folder| folder.starts_with(&cases)).unwrap_or(&cases);
    let text = draft::case(&project, folder, &kernel, entry)?;
    let path = folder.join(name);
    let shown = project.relative(&path).display();
    if !create(&path, &text)? {
        return Err(format!("{shown} exists already, and `init` overwrites nothing").into());
    }
    output::line(format!("wrote {shown}"));
    output::line(
        "next: set its sizes and inputs, write a formula for each golden, then `goldbin gen` and `goldbin check`",
    );
    Ok(())
}

/// Returns false, and changes nothing, if there is a file at `path`.
fn create(path: &Path, text: &str) -> Result<bool, String> {
    let failed = |error| format!("cannot write {}: {error}", path.display());
    path.parent().map_or(Ok(()), fs::create_dir_all).map_err(failed)?;
    match File::create_new(path) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
        file => file.and_then(|mut file| file.write_all(text.as_bytes())).map(|()| true).map_err(failed),
    }
}
