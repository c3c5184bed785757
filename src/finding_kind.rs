//! The kinds of thing that can be wrong with a run. Cases name them in `xfail`, and reports carry them.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FindingKind {
    /// An output differs from its golden, or a `verify` formula is false.
    Mismatch,
    /// Output elements still hold their poison.
    Unwritten,
    /// The kernel changed an input.
    InputChanged,
    OutOfBounds,
    Uninitialized,
    Race,
    /// A trivial output would pass, so a pass would mean nothing.
    Weak,
    /// Runs disagree beyond the tolerance.
    Flaky,
    Compile,
    /// The kernel's declarations disagree with the case's buffers, parameters or arguments.
    Binding,
    Crash,
    Timeout,
    DeviceLimit,
    /// A host program left an output file missing, short or long.
    BadOutput,
    /// A time, a rate, a counter or a kernel attribute is outside the case's bounds.
    Bound,
    /// A variant marked `xfail` passed.
    UnexpectedPass,
    /// A golden is missing, damaged or out of date.
    Stale,
    /// The case, or a file that it names, is wrong.
    BadCase,
    /// The runner has no device.
    NoDevice,
    /// The variant was skipped under `--no-skip`.
    Skipped,
    /// goldbin could not read or write a file of its own.
    Io,
}

impl FindingKind {
    /// Whether this finding leaves the kernel without a verdict, as opposed to failing it.
    pub fn is_error(self) -> bool {
        matches!(
            self,
            Self::Binding | Self::Stale | Self::BadCase | Self::NoDevice | Self::Skipped | Self::Io
        )
    }
}

impl fmt::Display for FindingKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
