//! Expands a case's parameters into named variants.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;
use rayon::prelude::*;
use sha2::{Digest, Sha256};

use super::spanned::At;
use super::values::{Expr, List, Literal};
use super::{Case, Variant, slips};
use crate::diagnostic::Diagnostic;
use crate::formula::{Param, Params, Scope};

/// Combinations in one case, before `where` drops any.
const MAX_VARIANTS: usize = 1_000_000;

/// The parameters of `[params]`, with one of `[variants]` laid over them.
struct Sweep<'a> {
    name: Option<&'a At<String>>,
    axes: IndexMap<&'a str, &'a List<Literal>>,
}

pub fn expand(case: &Arc<Case>) -> Result<Vec<Variant>, Diagnostic> {
    let sweeps = sweeps(case);
    let counts = count(case, &sweeps)?;
    let swept = differing_names(&sweeps);
    let mut variants = Vec::new();
    for (sweep, count) in sweeps.iter().zip(counts) {
        let made: Vec<_> = (0..count)
            .into_par_iter()
            .with_min_len(256)
            .map(|index| {
                let params = sweep.combination(index);
                let (name, seed) = (sweep.variant_name(&params), seed(case, &params)?);
                let (case, folder, swept) = (case.clone(), folder_name(&name), swept.clone());
                let variant = Variant { case, name, folder, params, seed, swept };
                is_wanted(&variant).map(|wanted| wanted.then_some(variant))
            })
            .filter_map(Result::transpose)
            .collect();
        for variant in made {
            variants.push(variant?);
        }
    }
    if let (true, Some(condition)) = (variants.is_empty(), &case.file.condition) {
        return Err(condition.span().error("this drops every variant, so the case checks nothing"));
    }
    refuse_shared_folders(case, &variants)?;
    slips::refuse(case, &variants)?;
    Ok(variants)
}

fn sweeps(case: &Case) -> Vec<Sweep<'_>> {
    let base = || case.file.params.iter();
    let sweep = |name, axes: &mut dyn Iterator<Item = _>| Sweep {
        name,
        axes: axes.map(|(name, values): (&At<String>, _)| (name.as_str(), values)).collect(),
    };
    if case.file.variants.is_empty() {
        return vec![sweep(None, &mut base())];
    }
    case.file.variants.iter().map(|(name, own)| sweep(Some(name), &mut base().chain(own))).collect()
}

fn count(case: &Case, sweeps: &[Sweep]) -> Result<Vec<usize>, Diagnostic> {
    let mut total = 0;
    let mut counts = Vec::new();
    for sweep in sweeps {
        if let Some(name) = sweep.name.filter(|name| name.is_empty()) {
            return Err(name.span.error("a variant's name cannot be empty"));
        }
        let mut count = 1usize;
        for values in sweep.axes.values() {
            count = count.saturating_mul(values.len());
            if values.is_empty() {
                return Err(values.span.error("an empty list leaves no variant to check"));
            } else if count.saturating_add(total) > MAX_VARIANTS {
                let message =
                    format!("the sweep of `{}` is past the limit of {MAX_VARIANTS} variants", case.name);
                return Err(values.span.error(message));
            }
        }
        total += count;
        counts.push(count);
    }
    Ok(counts)
}

fn differing_names(sweeps: &[Sweep]) -> Arc<[String]> {
    let differs = |name: &&str| {
        let values = sweeps.iter().map(|sweep| sweep.axes.get(name));
        values.clone().flatten().any(|values| values.is_list)
            || !values.map(|values| values.map(|values| &values[0].0)).all_equal()
    };
    sweeps
        .iter()
        .flat_map(|sweep| sweep.axes.keys().copied())
        .unique()
        .filter(differs)
        .map(str::to_owned)
        .collect()
}

impl Sweep<'_> {
    /// The last parameter varies fastest.
    fn combination(&self, mut index: usize) -> Params {
        let mut params = Params::with_capacity(self.axes.len());
        for (name, values) in self.axes.iter().rev() {
            params.insert((*name).to_owned(), values[index % values.len()].0.clone());
            index /= values.len();
        }
        params.reverse();
        params
    }

    fn variant_name(&self, params: &Params) -> String {
        let swept = self.axes.values().zip(params).filter(|(values, _)| values.is_list);
        let values = swept.map(|(_, (name, value))| format!("{name}={value}"));
        let name = self.name.map(|name| name.value.clone()).into_iter().chain(values).join(",");
        if name.is_empty() { "default".to_owned() } else { name }
    }
}

