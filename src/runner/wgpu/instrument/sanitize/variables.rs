//! The workgroup and storage variables of a shader, and how their bytes map to shadow words.

use std::fmt::Write;

use naga::proc::IndexableLength;
use naga::valid::GlobalUse;
use naga::{AddressSpace, GlobalVariable, Handle, Module, ResourceBinding, Type, TypeInner};

use crate::runner::wgpu::instrument::ir::{Ir, is_linked};

/// What is tracked for a storage variable beyond its bounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Watch {
    /// The kernel may write it.
    pub races: bool,
    /// Its buffer starts out unwritten.
    pub first_writes: bool,
}

#[derive(Debug)]
pub(super) struct Variables {
    /// The storage variables come first, in the order of [`storage_variables`].
    pub list: Vec<Variable>,
    /// The shadow words that one workgroup needs.
    pub workgroup_words: u32,
}

#[derive(Debug)]
pub(super) struct Variable {
    pub global: Handle<GlobalVariable>,
    pub name: String,
    pub space: Space,
    pub shape: Shape,
    /// The bytes that a shadow word stands for: the width of the narrowest scalar.
    pub unit: u32,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Space {
    Workgroup { first_word: u32 },
    Storage(Watch),
}

/// Where the scalars of a type lie.
#[derive(Debug)]
pub(super) enum Shape {
    Scalar {
        width: u32,
    },
    /// An array, a matrix or a vector. A runtime-sized array has no `count`.
    Sequence {
        element: Box<Shape>,
        stride: u32,
        count: Option<u32>,
    },
    Struct(Vec<Member>),
}

#[derive(Debug)]
pub(super) struct Member {
    name: String,
    pub offset: u32,
    pub shape: Shape,
}

/// The storage variables that the kernel uses, each with its binding and whether the kernel may write it.
pub fn storage_variables(
    shader: Ir<'_>,
) -> impl Iterator<Item = (Handle<GlobalVariable>, ResourceBinding, bool)> {
    let uses = shader.info.get_entry_point(0);
    shader.module.global_variables.iter().filter_map(move |(handle, global)| {
        let is_used = !uses[handle].is_empty() && !is_linked(&global.name);
        let slot =
            global.binding.filter(|_| is_used && matches!(global.space, AddressSpace::Storage { .. }))?;
        Some((handle, slot, uses[handle].intersects(GlobalUse::WRITE | GlobalUse::ATOMIC)))
    })
}

impl Variables {
    pub fn of(shader: Ir, watches: &[Watch]) -> Self {
        let (module, uses) = (shader.module, shader.info.get_entry_point(0));
        let describe = |global: Handle<GlobalVariable>, space| {
            let shape = Shape::of(module, &module.types[module.global_variables[global].ty].inner);
            Variable { global, name: name_of(module, global), space, unit: shape.unit(), shape }
        };
        let storage = storage_variables(shader).zip(watches);
        let mut list: Vec<_> =
            storage.map(|((global, ..), watch)| describe(global, Space::Storage(*watch))).collect();
        let mut workgroup_words = 0u32;
        for (handle, global) in module.global_variables.iter() {
            if global.space == AddressSpace::WorkGroup && !uses[handle].is_empty() {
                let variable = describe(handle, Space::Workgroup { first_word: workgroup_words });
                workgroup_words =
                    workgroup_words.saturating_add(variable.shape.extent().div_ceil(variable.unit));
                list.push(variable);
            }
        }
        Self { list, workgroup_words }
    }

    /// Returns its place among a workgroup's shadow words.
    pub fn add_workgroup_word(&mut self) -> u32 {
        let word = self.workgroup_words;
        self.workgroup_words = word.saturating_add(1);
        word
    }

    pub fn storage(&self) -> impl Iterator<Item = (&Variable, Watch)> {
        self.list.iter().map_while(|variable| match variable.space {
            Space::Storage(watch) => Some((variable, watch)),
            Space::Workgroup { .. } => None,
        })
    }
}

/// A GLSL block with no instance name goes by the name of its only member, or else by its own.
pub(super) fn name_of(module: &Module, global: Handle<GlobalVariable>) -> String {
    let global = &module.global_variables[global];
    let Type { name: type_name, inner } = &module.types[global.ty];
    let member_name = match inner {
        TypeInner::Struct { members, .. } if members.len() == 1 => &members[0].name,
        _ => &None,
    };
    let names = [&global.name, member_name, type_name].into_iter().flatten();
    names.into_iter().find(|name| !name.is_empty()).cloned().unwrap_or_else(|| "an unnamed variable".into())
}

impl Variable {
    pub fn has_shadow(&self) -> bool {
        !matches!(self.space, Space::Storage(Watch { races: false, first_writes: false }))
    }

