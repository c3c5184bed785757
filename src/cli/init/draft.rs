//! Drafts a case from what a kernel binds. Its goldens are recorded ones, so it loads at once and yet passes
//! nothing until someone writes a formula or blesses an output.

use std::path::Path;

use itertools::Itertools;
use naga::valid::GlobalUse;

use super::layout::{BufferLayout, Field, Part, Shape};
use crate::array::{Class, Dtype};
use crate::case::Kernel;
use crate::formula::{Param, Params};
use crate::project::Project;
use crate::runner::wgpu::interface::{Space, Type, Variable};
use crate::runner::wgpu::kernel::{Form, KernelFiles};
use crate::runner::wgpu::shader::{Code, Shader};

/// The guess for every length and integer parameter. As a workgroup size it fits on every device.
const SIZE: i128 = 256;

/// The text of a case that will lie in `folder`.
pub fn case(
    project: &Project,
    folder: &Path,
    kernel: &Path,
    entry: Option<String>,
) -> Result<String, String> {
    let named = Kernel { files: vec![kernel.to_owned()], prelude: String::new(), entry: entry.clone() };
    let files = KernelFiles::read(&named, &project.root).map_err(|fault| fault.message)?;
    let loaded = files.load().map_err(|fault| fault.message.replace("with `entry`", "with `--entry`"))?;
    let (optional, needed): (Vec<_>, Vec<_>) =
        loaded.constants.iter().partition(|constant| constant.has_default);
    let mut params: Params =
        needed.iter().map(|constant| (constant.name.clone(), guess(constant.dtype))).collect();
    let shader = loaded.specialise(&params, Form::Naga).map_err(|fault| fault.message)?;

    let (filled, buffers): (Vec<_>, Vec<_>) =
        shader.variables.iter().partition(|variable| takes_params(variable));
    if !buffers.iter().any(|variable| variable.is_writable()) {
        return Err(format!(
            "{} writes no buffer, so there is nothing to check",
            project.relative(kernel).display()
        ));
    }
    for variable in filled {
        add_params(&mut params, variable.name(), &variable.ty);
    }
    let is_free = |name: &String| {
        matches!(params.get(name), None | Some(Param::Int(_)))
            && optional.iter().all(|constant| constant.name != *name)
            && buffers.iter().all(|variable| variable.name() != name)
    };
    let length = (0..).map(|tried| format!("n{}", "_".repeat(tried))).find(is_free).unwrap_or_default();
    params.shift_insert(0, length.clone(), Param::Int(SIZE));

    let mut lines =
        vec!["# A draft: the sizes, parameters and inputs are guesses.".into(), "[params]".into()];
    lines.extend(params.iter().map(|(name, value)| format!("{} = {value}", key(name))));
    let left_out = optional.iter().filter(|constant| !params.contains_key(&constant.name));
    lines.extend(left_out.map(|constant| {
        format!("# {} = {}  # the kernel has a default", key(&constant.name), guess(constant.dtype))
    }));
    let mut binds = Vec::new();
    for variable in buffers {
        let mut name = buffer_name(variable);
        while params.contains_key(&name) || name == "np" {
            name.push('_');
        }
        if name != variable.name() {
            binds.push(format!("{} = {}", key(variable.name()), quoted(&name)));
        }
        lines.extend(buffer(&shader, variable, &key(&name), &length));
    }
    let path = pathdiff::diff_paths(kernel, folder).unwrap_or_else(|| kernel.to_owned());
    let path = path.to_string_lossy().replace('\\', "/").replace('{', "{{").replace('}', "}}");
    lines.extend([
        "\n[wgpu]".into(),
        format!("kernel = {}", quoted(&path)),
        format!("threads = {}", quoted(&length)),
    ]);
    lines.extend(entry.map(|entry| format!("entry = {}", quoted(&entry))));
    lines.extend((!binds.is_empty()).then(|| format!("bind = {{ {} }}", binds.join(", "))));
    Ok(lines.join("\n") + "\n")
}

fn guess(dtype: Dtype) -> Param {
    match dtype.class() {
        Class::Bool => Param::Bool(true),
        Class::Signed | Class::Unsigned => Param::Int(SIZE),
        Class::Float | Class::Complex => Param::Float(1.0),
    }
}

