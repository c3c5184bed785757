//! Verdicts of `check`: what fails, what is expected to, and what gives no verdict.

use std::process::Command;

use serde_json::Value;

use crate::support::{Run, Sandbox, kinds, repository};

const CASE: &str = "cases/double.toml";
const KERNEL: &str = "cases/double.wgsl";
const GOLDEN: &str = "golden = \"2 * x\"";

fn example() -> Sandbox {
    let sandbox = Sandbox::with_example();
    sandbox.edit(CASE, "[1, 100]", "[100]");
    sandbox
}

fn add_to_step(sandbox: &Sandbox, keys: &str) {
    sandbox.write(CASE, format!("{}{keys}\n", sandbox.text(CASE)));
}

#[track_caller]
fn expect(sandbox: &Sandbox, arguments: &str, code: i32, status: &str, expected: &[&str]) -> Value {
    let (run, mut results) = sandbox.check(arguments);
    run.exits(code);
    let result = results.remove(0);
    assert_eq!(
        (result["status"].as_str().unwrap(), &kinds(&result)[..]),
        (status, expected),
        "{}",
        run.output()
    );
    result
}

#[test]
fn a_wrong_kernel_fails_with_its_output_saved_and_a_command_that_reruns_it_alone() {
    let sandbox = Sandbox::with_example();
    expect(&sandbox, "", 0, "pass", &[]);
    sandbox.edit(KERNEL, "* 2.0", "* 3.0");
    let result = expect(&sandbox, "", 1, "fail", &["mismatch"]);
    let saved = result["findings"][0]["saved"].as_str().unwrap();
    sandbox.run(&format!("diff {saved} golden/double/n=1/y.golden.bin")).exits(1);
    let rerun = result["rerun"].as_str().unwrap().strip_prefix("goldbin check").unwrap();
    assert_eq!(sandbox.check(rerun).1.len(), 1);
    sandbox.edit(KERNEL, "* 3.0", "* 2.0").run("check").exits(0);
    assert!(!sandbox.path(saved).exists());
}

#[test]
fn unwritten_elements_fail_even_where_the_golden_is_nan_or_zero() {
    for golden in ["nan", "0"] {
        let sandbox = example();
        sandbox.edit(CASE, GOLDEN, &format!("golden = 'where(arange(n) == 99, {golden}, 2 * x)'"));
        sandbox.edit(KERNEL, "id.x < arrayLength(&y)", "id.x < 99");
        assert_eq!(expect(&sandbox, "", 1, "fail", &["unwritten"])["findings"][0]["count"], 1);
    }
}

#[test]
fn skipped_elements_of_an_in_place_buffer_are_told_from_miscalculated_ones() {
    let sandbox = example();
    sandbox.edit(CASE, GOLDEN, &format!("init = 'uniform(5, 6)'\n{GOLDEN}"));
    sandbox.edit(KERNEL, "id.x < arrayLength(&y)", "id.x < 64");
    let finding = expect(&sandbox, "", 1, "fail", &["mismatch"])["findings"][0].take();
    assert_eq!([&finding["count"], &finding["unchanged"], &finding["unwritten"]], [36, 36, 0]);
    sandbox.run("check").says("are wrong and still hold their initial values");
    sandbox.edit(KERNEL, "* 2.0", "* 3.0");
    let finding = expect(&sandbox, "", 1, "fail", &["mismatch"])["findings"][0].take();
    assert_eq!([&finding["count"], &finding["unchanged"]], [100, 36]);
}

#[test]
fn a_changed_input_fails() {
    let sandbox = example();
    sandbox.edit(KERNEL, "read>", "read_write>").edit(KERNEL, "2.0;", "2.0; if id.x == 7 { x[7] = 0.0; }");
    assert_eq!(expect(&sandbox, "", 1, "fail", &["input_changed"])["findings"][0]["buffer"], "x");
}

#[test]
fn masks_and_tolerances_may_read_buffers_and_setup_arrays() {
    let sandbox = example();
    sandbox.edit(CASE, "[params]", "setup = 'even = arange(n) % 2 == 0'\n[params]");
    sandbox.edit(KERNEL, "* 2.0", "* (2.0 + 0.01 * f32(id.x % 2))");
    expect(&sandbox, "", 1, "fail", &["mismatch"]);
    sandbox.edit(CASE, GOLDEN, &format!("{GOLDEN}\nmask = 'even'"));
    expect(&sandbox, "", 0, "pass", &[]);
    sandbox.edit(CASE, "mask = 'even'", "tolerance = { atol = '0.02 * x' }");
    let used = expect(&sandbox, "", 0, "pass", &[])["tolerance_used"].as_f64().unwrap();
    assert!((used - 0.5).abs() < 0.01, "{used}");
}

#[test]
fn verify_stands_in_for_a_golden() {
    let sandbox = example();
    sandbox.edit(CASE, GOLDEN, "verify = 'actual.y == 2 * x'");
    expect(&sandbox, "", 0, "pass", &[]);
    sandbox.edit(KERNEL, "* 2.0", "* select(2.0, 3.0, id.x > 96)");
    assert_eq!(expect(&sandbox, "", 1, "fail", &["mismatch"])["findings"][0]["count"], 3);
}

