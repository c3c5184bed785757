//! A case, its variants, and a variant's buffers once every parameter is known.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::buffers::{DataSource, Resolver};
use super::file::CaseFile;
use super::spanned::{self, NamesRead};
use super::template::Filler;
use super::validate::validate;
use super::values::{Expr, items};
use super::{RunnerKind, ToleranceSpec};
use crate::array::Layout;
use crate::diagnostic::{Diagnostic, Source, Span};
use crate::formula::{Formula, Params, Scope};
use crate::project::Project;
use crate::tolerance::Unordered;

const MAX_CASE_BYTES: u64 = 16 << 20;
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Debug)]
pub struct Case {
    /// The path under `cases/` without `.toml`, with `/` between folders. Also its folder under `golden/`.
    pub name: String,
    pub source: Arc<Source>,
    /// The absolute folder of the case file.
    pub dir: PathBuf,
    pub description: Option<String>,
    pub tags: Vec<String>,
    pub setup: Option<Formula>,
    pub(super) file: CaseFile,
    names_read: NamesRead,
}

#[derive(Clone, Debug)]
pub struct Variant {
    pub case: Arc<Case>,
    pub name: String,
    /// The name, escaped to be a safe folder name everywhere.
    pub folder: String,
    pub params: Params,
    pub seed: u64,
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
    /// For one run of a kernel or of the generator.
    pub timeout: Duration,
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

impl Case {
    pub(super) fn load(project: &Project, name: &str, path: &Path) -> Result<Arc<Self>, Diagnostic> {
        let shown = project.relative(path);
        let unreadable = |cause| Diagnostic::new(format!("cannot read {}: {cause}", shown.display()));
        if fs::metadata(path).is_ok_and(|file| !file.is_file() || file.len() > MAX_CASE_BYTES) {
            return Err(unreadable(format!("a case is a file of at most {} MiB", MAX_CASE_BYTES >> 20)));
        }
        let bytes = fs::read(path).map_err(|cause| unreadable(cause.to_string()))?;
        let text = decode(bytes, shown)?;
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let source = Arc::new(Source { path: shown.to_owned(), text });
        let (file, names_read): (CaseFile, _) = spanned::parse(&source)?;
        validate(&file, &Span::new(&source, 0..0))?;
        Ok(Arc::new(Self {
            name: name.to_owned(),
            dir: path.parent().unwrap_or(path).to_owned(),
            description: file.description.clone(),
            tags: file.tags.clone(),
            setup: file.setup.as_ref().map(|setup| Formula::parse(setup, setup.span.clone())).transpose()?,
            source,
            file,
            names_read,
        }))
    }

    /// The runners that the case has an implementation for.
    pub fn runners(&self) -> impl Iterator<Item = RunnerKind> {
        RunnerKind::ALL.into_iter().filter(|&runner| self.file.steps(runner).is_some())
    }

    pub fn has_recorded_golden(&self) -> bool {
        let mut goldens = self.file.buffers.values().filter_map(|buffer| buffer.golden.as_ref());
        goldens.any(|golden| matches!(golden.source, DataSource::Recorded))
    }

    /// Whether any formula or `{name}` in the file reads this parameter.
    pub(super) fn reads(&self, name: &String) -> bool {
        self.names_read.by_settings.contains(name)
            || self.names_read.elsewhere.contains(name)
            || self.setup.as_ref().is_some_and(|setup| setup.free_names().contains(name))
    }

    /// Where the file describes this runner.
    pub fn runner_span(&self, runner: RunnerKind) -> Span {
        items(self.file.steps(runner)).first().map_or_else(|| self.top(), |step| step.span.clone())
    }

    /// The start of the file, for errors about the case as a whole.
    pub fn top(&self) -> Span {
        Span::new(&self.source, 0..0)
    }
}

impl Variant {
    /// `<case>/<variant>`, which filters match.
    pub fn id(&self) -> String {
        format!("{}/{}", self.case.name, self.name)
    }