/// A uniform that holds an array is data, and better described as a buffer.
fn takes_params(variable: &Variable) -> bool {
    fn holds_array(ty: &Type) -> bool {
        match ty {
            Type::Array { .. } => true,
            Type::Struct { members, .. } => members.iter().any(|member| holds_array(&member.ty)),
            Type::Scalar(_) | Type::Vector(..) => false,
        }
    }
    variable.space == Space::Immediate || variable.space == Space::Uniform && !holds_array(&variable.ty)
}

fn add_params(params: &mut Params, name: &str, ty: &Type) {
    match ty {
        Type::Scalar(scalar) => drop(params.insert(name.into(), guess(scalar.dtype))),
        Type::Vector(scalar, count) => {
            params.extend(
                "xyzw".chars().take(*count).map(|letter| (format!("{name}_{letter}"), guess(scalar.dtype))),
            );
        }
        Type::Array { element, count, .. } => {
            (0..count.unwrap_or(0)).for_each(|index| add_params(params, &format!("{name}_{index}"), element));
        }
        Type::Struct { members, .. } => {
            let meaningful = members.iter().filter(|member| !member.is_filler());
            meaningful.for_each(|member| add_params(params, &member.name, &member.ty));
        }
    }
}

/// Stripped SPIR-V knows a variable only by its place, such as `0.1`.
fn buffer_name(variable: &Variable) -> String {
    match variable.name().split_once('.') {
        Some((group, binding)) => format!("buffer_{group}_{binding}"),
        None => variable.name().into(),
    }
}

/// Whether the kernel may read the variable, and whether it may write it.
fn usage(shader: &Shader, variable: &Variable) -> (bool, bool) {
    let Code::Naga { module, info } = &shader.code else {
        return (true, variable.is_writable());
    };
    let global = module.global_variables.iter().find(|(_, global)| global.binding == variable.slot);
    let uses = global.map_or(GlobalUse::all(), |(handle, _)| info.get_entry_point(0)[handle]);
    let writes = uses.intersects(GlobalUse::WRITE | GlobalUse::ATOMIC);
    (!writes || uses.intersects(GlobalUse::READ | GlobalUse::ATOMIC), writes)
}

fn buffer(shader: &Shader, variable: &Variable, name: &str, length: &str) -> Vec<String> {
    let (reads, writes) = usage(shader, variable);
    let shape = |shape: &Shape| {
        let sizes = shape.iter().map(|size| size.map_or_else(|| quoted(length), |size| size.to_string()));
        format!("shape = [{}]", sizes.format(", "))
    };
    let part = |part: &Part| {
        let init = reads.then(|| format!("init = {}", input(part)));
        [format!("dtype = \"{}\"", part.scalar.dtype), shape(&part.shape)].into_iter().chain(init)
    };
    let golden =
        writes.then(|| "golden = { recorded = true }  # write a formula here, or run `goldbin bless`".into());
    let mut lines = vec![format!("\n[buffers.{name}]")];
    match BufferLayout::of(&variable.ty) {
        BufferLayout::Plain(plain) => lines.extend(part(&plain).chain(golden)),
        BufferLayout::Words(words) => {
            lines.push(format!("# The raw words of {}", variable.ty));
            lines.extend(part(&words).chain(golden));
        }
        BufferLayout::Records { shape: records, stride, fields } => {
            lines.push(shape(&records));
            lines.extend(stride.map(|stride| format!("stride = {stride}")).into_iter().chain(golden));
            for Field { name: field, offset, part: contents } in &fields {
                lines.extend([
                    format!("\n[buffers.{name}.fields.{}]", key(field)),
                    format!("offset = {offset}"),
                ]);
                lines.extend(part(contents));
            }
        }
    }
    lines
}

fn input(part: &Part) -> &'static str {
    match part.scalar.dtype.class() {
        _ if part.scalar.atomic => "0",
        Class::Bool => "\"integers(0, 2) == 1\"",
        Class::Signed | Class::Unsigned => "\"integers(0, 100)\"",
        Class::Float | Class::Complex => "\"uniform(-1, 1)\"",
    }
}

fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}

fn key(name: &str) -> String {
    let is_bare = name.chars().all(|character| character.is_ascii_alphanumeric() || character == '_');
    if is_bare { name.into() } else { quoted(name) }
}
