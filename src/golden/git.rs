//! The files in `golden/` that tell git what to ignore and what never to convert.

use std::fs;
use std::path::Path;

use super::StoreError;
use super::error::IoContext;
use super::manifest::Manifest;
use super::scratch::Scratch;

/// A larger file stays out of git, unless it is recorded. Its manifest pins it, and `gen` restores it.
pub const LARGEST_COMMITTED: usize = 32 << 10;

pub const IGNORE_FILE: &str = ".gitignore";

/// Git takes a `.bin` file with no zero byte for text, and may then change its line ends.
const ATTRIBUTES: &str = "*.bin binary";

pub fn ensure_attributes(golden_dir: &Path, scratch: &Scratch) -> Result<(), StoreError> {
    let path = golden_dir.join(".gitattributes");
    let present = fs::read_to_string(&path).if_present().at(&path)?.unwrap_or_default();
    if present.lines().any(|line| line.trim() == ATTRIBUTES) {
        return Ok(());
    }
    // It goes first, so that the user's own lines, such as those for Git LFS, still win.
    scratch.stage(&path, format!("{ATTRIBUTES}\n{present}").as_bytes())?.commit()
}

/// The `.gitignore` that a variant's folder needs, if any.
fn ignore_rules(
    folder: &Path,
    manifest: &Manifest,
    size_of: impl Fn(&str) -> Option<usize>,
) -> Option<String> {
    let on_disk = |name: &str| fs::metadata(folder.join(name)).map_or(0, |file| file.len() as usize);
    let mut rules = String::new();
    for (name, entry) in &manifest.files {
        if entry.recorded_on.is_some() {
            // This overrides a rule such as `*.bin` further up.
            rules += &format!("!/{name}\n");
        } else if size_of(name).unwrap_or_else(|| on_disk(name)) > LARGEST_COMMITTED {
            rules += &format!("/{name}\n");
        }
    }
    (!rules.is_empty())
        .then(|| format!("# Written by goldbin. `goldbin gen` restores what is ignored here.\n{rules}"))
}

/// Brings the folder's `.gitignore` in line with its manifest. `size_of` knows the files that may not be there yet.
pub fn ensure_ignore_rules(
    folder: &Path,
    manifest: &Manifest,
    size_of: impl Fn(&str) -> Option<usize>,
    scratch: &Scratch,
) -> Result<(), StoreError> {
    let path = folder.join(IGNORE_FILE);
    let present = fs::read(&path).if_present().at(&path)?;
    let present = present.as_deref().map(String::from_utf8_lossy);
    match (ignore_rules(folder, manifest, size_of), present) {
        (Some(wanted), Some(present)) if wanted.lines().eq(present.lines()) => Ok(()),
        (Some(wanted), _) => scratch.stage(&path, wanted.as_bytes())?.commit(),
        (None, Some(present)) if present.starts_with("# Written by goldbin") => {
            fs::remove_file(&path).at(&path)
        }
        (None, _) => Ok(()),
    }
}
