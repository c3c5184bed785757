//! Turns kernel files into code that the driver can load. None of it needs a GPU.

mod cache;
mod log;
mod nvrtc;
mod precompiled;
mod ptx;
pub mod signature;
mod source_unit;
mod sources;
pub mod toolkit;

use std::env;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use indexmap::IndexMap;
use nvrtc::Nvrtc;
use ptx::Ptx;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use signature::{Entry, Offer};
use source_unit::SourceUnit;
pub use sources::Files;
use toolkit::{PATH_VARIABLE, Toolkit};

use super::Stop;
use crate::case::CudaLaunch;
use crate::finding_kind::FindingKind;
use crate::project::Project;
use crate::runner::Fault;

/// Raise it when the same input would compile to something else, or [`Compiled`] changes.
const CACHE_VERSION: u32 = 2;

/// The hash of everything that decides what a unit compiles to.
pub type Key = [u8; 32];

/// One module. The steps of a job that use the same files share it, and so its `__device__` variables.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Unit {
    files: Vec<PathBuf>,
    prelude: String,
    include: Vec<PathBuf>,
    options: Vec<String>,
    pub entries: Vec<Option<String>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Compiled {
    /// A cubin, or PTX.
    #[serde(with = "serde_bytes")]
    pub image: Vec<u8>,
    /// One for each of the unit's entries. Only the driver can list those of a `.cubin` file.
    pub entries: Option<Vec<Entry>>,
    /// Whether a run may leave something in the module that the next would see.
    pub has_state: bool,
    pub has_shared_memory: bool,
    /// Whether it is known to belong to the key that it was asked for under.
    pub may_be_kept: bool,
}

impl Compiled {
    fn of_ptx(image: Vec<u8>, ptx: &Ptx, entries: Vec<Entry>) -> Self {
        Self {
            image,
            entries: Some(entries),
            has_state: ptx.has_state(),
            has_shared_memory: ptx.has_shared_memory(),
            may_be_kept: true,
        }
    }
}

impl Unit {
    /// The units of a job, and for each launch the numbers of its unit and of its entry there.
    pub fn of(launches: &[CudaLaunch]) -> (Vec<Self>, Vec<(usize, usize)>) {
        let mut units = IndexMap::<_, indexmap::IndexSet<_>>::new();
        let places = launches.iter().map(|CudaLaunch { kernel, include, options, .. }| {
            let unit = units.entry((&kernel.files, &kernel.prelude, include, options));
            (unit.index(), unit.or_default().insert_full(&kernel.entry).0)
        });
        let places = places.collect();
        let units = units.into_iter().map(|((files, prelude, include, options), entries)| Self {
            files: files.clone(),
            prelude: prelude.clone(),
            include: include.clone(),
            options: options.clone(),
            entries: entries.into_iter().cloned().collect(),
        });
        (units.collect(), places)
    }

    fn is(&self, extension: &str) -> bool {
        self.files
            .iter()
            .any(|file| file.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension)))
    }

    fn is_source(&self) -> bool {
        !self.is("ptx") && !self.is("cubin")
    }
}

pub struct Compiler {
    project: Project,
    /// The compute capability, such as 90.
    capability: u32,
    /// With its fingerprint.
    toolkit: Option<(Toolkit, String)>,
    /// Loaded at the first miss in the cache, since that takes longer than a small suite.
    nvrtc: OnceLock<Result<Nvrtc, String>>,
    driver_major: u32,
}

impl Compiler {
    pub fn new(root: &Path, capability: u32, driver_major: u32) -> Self {
        Self::with(Toolkit::find(root, driver_major), root, capability, driver_major)
    }

    pub fn with(toolkit: Option<Toolkit>, root: &Path, capability: u32, driver_major: u32) -> Self {
        let toolkit = toolkit.map(|toolkit| {
            let fingerprint = toolkit.fingerprint();
            (toolkit, fingerprint)
        });
        Self {
            project: Project { root: root.to_owned() },
            capability,
            toolkit,
            nvrtc: OnceLock::new(),
            driver_major,
        }
    }

    /// `None` where the unit may read files that cannot be listed: it is then compiled every time.
    pub fn key(&self, unit: &Unit, files: &Files) -> Option<Key> {
        let fingerprint = self.toolkit.as_ref().map(|(_, fingerprint)| fingerprint);
        let setting =
            (env!("CARGO_PKG_VERSION"), CACHE_VERSION, source_unit::HEADERS, fingerprint, self.capability);
        let mut hash = Sha256::new().chain_update(postcard::to_stdvec(&(setting, unit)).ok()?);
        for file in &unit.files {
            hash.update(files.read(file)?.digest);
        }
        if unit.is_source() {
            let sources = SourceUnit::new(unit, files).sources;
            if sources.incomplete {
                return None;
            }
            for ((path, _), file) in &sources.found {
                hash.update(path.as_os_str().as_encoded_bytes());
                hash.update(file.digest);
            }
        }
        Some(hash.finalize().into())
    }

