//! Formulas: Python syntax with NumPy's meaning. It knows nothing of devices.
//!
//! `syntax` parses, `eval` interprets, `functions` holds the one table of functions, `numpy` has NumPy's
//! rules for dtypes and indices, and `engine` does the work on elements.

mod buffer;
mod engine;
mod error;
mod eval;
mod functions;
mod limits;
mod numpy;
mod param;
mod scope;
mod syntax;
mod value;

use std::fmt;
use std::sync::Arc;

pub use functions::reference_page;
pub use param::{Param, Params};
pub use scope::Scope;

use self::syntax::Program;
use crate::diagnostic::{Diagnostic, Span};

/// Part of every golden's digest. Raise it when any formula's bytes change.
pub const EVALUATOR_VERSION: u32 = 1;

/// A parsed formula. Cheap to clone, `Send` and `Sync`.
#[derive(Clone)]
pub struct Formula(Arc<Program>);

impl Formula {
    /// `text` is the decoded TOML string, and `span` the literal that holds it, quotes included. Errors point
    /// at the exact spot where the literal spells out the text, and at the whole literal otherwise.
    pub fn parse(text: &str, span: Span) -> Result<Self, Diagnostic> {
        Program::parse(text, span).map(|program| Self(Arc::new(program)))
    }

    pub fn span(&self) -> &Span {
        &self.0.text.literal
    }

    /// The bare names that it may read before it assigns them: parameters, buffers, `setup` names and
    /// functions. `actual.x` gives `actual`.
    pub fn free_names(&self) -> &[String] {
        &self.0.free_names
    }

    /// Where one of the free names is first read.
    pub fn name_span(&self, name: &str) -> Span {
        let index = self.free_names().iter().position(|free| free == name);
        index.map_or_else(|| self.span().clone(), |index| self.0.text.span(self.0.free_ranges[index]))
    }

    /// The names that it may assign.
    pub fn assigned_names(&self) -> &[String] {
        &self.0.assigned_names
    }

    /// The formula without comments, spacing or line-end differences, for digests.
    pub fn canonical(&self) -> &str {
        &self.0.canonical
    }
}

impl fmt::Debug for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Formula").field(&self.canonical()).finish()
    }
}

/// Selects a random stream: the case's seed and the buffer's name (`p.field` for a field, or `setup`).
#[derive(Clone, Copy, Debug)]
pub struct Stream<'a> {
    pub seed: u64,
    pub name: &'a str,
}
