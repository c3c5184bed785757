//! Finds NVRTC, CUDA's headers and NVIDIA's tools, in a toolkit or in NVIDIA's Python wheels.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};

/// Names a toolkit, a Python environment or a `site-packages` folder. No other place is then searched.
pub const PATH_VARIABLE: &str = "GOLDBIN_CUDA_PATH";

/// The major versions of CUDA that goldbin works with, newest first.
const MAJORS: [u32; 2] = [13, 12];

#[derive(Debug)]
pub struct Toolkit {
    pub nvrtc: PathBuf,
    pub include: Vec<PathBuf>,
}

impl Toolkit {
    pub fn find(project: &Path, driver_major: u32) -> Option<Self> {
        roots(project).find_map(|root| Self::at(&root, driver_major))
    }

    /// A driver loads no code from a compiler of a later major version, so those are passed over.
    pub fn at(root: &Path, driver_major: u32) -> Option<Self> {
        let mut majors = MAJORS.into_iter().filter(|major| *major <= driver_major);
        majors.find_map(|major| installations(root, major).iter().find_map(|parts| Self::of(parts, major)))
    }

    fn of(parts: &[PathBuf], major: u32) -> Option<Self> {
        let name =
            if cfg!(windows) { format!("nvrtc64_{major}0_0.dll") } else { format!("libnvrtc.so.{major}") };
        let multiarch = format!("lib/{}-linux-gnu", env::consts::ARCH);
        let folders = ["lib64", "lib", &multiarch, "bin", "bin/x64", "bin/x86_64"];
        let mut libraries = parts.iter().flat_map(|part| folders.map(|folder| part.join(folder).join(&name)));
        let include = parts.iter().flat_map(|part| [part.join("include"), part.join("include/cccl")]);
        Some(Self {
            nvrtc: libraries.find(|library| library.is_file())?,
            include: include.filter(|folder| folder.is_dir()).collect(),
        })
    }

    /// Changes when the compiler or its headers do, and is known without loading the compiler.
    pub fn fingerprint(&self) -> String {
        let versioned = ["cuda_runtime_api.h", "cuda_fp16.hpp", "cuda/std/__cccl/version.h", "crt/mma.h"];
        let headers = self.include.iter().flat_map(|folder| versioned.map(|header| folder.join(header)));
        let stamp =
            |path: PathBuf| fs::metadata(&path).ok().map(|file| (path, file.len(), file.modified().ok()));
        format!("{:?}", headers.chain([self.nvrtc.clone()]).filter_map(stamp).collect::<Vec<_>>())
    }

    /// NVRTC opens this library by its bare name, which fails in a wheel unless it is already loaded.
    pub fn builtins(&self) -> Option<PathBuf> {
        let folder = self.nvrtc.parent()?;
        let real = dunce::canonicalize(&self.nvrtc).ok()?;
        [real.parent()?, folder].into_iter().find_map(|folder| {
            ["libnvrtc-builtins.so", "nvrtc-builtins64"].iter().find_map(|name| children(folder, name).pop())
        })
    }
}

/// A program of the toolkit, such as `ncu`.
pub fn find_tool(project: &Path, name: &str) -> Option<PathBuf> {
    let mut in_toolkits =
        roots(project).filter_map(|root| which::which_in(name, Some(root.join("bin")), ".").ok());
    in_toolkits.next().or_else(|| which::which(name).ok())
}

fn roots(project: &Path) -> Box<dyn Iterator<Item = PathBuf>> {
    let variable = |name: &str| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    if let Some(named) = variable(PATH_VARIABLE) {
        return Box::new(std::path::absolute(named).into_iter());
    }
    let prefix_of = |program: &str| Some(which::which(program).ok()?.parent()?.parent()?.to_owned());
    let named = ["CUDA_HOME", "CUDA_PATH", "VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(variable);
    let roots = named
        .chain([project.join(".venv")])
        .chain(["nvcc"].into_iter().filter_map(prefix_of))
        .chain(["/usr/local/cuda", "/opt/cuda"].map(PathBuf::from))
        .chain(["python3", "python"].into_iter().filter_map(prefix_of))
        .chain(env::home_dir().map(|home| home.join(".local")))
        .chain(["/usr/local", "/usr"].map(PathBuf::from));
    Box::new(roots)
}

/// The ways in which `root` may hold CUDA, each as the folders that have a `lib` or an `include`.
fn installations(root: &Path, major: u32) -> Vec<Vec<PathBuf>> {
    let mut found: Vec<_> =
        children(&root.join("targets"), "").into_iter().map(|target| vec![target]).collect();
    found.extend([vec![root.to_owned()], vec![root.join("Library")]]);
    let pythons = children(&root.join("lib"), "python3");
    let packages =
        pythons.iter().flat_map(|python| [python.join("site-packages"), python.join("dist-packages")]);
    for packages in packages.chain([root.join("Lib/site-packages"), root.to_owned()]) {
        let nvidia = packages.join("nvidia");
        // CUDA 13's wheels share one folder; CUDA 12's have one each.
        found.push(vec![nvidia.join(format!("cu{major}"))]);
        found.push(
            ["cuda_nvrtc", "cuda_runtime", "cuda_cccl", "cuda_nvcc"].map(|part| nvidia.join(part)).into(),
        );
    }
    found
}

/// The entries of `folder` whose names start with `prefix`, sorted.
fn children(folder: &Path, prefix: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let matching = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix));
    itertools::sorted(matching.map(|entry| entry.path())).collect()
}
