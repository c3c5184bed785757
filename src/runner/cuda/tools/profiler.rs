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
            format!(
                "Nsight Compute has no `{metric}` for this GPU; `ncu --query-metrics` lists the names, \
                     which need a suffix such as `.sum`"
            )
        })?;
        let combined = match metric.rsplit('.').next() {
            Some("sum") => values.into_iter().reduce(|sum, value| sum + value),
            Some("min") => values.into_iter().reduce(f64::min),
            Some("max") => values.into_iter().reduce(f64::max),
            _ => (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64),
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn launches_are_combined_and_an_unknown_metric_is_no_value() {
        let log = r#"==PROF== Connected to process 845 (goldbin)
"ID","Kernel Name","Block Size","Metric Name","Metric Unit","Metric Value"
"0","twice(float *, int)","(128, 1, 1)","sm__inst_executed.sum","inst","1,068"
"0","twice(float *, int)","(128, 1, 1)","lts__t_sector_hit_rate.pct","%","99.5"
"0","twice(float *, int)","(128, 1, 1)","sm__typo.sum","","n/a"
"1","twice(float *, int)","(128, 1, 1)","sm__inst_executed.sum","inst","32"
"1","twice(float *, int)","(128, 1, 1)","lts__t_sector_hit_rate.pct","%","0.5"
"#;
        let counters = Counters(rows(log));
        assert_eq!(counters.value("sm__inst_executed.sum", &[0, 1]), Ok(1100.0));
        assert_eq!(counters.value("lts__t_sector_hit_rate.pct", &[0, 1]), Ok(50.0));
        assert_eq!(counters.value("lts__t_sector_hit_rate.pct", &[1]), Ok(0.5));
        assert!(counters.value("sm__typo.sum", &[0]).is_err());
        assert!(counters.value("sm__inst_executed.sum", &[2]).is_err());
        assert!(counters.value("sm__inst_executed.sum", &[]).is_err());
    }

    #[test]
    fn a_refusal_is_the_reason() {
        let counters = Counters(rows("==ERROR== ERR_NVGPUCTRPERM - no permission\n"));
        assert!(counters.value("sm__inst_executed.sum", &[0]).unwrap_err().contains("ERR_NVGPUCTRPERM"));
    }
}
