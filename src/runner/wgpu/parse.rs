//! From WGSL or GLSL text to naga's IR.

use std::collections::HashMap;

use itertools::Itertools;
use naga::{Barrier, Expression, Statement, TypeInner};

use super::blocks;
use super::source::SourceMap;
use crate::runner::Fault;

pub fn wgsl(map: &SourceMap) -> Result<naga::Module, Fault> {
    naga::front::wgsl::parse_str(&map.text).map_err(|error| {
        let labels = error.labels().map(|(_, label)| label).filter(|label| !error.message().contains(label));
        let details = labels.chain(error.notes()).join("; ");
        let message = if details.is_empty() { error.to_string() } else { format!("{error} ({details})") };
        map.unparsed(error.labels().next().unwrap_or_default().0, &message)
    })
}

pub fn glsl(map: &SourceMap) -> Result<naga::Module, Fault> {
    let options = naga::ShaderStage::Compute.into();
    let mut module = naga::front::glsl::Frontend::default().parse(&options, &map.text).map_err(|errors| {
        let first = errors.errors.first().map(|error| (error.meta, error.kind.to_string()));
        let (span, message) = first.unwrap_or_default();
        let mut fault = map.unparsed(span, &message);
        fault.message += "\nnote: goldbin reads only part of GLSL, with no atomics and few subgroup operations; \
                          if the kernel is valid, compile it with `glslangValidator -V` and name the .spv file";
        fault
    })?;
    mend_block_loads(&mut module);
    blocks::functions(&mut module).for_each(|function| mend_barriers(&mut function.body));
    Ok(module)
}

/// naga gives `barrier()` every flag, and its SPIR-V writer takes the subgroup flag to mean that only a subgroup
/// need wait.
fn mend_barriers(block: &mut naga::Block) {
    for statement in block.iter_mut() {
        if let Statement::ControlBarrier(flags) = statement {
            *flags = Barrier::WORK_GROUP | Barrier::STORAGE;
        }
        blocks::children(statement).into_iter().for_each(mend_barriers);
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
    for expressions in blocks::functions(module).map(|function| &mut function.expressions) {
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
