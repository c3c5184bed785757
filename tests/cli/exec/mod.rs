//! The `[exec]` runner, with shell scripts and C++ programs as the host programs.
#![cfg(unix)]

mod files;
mod processes;

use std::fs;
use std::process::Command;

use serde_json::Value;

use crate::support::{Run, Sandbox, kinds, repository};

const BUFFERS: &str = r#"
[buffers.x]
dtype = "u8"
shape = [4]
init = [97, 98, 99, 100]

[buffers.y]
dtype = "u8"
shape = [4]
golden = "x - 32"
"#;

/// Turns `abcd` into `ABCD`, as the case expects.
const RIGHT: &str = "tr a-z A-Z <x.bin >y.out.bin";

/// A project whose one case runs `script`, with `keys` added to its step.
fn project(script: &str, keys: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let case = format!("{BUFFERS}\n[exec]\ncommand = [\"sh\", \"{{case_dir}}/run.sh\"]\n{keys}\n");
    sandbox.write("cases/upper.toml", case).write("cases/run.sh", script);
    sandbox
}

fn check(script: &str, keys: &str) -> (Run, Value) {
    let (run, mut results) = project(script, keys).check("");
    (run, results.remove(0))
}

fn compile(sandbox: &Sandbox, source: &str, program: &str, flags: &[&str]) {
    fs::create_dir_all(sandbox.path("build")).unwrap();
    let mut compiler = Command::new("c++");
    compiler
        .arg("-std=c++17")
        .arg(repository().join(source))
        .args(flags)
        .arg("-o")
        .arg(sandbox.path(program));
    Run::of(&mut compiler).exits(0);
}

#[test]
fn the_example_passes() {
    let sandbox = Sandbox::new();
    let case = fs::read(repository().join("examples/host-program/cases/row_sum.toml")).unwrap();
    sandbox.write("cases/row_sum.toml", case);
    sandbox.check("").0.exits(2).says("cannot start `../build/row_sum`").says("build it first");
    compile(&sandbox, "examples/host-program/cases/row_sum.cpp", "build/row_sum", &[]);
    let (run, results) = sandbox.check("");
    run.exits(0);
    assert_eq!(results.iter().filter(|result| result["status"] == "pass").count(), 4);
    assert_eq!(fs::read_dir(sandbox.path(".goldbin/exec")).unwrap().count(), 0);
}

#[test]
fn a_gtest_binary_runs_unchanged_and_an_empty_filter_does_not_pass() {
    let sandbox = Sandbox::new();
    compile(
        &sandbox,
        "tests/cli/exec/double_test.cpp",
        "build/test",
        &["-lgtest_main", "-lgtest", "-pthread"],
    );
    let case = r#"
        [variants]
        right = { test = "case_8", factor = 2 }
        wrong = { test = "case_8", factor = 3 }
        renamed = { test = "case_9", factor = 2 }

        [buffers]
        x = { dtype = "i32", shape = [8], init = "integers(1, 100)" }
        y = { dtype = "i32", shape = [8], golden = "2 * x" }

        [exec]
        command = ["../build/test", "--gtest_filter=DoubleTest.{test}"]
        cwd = "bin"
        env = { FACTOR = "{factor}" }
        inputs = { x = "DoubleTest.{test}/input1.bin" }
        outputs = { y = "DoubleTest.{test}/output.bin" }
        goldens = { y = "DoubleTest.{test}/golden.bin" }
    "#;
    let (run, results) = sandbox.write("cases/double.toml", case).check("");
    run.exits(1).says("[  FAILED  ] DoubleTest.case_8");
    let found: Vec<_> = results.iter().map(kinds).collect();
    assert_eq!(found, [vec![], vec!["crash", "mismatch"], vec!["bad_output"]]);
}

#[test]
fn a_nonzero_exit_fails_even_with_the_right_output() {
    let (run, result) = check(&format!("{RIGHT}; echo out of luck >&2; exit 3"), "");
    run.exits(1).says("exit status: 3").says("out of luck");
    assert_eq!(kinds(&result), ["crash"]);
}

#[test]
fn arguments_reach_the_program_as_they_are_written() {
    let sandbox = project(&format!("[ \"$1\" = '$HOME; *' ] && {RIGHT}"), "");
    sandbox.edit("cases/upper.toml", "run.sh\"", "run.sh\", \"$HOME; *\"").check("").0.exits(0);
}

#[test]
fn later_steps_see_what_earlier_ones_wrote() {
    let steps = r#"
        [buffers.half]
        dtype = "u8"
        shape = [4]
        scratch = true

        [[exec]]
        command = ["sh", "-c", "tr ab AB <x.bin >h; printf '#!/bin/sh\ntr cd CD <half.bin >y.out.bin' >p; chmod +x p"]
        outputs = { half = "h" }

        [[exec]]
        command = ["./p"]
    "#;
    let sandbox = Sandbox::new();
    sandbox.write("cases/upper.toml", format!("{BUFFERS}{steps}")).check("").0.exits(0);
    // The answer must come from the step that owes it.
    sandbox.edit("cases/upper.toml", "chmod +x p", "printf ABCD >y.out.bin").edit(
        "cases/upper.toml",
        "./p",
        "true",
    );
    assert_eq!(kinds(&sandbox.check("").1[0]), ["bad_output"]);
    sandbox.edit("cases/upper.toml", "tr ab", "exit 1; tr ab").check("").0.exits(1).says("(step 1) failed");
}

#[test]
fn it_says_what_it_cannot_measure() {
    let (run, results) = project(RIGHT, "").check("--time --sanitize --no-skip");
    run.exits(0);
    let notes = results[0]["notes"].to_string();
    assert!(notes.contains("not timed") && notes.contains("not sanitized"), "{notes}");
}

#[test]
fn a_program_that_cannot_start_is_explained() {
    for (program, help) in
        [("run.sh", "write `./run.sh`"), ("./run.sh", "executable"), ("no-such-tool", "PATH")]
    {
        let sandbox = project(RIGHT, "");
        sandbox.edit("cases/upper.toml", "\"sh\"", &format!("\"{program}\"")).check("").0.exits(2).says(help);
    }
}

#[test]
fn a_records_tolerance_spares_its_integer_fields_in_cases_and_in_diff() {
    let sandbox = Sandbox::new();
    let case = "exec.command = ['cp', '{case_dir}/p.bin', 'p.out.bin']
        [buffers.p]
        shape = [1]
        tolerance = { rtol = 1e-3 }
        fields.value = { dtype = 'f32', golden = 1 }
        fields.index = { dtype = 'i32', golden = 5000 }";
    sandbox.write("cases/c.toml", case);
    let gives = |value: f32, index: i32| {
        sandbox.write("cases/p.bin", [value.to_le_bytes(), index.to_le_bytes()].concat()).check("").0
    };
    gives(1.0001, 5000).exits(0);
    gives(1.0001, 5003).exits(1).says("index");
    let diff = "diff .goldbin/failed/c/default/p.exec.npy golden/c/default/p.golden.bin --rtol 1e-3";
    sandbox.run(diff).exits(1).says("index").never_says("p.value");
    sandbox.edit("cases/c.toml", "5000", "5000, tolerance = { atol = 3 }").check("").0.exits(0);
}
