//! A hang or a crash costs one variant, and no worker outlives its parent.

use super::{expect, kernel, project};
use crate::support::Sandbox;

/// Variants with a large `rounds` take hours on a CPU, in loops that are within llvmpipe's cap.
fn slow(timeout: u32, groups: u32) -> Sandbox {
    let case = format!(
        "timeout = {timeout}\n[params]\nrounds = [1, 60000, 2]\n\
         [buffers.y]\ndtype = 'u32'\nshape = [2]\ngolden = [7, 8]\n[buffers.sink]\ndtype = 'u32'\nshape = [1]\nscratch = true"
    );
    let variables = [
        "<storage, read_write> y: array<u32>",
        "<storage, read_write> sink: atomic<u32>",
        "<uniform> rounds: u32",
    ];
    let body = "if i < 2 { y[i] = i + 7; } for (var k = 0u; k < rounds; k++) { atomicAdd(&sink, i ^ k); }";
    let kernel = kernel("", &variables, body).replace("size(1)", "size(256)");
    project(&case, &format!("groups = {groups}"), &kernel)
}

#[test]
fn a_hang_fails_its_variant_alone_whether_or_not_it_shares_a_submission() {
    for groups in [2048, 4096] {
        expect(&slow(4, groups), "--device cpu", &["pass", "timeout", "pass"]).exits(1).says("within 4 s");
    }
}

#[cfg(target_os = "linux")]
mod processes {
    use std::process::{Child, Command, Stdio};
    use std::time::{Duration, Instant};
    use std::{fs, thread};

    use super::super::verdicts;
    use super::*;
    use crate::support::Run;

    fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
        let started = Instant::now();
        loop {
            if let Some(value) = attempt() {
                return value;
            }
            assert!(started.elapsed() < Duration::from_secs(60), "gave up waiting for {what}");
            thread::sleep(Duration::from_millis(20));
        }
    }

    /// The fields of `/proc/PID/stat` from the state on.
    fn stat(pid: &str) -> Option<Vec<String>> {
        let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
        Some(stat.rsplit_once(')')?.1.split_whitespace().map(str::to_owned).collect())
    }

    /// Starts a check, and returns it with its worker's id once that is deep in the slow variant.
    fn hanging(sandbox: &Sandbox) -> (Child, String) {
        const TICKS: u64 = 150;
        sandbox.run("gen").exits(0);
        let mut command = sandbox.command("check --device cpu --json report.json");
        let check = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let worker = eventually("a busy worker", || {
            let mut pids = fs::read_dir("/proc")
                .unwrap()
                .flatten()
                .filter_map(|entry| entry.file_name().into_string().ok());
            pids.find(|pid| {
                stat(pid).is_some_and(|stat| {
                    stat[1] == check.id().to_string() && stat[11].parse::<u64>().unwrap() > TICKS
                })
            })
        });
        (check, worker)
    }

    fn signal(name: &str, pid: &str) {
        assert!(Command::new("sh").args(["-c", "kill -s $0 $1", name, pid]).status().unwrap().success());
    }

    #[test]
    fn a_driver_crash_fails_its_variant_alone() {
        let sandbox = slow(600, 4096);
        let (check, worker) = hanging(&sandbox);
        signal("ABRT", &worker);
        assert_eq!(check.wait_with_output().unwrap().status.code(), Some(1));
        let report: serde_json::Value = serde_json::from_slice(&sandbox.read("report.json")).unwrap();
        assert_eq!(verdicts(report["results"].as_array().unwrap()), ["pass", "crash", "pass"]);
        assert!(report.to_string().contains("SIGABRT"), "{report}");
    }

    #[test]
    fn a_hanging_worker_ends_with_its_parent() {
        for name in ["KILL", "INT"] {
            let sandbox = slow(600, 4096);
            let (mut check, worker) = hanging(&sandbox);
            signal(name, &check.id().to_string());
            check.wait().unwrap();
            eventually("the worker to end", || stat(&worker).is_none_or(|stat| stat[0] == "Z").then_some(()));
        }
    }

    #[test]
    fn what_drivers_print_reaches_neither_the_protocol_nor_the_terminal() {
        let sandbox = Sandbox::with_example();
        sandbox.run("gen").exits(0);
        let chatty = [("VK_LOADER_DEBUG", "all"), ("LP_DEBUG", "cs,tgsi"), ("GALLIUM_PRINT_OPTIONS", "1")];
        let run = Run::of(sandbox.command("check").envs(chatty));
        run.exits(0).never_says("DRIVER").never_says("GALLIUM");
    }
}
