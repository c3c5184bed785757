//! A kill, a full disk or a second run never leaves a store that passes wrongly or that `gen` cannot mend.

use std::process::{Child, Stdio};
use std::time::Instant;

use super::*;

/// Small and large variants of the example, whose golden is `factor * x`.
fn with_factor(sandbox: &Sandbox, factor: u32) -> &Sandbox {
    let sizes = itertools::join((1..30).chain([70_000, 90_000]), ", ");
    let case =
        crate::support::DOUBLE_CASE.replace("1, 100", &sizes).replace("2 * x", &format!("{factor} * x"));
    sandbox.write(CASE, format!("seed = {factor}\n{case}"))
}

fn undisturbed(factor: u32) -> BTreeMap<String, Vec<u8>> {
    let sandbox = Sandbox::with_example();
    with_factor(&sandbox, factor).run("gen").exits(0);
    contents(&sandbox)
}

fn start(sandbox: &Sandbox, arguments: &str) -> Child {
    sandbox.command(arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

/// The kernel doubles, so each variant passes under a factor of 2 and fails under any other, or has no verdict.
/// Returns how many have none.
fn assert_no_wrong_verdict(sandbox: &Sandbox, factor: u32) -> usize {
    with_factor(sandbox, factor).run("check --json report.json");
    let report: serde_json::Value = serde_json::from_slice(&sandbox.read("report.json")).unwrap();
    let statuses: Vec<_> =
        report["results"].as_array().unwrap().iter().map(|result| &result["status"]).collect();
    let right = if factor == 2 { "pass" } else { "fail" };
    assert!(
        statuses.len() == 31 && statuses.iter().all(|&status| status == right || status == "error"),
        "{report}"
    );
    statuses.iter().filter(|&&status| status == "error").count()
}

#[test]
fn a_kill_at_any_moment_is_harmless() {
    const MOMENTS: u32 = 10;
    let (old, new) = (undisturbed(2), undisturbed(3));
    let sandbox = Sandbox::with_example();
    let began = Instant::now();
    with_factor(&sandbox, 2).run("gen").exits(0);
    let duration = began.elapsed();
    for moment in 0..MOMENTS {
        let mut child = start(with_factor(&sandbox, 3), "gen");
        std::thread::sleep(duration * moment / MOMENTS);
        child.kill().unwrap();
        child.wait().unwrap();
        // The user may go on with the edit, or take it back.
        let (factor, expected) = if moment % 2 == 0 { (3, &new) } else { (2, &old) };
        assert_no_wrong_verdict(&sandbox, factor);
        sandbox.run("gen").exits(0);
        assert!(contents(&sandbox) == *expected, "after a kill at moment {moment}");
        with_factor(&sandbox, 2).run("gen").exits(0);
    }
}

#[test]
fn new_files_under_an_old_manifest_are_refused_and_mended() {
    let sandbox = Sandbox::with_example();
    let (old, new) = (undisturbed(2), undisturbed(3));
    for factor in [2, 3] {
        for (name, bytes) in &new {
            sandbox.write(&format!("golden/{name}"), if name.ends_with(".bin") { bytes } else { &old[name] });
        }
        assert_eq!(assert_no_wrong_verdict(&sandbox, factor), 31);
        sandbox.run("gen").exits(0);
        assert!(contents(&sandbox) == *if factor == 2 { &old } else { &new });
    }
}

/// A limit on the size of files makes writes fail part of the way, as a full disk does, and needs no rights.
#[cfg(unix)]
#[test]
fn a_full_disk_keeps_the_old_files() {
    let sandbox = Sandbox::with_example();
    with_factor(&sandbox, 2).run("gen").exits(0);
    let large = "double/n=70000/x.bin";
    for blocks in [0, 1, 100] {
        let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" gen");
        let run =
            Run::of(isolated(with_factor(&sandbox, 3), "sh").args(["-c", &script, crate::support::GOLDBIN]));
        run.exits(2).says("File too large");
        assert!(contents(&sandbox).keys().eq(undisturbed(2).keys()));
        assert!(contents(&sandbox)[large] == undisturbed(2)[large]);
        assert!(assert_no_wrong_verdict(&sandbox, 3) >= 2);
    }
    sandbox.run("gen").exits(0);
    assert!(contents(&sandbox) == undisturbed(3));
}

#[test]
fn runs_at_once_agree() {
    let sandbox = Sandbox::with_example();
    for (factor, runs) in [
        (2, ["gen", "gen --force", "gen --prune"]),
        (3, ["gen --shard 1/2", "gen --shard 2/2", "gen --shard 1/3"]),
    ] {
        with_factor(&sandbox, factor);
        for mut child in runs.map(|arguments| start(&sandbox, arguments)) {
            assert!(child.wait().unwrap().success());
        }
        assert!(contents(&sandbox) == undisturbed(factor));
    }
}
