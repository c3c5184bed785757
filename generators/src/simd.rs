//! Chooses vector instructions at run time.

/// Runs `work` compiled for the widest vectors that the CPU has. Mark the closure `#[inline(always)]`.
///
/// Rust never reorders or fuses float operations, so the choice changes the speed and nothing else.
#[multiversion::multiversion(targets("x86_64+avx2+fma+bmi2+popcnt"))]
pub fn vectorised<R, F: FnOnce() -> R>(work: F) -> R {
    work()
}
