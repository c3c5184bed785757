//! What a shader asks of its host, in one form for every language: variables, their types, and overrides.

use std::fmt;

use itertools::Itertools;
use naga::valid::FunctionInfo;
use naga::{AddressSpace, ArraySize, Handle, Module, ResourceBinding, ScalarKind, StorageAccess, TypeInner};

use super::source::{Language, SourceMap};
use crate::array::Dtype;
use crate::finding_kind::FindingKind;
use crate::runner::Fault;

#[derive(Clone, Debug)]
pub struct Variable {
    /// The names that it answers to, the best first. There is always one.
    pub names: Vec<String>,
    pub space: Space,
    /// `None` for immediates.
    pub slot: Option<ResourceBinding>,
    pub ty: Type,
    pub span: naga::Span,
    /// Whether the shader may ask for the length of its array.
    pub measured: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Storage { writable: bool },
    Uniform,
    Immediate,
}

/// An `override`, or a specialization constant.
#[derive(Clone, Debug)]
pub struct Constant {
    pub name: String,
    /// Its number if it has one, or else its name.
    pub key: String,
    pub dtype: Dtype,
    pub has_default: bool,
    pub span: naga::Span,
}

#[derive(Clone, Debug)]
pub enum Type {
    Scalar(Scalar),
    Vector(Scalar, usize),
    /// A matrix is an array of its columns. With no count, the buffer decides.
    Array {
        element: Box<Type>,
        count: Option<usize>,
        stride: usize,
    },
    Struct {
        name: String,
        members: Vec<Member>,
        size: usize,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    pub dtype: Dtype,
    pub atomic: bool,
}

#[derive(Clone, Debug)]
pub struct Member {
    pub name: String,
    pub offset: usize,
    pub ty: Type,
}

/// The array at the end of a variable whose length comes from the buffer.
#[derive(Clone, Copy)]
pub struct Tail<'a> {
    pub offset: usize,
    pub stride: usize,
    pub element: &'a Type,
}

impl Variable {
    pub fn name(&self) -> &str {
        &self.names[0]
    }

    pub fn is_writable(&self) -> bool {
        self.space == Space::Storage { writable: true }
    }
}

impl Type {
    /// In bytes, with no elements in the tail.
    pub fn size(&self) -> usize {
        match self {
            Self::Scalar(scalar) => scalar.dtype.unpacked_size(),
            Self::Vector(scalar, count) => scalar.dtype.unpacked_size() * count,
            Self::Array { count, stride, .. } => count.unwrap_or(0) * stride,
            Self::Struct { size, .. } => self.tail().map_or(*size, |tail| tail.offset),
        }
    }

    /// The least that can be bound to it: a tail needs one element.
    pub fn least_binding_size(&self) -> usize {
        let declared = if let Self::Struct { size, .. } = self { *size } else { 0 };
        declared.max(self.size() + self.tail().map_or(0, |tail| tail.stride))
    }

