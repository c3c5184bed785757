//! `check` refuses damage, and `gen` mends exactly that.

use std::fs;

use super::*;
use crate::support::kinds;

#[test]
fn a_second_gen_touches_nothing() {
    let sandbox = generated_example();
    let doubled: Vec<f32> = sandbox.values::<f32>(X).iter().map(|x| 2.0 * x).collect();
    assert_eq!(sandbox.values::<f32>(Y), doubled);
    for arguments in ["gen", "gen --locked", "gen --prune", "check"] {
        assert_eq!(touched_by(&sandbox, arguments), [""; 0], "{arguments}");
    }
}

#[test]
fn check_refuses_each_kind_of_damage_and_gen_mends_only_that_file() {
    type Damage = fn(&Sandbox, &str);
    let damages: [(&str, Damage); 4] = [
        ("is missing", |sandbox, file| fs::remove_file(sandbox.path(file)).unwrap()),
        ("has 399 bytes instead of 400", |sandbox, file| _ = sandbox.write(file, &sandbox.read(file)[1..])),
        ("do not match the SHA-256", flip_a_bit),
        ("Git LFS pointer", |sandbox, file| {
            _ = sandbox.write(file, "version https://git-lfs.github.com/spec/v1\n")
        }),
    ];
    let sandbox = generated_example();
    let sound = contents(&sandbox);
    for (cause, damage) in damages {
        for file in [X, Y] {
            damage(&sandbox, file);
            sandbox.run("check --json report.json").exits(2).says(file).says(cause).says("goldbin gen");
            let report: serde_json::Value = serde_json::from_slice(&sandbox.read("report.json")).unwrap();
            assert_eq!(report["results"][0]["status"], "pass");
            assert_eq!(kinds(&report["results"][1]), ["stale"]);
            assert_eq!(touched_by(&sandbox, "gen"), [&file["golden/".len()..]]);
            assert_eq!(contents(&sandbox), sound);
        }
    }
}

#[test]
fn damage_that_keeps_the_size_and_the_time_is_mended() {
    let sandbox = Sandbox::with_example();
    sandbox.edit(CASE, "[1, 100]", "[100, 100000]").run("gen").exits(0);
    let sound = contents(&sandbox);
    for file in [Y, "golden/double/n=100000/y.golden.bin"] {
        sandbox.run("gen").exits(0);
        let written = sandbox.path(file).metadata().unwrap().modified().unwrap();
        flip_a_bit(&sandbox, file);
        fs::File::options().write(true).open(sandbox.path(file)).unwrap().set_modified(written).unwrap();
        sandbox.run("gen").exits(0).says("was damaged");
        assert_eq!(contents(&sandbox), sound);
    }
}

#[test]
fn a_lost_or_damaged_manifest_is_written_afresh() {
    let sandbox = generated_example();
    let sound = contents(&sandbox);
    let text = sandbox.text(MANIFEST);
    let conflict = format!("<<<<<<< ours\n{text}=======\n{text}>>>>>>> theirs\n");
    for (broken, cause) in
        [("", "is damaged"), (&text[..text.len() / 2], "n=100"), (&conflict, "merge conflict")]
    {
        sandbox.write(MANIFEST, broken).run("check").exits(2).says(cause).says("goldbin gen");
        sandbox.run("gen --locked").exits(1);
        assert_eq!(sandbox.text(MANIFEST), broken);
        sandbox.run("gen").exits(0);
        assert_eq!(contents(&sandbox), sound);
    }
    fs::remove_dir_all(sandbox.path(FOLDER)).unwrap();
    sandbox.run("check").exits(2).says("has not been generated").says("goldbin gen");
    sandbox.run("gen --locked").exits(1).says("it has no manifest");
    assert!(!sandbox.path(FOLDER).exists());
}

#[test]
fn a_manifest_from_a_newer_version_is_refused_and_kept() {
    let sandbox = generated_example();
    sandbox.write(MANIFEST, "version = 2\nfiles = 'in a form of its own'\n");
    let before = contents(&sandbox);
    for arguments in ["check", "gen", "gen --force --prune"] {
        sandbox.run(arguments).exits(2).says("newer goldbin");
    }
    sandbox.edit(CASE, "[1, 100]", "[1]");
    sandbox.run("gen --prune").exits(2).says("newer goldbin");
    assert_eq!(contents(&sandbox), before);
}

