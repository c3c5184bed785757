//! What an audit found. Its serde form is the JSON report.

use std::collections::BTreeMap;
use std::fmt::Display;

use itertools::Itertools;
use serde::Serialize;

use super::hunt::Fate;
use crate::diagnostic::Location;
use crate::finding_kind::FindingKind;
use crate::report::text::{duration, plural, thousands};
use crate::report::{Exit, Finding, Status};
use crate::runner::wgpu::mutate::{Mutant, MutantKind};

#[derive(Debug, Serialize)]
pub struct Audit {
    /// Goes up when a field changes its meaning or is removed.
    pub version: u32,
    pub min_score: Option<f64>,
    pub seconds: f64,
    pub cases: Vec<CaseAudit>,
}

#[derive(Debug, Default, Serialize)]
pub struct CaseAudit {
    pub case: String,
    pub file: String,
    pub device: Option<String>,
    pub status: Status,
    /// The percentage of the mutants that were killed.
    pub score: Option<f64>,
    /// Why there is no score.
    pub reason: Option<String>,
    /// What is wrong with the case or its unchanged kernel.
    pub findings: Vec<Finding>,
    /// How many variants took part.
    pub variants: usize,
    pub mutants: usize,
    pub killed: usize,
    pub killed_by: BTreeMap<FindingKind, usize>,
    /// Mutants that could not be run. They are not among `mutants`.
    pub not_counted: usize,
    pub survivors: Vec<Survivor>,
    pub hints: Vec<Hint>,
    pub notes: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Survivor {
    pub kind: MutantKind,
    pub description: String,
    pub location: Location,
    /// Whether any variant runs the code that it changes.
    pub reached: bool,
    /// The old lines, each after a `-`, and then the new ones, each after a `+`. SPIR-V has none.
    pub diff: String,
}

#[derive(Debug, Serialize)]
pub struct Hint {
    pub kind: HintKind,
    pub buffer: String,
    pub message: String,
    pub location: Location,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum HintKind {
    ConstantInput,
    ConstantGolden,
    LooseTolerance,
}

impl Audit {
    pub const VERSION: u32 = 1;

    /// A shard with no case of its own has nothing to answer for.
    pub fn exit(&self, is_sharded: bool) -> Exit {
        let any = |status| self.cases.iter().any(|case| case.status == status);
        if any(Status::Error) {
            Exit::NoVerdict
        } else if any(Status::Fail) {
            Exit::Failed
        } else if any(Status::Pass) || (is_sharded && self.cases.is_empty()) {
            Exit::Passed
        } else {
            Exit::NoVerdict
        }
    }

    pub fn summary(&self) -> String {
        let scored = self.cases.iter().filter(|case| case.score.is_some()).collect_vec();
        let mutants = plural(scored.iter().map(|case| case.mutants).sum(), "mutant");
        let killed = thousands(scored.iter().map(|case| case.killed as u64).sum());
        let mut parts = vec![format!("{killed} of {mutants} killed in {}", plural(scored.len(), "case"))];
        let below = scored.iter().filter(|case| case.status == Status::Fail).count();
        parts.extend(self.min_score.map(|least| format!("{below} below {least}%")));
        let unscored = self.cases.len() - scored.len();
        parts.extend((unscored > 0).then(|| format!("{unscored} without a score")));
        let device = self.cases.iter().find_map(|case| case.device.as_ref());
        format!(
            "{} ({}{})",
            parts.join(", "),
            duration(self.seconds),
            device.map(|name| format!(" on {name}")).unwrap_or_default()
        )
    }
}

impl CaseAudit {
    pub(super) fn new(case: &str, file: impl Display) -> Self {
        Self { case: case.to_owned(), file: file.to_string(), ..Self::default() }
    }

    pub(super) fn unscored(self, status: Status, reason: impl Display) -> Self {
        Self { status, reason: Some(reason.to_string()), ..self }
    }

    pub(super) fn failed(self, variant: &str, findings: Vec<Finding>) -> Self {
        let (status, reason) = match findings.iter().any(|finding| finding.kind.is_error()) {
            true if variant.is_empty() => (Status::Error, "the case cannot be read".to_owned()),
            true => (Status::Error, format!("{variant} cannot be checked")),
            false => (Status::Fail, format!("the unchanged kernel fails {variant}")),
        };
        Self { findings, ..self }.unscored(status, reason)
    }

    pub(super) fn scored(mut self, fates: Vec<(&Mutant, Fate)>, min_score: Option<f64>) -> Self {
        for (mutant, fate) in fates {
            match fate {
                Fate::Killed(kind) => *self.killed_by.entry(kind).or_default() += 1,
                Fate::Untestable => self.not_counted += 1,
                Fate::Survived | Fate::NeverReached => {
                    self.survivors.push(Survivor::new(mutant, fate == Fate::Survived))
                }
            }
        }
        self.survivors.sort_by_key(|Survivor { location: at, .. }| (at.file.clone(), at.line, at.column));
        self.killed = self.killed_by.values().sum();
        self.mutants = self.killed + self.survivors.len();
        if self.mutants == 0 {
            return self.unscored(Status::Skip, "no mutant could be planted");
        }
        let score = 100.0 * self.killed as f64 / self.mutants as f64;
        let status = if min_score.is_some_and(|least| score < least) { Status::Fail } else { Status::Pass };
        Self { score: Some(score), status, ..self }
    }

    /// The score, rounded down so that it never seems to meet a limit that it misses, or why there is none.
    pub fn headline(&self) -> String {
        let Some(score) = self.score else {
            return format!("no score: {}", self.reason.as_deref().unwrap_or_default());
        };
        let causes = self.killed_by.iter().map(|(kind, count)| format!("{count} {kind}")).join(", ");
        let causes = if causes.is_empty() { causes } else { format!(" ({causes})") };
        let uncounted =
            if self.not_counted > 0 { format!(", {} not counted", self.not_counted) } else { String::new() };
        format!(
            "{:.1}%, {} of {} mutants killed{causes}{uncounted}",
            (score * 10.0).floor() / 10.0,
            self.killed,
            self.mutants
        )
    }
}

impl Survivor {
    fn new(mutant: &Mutant, reached: bool) -> Self {
        let Mutant { kind, description, location, before, after, .. } = mutant.clone();
        let mut lines =
            before.iter().map(|line| format!("-{line}")).chain(after.iter().map(|line| format!("+{line}")));
        Self { kind, description, location, reached, diff: lines.join("\n") }
    }

    pub fn headline(&self) -> String {
        let place = match &self.location {
            Location { file, line: 0, column } => format!("{file}, byte {column}"),
            location => location.to_string(),
        };
        format!(
            "{place}: {}{}",
            self.description,
            if self.reached { "" } else { " (no variant runs this code)" }
        )
    }
}
