//! Compares two array files.

use std::error::Error;
use std::path::Path;
use std::time::Instant;

use itertools::Itertools;

use super::flags::{ArrayFlags, RuleFlags, needs_dtype, with_flag};
use crate::array::{self, FileError, Format, Tensor};
use crate::compare::{Expectation, Verdict, Weakness};
use crate::finding_kind::FindingKind;
use crate::report::{Finding, RunResult, Status};
use crate::tolerance::Tolerance;

pub struct Comparer<'a> {
    pub array: &'a ArrayFlags,
    pub rule: &'a RuleFlags,
    pub tolerance: Tolerance,
    pub in_folders: bool,
}

pub fn outcome(name: &str, findings: Vec<Finding>) -> RunResult {
    let status = match findings.first() {
        None => Status::Pass,
        Some(finding) if finding.kind.is_error() => Status::Error,
        Some(_) => Status::Fail,
    };
    RunResult { case: name.to_owned(), status, findings, ..RunResult::default() }
}

pub fn different(name: &str, message: String) -> RunResult {
    outcome(name, vec![Finding::new(FindingKind::Mismatch, message)])
}

pub fn not_compared(name: &str, cause: impl ToString) -> RunResult {
    outcome(name, vec![Finding::new(FindingKind::Io, cause)])
}

pub fn one_sided(name: &str, side: &Path) -> RunResult {
    different(name, format!("`{name}` is only in {}", side.display()))
}

impl Comparer<'_> {
    /// One result, or one for each member if both are archives and no member is named.
    pub fn files(&self, name: &str, actual: &Path, golden: &Path) -> Vec<RunResult> {
        let members = |path| (Format::of(path) == Format::Npz).then(|| array::members(path).ok()).flatten();
        let archives = self.array.member.is_none().then(|| members(actual).zip(members(golden))).flatten();
        let Some((in_actual, in_golden)) =
            archives.filter(|(first, second)| first.len().max(second.len()) > 1)
        else {
            return vec![self.arrays(name, actual, golden, self.array)];
        };
        let member = |member: &String| {
            let name = format!("{name}[{member}]");
            match (in_actual.contains(member), in_golden.contains(member)) {
                (true, true) => self.arrays(
                    &name,
                    actual,
                    golden,
                    &ArrayFlags { member: Some(member.clone()), ..self.array.clone() },
                ),
                (true, false) => one_sided(&name, actual),
                (false, _) => one_sided(&name, golden),
            }
        };
        in_golden.iter().chain(&in_actual).unique().map(member).collect()
    }

    fn arrays(&self, name: &str, actual: &Path, golden: &Path, flags: &ArrayFlags) -> RunResult {
        let compare = || {
            flags.check_member(&[actual, golden])?;
            let read = if self.in_folders { read_pair_of_many } else { read_pair };
            let (actual, golden) = read(actual, golden, flags).map_err(with_flag)?;
            self.tensors(name, &actual, golden)
        };
        let start = Instant::now();
        let result = compare().unwrap_or_else(|cause| not_compared(name, cause));
        RunResult { seconds: start.elapsed().as_secs_f64(), ..result }
    }

    fn tensors(&self, name: &str, actual: &Tensor, golden: Tensor) -> Result<RunResult, Box<dyn Error>> {
        let (found, wanted) = (actual.layout(), golden.layout());
        if found.element != wanted.element {
            return Err(format!("the dtypes differ: `{name}` is {found}, and its golden is {wanted}").into());
        } else if found.shape != wanted.shape {
            return Ok(different(
                name,
                format!("the shapes differ: `{name}` is {found}, and its golden is {wanted}"),
            ));
        }
        let mut expectation = Expectation::uniform(golden, &self.tolerance);
        expectation.unordered = self.rule.unordered(&found.shape)?;
        for (part, (_, _, shape)) in expectation.parts.iter_mut().zip(found.parts()) {
            part.mask = self.rule.mask(&shape)?;
        }
        let tolerance_used = match expectation.compare(actual, None) {
            Verdict::Pass { tolerance_used } => tolerance_used,
            Verdict::Fail(parts) => {
                let finding = |part| Finding::from_mismatch(FindingKind::Mismatch, name, part);
                return Ok(outcome(name, parts.into_iter().map(finding).collect()));
            }
        };
        let is_masked = expectation.parts[0].mask.is_some();
        let weakness = (tolerance_used > 0.0 || is_masked).then(|| expectation.weakness(None)).flatten();
        if let Some(nothing @ Weakness::NothingCompared) = weakness {
            return Err(nothing.cause().into());
        }
        let empty = (found.count() == 0).then(|| "both arrays are empty".to_owned());
        let notes = weakness.iter().map(Weakness::cause).chain(empty).collect();
        Ok(RunResult { tolerance_used: Some(tolerance_used), notes, ..outcome(name, Vec::new()) })
    }
}

/// As [`read_pair`], but what either file says of itself goes before `--dtype` and `--shape`.
fn read_pair_of_many(
    actual: &Path,
    golden: &Path,
    flags: &ArrayFlags,
) -> Result<(Tensor, Tensor), FileError> {
    if Format::of(actual) == Format::Raw && Format::of(golden) == Format::Raw {
        return read_pair(actual, golden, flags);
    }
    let read_as = |dtype| read_pair(actual, golden, &ArrayFlags { dtype, shape: None, ..flags.clone() });
    read_as(None).or_else(|error| if needs_dtype(&error) { read_as(flags.dtype) } else { Err(error) })
}

/// The side that describes itself is read first, so that a raw one can follow it.
fn read_pair(actual: &Path, golden: &Path, flags: &ArrayFlags) -> Result<(Tensor, Tensor), FileError> {
    match (Format::of(actual), Format::of(golden)) {
        (Format::Raw, Format::Npy | Format::Npz) => flags
            .try_read(golden, None)
            .and_then(|golden| Ok((flags.try_read(actual, Some(golden.layout()))?, golden))),
        (Format::Npy | Format::Npz, Format::Raw) => flags
            .try_read(actual, None)
            .and_then(|actual| flags.try_read(golden, Some(actual.layout())).map(|golden| (actual, golden))),
        (Format::Npz, Format::Npz) => {
            let (actual, golden) =
                rayon::join(|| flags.try_read(actual, None), || flags.try_read(golden, None));
            Ok((actual?, golden?))
        }
        _ => Ok((flags.try_read(actual, None)?, flags.try_read(golden, None)?)),
    }
}
