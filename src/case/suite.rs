//! Finds a project's cases and chooses among their variants.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use walkdir::{DirEntry, WalkDir};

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
        let filter = |text| Filter::new(text, selection.exact, cases_at(project, &files, text));
        let filters = selection.filters.iter().map(|text| (text.as_str(), filter(text))).collect_vec();
        let chosen = suite.apply_filters(&filters, &variants)?;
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
        filters: &[(&str, Filter)],
        variants: &[Variant],
    ) -> Result<Vec<bool>, Diagnostic> {
        let mut chosen = vec![filters.is_empty(); variants.len()];
        if filters.is_empty() {
            return Ok(chosen);
        }
        let ids = variants.iter().map(Variant::id).collect_vec();
        for (text, filter) in filters {
            let matching = variants
                .iter()
                .zip(&ids)
                .positions(|(variant, id)| filter.matches(&variant.case.name, id, &variant.case.tags))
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
    let is_wanted = |entry: &DirEntry| !is_hidden(entry.path()) && !leads_upwards(entry);
    let mut files = Vec::new();
    for entry in WalkDir::new(&top).follow_links(true).into_iter().filter_entry(is_wanted) {
        let path = match entry {
            Ok(entry) if entry.file_type().is_dir() => continue,
            Ok(entry) => entry.into_path(),
            // The cases behind a link that loops are found by their own paths.
            Err(cause) if cause.loop_ancestor().is_some() => continue,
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

/// Whether it is a link to a folder that holds it.
fn leads_upwards(entry: &DirEntry) -> bool {
    let real = |path: &Path| dunce::canonicalize(path).ok();
    let ends = || real(entry.path()).zip(real(entry.path().parent()?));
    entry.depth() > 0
        && entry.path_is_symlink()
        && ends().is_some_and(|(target, folder)| folder.starts_with(target))
}

/// The cases whose file is at the path `text`: from the working folder, or else from the project's root or `cases/`.
fn cases_at<'a>(project: &Project, files: &'a [(String, PathBuf)], text: &str) -> Vec<&'a str> {
    let typed = Path::new(text);
    let folder_of = |file: &Path| dunce::canonicalize(file.parent()?).ok();
    let namesakes = files.iter().filter(|(_, path)| path.file_name() == typed.file_name()).collect_vec();
    let from = |start: PathBuf| {
        let folder = folder_of(&start.join(typed))?;
        let here = namesakes.iter().filter(|(_, path)| folder_of(path).as_ref() == Some(&folder));
        Some(here.map(|(name, _)| name.as_str()).collect_vec()).filter(|names| !names.is_empty())
    };
    [".".into(), project.root.clone(), project.cases_dir()].into_iter().find_map(from).unwrap_or_default()
}

enum Filter<'a> {
    Cases(Vec<&'a str>),
    Whole(&'a str),
    Tag(&'a str),
    Part(&'a str, Option<GlobMatcher>),
}

impl<'a> Filter<'a> {
    fn new(text: &'a str, exact: bool, cases_at_path: Vec<&'a str>) -> Self {
        if exact {
            return Self::Whole(text);
        } else if !cases_at_path.is_empty() {
            return Self::Cases(cases_at_path);
        } else if let Some(tag) = text.strip_prefix("tag:") {
            return Self::Tag(tag);
        }
        let glob = text.contains(['*', '?', '[', '{']).then(|| GlobBuilder::new(text).build().ok()).flatten();
        Self::Part(text, glob.map(|glob| glob.compile_matcher()))
    }

    fn matches(&self, case: &str, id: &str, tags: &[String]) -> bool {
        match self {
            Self::Cases(names) => names.contains(&case),
            Self::Whole(text) => id == *text,
            Self::Tag(wanted) => tags.iter().any(|tag| tag == wanted),
            Self::Part(text, glob) => {
                id.contains(text)
                    || tags.iter().any(|tag| tag == text)
                    || glob.as_ref().is_some_and(|glob| glob.is_match(id))
            }
        }
    }

    fn names_case(&self, name: &str) -> bool {
        let prefix = format!("{name}/");
        match self {
            Self::Cases(names) => names.contains(&name),
            Self::Tag(_) => false,
            Self::Whole(text) | Self::Part(text, _) => {
                text.starts_with(&prefix) || self.matches(name, &prefix, &[])
            }
        }
    }
}
