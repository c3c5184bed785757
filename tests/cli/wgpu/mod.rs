//! The wgpu runner and its worker process.

mod binding;
mod languages;
mod limits;
mod loop_cap;
mod padding;
mod parameters;
mod translation;
mod worker;

use serde_json::Value;

use crate::support::{Run, Sandbox, kinds};

/// A project with `cases/k.toml`, whose step runs `cases/k.wgsl` with the keys in `step`.
fn project(case: &str, step: &str, kernel: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("cases/k.toml", format!("{case}\n[wgpu]\nkernel = 'k.wgsl'\n{step}\n"));
    sandbox.write("cases/k.wgsl", kernel);
    sandbox
}

/// A kernel of one invocation a group, whose `body` knows its index as `i`. Each of `variables` gets a binding.
fn kernel(preamble: &str, variables: &[&str], body: &str) -> String {
    let declare = |(index, variable)| format!("@group(0) @binding({index}) var{variable};\n");
    let variables: String = variables.iter().enumerate().map(declare).collect();
    format!(
        "{preamble}\n{variables}@compute @workgroup_size(1)\n\
         fn main(@builtin(global_invocation_id) id: vec3u) {{\nlet i = id.x;\n{body}\n}}\n"
    )
}

/// Each result's status, or the kinds of its findings if it has any.
fn verdicts(results: &[Value]) -> Vec<String> {
    let verdict = |result: &Value| match kinds(result) {
        kinds if kinds.is_empty() => result["status"].as_str().unwrap().to_owned(),
        kinds => kinds.join("+"),
    };
    results.iter().map(verdict).collect()
}

#[track_caller]
fn expect(sandbox: &Sandbox, arguments: &str, expected: &[&str]) -> Run {
    let (run, results) = sandbox.check(arguments);
    assert_eq!(verdicts(&results), expected, "{}", run.output());
    run
}

fn devices() -> Vec<Value> {
    serde_json::from_str(&Sandbox::new().run("devices --json").exits(0).stdout).unwrap()
}

#[test]
fn devices_are_listed_and_each_can_be_chosen() {
    let sandbox = Sandbox::with_example();
    let listed = sandbox.run("devices");
    listed.exits(0).says("wgpu *");
    for device in devices().iter().filter(|device| device["backend"] != "cuda") {
        let backend = device["backend"].as_str().unwrap();
        listed.says(device["name"].as_str().unwrap());
        expect(&sandbox, &format!("--device {}", backend.to_uppercase()), &["pass", "pass"]);
    }
    sandbox.run("check --device abacus").exits(2).says("no device matches `abacus`");
}

#[test]
fn a_machine_without_devices_gives_no_verdict() {
    let sandbox = Sandbox::with_example();
    sandbox.run("gen").exits(0);
    Run::of(sandbox.command("check").env("WGPU_BACKEND", "webgpu")).exits(2).says("mesa-vulkan-drivers");
}

#[test]
fn an_opengl_too_old_for_compute_shaders_is_no_device() {
    let old = [("MESA_GL_VERSION_OVERRIDE", "3.3"), ("MESA_GLSL_VERSION_OVERRIDE", "330")];
    Run::of(Sandbox::new().command("devices --json").envs(old)).exits(0).never_says("3.3 (Core");
}

#[test]
fn timing_leaves_the_verdict_to_one_fresh_run() {
    let case = "[buffers.y]\ndtype = 'u32'\nshape = [4096]\ninit = 'arange(4096)'\ngolden = 'y + 3'";
    let kernel = kernel("", &["<storage, read_write> y: array<u32>"], "y[i] += 1;");
    let bounds = "threads = 4096\nrepeat = 3\nbounds = [{ metric = 'ms', max = 60000 }, { metric = 'registers', max = 1 }]";
    let sandbox = project(case, bounds, &kernel);
    expect(&sandbox, "--time", &["pass"]).says("cannot read counters");
    sandbox.edit("cases/k.toml", "max = 60000", "max = 1e-9");
    expect(&sandbox, "--time", &["bound"]);
}
