//! Links hooks written in WGSL into a rewritten module, and runs two of them around its entry point.

use std::mem;

use naga::{
    Binding, Block, BuiltIn, Expression, Function, FunctionArgument, GlobalVariable, Handle, Module, Range,
    ResourceBinding, Scalar, Span, Statement, Type, TypeInner, VectorSize,
};

use super::RewriteError;
use crate::runner::wgpu::blocks;

/// Starts the names of everything that is linked in. No shader can spell it.
const OURS: &str = "goldbin:";
/// Starts the name of an empty function that stands for a hook until it is linked.
const HOOK: &str = "hook:";

/// Whether the function or variable of this name came with hooks.
pub fn is_linked(name: &Option<String>) -> bool {
    name.as_ref().is_some_and(|name| name.starts_with(OURS))
}

pub(super) fn hook(module: &mut Module, name: &str) -> Handle<Function> {
    let name = Some(format!("{HOOK}{name}"));
    let known = module.functions.fetch_if(|function| function.name == name);
    known
        .unwrap_or_else(|| module.functions.append(Function { name, ..Function::default() }, Span::UNDEFINED))
}

/// `hooks` defines every hook that the module calls, as well as `begin(local_index: u32, group: vec3u)` and
/// `finish()`, which each invocation runs first and last.
/// It may use each of `slots` as a vector of group and binding.
pub fn link(
    mut module: Module,
    hooks: &str,
    slots: &[(&str, ResourceBinding)],
) -> Result<Module, RewriteError> {
    let slots =
        slots.iter().map(|(name, slot)| format!("const {name} = vec2({}, {});\n", slot.group, slot.binding));
    let text = slots.collect::<String>() + hooks;
    let library = naga::front::wgsl::parse_str(&text)
        .map_err(|error| RewriteError::Invalid(error.emit_to_string(&text)))?;
    wrap_entry_point(&mut module);

    // A function may call only those before it, so the library's come first, where they keep their handles.
    let mut kernel_functions = module.functions.take();
    import(&library, &mut module);
    let mut moved = Vec::new();
    for (_, function, span) in kernel_functions.drain() {
        moved.push(match function.name.as_ref().and_then(|name| name.strip_prefix(HOOK)) {
            Some(name) => library
                .functions
                .fetch_if(|function| function.name.as_deref() == Some(name))
                .ok_or_else(|| RewriteError::Invalid(format!("there is no hook `{name}`")))?,
            None => module.functions.append(function, span),
        });
    }
    let callers = module.functions.iter_mut().skip(library.functions.len()).map(|(_, function)| function);
    for function in callers.chain([&mut module.entry_points[0].function]) {
        for (_, expression) in function.expressions.iter_mut() {
            if let Expression::CallResult(callee) = expression {
                *callee = moved[callee.index()];
            }
        }
        redirect_calls(&mut function.body, &moved);
    }
    Ok(module)
}

fn redirect_calls(block: &mut Block, moved: &[Handle<Function>]) {
    for statement in block.iter_mut() {
        if let Statement::Call { function, .. } = statement {
            *function = moved[function.index()];
        }
        blocks::children(statement).into_iter().for_each(|child| redirect_calls(child, moved));
    }
}

