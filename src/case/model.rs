//! A case, its variants, and a variant's buffers once every parameter is known.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::array::Layout;
use crate::diagnostic::{Diagnostic, Source, Span};
use crate::formula::{Formula, Params};
use crate::project::Project;
use crate::tolerance::Unordered;

#[derive(Debug)]
pub struct Case {
    /// The path under `cases/` without `.toml`, with `/` between folders. Also its folder under `golden/`.
    pub name: String,
    pub source: Arc<Source>,
    /// The absolute folder of the case file.
    pub dir: PathBuf,
    pub description: Option<String>,
    pub tags: Vec<String>,
    pub seed: u64,
    pub setup: Option<Formula>,
    pub timeout: Duration,
}

#[derive(Clone, Debug)]
pub struct Variant {
    pub case: Arc<Case>,
    pub name: String,
    /// The name, escaped to be a safe folder name everywhere.
    pub folder: String,
    pub params: Params,
    /// The names of the parameters that differ among the case's variants.
    pub swept: Arc<[String]>,
}

/// A variant with its dtypes, shapes and paths worked out.
#[derive(Clone, Debug)]
pub struct Resolved {
    /// The variant's parameters and the scalars of its `setup`.
    pub params: Params,
    /// In the order of the case file.
    pub buffers: Vec<Buffer>,
    pub generator: Option<Generator>,
}

#[derive(Clone, Debug)]
pub struct Generator {
    pub command: Vec<String>,
    /// Absolute paths.
    pub depends: Vec<PathBuf>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Buffer {
    pub name: String,
    pub span: Span,
    pub layout: Layout,
    pub role: Role,
    pub init: Option<Data>,
    pub golden: Option<Data>,
    /// How each of `layout.parts()` is compared.
    pub parts: Vec<PartRule>,
    pub unordered: Option<Unordered>,
    pub verify: Option<Formula>,
    pub allow_weak: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    /// Must come back unchanged.
    Input,
    /// Starts poisoned.
    Output,
    InPlace,
    /// May come back holding anything. It starts poisoned, unless it has `init`.
    Scratch,
}

/// Where a buffer's `init` or `golden` comes from.
#[derive(Clone, Debug)]
pub enum Data {
    /// Numbers and lists of numbers become formulas too.
    Formula(Formula),
    /// `path` is absolute.
    File { path: PathBuf, member: Option<String>, span: Span },
    /// `path` is relative to the generator's folder.
    Generated { path: PathBuf, member: Option<String>, span: Span },
    /// Only as a whole buffer's `golden`.
    Recorded(Span),
    /// One source for each field of a record. In an in-place buffer's `golden`, `None` keeps the field's
    /// initial contents; it stands nowhere else.
    Fields(Vec<Option<Data>>),
}

#[derive(Clone, Debug, Default)]
pub struct PartRule {
    pub tolerance: Option<ToleranceSpec>,
    pub mask: Option<Formula>,
}

/// A tolerance whose `atol` may still be an array formula.
#[derive(Clone, Debug)]
pub struct ToleranceSpec {}

/// Which variants a command works on.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub filters: Vec<String>,
    pub shard: Option<Shard>,
}

/// The `index`th of `count` shares, counting from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    pub index: usize,
    pub count: usize,
}

/// Every case of a project.
#[derive(Debug, Default)]
pub struct Suite {
    /// The variants that the selection chose, sorted by case and then in the order of its sweep.
    pub selected: Vec<Variant>,
    /// The variants that a filter or the shard left out.
    pub unselected: Vec<Variant>,
    pub broken: Vec<BrokenCase>,
}

#[derive(Debug)]
pub struct BrokenCase {
    pub name: String,
    pub error: Diagnostic,
    /// Whether the selection may have meant this case. If not, its error is not this run's concern.
    pub selected: bool,
}

impl Suite {
    /// Fails only where no case can be read, or where a filter is malformed or matches nothing.
    pub fn load(_project: &Project, _selection: &Selection) -> Result<Self, Diagnostic> {
        todo!()
    }
}

impl Variant {
    /// `<case>/<variant>`, which filters match.
    pub fn id(&self) -> String {
        format!("{}/{}", self.case.name, self.name)
    }

    /// `setup_scalars` is what `Scope::run_setup` returned, or empty for a case with no `setup`.
    pub fn resolve(&self, _setup_scalars: &Params) -> Result<Resolved, Diagnostic> {
        todo!()
    }
}
