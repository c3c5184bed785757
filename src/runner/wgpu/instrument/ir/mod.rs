//! The tools that the sanitizer and the mutator share to rewrite naga IR.
//!
//! A pass rebuilds a module's functions and inserts calls to hooks. The hooks are written in WGSL and linked
//! in afterwards, so only the glue is built from IR nodes.

mod link;
mod operands;
mod rewrite;

pub use link::{is_linked, link};
pub use rewrite::{Builder, Pass, Value, rewrite};

use naga::valid::ModuleInfo;
use naga::{Module, Statement};

use crate::runner::wgpu::blocks;
use crate::runner::wgpu::source::SourceMap;

/// Why a shader cannot be rewritten.
#[derive(Clone, Debug, thiserror::Error)]
pub enum RewriteError {
    #[error("it uses images, ray queries or cooperative matrices")]
    Unsupported,
    #[error("the rewritten shader is not valid: {0}")]
    Invalid(String),
    #[error("naga cannot read it: {0}")]
    Unreadable(String),
    #[error("with the checks' buffers added, {0}")]
    PastLimit(String),
}

/// A valid module with one entry point, whose overrides have their values.
#[derive(Clone, Copy)]
pub struct Ir<'a> {
    pub module: &'a Module,
    pub info: &'a ModuleInfo,
    pub map: &'a SourceMap,
}

impl Ir<'_> {
    pub fn has_statement(&self, mut is_wanted: impl FnMut(&Statement) -> bool) -> bool {
        blocks::functions(self.module)
            .any(|function| naga::proc::any_statement(&function.body, &mut is_wanted))
    }
}
