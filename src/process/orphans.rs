//! Ends the descendants that nothing else gives away: no parent, no process group and no mark.
//!
//! Once a program has run, goldbin is a child subreaper, so such an orphan becomes its child. Nothing tells which
//! program it came from, so orphans are ended when the last of the programs that ran side by side is.

use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};

use process_wrap::std::{ChildWrapper, CommandWrap};
use rustix::process::{
    Pid, Signal, WaitOptions, getpgid, getpgrp, getpid, kill_process, set_child_subreaper, waitpid,
};

use super::strays::{self, Mark};
use super::tree::Purpose;

struct LiveTree {
    root: u32,
    mark: Mark,
    purpose: Purpose,
}

struct Trees {
    live: Vec<LiveTree>,
    /// The first of the programs that have run since there last was none. Their orphans are all younger.
    first_program: Option<u32>,
}

fn trees() -> MutexGuard<'static, Trees> {
    static TREES: Mutex<Trees> = Mutex::new(Trees { live: Vec::new(), first_program: None });
    TREES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Spawns a tree's root under the lock, so that it is never taken for an orphan.
pub fn spawn(command: &mut CommandWrap, mark: &Mark, purpose: Purpose) -> io::Result<Box<dyn ChildWrapper>> {
    let mut trees = trees();
    if purpose == Purpose::Program {
        // Where this is refused, orphans go to init as usual.
        let _ = set_child_subreaper(Some(getpid()));
    }
    let child = command.spawn()?;
    trees.live.push(LiveTree { root: child.id(), mark: mark.clone(), purpose });
    if purpose == Purpose::Program {
        trees.first_program.get_or_insert(child.id());
    }
    Ok(child)
}

/// Takes note that a tree's root is gone.
pub fn ended(root: u32) {
    let mut trees = trees();
    trees.live.retain(|tree| tree.root != root);
    if trees.live.iter().any(|tree| tree.purpose == Purpose::Program) {
        return;
    }
    // The children of an orphan that dies are orphans in turn.
    loop {
        let mut orphans = trees.orphans();
        orphans.retain(|&pid| !trees.owns(pid) && kill_process(pid, Signal::KILL).is_ok());
        orphans.retain(|&pid| waitpid(Some(pid), WaitOptions::empty()).is_ok());
        if orphans.is_empty() {
            break;
        }
    }
    trees.first_program = None;
}

/// Does init's job for orphans that have exited, since a program may be waiting for its daemon's id to vanish.
pub fn reap() {
    let trees = trees();
    for pid in trees.orphans() {
        let _ = waitpid(Some(pid), WaitOptions::NOHANG);
    }
}

impl Trees {
    /// A child in goldbin's own process group was started by the program that embeds it, or by the shell.
    fn orphans(&self) -> Vec<Pid> {
        let young = self.first_program.into_iter().flat_map(strays::started_since);
        young
            .filter(|&id| self.live.iter().all(|tree| tree.root != id))
            .filter(|&id| strays::parent_of(id) == Some(std::process::id()))
            .filter_map(strays::pid)
            .filter(|&pid| getpgid(Some(pid)).is_ok_and(|group| group != getpgrp()))
            .collect()
    }

    /// Whether the orphan belongs to a tree that lives on, as a driver's helper does to its worker.
    fn owns(&self, orphan: Pid) -> bool {
        let (id, group) = (orphan.as_raw_pid().unsigned_abs(), getpgid(Some(orphan)).ok());
        self.live.iter().any(|tree| group == strays::pid(tree.root) || tree.mark.is_on(id))
    }
}
