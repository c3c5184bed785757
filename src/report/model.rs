//! The result type that every report is made from. Its serde form is the JSON report.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::case::{RunnerKind, Shard};
use crate::compare::Mismatch;
use crate::diagnostic::Location;
use crate::finding_kind::FindingKind;
use crate::formula::Params;
use crate::runner::{Access, Fault};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Report {
    pub shard: Option<Shard>,
    /// Identifies the whole selection before sharding, so that `merge` can refuse shards of different runs.
    pub selection_digest: String,
    /// How many variants the filters chose before sharding.
    pub selected_variants: usize,
    pub seconds: f64,
    pub results: Vec<RunResult>,
}

/// One variant on one runner. An error that precedes any run has no runner, and a broken case no variant.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RunResult {
    pub case: String,
    pub variant: String,
    pub runner: Option<RunnerKind>,
    pub device: Option<String>,
    pub status: Status,
    pub findings: Vec<Finding>,
    /// The case file, from the project's root.
    pub file: String,
    /// The values of the parameters that differ among the case's variants.
    #[serde(with = "super::json::plain_params")]
    pub params: Params,
    /// The size of the variant's buffers, by which the smallest failure is chosen.
    pub bytes: u64,
    /// Why it was skipped or expected to fail.
    pub reason: Option<String>,
    /// What was asked for and not checked.
    pub notes: Vec<String>,
    /// For a pass, the largest share of a tolerance that was used.
    pub tolerance_used: Option<f64>,
    pub timings: Vec<StepTiming>,
    /// The command that runs this variant alone.
    pub rerun: Option<String>,
    /// The seed that `--fuzz` failed with.
    pub seed: Option<u64>,
    /// What a host program printed, if it failed.
    pub log: Option<String>,
    pub seconds: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Pass,
    Fail,
    Skip,
    Xfail,
    #[default]
    Error,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub kind: FindingKind,
    pub message: String,
    pub buffer: Option<String>,
    pub location: Option<Location>,
    #[serde(flatten)]
    pub mismatch: Option<Box<Mismatch>>,
    #[serde(flatten, deserialize_with = "super::json::access_if_any")]
    pub access: Option<Access>,
    /// Where the wrong output was saved, from the project's root.
    pub saved: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct StepTiming {
    /// Counting from 1.
    pub step: usize,
    pub median_seconds: Option<f64>,
    /// The interquartile range.
    pub spread_seconds: Option<f64>,
    pub runs: usize,
    pub gb_per_second: Option<f64>,
    pub gflop_per_second: Option<f64>,
    #[serde(serialize_with = "super::json::finite_values")]
    pub counters: indexmap::IndexMap<String, f64>,
}

impl RunResult {
    /// `<case>/<variant>`, or the case alone if it is broken.
    pub fn id(&self) -> String {
        if self.variant.is_empty() { self.case.clone() } else { format!("{}/{}", self.case, self.variant) }
    }

    pub fn is_bad(&self) -> bool {
        matches!(self.status, Status::Fail | Status::Error)
    }
}

impl Finding {
    pub fn new(kind: FindingKind, message: impl ToString) -> Self {
        Fault::new(kind, message).into()
    }

    /// `kind` is `mismatch`, `unwritten`, `input_changed` or `flaky`; the message is worded to suit it.
    pub fn from_mismatch(kind: FindingKind, buffer: &str, mismatch: Mismatch) -> Self {
        let plain = Self::new(kind, super::explain::summary(kind, buffer, &mismatch));
        Self { buffer: Some(buffer.to_owned()), mismatch: Some(Box::new(mismatch)), ..plain }
    }
}

impl From<Fault> for Finding {
    fn from(Fault { kind, message, buffer, location, access }: Fault) -> Self {
        Self {
            kind,
            message,
            buffer,
            location,
            access: access.map(|access| *access),
            mismatch: None,
            saved: None,
        }
    }
}

/// What a command tells the shell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Passed = 0,
    /// A kernel failed, `diff` found a difference, or `gen --locked` a change.
    Failed = 1,
    /// A bad case or file, a stale golden, no device, or nothing ran. It wins over `Failed`.
    NoVerdict = 2,
}

impl Report {
    pub fn exit(&self) -> Exit {
        let any = |status| self.results.iter().any(|result| result.status == status);
        if any(Status::Error) {
            Exit::NoVerdict
        } else if any(Status::Fail) {
            Exit::Failed
        } else if any(Status::Pass) || any(Status::Xfail) || self.is_shard_with_nothing_to_run() {
            Exit::Passed
        } else {
            Exit::NoVerdict
        }
    }

    /// What a shard is dealt is chance, so it passes with no variants, or with only such as are skipped for a
    /// cause of their own. A skip for want of a device names a runner and no device.
    fn is_shard_with_nothing_to_run(&self) -> bool {
        let lacks_device = |result: &&RunResult| result.runner.is_some() && result.device.is_none();
        let (without_device, others): (Vec<_>, Vec<_>) = self.results.iter().partition(lacks_device);
        let excused: HashSet<_> = others.into_iter().map(RunResult::id).collect();
        self.shard.is_some()
            && self.selected_variants > 0
            && without_device.iter().all(|result| excused.contains(&result.id()))
    }
}
