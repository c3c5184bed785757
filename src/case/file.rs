//! The keys of a case file. The comments here are also what editors show, through `goldbin schema`.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::RunnerKind;
use super::buffers::{DataSpec, UnorderedSpec};
use super::spanned::At;
use super::template::Template;
use super::tolerance::ToleranceSpec;
use super::values::{Expr, List, Literal};
use crate::finding_kind::FindingKind;

pub type Table<T> = IndexMap<At<String>, T>;

/// The JSON Schema of a case file.
pub fn schema() -> schemars::Schema {
    let mut schema =
        schemars::generate::SchemaSettings::draft07().into_generator().into_root_schema_for::<CaseFile>();
    schema.insert("title".into(), "goldbin case".into());
    schema
}

/// One test of a kernel: its parameters, its buffers and how to run it.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub struct CaseFile {
    pub description: Option<String>,
    /// The filter `tag:NAME` chooses the cases that have the tag.
    #[serde(default)]
    pub tags: Vec<String>,
    /// With a buffer's name, it selects that buffer's random stream. A number, or a formula over the parameters.
    pub seed: Option<Expr>,
    /// Numbers, booleans and strings. Lists are swept as a product.
    #[serde(default)]
    pub params: Table<List<Literal>>,
    /// Named sets of parameters, each laid over `params`.
    #[serde(default)]
    pub variants: Table<Table<List<Literal>>>,
    /// A formula that drops the combinations for which it is false.
    #[serde(rename = "where")]
    pub condition: Option<Expr>,
    /// Statements run once per variant. Every formula sees their names, and their scalars are parameters.
    pub setup: Option<At<String>>,
    /// A command, run in an empty folder, that writes the files which `{ generated = "path" }` names.
    pub generator: Option<List<Template>>,
    /// Further files that the generator reads.
    pub depends: Option<List<Template>>,
    /// Seconds per run; 60 by default.
    pub timeout: Option<Expr>,
    pub buffers: Table<BufferTable>,
    /// A WGSL, GLSL or SPIR-V implementation. A list of steps is a pipeline.
    pub wgpu: Option<List<At<Step>>>,
    /// A CUDA implementation. A list of steps is a pipeline.
    pub cuda: Option<List<At<Step>>>,
    /// A host program. A list of steps is a pipeline.
    pub exec: Option<List<At<Step>>>,
}