#[test]
fn locked_restores_files_and_never_changes_a_manifest() {
    let sandbox = generated_example();
    let sound = contents(&sandbox);
    fs::remove_file(sandbox.path(X)).unwrap();
    assert_eq!(touched_by(&sandbox, "gen --locked"), ["double/n=100/x.bin"]);
    sandbox.run("gen --locked --force").exits(0);
    sandbox.edit(CASE, "2 * x", "3 * x");
    sandbox.run("gen --locked").exits(1).says("y.golden.bin is stale: the formula changed");
    assert_eq!(contents(&sandbox), sound);
    sandbox.write("cases/broken.toml", "nonsense").run("gen --locked").exits(2);
}

#[test]
fn one_bad_case_or_variant_does_not_stop_the_others() {
    let sandbox = Sandbox::with_example();
    sandbox.write("cases/a.toml", "nonsense");
    sandbox.write("cases/b.toml", format!("[params]\nk = [3, 4]\n{}", buffer("y", "golden = 'arange(k)'")));
    sandbox.run("gen").exits(2).says("cases/a.toml").says("b/k=3").says("3 written, 1 failed");
    assert_eq!(sandbox.values::<i32>("golden/b/k=4/y.golden.bin"), [0, 1, 2, 3]);
    assert!(sandbox.path(Y).exists() && !sandbox.path("golden/b/k=3").exists());
}

#[test]
fn each_shard_writes_only_its_own_variants() {
    let sandbox = Sandbox::with_example();
    sandbox.run("gen --shard 2/2").exits(0);
    assert!(sandbox.path(Y).exists() && !sandbox.path("golden/double/n=1").exists());
    sandbox.run("gen --locked --shard 2/2").exits(0);
    sandbox.run("gen --shard 3/3").exits(0);
    sandbox.run("gen --shard 1/2 --prune").exits(0);
    assert_eq!(contents(&sandbox), contents(&generated_example()));
}

#[test]
fn damage_that_check_finds_makes_gen_read_everything() {
    let sandbox = generated_example();
    touched_by(&sandbox, "gen");
    sandbox.run("check").exits(0);
    assert_eq!(sandbox.path(".goldbin/stamps").exists(), cfg!(unix));
    flip_a_bit(&sandbox, Y);
    sandbox.run("check").exits(2);
    assert!(!sandbox.path(".goldbin/stamps").exists());
}

#[test]
fn any_history_of_edits_and_damage_ends_as_a_fresh_store_would() {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed, TestRunner};

    let write_case = |sandbox: &Sandbox, (sizes, factor, seed): (&str, u8, u8)| {
        let case =
            crate::support::DOUBLE_CASE.replace("1, 100", sizes).replace("2 * x", &format!("{factor} * x"));
        sandbox.write(CASE, format!("seed = {seed}\n{case}"));
    };
    let case = (prop::sample::select(&["1, 100", "100", "100, 9000"][..]), 2..4u8, 0..2u8);
    let damage = prop::sample::select(&[X, Y, MANIFEST, "golden/double/n=9000/x.bin"][..]);
    let command = prop::sample::select(&["gen", "gen --prune", "gen --locked", "gen --shard 2/2"][..]);
    let history = prop::collection::vec((case, damage, command), 1..5);
    let config =
        Config { cases: 12, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default() };
    let result = TestRunner::new(config).run(&history, |history| {
        let (used, fresh) = (Sandbox::with_example(), Sandbox::with_example());
        for (case, damaged, command) in history {
            write_case(&used, case);
            write_case(&fresh, case);
            used.run(command);
            if used.path(damaged).exists() {
                flip_a_bit(&used, damaged);
            }
        }
        used.run("gen --prune").exits(0);
        fresh.run("gen").exits(0);
        prop_assert!(contents(&used) == contents(&fresh));
        Ok(())
    });
    result.unwrap();
}
