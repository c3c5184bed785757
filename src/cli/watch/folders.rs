//! Keeps folders watched, also those that are deleted and made again, and gathers what is saved in them.

use std::collections::BTreeSet;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use notify::event::{AccessKind, AccessMode, ModifyKind};
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher};

use crate::project::Project;

/// An editor's save is several events. They are taken together once this long has passed without one.
const QUIET: Duration = Duration::from_millis(10);

pub struct Folders {
    watcher: RecommendedWatcher,
    events: Receiver<notify::Result<Event>>,
    /// Watched with everything below them.
    trees: [PathBuf; 2],
    /// They need not exist.
    wanted: BTreeSet<PathBuf>,
    watched: BTreeSet<PathBuf>,
}

impl Folders {
    pub fn new(project: &Project) -> notify::Result<Self> {
        let (sender, events) = mpsc::channel();
        let trees = [project.cases_dir(), project.golden_dir()];
        let wanted = trees.iter().chain([&project.root]).cloned().collect();
        let watcher = notify::recommended_watcher(sender)?;
        let mut folders = Self { watcher, events, trees, wanted, watched: BTreeSet::new() };
        folders.renew().map(|()| folders)
    }

    pub fn add(&mut self, folders: impl Iterator<Item = PathBuf>) -> notify::Result<()> {
        self.wanted.extend(folders.filter(|folder| !self.trees.iter().any(|tree| folder.starts_with(tree))));
        self.renew()
    }

    /// Waits for the next files that are saved, and folders that are made, moved or deleted.
    pub fn next_saves(&mut self) -> Result<BTreeSet<PathBuf>, Box<dyn Error>> {
        let mut saved = BTreeSet::new();
        loop {
            let event = if saved.is_empty() {
                Some(self.events.recv()?)
            } else {
                self.events.recv_timeout(QUIET).ok()
            };
            match event {
                None => break,
                Some(Ok(Event { kind, paths, .. })) => {
                    saved.extend(paths.into_iter().filter(|path| is_change(kind, path) && self.matters(path)))
                }
                Some(Err(_)) => {}
            }
        }
        // A watch stays with the folder that it was put on, not with its path.
        let is_replaced = |folder: &PathBuf| folder.ancestors().any(|above| saved.contains(above));
        for folder in self.watched.extract_if(.., is_replaced) {
            let _ = self.watcher.unwatch(&folder);
        }
        self.renew()?;
        Ok(saved)
    }

    fn matters(&self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_temporary = name.starts_with(['.', '#']) || name.ends_with('~');
        !is_temporary || self.wanted.iter().any(|folder| folder.starts_with(path))
    }

    /// Watches each wanted folder, or while it is missing the nearest one above, where it will be seen to return.
    fn renew(&mut self) -> notify::Result<()> {
        loop {
            let nearest =
                self.wanted.iter().filter_map(|folder| folder.ancestors().find(|above| above.is_dir()));
            let unwatched: BTreeSet<_> = nearest.filter(|folder| !self.watched.contains(*folder)).collect();
            if unwatched.is_empty() {
                return Ok(());
            }
            for folder in unwatched {
                let is_tree = self.trees.iter().any(|tree| tree == folder);
                let mode = if is_tree { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive };
                match self.watcher.watch(folder, mode) {
                    Err(error) if !has_vanished(&error) => return Err(error),
                    // It went meanwhile, so the next turn takes the folder above.
                    Err(_) if !folder.is_dir() => {}
                    _ => drop(self.watched.insert(folder.to_owned())),
                }
            }
        }
    }
}

fn has_vanished(error: &notify::Error) -> bool {
    match &error.kind {
        notify::ErrorKind::Io(cause) => cause.kind() == std::io::ErrorKind::NotFound,
        kind => matches!(kind, notify::ErrorKind::PathNotFound),
    }
}

/// Checking reads these same files, which must not start another check. Nor does a folder change with its files.
fn is_change(kind: EventKind, path: &Path) -> bool {
    match kind {
        EventKind::Access(access) => access == AccessKind::Close(AccessMode::Write),
        EventKind::Modify(ModifyKind::Name(_)) => true,
        EventKind::Modify(_) => !path.is_dir(),
        _ => true,
    }
}
