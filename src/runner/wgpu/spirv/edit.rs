//! Edits SPIR-V, and makes the few changes that it needs on its way to the driver.

use std::collections::HashMap;

use itertools::Itertools;
use naga::ResourceBinding;
use spirq::spirv::{Decoration, Op, StorageClass};

use super::super::interface::Variable;
use super::reflect::{decorated, entry_points};
use super::{HEADER_WORDS, Instruction, all, instructions};

/// The header's word that holds the first id not in use.
const BOUND: usize = 3;
/// From this version on, an entry point lists every global that it uses.
const VERSION_1_4: u32 = 0x0001_0400;

pub(super) fn encode(op: Op, operands: &[u32]) -> Vec<u32> {
    [&[(operands.len() as u32 + 1) << 16 | op as u32], operands].concat()
}

/// Collects additions to a module's sections.
pub(super) struct Editor<'a> {
    pub words: &'a [u32],
    bound: u32,
    decorations: Vec<u32>,
    globals: Vec<u32>,
    functions: Vec<u32>,
}

impl<'a> Editor<'a> {
    pub(super) fn new(words: &'a [u32]) -> Self {
        Self {
            words,
            bound: words[BOUND],
            decorations: Vec::new(),
            globals: Vec::new(),
            functions: Vec::new(),
        }
    }

    pub(super) fn id(&mut self) -> u32 {
        self.bound = self.bound.saturating_add(1);
        self.bound - 1
    }

    /// A type may be declared only once, unless it is a struct.
    pub(super) fn ty(&mut self, op: Op, operands: &[u32]) -> u32 {
        let known =
            all(self.words, op).find(|known| op != Op::TypeStruct && known.get(1..) == Some(operands));
        known.map(|known| known[0]).unwrap_or_else(|| {
            let id = self.id();
            self.globals.extend(encode(op, &[&[id], operands].concat()));
            id
        })
    }

    pub(super) fn global(&mut self, op: Op, ty: u32, operands: &[u32]) -> u32 {
        let id = self.id();
        self.globals.extend(encode(op, &[&[ty, id], operands].concat()));
        id
    }

    /// The module with the additions, and with each instruction for which `replace` gives others replaced.
    pub(super) fn finish(mut self, mut replace: impl FnMut(Instruction) -> Option<Vec<u32>>) -> Vec<u32> {
        let mut out = self.words[..HEADER_WORDS].to_vec();
        out[BOUND] = self.bound;
        for instruction in instructions(self.words) {
            // Types follow the decorations, and a module's first is one of these.
            if [Op::TypeVoid, Op::TypeBool, Op::TypeInt, Op::TypeFloat].iter().any(|op| instruction.is(*op)) {
                out.append(&mut self.decorations);
            } else if instruction.is(Op::Function) {
                out.append(&mut self.globals);
            }
            out.extend(replace(instruction).as_deref().unwrap_or(instruction.0));
        }
        out.extend(self.functions);
        out
    }
}

fn slots(words: &[u32]) -> HashMap<u32, ResourceBinding> {
    let groups: HashMap<_, _> = decorated(words, Decoration::DescriptorSet).collect();
    let slot =
        |(id, binding)| (id, ResourceBinding { group: groups.get(&id).copied().unwrap_or(0), binding });
    decorated(words, Decoration::Binding).map(slot).collect()
}

/// Makes the bits in `values` the defaults of the specialization constants with those numbers.
pub fn set_constants(words: &[u32], values: &HashMap<u32, u64>) -> Vec<u32> {
    let numbers: HashMap<_, _> = decorated(words, Decoration::SpecId).collect();
    Editor::new(words).finish(|instruction| {
        let kinds = [Op::SpecConstant, Op::SpecConstantTrue, Op::SpecConstantFalse];
        let &[ty, id, ref old @ ..] = kinds.iter().find_map(|op| instruction.operands(*op))? else {
            return None;
        };
        let bits = *values.get(numbers.get(&id)?)?;
        Some(match old.len() {
            0 => encode(if bits == 0 { Op::SpecConstantFalse } else { Op::SpecConstantTrue }, &[ty, id]),
            1 => encode(Op::SpecConstant, &[ty, id, bits as u32]),
            _ => encode(Op::SpecConstant, &[ty, id, bits as u32, (bits >> 32) as u32]),
        })
    })
}

/// wgpu numbers each group's Vulkan bindings from 0 without gaps, and tells only naga's shaders so.
pub fn renumber_bindings(words: &[u32], variables: &[Variable]) -> Vec<u32> {
    let slots = slots(words);
    Editor::new(words).finish(|instruction| match *instruction.operands(Op::Decorate)? {
        [id, decoration, _] if decoration == Decoration::Binding as u32 => {
            let own = slots.get(&id)?;
            let used = variables.iter().filter_map(|variable| variable.slot).unique();
            let rank = used.filter(|slot| slot.group == own.group && slot.binding < own.binding).count();
            Some(encode(Op::Decorate, &[id, decoration, rank as u32]))
        }
        _ => None,
    })
}

