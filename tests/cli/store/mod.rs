//! The golden store: what `gen` writes, what it leaves alone, and what `check` refuses.

mod crashes;
mod digests;
#[cfg(unix)]
mod generators;
mod git;
mod names;
mod orphans;
mod recorded;
mod repair;

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use std::time::SystemTime;

use walkdir::WalkDir;

use crate::support::{Run, Sandbox};

/// A variant of the example case.
const FOLDER: &str = "golden/double/n=100";
const X: &str = "golden/double/n=100/x.bin";
const Y: &str = "golden/double/n=100/y.golden.bin";
const MANIFEST: &str = "golden/double/n=100/manifest.toml";
const CASE: &str = "cases/double.toml";

pub fn generated_example() -> Sandbox {
    let sandbox = Sandbox::with_example();
    sandbox.run("gen").exits(0);
    sandbox
}

/// A project whose only case, `a`, has this text.
fn with_case(text: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("cases/a.toml", text);
    sandbox
}

/// The table of an `i32` buffer of four elements.
fn buffer(name: &str, keys: &str) -> String {
    format!("[buffers.{name}]\ndtype = 'i32'\nshape = [4]\n{keys}\n")
}

fn files_below<T>(folder: &Path, describe: impl Fn(&Path) -> T) -> BTreeMap<String, T> {
    let files =
        WalkDir::new(folder).into_iter().map(Result::unwrap).filter(|entry| entry.file_type().is_file());
    let name = |path: &Path| path.strip_prefix(folder).unwrap().to_str().unwrap().replace('\\', "/");
    files.map(|entry| (name(entry.path()), describe(entry.path()))).collect()
}

pub fn contents(sandbox: &Sandbox) -> BTreeMap<String, Vec<u8>> {
    files_below(&sandbox.path("golden"), |path| std::fs::read(path).unwrap())
}

fn write_times(sandbox: &Sandbox) -> BTreeMap<String, SystemTime> {
    files_below(&sandbox.path("golden"), |path| path.metadata().unwrap().modified().unwrap())
}

/// The files in `golden/` that a successful command writes.
#[track_caller]
fn touched_by(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    let before = write_times(sandbox);
    // File times advance in ticks of a few milliseconds.
    std::thread::sleep(std::time::Duration::from_millis(15));
    sandbox.run(arguments).exits(0);
    write_times(sandbox)
        .into_iter()
        .filter(|(name, time)| before.get(name) != Some(time))
        .map(|(name, _)| name)
        .collect()
}

pub fn copy_tree(from: &Path, to: &Sandbox, below: &str) {
    for (name, bytes) in files_below(from, |path| std::fs::read(path).unwrap()) {
        to.write(&format!("{below}/{name}"), bytes);
    }
}

fn flip_a_bit(sandbox: &Sandbox, file: &str) {
    let mut bytes = sandbox.read(file);
    bytes[0] ^= 1;
    sandbox.write(file, bytes);
}

/// `program` in the sandbox, where git has an author and none of the user's settings.
pub fn isolated(sandbox: &Sandbox, program: &str) -> Command {
    let mut command = Command::new(program);
    command.current_dir(sandbox.path("")).stdin(std::process::Stdio::null());
    command.env("GIT_CONFIG_GLOBAL", sandbox.path("no-such-file")).env("GIT_CONFIG_NOSYSTEM", "1");
    for role in ["AUTHOR", "COMMITTER"] {
        command
            .env(format!("GIT_{role}_NAME"), "test")
            .env(format!("GIT_{role}_EMAIL"), "test@example.invalid");
    }
    for inherited in
        ["GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE", "MAKEFLAGS", "GITHUB_ACTIONS", "GITHUB_STEP_SUMMARY"]
    {
        command.env_remove(inherited);
    }
    command
}

#[track_caller]
pub fn git(sandbox: &Sandbox, arguments: &str) -> String {
    Run::of(isolated(sandbox, "git").args(shlex::split(arguments).unwrap())).exits(0).stdout.clone()
}

pub fn commit_all(sandbox: &Sandbox) {
    git(sandbox, "init --quiet --initial-branch main");
    git(sandbox, "add --all");
    git(sandbox, "commit --quiet --message change");
}

/// A fresh checkout of what `origin` has committed.
pub fn clone_of(origin: &Sandbox, settings: &str) -> Sandbox {
    let clone = Sandbox::new();
    std::fs::remove_dir(clone.path("cases")).unwrap();
    git(&clone, &format!("clone --quiet {settings} '{}' .", origin.path("").display()));
    clone
}