    /// The scalar at a byte offset as source code names it, and the index and length of the outermost array.
    pub fn element_at(&self, mut offset: u32) -> (String, Option<(u32, Option<u32>)>) {
        let (mut text, mut outermost, mut shape) = (self.name.clone(), None, &self.shape);
        loop {
            shape = match shape {
                Shape::Scalar { .. } => return (text, outermost),
                Shape::Sequence { element, stride, count } => {
                    let _ = write!(text, "[{}]", offset / stride);
                    outermost.get_or_insert((offset / stride, *count));
                    offset %= stride;
                    element
                }
                Shape::Struct(members) => {
                    let member =
                        members.iter().rfind(|member| member.offset <= offset).unwrap_or(&members[0]);
                    if text != member.name {
                        let _ = write!(text, ".{}", member.name);
                    }
                    offset = offset.saturating_sub(member.offset);
                    &member.shape
                }
            };
        }
    }
}

impl Shape {
    pub fn of(module: &Module, ty: &TypeInner) -> Self {
        let of_handle = |ty: Handle<Type>| Self::of(module, &module.types[ty].inner);
        let sequence = |element, stride, count| Self::Sequence { element: Box::new(element), stride, count };
        match *ty {
            TypeInner::Vector { size, scalar } => {
                let width = scalar.width.into();
                sequence(Self::Scalar { width }, width, Some(size.into()))
            }
            TypeInner::Matrix { columns, rows, scalar } => {
                let stride = u32::from(rows).next_power_of_two() * u32::from(scalar.width);
                sequence(Self::of(module, &scalar.to_inner_vector(rows)), stride, Some(columns.into()))
            }
            TypeInner::Array { base, size, stride } => {
                let count = match size.resolve(module.to_ctx()) {
                    Ok(IndexableLength::Known(count)) => Some(count),
                    _ => None,
                };
                sequence(of_handle(base), stride, count)
            }
            TypeInner::Struct { ref members, .. } => Self::Struct(
                members
                    .iter()
                    .map(|member| Member {
                        name: member.name.clone().unwrap_or_default(),
                        offset: member.offset,
                        shape: of_handle(member.ty),
                    })
                    .collect(),
            ),
            TypeInner::Scalar(scalar) | TypeInner::Atomic(scalar) => {
                Self::Scalar { width: scalar.width.into() }
            }
            _ => Self::Scalar { width: 4 },
        }
    }

    fn unit(&self) -> u32 {
        match self {
            Self::Scalar { width } => *width,
            Self::Sequence { element, .. } => element.unit(),
            Self::Struct(members) => members.iter().map(|member| member.shape.unit()).min().unwrap_or(4),
        }
    }

    /// The offset past the last scalar.
    fn extent(&self) -> u32 {
        match self {
            Self::Scalar { width } => *width,
            Self::Sequence { stride, count, .. } => stride.saturating_mul(count.unwrap_or(0)),
            Self::Struct(members) => members.last().map_or(0, |last| last.offset + last.shape.extent()),
        }
    }

    pub fn scalar_count(&self) -> u32 {
        match self {
            Self::Scalar { .. } => 1,
            Self::Sequence { element, count, .. } => {
                element.scalar_count().saturating_mul(count.unwrap_or(0))
            }
            Self::Struct(members) => members.iter().map(|member| member.shape.scalar_count()).sum(),
        }
    }

    /// The offset and stride of the runtime-sized array at the end.
    pub fn tail(&self) -> Option<(u32, u32)> {
        match self {
            Self::Sequence { stride, count: None, .. } => Some((0, *stride)),
            Self::Struct(members) => {
                let last = members.last()?;
                last.shape.tail().map(|(offset, stride)| (last.offset + offset, stride))
            }
            _ => None,
        }
    }

    /// The offset and shape of a member or an element.
    pub fn part(&self, index: u32) -> (u32, &Self) {
        match self {
            Self::Scalar { .. } => (0, self),
            Self::Sequence { element, stride, .. } => (index.wrapping_mul(*stride), element),
            Self::Struct(members) => (members[index as usize].offset, &members[index as usize].shape),
        }
    }
}
