//! Runs a case's `generator`: once for each distinct command and set of inputs, however many variants share it.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use itertools::Itertools;
use walkdir::WalkDir;

use super::StoreError;
use super::digest::Hasher;
use super::error::IoContext;
use super::order;
use super::plan::{Plan, portable};
use super::recipe::{Fact, Recipe};
use super::scratch::Scratch;
use super::sources::Sources;
use crate::array::{self, Bytes, ReadOptions, Tensor};
use crate::case::{Data, Variant};
use crate::diagnostic::{Diagnostic, Span};
use crate::process;
use crate::project::Project;

/// The working folder has a fixed name, since some scripts look at it, and a parent of its own, since some write
/// to `..`.
const WORKING_FOLDER: &str = "build";

/// A generator's command as one variant runs it.
pub struct Invocation {
    /// With the files beside the case made absolute.
    command: Vec<OsString>,
    seed: u64,
    timeout: Duration,
    span: Span,
    /// The files in the working folder that the variant reads afterwards.
    outputs: Vec<String>,
    pub recipe: Recipe,
    /// Those of these that exist are part of the recipe.
    pub files: Vec<PathBuf>,
}

impl Invocation {
    /// `plan` must hold the steps that make the generator's inputs already.
    pub fn new(sources: &Sources, variant: &Variant, plan: &Plan) -> Result<Option<Self>, Diagnostic> {
        let Some(generator) = &plan.resolved.generator else {
            return Ok(None);
        };
        let case_dir = &variant.case.dir;
        let case_dir_text = case_dir.to_string_lossy();
        let outputs = outputs(plan);
        let working_files = working_files(plan, &outputs);
        let mut files = generator.depends.clone();
        let mut command = Vec::new();
        let mut words = Hasher::default();
        for (position, word) in generator.command.iter().enumerate() {
            words.add(word.replace(&*case_dir_text, "{case_dir}"));
            let (option, value) = split_option(word);
            let path = case_dir.join(value);
            if working_files.contains(&portable(Path::new(value))) {
                command.push(word.into());
            } else if path.is_file() {
                command.push(OsString::from_iter([option.as_ref(), path.as_os_str()]));
                // An installed program, or the link to it in a virtual environment, differs between machines.
                let is_own =
                    || dunce::canonicalize(&path).is_ok_and(|real| real.starts_with(&sources.project.root));
                files.extend((position > 0 || is_own()).then_some(path));
            } else {
                command.push(word.into());
                files.push(path);
                files.extend(paths_within(word, &case_dir_text).map(|inner| case_dir.join(inner)));
            }
        }
        let mut recipe = Recipe::default();
        for path in files.iter().filter(|path| path.is_file()) {
            let digest = sources.script(path).map_err(|error| error.at(&generator.span))?;
            recipe.set(Fact::Script(&portable(path.strip_prefix(case_dir).unwrap_or(path))), digest);
        }
        recipe.set(Fact::Command, words.finish().short());
        recipe.set(Fact::Seed, plan.seed.to_string());
        for input in plan.generator_inputs() {
            recipe.set(Fact::Buffer(&plan.buffer(input).name), input.digest.as_str());
        }
        let (timeout, span) = (plan.resolved.timeout, generator.span.clone());
        Ok(Some(Self { command, seed: plan.seed, timeout, span, outputs, recipe, files }))
    }

    fn run(&self, folder: &Path, inputs: &[(&str, &Tensor)]) -> Result<(), StoreError> {
        fs::create_dir_all(folder).at(folder)?;
        for (name, tensor) in inputs {
            let (bin, npy) = (folder.join(format!("{name}.bin")), folder.join(format!("{name}.npy")));
            fs::write(&bin, &**tensor.bytes()).at(&bin)?;
            array::write_npy(&npy, tensor).at(&npy)?;
        }
        let Some((program, arguments)) = self.command.split_first() else {
            return Err(self.span.error("the generator's command is empty").into());
        };
        let mut command = Command::new(program);
        command.args(arguments).current_dir(folder).env("GOLDBIN_SEED", self.seed.to_string());
        let finished = process::run(command, self.timeout)
            .map_err(|error| self.span.error(format!("cannot start `{}`: {error}", program.display())))?;
        let printed = match finished.output.trim_end() {
            "" => String::new(),
            output => format!(". It printed:\n{output}"),
        };
        match finished.status {
            Some(status) if status.success() => Ok(()),
            Some(status) => {
                Err(self.span.error(format!("the generator failed with {status}{printed}")).into())
            }
            None => {
                let error =
                    self.span.error(format!("the generator timed out after {:?}{printed}", self.timeout));
                Err(error.help("the case's `timeout` sets the limit, in seconds").into())
            }
        }
    }

    /// A golden from an input of the generator's own making would not belong to the stored input.
    fn refuse_rewritten(&self, rewritten: &[String]) -> Result<(), Diagnostic> {
        let Some(file) = rewritten.iter().find(|file| !self.outputs.contains(file)) else { return Ok(()) };
        let message = format!(
            "the generator overwrote its input `{file}` with other values, which the kernel would not get"
        );
        let help = format!("if the generator makes this input, write `init = {{ generated = \"{file}\" }}`");
        Err(self.span.error(message).help(help))
    }
}

