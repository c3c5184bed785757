//! Pairs the files of two folders by their paths, and compares each pair.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use walkdir::WalkDir;

use super::files::{Comparer, different, not_compared, one_sided, outcome};
use crate::array::{self, Dtype, Format, ReadOptions};
use crate::report::{RunResult, thin_heat_maps};

/// Pairs that are compared before the heat maps are thinned.
const BATCH: usize = 256;

/// A file's path within the actual folder and within the golden one.
type Pair = [Option<PathBuf>; 2];

pub fn compare(comparer: &Comparer, actual: &Path, golden: &Path) -> Result<Vec<RunResult>, walkdir::Error> {
    let compare = |pair: &Pair| {
        let name = pair.iter().flatten().next().map_or_else(String::new, |path| path.display().to_string());
        match pair {
            [Some(first), Some(second)] => {
                compare_pair(comparer, &name, &actual.join(first), &golden.join(second))
            }
            [Some(_), None] => vec![one_sided(&name, actual)],
            [None, _] => vec![one_sided(&name, golden)],
        }
    };
    let mut results = Vec::new();
    for batch in pairs([files(actual)?, files(golden)?]).chunks(BATCH) {
        results.par_extend(batch.par_iter().flat_map_iter(compare));
        if results[results.len() - batch.len()..].iter().any(RunResult::is_bad) {
            thin_heat_maps(&mut results);
        }
    }
    Ok(results)
}

fn files(folder: &Path) -> Result<BTreeSet<PathBuf>, walkdir::Error> {
    let mut files = BTreeSet::new();
    for entry in WalkDir::new(folder).follow_links(true) {
        let entry = entry?;
        if entry.file_type().is_file() {
            files.insert(entry.relative_path().to_owned());
        }
    }
    Ok(files)
}

fn is_array(path: &Path) -> bool {
    let is_raw = |extension: &std::ffi::OsStr| {
        ["bin", "raw", "dat"].iter().any(|raw| extension.eq_ignore_ascii_case(raw))
    };
    Format::of(path) != Format::Raw || path.extension().is_some_and(is_raw)
}

/// Files with the same path are a pair, and of the rest so are `y.bin` and `y.npy`.
fn pairs(sides: [BTreeSet<PathBuf>; 2]) -> Vec<Pair> {
    let mut pairs: BTreeMap<(PathBuf, bool), Pair> = BTreeMap::new();
    for (side, paths) in sides.iter().enumerate() {
        for path in paths {
            let by_stem = (path.with_extension(""), true);
            let is_free = pairs.get(&by_stem).is_none_or(|pair| pair[side].is_none());
            let key = if is_array(path) && is_free && !sides[1 - side].contains(path) {
                by_stem
            } else {
                (path.clone(), false)
            };
            pairs.entry(key).or_default()[side] = Some(path.clone());
        }
    }
    pairs.into_values().collect()
}

/// Raw files with the same bytes match in any dtype, so a folder needs none until some differ.
fn compare_pair(comparer: &Comparer, name: &str, actual: &Path, golden: &Path) -> Vec<RunResult> {
    let is_raw = Format::of(actual) == Format::Raw && Format::of(golden) == Format::Raw;
    if is_raw && (comparer.array.dtype.is_none() || !is_array(actual)) {
        let read = |path| {
            array::read(path, ReadOptions { element: Some(&Dtype::U8.into()), ..ReadOptions::default() })
        };
        match read(actual).and_then(|actual| Ok(**actual.bytes() == **read(golden)?.bytes())) {
            Ok(true) => return vec![outcome(name, Vec::new())],
            Ok(false) if is_array(actual) => {}
            Ok(false) => {
                return vec![different(name, format!("`{name}` is no array file, and its bytes differ"))];
            }
            Err(cause) => return vec![not_compared(name, cause)],
        }
    }
    comparer.files(name, actual, golden)
}
