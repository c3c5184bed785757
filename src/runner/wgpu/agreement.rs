//! Whether a buffer's dtype, size and field offsets are those that a shader declares for it.

use super::interface::{Member, Scalar, Type};
use crate::array::{Dtype, Element, Field, Layout, Record};

/// Past this many elements, a field's type is taken to go on as it began.
const ELEMENTS_CHECKED: usize = 64;

const VEC3_PADDING: &str = "a vec3 is aligned like a vec4, so padding follows its third element: \
    give the buffer a last axis of 4 and `mask` the padding, use a record with `offset` and `stride`, \
    or declare three scalars in the kernel";

#[derive(Debug)]
pub struct Disagreement {
    pub reason: String,
    pub help: Option<&'static str>,
}

fn refuse(reason: String, help: Option<&'static str>) -> Result<(), Disagreement> {
    Err(Disagreement { reason, help })
}

pub fn check(layout: &Layout, ty: &Type) -> Result<(), Disagreement> {
    match &layout.element {
        Element::Scalar(dtype) => check_plain(layout, *dtype, ty.unwrapped())?,
        Element::Record(record) => check_record(record, ty)?,
    }
    check_size(layout, ty)
}

/// Whether a kernel that declares `scalar` can mean values of `dtype` by it. `paired` says that it comes in twos.
fn holds(scalar: Scalar, dtype: Dtype, paired: bool) -> bool {
    let word = matches!(scalar.dtype, Dtype::U32 | Dtype::I32);
    match dtype {
        _ if dtype == scalar.dtype => true,
        Dtype::C64 => scalar.dtype == Dtype::F32,
        Dtype::C128 => scalar.dtype == Dtype::F64,
        // Floats are added atomically by exchanging their bits.
        Dtype::F32 => word && scalar.atomic,
        // 64-bit types are an optional feature. A lone i32 for NumPy's default i64 is a slip, though.
        Dtype::U64 if scalar.dtype == Dtype::U32 => true,
        Dtype::U64 | Dtype::I64 | Dtype::F64 => word && paired,
        _ => {
            dtype.bits() < scalar.dtype.bits() && matches!(scalar.dtype, Dtype::U16 | Dtype::U32)
                || dtype.bits() == 16 && scalar.dtype == Dtype::U16 && !dtype.is_integer()
        }
    }
}

/// The first scalar in `ty` that `accept` does not.
fn find_scalar(ty: &Type, accept: &impl Fn(Scalar) -> bool) -> Option<Scalar> {
    match ty {
        Type::Scalar(scalar) | Type::Vector(scalar, _) => Some(*scalar).filter(|scalar| !accept(*scalar)),
        Type::Array { element, .. } => find_scalar(element, accept),
        Type::Struct { members, .. } => members
            .iter()
            .filter(|member| !member.is_filler())
            .find_map(|member| find_scalar(&member.ty, accept)),
    }
}

/// The bytes of `ty` that are not padding.
fn filled(ty: &Type) -> usize {
    match ty {
        Type::Array { element, count, .. } => filled(element) * count.unwrap_or(0),
        Type::Struct { members, .. } => members.iter().map(|member| filled(&member.ty)).sum(),
        _ => ty.size(),
    }
}

/// The help for a type in which a `vec3` may have caused a disagreement.
fn vec3_help(ty: &Type) -> Option<&'static str> {
    match ty {
        Type::Vector(_, 3) => Some(VEC3_PADDING),
        Type::Array { element, .. } => vec3_help(element),
        Type::Struct { members, .. } => members.iter().find_map(|member| vec3_help(&member.ty)),
        _ => None,
    }
}

fn check_plain(layout: &Layout, dtype: Dtype, ty: &Type) -> Result<(), Disagreement> {
    let paired = ty.tail().map_or(ty.size(), |tail| tail.stride).is_multiple_of(8);
    if let Some(scalar) = find_scalar(ty, &|scalar| holds(scalar, dtype, paired)) {
        let mixed = find_scalar(ty, &|other| other.dtype == scalar.dtype).is_some();
        let help = match dtype.bits() {
            _ if mixed => Some("a struct of several types needs a record: give the buffer `fields`"),
            ..32 => Some("declare the buffer's own type, or `u32` words that hold several elements each"),
            64 if scalar.dtype.bits() == 32 => {
                Some("without 64-bit types, declare each element as a `vec2<u32>`")
            }
            _ => None,
        };
        return refuse(format!("{scalar} is not {dtype}"), help);
    }
    if let (Type::Array { element, stride, .. }, [_]) = (ty, &layout.shape[..])
        && matches!(**element, Type::Scalar(_))
        && element.size() < *stride
    {
        let help = "std140 pads each element of an array: declare the block `std430`, or give the buffer a last axis for the padding";
        return refuse(
            format!("its elements lie {stride} bytes apart, and the buffer's have no gaps"),
            Some(help),
        );
    }
    // Rows of three against a vec3 can add up to a whole number of elements, and still be wrong.
    if let (Type::Array { element, stride, .. }, [_, .., last]) = (ty, &layout.shape[..]) {
        let row = last * dtype.unpacked_size();
        let mut blocks = layout.shape.iter().rev().scan(dtype.unpacked_size(), |bytes, size| {
            *bytes *= size;
            Some(*bytes)
        });
        if filled(element) < *stride && !row.is_multiple_of(*stride) && !blocks.any(|block| block == *stride)
        {
            let reason = format!("its elements lie {stride} bytes apart, and the buffer's rows {row}");
            return refuse(reason, vec3_help(ty));
        }
    }
    Ok(())
}

