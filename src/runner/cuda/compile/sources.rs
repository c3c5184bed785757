//! Finds every file of the user's that a compilation may read, since NVRTC does not tell.
//!
//! It errs towards too many: conditionals are ignored, and a name counts in every folder that has it.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use sha2::{Digest, Sha256};

const BOM: &str = "\u{feff}";

pub struct File {
    pub bytes: Vec<u8>,
    pub digest: [u8; 32],
    /// The names that it includes or asks about.
    includes: Vec<String>,
    /// Whether it includes a file that a macro names.
    computed: bool,
}

impl File {
    fn new(bytes: Vec<u8>) -> Self {
        let text = String::from_utf8_lossy(&bytes).replace("\\\r\n", "").replace("\\\n", "");
        let (mut includes, mut computed) = (Vec::new(), false);
        for line in text.lines() {
            let words = ["include", "embed"].into_iter();
            for (at, word) in words.flat_map(|word| line.match_indices(word)) {
                let before = line[..at].trim_end();
                let is_directive = before.ends_with('#') || (before.ends_with("*/") && before.contains('#'));
                let is_comment = before.contains("//") || before.trim_start().starts_with('*');
                if is_directive || before.ends_with("__has_") {
                    match quoted_name(line[at + word.len()..].trim_start_matches("_next")) {
                        Some(name) => includes.push(name.to_owned()),
                        None => computed |= is_directive && !is_comment,
                    }
                }
            }
        }
        Self { digest: Sha256::digest(&bytes).into(), bytes, includes, computed }
    }

    /// The text without its byte order mark, if it has one. NVRTC takes the mark for a stray token.
    pub fn without_bom(&self) -> Option<String> {
        self.bytes.strip_prefix(BOM.as_bytes()).map(|rest| String::from_utf8_lossy(rest).into_owned())
    }
}

fn quoted_name(text: &str) -> Option<&str> {
    let rest = text.trim_start_matches([' ', '\t', '(']).strip_prefix(['"', '<'])?;
    Some(rest.split_once(['"', '>'])?.0)
}

/// Reads each file once for all the kernels of a batch.
#[derive(Default)]
pub struct Files(Mutex<HashMap<PathBuf, Option<Arc<File>>>>);

impl Files {
    pub fn read(&self, path: &Path) -> Option<Arc<File>> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let read =
            || path.is_file().then(|| fs::read(path).ok()).flatten().map(|bytes| Arc::new(File::new(bytes)));
        known.entry(path.to_owned()).or_insert_with(read).clone()
    }
}

#[derive(Default)]
pub struct Sources {
    /// Each file under its path and the name by which it is included.
    pub found: BTreeMap<(PathBuf, String), Arc<File>>,
    /// Whether a file that is not listed may be read too.
    pub incomplete: bool,
}

impl Sources {
    /// Everything that `text`, as a file in `folder`, may include.
    pub fn of(text: &str, folder: &Path, include: &[PathBuf], files: &Files) -> Self {
        let mut sources = Self::default();
        let mut pending = vec![(folder.to_owned(), Arc::new(File::new(text.into())))];
        while let Some((folder, file)) = pending.pop() {
            sources.incomplete |= file.computed;
            for name in &file.includes {
                for path in [&folder].into_iter().chain(include).map(|folder| folder.join(name)) {
                    let Some(header) = files.read(&path) else { continue };
                    // The real folder, or headers that include each other through `..` would never end.
                    let parent = path.parent().and_then(|parent| dunce::canonicalize(parent).ok());
                    let Some((parent, file_name)) = parent.zip(path.file_name()) else { continue };
                    if sources.found.insert((parent.join(file_name), name.clone()), header.clone()).is_none()
                    {
                        pending.push((parent, header));
                    }
                }
            }
        }
        sources
    }

    pub fn has(&self, included_name: &str) -> bool {
        self.found.keys().any(|(_, name)| name == included_name)
    }
}
