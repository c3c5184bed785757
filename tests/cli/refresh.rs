//! The summary of a refresh, and the make targets that CI runs, against a local git repository.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::store::{clone_of, commit_all, generated_example, git, isolated};
use crate::support::{GOLDBIN, Run, Sandbox, repository};

const CASE: &str = "cases/double.toml";

/// Stands in for GitHub's command: it logs its arguments, and lists a pull request once one was created.
const GH: &str =
    "#!/bin/sh\nif [ \"$2\" = list ]; then grep -s 'pr create' gh.log; else echo \"$*\" >>gh.log; fi\n";

/// A committed project with this repository's Makefile, a small variant and one that git ignores.
fn origin() -> Sandbox {
    let origin = Sandbox::with_example();
    origin
        .edit(CASE, "[1, 100]", "[1, 100, 10000]")
        .write("Makefile", fs::read(repository().join("Makefile")).unwrap());
    crate::store::copy_tree(&repository().join("scripts"), &origin, "scripts");
    origin.run("gen").exits(0);
    commit_all(&origin);
    origin
}

fn make(checkout: &Sandbox, arguments: &str) -> Run {
    checkout.write("bin/gh", GH);
    fs::set_permissions(checkout.path("bin/gh"), fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", checkout.path("bin").display(), std::env::var("PATH").unwrap());
    let mut command = isolated(checkout, "make");
    // With no device the test must fail, and not install a driver.
    command.args(["--old-file=driver", "CARGO=false", "REPORTS=reports", &format!("GOLDBIN={GOLDBIN}")]);
    Run::of(command.args(arguments.split(' ')).env("PATH", path))
}

#[test]
fn a_refresh_that_passes_becomes_a_pull_request() {
    let origin = origin();
    origin.edit(CASE, "2 * x", "3 * x").edit(CASE, "[1, ", "[2, ").edit("cases/double.wgsl", "2.0", "3.0");
    commit_all(&origin);
    let checkout = clone_of(&origin, "");
    make(&checkout, "ci-shard").exits(2).says("would change");
    make(&checkout, "refresh refresh-patch").exits(0);
    let summary = checkout.text("reports/refresh.md");
    for expected in [
        "| `golden/double/n=100/y.golden.bin` | the formula changed | 100 of 100 | up to ",
        "| `golden/double/n=10000/y.golden.bin` | the formula changed | 10000 of 10000 | up to ",
        "### Added\n\n- `golden/double/n=2/x.bin`",
        "### Removed\n\n- `golden/double/n=1/x.bin`",
        "**The check passed**",
    ] {
        assert!(summary.contains(expected), "{expected:?} is not in:\n{summary}");
    }

    let second_job = clone_of(&origin, "");
    crate::store::copy_tree(&checkout.path("reports"), &second_job, "reports");
    make(&second_job, "refresh-propose").exits(0);
    make(&second_job, "refresh-propose").exits(0);
    let calls = second_job.text("gh.log");
    assert!(
        calls.starts_with("pr create --head refresh-goldens --base main") && calls.contains("\npr edit"),
        "{calls}"
    );
    assert_eq!(git(&second_job, "status --porcelain --untracked-files=no"), "");

    let proposed = clone_of(&origin, "--branch refresh-goldens");
    make(&proposed, "ci-shard SHARD=1/2").exits(0);
    make(&proposed, "ci-merge").exits(2);
    make(&proposed, "ci-shard SHARD=2/2").exits(0);
    make(&proposed, "ci-merge").exits(0);
    assert!(proposed.path("reports/report.html").exists() && proposed.path("reports/junit.xml").exists());
}

#[test]
fn a_refresh_that_fails_its_check_proposes_nothing() {
    let origin = origin();
    let checkout = clone_of(&origin, "");
    make(&checkout, "refresh refresh-patch").exits(0);
    checkout.edit(CASE, "2 * x", "3 * x");
    for targets in ["refresh refresh-patch", "refresh-patch", "refresh-propose"] {
        make(&checkout, targets).exits(2);
    }
    assert!(checkout.text("reports/refresh.md").contains("**The check failed**"));
    assert!(!checkout.path("gh.log").exists());
    assert_eq!(git(&origin, "branch --list refresh-goldens"), "");
}

#[test]
fn a_refresh_that_changes_nothing_proposes_nothing() {
    let checkout = clone_of(&origin(), "");
    make(&checkout, "gen check").exits(0);
    make(&checkout, "refresh refresh-patch refresh-propose").exits(0).says("nothing to propose");
    assert!(!checkout.path("gh.log").exists());
}

#[test]
fn the_summary_says_how_many_elements_changed_and_by_how_much() {
    let sandbox = Sandbox::new();
    let case =
        "[params]\nlast = 4\n[buffers.y]\ndtype = 'f32'\nshape = [4]\ngolden = 'array([1, 2, 3, last])'\n";
    sandbox.write("cases/<b>|@all.toml", case).run("gen").exits(0);
    sandbox.edit("cases/<b>|@all.toml", "last = 4", "last = 5").run("gen --summary new/pr.md").exits(0);
    let row = "| parameter `last` changed from 4 to 5 | 1 of 4 | up to 1; 0.25 relative; at [3] from 4";
    let summary = sandbox.text("new/pr.md");
    assert!(summary.contains(row) && !summary.contains("<b>|@all"), "{summary}");
    sandbox.edit("cases/<b>|@all.toml", "last = 5", "last = 5.000001").run("gen --summary pr.md").exits(0);
    assert!(sandbox.text("pr.md").contains("; 2 ulp; "));
}

#[test]
fn the_summary_owns_up_to_what_it_could_not_do() {
    let sandbox = generated_example();
    fs::remove_file(sandbox.path("golden/double/n=100/y.golden.bin")).unwrap();
    sandbox
        .edit(CASE, "2 * x", "3 * x")
        .write("cases/broken.toml", "nonsense")
        .run("gen --summary pr.md")
        .exits(2);
    let summary = sandbox.text("pr.md");
    assert!(summary.contains("n=100/y.golden.bin` | the formula changed | not compared"), "{summary}");
    assert!(summary.contains("### Not refreshed\n\n- `broken`"), "{summary}");
}