    pub fn tail(&self) -> Option<Tail<'_>> {
        match self {
            Self::Array { element, count: None, stride } => {
                Some(Tail { offset: 0, stride: *stride, element })
            }
            Self::Struct { members, .. } => {
                let last = members.last()?;
                last.ty.tail().map(|tail| Tail { offset: last.offset + tail.offset, ..tail })
            }
            _ => None,
        }
    }

    /// The scalar that covers byte `offset`, and where it starts. Padding has none.
    pub fn scalar_at(&self, offset: usize) -> Option<(usize, Scalar)> {
        let within = |start: usize, inner: &Self| {
            inner.scalar_at(offset - start).map(|(at, found)| (start + at, found))
        };
        match self {
            Self::Scalar(scalar) | Self::Vector(scalar, _) => {
                (offset < self.size()).then(|| (offset - offset % scalar.dtype.unpacked_size(), *scalar))
            }
            Self::Array { count: Some(_), .. } if offset >= self.size() => None,
            Self::Array { element, stride, .. } => within(offset - offset.checked_rem(*stride)?, element),
            Self::Struct { members, .. } => {
                let before = members.iter().filter(|member| member.offset <= offset);
                before.max_by_key(|member| member.offset).and_then(|member| within(member.offset, &member.ty))
            }
        }
    }

    /// What a struct of one member holds, as GLSL's blocks are.
    pub fn unwrapped(&self) -> &Self {
        match self {
            Self::Struct { members, .. } if members.len() == 1 && members[0].offset == 0 => {
                members[0].ty.unwrapped()
            }
            _ => self,
        }
    }

    fn from_naga(module: &Module, ty: Handle<naga::Type>) -> Option<Self> {
        let plain = |scalar| Some(Scalar { dtype: dtype(scalar)?, atomic: false });
        Some(match &module.types[ty].inner {
            TypeInner::Scalar(scalar) => Self::Scalar(plain(*scalar)?),
            TypeInner::Atomic(scalar) => Self::Scalar(Scalar { atomic: true, ..plain(*scalar)? }),
            TypeInner::Vector { size, scalar } => Self::Vector(plain(*scalar)?, *size as usize),
            TypeInner::Matrix { columns, rows, scalar } => Self::Array {
                element: Box::new(Self::Vector(plain(*scalar)?, *rows as usize)),
                count: Some(*columns as usize),
                stride: (*rows as usize).next_power_of_two() * usize::from(scalar.width),
            },
            TypeInner::Array { base, size, stride } => Self::Array {
                element: Box::new(Self::from_naga(module, *base)?),
                count: if let ArraySize::Constant(count) = size { Some(count.get() as usize) } else { None },
                stride: *stride as usize,
            },
            TypeInner::Struct { members, span } => {
                let member = |(index, member): (usize, &naga::StructMember)| {
                    Some(Member::new(
                        member.name.clone(),
                        index,
                        member.offset as usize,
                        Self::from_naga(module, member.ty)?,
                    ))
                };
                Self::Struct {
                    name: module.types[ty].name.clone().unwrap_or_default(),
                    members: members.iter().enumerate().map(member).collect::<Option<_>>()?,
                    size: *span as usize,
                }
            }
            _ => return None,
        })
    }
}

impl Member {
    /// SPIR-V may be stripped of its names.
    pub fn new(name: Option<String>, index: usize, offset: usize, ty: Type) -> Self {
        let name = name.filter(|name| !name.is_empty()).unwrap_or_else(|| format!("member_{index}"));
        Self { name, offset, ty }
    }

    /// Whether its name says that it only fills space: `_unused`, `pad0`, `padding`.
    pub fn is_filler(&self) -> bool {
        let stem = self.name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_');
        self.name.starts_with('_') || matches!(stem, "pad" | "padding")
    }
}

impl Constant {
    pub fn name_of(name: Option<String>, id: impl fmt::Display) -> String {
        name.filter(|name| !name.is_empty()).unwrap_or_else(|| format!("constant_{id}"))
    }
}

/// In WGSL's notation, whatever the language.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar(scalar) => scalar.fmt(f),
            Self::Vector(scalar, count) => write!(f, "vec{count}<{scalar}>"),
            Self::Array { element, count: None, .. } => write!(f, "array<{element}>"),
            Self::Array { element, count: Some(count), .. } => write!(f, "array<{element}, {count}>"),
            Self::Struct { name, members, .. } => {
                let members = members.iter().format_with(", ", |member, f| {
                    f(&format_args!("{}: {} @{}", member.name, member.ty, member.offset))
                });
                write!(f, "{name}{{{members}}}")
            }
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.atomic { write!(f, "atomic<{}>", self.dtype) } else { self.dtype.fmt(f) }
    }
}

fn dtype(scalar: naga::Scalar) -> Option<Dtype> {
    let letter = match scalar.kind {
        ScalarKind::Bool => return Some(Dtype::Bool),
        ScalarKind::Sint => 'i',
        ScalarKind::Uint => 'u',
        ScalarKind::Float => 'f',
        ScalarKind::AbstractInt | ScalarKind::AbstractFloat => return None,
    };
    numeric(letter, usize::from(scalar.width) * 8)
}

