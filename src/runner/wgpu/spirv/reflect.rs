//! Finds the interface of SPIR-V, and specialises it.

use std::collections::{BTreeSet, HashMap};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use itertools::Itertools;
use naga::{ResourceBinding, Span};
use spirq::ReflectConfig;
use spirq::constant::ConstantValue;
use spirq::parse::Instrs;
use spirq::reflect::ReflectIntermediate;
use spirq::spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass};
use spirq::ty::{self, AccessType, MatrixAxisOrder, ScalarType};

use super::super::interface::{self, Constant, Member, Scalar, Space, Type, Variable};
use super::super::kernel::{Form, choose_entry, keep_entry};
use super::super::shader::{Code, Shader};
use super::super::source::{Language, SourceMap};
use super::constants::fold;
use super::edit::Editor;
use super::translate::translate;
use super::{HEADER_WORDS, all, edit, instructions};
use crate::array::Dtype;
use crate::finding_kind::FindingKind;
use crate::runner::Fault;

pub struct Passthrough {
    pub declared: Vec<String>,
    pub constants: Vec<Constant>,
    words: Vec<u32>,
    entry: String,
    function: u32,
}

/// The compute entry points: each one's function and name.
pub fn entry_points(words: &[u32]) -> Vec<(u32, String)> {
    let compute = all(words, Op::EntryPoint).filter_map(|operands| match operands {
        [model, function, rest @ ..] if *model == ExecutionModel::GLCompute as u32 => Some((*function, rest)),
        _ => None,
    });
    let text = |rest| std::ffi::CStr::from_bytes_until_nul(bytemuck::cast_slice(rest)).unwrap_or_default();
    compute.map(|(function, rest)| (function, text(rest).to_string_lossy().into_owned())).collect()
}

/// The ids that have `decoration`, each with its first operand.
pub fn decorated(words: &[u32], decoration: Decoration) -> impl Iterator<Item = (u32, u32)> {
    all(words, Op::Decorate).filter_map(move |operands| match *operands {
        [id, found, value, ..] if found == decoration as u32 => Some((id, value)),
        _ => None,
    })
}

fn workgroup_size_constant(words: &[u32]) -> Option<u32> {
    decorated(words, Decoration::BuiltIn)
        .find(|(_, value)| *value == BuiltIn::WorkgroupSize as u32)
        .map(|(id, _)| id)
}

/// Has `read` look at the module's types, constants and variables.
fn with_globals<T>(
    map: &SourceMap,
    words: &[u32],
    read: impl FnOnce(&ReflectIntermediate) -> Result<T, Fault>,
) -> Result<T, Fault> {
    let config = ReflectConfig::new();
    // What could not be folded is no size, and spirq would stop at it.
    let words = Editor::new(words).finish(|instruction| instruction.is(Op::SpecConstantOp).then(Vec::new));
    // spirq panics on what is newer than it is.
    let parsed = panic::catch_unwind(AssertUnwindSafe(|| {
        let mut globals = ReflectIntermediate::new(&config)?;
        globals.parse_global_declrs(&mut Instrs::new(&words[HEADER_WORDS..])?).map(|()| globals)
    }));
    match parsed {
        Ok(Ok(globals)) => read(&globals),
        Ok(Err(error)) => Err(unreadable(map, &error.to_string())),
        Err(_) => Err(unreadable(map, "it has an unknown instruction")),
    }
}

fn unreadable(map: &SourceMap, problem: &str) -> Fault {
    map.fault(FindingKind::Compile, Span::UNDEFINED, format!("cannot read its interface: {problem}"))
}

impl Passthrough {
    pub fn new(map: &SourceMap, words: Vec<u32>, entry: Option<&str>) -> Result<Self, Fault> {
        let mut entries = entry_points(&words);
        let index = choose_entry(map, &entries.iter().map(|(_, name)| name.as_str()).collect_vec(), entry)?;
        let (function, entry) = entries.swap_remove(index);
        let (declared, constants) = with_globals(map, &fold(&words), |globals| {
            let variables = globals.var_reg.iter().map(|(id, _)| *id).sorted();
            let variables = variables.filter_map(|id| variable(map, globals, id, false)?.ok());
            Ok((variables.flat_map(|variable| variable.names).collect(), constants(globals)))
        })?;
        Ok(Self { declared, constants, words, entry, function })
    }