#[test]
fn verify_may_read_scratch() {
    let sandbox = example();
    let scratch = "verify = 'actual.y == 2 * actual.copy'\n[buffers.copy]\ndtype = 'f32'\nshape = ['n']\nscratch = true";
    sandbox.edit(CASE, GOLDEN, scratch).edit(KERNEL, "2.0;", "2.0; copy[id.x] = x[id.x];");
    sandbox.edit(
        KERNEL,
        "@compute",
        "@group(0) @binding(2) var<storage, read_write> copy: array<f32>;\n@compute",
    );
    expect(&sandbox, "", 0, "pass", &[]);
    expect(sandbox.edit(KERNEL, "copy[id.x] = ", "copy[id.x] = -"), "", 1, "fail", &["mismatch"]);
}

#[test]
fn a_seed_may_be_swept_and_short_names_are_no_slips_for_each_other() {
    let sandbox = example();
    let case = sandbox.text(CASE);
    sandbox.write("cases/pinned.toml", format!("seed = 8\n{case}"));
    sandbox.write(CASE, format!("seed = 'trial + 7'\n{case}\n[variants.a]\nm = 3\ntrial = [0, 1]"));
    expect(&sandbox, "", 0, "pass", &[]);
    let [first, second] =
        [0, 1].map(|trial| sandbox.read(&format!("golden/double/a,n=100,trial={trial}/x.bin")));
    assert!(first != second && second == sandbox.read("golden/pinned/n=100/x.bin"));
    sandbox.edit(CASE, "+ 7", "- 1").run("gen").exits(2).says("a seed is an integer from 0");
}

#[test]
fn unwritten_elements_fail_even_where_verify_accepts_them() {
    let sandbox = example();
    sandbox.edit(CASE, GOLDEN, "verify = 'actual.y != 5'").edit(
        KERNEL,
        "id.x < arrayLength(&y)",
        "id.x < 99",
    );
    expect(&sandbox, "", 1, "fail", &["unwritten"]);
}

#[test]
fn a_verify_formula_that_breaks_blames_the_right_side() {
    let sandbox = example();
    sandbox.edit(CASE, GOLDEN, "verify = 'x[(actual.y * 1000).astype(int64)] > 0'");
    expect(&sandbox, "", 1, "fail", &["mismatch"]);
    sandbox.edit(CASE, "actual.y", "actual.z");
    expect(&sandbox, "", 2, "error", &["bad_case"]);
}

#[test]
fn weak_checks_fail_unless_allowed() {
    let sandbox = example();
    sandbox.edit(CASE, GOLDEN, &format!("{GOLDEN}\ntolerance = {{ atol = 10 }}"));
    expect(&sandbox, "", 1, "fail", &["weak"]);
    sandbox.edit(CASE, "tolerance", "allow_weak = 'n == 100'\ntolerance");
    expect(&sandbox, "", 0, "pass", &[]);
}

#[test]
fn a_case_that_an_idle_kernel_would_pass_is_weak() {
    for keys in [
        "init = '2 * x'\ngolden = '2 * x'",
        "init = '2 * x'\nverify = 'actual.y > 0'",
        "golden = '2 * x'\nmask = false",
    ] {
        let sandbox = example();
        sandbox.edit(CASE, GOLDEN, keys);
        expect(&sandbox, "", 1, "fail", &["weak"]);
    }
}

#[test]
fn skips_see_the_device_and_nothing_ran_is_no_pass() {
    let sandbox = example();
    add_to_step(
        &sandbox,
        "skip = [{ when = 'n < 5', reason = 'no' }, { when = \"device.name != ''\", reason = 'n is {n}' }]",
    );
    assert_eq!(expect(&sandbox, "", 2, "skip", &[])["reason"], "n is 100");
    expect(&sandbox, "--no-skip", 2, "error", &["skipped"]);
    expect(&sandbox, "--shard 1/1", 0, "skip", &[]);
    sandbox.run("merge report.json").exits(2).says("nothing ran");
}

#[test]
fn xfail_covers_one_kind_and_an_unexpected_pass_fails() {
    let sandbox = example();
    add_to_step(&sandbox, "xfail = { reason = 'known' }");
    expect(&sandbox, "", 1, "fail", &["unexpected_pass"]);
    sandbox.edit(KERNEL, "* 2.0", "* 3.0");
    expect(&sandbox, "", 0, "xfail", &["mismatch"]);
    sandbox.edit(KERNEL, "id.x < arrayLength(&y)", "id.x < 99");
    expect(&sandbox, "", 1, "fail", &["mismatch", "unwritten"]);
}

#[test]
fn bounds_on_time_are_checked_and_unreadable_counters_are_noted() {
    let sandbox = example();
    add_to_step(
        &sandbox,
        "bytes = '8 * n'\nbounds = [{ metric = 'ms', max = 1e5 }, { metric = 'lts__t_sectors.sum', min = 1 }]",
    );
    let result = expect(&sandbox, "", 0, "pass", &[]);
    assert!(result["timings"][0]["gb_per_second"].as_f64().unwrap() > 0.0);
    assert!(result["notes"].to_string().contains("lts__t_sectors.sum was not checked"));
    sandbox.edit(CASE, "max = 1e5", "min = 1e5");
    let result = expect(&sandbox, "", 1, "fail", &["bound"]);
    let shown = result["findings"][0]["message"].as_str().unwrap().split([' ', ',']).nth(2).unwrap();
    assert!(shown.parse::<f64>().is_ok() && shown.len() <= 10, "{shown}");
}

