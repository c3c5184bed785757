//! Recording goldens with `bless`.

use std::fs::File;

use crate::support::{Run, Sandbox};

const KERNEL: &str = "cases/double.wgsl";
const GOLDEN: &str = "golden/double/n=100/y.golden.bin";

fn recorded() -> Sandbox {
    let sandbox = Sandbox::with_example();
    sandbox.edit("cases/double.toml", "\"2 * x\"", "{ recorded = true }").run("gen").exits(0);
    sandbox
}

fn answering(sandbox: &Sandbox, answer: &str) -> Run {
    sandbox.write("answer", answer);
    Run::of(sandbox.command("bless").stdin(File::open(sandbox.path("answer")).unwrap()))
}

#[test]
fn bless_shows_the_change_and_asks() {
    let sandbox = recorded();
    sandbox.run("check").exits(2).says("goldbin bless");
    sandbox.run("bless").exits(1).says("new: double/n=100").says("--yes");
    assert!(!sandbox.path(GOLDEN).exists());
    answering(&sandbox, "y\n").exits(0);
    let doubled: Vec<f32> =
        sandbox.values::<f32>("golden/double/n=100/x.bin").iter().map(|x| 2.0 * x).collect();
    assert_eq!(sandbox.values::<f32>(GOLDEN), doubled);
    let (run, results) = sandbox.check("");
    run.exits(0);
    assert!(
        sandbox.text("golden/double/n=100/manifest.toml").contains(results[0]["device"].as_str().unwrap())
    );
    sandbox.run("bless").exits(0).says("no recorded golden would change");

    sandbox.edit(KERNEL, "* 2.0", "* 3.0").run("check").exits(1);
    answering(&sandbox, "n\n").exits(1).says("changed: double/n=100");
    assert_eq!(sandbox.values::<f32>(GOLDEN), doubled);
    sandbox.run("bless --yes").exits(0);
    sandbox.run("check").exits(0);
}

#[test]
fn bless_refuses_unwritten_and_weak_output() {
    let sandbox = recorded();
    sandbox.edit(KERNEL, "id.x < arrayLength(&y)", "id.x < min(99u, arrayLength(&y))");
    sandbox.run("bless --yes").exits(1).says("never written");
    sandbox.edit(KERNEL, "99u", "100u").edit(
        "cases/double.toml",
        "golden =",
        "tolerance = { atol = 9 }\ngolden =",
    );
    sandbox.run("bless --yes").exits(1).says("weak");
    assert!(!sandbox.path(GOLDEN).exists());
}

#[cfg(unix)]
#[test]
fn bless_refuses_output_that_differs_between_runs() {
    let sandbox = Sandbox::new();
    let case = "buffers.y = { dtype = 'u8', shape = [2], golden.recorded = true }\nexec.command = ['sh', '{case_dir}/run.sh']";
    sandbox
        .write("cases/c.toml", case)
        .write("cases/run.sh", "echo >> \"$0.runs\"; echo $(($(wc -l < \"$0.runs\") % 10)) > y.out.bin");
    sandbox.run("gen").exits(0);
    sandbox.run("bless --yes").exits(1).says("flaky");
    assert!(!sandbox.path("golden/c/default/y.golden.bin").exists());
}

#[test]
fn only_bless_deletes_a_recorded_golden() {
    let sandbox = recorded();
    sandbox.run("bless --yes").exits(0);
    sandbox.edit("cases/double.toml", "[1, 100]", "[1]").run("gen --prune --force");
    sandbox.run("bless --prune").exits(1);
    assert!(sandbox.path(GOLDEN).exists());
    sandbox.run("bless --prune --yes").exits(0);
    assert!(!sandbox.path(GOLDEN).exists());
    sandbox.run("check").exits(0);
}

#[test]
fn an_in_place_buffer_is_weak_only_if_the_recording_leaves_it_alone() {
    let sandbox = recorded();
    sandbox.edit("cases/double.toml", "golden =", "init = 'uniform(5, 6)'\ngolden =").run("gen").exits(0);
    sandbox.edit(KERNEL, "y[id.x] = x[id.x] * 2.0", "y[id.x] += x[id.x] * 0.0");
    sandbox.run("bless --yes").exits(1).says("does nothing would pass");
    sandbox.edit(KERNEL, "* 0.0", "* 2.0").run("bless --yes").exits(0);
    sandbox.run("check").exits(0);
}

#[test]
fn a_recording_whose_manifest_is_gone_is_neither_missing_nor_new() {
    let sandbox = recorded();
    sandbox.run("bless --yes").exits(0);
    std::fs::remove_file(sandbox.path("golden/double/n=100/manifest.toml")).unwrap();
    sandbox.run("check").exits(2).says("restore the manifest from git");
    for (command, code) in [("gen", 0), ("check", 2)] {
        sandbox
            .run(command)
            .exits(code)
            .says("restore the manifest from git")
            .never_says("not been recorded");
    }
    sandbox.edit(KERNEL, "* 2.0", "* 3.0");
    sandbox.run("bless n=100").exits(1).says("changed: double/n=100").says("elements").says("from git");
    sandbox.edit(KERNEL, "* 3.0", "* 2.0").run("bless --yes").exits(0).says("unchanged: double/n=100");
    sandbox.run("check").exits(0);
}
