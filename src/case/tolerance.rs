//! The `tolerance` key, whose limits may be formulas.

use schemars::JsonSchema;
use serde::Deserialize;

use super::values::{Either, Expr, FromValue, Value, deserialize_from_value};
use crate::array::Dtype;
use crate::diagnostic::{Diagnostic, Span};
use crate::formula::{Param, Scope};
use crate::tolerance::{Atol, Rule, Tolerance};

/// "exact" (+0 equals -0), "bits", or a table of limits.
#[derive(Clone, Debug, JsonSchema)]
#[schemars(with = "Either<NamedRule, Limits>", rename = "Tolerance")]
pub struct ToleranceSpec {
    named: Option<NamedRule>,
    limits: Box<Limits>,
    pub(super) span: Span,
}

#[derive(Clone, Copy, Debug, JsonSchema)]
#[schemars(rename_all = "lowercase")]
enum NamedRule {
    Exact,
    Bits,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Limits {
    /// The absolute error allowed: a number, or a formula that may give an array.
    atol: Option<Expr>,
    /// The error allowed as a share of the golden's magnitude.
    rtol: Option<Expr>,
    /// How many representable values apart the two may be.
    ulp: Option<Expr>,
    /// Lets a subnormal match zero.
    #[serde(default)]
    flush_denormals: bool,
}

deserialize_from_value!(ToleranceSpec);

impl FromValue for ToleranceSpec {
    type Table = Limits;

    fn from_value(value: Value<Limits>, span: Span) -> Result<Self, Diagnostic> {
        let error = span
            .error("a tolerance is \"exact\", \"bits\" or a table")
            .help("for example { atol = 1e-5, rtol = 1e-3 } or { ulp = 2 }");
        let (named, limits) = match value {
            Value::Table(limits) => (None, limits),
            Value::Scalar(Param::Text(name)) => match name.as_str() {
                "exact" => (Some(NamedRule::Exact), Limits::default()),
                "bits" => (Some(NamedRule::Bits), Limits::default()),
                _ => return Err(error.suggest(&name, ["exact", "bits"])),
            },
            _ => return Err(error),
        };
        let spec = Self { named, limits: Box::new(limits), span };
        let limits = [&spec.limits.atol, &spec.limits.rtol, &spec.limits.ulp];
        if limits.into_iter().flatten().all(|limit| matches!(limit, Expr::Constant(_))) {
            spec.evaluate(&Scope::new(&Default::default()), &[])?;
        }
        Ok(spec)
    }
}

impl ToleranceSpec {
    /// `shape` is that of the buffer or field which it applies to.
    pub fn evaluate(&self, scope: &Scope, shape: &[usize]) -> Result<Tolerance, Diagnostic> {
        let Limits { atol, rtol, ulp, flush_denormals } = &*self.limits;
        let rule = match self.named {
            Some(NamedRule::Exact) => Rule::Exact,
            Some(NamedRule::Bits) => Rule::Bits,
            None => Rule::from_limits(
                atol.as_ref().map(|atol| evaluate_atol(atol, scope, shape)).transpose()?,
                rtol.as_ref().map(|rtol| rtol.number(scope)).transpose()?,
                ulp.as_ref().map(|ulp| ulp.count(scope)).transpose()?,
            )
            .map_err(|cause| self.span.error(cause))?,
        };
        Ok(Tolerance { rule, flush_denormals: *flush_denormals })
    }
}

fn evaluate_atol(atol: &Expr, scope: &Scope, shape: &[usize]) -> Result<Atol, Diagnostic> {
    let Expr::Formula(formula) = atol else {
        return atol.number(scope).map(Atol::Uniform);
    };
    let values = scope.broadcast(formula, Dtype::F64, shape)?;
    Ok(if values.shape().is_empty() { Atol::Uniform(values.as_slice()[0]) } else { Atol::PerElement(values) })
}
