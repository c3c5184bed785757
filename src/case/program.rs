//! What a runner executes for one variant: plain data, with every formula evaluated and `repeat` unrolled.
//!
//! Buffers are named by their index in the variant's list, and paths are absolute.

use std::fmt;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::array::Dtype;
use crate::formula::Params;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum RunnerKind {
    Wgpu,
    Cuda,
    Exec,
}

impl RunnerKind {
    pub const ALL: [Self; 3] = [Self::Wgpu, Self::Cuda, Self::Exec];
}

impl fmt::Display for RunnerKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Launches in order, over the same buffers.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Program {
    Wgpu(Vec<WgpuLaunch>),
    Cuda(Vec<CudaLaunch>),
    Exec(Vec<ExecLaunch>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Kernel {
    /// Joined in order. They existed when the case was resolved.
    pub files: Vec<PathBuf>,
    pub prelude: String,
    pub entry: Option<String>,
}

/// A size of zero launches nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Grid {
    /// Invocations, rounded up to whole groups.
    Threads([u64; 3]),
    Groups([u64; 3]),
}

impl Grid {
    pub fn groups(self, group_size: [u32; 3]) -> [u64; 3] {
        match self {
            Self::Threads(threads) => {
                std::array::from_fn(|axis| threads[axis].div_ceil(group_size[axis].max(1).into()))
            }
            Self::Groups(groups) => groups,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WgpuLaunch {
    /// The step of the case that this launch comes from, counting from 0.
    pub step: usize,
    pub kernel: Kernel,
    pub grid: Grid,
    /// Shader variables that `bind` maps to a buffer of another name, before any swap.
    pub bind: Vec<(String, usize)>,
    /// Two buffers that take each other's place in this launch.
    pub swapped: Option<[usize; 2]>,
    /// The variant's parameters, then `iteration` and the step's own.
    pub params: Params,
    /// Those of `params` that nothing in the case file reads: each is meant for a shader, or is misspelt.
    pub unread: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CudaLaunch {
    pub step: usize,
    pub kernel: Kernel,
    /// The case's `include` folders.
    pub include: Vec<PathBuf>,
    /// The case's `options` for NVRTC.
    pub options: Vec<String>,
    pub grid: Grid,
    pub block: [u32; 3],
    /// With any swap applied.
    pub args: Vec<CudaArg>,
    pub shared_bytes: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum CudaArg {
    Buffer(usize),
    Scalar { dtype: Dtype, bytes: Vec<u8> },
}

/// Its paths are relative to the top of the fresh folder and stay inside it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ExecLaunch {
    pub step: usize,
    /// Never empty.
    pub command: Vec<String>,
    /// The absolute folder of the case file, against which a relative program path is resolved.
    pub case_dir: PathBuf,
    pub cwd: PathBuf,
    pub env: Vec<(String, String)>,
    /// Where buffers are put before the program runs, with defaults and any swap applied.
    pub inputs: Vec<(usize, PathBuf)>,
    /// The files that the program must write, likewise.
    pub outputs: Vec<(usize, PathBuf)>,
    pub goldens: Vec<(usize, PathBuf)>,
}
