//! `check --watch`: waits for saved files, and checks the variants that they affect.

mod folders;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use folders::Folders;

use super::{CommandResult, output};
use crate::case::{Selection, Suite};
use crate::check::Checker;
use crate::golden::Store;
use crate::interrupt;

/// What the rounds so far have seen.
#[derive(Default)]
struct Seen {
    /// For each variant that has been checked, the files outside `cases/` that any of its runs read. A run that
    /// misses such a file does not name it, and must be repeated when it is back.
    outside_files: HashMap<String, HashSet<PathBuf>>,
    /// The cases that did not load the last time.
    broken: HashSet<String>,
}

/// Runs until it is interrupted.
pub fn run(
    checker: &Checker,
    selection: &Selection,
    check: impl Fn(&Suite) -> CommandResult,
) -> CommandResult {
    let _ends_cleanly = interrupt::on_interrupt(|| ());
    let mut folders = Folders::new(&checker.project)?;
    let mut seen = Seen::default();
    let mut saved = None;
    loop {
        match Suite::load(&checker.project, selection) {
            Err(error) => output::error(error),
            Ok(mut suite) => {
                if let Some(saved) = &saved {
                    narrow(&mut suite, saved, &seen, checker);
                }
                seen.broken = suite.broken.iter().map(|case| case.name.clone()).collect();
                if saved.is_none()
                    || !suite.selected.is_empty()
                    || suite.broken.iter().any(|case| case.selected)
                {
                    if let Err(error) = check(&suite) {
                        output::error(error);
                    }
                    folders.add(seen.note_files(checker, &suite).into_iter().filter_map(folder_of))?;
                    output::line("watching for changes; Ctrl-C ends\n");
                }
            }
        }
        saved = Some(folders.next_saves()?);
    }
}

impl Seen {
    /// Returns the kernels, headers, programs and data outside `cases/` that the suite has just read.
    fn note_files(&mut self, checker: &Checker, suite: &Suite) -> Vec<PathBuf> {
        let cases = checker.project.cases_dir();
        let mut outside: HashMap<PathBuf, Option<PathBuf>> = HashMap::new();
        for variant in &suite.selected {
            let files = self.outside_files.entry(variant.id()).or_default();
            for file in checker.files_read(variant) {
                let found =
                    |file: &PathBuf| dunce::canonicalize(file).ok().filter(|real| !real.starts_with(&cases));
                files.extend(outside.entry(file).or_insert_with_key(found).clone());
            }
        }
        outside.into_values().flatten().collect()
    }
}

fn folder_of(path: PathBuf) -> Option<PathBuf> {
    if path.is_dir() { Some(path) } else { path.parent().map(Path::to_owned) }
}

fn real(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

/// Leaves selected what the saved files affect, and variants that have not run yet.
fn narrow(suite: &mut Suite, saved: &BTreeSet<PathBuf>, seen: &Seen, checker: &Checker) {
    let (root, store) = (&checker.project.root, Store::new(&checker.project));
    let saved: BTreeSet<_> = saved.iter().flat_map(|path| [path.clone(), real(path)]).collect();
    let saved_in =
        |folder: &Path| saved.range(folder.to_owned()..).next().is_some_and(|path| path.starts_with(folder));
    let saved_above = |path: &Path| path.ancestors().any(|above| saved.contains(above));
    // Which headers a CUDA kernel includes is not known here, so any header counts.
    let header_saved = saved.iter().any(|path| has_extension(path, &["h", "hh", "hpp", "cuh", "inc", "inl"]));
    let mut verdicts = HashMap::new();
    let mut is_saved = |file: PathBuf| {
        *verdicts.entry(file).or_insert_with_key(|file: &PathBuf| {
            let path = real(file);
            saved_in(&path) || saved_above(&path) || header_saved && has_extension(file, &["cu"])
        })
    };
    suite.selected.retain(|variant| {
        let Some(outside_files) = seen.outside_files.get(&variant.id()) else { return true };
        let (files, folder) = (checker.files_read(variant), store.folder(variant));
        // A variant that never got as far as its kernel may have been waiting for any file.
        let was_stuck = files.is_empty() && saved_in(&variant.case.dir);
        was_stuck
            || saved_in(&folder)
            || saved_above(&folder)
            || outside_files.iter().cloned().any(&mut is_saved)
            || files.into_iter().chain([root.join(&variant.case.source.path)]).any(&mut is_saved)
    });
    for case in &mut suite.broken {
        case.selected &= !seen.broken.contains(&case.name) || is_saved(root.join(&case.path));
    }
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|wanted| found == *wanted))
}