impl CaseFile {
    pub fn steps(&self, runner: RunnerKind) -> &Option<List<At<Step>>> {
        match runner {
            RunnerKind::Wgpu => &self.wgpu,
            RunnerKind::Cuda => &self.cuda,
            RunnerKind::Exec => &self.exec,
        }
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table")]
#[schemars(rename = "Buffer")]
pub struct BufferTable {
    /// bool, i4 to i64, u4 to u64, f4e2m1, f8e4m3fn, f8e5m2, f16, bf16, f32, f64, c64, c128, or NumPy's name.
    pub dtype: Option<Template>,
    /// In place of `dtype`: the fields of a struct.
    #[serde(default)]
    pub fields: Table<FieldTable>,
    /// Bytes from one struct to the next; by default as in C.
    pub stride: Option<Expr>,
    /// Numbers or formulas. The layout is row-major.
    pub shape: List<Expr>,
    /// The contents before the run.
    pub init: Option<DataSpec>,
    /// The expected contents after the run.
    pub golden: Option<DataSpec>,
    pub tolerance: Option<ToleranceSpec>,
    /// A formula: only elements where it is true are compared.
    pub mask: Option<Expr>,
    /// Sort both sides, whole or along an axis, before they are compared.
    pub unordered: Option<UnorderedSpec>,
    /// A formula that must be true everywhere. In it, `actual.NAME` is a buffer after the run.
    pub verify: Option<Expr>,
    /// The kernel may leave anything here.
    #[serde(default)]
    pub scratch: bool,
    /// True, or a formula over the parameters: accept that a trivial output would pass.
    pub allow_weak: Option<Expr>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table")]
#[schemars(rename = "Field")]
pub struct FieldTable {
    pub dtype: Template,
    /// The shape within one struct, such as `[3]` for a `vec3`.
    pub shape: Option<List<Expr>>,
    /// Bytes from the start of the struct; by default as in C.
    pub offset: Option<Expr>,
    pub init: Option<DataSpec>,
    pub golden: Option<DataSpec>,
    pub tolerance: Option<ToleranceSpec>,
    pub mask: Option<Expr>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table")]
pub struct Step {
    /// wgpu and cuda: a file, or files joined in order.
    pub kernel: Option<List<Template>>,
    /// wgpu and cuda: text put before the kernel.
    pub prelude: Option<Template>,
    /// wgpu and cuda: the entry point, where there are several. For cuda it may be a template instance.
    pub entry: Option<Template>,
    /// wgpu and cuda: one to three counts of invocations, rounded up to whole groups.
    pub threads: Option<List<Expr>>,
    /// wgpu and cuda: one to three counts of groups.
    pub groups: Option<List<Expr>>,
    /// wgpu: the buffer for each shader variable whose name differs.
    pub bind: Option<At<Table<Template>>>,
    /// cuda: one to three sizes of a block.
    pub block: Option<List<Expr>>,
    /// cuda: buffers and typed scalars, such as `int32(n)`, in order.
    pub args: Option<List<Expr>>,
    /// cuda: bytes of dynamic shared memory.
    pub shared: Option<Expr>,
    /// cuda: folders to search for headers.
    pub include: Option<List<Template>>,
    /// cuda: options for NVRTC.
    pub options: Option<List<Template>>,
    /// exec: the program and its arguments.
    pub command: Option<List<Template>>,
    /// exec: the subfolder that the program runs in.
    pub cwd: Option<Template>,
    /// exec: further environment variables.
    pub env: Option<At<Table<Template>>>,
    /// exec: paths for inputs, in place of `<buffer>.bin`.
    pub inputs: Option<At<Table<Template>>>,
    /// exec: paths of outputs, in place of `<buffer>.out.bin`.
    pub outputs: Option<At<Table<Template>>>,
    /// exec: goldens to put in the folder, for programs that read them.
    pub goldens: Option<At<Table<Template>>>,
    /// Values or formulas for this step alone.
    #[serde(default)]
    pub params: Table<Expr>,
    /// Run the step this many times, with the index as the parameter `iteration`.
    pub repeat: Option<Expr>,
    /// Two buffers that change places between runs.
    pub swap: Option<List<Template>>,
    pub skip: Option<List<At<Skip>>>,
    pub xfail: Option<List<At<Xfail>>>,
    /// The bytes that the step moves, for GB/s.
    pub bytes: Option<Expr>,
    /// The floating-point operations that the step does, for GFLOP/s.
    pub flops: Option<Expr>,
    pub bounds: Option<List<At<BoundTable>>>,
}

/// Do not run the variant.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Skip {
    /// A formula over the parameters and `device` (`name`, `type`, `backend`, `arch`, `driver`).
    pub when: Option<Expr>,
    pub reason: Template,
}

/// Expect a failure. A pass then fails.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Xfail {
    /// A formula over the parameters and `device`.
    pub when: Option<Expr>,
    pub reason: Template,
    /// The kind of finding that is expected; `mismatch` by default.
    pub kind: Option<FindingKind>,
}

/// A limit on a measurement.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Bound")]
pub struct BoundTable {
    /// ms, gb_per_second, gflop_per_second, local_bytes, registers, shared_bytes, or an Nsight Compute metric.
    pub metric: At<String>,
    pub min: Option<Expr>,
    pub max: Option<Expr>,
    /// A formula over the parameters and `device`.
    pub when: Option<Expr>,
}
