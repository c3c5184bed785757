//! Turns a compiler's log into a fault that points at the user's own file and line.

use std::path::{MAIN_SEPARATOR, Path};

use itertools::Itertools;

use crate::diagnostic::Location;
use crate::finding_kind::FindingKind;
use crate::runner::Fault;

const MOST_LINES: usize = 30;

/// What a log may say, and what to do about it.
const REMEDIES: [(&str, &str); 6] = [
    ("cub/cub.cuh", "`cub/cub.cuh` holds host code: include its parts, such as `cub/block/block_reduce.cuh`"),
    (
        "cannot open source file",
        "`include` lists folders of headers. NVRTC has no host headers: put those, and host code, \
         under `#ifndef __CUDACC_RTC__`",
    ),
    (
        "uses too much shared data",
        "beyond 48 KiB, declare it `extern __shared__` and give the size as `shared`",
    ),
    ("device-side kernel launch", HOST_CODE),
    ("not allowed in JIT mode", HOST_CODE),
    ("identifier \"cuda", HOST_CODE),
];

const HOST_CODE: &str = "NVRTC compiles only device code: put host code under `#ifndef __CUDACC_RTC__`";

/// The file, line and text of a line such as `/a/b.cu(12): error: ...`.
fn error_place(line: &str) -> Option<(&str, usize, &str)> {
    let (place, text) = line.split_once("): ")?;
    let (file, number) = place.rsplit_once('(')?;
    Some((file, number.parse().ok()?, text))
}

fn is_error(line: &str) -> bool {
    error_place(line).is_some_and(|(.., text)| text.trim_start_matches("catastrophic ").starts_with("error"))
}

/// The file in which the first error lies.
pub fn first_failing_file(log: &str) -> Option<&str> {
    Some(error_place(log.lines().find(|line| is_error(line))?)?.0)
}

pub fn fault(log: &str, root: &Path) -> Fault {
    let log = log.replace(&format!("{}{MAIN_SEPARATOR}", root.display()), "");
    // Warnings that come before the first error would hide it.
    let first = log.lines().position(is_error).unwrap_or(0);
    let is_noise = |line: &&str| line.trim().is_empty() || line.contains(" detected in the compilation of ");
    let lines = log.lines().skip(first).filter(|line| !is_noise(line)).collect_vec();
    let location = lines.first().and_then(|line| error_place(line)).map(|(file, line, _)| {
        // The marked source is indented by two.
        let column = lines.get(2).filter(|mark| mark.trim() == "^").map_or(1, |mark| mark.len().max(3) - 2);
        Location { file: file.to_owned(), line, column }
    });
    let shown = lines.iter().take(MOST_LINES).map(|line| match error_place(line) {
        Some((file, number, text)) => format!("{file}:{number}: {text}"),
        None => (*line).to_owned(),
    });
    let left_out = (lines.len() > MOST_LINES).then(|| format!("[{} more lines]", lines.len() - MOST_LINES));
    let remedy =
        REMEDIES.iter().find(|(sign, _)| log.contains(sign)).map(|(_, remedy)| format!("help: {remedy}"));
    Fault { location, ..Fault::new(FindingKind::Compile, shown.chain(left_out).chain(remedy).join("\n")) }
}