    /// The names for every formula but `init` and `golden`. `params` holds the scalars of `setup`, so it runs
    /// again only where such a formula reads one of its arrays.
    pub fn scope(&self, params: &Params, seed: u64) -> Result<Scope, Diagnostic> {
        let is_missing =
            |name: &String| self.case.names_read.by_settings.contains(name) && !params.contains_key(name);
        match &self.case.setup {
            Some(setup) if setup.assigned_names().iter().any(is_missing) => {
                let mut scope = Scope::new(&self.params);
                scope.run_setup(setup, seed)?;
                Ok(scope)
            }
            _ => Ok(Scope::new(params)),
        }
    }

    /// `setup_scalars` is what `Scope::run_setup` returned, or empty for a case with no `setup`.
    pub fn resolve(&self, setup_scalars: &Params) -> Result<Resolved, Diagnostic> {
        self.resolve_with_seed(setup_scalars, self.seed)
    }

    /// As `resolve`, where `setup` ran with another seed than the case's.
    pub fn resolve_with_seed(&self, setup_scalars: &Params, seed: u64) -> Result<Resolved, Diagnostic> {
        let file = &self.case.file;
        let mut params = self.params.clone();
        params.extend(setup_scalars.clone());
        let scope = self.scope(&params, seed)?;
        let fill = Filler { variant: self, params: &params };
        let resolver = Resolver { scope: &scope, fill };
        let buffers = file.buffers.iter().map(|(name, table)| resolver.buffer(name, table)).try_collect()?;
        let generator = match &file.generator {
            Some(command) => Some(Generator {
                command: fill.command(command)?,
                depends: items(&file.depends).iter().map(|path| fill.existing_file(path)).try_collect()?,
                span: command.span.clone(),
            }),
            None => None,
        };
        let timeout =
            file.timeout.as_ref().map_or(Ok(DEFAULT_TIMEOUT), |seconds| timeout(seconds, &scope))?;
        Ok(Resolved { params, buffers, generator, timeout })
    }
}

impl Resolved {
    /// The files that the variant's data is made from.
    pub fn files(&self, case_dir: &Path) -> Vec<PathBuf> {
        let sources = self.buffers.iter().flat_map(|buffer| buffer.init.iter().chain(&buffer.golden));
        let named =
            self.generator.iter().flat_map(|generator| &generator.command).map(|word| case_dir.join(word));
        let listed = self.generator.iter().flat_map(|generator| generator.depends.clone());
        sources.flat_map(Data::files).chain(named.filter(|path| path.is_file())).chain(listed).collect()
    }
}

impl Data {
    fn files(&self) -> Vec<PathBuf> {
        match self {
            Self::File { path, .. } => vec![path.clone()],
            Self::Fields(fields) => fields.iter().flatten().flat_map(Self::files).collect(),
            Self::Formula(_) | Self::Generated { .. } | Self::Recorded(_) => Vec::new(),
        }
    }
}

fn decode(bytes: Vec<u8>, shown: &Path) -> Result<String, Diagnostic> {
    const REMEDY: &str = "save the file as UTF-8";
    // Without a byte order mark, UTF-16 passes for UTF-8 that is full of zeros.
    if let [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0, _, 0, _, ..] | [_, 0, _, 0, ..] = bytes[..] {
        return Err(
            Diagnostic::new(format!("{} is UTF-16, and TOML must be UTF-8", shown.display())).help(REMEDY)
        );
    }
    String::from_utf8(bytes).map_err(|error| {
        let (bytes, at) = (error.as_bytes(), error.utf8_error().valid_up_to());
        let source = Source { path: shown.to_owned(), text: String::from_utf8_lossy(bytes).into_owned() };
        let message = format!("the byte {:#04x} is not UTF-8, which TOML must be", bytes[at]);
        Span::new(&Arc::new(source), at..at + 1).error(message).help(REMEDY)
    })
}

fn timeout(seconds: &Expr, scope: &Scope) -> Result<Duration, Diagnostic> {
    const LONGEST: f64 = 1e6;
    match seconds.number(scope)? {
        value if value > 0.0 && value <= LONGEST => Ok(Duration::from_secs_f64(value)),
        value => Err(seconds
            .span()
            .error(format!("a timeout is above 0 and at most {LONGEST} seconds, not {value}"))),
    }
}
