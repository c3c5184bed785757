//! Finds descendants that left their process group, as those of `timeout`, `setsid` and `mpirun` do.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering};

use rustix::process::{Pid, Signal, kill_process};

/// An environment variable that one process tree inherits, and that still tells once a parent has died.
#[derive(Clone)]
pub struct Mark(String);

impl Mark {
    pub fn put_on(command: &mut Command) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let name = format!("GOLDBIN_TREE_{}_{}", std::process::id(), NEXT.fetch_add(1, Ordering::Relaxed));
        command.env(&name, "1");
        Self(format!("{name}=1"))
    }

    pub fn kill_descendants(&self, root: u32) {
        // All are stopped before any is killed, so that none forks or loses its parent unseen.
        let mut found = BTreeSet::new();
        loop {
            let belongs = |pid: &u32| {
                let parent = parent_of(*pid);
                !found.contains(pid)
                    && (parent.is_some_and(|parent| parent == root || found.contains(&parent))
                        || self.is_on(*pid))
            };
            let more: Vec<u32> = started_since(root).into_iter().filter(belongs).collect();
            if more.is_empty() {
                break;
            }
            more.iter().for_each(|&pid| signal(pid, Signal::STOP));
            found.extend(more);
        }
        found.into_iter().for_each(|pid| signal(pid, Signal::KILL));
    }

    pub fn is_on(&self, pid: u32) -> bool {
        fs::read(format!("/proc/{pid}/environ"))
            .is_ok_and(|all| all.split(|&byte| byte == 0).any(|variable| variable == self.0.as_bytes()))
    }
}

/// Live processes from `first` on. Ids are given out in a cycle, whose position ends `/proc/loadavg`.
pub fn started_since(first: u32) -> Vec<u32> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let mut pids: Vec<u32> = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    let load = fs::read_to_string("/proc/loadavg").unwrap_or_default();
    if let Some(newest) = load.split_whitespace().last().and_then(|pid| pid.parse::<u32>().ok()) {
        pids.retain(|pid| pid.wrapping_sub(first) <= newest.wrapping_sub(first));
    }
    pids
}

pub fn parent_of(pid: u32) -> Option<u32> {
    let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
    // `pid (name) state parent ...`, where the name may hold anything.
    String::from_utf8_lossy(&stat).rsplit_once(')')?.1.split_whitespace().nth(1)?.parse().ok()
}

pub fn pid(id: u32) -> Option<Pid> {
    i32::try_from(id).ok().and_then(Pid::from_raw)
}

fn signal(id: u32, signal: Signal) {
    if let Some(pid) = pid(id) {
        let _ = kill_process(pid, signal);
    }
}
