//! Recorded goldens cannot be made again, so `gen` never loses one.

use std::fs;

use super::*;

const FORMULA: &str = "\"2 * x\"";
const RECORDED: &str = "{ recorded = true }";

fn blessed(sizes: &str) -> Sandbox {
    let sandbox = Sandbox::with_example();
    sandbox.edit(CASE, FORMULA, RECORDED).edit(CASE, "[1, 100]", sizes);
    sandbox.run("gen").exits(0).says("has not been recorded yet").says("goldbin bless");
    sandbox.run("check").exits(2).says("goldbin bless");
    sandbox.run("bless --yes").exits(0);
    sandbox.run("check").exits(0);
    sandbox
}

#[test]
fn force_and_prune_keep_it() {
    let sandbox = blessed("[1, 100]");
    let recording = sandbox.read(Y);
    assert!(sandbox.text(MANIFEST).contains("recorded_on = "));
    sandbox.run("gen --force --prune").exits(0);
    sandbox.run("check").exits(0);

    sandbox.edit(CASE, "[1, 100]", "[1, 2]").run("gen --prune").exits(0).says("goldbin bless --prune");
    assert!(!sandbox.path(X).exists());
    sandbox.run("gen --locked").exits(1).says("recorded orphan");
    sandbox.edit(CASE, "[1, 2]", "[100]").run("gen").exits(0);
    sandbox.run("check").exits(0);
    assert_eq!(sandbox.read(Y), recording);
}

#[test]
fn a_formula_takes_its_place_only_after_bless_deleted_it() {
    let sandbox = blessed("[1, 100]");
    let before = contents(&sandbox);
    sandbox.edit(CASE, RECORDED, FORMULA).run("gen --force --prune").exits(2).says("goldbin bless --prune");
    assert_eq!(contents(&sandbox), before);
    sandbox.run("bless --prune --yes").exits(0);
    sandbox.run("gen").exits(0);
    assert_eq!(contents(&sandbox), contents(&generated_example()));
}

#[test]
fn a_generated_golden_never_counts_as_recorded() {
    let sandbox = generated_example();
    sandbox.edit(CASE, FORMULA, RECORDED).run("gen").exits(0);
    sandbox.run("check").exits(2).says("has not been recorded yet");
}

#[test]
fn it_goes_stale_with_the_bytes_of_its_inputs() {
    let sandbox = blessed("[1, 100]");
    sandbox.edit(CASE, "uniform(1, 2)", "1 * uniform(1, 2)").check("").0.exits(0);
    sandbox.edit(CASE, "1 * uniform", "2 * uniform").run("gen").exits(0).says("goldbin bless");
    sandbox.run("check").exits(2).says("since it was recorded, buffer `x` changed");
    sandbox.edit(CASE, "2 * uniform", "uniform").check("").0.exits(0);
}

#[test]
fn damage_to_it_or_its_manifest_is_reported_and_not_papered_over() {
    let sandbox = blessed("[1, 100]");
    flip_a_bit(&sandbox, Y);
    for arguments in ["check", "gen", "gen --force"] {
        sandbox.run(arguments).exits(2).says("y.golden.bin is damaged").says("restore it from git");
    }
    flip_a_bit(&sandbox, Y);
    let conflict = format!("<<<<<<< ours\n{}", sandbox.text(MANIFEST));
    sandbox.write(MANIFEST, &conflict).run("gen").exits(2).says("pins a recorded golden");
    assert_eq!(sandbox.text(MANIFEST), conflict);
}

#[test]
fn git_never_ignores_it() {
    let sandbox = blessed("[20000]");
    sandbox.write(".gitignore", "*.bin\n");
    commit_all(&sandbox);
    assert_eq!(git(&sandbox, "ls-files *.bin"), "golden/double/n=20000/y.golden.bin\n");
    let clone = clone_of(&sandbox, "");
    clone.run("gen --locked").exits(0);
    clone.run("check").exits(0);
}

/// Lays out what a kill leaves between each two of the renames that replace a recording.
#[test]
fn an_interrupted_bless_leaves_the_old_or_the_new_recording() {
    let sandbox = blessed("[100]");
    let old = (sandbox.read(MANIFEST), sandbox.read(Y));
    sandbox.edit("cases/double.wgsl", "2.0", "3.0").run("bless --yes").exits(0);
    let new = (sandbox.read(MANIFEST), sandbox.read(Y));
    let waiting = "golden/double/n=100/y.golden.new.bin";
    for ((manifest, golden), verdict) in [(&old, 1), (&new, 0)] {
        sandbox.write(MANIFEST, manifest).write(Y, &old.1).write(waiting, &new.1);
        sandbox.run("check").exits(2).says("was interrupted");
        sandbox.run("gen").exits(0);
        assert_eq!(sandbox.read(Y), *golden);
        assert!(!fs::exists(sandbox.path(waiting)).unwrap());
        sandbox.run("check").exits(verdict);
    }
}
