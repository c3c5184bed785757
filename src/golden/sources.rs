//! Digests of the files that cases refer to. Each is read once, however many variants name it.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use super::digest::{Hasher, Sha256};
use crate::array::Bytes;
use crate::diagnostic::Diagnostic;
use crate::project::Project;

pub struct Sources {
    pub project: Project,
    data: Known,
    scripts: Known,
}

type Known = Mutex<HashMap<PathBuf, String>>;

impl Sources {
    pub fn new(project: &Project) -> Self {
        Self { project: project.clone(), data: Known::default(), scripts: Known::default() }
    }

    /// An array file, in which every byte counts.
    pub fn data(&self, path: &Path) -> Result<String, Diagnostic> {
        self.remembered(&self.data, path, |path| Ok(Sha256::of(&Bytes::open(path)?)))
    }

    /// A file that a generator reads. Where it holds text, the kind of line end does not count.
    pub fn script(&self, path: &Path) -> Result<String, Diagnostic> {
        self.remembered(&self.scripts, path, hash_script)
    }

    fn remembered(
        &self,
        known: &Known,
        path: &Path,
        hash: fn(&Path) -> io::Result<Sha256>,
    ) -> Result<String, Diagnostic> {
        let known = || known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(digest) = known().get(path) {
            return Ok(digest.clone());
        }
        let unreadable = |error| {
            Diagnostic::new(format!("cannot read {}: {error}", self.project.relative(path).display()))
        };
        let digest = hash(path).map_err(unreadable)?.short();
        known().insert(path.to_owned(), digest.clone());
        Ok(digest)
    }
}

fn hash_script(path: &Path) -> io::Result<Sha256> {
    let bytes = Bytes::open(path)?;
    if !is_text(path, &bytes) {
        return Ok(Sha256::of(&bytes));
    }
    let mut hasher = Hasher::default();
    for line in bytes.split_inclusive(|&byte| byte == b'\n') {
        match line.strip_suffix(b"\r\n") {
            Some(text) => hasher.add([text, b"\n"].concat()),
            None => hasher.add(line),
        };
    }
    Ok(hasher.finish())
}

/// Raw bytes can look like text by chance, so the usual extensions of data rule it out.
fn is_text(path: &Path, bytes: &[u8]) -> bool {
    let extension = path.extension().unwrap_or_default();
    !["bin", "raw", "dat"].iter().any(|data| extension.eq_ignore_ascii_case(data))
        && bytes.iter().all(|byte| !byte.is_ascii_control() || byte.is_ascii_whitespace())
}
