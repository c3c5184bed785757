//! A child process together with everything that it starts.

use std::io;
use std::process::{Command, ExitStatus};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use process_wrap::std::{ChildWrapper, CommandWrap};

use crate::interrupt::{self, Registration};

/// Every process of the tree is killed when this is dropped, and on Ctrl-C.
pub struct Tree {
    root: Slot,
    _on_interrupt: Registration,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// goldbin's own, which lives through many runs.
    Worker,
    /// A user's, which may leave anything behind.
    Program,
}

type Slot = Arc<Mutex<Option<Root>>>;

struct Root {
    child: Box<dyn ChildWrapper>,
    #[cfg(target_os = "linux")]
    mark: super::strays::Mark,
}

fn lock(slot: &Slot) -> MutexGuard<'_, Option<Root>> {
    slot.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Tree {
    /// Starts a worker. Users' programs go through [`super::run`].
    pub fn spawn(command: Command) -> io::Result<Self> {
        Self::spawn_for(Purpose::Worker, command)
    }

    pub(super) fn spawn_for(purpose: Purpose, command: Command) -> io::Result<Self> {
        let root = Slot::default();
        // Held across the spawn, so that an interrupt at any moment finds the child.
        let mut slot = lock(&root);
        let to_end = root.clone();
        let on_interrupt = interrupt::on_interrupt(move || drop(lock(&to_end).take()));
        let spawned = Root::spawn(purpose, command).map(|spawned| *slot = Some(spawned));
        drop(slot);
        spawned.map(|()| Self { root, _on_interrupt: on_interrupt })
    }

    /// The first process's status, if it has ended. Those that it started may still run.
    pub fn try_wait(&self) -> io::Result<Option<ExitStatus>> {
        lock(&self.root).as_mut().map_or(Ok(None), |root| root.child.inner_mut().try_wait())
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        // Ended under the lock, so that an interrupt cannot exit half-way through.
        *lock(&self.root) = None;
    }
}

impl Root {
    #[cfg_attr(not(target_os = "linux"), expect(unused_variables, reason = "only Linux hands over orphans"))]
    fn spawn(purpose: Purpose, command: Command) -> io::Result<Self> {
        let mut command = CommandWrap::from(command);
        #[cfg(unix)]
        command.wrap(process_wrap::std::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(process_wrap::std::JobObject);
        #[cfg(target_os = "linux")]
        {
            let mark = super::strays::Mark::put_on(command.command_mut());
            Ok(Self { child: super::orphans::spawn(&mut command, &mark, purpose)?, mark })
        }
        #[cfg(not(target_os = "linux"))]
        Ok(Self { child: command.spawn()? })
    }
}

impl Drop for Root {
    fn drop(&mut self) {
        #[cfg(target_os = "linux")]
        self.mark.kill_descendants(self.child.id());
        // Either kill fails where nothing is left to kill. The second is for a child that left its group.
        let _ = self.child.start_kill();
        if matches!(self.child.inner_mut().try_wait(), Ok(None)) {
            let _ = self.child.inner_mut().start_kill();
            let _ = self.child.inner_mut().wait();
        }
        #[cfg(target_os = "linux")]
        super::orphans::ended(self.child.id());
    }
}