/// The dtype that is spelt with this letter and these bits, such as `u32`.
pub fn numeric(letter: char, bits: usize) -> Option<Dtype> {
    Dtype::all().find(|dtype| dtype.name().starts_with(letter) && dtype.bits() == bits)
}

/// A GLSL block may be known by its instance, its only member or its own name, and any variable by its place.
pub fn names(
    own: Option<&str>,
    ty: Option<&Type>,
    slot: Option<ResourceBinding>,
    language: Language,
) -> Vec<String> {
    let mut names = Vec::from_iter(own.map(str::to_owned));
    if let (Some(Type::Struct { name, members, .. }), Language::Glsl | Language::Spirv) = (ty, language) {
        let only_member = members.iter().exactly_one().ok().filter(|member| member.name != "member_0");
        names.extend(only_member.map(|member| member.name.clone()));
        names.push(name.clone());
    }
    names.retain(|name| !name.is_empty());
    names.push(
        slot.map_or_else(|| "immediates".to_owned(), |slot| format!("{}.{}", slot.group, slot.binding)),
    );
    names
}

pub fn declared_names(module: &Module, language: Language) -> Vec<String> {
    let bound = module.global_variables.iter().filter(|(_, global)| global.binding.is_some());
    bound
        .flat_map(|(_, global)| {
            names(
                global.name.as_deref(),
                Type::from_naga(module, global.ty).as_ref(),
                global.binding,
                language,
            )
        })
        .collect()
}

pub fn used_variables(module: &Module, uses: &FunctionInfo, map: &SourceMap) -> Result<Vec<Variable>, Fault> {
    let mut variables = Vec::new();
    for (handle, global) in module.global_variables.iter().filter(|(handle, _)| !uses[*handle].is_empty()) {
        let span = module.global_variables.get_span(handle);
        let space = match global.space {
            AddressSpace::Storage { access } => {
                Space::Storage { writable: access.contains(StorageAccess::STORE) }
            }
            AddressSpace::Uniform => Space::Uniform,
            AddressSpace::Immediate => Space::Immediate,
            _ if global.binding.is_none() => continue,
            _ => return Err(not_a_buffer(map, span, global.name.as_deref())),
        };
        let ty = Type::from_naga(module, global.ty)
            .ok_or_else(|| not_a_buffer(map, span, global.name.as_deref()))?;
        let names = names(global.name.as_deref(), Some(&ty), global.binding, map.language);
        let measured = uses[handle].contains(naga::valid::GlobalUse::QUERY);
        variables.push(Variable { names, space, slot: global.binding, ty, span, measured });
    }
    Ok(variables)
}

pub fn not_a_buffer(map: &SourceMap, span: naga::Span, name: Option<&str>) -> Fault {
    let name = name.unwrap_or("a variable");
    let message =
        format!("`{name}` is not a plain buffer; textures, samplers and binding arrays cannot be bound");
    map.fault(FindingKind::Binding, span, message)
}

pub fn constants(module: &Module, map: &SourceMap) -> Result<Vec<Constant>, Fault> {
    let named = module.overrides.iter().filter(|(_, item)| item.name.is_some() || item.id.is_some());
    named
        .map(|(handle, item)| {
            let name = Constant::name_of(item.name.clone(), item.id.unwrap_or_default());
            let span = module.overrides.get_span(handle);
            let unsupported = || map.fault(FindingKind::Compile, span, format!("`{name}` is not a scalar"));
            let dtype = module.types[item.ty].inner.scalar().and_then(dtype).ok_or_else(unsupported)?;
            let key = item.id.map_or_else(|| name.clone(), |id| id.to_string());
            Ok(Constant { name, key, dtype, has_default: item.init.is_some(), span })
        })
        .collect()
}
