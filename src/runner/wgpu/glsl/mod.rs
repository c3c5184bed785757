//! From GLSL text to naga's IR. Where naga's reading differs from the language, it is mended or refused.

mod dimensions;
mod mend;
mod operators;
mod repeats;
mod workgroup_size;

use naga::valid::{Capabilities, ValidationFlags, Validator};
use pp_rs::pp::Preprocessor;

use super::instrument::ir::{Ir, rewrite};
use super::source::SourceMap;
use crate::runner::Fault;

const REMEDY: &str = "compile it with `glslangValidator -V` and name the .spv file";

/// The user's prelude, and stand-ins for the built-in functions that naga lacks.
pub fn prelude(own: &str) -> String {
    mend::FENCES.iter().fold(own.to_owned(), |text, (name, _)| format!("{text}\nvoid {name}() {{}}"))
}

pub fn parse(map: &SourceMap) -> Result<naga::Module, Fault> {
    let tokens: Vec<_> = Preprocessor::new(&map.text).map_while(Result::ok).collect();
    let mut text = map.text.clone();
    workgroup_size::spell_out(&mut text, &tokens);
    // naga starts at 440, which reads all of the first version that has compute shaders.
    let text = dimensions::reverse(&text, &tokens).replacen("#version 430", "#version 440", 1);
    let options = naga::ShaderStage::Compute.into();
    let mut module = naga::front::glsl::Frontend::default().parse(&options, &text).map_err(|errors| {
        let first = errors.errors.first().map(|error| (error.meta, error.kind.to_string()));
        let (span, message) = first.unwrap_or_default();
        maybe_valid(map.unparsed(span, &message))
    })?;
    mend::all(&mut module);
    let info = Validator::new(ValidationFlags::all(), Capabilities::all())
        .validate(&module)
        .map_err(|error| maybe_valid(map.invalid(&error)))?;
    repeats::refuse(&module, map)?;
    if module.entry_points.is_empty() {
        return Ok(module);
    }
    // Only a kernel with images cannot be rewritten, and binding it fails with a better message.
    Ok(rewrite(Ir { module: &module, info: &info, map }, &mut operators::Operators::new(map))
        .unwrap_or(module))
}

fn maybe_valid(mut fault: Fault) -> Fault {
    fault.message += "\nnote: goldbin reads only part of GLSL, with no atomics and few subgroup operations; \
                      if the kernel is valid, ";
    fault.message += REMEDY;
    fault
}
