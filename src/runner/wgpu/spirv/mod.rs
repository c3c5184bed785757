//! SPIR-V. A Vulkan driver gets it as it is, since naga's translation does not always keep its meaning.

mod constants;
mod edit;
mod reflect;
mod translate;

use naga::valid::Capabilities;
use spirq::spirv::{Capability, Op};

pub use edit::{add_probe, renumber_bindings, shorten};
pub use reflect::Passthrough;

use super::source::SourceMap;
use crate::finding_kind::FindingKind;
use crate::runner::Fault;

const HEADER_WORDS: usize = 5;

/// An instruction's words: its opcode and length, then its operands.
#[derive(Clone, Copy)]
struct Instruction<'a>(&'a [u32]);

impl<'a> Instruction<'a> {
    fn is(self, op: Op) -> bool {
        self.0[0] & 0xffff == op as u32
    }

    fn op(self) -> Option<Op> {
        Op::from_u32(self.0[0] & 0xffff)
    }

    fn operands(self, op: Op) -> Option<&'a [u32]> {
        self.is(op).then(|| &self.0[1..])
    }
}

/// It stops at the first one that is cut off.
fn instructions(words: &[u32]) -> impl Iterator<Item = Instruction<'_>> + Clone {
    let mut rest = words.get(HEADER_WORDS..).unwrap_or_default();
    std::iter::from_fn(move || {
        let length = *rest.first()? as usize >> 16;
        rest.split_off(..length).filter(|words| !words.is_empty()).map(Instruction)
    })
}

/// The operands of each `op`.
fn all(words: &[u32], op: Op) -> impl Iterator<Item = &[u32]> + Clone {
    instructions(words).filter_map(move |instruction| instruction.operands(op))
}

/// A whole module, from a file in either byte order.
pub fn words(map: &SourceMap, bytes: &[u8]) -> Result<Vec<u32>, Fault> {
    let (whole, rest) = bytes.as_chunks::<4>();
    let mut words: Vec<u32> = whole.iter().copied().map(u32::from_le_bytes).collect();
    if words.first() == Some(&spirq::spirv::MAGIC_NUMBER.swap_bytes()) {
        words.iter_mut().for_each(|word| *word = word.swap_bytes());
    }
    let covered: usize = instructions(&words).map(|instruction| instruction.0.len()).sum();
    let ends_well = instructions(&words).last().is_some_and(|last| last.is(Op::FunctionEnd));
    let problem = match words.first() {
        _ if bytes.starts_with(b"version https://git-lfs") => "is a Git LFS pointer; run `git lfs pull`",
        first if first != Some(&spirq::spirv::MAGIC_NUMBER) => "is not binary SPIR-V",
        _ if !rest.is_empty() || HEADER_WORDS + covered != words.len() || !ends_well => {
            "is cut off or damaged"
        }
        _ => return Ok(words),
    };
    Err(Fault::new(FindingKind::Compile, format!("{} {problem}", map.path.display())))
}

pub fn has_loop(words: &[u32]) -> bool {
    all(words, Op::LoopMerge).next().is_some()
}

/// The optional features that a module needs, as naga would name them.
pub fn capabilities(words: &[u32]) -> Capabilities {
    let declared = all(words, Op::Capability).filter_map(|operands| Capability::from_u32(*operands.first()?));
    let needed = declared.map(|capability| match capability {
        Capability::Float16 => Capabilities::SHADER_FLOAT16,
        Capability::Float64 => Capabilities::FLOAT64,
        Capability::Int16 => Capabilities::SHADER_INT16,
        Capability::Int64 => Capabilities::SHADER_INT64,
        Capability::Int64Atomics => Capabilities::SHADER_INT64_ATOMIC_ALL_OPS,
        Capability::AtomicFloat32AddEXT => Capabilities::SHADER_FLOAT32_ATOMIC,
        Capability::GroupNonUniform => Capabilities::SUBGROUP,
        Capability::CooperativeMatrixKHR | Capability::CooperativeMatrixNV => {
            Capabilities::COOPERATIVE_MATRIX
        }
        _ => Capabilities::empty(),
    });
    needed.collect()
}