    /// wgpu ignores the constants of a passthrough pipeline, so their values are written into the code.
    pub fn specialise(
        &self,
        map: &Arc<SourceMap>,
        given: Vec<(&Constant, u64)>,
        form: Form,
    ) -> Result<Arc<Shader>, Fault> {
        let values =
            given.iter().filter_map(|(constant, bits)| Some((constant.key.parse().ok()?, *bits))).collect();
        let words = edit::set_constants(&self.words, &values);
        let folded = fold(&words);
        let used = reachable_ids(&words, self.function);
        // Types do not say what is atomic here, so any word may be.
        let atomic = [Op::AtomicCompareExchange, Op::AtomicExchange]
            .iter()
            .any(|op| all(&words, *op).next().is_some());
        let (variables, workgroup_size, workgroup_bytes) = with_globals(map, &folded, |globals| {
            let variables = used.iter().filter_map(|id| variable(map, globals, *id, atomic)).try_collect()?;
            let size = workgroup_size(&folded, globals, self.function);
            let size = size.filter(|size| !size.contains(&0));
            let shared = used.iter().filter_map(|id| globals.var_reg.get(*id).ok());
            let shared = shared.filter(|variable| variable.store_cls == StorageClass::Workgroup);
            let bytes = shared
                .filter_map(|variable| convert(&variable.ptr_ty.pointee_ty, false))
                .map(|ty| ty.size() as u64);
            Ok((
                variables,
                size.ok_or_else(|| unreadable(map, "it has no workgroup size above zero"))?,
                bytes.sum(),
            ))
        })?;
        let translated = (form == Form::Naga).then(|| {
            let module = translate(&folded, workgroup_size)?;
            let kept = keep_entry(map, module, Some(&self.entry));
            kept.and_then(|(module, _)| Shader::from_module(map, module)).map_err(|fault| fault.message)
        });
        let reason = match translated {
            Some(Ok(shader)) => return Ok(shader),
            Some(Err(reason)) => reason,
            None => String::new(),
        };
        let code = Code::Passthrough { words, workgroup_bytes, reason };
        Ok(Shader::new(map, code, self.entry.clone(), workgroup_size, variables))
    }
}

/// Every id that `function` and those that it calls mention. spirq's own search misses some kinds of access.
fn reachable_ids(words: &[u32], function: u32) -> BTreeSet<u32> {
    const WITH_LITERALS: [Op; 7] = [
        Op::Line,
        Op::ExtInst,
        Op::CompositeExtract,
        Op::CompositeInsert,
        Op::VectorShuffle,
        Op::Switch,
        Op::Variable,
    ];
    let mut mentions: HashMap<u32, Vec<u32>> = HashMap::new();
    let mut current = None;
    for instruction in instructions(words) {
        if let Some([_, id, ..]) = instruction.operands(Op::Function) {
            current = Some(*id);
        } else if let Some(id) = current.filter(|_| !WITH_LITERALS.iter().any(|op| instruction.is(*op))) {
            mentions.entry(id).or_default().extend(&instruction.0[1..]);
        }
    }
    let (mut found, mut pending) = (BTreeSet::new(), vec![function]);
    while let Some(id) = pending.pop() {
        found.insert(id);
        pending.extend(mentions.remove(&id).unwrap_or_default());
    }
    found
}

fn workgroup_size(words: &[u32], globals: &ReflectIntermediate, function: u32) -> Option<[u32; 3]> {
    let value = |id: &u32| match globals.interp.get_value(*id).ok()? {
        ConstantValue::U32(value) => Some(*value),
        ConstantValue::S32(value) => u32::try_from(*value).ok(),
        _ => None,
    };
    let values = |ids: &[u32]| ids.iter().filter_map(value).collect_array();
    if let Some(id) = workgroup_size_constant(words) {
        let mut composites = all(words, Op::SpecConstantComposite).chain(all(words, Op::ConstantComposite));
        return values(&composites.find(|operands| operands.get(1) == Some(&id))?[2..]);
    }
    let mode = |op, mode: ExecutionMode| {
        all(words, op).find_map(|operands| operands.strip_prefix(&[function, mode as u32]))
    };
    let literal = mode(Op::ExecutionMode, ExecutionMode::LocalSize).and_then(|sizes| sizes.try_into().ok());
    literal.or_else(|| values(mode(Op::ExecutionModeId, ExecutionMode::LocalSizeId)?))
}

