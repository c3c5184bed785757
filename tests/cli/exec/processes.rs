//! A program's whole tree ends with it, and its output stays bounded.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use super::{RIGHT, check, project};
use crate::support::{Run, Sandbox, kinds};

/// Starts children that hold the output pipe, one of them outside the process group, and lists their ids.
const CHILDREN: &str = r#"
    ids="$(dirname "$0")/ids"
    sleep 300 & echo $! >"$ids.new"
    if command -v setsid; then
        (setsid sh -c 'echo $$ >escaped; exec sleep 300' &)
        until [ -s escaped ]; do sleep 0.01; done
        cat escaped >>"$ids.new"
    fi
    mv "$ids.new" "$ids"
"#;

#[track_caller]
fn eventually(what: &str, holds: impl Fn() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(30), "timed out until {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

fn assert_children_ended(sandbox: &Sandbox) {
    for id in sandbox.text("cases/ids").lines() {
        eventually("the child has ended", || {
            let state = Run::of(Command::new("ps").args(["-o", "stat=", "-p", id])).stdout;
            state.trim().is_empty() || state.trim().starts_with('Z')
        });
    }
}

#[test]
fn lingering_children_end_with_the_program() {
    let sandbox = project(&format!("{CHILDREN}\n{RIGHT}"), "");
    sandbox.check("").0.exits(0);
    assert_children_ended(&sandbox);
}

#[test]
fn a_timeout_ends_the_tree_and_shows_the_output() {
    let sandbox = project(&format!("{CHILDREN}\n{RIGHT}; echo still here; wait"), "");
    let (run, results) = sandbox.edit("cases/upper.toml", "\n", "timeout = 3\n").check("");
    run.exits(1).says("still here");
    assert_eq!(kinds(&results[0]), ["timeout"]);
    assert_children_ended(&sandbox);
}

#[test]
fn ctrl_c_ends_the_tree_and_removes_the_folder() {
    let sandbox = project(&format!("{CHILDREN}\nwait"), "");
    sandbox.run("gen").exits(0);
    let mut goldbin = sandbox.command("check").stdout(Stdio::null()).spawn().unwrap();
    eventually("the program runs", || sandbox.path("cases/ids").exists());
    rustix::process::kill_process(rustix::process::Pid::from_child(&goldbin), rustix::process::Signal::INT)
        .unwrap();
    assert_eq!(goldbin.wait().unwrap().code(), Some(130));
    assert_children_ended(&sandbox);
    assert_eq!(fs::read_dir(sandbox.path(".goldbin/exec")).unwrap().count(), 0);
}

#[test]
fn a_flood_of_output_keeps_its_start_and_its_end() {
    let (_, result) = check("echo first; yes | head -c 20000000; printf '\\377last'; exit 1", "");
    let log = result["log"].as_str().unwrap();
    assert!(log.starts_with("first") && log.ends_with("last") && log.contains("bytes left out"));
    assert!(log.len() < 40_000);
}

#[cfg(target_os = "linux")]
#[test]
fn a_child_with_its_own_session_and_environment_ends_too() {
    let children = CHILDREN.replace("(setsid sh", "(env -i PATH=\"$PATH\" setsid sh");
    let sandbox = project(&format!("{children}\n{RIGHT}"), "");
    sandbox.check("").0.exits(0);
    assert_children_ended(&sandbox);
}

#[cfg(target_os = "linux")]
#[test]
fn a_program_sees_its_daemon_vanish() {
    let daemon = "(setsid sh -c 'echo $$ >id' &); until [ -s id ]; do sleep 0.01; done";
    let (run, _) = check(&format!("{daemon}; while kill -0 $(cat id); do sleep 0.01; done; {RIGHT}"), "");
    run.exits(0);
}

#[cfg(target_os = "linux")]
#[test]
fn one_generators_end_spares_the_daemon_of_another() {
    let script = r#"
        cd "$(dirname "$0")"
        if [ $1 = slow ]; then
            (env -i PATH="$PATH" setsid sh -c 'echo $$ >ids; exec sleep 300' &)
            until [ -s ids ]; do sleep 0.01; done
            sleep 1; kill -0 $(cat ids) || exit 1
        else
            sleep 0.3
        fi
        printf a >"$OLDPWD/y.bin"
    "#;
    let case = "generator = ['sh', 'make.sh', '{pace}']\nparams.pace = ['slow', 'quick']
        buffers.y = { dtype = 'u8', shape = [1], golden.generated = 'y.bin' }";
    let sandbox = Sandbox::new();
    sandbox.write("cases/c.toml", case).write("cases/make.sh", script).run("gen").exits(0);
    assert_children_ended(&sandbox);
}
