//! A golden goes stale when, and only when, something that determines its bytes changes, and says what.

use super::*;
use crate::support::repository;

#[test]
fn what_cannot_change_the_bytes_changes_nothing() {
    let sandbox = Sandbox::with_example();
    sandbox.edit(CASE, "[params]", "[params]\nblock = 64").run("gen").exits(0);
    for (old, new) in [
        ("block = 64", "block = 128\nunused = 'text'"),
        ("2 * x\"", "2*x  # twice\"\ntolerance = { ulp = 3 }"),
        ("[params]", "description = 'doubles'\ntags = ['fast']\ntimeout = 5\n# A comment.\n[params]"),
        ("dtype = \"f32\"", "dtype = \"float32\""),
        ("threads = \"n\"", "threads = \"n + 1\""),
    ] {
        sandbox.edit(CASE, old, new);
        assert_eq!(touched_by(&sandbox, "gen"), [""; 0], "{new}");
    }
    sandbox.write(CASE, format!("\u{feff}{}", sandbox.text(CASE).replace('\n', "\r\n")));
    sandbox.write(MANIFEST, sandbox.text(MANIFEST).replace('\n', "\r\n"));
    sandbox.edit("cases/double.wgsl", "* 2.0", "+ x[id.x]");
    let moved = Sandbox::new();
    copy_tree(&sandbox.path(""), &moved, "ein Ordner/größer");
    moved.run("-C 'ein Ordner/größer' gen --locked").exits(0).says("2 up to date");
    moved.run("-C 'ein Ordner/größer' check").exits(0);
}

#[test]
fn a_stale_golden_says_why() {
    for (old, new, why) in [
        ("a * x", "x * a", "y.golden.bin is stale: the formula changed"),
        ("a = 2", "a = 2.5", "y.golden.bin is stale: parameter `a` changed from 2 to 2.5"),
        ("[params]", "seed = 7\n[params]", "x.bin is stale: the seed changed from 0 to 7"),
        ("\"f32\"", "\"f16\"", "x.bin is stale: its layout changed from f32[1] to f16[1]"),
    ] {
        let sandbox = Sandbox::with_example();
        sandbox.edit(CASE, "2 * x", "a * x").edit(CASE, "[params]", "[params]\na = 2").run("gen").exits(0);
        sandbox.edit(CASE, old, new).run("check").exits(2).says(why).says("goldbin gen");
    }
}

#[test]
fn only_the_files_that_follow_from_a_change_are_written() {
    let case = [
        buffer("x", "init = 'arange(4)'"),
        buffer("w", "init = 'integers(0, 100)'"),
        buffer("y", "golden = 'x + w'"),
        buffer("z", "golden = 'w'"),
    ];
    let sandbox = with_case(&case.concat());
    sandbox.run("gen").exits(0);
    let touched = || touched_by(&sandbox, "gen");
    sandbox.edit("cases/a.toml", "arange(4)", "arange(4) + 1");
    assert_eq!(touched(), ["a/default/manifest.toml", "a/default/x.bin", "a/default/y.golden.bin"]);
    sandbox.edit("cases/a.toml", "x + w", "w + x");
    assert_eq!(touched(), ["a/default/manifest.toml"]);
}

#[test]
fn every_byte_of_a_source_file_counts() {
    let sandbox = with_case(&buffer("y", "golden = { file = 'y.bin' }"));
    sandbox.write("cases/y.bin", "aaaaaaa\r\nbbbbbb\n").run("gen").exits(0);
    sandbox
        .write("cases/y.bin", "aaaaaaa\nbbbbbb\r\n")
        .run("gen --locked")
        .exits(1)
        .says("the source file changed");
    sandbox.run("gen").exits(0);
    assert_eq!(sandbox.read("golden/a/default/y.golden.bin"), sandbox.read("cases/y.bin"));
    sandbox.write("cases/y.bin", "short").run("gen").exits(2).says("cases/y.bin").says("cases/a.toml:4");
}

#[test]
fn the_scalars_of_setup_come_back_from_the_manifest() {
    let sandbox = Sandbox::with_example();
    let setup = "setup = 'count = n * k; big = 2**64 - 1; low = -2**70; odd = nan; name = \"f32\"'";
    sandbox.edit(CASE, "[params]", &format!("{setup}\n[params]\nk = 2"));
    sandbox.write(
        CASE,
        sandbox
            .text(CASE)
            .replace("\"n\"", "'count + (big + 1 + low // 64)'")
            .replace("= \"f32\"\n", "= '{name}'\n"),
    );
    sandbox.check("").0.exits(0);
    assert_eq!(sandbox.read(Y).len(), 800);
    sandbox.run("gen --locked --force").exits(0);

    sandbox.edit(MANIFEST, "count = 200", "count = 100").run("check").exits(2).says("manifest was edited");
    sandbox.check("").0.exits(0);
    sandbox.edit(CASE, "k = 2", "k = 3").run("check").exits(2).says("parameter `k` changed from 2 to 3");
}

#[test]
fn a_store_of_version_1_still_opens() {
    let sandbox = Sandbox::new();
    copy_tree(&repository().join("tests/cli/store/version-1"), &sandbox, ".");
    let stored = contents(&sandbox);
    sandbox.run("check").exits(0);
    sandbox.run("gen --locked --force").exits(0);
    assert_eq!(contents(&sandbox), stored);
}
