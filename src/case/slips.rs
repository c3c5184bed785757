//! Refuses parameters that nothing uses and that were evidently meant as something else.
//!
//! An unused parameter is legal by itself: it may be a label, or sweep a number of trials.

use std::collections::HashSet;
use std::{fs, iter};

use itertools::Itertools;

use super::file::Table;
use super::spanned::At;
use super::template::Filler;
use super::values::{List, Literal, items};
use super::{Case, Variant};
use crate::diagnostic::{Diagnostic, evident_slip};

/// The top-level keys that change what runs. TOML puts a key in whichever table was opened last.
const TOP_LEVEL_KEYS: [&str; 7] = ["seed", "timeout", "where", "setup", "generator", "depends", "tags"];
/// Names up to this length are all near one another.
const SHORT_NAME: usize = 3;

type Parameters = Table<List<Literal>>;

/// Kernels are read only where a parameter is suspect, which keeps loading a suite quick.
pub fn refuse(case: &Case, variants: &[Variant]) -> Result<(), Diagnostic> {
    let tables = || case.file.variants.values();
    let unread = |table| Parameters::keys(table).filter(|name| !case.reads(name));
    let misplaced = tables().chain([&case.file.params]).flat_map(unread);
    let misplaced = misplaced.filter(|name| TOP_LEVEL_KEYS.contains(&name.as_str())).collect_vec();
    let misspelt = tables()
        .flat_map(|table| unread(table).filter_map(move |name| Some((name, meant(case, table, name)?))))
        .collect_vec();
    if misplaced.is_empty() && misspelt.is_empty() {
        return Ok(());
    }
    let Some(words) = shader_words(case, variants) else { return Ok(()) };
    let is_used = |name: &At<String>| case.reads(name) || may_bind(&words, name);
    let unused = |name: &At<String>| name.span.error(format!("nothing uses the parameter `{}`", name.value));
    if let Some(name) = misplaced.into_iter().find(|name| !is_used(name)) {
        let help = format!("`{}` is a top-level key, so it must stand above the first table", name.value);
        return Err(unused(name).help(help));
    }
    match misspelt.into_iter().find(|(name, meant)| !is_used(name) && is_used(meant)) {
        Some((name, meant)) => Err(unused(name).help(format!("did you mean `{}`?", meant.value))),
        None => Ok(()),
    }
}

/// The one of `[params]` that a variant's new parameter `name` looks like, and that the variant leaves as it is.
fn meant<'a>(case: &'a Case, variant: &Parameters, name: &At<String>) -> Option<&'a At<String>> {
    let file = &case.file;
    if file.params.contains_key(name) {
        return None;
    }
    let inherited = file.params.keys().filter(|inherited| !variant.contains_key(*inherited));
    let near = evident_slip(name, inherited.clone().map(|inherited| inherited.as_str()))?;
    let is_swept = || {
        let mut values = file.variants.values().filter_map(|variant| variant.get(name));
        values.next().is_some_and(|first| first.is_list) || values.next().is_some()
    };
    let may_be_label = name.len() <= SHORT_NAME && !name.eq_ignore_ascii_case(near) && is_swept();
    inherited.into_iter().find(|inherited| !may_be_label && inherited.as_str() == near)
}

/// The words of the case's shaders, which take parameters by name. `None` if one cannot be read.
fn shader_words(case: &Case, variants: &[Variant]) -> Option<HashSet<String>> {
    let steps = items(&case.file.wgpu);
    let mut paths = HashSet::new();
    for (variant, kernel) in
        variants.iter().cartesian_product(steps.iter().flat_map(|step| items(&step.kernel)))
    {
        paths.insert(Filler { variant, params: &variant.params }.path(kernel).ok()?);
    }
    let preludes = steps.iter().flat_map(|step| &step.prelude);
    let mut texts = preludes.map(|prelude| prelude.span.text().replace("\\n", " ")).collect_vec();
    for path in paths {
        // SPIR-V holds its names as plain text too.
        let bytes = path.is_file().then(|| fs::read(&path).ok())??;
        texts.push(String::from_utf8_lossy(&bytes).into_owned());
    }
    let is_comment = |line: &str| {
        line.trim_start().starts_with("//") && !line.contains(['\0', '\r']) && !line.contains("*/")
    };
    let code = texts.iter().flat_map(|text| text.lines()).filter(|line| !is_comment(line));
    Some(
        code.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_'))
            .map(str::to_owned)
            .collect(),
    )
}

/// The parts of a vector or an array `v` are `v_x` or `v_0`, and stripped SPIR-V numbers its constants and members.
fn may_bind(words: &HashSet<String>, name: &str) -> bool {
    let is_index = |part: &str| ["x", "y", "z", "w"].contains(&part) || part.parse::<u32>().is_ok();
    let mut wholes = iter::successors(Some(name), |name| {
        name.rsplit_once('_').filter(|(_, part)| is_index(part)).map(|(whole, _)| whole)
    });
    wholes.any(|whole| words.contains(whole) || whole != name && ["constant", "member"].contains(&whole))
}
