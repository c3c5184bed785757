//! Errors that point at a place in a user's file.

use std::fmt;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use serde::{Deserialize, Serialize};

/// A text file, under the path that messages show for it.
#[derive(Debug)]
pub struct Source {
    pub path: PathBuf,
    pub text: String,
}

/// A range of bytes in a [`Source`].
#[derive(Clone)]
pub struct Span {
    pub source: Arc<Source>,
    pub range: Range<usize>,
}

/// A place in a file, for reports. Lines and columns count from 1.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Location {
    pub file: String,
    pub line: usize,
    pub column: usize,
}

impl Span {
    pub fn new(source: &Arc<Source>, range: Range<usize>) -> Self {
        let end = source.text.ceil_char_boundary(range.end);
        let start = source.text.floor_char_boundary(range.start.min(end));
        Self { source: source.clone(), range: start..end }
    }

    pub fn text(&self) -> &str {
        &self.source.text[self.range.clone()]
    }

    pub fn location(&self) -> Location {
        let before = &self.source.text[..self.range.start];
        Location {
            file: self.source.path.display().to_string(),
            line: before.matches('\n').count() + 1,
            column: before.chars().rev().take_while(|&c| c != '\n').count() + 1,
        }
    }

    pub fn error(&self, message: impl fmt::Display) -> Diagnostic {
        Diagnostic::new(message).at(self)
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.location().fmt(f)
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// A cause, the place it applies to and what to do about it. It displays with the marked source.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub message: String,
    pub span: Option<Span>,
    pub help: Option<String>,
}

impl Diagnostic {
    pub fn new(message: impl fmt::Display) -> Self {
        Self { message: message.to_string(), span: None, help: None }
    }

    /// Points at `span`, unless a more exact place is already known.
    pub fn at(mut self, span: &Span) -> Self {
        self.span.get_or_insert_with(|| span.clone());
        self
    }

    pub fn help(mut self, help: impl fmt::Display) -> Self {
        self.help = Some(help.to_string());
        self
    }

    /// Adds "did you mean" if one of `known` is close to `typed`.
    pub fn suggest<S: AsRef<str>>(self, typed: &str, known: impl IntoIterator<Item = S>) -> Self {
        match nearest(typed, known) {
            Some(name) => self.help(format!("did you mean `{}`?", name.as_ref())),
            None => self,
        }
    }

    pub fn location(&self) -> Option<Location> {
        self.span.as_ref().map(Span::location)
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        if let Some(Span { source, range }) = &self.span {
            let snippet = Snippet::source(source.text.as_str())
                .path(source.path.display().to_string())
                .annotation(AnnotationKind::Primary.span(range.clone()));
            let marked = Renderer::plain().render(&[Group::with_level(Level::ERROR).element(snippet)]);
            write!(f, "\n{marked}")?;
        }
        match &self.help {
            Some(help) => write!(f, "\nhelp: {help}"),
            None => Ok(()),
        }
    }
}

impl std::error::Error for Diagnostic {}

/// As [`nearest`], where being near is an error in itself. `m` is no slip for `n`, but `N` is.
pub fn evident_slip<S: AsRef<str>>(typed: &str, known: impl IntoIterator<Item = S>) -> Option<S> {
    const SHORT: usize = 2;
    let is_telling =
        |name: &S| name.as_ref().eq_ignore_ascii_case(typed) || name.as_ref().len().min(typed.len()) > SHORT;
    nearest(typed, known.into_iter().filter(is_telling))
}

/// The known name that `typed` is most likely a slip for.
pub fn nearest<S: AsRef<str>>(typed: &str, known: impl IntoIterator<Item = S>) -> Option<S> {
    const LONGEST_NAME: usize = 200;
    if typed.len() > LONGEST_NAME {
        return None;
    }
    let typed = typed.to_lowercase();
    let allowed = typed.chars().count().div_ceil(3);
    known
        .into_iter()
        .map(|name| (strsim::damerau_levenshtein(&typed, &name.as_ref().to_lowercase()), name))
        .filter(|(distance, _)| *distance <= allowed)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, name)| name)
}
