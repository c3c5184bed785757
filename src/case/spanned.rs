//! Deserialises TOML into values that remember where they stand in the file.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::HashSet;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::{self, Deserialize, DeserializeOwned, Deserializer};

use crate::diagnostic::{Diagnostic, Source, Span};

/// Serde hands no context down and only text back up, so the file being read is kept here.
struct Reading {
    source: Arc<Source>,
    error: Option<Diagnostic>,
    names: NamesRead,
}

/// The names that a case file reads.
#[derive(Debug, Default)]
pub struct NamesRead {
    /// In formulas other than `setup`, `init` and `golden`.
    pub by_settings: HashSet<String>,
    /// In the other formulas, and as `{name}`.
    pub elsewhere: HashSet<String>,
}

thread_local! {
    static READING: RefCell<Option<Reading>> = const { RefCell::new(None) };
}

pub fn parse<T: DeserializeOwned>(source: &Arc<Source>) -> Result<(T, NamesRead), Diagnostic> {
    READING.set(Some(Reading { source: source.clone(), error: None, names: NamesRead::default() }));
    let parsed = toml::from_str(&source.text);
    let (error, names_read) =
        READING.take().map(|reading| (reading.error, reading.names)).unwrap_or_default();
    match parsed {
        Ok(value) => Ok((value, names_read)),
        Err(cause) => Err(error.unwrap_or_else(|| explain(source, &cause))),
    }
}

pub fn note_names(note: impl FnOnce(&mut NamesRead)) {
    with_reading(|reading| note(&mut reading.names));
}

/// Makes `diagnostic` the outcome of [`parse`].
pub fn fail<E: de::Error>(diagnostic: Diagnostic) -> E {
    let error = E::custom(&diagnostic.message);
    with_reading(|reading| reading.error = Some(diagnostic));
    error
}

fn with_reading<T>(action: impl FnOnce(&mut Reading) -> T) -> Option<T> {
    READING.with_borrow_mut(|reading| reading.as_mut().map(action))
}

fn explain(source: &Arc<Source>, error: &toml::de::Error) -> Diagnostic {
    let span = Span::new(source, error.span().unwrap_or(0..0));
    let message = error.message();
    let unknown = [("unknown field `", "key"), ("unknown variant `", "value")]
        .into_iter()
        .find_map(|(prefix, what)| Some((what, message.strip_prefix(prefix)?.split_once("`, ")?)));
    if let Some((what, (typed, expected))) = unknown {
        let known = expected.split('`').skip(1).step_by(2);
        return span.error(format!("unknown {what} `{typed}`")).help(expected).suggest(typed, known);
    }
    let diagnostic = span.error(message.replace("missing field", "missing key"));
    // Word processors and web pages put in quotes, dashes and spaces that look like TOML's and are not.
    let line_start = source.text[..span.range.start].rfind('\n').map_or(0, |end| end + 1);
    let line = source.text[line_start..].lines().next().unwrap_or_default();
    match line.chars().find(|c| !c.is_ascii() && !c.is_alphanumeric()) {
        Some(c) => {
            diagnostic.help(format!("this line holds `{c}` (U+{:04X}), which is not plain ASCII", c as u32))
        }
        None => diagnostic,
    }
}

/// A value and its place.
#[derive(Clone, Debug)]
pub struct At<T> {
    pub value: T,
    pub span: Span,
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for At<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let spanned = toml::Spanned::<T>::deserialize(deserializer)?;
        let span = with_reading(|reading| Span::new(&reading.source, spanned.span()))
            .ok_or_else(|| de::Error::custom("no case file is being read"))?;
        Ok(Self { value: spanned.into_inner(), span })
    }
}

impl<T> Deref for At<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: PartialEq> PartialEq for At<T> {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl<T: Eq> Eq for At<T> {}

impl<T: Hash> Hash for At<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.value.hash(state);
    }
}

impl<T: JsonSchema> JsonSchema for At<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        generator.subschema_for::<T>()
    }
}