/// Takes `excess` elements off the lengths of the arrays in those slots.
pub fn shorten(words: &[u32], excess: &[(ResourceBinding, u32)]) -> Vec<u32> {
    let (slots, mut editor, mut replacements) = (slots(words), Editor::new(words), HashMap::new());
    for operands in all(words, Op::ArrayLength) {
        if let [ty, result, block, member] = *operands
            && let Some((_, count)) = excess.iter().find(|(slot, _)| slots.get(&block) == Some(slot))
        {
            let (padded, count) = (editor.id(), editor.global(Op::Constant, ty, &[*count]));
            let length = encode(Op::ArrayLength, &[ty, padded, block, member]);
            replacements.insert(result, [length, encode(Op::ISub, &[ty, result, padded, count])].concat());
        }
    }
    editor.finish(|instruction| replacements.remove(instruction.operands(Op::ArrayLength)?.get(1)?))
}

/// Has `entry` end in a loop of as many passes as the first word in `slot` says, and set the second if it is cut.
pub fn add_probe(words: &[u32], entry: &str, slot: ResourceBinding) -> Vec<u32> {
    let kernel = entry_points(words).into_iter().find(|(_, name)| name == entry).unwrap_or_default().0;
    let mut editor = Editor::new(words);
    let storage = StorageClass::StorageBuffer as u32;
    let (void, truth, word) =
        (editor.ty(Op::TypeVoid, &[]), editor.ty(Op::TypeBool, &[]), editor.ty(Op::TypeInt, &[32, 0]));
    let (signature, block) = (editor.ty(Op::TypeFunction, &[void]), editor.ty(Op::TypeStruct, &[word, word]));
    let [block_pointer, word_pointer] = [block, word].map(|ty| editor.ty(Op::TypePointer, &[storage, ty]));
    let [zero, one] = [0, 1].map(|value| editor.global(Op::Constant, word, &[value]));
    let report = editor.global(Op::Variable, block_pointer, &[storage]);
    editor.decorations = [
        encode(Op::Decorate, &[block, Decoration::Block as u32]),
        encode(Op::MemberDecorate, &[block, 0, Decoration::Offset as u32, 0]),
        encode(Op::MemberDecorate, &[block, 1, Decoration::Offset as u32, 4]),
        encode(Op::Decorate, &[report, Decoration::DescriptorSet as u32, slot.group]),
        encode(Op::Decorate, &[report, Decoration::Binding as u32, slot.binding]),
    ]
    .concat();

    let [main, start, header, pass, after, raise, end] = std::array::from_fn(|_| editor.id());
    let [call, first, second, wanted, before, made, more, cut] = std::array::from_fn(|_| editor.id());
    editor.functions = [
        encode(Op::Function, &[void, main, 0, signature]),
        encode(Op::Label, &[start]),
        encode(Op::FunctionCall, &[void, call, kernel]),
        encode(Op::AccessChain, &[word_pointer, first, report, zero]),
        encode(Op::AccessChain, &[word_pointer, second, report, one]),
        encode(Op::Load, &[word, wanted, first]),
        encode(Op::Branch, &[header]),
        encode(Op::Label, &[header]),
        encode(Op::Phi, &[word, before, zero, start, made, pass]),
        encode(Op::LoopMerge, &[after, pass, 0]),
        encode(Op::Branch, &[pass]),
        encode(Op::Label, &[pass]),
        encode(Op::IAdd, &[word, made, before, one]),
        encode(Op::ULessThan, &[truth, more, made, wanted]),
        encode(Op::BranchConditional, &[more, header, after]),
        encode(Op::Label, &[after]),
        encode(Op::INotEqual, &[truth, cut, made, wanted]),
        encode(Op::SelectionMerge, &[end, 0]),
        encode(Op::BranchConditional, &[cut, raise, end]),
        encode(Op::Label, &[raise]),
        encode(Op::Store, &[second, one]),
        encode(Op::Branch, &[end]),
        encode(Op::Label, &[end]),
        encode(Op::Return, &[]),
        encode(Op::FunctionEnd, &[]),
    ]
    .concat();

    let listed: &[u32] = if words[1] >= VERSION_1_4 { &[report] } else { &[] };
    editor.finish(|instruction| {
        if let Some([model, function, rest @ ..]) = instruction.operands(Op::EntryPoint) {
            return (*function == kernel)
                .then(|| encode(Op::EntryPoint, &[&[*model, main], rest, listed].concat()));
        }
        let op = [Op::ExecutionMode, Op::ExecutionModeId].into_iter().find(|op| instruction.is(*op))?;
        Some(encode(op, &[&[main], instruction.operands(op)?.strip_prefix(&[kernel])?].concat()))
    })
}
