//! Orphans are reported, and `--prune` deletes nothing else.

use super::*;

#[test]
fn orphans_are_reported_fail_locked_and_go_with_prune() {
    let sandbox = Sandbox::with_example();
    let extra = buffer("extra", "init = 1");
    sandbox.edit(CASE, "[1, 100]", "[1, 100, 20000]").edit(CASE, "[wgpu]", &format!("{extra}[wgpu]"));
    sandbox.write("cases/deep/er/gone.toml", buffer("y", "golden = 1")).run("gen").exits(0);
    sandbox.edit(CASE, ", 20000", "").edit(CASE, &extra, "");
    std::fs::remove_dir_all(sandbox.path("cases/deep")).unwrap();

    let before = contents(&sandbox);
    sandbox
        .run("gen")
        .exits(0)
        .says("n=100/extra.bin is an orphan")
        .says("n=20000/x.bin")
        .says("gone/default");
    sandbox.run("gen --locked").exits(1).says("goldbin gen --prune");
    sandbox.run("gen --locked --shard 2/2").exits(1).says("n=20000");
    assert_eq!(contents(&sandbox), before);
    sandbox.run("gen --prune").exits(0).says("pruned golden/double/n=100/extra.bin");
    assert_eq!(contents(&sandbox), contents(&generated_example()));
    assert!(!sandbox.path("golden/deep").exists());
}

#[test]
fn prune_keeps_what_no_manifest_lists() {
    let sandbox = generated_example();
    let foreign = ["golden/notes.txt", "golden/double/n=100/mine.bin", "golden/other/x.bin"];
    for file in foreign {
        sandbox.write(file, "mine");
    }
    sandbox.edit(CASE, "[1, 100]", "[1, 2]").run("gen --prune").exits(0);
    assert!(!sandbox.path(X).exists() && !sandbox.path(MANIFEST).exists());
    assert_eq!(foreign.map(|file| sandbox.text(file)), ["mine"; 3]);
    sandbox.run("gen --locked").exits(0);
}

#[test]
fn a_manifest_cannot_lead_prune_out_of_its_folder() {
    let sandbox = generated_example();
    sandbox
        .write("kept.bin", "mine")
        .write(MANIFEST, sandbox.text(MANIFEST).replace("x.bin", "../../../kept.bin"));
    sandbox.edit(CASE, "[1, 100]", "[1, 2]").run("gen --prune").exits(2).says("is damaged");
    assert_eq!(sandbox.text("kept.bin"), "mine");
}

#[test]
fn prune_spares_broken_cases_and_those_that_the_filter_left_out() {
    let sandbox = generated_example();
    sandbox.write("cases/other.toml", format!("[params]\nk = [1, 2, 3]\n{}", buffer("y", "golden = 'k'")));
    sandbox.run("gen").exits(0);
    sandbox.edit(CASE, "[1, 100]", "[1]").edit("cases/other.toml", ", 3]", "]");
    sandbox.run("gen --prune other/k=1").exits(0);
    assert!(sandbox.path("golden/other/k=3").exists());
    sandbox.run("gen --prune other").exits(0);
    assert!(!sandbox.path("golden/other/k=3").exists() && sandbox.path(Y).exists());

    let before = contents(&sandbox);
    sandbox.edit(CASE, "dtype", "dtyp").run("gen --prune").exits(2).never_says("orphan");
    assert_eq!(contents(&sandbox), before);
}

#[test]
fn a_case_may_lie_in_a_folder_named_like_another_case() {
    let sandbox = with_case(&format!("[variants.b]\n{}", buffer("y", "golden = 1")));
    sandbox.write("cases/a/b.toml", buffer("y", "golden = 2")).run("gen --prune").exits(0);
    sandbox.run("gen --locked").exits(0);
    assert_eq!(sandbox.values::<i32>("golden/a/b/y.golden.bin"), [1; 4]);

    std::fs::rename(sandbox.path("cases/a/b.toml"), sandbox.path("b.toml")).unwrap();
    sandbox.run("gen --locked").exits(1).says("golden/a/b/default/y.golden.bin is an orphan");
    std::fs::rename(sandbox.path("b.toml"), sandbox.path("cases/a/b.toml")).unwrap();
    std::fs::remove_file(sandbox.path("cases/a.toml")).unwrap();
    sandbox.run("gen --prune").exits(0);
    assert!(!sandbox.path("golden/a/b/y.golden.bin").exists());
    assert_eq!(sandbox.values::<i32>("golden/a/b/default/y.golden.bin"), [2; 4]);
}
