//! From SPIR-V to naga's IR, for the sanitizer, the mutator and the backends other than Vulkan.

use std::collections::{HashMap, HashSet};
use std::panic;

use spirq::spirv::{Decoration, ExecutionMode, MemorySemantics, Op, Scope};

use super::super::source::causes;
use super::edit::{Editor, encode};
use super::{Instruction, all, instructions};

/// The module in naga's IR, or why naga cannot read it. Its constants must be folded.
pub fn translate(words: &[u32], workgroup_size: [u32; 3]) -> Result<naga::Module, String> {
    if all(words, Op::ControlBarrier).any(|operands| !naga_keeps_scope(words, operands)) {
        return Err("it has a subgroup barrier".into());
    } else if falls_through(words) {
        return Err("a case of a `switch` falls through to another".into());
    }
    let words = simplify(words, workgroup_size);
    let options = naga::front::spv::Options { adjust_coordinate_space: false, ..Default::default() };
    match panic::catch_unwind(|| naga::front::spv::Frontend::new(words.iter().copied(), &options).parse()) {
        Ok(parsed) => parsed.map_err(|error| causes(&error)),
        Err(_) => Err("its SPIR-V reader gave up".into()),
    }
}

/// naga loses some of these jumps.
fn falls_through(words: &[u32]) -> bool {
    let merges: HashSet<_> = all(words, Op::SelectionMerge).filter_map(<[u32]>::first).collect();
    // The default's label follows the selector, and each other one a literal of one word.
    let labels = all(words, Op::Switch).flat_map(|operands| operands.iter().skip(1).step_by(2));
    let cases: HashSet<_> = labels.filter(|label| !merges.contains(label)).collect();
    let conditional = all(words, Op::BranchConditional).flat_map(|operands| operands.iter().skip(1).take(2));
    all(words, Op::Branch).flatten().chain(conditional).any(|target| cases.contains(target))
}

/// naga drops a barrier's scope, and later guesses it from whether the barrier orders subgroup memory.
fn naga_keeps_scope(words: &[u32], barrier: &[u32]) -> bool {
    let value = |operand: usize| {
        let id = barrier.get(operand)?;
        all(words, Op::Constant).find(|constant| constant.get(1) == Some(id))?.get(2).copied()
    };
    let guessed = match value(2) {
        Some(semantics) if semantics & MemorySemantics::SUBGROUP_MEMORY.bits() != 0 => Scope::Subgroup,
        _ => Scope::Workgroup,
    };
    value(0) == Some(guessed as u32)
}

/// The same program without what naga refuses or misreads.
fn simplify(words: &[u32], [x, y, z]: [u32; 3]) -> Vec<u32> {
    let mut editor = Editor::new(words);
    let lower = |instruction| lower(&mut editor, instruction).map(|new| (instruction.0, new));
    let mut lowered: HashMap<_, _> = instructions(words).filter_map(lower).collect();
    let is_dropped =
        |decoration| [Decoration::NonReadable as u32, Decoration::SpecId as u32].contains(&decoration);
    editor.finish(|instruction| {
        let operands = &instruction.0[1..];
        Some(match (instruction.op()?, operands) {
            (Op::Line | Op::NoLine, _) => Vec::new(),
            (Op::Decorate, &[_, decoration, ..]) | (Op::MemberDecorate, &[_, _, decoration, ..])
                if is_dropped(decoration) =>
            {
                Vec::new()
            }
            (Op::SpecConstant, _) => encode(Op::Constant, operands),
            (Op::SpecConstantTrue, _) => encode(Op::ConstantTrue, operands),
            (Op::SpecConstantFalse, _) => encode(Op::ConstantFalse, operands),
            (Op::SpecConstantComposite, _) => encode(Op::ConstantComposite, operands),
            // A constant may overrule the size that is written here.
            (Op::ExecutionMode | Op::ExecutionModeId, &[function, mode, ..])
                if mode == ExecutionMode::LocalSize as u32 || mode == ExecutionMode::LocalSizeId as u32 =>
            {
                encode(Op::ExecutionMode, &[function, ExecutionMode::LocalSize as u32, x, y, z])
            }
            _ => lowered.remove(instruction.0)?,
        })
    })
}

/// naga computes `OpSMod` in floats, and takes unordered comparisons for ordered ones.
fn lower(editor: &mut Editor, instruction: Instruction) -> Option<Vec<u32>> {
    let &[_, ty, result, left, right] = instruction.0 else { return None };
    let opposite = match instruction.op()? {
        Op::SMod => return Some(modulo(editor, [ty, result, left, right])),
        Op::FUnordEqual => Op::FOrdNotEqual,
        Op::FUnordNotEqual => Op::FOrdEqual,
        Op::FUnordLessThan => Op::FOrdGreaterThanEqual,
        Op::FUnordLessThanEqual => Op::FOrdGreaterThan,
        Op::FUnordGreaterThan => Op::FOrdLessThanEqual,
        Op::FUnordGreaterThanEqual => Op::FOrdLessThan,
        _ => return None,
    };
    let ordered = editor.id();
    Some(
        [encode(opposite, &[ty, ordered, left, right]), encode(Op::LogicalNot, &[ty, result, ordered])]
            .concat(),
    )
}

/// The remainder, moved by one divisor where their signs differ.
fn modulo(editor: &mut Editor, [ty, result, dividend, divisor]: [u32; 4]) -> Vec<u32> {
    let lanes = all(editor.words, Op::TypeVector).find(|operands| operands.first() == Some(&ty));
    let mut truth = editor.ty(Op::TypeBool, &[]);
    if let Some(&[_, _, count]) = lanes {
        truth = editor.ty(Op::TypeVector, &[truth, count]);
    }
    let zero = editor.global(Op::ConstantNull, ty, &[]);
    let [rest, signs, differ, moved, unless_zero, is_zero] = std::array::from_fn(|_| editor.id());
    [
        encode(Op::SRem, &[ty, rest, dividend, divisor]),
        encode(Op::BitwiseXor, &[ty, signs, rest, divisor]),
        encode(Op::SLessThan, &[truth, differ, signs, zero]),
        encode(Op::IAdd, &[ty, moved, rest, divisor]),
        encode(Op::Select, &[ty, unless_zero, differ, moved, rest]),
        encode(Op::IEqual, &[truth, is_zero, rest, zero]),
        encode(Op::Select, &[ty, result, is_zero, rest, unless_zero]),
    ]
    .concat()
}
