//! The store inside a git repository.

use super::*;

#[test]
fn large_files_stay_out_of_git_and_a_clone_restores_them() {
    let sandbox = Sandbox::with_example();
    sandbox.edit(CASE, "[1, 100]", "[8192, 8193]").run("gen").exits(0);
    commit_all(&sandbox);
    let tracked = git(&sandbox, "ls-files *.bin .goldbin");
    assert_eq!(tracked, "golden/double/n=8192/x.bin\ngolden/double/n=8192/y.golden.bin\n");

    let clone = clone_of(&sandbox, "");
    clone.run("check").exits(2).says("n=8193/x.bin is missing");
    clone.run("gen --locked").exits(0);
    clone.run("check").exits(0);
    assert_eq!(git(&clone, "status --porcelain"), "");
}

#[test]
fn the_ignore_rules_follow_the_sizes_and_mend_themselves() {
    let sandbox = with_case(&buffer("y", "golden = 1").replace("[4]", "[9000]"));
    let rules = "golden/a/default/.gitignore";
    for _ in 0..2 {
        sandbox.run("gen").exits(0);
        assert!(sandbox.text(rules).ends_with("\n/y.golden.bin\n"));
        std::fs::remove_file(sandbox.path(rules)).unwrap();
    }
    sandbox.run("gen").exits(0);
    sandbox.edit("cases/a.toml", "9000", "9").run("gen").exits(0);
    assert!(!sandbox.path(rules).exists());
}

#[test]
fn line_end_conversion_neither_damages_nor_outdates() {
    let looks_like_text =
        "[buffers.y]\ndtype = 'u8'\nshape = [4]\ngolden = '''\narray([65, 10,\n66, 10])\n'''\n";
    let sandbox = with_case(looks_like_text);
    sandbox
        .write(".gitattributes", "* text\n")
        .write("golden/.gitattributes", "*.txt text\n")
        .run("gen")
        .exits(0);
    assert_eq!(sandbox.text("golden/.gitattributes"), "*.bin binary\n*.txt text\n");
    commit_all(&sandbox);

    let clone = clone_of(&sandbox, "--config core.autocrlf=true");
    assert!(
        clone.text("cases/a.toml").contains("\r\n")
            && clone.text("golden/a/default/manifest.toml").contains("\r\n")
    );
    assert_eq!(clone.read("golden/a/default/y.golden.bin"), b"A\nB\n");
    assert_eq!(touched_by(&clone, "gen"), [""; 0]);
}
