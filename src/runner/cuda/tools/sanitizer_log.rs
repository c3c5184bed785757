//! Reads compute-sanitizer's report.

use std::path::{MAIN_SEPARATOR, Path};

use itertools::Itertools;

use crate::diagnostic::Location;
use crate::finding_kind::FindingKind;
use crate::runner::cuda::{guard, launches};
use crate::runner::{Access, Fault, Job};

const PREFIX: &str = "=========";
const MOST_FAULTS: usize = 5;
/// An address farther than this from every buffer is not put down to one.
const NEAR_BYTES: u64 = 16 << 20;

/// Each record is a heading and the indented lines below it.
fn records(log: &str) -> Vec<Vec<&str>> {
    let mut records: Vec<Vec<&str>> = Vec::new();
    for line in
        log.lines().filter_map(|line| line.strip_prefix(PREFIX)).filter(|line| !line.trim().is_empty())
    {
        match records.last_mut() {
            Some(record) if line.starts_with("  ") => record.push(line.trim()),
            _ => records.push(vec![line.trim()]),
        }
    }
    records
}

/// A report that was cut short has no summary, and so is not clean.
pub fn is_clean(log: &str) -> bool {
    log.contains("ERROR SUMMARY: 0 errors") || log.contains("RACECHECK SUMMARY: 0 hazards")
}

/// Why the tool cannot work on this machine at all.
pub fn refusal(log: &str) -> Option<String> {
    let headings = records(log).into_iter().map(|record| record[0]);
    let mut errors = headings
        .filter(|heading| kind(heading).is_none())
        .filter_map(|heading| heading.strip_prefix("Error: "));
    let error =
        errors.find(|error| error.contains("not supported") || error.contains("Failed to initialize"))?;
    Some(format!("compute-sanitizer says: {error}"))
}

pub fn is_invalid_access(fault: &Fault) -> bool {
    matches!(fault.kind, FindingKind::OutOfBounds | FindingKind::Crash)
}

fn kind(heading: &str) -> Option<FindingKind> {
    let starts = |beginnings: &[&str]| beginnings.iter().any(|beginning| heading.starts_with(beginning));
    if heading.contains("Race reported") || heading.contains("hazard detected") {
        Some(FindingKind::Race)
    } else if starts(&["Uninitialized __"]) {
        Some(FindingKind::Uninitialized)
    } else if starts(&["Invalid __", "Out-of-range", "Invalid address"]) {
        Some(FindingKind::OutOfBounds)
    } else {
        None
    }
}

/// One fault for each kind of error at each place. `addresses` are those of the job's buffers, if known.
pub fn faults(log: &str, job: &Job, addresses: &[u64], root: &Path) -> Vec<Fault> {
    let log = log.replace(&format!("{}{MAIN_SEPARATOR}", root.display()), "");
    let faults = records(&log).into_iter().filter_map(|record| fault(&record, job, addresses));
    faults
        .unique_by(|fault| (fault.kind, fault.location.clone(), fault.buffer.clone()))
        .take(MOST_FAULTS)
        .collect()
}

fn fault(record: &[&str], job: &Job, addresses: &[u64]) -> Option<Fault> {
    let is_misaligned = record.iter().any(|line| line.ends_with("is misaligned"));
    // Anything else that the tool pins on a thread, such as a stack overflow, is an error too.
    let of_a_thread = record.iter().any(|line| line.starts_with("by thread"));
    let kind = kind(record[0]).filter(|_| !is_misaligned).or(of_a_thread.then_some(FindingKind::Crash))?;
    let mut access = Access::default();
    let mut heading = record[0].trim_start_matches("Error: ").trim_start_matches("Warning: ").to_owned();
    let target =
        record.iter().find_map(|line| address(line)).and_then(|address| nearest(job, addresses, address));
    if let Some((buffer, offset)) = target {
        let buffer = &job.buffers[buffer];
        let (index, count) = (guard::element_at(buffer, offset), buffer.layout.count());
        heading +=
            &format!(": `{}` at index {index} (byte offset {offset}); it has {count} elements", buffer.name);
        access = guard::access(buffer, index);
    }
    access.invocation = record.iter().find_map(|line| invocation(line, job));
    // The tool's own words on the nearest allocation, and raw addresses, add nothing to a buffer's name.
    let says_more =
        |line: &&&str| target.is_none() || is_misaligned || !line.contains(" 0x") || location(line).is_some();
    let details =
        record[1..].iter().filter(says_more).filter(|line| !line.starts_with("Saved host backtrace"));
    let message = [heading].into_iter().chain(details.map(|line| format!("  {line}"))).join("\n");
    Some(Fault {
        buffer: access.variable.clone(),
        location: record
            .iter()
            .filter_map(|line| location(line))
            .min_by_key(|place| Path::new(&place.file).is_absolute()),
        access: Some(Box::new(access)),
        ..Fault::new(kind, message)
    })
}

/// Reads `Address 0x7f00 is out of bounds`, where versions differ in the first words.
fn address(line: &str) -> Option<u64> {
    let rest =
        ["Address 0x", "Access at 0x", "Access to 0x"].iter().find_map(|start| line.strip_prefix(start))?;
    u64::from_str_radix(rest.split_whitespace().next()?, 16).ok()
}