    /// `key` is what [`Compiler::key`] gave for `unit` and `files`.
    pub fn compile(&self, unit: &Unit, key: Option<Key>, files: &Files) -> Result<Compiled, Stop> {
        if !unit.is_source() {
            return Ok(precompiled::read(unit, files, &self.project)?);
        } else if let Some(compiled) = key.and_then(|key| cache::load(&self.project, &key)) {
            return Ok(compiled);
        }
        let (toolkit, _) = self.toolkit.as_ref().ok_or_else(|| self.no_toolkit())?;
        let broken = |error: &String| Fault::new(FindingKind::NoDevice, error);
        let nvrtc = self.nvrtc.get_or_init(|| Nvrtc::load(toolkit)).as_ref().map_err(broken)?;
        let architecture = self.architecture(&nvrtc.architectures().map_err(|error| broken(&error))?)?;
        let mut compiled = SourceUnit::new(unit, files).compile(
            nvrtc,
            &architecture,
            &toolkit.include,
            &self.project.root,
        )?;
        // A file that was saved during the compilation would put the new code under the old key.
        if let Some(key) = key.filter(|&key| self.key(unit, &Files::default()) == Some(key)) {
            // A cache that cannot be written costs only time.
            let _ = cache::store(&self.project, &key, &compiled);
        } else {
            compiled.may_be_kept = false;
        }
        Ok(compiled)
    }

    /// Compiles the kernels of one job and checks its arguments, as a run does before it needs the device.
    pub fn check(&self, launches: &[CudaLaunch], buffers: &[Offer]) -> Result<(), Stop> {
        let (files, (units, places)) = (Files::default(), Unit::of(launches));
        let compiled = units.iter().map(|unit| self.compile(unit, self.key(unit, &files), &files));
        let compiled = compiled.collect::<Result<Vec<_>, _>>()?;
        for (launch, (unit, entry)) in launches.iter().zip(places) {
            if let Some(entries) = &compiled[unit].entries {
                entries[entry].check(&launch.args, buffers)?;
            }
        }
        Ok(())
    }

    fn architecture(&self, supported: &[u32]) -> Result<String, Stop> {
        const FIRST_WITH_OWN_FEATURES: u32 = 90;
        let capability = self.capability;
        match supported.iter().filter(|&&known| known <= capability).max() {
            // The code runs on this device alone, so it may use what only this architecture has, such as wgmma.
            Some(&known) if known == capability && known >= FIRST_WITH_OWN_FEATURES => {
                Ok(format!("sm_{known}a"))
            }
            Some(&known) if known == capability => Ok(format!("sm_{known}")),
            // The driver translates PTX for a device that is newer than the compiler.
            Some(older) => Ok(format!("compute_{older}")),
            None => Err(Stop::Skip(format!(
                "this NVRTC no longer compiles for sm_{capability}; name an older one in {PATH_VARIABLE}"
            ))),
        }
    }

    fn no_toolkit(&self) -> Stop {
        let wheels = match self.driver_major {
            ..=12 => "nvidia-cuda-nvrtc-cu12 nvidia-cuda-runtime-cu12",
            _ => "nvidia-cuda-nvrtc nvidia-cuda-runtime",
        };
        let lacking = format!("NVRTC for CUDA {} or older", self.driver_major);
        match env::var_os(PATH_VARIABLE).filter(|named| !named.is_empty()) {
            Some(named) => {
                let message = format!("{PATH_VARIABLE} names {}, which has no {lacking}", named.display());
                Fault::new(FindingKind::NoDevice, message).into()
            }
            None => Stop::Skip(format!(
                "found no {lacking}: install the CUDA toolkit, or `pip install {wheels}`, \
                 or set {PATH_VARIABLE}"
            )),
        }
    }

    /// The fault for what the driver's own assembler said of `unit`.
    pub fn rejected(&self, unit: &Unit, log: &str) -> Fault {
        const PLACE: &str = "ptxas application ptx input, line ";
        let file = unit.files.first().map(|file| file.display().to_string()).unwrap_or_default();
        let line = |line: &str| match line.strip_prefix(PLACE).and_then(|rest| rest.split_once("; ")) {
            Some((number, text)) if unit.is("ptx") => format!("{file}({number}): {text}\n"),
            _ => format!("{file}: {line}\n"),
        };
        log::fault(&log.lines().map(line).collect::<String>(), &self.project.root)
    }
}
