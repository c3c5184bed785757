//! What determines a file's bytes, as named facts, so that two recipes can say how they differ.

use std::collections::BTreeMap;

use itertools::{EitherOrBoth, Itertools};
use serde::{Deserialize, Serialize};

use super::digest::{Hasher, Sha256};
use crate::formula::{EVALUATOR_VERSION, Formula, Param};

#[derive(Clone, Copy)]
pub enum Fact<'a> {
    Evaluator,
    Seed,
    Formula,
    Setup,
    Param(&'a str),
    /// The initial contents of another buffer.
    Buffer(&'a str),
    /// The contents of the file that `{ file = .. }` names.
    File,
    Member,
    /// The path that `{ generated = .. }` names.
    Generated,
    Command,
    /// A file that the generator's command or `depends` names.
    Script(&'a str),
    /// A fact about one field of a record.
    Field(&'a str, &'a Fact<'a>),
}

impl Fact<'_> {
    /// Stored in manifests, so these never change.
    fn key(self) -> String {
        match self {
            Self::Evaluator => "evaluator".into(),
            Self::Seed => "seed".into(),
            Self::Formula => "formula".into(),
            Self::Setup => "setup".into(),
            Self::Param(name) => format!("parameter {name}"),
            Self::Buffer(name) => format!("buffer {name}"),
            Self::File => "file".into(),
            Self::Member => "member".into(),
            Self::Generated => "generated".into(),
            Self::Command => "command".into(),
            Self::Script(path) => format!("file {path}"),
            Self::Field(name, fact) => format!("{name}.{}", fact.key()),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Recipe(BTreeMap<String, String>);

impl Recipe {
    pub fn set(&mut self, fact: Fact, value: impl Into<String>) {
        self.0.insert(fact.key(), value.into());
    }

    pub fn set_formula(&mut self, fact: Fact, formula: &Formula, seed: u64) {
        self.set(fact, Sha256::of(formula.canonical().as_bytes()).short());
        self.set(Fact::Seed, seed.to_string());
        self.set(Fact::Evaluator, EVALUATOR_VERSION.to_string());
    }

    pub fn set_param(&mut self, name: &str, value: &Param) {
        // The quotes tell the text "1" from the number.
        let literal = match value {
            Param::Text(text) => format!("'{text}'"),
            number => number.to_string(),
        };
        self.set(Fact::Param(name), literal);
    }

    pub fn extend(&mut self, other: &Self) {
        self.0.extend(other.0.clone());
    }

    /// A digest of the facts and of `subject`, which describes what is made from them.
    pub fn digest(&self, subject: &str) -> String {
        let mut hasher = Hasher::default();
        hasher.add(subject);
        for (key, value) in &self.0 {
            hasher.add(key).add(value);
        }
        hasher.finish().short()
    }

    /// One phrase for each fact that differs from `old`.
    pub fn changes_since(&self, old: &Self) -> Vec<String> {
        let mut changed = Vec::new();
        let mut added_or_dropped = Vec::new();
        for pair in old.0.iter().merge_join_by(&self.0, |old, new| old.0.cmp(new.0)) {
            match pair {
                EitherOrBoth::Both((_, old), (_, new)) if old == new => {}
                EitherOrBoth::Both((key, old), (_, new)) if holds_a_value(key) => {
                    changed.push(format!("{} changed from {old} to {new}", noun(key)));
                }
                EitherOrBoth::Both((key, _), _) => changed.push(format!("{} changed", noun(key))),
                EitherOrBoth::Left((key, _)) => {
                    added_or_dropped.push(format!("it no longer depends on {}", noun(key)));
                }
                EitherOrBoth::Right((key, _)) => {
                    added_or_dropped.push(format!("it now depends on {}", noun(key)));
                }
            }
        }
        // What a changed formula newly reads follows from that change, and would only hide it.
        if changed.is_empty() { added_or_dropped } else { changed }
    }
}

/// Whether the fact is stored as it is, and not as a hash.
fn holds_a_value(key: &str) -> bool {
    matches!(key, "seed" | "evaluator" | "member" | "generated") || key.starts_with("parameter ")
}

fn noun(key: &str) -> String {
    if let Some((kind, name)) = key.split_once(' ') {
        return format!("{kind} `{name}`");
    } else if let Some((field, key)) = key.rsplit_once('.') {
        return format!("{} of field `{field}`", noun(key));
    }
    match key {
        "evaluator" => "the evaluator's version".into(),
        "setup" => "`setup`".into(),
        "file" => "the source file".into(),
        "generated" => "the generated file".into(),
        "command" => "the generator's command".into(),
        other => format!("the {other}"),
    }
}