/// The buffer nearest to `address`, and the offset from its start.
fn nearest(job: &Job, addresses: &[u64], address: u64) -> Option<(usize, i64)> {
    let distances = addresses.iter().zip(&job.buffers).map(|(&start, buffer)| {
        start
            .saturating_sub(address)
            .max((address.saturating_add(1)).saturating_sub(start + buffer.layout.byte_len() as u64))
    });
    let (buffer, _) = distances
        .enumerate()
        .filter(|(_, distance)| *distance <= NEAR_BYTES)
        .min_by_key(|(_, distance)| *distance)?;
    Some((buffer, address.wrapping_sub(addresses[buffer]) as i64))
}

/// Reads `by thread (1,0,0) in block (2,0,0)`. The report does not say which launch it means, so the
/// global id is known only where all have the same block.
fn invocation(line: &str, job: &Job) -> Option<[u32; 3]> {
    let numbers =
        line.strip_prefix("by thread")?.split(|c: char| !c.is_ascii_digit()).flat_map(str::parse::<u32>);
    let ids: [u32; 6] = numbers.collect_array()?;
    let block = launches(job).iter().map(|launch| launch.block).all_equal_value().ok()?;
    Some(std::array::from_fn(|axis| ids[3 + axis].saturating_mul(block[axis]).saturating_add(ids[axis])))
}

/// Reads `at kernel(int *)+0x70 in cases/a.cu:12`, which may go on with `:name` or ` [4 hazards]`.
fn location(line: &str) -> Option<Location> {
    let place = line.split_once("0x")?.1.split_once(" in ")?.1;
    place.match_indices(':').find_map(|(at, _)| {
        let line = place[at + 1..].split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?;
        Some(Location { file: place[..at].to_owned(), line, column: 1 })
    })
}

#[cfg(all(test, unix))]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::array::{Contents, Dtype, Layout};
    use crate::case::{Program, Role};
    use crate::runner::{JobBuffer, Mode};

    /// Records in the forms of CUDA 13.0's tool.
    const LOG: &str = "========= COMPUTE-SANITIZER
========= Invalid __global__ read of size 4 bytes
=========     at k(const int *, int *, int)+0x160 in /project/cases/k.cu:12
=========     by thread (99,0,0) in block (0,0,0)
=========     Access to 0x7f3e90a00198 is out of bounds
=========     and is 9 bytes after the nearest allocation at 0x7f3e90a00000 of size 400 bytes
=========
========= Invalid __global__ read of size 4 bytes
=========     at k(const int *, int *, int)+0x160 in /project/cases/k.cu:12
=========     by thread (100,0,0) in block (0,0,0)
=========     Access to 0x7f3e90a0019c is out of bounds
=========
========= Uninitialized __global__ memory read of size 4 bytes
=========     at k(const int *, int *, int)+0xa0 in /project/cases/k.cu:17
=========     by thread (5,0,0) in block (0,0,0)
=========     Address 0x7f3e90a00214
=========
========= Error: Race reported between Write access at k(const int *, int *, int)+0xa0 in /project/cases/k.cu:24
=========     and Read access at k(const int *, int *, int)+0xc0 in /project/cases/k.cu:25 [12 hazards]
=========
========= ERROR SUMMARY: 10 errors
";

    #[test]
    fn each_error_is_traced_to_its_line_and_buffer_once() {
        let buffer = |name: &str| JobBuffer {
            name: name.into(),
            layout: Layout::new(Dtype::I32, vec![100]).unwrap(),
            role: Role::Scratch,
            initial: Contents::Repeated(vec![0]),
            poisoned: true,
            golden: None,
        };
        let (buffers, program) = (vec![buffer("x"), buffer("y")], Program::Cuda(Vec::new()));
        let job = Job { buffers, program, timeout: Duration::ZERO, mode: Mode::default() };
        let found = faults(LOG, &job, &[0x7f3e90a00000, 0x7f3e90a00200], Path::new("/project"));
        let summary = found.iter().map(|fault| {
            let (place, access) = (fault.location.as_ref().unwrap(), fault.access.as_ref().unwrap());
            assert_eq!(Path::new(&place.file), Path::new("cases/k.cu"));
            (fault.kind, place.line, fault.buffer.as_deref(), access.index)
        });
        let expected = [
            (FindingKind::OutOfBounds, 12, Some("x"), Some(102)),
            (FindingKind::Uninitialized, 17, Some("y"), Some(5)),
            (FindingKind::Race, 24, None, None),
        ];
        assert_eq!(summary.collect_vec(), expected);
    }

    #[test]
    fn only_a_whole_report_with_no_errors_is_clean() {
        assert!(is_clean("========= RACECHECK SUMMARY: 0 hazards displayed (0 errors, 0 warnings)"));
        assert!(!is_clean(LOG) && !is_clean("========= COMPUTE-SANITIZER") && refusal(LOG).is_none());
        assert!(refusal("========= Error: Device not supported. Please refer to the manual").is_some());
    }
}