#[test]
fn a_failure_names_the_steps_that_never_ran() {
    let sandbox = example();
    sandbox
        .write("cases/idle.wgsl", "@compute @workgroup_size(1) fn main() {}")
        .edit(CASE, "[wgpu]", "[[wgpu]]");
    add_to_step(&sandbox, "repeat = 0\n[[wgpu]]\nkernel = 'idle.wgsl'\nthreads = 1");
    sandbox.check("").0.exits(2).says("step 1 did not run, as its `repeat` is 0");
}

#[test]
fn failed_reruns_only_the_last_failures() {
    let sandbox = Sandbox::with_example();
    sandbox.edit(KERNEL, "* 2.0", "* select(2.0, 3.0, id.x > 0)");
    expect(&sandbox, "", 1, "pass", &[]);
    sandbox.edit(KERNEL, "3.0", "2.0");
    let (run, results) = sandbox.check("--failed");
    run.exits(0);
    assert_eq!((results.len(), &results[0]["variant"]), (1, &"n=100".into()));
    sandbox.run("check --failed").exits(2).says("no variant failed");
}

#[test]
fn an_empty_shard_passes_but_an_empty_suite_or_a_missing_device_does_not() {
    let sandbox = example();
    sandbox.run("check --shard 2/2").exits(0);
    Sandbox::new().run("check --shard 2/2").exits(2);
    sandbox.run("check --runner exec").exits(2).says("[exec]");
    expect(&sandbox, "--device no-such-device", 2, "error", &["no_device"]);
}

#[test]
fn a_large_altered_golden_gives_no_verdict() {
    let sandbox = example();
    sandbox.edit(CASE, "[100]", "[2_200_000]").run("gen").exits(0);
    let path = "golden/double/n=2200000/y.golden.bin";
    let mut bytes = sandbox.read(path);
    // One step of the last bit is within the tolerance, so only the hash can tell.
    bytes[4000] ^= 1;
    sandbox.write(path, bytes).run("check").exits(2).says("goldbin gen");
}

#[test]
fn fuzz_finds_a_rare_input_and_its_seed_can_be_pinned() {
    let sandbox = Sandbox::with_example();
    sandbox.edit(KERNEL, "* 2.0", "* select(2.0, 0.0, x[id.x] > 1.999)");
    sandbox.run("check --fuzz 200 --seed 1 --json fuzz.json").exits(1);
    assert!(!sandbox.path("golden").exists());
    let report: Value = serde_json::from_slice(&sandbox.read("fuzz.json")).unwrap();
    let seed = report["results"][1]["seed"].as_u64().unwrap();
    sandbox.edit(CASE, "[params]", &format!("seed = {seed}\n[params]")).check("").0.exits(1);
    sandbox.edit(KERNEL, "0.0,", "2.0,").run("check --fuzz 5").exits(0).says("tried 5 seeds");
}

#[cfg(unix)]
#[test]
fn repeat_reports_runs_that_disagree() {
    let sandbox = Sandbox::new();
    let case = "buffers.y = { dtype = 'u8', shape = [2], golden = [48, 10] }\nexec.command = ['sh', '{case_dir}/run.sh']";
    let third_run_differs = "echo >> \"$0.runs\"; echo $(($(wc -l < \"$0.runs\") == 3)) > y.out.bin";
    sandbox.write("cases/c.toml", case).write("cases/run.sh", third_run_differs);
    expect(&sandbox, "--repeat 4", 1, "fail", &["flaky", "mismatch"]);
    expect(&sandbox, "--repeat 4", 0, "pass", &[]);
}

#[test]
fn the_harness_makes_each_variant_a_rust_test() {
    let sandbox = Sandbox::with_example();
    sandbox.edit(CASE, "[1, 100]", "[1, 2, 100]").edit(KERNEL, "* 2.0", "* select(2.0, 3.0, id.x > 0)");
    add_to_step(&sandbox, "skip = { when = 'n == 2', reason = 'not today' }");
    sandbox.run("gen").exits(0);
    let harness = |arguments: &[&str]| {
        let mut cargo = Command::new(env!("CARGO"));
        cargo
            .args(["run", "--quiet", "--example", "harness", "--manifest-path"])
            .arg(repository().join("Cargo.toml"));
        Run::of(cargo.arg("--").args(arguments).current_dir(sandbox.path("")))
    };
    harness(&[]).exits(101).says("1 passed; 1 failed; 1 ignored").says("mismatch");
    // These two calls are how nextest drives a harness.
    harness(&["--list", "--format", "terse"]).exits(0).says("double/n=100: test");
    harness(&["--exact", "double/n=1", "--nocapture"]).exits(0).says("1 passed");
}
