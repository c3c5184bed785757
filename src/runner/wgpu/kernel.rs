//! Reads and parses a kernel, and specialises it. None of this needs a device.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use naga::back::pipeline_constants::{PipelineConstantError, process_overrides};
use naga::compact::{KeepUnused, compact};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};

use super::cache::Cache;
use super::interface::{self, Constant};
use super::shader::Shader;
use super::source::{Language, SourceMap, causes};
use super::{glsl, spirv, values, wgsl};
use crate::case::Kernel;
use crate::diagnostic::{Diagnostic, Source};
use crate::finding_kind::FindingKind;
use crate::formula::Params;
use crate::runner::Fault;

/// All that decides what a kernel means, and so the key under which it is cached.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct KernelFiles {
    /// Each file's path as messages show it, and its contents.
    files: Vec<(PathBuf, Arc<[u8]>)>,
    prelude: String,
    entry: Option<String>,
}

/// The value of each of a kernel's constants, where a parameter gives one.
type ConstantBits = Vec<Option<u64>>;

/// One entry point of a kernel, before its overrides have values.
pub struct Loaded {
    pub map: Arc<SourceMap>,
    /// The names of all storage and uniform variables in the files, whether the entry point uses them or not.
    pub declared: Vec<String>,
    /// The overrides that the entry point uses.
    pub constants: Vec<Constant>,
    parsed: Parsed,
    shaders: Cache<(ConstantBits, Form), Result<Arc<Shader>, Fault>>,
}

#[allow(clippy::large_enum_variant)]
enum Parsed {
    Naga { module: naga::Module, info: ModuleInfo },
    Spirv(spirv::Passthrough),
}

/// The form in which a shader is wanted. Only SPIR-V has two.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Form {
    Original,
    /// As naga's IR, if naga can read it.
    Naga,
}

impl KernelFiles {
    pub fn read(kernel: &Kernel, root: &Path) -> Result<Self, Fault> {
        let read = |path: &PathBuf| {
            let shown = path.strip_prefix(root).unwrap_or(path);
            match fs::read(path) {
                Ok(bytes) => Ok((shown.to_owned(), bytes.into())),
                Err(error) => Err(bad_case(shown, format!("cannot be read: {error}"))),
            }
        };
        let files = kernel.files.iter().map(read).try_collect()?;
        Ok(Self { files, prelude: kernel.prelude.clone(), entry: kernel.entry.clone() })
    }

    fn source_map(&self) -> Result<SourceMap, Fault> {
        let (path, _) =
            self.files.last().ok_or_else(|| Fault::new(FindingKind::BadCase, "`kernel` names no file"))?;
        let language = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("wgsl") => Language::Wgsl,
            Some("comp" | "glsl") => Language::Glsl,
            Some("spv") if self.files.len() == 1 && self.prelude.is_empty() => {
                return Ok(SourceMap::join(Language::Spirv, path.clone(), Vec::new(), ""));
            }
            Some("spv") => {
                return Err(bad_case(path, "is compiled, so it takes no prelude and no other files"));
            }
            _ => return Err(bad_case(path, "is not a .wgsl, .comp or .spv file")),
        };
        let source = |(path, bytes): &(PathBuf, Arc<[u8]>)| match str::from_utf8(bytes) {
            Ok(text) => {
                Ok(Source { path: path.clone(), text: text.trim_start_matches('\u{feff}').to_owned() })
            }
            Err(error) => Err(bad_case(path, format!("is not UTF-8 text: {error}"))),
        };
        let prelude =
            if language == Language::Glsl { glsl::prelude(&self.prelude) } else { self.prelude.clone() };
        Ok(SourceMap::join(language, path.clone(), self.files.iter().map(source).try_collect()?, &prelude))
    }

    pub fn load(&self) -> Result<Arc<Loaded>, Fault> {
        let map = Arc::new(self.source_map()?);
        let entry = self.entry.as_deref();
        let loaded = match map.language {
            Language::Wgsl => Loaded::from_module(&map, wgsl::parse(&map)?, entry),
            Language::Glsl => Loaded::from_module(&map, glsl::parse(&map)?, entry),
            Language::Spirv => Loaded::from_spirv(&map, &self.files[0].1, entry),
        };
        loaded.map(Arc::new)
    }
}

fn bad_case(path: &Path, problem: impl AsRef<str>) -> Fault {
    Fault::new(FindingKind::BadCase, format!("the kernel {} {}", path.display(), problem.as_ref()))
}