fn constants(globals: &ReflectIntermediate) -> Vec<Constant> {
    // `local_size_x_id` makes a nameless twin of any named constant with its id.
    let named_first = globals
        .interp
        .constants()
        .into_iter()
        .sorted_by_key(|constant| (constant.spec_id, constant.name.is_none()));
    let constants = named_first.unique_by(|constant| constant.spec_id).filter_map(|constant| {
        let (id, dtype) = (constant.spec_id?, dtype(constant.ty.as_scalar()?)?);
        let name = Constant::name_of(constant.name.clone(), id);
        Some(Constant { name, key: id.to_string(), dtype, has_default: true, span: Span::UNDEFINED })
    });
    constants.collect()
}

/// `None` if `id` is nothing that the host provides.
fn variable(
    map: &SourceMap,
    globals: &ReflectIntermediate,
    id: u32,
    atomic: bool,
) -> Option<Result<Variable, Fault>> {
    let declared = globals.var_reg.get(id).ok()?;
    let (name, pointee) = (declared.name.as_deref(), &declared.ptr_ty.pointee_ty);
    let read_only = globals.deco_reg.get_desc_access_ty(id, pointee) == Some(AccessType::ReadOnly);
    let space = match declared.ptr_ty.store_cls {
        StorageClass::StorageBuffer => Space::Storage { writable: !read_only },
        StorageClass::Uniform | StorageClass::UniformConstant => Space::Uniform,
        StorageClass::PushConstant => Space::Immediate,
        _ => return None,
    };
    let Some(ty @ Type::Struct { .. }) = convert(pointee, atomic) else {
        return Some(Err(interface::not_a_buffer(map, Span::UNDEFINED, name)));
    };
    let (group, binding) = globals.deco_reg.get_var_desc_bind_or_default(id).into_inner();
    let slot = (space != Space::Immediate).then_some(ResourceBinding { group, binding });
    let names = interface::names(name, Some(&ty), slot, Language::Spirv);
    Some(Ok(Variable { names, space, slot, ty, span: Span::UNDEFINED, measured: true }))
}

fn dtype(scalar: &ScalarType) -> Option<Dtype> {
    match *scalar {
        ScalarType::Void => None,
        ScalarType::Boolean => Some(Dtype::Bool),
        ScalarType::Integer { bits, is_signed } => {
            interface::numeric(if is_signed { 'i' } else { 'u' }, bits as usize)
        }
        ScalarType::Float { bits } => interface::numeric('f', bits as usize),
    }
}

/// Types in workgroup memory have no offsets or strides, and are taken to be packed.
fn convert(ty: &ty::Type, atomic: bool) -> Option<Type> {
    let scalar = |scalar| dtype(scalar).map(|dtype| Scalar { dtype, atomic: atomic && dtype.is_integer() });
    let array = |element: Type, count: Option<u32>, stride: Option<usize>| Type::Array {
        count: count.map(|count| count as usize),
        stride: stride.unwrap_or(element.size()),
        element: Box::new(element),
    };
    Some(match ty {
        ty::Type::Scalar(inner) => Type::Scalar(scalar(inner)?),
        ty::Type::Vector(vector) => Type::Vector(scalar(&vector.scalar_ty)?, vector.nscalar as usize),
        ty::Type::Matrix(matrix) => {
            let (mut count, mut length) = (matrix.nvector, matrix.vector_ty.nscalar);
            if matrix.axis_order == Some(MatrixAxisOrder::RowMajor) {
                (count, length) = (length, count);
            }
            array(
                Type::Vector(scalar(&matrix.vector_ty.scalar_ty)?, length as usize),
                Some(count),
                matrix.stride,
            )
        }
        ty::Type::Array(inner) => array(convert(&inner.element_ty, atomic)?, inner.nelement, inner.stride),
        ty::Type::Struct(inner) => {
            let (mut members, mut size) = (Vec::new(), 0);
            for (index, member) in inner.members.iter().enumerate() {
                let (offset, ty) = (member.offset.unwrap_or(size), convert(&member.ty, atomic)?);
                size = size.max(offset + ty.size());
                members.push(Member::new(member.name.clone(), index, offset, ty));
            }
            Type::Struct { name: inner.name.clone().unwrap_or_default(), members, size }
        }
        _ => return None,
    })
}
