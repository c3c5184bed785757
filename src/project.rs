//! Where a project keeps its cases, goldens and working files.

use std::path::{Path, PathBuf};
use std::{fs, io};

#[derive(Clone, Debug)]
pub struct Project {
    /// The absolute path of the folder that holds `cases/`.
    pub root: PathBuf,
}

#[derive(Debug, thiserror::Error)]
pub enum ProjectError {
    #[error("there is no `cases` folder in {} or above it\nhelp: `goldbin init` starts a project, and `-C DIR` names one", .0.display())]
    NotFound(PathBuf),
    #[error("cannot open {}: {source}", path.display())]
    Unreadable { path: PathBuf, source: io::Error },
}

impl Project {
    /// The nearest folder, from `start` upwards, that holds `cases/`.
    pub fn find(start: &Path) -> Result<Self, ProjectError> {
        let start = dunce::canonicalize(start)
            .map_err(|source| ProjectError::Unreadable { path: start.to_owned(), source })?;
        match start.ancestors().find(|folder| folder.join("cases").is_dir()) {
            Some(root) => Ok(Self { root: root.to_owned() }),
            None => Err(ProjectError::NotFound(start)),
        }
    }

    pub fn cases_dir(&self) -> PathBuf {
        self.root.join("cases")
    }

    pub fn golden_dir(&self) -> PathBuf {
        self.root.join("golden")
    }

    /// Creates and returns `.goldbin/<purpose>`, which git ignores.
    pub fn state_dir(&self, purpose: &str) -> io::Result<PathBuf> {
        let state = self.state_root();
        let folder = state.join(purpose);
        fs::create_dir_all(&folder)?;
        let ignore = state.join(".gitignore");
        if !fs::metadata(&ignore).is_ok_and(|file| file.len() > 0) {
            fs::write(ignore, "*\n")?;
        }
        Ok(folder)
    }

    pub fn state_root(&self) -> PathBuf {
        self.root.join(".goldbin")
    }

    /// `path` as messages show it: from the project's root, if it lies below it.
    pub fn relative<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.root).unwrap_or(path)
    }
}
