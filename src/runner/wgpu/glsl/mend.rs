//! Corrects in place what naga makes of GLSL's barriers, loops and buffer blocks.

use std::collections::HashMap;

use itertools::Itertools;
use naga::{AddressSpace, Barrier, Block, Expression, Module, Statement, StorageAccess, TypeInner};

use super::super::blocks;

/// The memory barriers, and what each one orders.
pub const FENCES: [(&str, Barrier); 4] = [
    ("memoryBarrier", Barrier::WORK_GROUP.union(Barrier::STORAGE)),
    ("groupMemoryBarrier", Barrier::WORK_GROUP.union(Barrier::STORAGE)),
    ("memoryBarrierShared", Barrier::WORK_GROUP),
    ("memoryBarrierBuffer", Barrier::STORAGE),
];

pub fn all(module: &mut Module) {
    allow_write_only(module);
    mend_block_loads(module);
    let fences = module.functions.iter().filter_map(|(handle, function)| {
        FENCES
            .iter()
            .find(|(name, _)| function.name.as_deref() == Some(name))
            .map(|(_, flags)| (handle, *flags))
    });
    let fences: HashMap<_, _> = fences.collect();
    for function in blocks::functions_mut(module) {
        blocks::visit(&mut function.body, &mut |block| {
            for statement in block.iter_mut() {
                match statement {
                    // naga gives `barrier()` every flag, and later takes the subgroup one to mean that only a
                    // subgroup need wait.
                    Statement::ControlBarrier(flags) => *flags = Barrier::WORK_GROUP,
                    Statement::Call { function, .. } if fences.contains_key(function) => {
                        *statement = Statement::MemoryBarrier(fences[function]);
                    }
                    _ => mend_do_while(statement),
                }
            }
        });
    }
}

/// wgpu has no buffers that cannot be read.
fn allow_write_only(module: &mut Module) {
    for (_, global) in module.global_variables.iter_mut() {
        if let AddressSpace::Storage { access } = &mut global.space {
            *access |= StorageAccess::LOAD;
        }
    }
}

/// naga ends the body of a `do` loop with its test, which a `continue` then jumps over.
fn mend_do_while(statement: &mut Statement) {
    let Statement::Loop { body, continuing, break_if } = statement else { return };
    let Some((&Statement::If { condition, .. }, span)) = body.span_iter().last() else { return };
    // Only naga's own test has no place in the text.
    let Some(own) = body.iter().rposition(continues).filter(|_| !span.is_defined() && continuing.is_empty())
    else {
        return;
    };
    body.cull(body.len() - 1..);
    *continuing = blocks::split_off(body, own + 1);
    *break_if = Some(condition);
}

fn continues(statement: &Statement) -> bool {
    let any = |block: &Block| block.iter().any(continues);
    match statement {
        Statement::Continue => true,
        Statement::Block(block) => any(block),
        Statement::If { accept, reject, .. } => any(accept) || any(reject),
        Statement::Switch { cases, .. } => cases.iter().any(|case| any(&case.body)),
        _ => false,
    }
}

/// For `block.count` and `block.values.length()`, naga loads the whole block and then takes a member. It rejects
/// that itself if the block ends in an array of no fixed size, so the member is taken first here.
fn mend_block_loads(module: &mut naga::Module) {
    let unsized_blocks = module.global_variables.iter().filter_map(|(handle, global)| {
        let inner = &module.types[global.ty].inner;
        let TypeInner::Struct { members, .. } = inner else { return None };
        inner.is_dynamically_sized(&module.types).then_some((handle, members.len()))
    });
    let member_counts: HashMap<_, _> = unsized_blocks.collect();
    for expressions in blocks::functions_mut(module).map(|function| &mut function.expressions) {
        for member in expressions.iter().map(|(handle, _)| handle).collect_vec() {
            if let Expression::AccessIndex { base: load, index } = expressions[member]
                && let Expression::Load { pointer } = expressions[load]
                && let Expression::GlobalVariable(global) = expressions[pointer]
                && let Some(&count) = member_counts.get(&global)
            {
                let place = Expression::AccessIndex { base: pointer, index };
                expressions[load] = place.clone();
                let is_array = index as usize + 1 == count;
                expressions[member] = if is_array { place } else { Expression::Load { pointer: load } };
            }
        }
    }
}
