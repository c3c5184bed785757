//! GLSL and SPIR-V keep their meaning, which naga alone would change. glslang's reading is the reference.

use std::process::Command;

use super::{devices, expect};
use crate::support::{Run, Sandbox};

fn project(buffers: &str, kernel: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("cases/k.toml", format!("{buffers}\n[wgpu]\nkernel = 'k.spv'\ngroups = 1"));
    let mut glslang = Command::new("glslangValidator");
    glslang
        .args(["-V", "-g", "k.comp", "-o", "k.spv"])
        .current_dir(sandbox.write("cases/k.comp", kernel).path("cases"));
    Run::of(&mut glslang).exits(0);
    sandbox
}

fn passes_sanitized_everywhere(sandbox: &Sandbox) {
    for device in devices().iter().filter(|device| device["backend"] != "cuda") {
        let arguments = format!("--sanitize --device {}", device["backend"].as_str().unwrap());
        expect(sandbox, &arguments, &["pass"]).never_says("not sanitized");
    }
}

#[test]
fn glsl_and_its_spirv_agree_on_every_backend() {
    let buffers = "buffers.x = { dtype = 'i32', shape = [64], init = 'arange(64) * 7 - 200' }\n\
                   buffers.y = { dtype = 'i32', shape = [64, 7], golden = { recorded = true } }";
    let sandbox = project(buffers, include_str!("spirv/pitfalls.comp"));
    sandbox.run("gen");
    sandbox.run("bless --yes").exits(0);
    let recorded: Vec<i32> = sandbox.values("golden/k/default/y.golden.bin");
    // The last lane has v = 241.
    assert_eq!(recorded[63 * 7..], [47_972, 0, 5, 2244, 241 + 213, 3, 723 + 482_000_723 % 11]);
    passes_sanitized_everywhere(&sandbox);
    passes_sanitized_everywhere(sandbox.edit("cases/k.toml", "k.spv", "k.comp"));
}

#[test]
fn a_glsl_target_with_a_side_effect_is_refused_in_a_compound_assignment() {
    for target in ["y[j++]", "y[next(j)]"] {
        let kernel = format!(
            "#version 450\nlayout(local_size_x = 1) in;\nlayout(binding = 0) buffer Y {{ int y[]; }};\n\
             int next(inout int j) {{ return j++; }}\nvoid main() {{ int j = 0; {target} += 5; }}"
        );
        let sandbox =
            project("buffers.y = { dtype = 'i32', shape = [2], init = [1, 2], golden = [6, 2] }", &kernel);
        expect(&sandbox, "", &["pass"]);
        expect(sandbox.edit("cases/k.toml", "k.spv", "k.comp"), "", &["compile"])
            .says("k.comp:5:")
            .says("twice");
    }
}

#[test]
fn spirv_computes_with_specialization_constants_and_is_still_sanitized() {
    let buffers = "params = { size = 16, twice = true, reach = 0 }\n\
                   buffers.y = { dtype = 'i32', shape = [16], golden = '(15 - arange(16)) * 2 + 8' }";
    let kernel = "#version 450\nlayout(local_size_x_id = 0) in;\nlayout(constant_id = 0) const int size = 4;\n\
        layout(constant_id = 1) const bool twice = false;\nlayout(constant_id = 2) const uint reach = 0u;\n\
        layout(binding = 0) writeonly buffer Y { int y[]; };\nshared int tile[gl_WorkGroupSize.x * 2u / 2u];\n\
        void main() { int i = int(gl_LocalInvocationIndex); tile[i] = i; barrier();\n\
        y[i] = tile[size - 1 - i] * (twice ? 2 : 1) + size / 2; if (reach > 0u) y[16u + reach] = 0; }";
    let sandbox = project(buffers, kernel);
    passes_sanitized_everywhere(&sandbox);
    let (_, results) = sandbox.edit("cases/k.toml", "reach = 0", "reach = 100").check("--sanitize");
    assert!(super::verdicts(&results)[0].contains("out_of_bounds"), "{results:?}");
}

const HEAD: &str = "#version 450\nlayout(local_size_x = 4) in;\nlayout(binding = 0) buffer Y { int y[]; };\n";
const BUFFERS: &str = "buffers.x = { dtype = 'i32', shape = [4], init = [1, 2, 3, 4] }\n\
                       buffers.y = { dtype = 'i32', shape = [4], golden = '2 * x' }";

#[test]
fn spirv_that_naga_would_misread_or_spirq_refuse_runs_on_vulkan_alone() {
    let x = "layout(binding = 1) readonly buffer X { int x[]; };";
    for (declarations, statements) in [
        ("", "int v = 0; switch (i) { default: v = x[i]; case 9: v *= 2; }"),
        ("layout(constant_id = 0) const double d = 2.0lf;", "int v = x[i] * int(float(d));"),
        ("layout(binding = 1) readonly buffer Wide { ivec4 four[]; } x_;", "int v = x[i] + x_.four[0][i];"),
    ] {
        let main = format!("void main() {{ uint i = gl_LocalInvocationIndex; {statements} y[i] = v; }}");
        let sandbox = project(BUFFERS, &format!("{HEAD}{x}{declarations}{main}"));
        if declarations.contains("Wide") {
            sandbox.edit("cases/k.toml", "groups", "bind = { four = 'x' }\ngroups");
        }
        for device in devices().iter().filter(|device| device["backend"] != "cuda") {
            let backend = device["backend"].as_str().unwrap();
            let (verdict, words) =
                if backend == "vulkan" { ("pass", "not sanitized") } else { ("skip", "needs Vulkan") };
            expect(&sandbox, &format!("--sanitize --device {backend}"), &[verdict]).says(words);
        }
    }
}

#[test]
fn findings_and_survivors_in_glsl_name_the_line_that_uses_a_macro() {
    let rest = "#define N 4u\nlayout(binding = 1) readonly buffer X { int x[]; };\nvoid main() {\n\
                uint i = gl_LocalInvocationIndex;\nif (i < N) y[i] = 2 * x[i];\n}";
    let sandbox = project(BUFFERS, &format!("{HEAD}{rest}"));
    sandbox.edit("cases/k.toml", "k.spv", "k.comp").run("gen");
    sandbox.run("audit").exits(0).says("k.comp:8:").never_says("#define N true");
    sandbox.edit("cases/k.comp", "2 * x[i]", "2 * x[i] + x[N + i] / 9 * int(i / N)");
    expect(&sandbox, "--sanitize", &["out_of_bounds"]).says("k.comp:8:");
}

#[test]
fn a_flat_buffer_does_not_fit_a_std140_array() {
    let kernel = format!("{HEAD}void main() {{ y[0] = 1; }}").replace("binding", "std140, binding");
    expect(&project(BUFFERS, &kernel), "", &["binding"]).says("16 bytes apart").says("std430");
}