fn check_record(record: &Record, ty: &Type) -> Result<(), Disagreement> {
    let help = vec3_help(ty).map(|_| {
        "a vec3 is aligned like a vec4, and so is a struct that holds one: \
         set the fields' `offset` and the buffer's `stride` to the kernel's, and give a matrix or an array of them a last axis of 4"
    });
    let (element, stride) = match ty.unwrapped() {
        Type::Array { element, stride, .. } => (&**element, Some(*stride)),
        single => (single, None),
    };
    let members: &[Member] = if let Type::Struct { members, .. } = element { members } else { &[] };
    for field in &record.fields {
        if let Some(member) =
            members.iter().find(|member| member.name == field.name && member.offset != field.offset)
        {
            let Field { name, offset, .. } = field;
            return refuse(
                format!("`{name}` is at byte {} there, and at {offset} in the buffer", member.offset),
                help,
            );
        }
    }
    // A flat array of scalars or vectors may take several elements for one record.
    let flat = members.is_empty();
    if let Some(stride) =
        stride.filter(|&stride| stride != record.stride && !(flat && record.stride.is_multiple_of(stride)))
    {
        return refuse(format!("its stride is {stride} bytes, and the buffer's is {}", record.stride), help);
    }
    record.fields.iter().try_for_each(|field| check_field(field, ty, help))?;
    for member in members.iter().filter(|member| !member.is_filler()) {
        let overlaps = |field: &&Field| {
            field.offset < member.offset + member.ty.size().max(1)
                && member.offset < field.offset + field.byte_len()
        };
        let covered: usize = record.fields.iter().filter(overlaps).map(Field::byte_len).sum();
        let packed = record.fields.iter().filter(overlaps).any(|field| field.dtype.bits() < 32);
        if covered < filled(&member.ty) && !packed {
            let reason =
                format!("no field covers all of its member `{}`, which would go unchecked", member.name);
            return refuse(
                reason,
                Some("add the field, or start the member's name with `_` if it is padding"),
            );
        }
    }
    Ok(())
}

fn check_field(field: &Field, ty: &Type, help: Option<&'static str>) -> Result<(), Disagreement> {
    let Field { name, dtype, .. } = field;
    let offsets = (field.offset..field.offset + field.byte_len()).step_by(dtype.unpacked_size());
    for offset in offsets.take(ELEMENTS_CHECKED) {
        let ends_four =
            field.shape.last() == Some(&4) && (offset - field.offset) / dtype.unpacked_size() % 4 == 3;
        let reason = match ty.scalar_at(offset) {
            // As in a plain buffer, a last axis of 4 takes in the padding of a vec3 or of a matrix's columns.
            None if ends_four && vec3_help(ty).is_some() => continue,
            None => format!("byte {offset} is padding there, and part of the field `{name}` in the buffer"),
            Some((start, scalar))
                if !holds(scalar, *dtype, true) || start != offset && dtype.bits() >= scalar.dtype.bits() =>
            {
                format!(
                    "it has {scalar} at byte {start}, where the field `{name}` has {dtype} at byte {offset}"
                )
            }
            Some(_) => continue,
        };
        return refuse(reason, help);
    }
    Ok(())
}

/// Whether the buffer's last elements share a word with padding, which the kernel may then write too.
pub fn is_packed(layout: &Layout, ty: &Type) -> bool {
    let last = layout.byte_len().saturating_sub(1);
    ty.scalar_at(last).is_some_and(|(start, scalar)| {
        layout.byte_len() > 0 && start + scalar.dtype.unpacked_size() > layout.byte_len()
    })
}

/// The bytes that the kernel takes the buffer to have: its own, up to the end of their last word.
pub fn visible_len(layout: &Layout, ty: &Type) -> usize {
    match ty.scalar_at(layout.byte_len()) {
        Some((start, scalar)) if is_packed(layout, ty) => start + scalar.dtype.unpacked_size(),
        _ => layout.byte_len(),
    }
}

fn check_size(layout: &Layout, ty: &Type) -> Result<(), Disagreement> {
    let (bytes, visible, size) = (layout.byte_len(), visible_len(layout, ty), ty.size());
    let reason = match ty.tail() {
        Some(tail) if visible < tail.offset => {
            format!("it needs at least {size} bytes, and the buffer has {bytes}")
        }
        Some(tail) if !(visible - tail.offset).is_multiple_of(tail.stride) => {
            let (stride, rest) = (tail.stride, bytes - tail.offset);
            format!("{rest} bytes are not a whole number of its {stride}-byte elements")
        }
        Some(_) => return Ok(()),
        // The padding at the end of a struct may be left out.
        None if visible <= size && (visible..size).all(|offset| ty.scalar_at(offset).is_none()) => {
            return Ok(());
        }
        None => format!("it takes {size} bytes, and the buffer has {bytes}"),
    };
    refuse(reason, vec3_help(ty))
}
