//! The one table of functions. It gives dispatch, argument checking, "did you mean" and the reference page.

mod args;
mod builtins;
mod counting;
mod edge_values;
mod einsum;
mod elementwise;
mod iterables;
mod joining;
mod layers;
mod linear;
mod lookup;
mod making;
mod methods;
mod ordering;
mod page;
mod places;
mod random;
mod reducing;
mod references;
mod shaping;
mod windows;

use std::sync::OnceLock;

pub use args::Args;
pub use lookup::{Builtin, Module, bare, bare_names, import};
pub use making::CONSTRUCTOR;
pub use methods::{array_methods, method};
pub use page::reference_page;
pub use random::Draws;

use super::engine::Array;
use super::error::Result;
use super::numpy::{Binary, Unary};
use super::value::Value;

/// The sections of the reference page, and their functions.
static TABLE: [(&str, &[Function]); 15] = [
    ("Making arrays", &making::FUNCTIONS),
    ("Elementwise", &elementwise::FUNCTIONS),
    ("Reducing", &reducing::FUNCTIONS),
    ("Shaping", &shaping::FUNCTIONS),
    ("Joining and repeating", &joining::FUNCTIONS),
    ("Windows and segments", &windows::FUNCTIONS),
    ("Products", &linear::FUNCTIONS),
    ("Sorting and picking", &ordering::FUNCTIONS),
    ("Positions", &places::FUNCTIONS),
    ("Counting, bits and atomic updates", &counting::FUNCTIONS),
    ("References for kernels", &references::FUNCTIONS),
    ("Random data", &random::FUNCTIONS),
    ("Methods of their own", &methods::FUNCTIONS),
    ("Python's built-in functions", &builtins::FUNCTIONS),
    ("The `math` module", &builtins::MATH),
];

pub struct Function {
    /// As in Python. A prefix names the module or type: `random.`, `math.`, `builtins.`, `ndarray.` or
    /// `str.`.
    signature: &'static str,
    summary: &'static str,
    call: Call,
    parameters: OnceLock<args::Parameters>,
}

enum Call {
    Value(fn(&Args) -> Result<Value>),
    Array(fn(&Args) -> Result<Array>),
    Unary(Unary),
    Binary(Binary),
}

impl Function {
    const fn new(signature: &'static str, summary: &'static str, call: Call) -> Self {
        Self { signature, summary, call, parameters: OnceLock::new() }
    }

    /// The name with its prefix.
    fn path(&self) -> &'static str {
        self.signature.split_once('(').map_or(self.signature, |(path, _)| path)
    }

    /// The name as users type it.
    pub fn name(&self) -> &'static str {
        self.path().trim_start_matches("builtins.").trim_start_matches("ndarray.")
    }
}

fn all() -> impl Iterator<Item = &'static Function> {
    TABLE.iter().flat_map(|section| section.1)
}

const fn array(signature: &'static str, summary: &'static str, call: fn(&Args) -> Result<Array>) -> Function {
    Function::new(signature, summary, Call::Array(call))
}

const fn value(signature: &'static str, summary: &'static str, call: fn(&Args) -> Result<Value>) -> Function {
    Function::new(signature, summary, Call::Value(call))
}

/// Declares a section of the table, which saves counting its rows.
macro_rules! table {
    ($name:ident, [$($row:expr),* $(,)?]) => {
        pub(super) static $name: [super::Function; [$(stringify!($row)),*].len()] = [$($row),*];
    };
}
use table;
