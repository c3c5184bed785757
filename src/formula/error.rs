//! How the parts of the evaluator fail. The interpreter adds the place in the file.

use std::fmt::Display;

use itertools::Itertools;

use crate::diagnostic::Diagnostic;

pub type Result<T, E = Diagnostic> = std::result::Result<T, E>;

pub const USE_GENERATOR: &str =
    "for what formulas cannot do, use a `generator` command, such as a Python script";

/// Returns an error with a formatted message.
macro_rules! fail {
    ($($message:tt)*) => {
        return Err($crate::diagnostic::Diagnostic::new(format_args!($($message)*)))
    };
}
pub(super) use fail;

/// For what Python or NumPy can do and formulas cannot.
pub fn unsupported(what: impl Display) -> Diagnostic {
    Diagnostic::new(format_args!("formulas do not support {what}")).help(USE_GENERATOR)
}

/// For a name that is not among `known`: the nearest one, or else the way out.
pub fn unknown<S: AsRef<str>>(
    message: String,
    typed: &str,
    known: impl IntoIterator<Item = S>,
) -> Diagnostic {
    let mut error = Diagnostic::new(message).suggest(typed, known);
    error.help = Some(error.help.into_iter().chain([USE_GENERATOR.to_owned()]).join(" Otherwise, "));
    error
}

/// For an expression that stands alone before the end, which Python would evaluate and forget.
pub fn unused_value() -> Diagnostic {
    Diagnostic::new("the value of this expression is never used").help(
        "only a formula's last expression is its value: join conditions with `&`, as in `(a) & (b)`; wrap \
         an expression of several lines in parentheses; or assign this one to a name",
    )
}