/// The index of the compute entry point that a step means.
pub fn choose_entry(map: &SourceMap, names: &[&str], wanted: Option<&str>) -> Result<usize, Fault> {
    let (path, all) = (map.path.display(), names.iter().map(|name| format!("`{name}`")).join(", "));
    let diagnostic = match (wanted, names.iter().position(|name| Some(*name) == wanted)) {
        (_, Some(index)) => return Ok(index),
        (None, _) if names.len() == 1 => return Ok(0),
        _ if names.is_empty() => {
            return Err(Fault::new(FindingKind::Compile, format!("{path} has no compute entry point")));
        }
        (None, _) => {
            Diagnostic::new(format!("{path} has several entry points: {all}")).help("name one with `entry`")
        }
        (Some(wanted), _) => Diagnostic::new(format!("{path} has no entry point `{wanted}`, only {all}"))
            .suggest(wanted, names),
    };
    Err(Fault::from_diagnostic(FindingKind::Binding, &diagnostic))
}

/// The module with one entry point and only what that uses: the rest must not ask for a parameter, a buffer or a
/// device feature.
pub fn keep_entry(
    map: &SourceMap,
    mut module: naga::Module,
    entry: Option<&str>,
) -> Result<(naga::Module, ModuleInfo), Fault> {
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::all());
    validator.validate(&module).map_err(|error| map.invalid(&error))?;
    module.entry_points.retain(|entry| entry.stage == naga::ShaderStage::Compute);
    let names = module.entry_points.iter().map(|entry| entry.name.as_str()).collect_vec();
    let index = choose_entry(map, &names, entry)?;
    module.entry_points = vec![module.entry_points.swap_remove(index)];
    compact(&mut module, KeepUnused::No);
    let info = validator.validate(&module).map_err(|error| map.invalid(&error))?;
    Ok((module, info))
}

impl Loaded {
    fn from_module(map: &Arc<SourceMap>, module: naga::Module, entry: Option<&str>) -> Result<Self, Fault> {
        let declared = interface::declared_names(&module, map.language);
        let (module, info) = keep_entry(map, module, entry)?;
        let constants = interface::constants(&module, map)?;
        let parsed = Parsed::Naga { module, info };
        Ok(Self { map: map.clone(), declared, constants, parsed, shaders: Cache::default() })
    }

    fn from_spirv(map: &Arc<SourceMap>, bytes: &[u8], entry: Option<&str>) -> Result<Self, Fault> {
        let passthrough = spirv::Passthrough::new(map, spirv::words(map, bytes)?, entry)?;
        let (declared, constants) = (passthrough.declared.clone(), passthrough.constants.clone());
        let parsed = Parsed::Spirv(passthrough);
        Ok(Self { map: map.clone(), declared, constants, parsed, shaders: Cache::default() })
    }

    /// Parameters that no override takes have no part in the result, so such launches share it.
    pub fn specialise(&self, params: &Params, form: Form) -> Result<Arc<Shader>, Fault> {
        let values: Vec<_> = self
            .constants
            .iter()
            .map(|constant| values::constant(&self.map, constant, params))
            .try_collect()?;
        let form = if matches!(self.parsed, Parsed::Spirv(_)) { form } else { Form::Naga };
        self.shaders.get((values.clone(), form), || {
            let given =
                self.constants.iter().zip(values).filter_map(|(constant, bits)| Some((constant, bits?)));
            match &self.parsed {
                Parsed::Naga { module, info } => self.resolve_overrides(module, info, given.collect()),
                Parsed::Spirv(passthrough) => passthrough.specialise(&self.map, given.collect(), form),
            }
        })
    }

    fn resolve_overrides(
        &self,
        module: &naga::Module,
        info: &ModuleInfo,
        given: Vec<(&Constant, u64)>,
    ) -> Result<Arc<Shader>, Fault> {
        let values =
            given.iter().map(|(constant, bits)| (constant.key.clone(), values::widen(constant.dtype, *bits)));
        match process_overrides(module, info, None, &values.collect()) {
            Ok((module, _)) => Shader::from_module(&self.map, module.into_owned()),
            Err(PipelineConstantError::ValidationError(error)) => Err(self.map.invalid(&error)),
            Err(error) => {
                let values = given.iter().map(|(constant, bits)| {
                    format!("{} = {}", constant.name, values::widen(constant.dtype, *bits))
                });
                let values = values.collect_vec().join(", ");
                let message = format!("cannot apply the overrides ({values}): {}", causes(&error));
                Err(self.map.fault(FindingKind::Compile, naga::Span::UNDEFINED, message))
            }
        }
    }
}
