//! A variant's `manifest.toml`: what each of its files holds and what it was made from.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use indexmap::IndexMap;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::digest::Sha256;
use super::error::IoContext;
use super::recipe::Recipe;
use super::{Store, StoreError};
use crate::array::Layout;
use crate::formula::{Param, Params};

pub const FILE_NAME: &str = "manifest.toml";

/// Raised only when an older goldbin could misread a manifest. Every earlier version must keep opening.
const VERSION: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Manifest {
    version: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub setup: Option<SetupEntry>,
    /// By file name. An entry stays until its file is pruned, even if the case no longer wants it.
    pub files: BTreeMap<String, Entry>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub dtype: String,
    pub shape: Vec<usize>,
    pub sha256: Sha256,
    pub digest: String,
    /// The device that made a recorded golden.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recorded_on: Option<String>,
    pub from: Recipe,
}

/// The scalars of `setup`, kept so that `check` need not run it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SetupEntry {
    digest: String,
    pub from: Recipe,
    scalars: IndexMap<String, Scalar>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
enum Scalar {
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(String),
    /// An integer that TOML's 64 signed bits cannot hold.
    Wide {
        high: i64,
        low: i64,
    },
}

/// What stands where a variant's manifest belongs.
pub enum Found {
    Manifest(Manifest),
    Missing,
    Damaged { cause: String },
}

impl Default for Manifest {
    fn default() -> Self {
        Self { version: VERSION, setup: None, files: BTreeMap::new() }
    }
}

impl Manifest {
    pub fn to_toml(&self) -> String {
        let body = toml::to_string(self).expect("every value in a manifest has a TOML form");
        format!("# Written by goldbin. Commit this file.\n{body}")
    }
}

impl Store {
    /// A manifest from a newer version is an error, so that nothing misreads or overwrites it.
    pub(super) fn read_manifest(&self, folder: &Path) -> Result<Found, StoreError> {
        #[derive(Deserialize)]
        struct Header {
            version: u32,
        }

        let path = folder.join(FILE_NAME);
        let Some(bytes) = fs::read(&path).if_present().at(&path)? else {
            return Ok(Found::Missing);
        };
        let shown = self.project.relative(&path).display();
        let damaged = |cause: &str| Ok(Found::Damaged { cause: format!("{shown} is damaged: {cause}") });
        let cause = match toml::from_slice::<Manifest>(&bytes) {
            // `--prune` deletes what a manifest lists, so a name must not lead out of the folder.
            Ok(manifest) if manifest.version == VERSION => {
                return match manifest.files.keys().find(|name| !is_data_file_name(name)) {
                    Some(name) => damaged(&format!("`{name}` is not the name of a buffer's file")),
                    None => Ok(Found::Manifest(manifest)),
                };
            }
            Ok(_) => "its version is unknown".into(),
            Err(_) if bytes.windows(8).any(|marker| marker == b"<<<<<<< ") => {
                "it holds a merge conflict".into()
            }
            Err(error) => error.message().to_owned(),
        };
        match toml::from_slice(&bytes) {
            Ok(Header { version }) if version > VERSION => Err(StoreError::stale(
                format!(
                    "{shown} comes from a newer goldbin: its version is {version}, and this one reads {VERSION}"
                ),
                "upgrade goldbin",
            )),
            _ => damaged(&cause),
        }
    }
}

fn is_data_file_name(name: &str) -> bool {
    name.ends_with(".bin") && !name.contains(['/', '\\', ':'])
}

impl Entry {
    pub fn new(layout: &Layout, recipe: &Recipe, sha256: Sha256) -> Self {
        Self {
            dtype: layout.element.to_string(),
            shape: layout.shape.clone(),
            sha256,
            digest: recipe.digest(&layout.to_string()),
            recorded_on: None,
            from: recipe.clone(),
        }
    }

    /// As a [`Layout`] displays.
    pub fn layout(&self) -> String {
        format!("{}{:?}", self.dtype, self.shape)
    }

    /// Why the file is not what `layout` and `recipe` now ask for, if it is not.
    pub fn outdated_by(&self, layout: &Layout, recipe: &Recipe) -> Option<String> {
        let (old, new) = (self.layout(), layout.to_string());
        if old == new && self.digest == recipe.digest(&new) {
            return None;
        }
        let relaid = (old != new).then(|| format!("its layout changed from {old} to {new}"));
        Some(explain(relaid.into_iter().chain(recipe.changes_since(&self.from))))
    }
}

impl SetupEntry {
    pub fn new(recipe: Recipe, scalars: &Params) -> Self {
        let stored = scalars.iter().map(|(name, value)| (name.clone(), value.into())).collect();
        Self { digest: Self::digest(&recipe, scalars), from: recipe, scalars: stored }
    }

    /// Covers the scalars too, so that a changed one cannot reach a kernel unnoticed.
    fn digest(recipe: &Recipe, scalars: &Params) -> String {
        let mut values = Recipe::default();
        for (name, value) in scalars {
            values.set_param(name, value);
        }
        recipe.digest(&values.digest(""))
    }

    /// The scalars, or why they are not those that `recipe` gives.
    pub fn scalars_for(&self, recipe: &Recipe) -> Result<Params, String> {
        let scalars = self.scalars.iter().map(|(name, value)| (name.clone(), value.into())).collect();
        if self.digest == Self::digest(recipe, &scalars) {
            return Ok(scalars);
        }
        Err(explain(recipe.changes_since(&self.from).into_iter()))
    }
}

fn explain(mut changes: impl Iterator<Item = String>) -> String {
    let text = changes.join("; ");
    if text.is_empty() { "its manifest was edited".into() } else { text }
}

impl From<&Param> for Scalar {
    fn from(param: &Param) -> Self {
        match *param {
            Param::Bool(value) => Self::Bool(value),
            Param::Int(value) => i64::try_from(value)
                .map_or(Self::Wide { high: (value >> 64) as i64, low: value as i64 }, Self::Int),
            Param::Float(value) => Self::Float(value),
            Param::Text(ref value) => Self::Text(value.clone()),
        }
    }
}

impl From<&Scalar> for Param {
    fn from(scalar: &Scalar) -> Self {
        match *scalar {
            Scalar::Bool(value) => Self::Bool(value),
            Scalar::Int(value) => Self::Int(value.into()),
            Scalar::Wide { high, low } => Self::Int(i128::from(high) << 64 | i128::from(low as u64)),
            Scalar::Float(value) => Self::Float(value),
            Scalar::Text(ref value) => Self::Text(value.clone()),
        }
    }
}
