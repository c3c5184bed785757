//! The JSON report: the result type's serde form under a version.

use std::borrow::Cow;

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Report;
use super::groups::{Counts, MOST_HEAT_MAPS, has_heat_map, thin_heat_maps};
use crate::runner::Access;

/// It goes up only when a key is removed or changes its meaning.
pub const VERSION: u64 = 1;

#[derive(Debug, thiserror::Error)]
pub enum JsonError {
    #[error("it is not a goldbin report: {0}")]
    Malformed(#[from] serde_json::Error),
    #[error("it has report version {0}, and this goldbin reads version {VERSION}")]
    OtherVersion(u64),
}

pub fn render(report: &Report) -> serde_json::Result<String> {
    #[derive(Serialize)]
    struct Document<'a> {
        version: u64,
        goldbin: &'static str,
        summary: Counts,
        #[serde(flatten)]
        report: Cow<'a, Report>,
    }
    let mut report = Cow::Borrowed(report);
    if report.results.iter().filter(|result| has_heat_map(result)).count() > MOST_HEAT_MAPS {
        thin_heat_maps(&mut report.to_mut().results);
    }
    let summary = Counts::of(&report.results);
    Ok(serde_json::to_string_pretty(&Document {
        version: VERSION,
        goldbin: env!("CARGO_PKG_VERSION"),
        summary,
        report,
    })? + "\n")
}

pub fn parse(bytes: &[u8]) -> Result<Report, JsonError> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u64,
    }
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    match serde_json::from_slice::<Versioned>(bytes)?.version {
        VERSION => Ok(serde_json::from_slice(bytes)?),
        other => Err(JsonError::OtherVersion(other)),
    }
}

/// Flattened keys that are all optional would otherwise read back as an access that says nothing.
pub(super) fn access_if_any<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Access>, D::Error> {
    Ok(match Access::deserialize(deserializer)? {
        Access { variable: None, index: None, length: None, invocation: None } => None,
        access => Some(access),
    })
}

/// JSON has no NaN or infinity.
pub(super) fn finite_values<S: Serializer>(
    values: &IndexMap<String, f64>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(values.iter().filter(|(_, value)| value.is_finite()))
}

/// Parameters as plain JSON values. A number that JSON cannot hold becomes its text.
pub(super) mod plain_params {
    use serde_json::{Number, Value};

    use super::{Deserialize, Deserializer, IndexMap, Serializer};
    use crate::formula::{Param, Params};

    pub fn serialize<S: Serializer>(params: &Params, serializer: S) -> Result<S::Ok, S::Error> {
        let plain = |param: &Param| {
            let value = match *param {
                Param::Bool(value) => Some(Value::Bool(value)),
                Param::Int(value) => Number::from_i128(value).map(Value::Number),
                Param::Float(value) => Number::from_f64(value).map(Value::Number),
                Param::Text(_) => None,
            };
            value.unwrap_or_else(|| param.to_string().into())
        };
        serializer.collect_map(params.iter().map(|(name, param)| (name, plain(param))))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Params, D::Error> {
        let param = |value: Value| match value {
            Value::Bool(value) => Param::Bool(value),
            Value::Number(number) => {
                number.as_i128().map_or_else(|| Param::Float(number.as_f64().unwrap_or(f64::NAN)), Param::Int)
            }
            Value::String(text) => Param::Text(text),
            other => Param::Text(other.to_string()),
        };
        let values = IndexMap::<String, Value>::deserialize(deserializer)?;
        Ok(values.into_iter().map(|(name, value)| (name, param(value))).collect())
    }
}