fn seed(case: &Case, params: &Params) -> Result<u64, Diagnostic> {
    let Some(seed) = &case.file.seed else { return Ok(0) };
    let value = seed.value(&Scope::new(params))?;
    let whole = if let Param::Int(whole) = value { whole.try_into().ok() } else { None };
    whole.ok_or_else(|| seed.span().error(format!("a seed is an integer from 0 to 2**64 - 1, not {value}")))
}

fn is_wanted(variant: &Variant) -> Result<bool, Diagnostic> {
    let Some(condition) = &variant.case.file.condition else { return Ok(true) };
    let mut scope = Scope::new(&variant.params);
    if let (Expr::Formula(formula), Some(setup)) = (condition, &variant.case.setup)
        && setup.assigned_names().iter().any(|name| formula.free_names().contains(name))
    {
        scope.run_setup(setup, variant.seed)?;
    }
    condition.holds(&scope)
}

fn refuse_shared_folders(case: &Case, variants: &[Variant]) -> Result<(), Diagnostic> {
    let mut folders = HashMap::with_capacity(variants.len());
    for variant in variants {
        let Some(first) = folders.insert(variant.folder.to_lowercase(), &variant.name) else { continue };
        let message = if *first == variant.name {
            format!("there are two variants named `{first}`")
        } else {
            format!("variants `{first}` and `{}` would share a folder on macOS and Windows", variant.name)
        };
        let named = case
            .file
            .variants
            .keys()
            .rfind(|name| variant.name.starts_with(name.as_str()))
            .map(|name| &name.span);
        let repeats = |values: &&List<Literal>| {
            !values.iter().map(|value| value.0.to_string().to_lowercase()).all_unique()
        };
        let listed = case.file.params.values().find(repeats).map(|values| &values.span);
        return Err(listed.or(named).unwrap_or(&case.top()).error(message));
    }
    Ok(())
}

/// Percent-encodes what Linux, macOS or Windows would refuse or change in a folder's name.
fn folder_name(name: &str) -> String {
    const LONGEST: usize = 120;
    const KEPT_OF_LONG: usize = 100;
    let stem = name.split('.').next().unwrap_or_default().to_ascii_lowercase();
    let numbered_port = stem.len() == 4 && stem.ends_with(|c: char| c.is_ascii_digit());
    let reserved = ["", "con", "prn", "aux", "nul", "manifest"].contains(&stem.as_str())
        || numbered_port && (stem.starts_with("com") || stem.starts_with("lpt"));
    let mut folder = String::with_capacity(name.len());
    for (index, c) in name.char_indices() {
        let safe = c.is_alphanumeric() || "_=,+-".contains(c) || c == '.' && index + 1 < name.len();
        if safe && !(reserved && index == 0) {
            folder.push(c);
        } else {
            folder.extend(c.encode_utf8(&mut [0; 4]).bytes().map(|byte| format!("%{byte:02X}")));
        }
    }
    if folder.len() > LONGEST {
        folder.truncate(folder.floor_char_boundary(KEPT_OF_LONG));
        folder = format!("{folder}~{}", hex::encode(&Sha256::digest(name)[..8]));
    }
    folder
}

#[cfg(test)]
mod tests {
    use super::folder_name;

    #[test]
    fn folder_names_are_safe_on_every_system() {
        for (name, folder) in [
            ("dt=f16,a=-2.5", "dt=f16,a=-2.5"),
            ("t=vec4<f32>", "t=vec4%3Cf32%3E"),
            ("p=../a b%", "p=..%2Fa%20b%25"),
            ("..", "%2E%2E"),
            ("NUL.x", "%4EUL.x"),
            ("com1", "%63om1"),
            ("größe", "größe"),
        ] {
            assert_eq!(folder_name(name), folder);
        }
        let long = "é".repeat(200);
        assert!(folder_name(&long).len() <= 120);
        assert_ne!(folder_name(&long), folder_name(&format!("{long}x")));
    }
}
