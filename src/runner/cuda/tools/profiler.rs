//! Reads hardware counters through Nsight Compute.

use itertools::Itertools;
use serde::Deserialize;

use super::Watched;
use crate::runner::{Job, Options};

/// A line of the "details" page.
#[derive(Deserialize)]
struct Row {
    #[serde(rename = "ID")]
    launch: usize,
    #[serde(rename = "Metric Name")]
    metric: String,
    #[serde(rename = "Metric Value")]
    value: String,
}

pub struct Counters(Result<Vec<Row>, String>);

impl Counters {
    pub fn read(options: &Options, job: &Job, metrics: &[&str]) -> Self {
        let metrics = metrics.iter().unique().join(",");
        // Locking the clocks, which is the default, would slow every other user of the GPU.
        let arguments = ["--clock-control", "none", "--csv", "--print-units", "base", "--metrics", &metrics];
        Self(super::run("ncu", &arguments, Watched::Filled, options, &[job]).and_then(|report| {
            let rows = rows(&report.log)?;
            report.failure().map_or(Ok(rows), Err)
        }))
    }

    /// The value for the launches with these numbers, counted over those that were not empty: the total of a
    /// `.sum`, the extreme of a `.min` or `.max`, and otherwise the mean.
    pub fn value(&self, metric: &str, launches: &[usize]) -> Result<f64, String> {
        let rows = self.0.as_ref().map_err(String::clone)?;
        let value = |launch: &usize| {
            let row = rows.iter().find(|row| row.launch == *launch && row.metric == metric)?;
            row.value.replace(',', "").parse::<f64>().ok()
        };
        let values: Vec<f64> = launches.iter().map(value).collect::<Option<_>>().ok_or_else(|| {
            format!("Nsight Compute has no `{metric}` for this GPU; `ncu --query-metrics` lists the names")
        })?;
        let total: f64 = values.iter().sum();
        let combined = match metric.rsplit('.').next() {
            Some("sum") => Some(total),
            Some("min") => values.into_iter().reduce(f64::min),
            Some("max") => values.into_iter().reduce(f64::max),
            _ => (!values.is_empty()).then(|| total / values.len() as f64),
        };
        combined.ok_or_else(|| "the step launches nothing".into())
    }
}

fn rows(log: &str) -> Result<Vec<Row>, String> {
    if let Some(error) = log.lines().find_map(|line| line.strip_prefix("==ERROR== ")) {
        return Err(format!("Nsight Compute says: {error}"));
    }
    let table = log.lines().filter(|line| line.starts_with('"')).join("\n");
    let mut reader = csv::ReaderBuilder::new().flexible(true).from_reader(table.as_bytes());
    let rows = reader.deserialize().collect::<Result<_, _>>();
    rows.map_err(|error| format!("cannot read Nsight Compute's report: {error}"))
}
