//! Finds a project's cases and chooses among their variants.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::{Case, Variant, sweep};
use crate::diagnostic::Diagnostic;
use crate::project::Project;

/// Which variants a command works on.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub filters: Vec<String>,
    /// Each filter is a whole `<case>/<variant>`.
    pub exact: bool,
    pub shard: Option<Shard>,
}

/// The `index`th of `count` shares, counting from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    pub index: usize,
    pub count: usize,
}

/// Every case of a project.
#[derive(Debug, Default)]
pub struct Suite {
    /// The variants that the selection chose, sorted by case and then in the order of its sweep.
    pub selected: Vec<Variant>,
    /// The variants that the filters chose and other shards take.
    pub other_shards: Vec<Variant>,
    /// The variants that a filter or the shard left out.
    pub unselected: Vec<Variant>,
    pub broken: Vec<BrokenCase>,
}

#[derive(Debug)]
pub struct BrokenCase {
    pub name: String,
    /// The case file, from the project's root.
    pub path: PathBuf,
    pub error: Diagnostic,
    /// Whether the selection may have meant this case. If not, its error is not this run's concern.
    pub selected: bool,
}

impl Suite {
    /// Fails only where the cases cannot be listed, or where a filter matches nothing.
    pub fn load(project: &Project, selection: &Selection) -> Result<Self, Diagnostic> {
        let mut suite = Self::default();
        let mut variants = Vec::new();
        let files = case_files(project)?;
        let folders: HashMap<_, _> =
            files.iter().rev().map(|(name, path)| (name.to_lowercase(), path)).collect();
        let load = |(name, path): &(String, PathBuf)| match folders[&name.to_lowercase()] {
            first if first == path => sweep::expand(&Case::load(project, name, path)?),
            first => Err(Diagnostic::new(format!(
                "{} and {} differ only in letter case, so on macOS and Windows they would share their goldens",
                project.relative(first).display(),
                project.relative(path).display()
            ))),
        };
        for (loaded, (name, path)) in files.par_iter().map(load).collect::<Vec<_>>().into_iter().zip(&files) {
            match loaded {
                Ok(more) => variants.extend(more),
                Err(error) => {
                    let path = project.relative(path).to_owned();
                    suite.broken.push(BrokenCase {
                        name: name.clone(),
                        path,
                        error,
                        selected: selection.filters.is_empty(),
                    });
                }
            }
        }
        let chosen = suite.apply_filters(selection, &variants)?;
        let mut rank = 0;
        for (variant, chosen) in variants.into_iter().zip(chosen) {
            // Dealing variants out in turn gives each shard a like share of every case's sweep.
            let in_shard = selection.shard.is_none_or(|shard| rank % shard.count + 1 == shard.index);
            rank += usize::from(chosen);
            if chosen && !in_shard {
                suite.other_shards.push(variant.clone());
            }
            if chosen && in_shard { &mut suite.selected } else { &mut suite.unselected }.push(variant);
        }
        Ok(suite)
    }

    fn apply_filters(
        &mut self,
        selection: &Selection,
        variants: &[Variant],
    ) -> Result<Vec<bool>, Diagnostic> {
        let mut chosen = vec![selection.filters.is_empty(); variants.len()];
        if selection.filters.is_empty() {
            return Ok(chosen);
        }
        let ids = variants.iter().map(Variant::id).collect_vec();
        for text in &selection.filters {
            let filter = Filter::new(text, selection.exact);
            let matching = variants
                .iter()
                .zip(&ids)
                .positions(|(variant, id)| filter.matches(id, &variant.case.tags))
                .collect_vec();
            // The variants and tags of a broken case are unknown, so only a filter on case names rules it out.
            let names_cases = matching.iter().any(|&index| filter.names_case(&variants[index].case.name))
                || self.broken.iter().any(|case| filter.names_case(&case.name));
            let mut meant = !matching.is_empty();
            for case in self.broken.iter_mut().filter(|case| !names_cases || filter.names_case(&case.name)) {
                (case.selected, meant) = (true, true);
            }
            if !meant {
                let cases = variants.iter().map(|variant| &variant.case).dedup_by(|a, b| a.name == b.name);
                let known = cases.flat_map(|case| {
                    case.tags.iter().map(|tag| format!("tag:{tag}")).chain([case.name.clone()])
                });
                let error = Diagnostic::new(format!("no variant matches `{text}`"))
                    .help("`goldbin list` shows them all");
                return Err(error.suggest(text, known.chain(ids)));
            }
            matching.into_iter().for_each(|index| chosen[index] = true);
        }
        Ok(chosen)
    }
}

/// Each case's name and file, sorted by name.
fn case_files(project: &Project) -> Result<Vec<(String, PathBuf)>, Diagnostic> {
    let top = project.cases_dir();
    // Hidden files are editors' locks and backups, or macOS's `._` companions.
    let is_hidden =
        |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    let is_case =
        |path: &Path| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"));
    let mut files = Vec::new();
    for entry in
        WalkDir::new(&top).follow_links(true).into_iter().filter_entry(|entry| !is_hidden(entry.path()))
    {
        let path = match entry {
            Ok(entry) if entry.file_type().is_dir() => continue,
            Ok(entry) => entry.into_path(),
            Err(cause) => match cause.path() {
                // A dangling link hides no folder of cases; if it is a case, loading it tells.
                Some(path) if path.is_symlink() && !path.exists() => path.to_owned(),
                _ => return Err(Diagnostic::new(format!("cannot list the cases: {cause}"))),
            },
        };
        if is_case(&path) && !is_hidden(&path) {
            let name = path.strip_prefix(&top).unwrap_or(&path).with_extension("");
            files.push((name.iter().map(|part| part.to_string_lossy()).join("/"), path));
        }
    }
    files.sort();
    Ok(files)
}

enum Filter<'a> {
    Whole(&'a str),
    Tag(&'a str),
    Part(&'a str, Option<GlobMatcher>),
}

impl<'a> Filter<'a> {
    fn new(text: &'a str, exact: bool) -> Self {
        if exact {
            return Self::Whole(text);
        } else if let Some(tag) = text.strip_prefix("tag:") {
            return Self::Tag(tag);
        }
        let glob = text.contains(['*', '?', '[', '{']).then(|| GlobBuilder::new(text).build().ok()).flatten();
        Self::Part(text, glob.map(|glob| glob.compile_matcher()))
    }

    fn matches(&self, id: &str, tags: &[String]) -> bool {
        match self {
            Self::Whole(text) => id == *text,
            Self::Tag(wanted) => tags.iter().any(|tag| tag == wanted),
            Self::Part(text, glob) => {
                id.contains(text)
                    || tags.iter().any(|tag| tag == text)
                    || glob.as_ref().is_some_and(|glob| glob.is_match(id))
                    || case_of_path(text)
                        .is_some_and(|case| id.strip_prefix(case).is_some_and(|rest| rest.starts_with('/')))
            }
        }
    }

    fn names_case(&self, name: &str) -> bool {
        let prefix = format!("{name}/");
        match self {
            Self::Tag(_) => false,
            Self::Whole(text) | Self::Part(text, _) => {
                text.starts_with(&prefix) || self.matches(&prefix, &[])
            }
        }
    }
}

/// The case that a path such as `cases/saxpy.toml` names, as a shell completes it.
fn case_of_path(text: &str) -> Option<&str> {
    let path = text.strip_suffix(".toml")?.trim_start_matches("./");
    Some(path.strip_prefix("cases/").unwrap_or(path))
}
