//! Formulas: Python syntax with NumPy's meaning. It knows nothing of devices.

mod param;

pub use param::{Param, Params};

use crate::array::{Dtype, Tensor};
use crate::diagnostic::{Diagnostic, Span};

/// Part of every golden's digest. Raise it when any formula's bytes change.
pub const EVALUATOR_VERSION: u32 = 1;

/// A parsed formula. Cheap to clone, `Send` and `Sync`.
#[derive(Clone, Debug)]
pub struct Formula {}

impl Formula {
    /// `text` is the decoded TOML string, and `span` the literal that holds it, quotes included. Errors point
    /// at the exact spot where the literal spells out the text, and at the whole literal otherwise.
    pub fn parse(_text: &str, _span: Span) -> Result<Self, Diagnostic> {
        todo!()
    }

    pub fn span(&self) -> &Span {
        todo!()
    }

    /// The bare names that it may read before it assigns them: parameters, buffers, `setup` names and
    /// functions. `actual.x` gives `actual`.
    pub fn free_names(&self) -> &[String] {
        todo!()
    }

    /// The names that it may assign.
    pub fn assigned_names(&self) -> &[String] {
        todo!()
    }

    /// The formula without comments, spacing or line-end differences, for digests.
    pub fn canonical(&self) -> &str {
        todo!()
    }
}

/// Selects a random stream: the case's seed and the buffer's name (`p.field` for a field, or `setup`).
#[derive(Clone, Copy, Debug)]
pub struct Stream<'a> {
    pub seed: u64,
    pub name: &'a str,
}

/// The names that formulas see. Only `run_setup` changes them: what another formula assigns or writes stays
/// its own. Cheap to make and to clone. It lives on one thread.
#[derive(Clone)]
pub struct Scope {}

impl Scope {
    pub fn new(_params: &Params) -> Self {
        todo!()
    }

    pub fn bind_param(&mut self, _name: &str, _value: &Param) {
        todo!()
    }

    /// Costs nothing until a formula reads it. A record's fields read as `name.field` or `name["field"]`.
    pub fn bind_buffer(&mut self, _name: &str, _contents: &Tensor) {
        todo!()
    }

    /// Makes `actual.<name>`.
    pub fn bind_actual(&mut self, _name: &str, _contents: &Tensor) {
        todo!()
    }

    /// Makes `<name>.<member>`, as for `device`.
    pub fn bind_namespace(&mut self, _name: &str, _members: &Params) {
        todo!()
    }

    /// Runs the statements, keeps their names, and returns those that are scalars.
    pub fn run_setup(&mut self, _setup: &Formula, _seed: u64) -> Result<Params, Diagnostic> {
        todo!()
    }

    /// For sizes, conditions and step parameters. Random functions are errors here.
    pub fn scalar(&self, _formula: &Formula) -> Result<Param, Diagnostic> {
        todo!()
    }

    /// A scalar with the dtype that the formula gave it, as in `float32(a)`; `None` for a plain Python value.
    pub fn typed_scalar(&self, _formula: &Formula) -> Result<Option<Tensor>, Diagnostic> {
        todo!()
    }

    /// A buffer's contents: the result has `shape` or is a scalar, and is rounded once into `dtype`.
    pub fn contents(
        &self,
        _formula: &Formula,
        _dtype: Dtype,
        _shape: &[usize],
        _stream: Stream,
    ) -> Result<Tensor, Diagnostic> {
        todo!()
    }

    /// For masks (`Bool`) and tolerances (`F64`): the result broadcast to `shape`, but a scalar stays 0-d.
    /// Random functions are errors here.
    pub fn broadcast(
        &self,
        _formula: &Formula,
        _dtype: Dtype,
        _shape: &[usize],
    ) -> Result<Tensor, Diagnostic> {
        todo!()
    }

    /// For `verify`: a boolean result of any shape. Another dtype is an error.
    pub fn condition(&self, _formula: &Formula) -> Result<Tensor, Diagnostic> {
        todo!()
    }
}
