//! Ends the process cleanly on Ctrl-C or a termination signal, when destructors do not run.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

/// What shells report for a process that SIGINT ended.
const INTERRUPTED: i32 = 130;

type Cleanups = BTreeMap<u64, Box<dyn FnOnce() + Send>>;

static CLEANUPS: Mutex<Cleanups> = Mutex::new(BTreeMap::new());

fn cleanups() -> MutexGuard<'static, Cleanups> {
    CLEANUPS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Keeps a clean-up registered until it is dropped.
#[must_use]
pub struct Registration(u64);

/// Runs `cleanup` if the process is interrupted while the registration lives. The newest runs first.
pub fn on_interrupt(cleanup: impl FnOnce() + Send + 'static) -> Registration {
    static HANDLER: Once = Once::new();
    static NEXT_ID: AtomicU64 = AtomicU64::new(0);
    // A program that embeds goldbin may have its own handler, which then stays in charge.
    HANDLER.call_once(|| drop(ctrlc::set_handler(|| exit(INTERRUPTED))));
    let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
    cleanups().insert(id, Box::new(cleanup));
    Registration(id)
}

/// Runs every registered clean-up and ends the process.
pub fn exit(code: i32) -> ! {
    // The lock is held to the end, so no other thread can start a replacement for what is killed here.
    let mut cleanups = cleanups();
    while let Some((_, cleanup)) = cleanups.pop_last() {
        cleanup();
    }
    std::process::exit(code)
}

impl Drop for Registration {
    fn drop(&mut self) {
        cleanups().remove(&self.0);
    }
}
