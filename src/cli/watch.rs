//! `check --watch`: waits for saved files, and checks the variants that they affect.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use notify::event::{AccessKind, AccessMode};
use notify::{Event, EventKind, RecursiveMode, Watcher};

use super::{CommandResult, output};
use crate::case::{Selection, Suite, Variant};
use crate::check::Checker;
use crate::golden::Store;
use crate::interrupt;

/// An editor's save is several events. They are taken together once this long has passed without one.
const QUIET: Duration = Duration::from_millis(10);

/// Runs until it is interrupted.
pub fn run(
    checker: &Checker,
    selection: &Selection,
    check: impl Fn(&Suite) -> CommandResult,
) -> CommandResult {
    let _ends_cleanly = interrupt::on_interrupt(|| ());
    let project = &checker.project;
    let (sender, events) = mpsc::channel();
    let mut watcher = notify::recommended_watcher(sender)?;
    watcher.watch(&project.cases_dir(), RecursiveMode::Recursive)?;
    watcher.watch(&project.root, RecursiveMode::NonRecursive)?;
    let mut watched = HashSet::from([project.root.clone()]);
    let mut known = HashSet::new();
    let mut saved = None;
    loop {
        // `gen` may create this folder at any time.
        if project.golden_dir().is_dir() && watched.insert(project.golden_dir()) {
            watcher.watch(&project.golden_dir(), RecursiveMode::Recursive)?;
        }
        match Suite::load(project, selection) {
            Err(error) => output::error(error),
            Ok(mut suite) => {
                if let Some(saved) = &saved {
                    narrow(&mut suite, saved, &known, checker);
                }
                known.extend(suite.selected.iter().map(Variant::id));
                if saved.is_none()
                    || !suite.selected.is_empty()
                    || suite.broken.iter().any(|case| case.selected)
                {
                    if let Err(error) = check(&suite) {
                        output::error(error);
                    }
                    for folder in outside_folders(checker, &suite)
                        .into_iter()
                        .filter(|folder| watched.insert(folder.clone()))
                    {
                        watcher.watch(&folder, RecursiveMode::NonRecursive)?;
                    }
                    output::line("watching for changes; Ctrl-C ends\n");
                }
            }
        }
        saved = Some(next_saves(&events)?);
        if !project.golden_dir().is_dir() {
            watched.remove(&project.golden_dir());
        }
    }
}

fn next_saves(events: &Receiver<notify::Result<Event>>) -> Result<BTreeSet<PathBuf>, mpsc::RecvError> {
    let is_temporary = |path: &PathBuf| {
        path.file_name()
            .map(|name| name.to_string_lossy())
            .is_some_and(|name| name.starts_with(['.', '#']) || name.ends_with('~'))
    };
    let mut saved = BTreeSet::new();
    loop {
        let event = if saved.is_empty() { Some(events.recv()?) } else { events.recv_timeout(QUIET).ok() };
        match event {
            None => return Ok(saved),
            Some(Ok(event)) if is_write(event.kind) => {
                saved.extend(event.paths.into_iter().filter(|path| !is_temporary(path)))
            }
            Some(_) => {}
        }
    }
}

/// Checking reads these same files, which must not start another check.
fn is_write(kind: EventKind) -> bool {
    !kind.is_access() || kind == EventKind::Access(AccessKind::Close(AccessMode::Write))
}

fn real(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

/// The folders outside `cases/` that hold kernels, headers, programs or data.
fn outside_folders(checker: &Checker, suite: &Suite) -> BTreeSet<PathBuf> {
    let files: HashSet<_> = suite.selected.iter().flat_map(|variant| checker.files_read(variant)).collect();
    let folder = |file: PathBuf| if file.is_dir() { Some(file) } else { file.parent().map(Path::to_owned) };
    let folders = files.iter().map(|file| real(file)).filter_map(folder);
    folders.filter(|folder| folder.is_dir() && !folder.starts_with(checker.project.cases_dir())).collect()
}

/// Leaves selected what the saved files affect, and variants that have not run yet.
fn narrow(suite: &mut Suite, saved: &BTreeSet<PathBuf>, known: &HashSet<String>, checker: &Checker) {
    let (root, store) = (&checker.project.root, Store::new(&checker.project));
    let saved: BTreeSet<_> = saved.iter().flat_map(|path| [path.clone(), real(path)]).collect();
    let saved_in =
        |folder: &Path| saved.range(folder.to_owned()..).next().is_some_and(|path| path.starts_with(folder));
    // Which headers a CUDA kernel includes is not known here, so any header counts.
    let header_saved = saved.iter().any(|path| has_extension(path, &["h", "hh", "hpp", "cuh", "inc", "inl"]));
    let mut verdicts = HashMap::new();
    let mut is_saved = |file: PathBuf| {
        *verdicts.entry(file).or_insert_with_key(|file: &PathBuf| {
            saved_in(&real(file)) || header_saved && has_extension(file, &["cu"])
        })
    };
    suite.selected.retain(|variant| {
        let (files, folder) = (checker.files_read(variant), store.folder(variant));
        // A variant that never got as far as its kernel may have been waiting for any file.
        let was_stuck = files.is_empty() && saved_in(&variant.case.dir);
        !known.contains(&variant.id())
            || was_stuck
            || saved_in(&folder)
            || folder
                .ancestors()
                .any(|above| above.starts_with(checker.project.golden_dir()) && saved.contains(above))
            || files.into_iter().chain([root.join(&variant.case.source.path)]).any(&mut is_saved)
    });
    for case in &mut suite.broken {
        case.selected &= is_saved(root.join(&case.path));
    }
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|wanted| found == *wanted))
}