/// Copies the library's types, variables and functions. Its constants must be scalars, and its variables have
/// no initialisers.
fn import(library: &Module, module: &mut Module) {
    let ours = |name: &Option<String>| Some(format!("{OURS}{}", name.as_deref().unwrap_or_default()));
    let mut types: Vec<Handle<Type>> = Vec::new();
    for (handle, ty) in library.types.iter() {
        let mut ty = ty.clone();
        match &mut ty.inner {
            TypeInner::Array { base, .. } | TypeInner::Pointer { base, .. } => *base = types[base.index()],
            TypeInner::Struct { members, .. } => {
                members.iter_mut().for_each(|member| member.ty = types[member.ty.index()]);
            }
            _ => {}
        }
        types.push(match library.special_types.predeclared_types.iter().find(|(_, ty)| **ty == handle) {
            Some((predeclared, _)) => module.generate_predeclared_type(predeclared.clone()),
            None => module.types.insert(ty, Span::UNDEFINED),
        });
    }
    let mut globals = Vec::new();
    for (_, global) in library.global_variables.iter() {
        let global = GlobalVariable { name: ours(&global.name), ty: types[global.ty.index()], ..*global };
        // A shader that is both mutated and sanitized is linked twice, over the same `job` buffer.
        let linked = module.global_variables.fetch_if(|known| global.binding.is_some() && *known == global);
        globals.push(linked.unwrap_or_else(|| module.global_variables.append(global, Span::UNDEFINED)));
    }
    for (_, function) in library.functions.iter() {
        let mut function = Function { name: ours(&function.name), ..function.clone() };
        let arguments = function.arguments.iter_mut().map(|argument| &mut argument.ty);
        let variables = function.local_variables.iter_mut().map(|(_, variable)| &mut variable.ty);
        for ty in arguments.chain(variables).chain(function.result.as_mut().map(|result| &mut result.ty)) {
            *ty = types[ty.index()];
        }
        for (_, expression) in function.expressions.iter_mut() {
            match expression {
                Expression::GlobalVariable(global) => *global = globals[global.index()],
                Expression::Constant(constant) => {
                    *expression = library.global_expressions[library.constants[*constant].init].clone();
                }
                Expression::ZeroValue(ty)
                | Expression::Compose { ty, .. }
                | Expression::Bitcast { ty, .. }
                | Expression::AtomicResult { ty, .. } => *ty = types[ty.index()],
                _ => {}
            }
        }
        module.functions.append(function, Span::UNDEFINED);
    }
}

/// Makes the entry point an ordinary function, so that `finish` runs wherever it returns.
fn wrap_entry_point(module: &mut Module) {
    let mut kernel = mem::take(&mut module.entry_points[0].function);
    let mut entry = Function { name: Some(format!("{OURS}main")), ..Function::default() };
    let arguments =
        kernel.arguments.iter().map(|argument| add_argument(&mut entry, argument.clone())).collect();
    kernel.arguments.iter_mut().for_each(|argument| argument.binding = None);
    let kernel = module.functions.append(kernel, Span::UNDEFINED);

    let vector = TypeInner::Vector { size: VectorSize::Tri, scalar: Scalar::U32 };
    let position = vec![
        built_in(module, &mut entry, BuiltIn::LocalInvocationIndex, TypeInner::Scalar(Scalar::U32)),
        built_in(module, &mut entry, BuiltIn::WorkGroupId, vector),
    ];
    let calls = [(hook(module, "begin"), position), (kernel, arguments), (hook(module, "finish"), vec![])];
    for (function, arguments) in calls {
        entry.body.push(Statement::Call { function, arguments, result: None }, Span::UNDEFINED);
    }
    module.entry_points[0].function = entry;
}

fn add_argument(function: &mut Function, argument: FunctionArgument) -> Handle<Expression> {
    let index = function.arguments.len() as u32;
    function.arguments.push(argument);
    function.expressions.append(Expression::FunctionArgument(index), Span::UNDEFINED)
}

/// An entry point may take each built-in only once, as an argument or as a member of one.
fn built_in(
    module: &mut Module,
    entry: &mut Function,
    wanted: BuiltIn,
    inner: TypeInner,
) -> Handle<Expression> {
    let binding = Some(Binding::BuiltIn(wanted));
    for (position, argument) in entry.arguments.iter().enumerate() {
        let base =
            entry.expressions.fetch_or_append(Expression::FunctionArgument(position as u32), Span::UNDEFINED);
        if argument.binding == binding {
            return base;
        }
        if let TypeInner::Struct { members, .. } = &module.types[argument.ty].inner
            && let Some(index) = members.iter().position(|member| member.binding == binding)
        {
            let member = Expression::AccessIndex { base, index: index as u32 };
            let member = entry.expressions.append(member, Span::UNDEFINED);
            entry.body.push(Statement::Emit(Range::new_from_bounds(member, member)), Span::UNDEFINED);
            return member;
        }
    }
    let ty = blocks::add_type(module, inner);
    add_argument(entry, FunctionArgument { name: None, ty, binding })
}
