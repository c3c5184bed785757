//! `check --watch`.
#![cfg(unix)]

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use crate::support::{DOUBLE_CASE, DOUBLE_KERNEL, Sandbox};

struct Watch {
    child: Child,
    lines: Receiver<String>,
}

impl Watch {
    fn start(sandbox: &Sandbox) -> Self {
        let mut child = sandbox.command("check --watch").stdout(Stdio::piped()).spawn().unwrap();
        let (sender, lines) = mpsc::channel();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        thread::spawn(move || stdout.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Self { child, lines }
    }

    /// The next round that says `text`. A save in several steps may cause rounds before it.
    fn round_with(&self, text: &str) -> String {
        let mut seen = String::new();
        loop {
            let next = || {
                self.lines
                    .recv_timeout(Duration::from_secs(60))
                    .unwrap_or_else(|_| panic!("no {text:?} in:\n{seen}"))
            };
            let round: String = std::iter::repeat_with(next)
                .take_while(|line| !line.starts_with("watching"))
                .map(|line| line + "\n")
                .collect();
            if round.contains(text) {
                return round;
            }
            seen += &round;
        }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[test]
fn watch_reruns_what_a_save_affects_and_regenerates_nothing() {
    let sandbox = Sandbox::with_example();
    sandbox.write("cases/other.toml", DOUBLE_CASE.replace("double.wgsl", "../shaders/shared.wgsl"));
    sandbox.write("shaders/shared.wgsl", DOUBLE_KERNEL).run("gen").exits(0);
    let mut watch = Watch::start(&sandbox);
    watch.round_with("4 passed");

    sandbox.edit("shaders/shared.wgsl", "* 2.0", "* 3.0");
    assert!(!watch.round_with("mismatch").contains("double"));

    let golden = sandbox.read("golden/other/n=100/y.golden.bin");
    sandbox.edit("cases/other.toml", "2 * x", "3 * x");
    watch.round_with("goldbin gen");
    assert_eq!(sandbox.read("golden/other/n=100/y.golden.bin"), golden);
    sandbox.run("gen").exits(0);
    watch.round_with("passed");

    kill_process(Pid::from_child(&watch.child), Signal::INT).unwrap();
    assert_eq!(watch.child.wait().unwrap().code(), Some(130));
}

#[test]
fn folders_that_are_deleted_and_made_again_stay_watched() {
    let (sandbox, kernel) = (Sandbox::new(), "build/shaders/k.wgsl");
    let case = DOUBLE_CASE.replace("double.wgsl", "../build/shaders/k.wgsl");
    sandbox.write("cases/c.toml", &case).write(kernel, DOUBLE_KERNEL).run("gen").exits(0);
    let watch = Watch::start(&sandbox);
    watch.round_with("2 passed");

    std::fs::remove_dir_all(sandbox.path("build")).unwrap();
    watch.round_with("there is no file");
    sandbox.write(kernel, DOUBLE_KERNEL);
    watch.round_with("2 passed");
    sandbox.edit(kernel, "* 2.0", "* 3.0");
    watch.round_with("mismatch");

    std::fs::remove_dir_all(sandbox.path("cases")).unwrap();
    sandbox.write("cases/c.toml", case.replace("2 * x", "3 * x"));
    watch.round_with("goldbin gen");
    sandbox.edit("cases/c.toml", "threads", "thraeds");
    watch.round_with("unknown key");
}