/// The input files that are still there and hold something else.
fn rewritten(folder: &Path, inputs: &[(&str, &Tensor)]) -> Vec<String> {
    let changed = |(&(name, tensor), extension): (&(&str, &Tensor), &str)| {
        let file = format!("{name}.{extension}");
        let path = folder.join(&file);
        let now = match extension {
            "npy" => {
                let options =
                    ReadOptions { element: Some(&tensor.layout().element), ..ReadOptions::default() };
                array::read(&path, options).ok().map(|now| now.bytes().clone())
            }
            _ => Bytes::open(&path).ok(),
        };
        (path.exists() && now.is_none_or(|now| now[..] != tensor.bytes()[..])).then_some(file)
    };
    inputs.iter().cartesian_product(["bin", "npy"]).filter_map(changed).collect()
}

/// `--table=t.csv` as `--table=` and `t.csv`; any other word is all value.
fn split_option(word: &str) -> (&str, &str) {
    word.split_at(word.find('=').filter(|_| word.starts_with('-')).map_or(0, |equals| equals + 1))
}

/// What follows each `{case_dir}/` in a word that is itself a command line, as after `sh -c`.
fn paths_within<'a>(word: &'a str, case_dir: &'a str) -> impl Iterator<Item = &'a str> {
    let ends_path = |character: char| character.is_whitespace() || "'\";&|<>(),".contains(character);
    word.split(case_dir)
        .skip(1)
        .filter_map(move |rest| rest.strip_prefix(['/', '\\'])?.split(ends_path).next())
}

/// The generator's inputs and outputs. In its command these mean files in its working folder, even if the folder
/// of the case holds files of the same names.
fn working_files(plan: &Plan, outputs: &[String]) -> Vec<String> {
    let inputs = plan.generator_inputs().cartesian_product(["bin", "npy"]);
    let inputs = inputs.map(|(step, extension)| format!("{}.{extension}", plan.buffer(step).name));
    inputs.chain(outputs.iter().cloned()).collect()
}

fn outputs(plan: &Plan) -> Vec<String> {
    let sources = plan.resolved.buffers.iter().flat_map(|buffer| buffer.init.iter().chain(&buffer.golden));
    let outputs = sources.flat_map(order::leaves).filter_map(|(_, leaf)| match leaf {
        Data::Generated { path, .. } => Some(portable(path)),
        _ => None,
    });
    outputs.collect()
}

/// A command, and the digest of all else that its result depends on.
type Key = (Vec<OsString>, String);
type Slot = Arc<OnceLock<Result<Finished, Diagnostic>>>;

struct Finished {
    folder: PathBuf,
    rewritten: Vec<String>,
}

/// The generators that have run, with what they wrote. Dropping it deletes their folders.
pub struct Runs {
    project: Project,
    scratch: Scratch,
    slots: Mutex<HashMap<Key, (usize, Slot)>>,
}

impl Runs {
    pub fn new(project: &Project, purpose: &'static str) -> Self {
        let scratch = Scratch::new(project.state_root().join(purpose));
        Self { project: project.clone(), scratch, slots: Mutex::default() }
    }

    /// The folder in which `invocation` ran. A second caller waits for the first one's run.
    pub fn output(&self, invocation: &Invocation, inputs: &[(&str, &Tensor)]) -> Result<PathBuf, Diagnostic> {
        let (number, slot) = {
            let mut slots = self.slots.lock().unwrap_or_else(PoisonError::into_inner);
            let next = slots.len();
            let key = (invocation.command.clone(), invocation.recipe.digest(""));
            slots.entry(key).or_insert_with(|| (next, Slot::default())).clone()
        };
        let run = || {
            self.project.state_dir("").at(&self.project.state_root())?;
            let folder = self.scratch.path()?.join(number.to_string()).join(WORKING_FOLDER);
            invocation
                .run(&folder, inputs)
                .map(|()| Finished { rewritten: rewritten(&folder, inputs), folder })
        };
        let result = slot.get_or_init(|| {
            run().map_err(|error| match error {
                StoreError::Case(diagnostic) => diagnostic,
                other => invocation.span.error(other),
            })
        });
        let Finished { folder, rewritten } = result.as_ref().map_err(Diagnostic::clone)?;
        invocation.refuse_rewritten(rewritten).map(|()| folder.clone())
    }
}

/// The error for a file that the generator was to write in `folder` and did not.
pub fn not_written(folder: &Path, wanted: &Path) -> Diagnostic {
    const LISTED: usize = 12;
    let files = WalkDir::new(folder).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    let present =
        files.filter_map(|entry| entry.path().strip_prefix(folder).map(portable).ok()).sorted().collect_vec();
    let more = if present.len() > LISTED { ", ..." } else { "" };
    let listing = match present.iter().take(LISTED).join(", ").as_str() {
        "" => "its working folder stayed empty".into(),
        names => format!("its working folder holds {names}{more}"),
    };
    let wanted = portable(wanted);
    Diagnostic::new(format!("the generator did not write `{wanted}`; {listing}")).suggest(&wanted, &present)
}
