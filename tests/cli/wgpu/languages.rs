//! WGSL, GLSL and SPIR-V, preludes, entry points, and where messages point.

use super::{expect, kernel, project};
use crate::support::{DOUBLE_KERNEL, Sandbox};

const TWICE: [&str; 2] = ["pass"; 2];

#[test]
fn a_prelude_follows_the_directives_and_keeps_line_numbers() {
    let sandbox = Sandbox::with_example();
    let step = "kernel = ['common.wgsl', 'double.wgsl']\nprelude = \"alias T = f32;\\n\\nconst N = {n};\"";
    sandbox.edit("cases/double.toml", "kernel = \"double.wgsl\"", step);
    sandbox.write(
        "cases/common.wgsl",
        "\u{feff}// shared\r\nfn twice(v: T) -> T { return v * 2; } // no line end",
    );
    let header = "/* a /* nested */ enable nothing; */\ndiagnostic(off, derivative_uniformity);\n";
    sandbox.write(
        "cases/double.wgsl",
        format!("{header}{}", DOUBLE_KERNEL.replace("x[id.x] * 2.0", "twice(x[id.x])")),
    );
    expect(&sandbox, "", &TWICE);

    sandbox.edit("cases/double.wgsl", "twice(", "twise(");
    expect(&sandbox, "n=100", &["compile"]).exits(1).says("double.wgsl:9:19").says("did you mean `twice`?");
    sandbox.edit("cases/double.wgsl", "twise(", "twice(").edit("cases/common.wgsl", "v * 2", "v * 2u");
    expect(&sandbox, "n=100", &["compile"]).says("common.wgsl:2:");
    sandbox.edit("cases/double.toml", "= f32", "= = f32");
    expect(&sandbox, "n=100", &["compile"]).says("prelude:1:11");
}

#[test]
fn an_entry_point_needs_only_what_it_uses() {
    let sandbox = Sandbox::with_example();
    let other = "override size: u32; @group(0) @binding(2) var<storage, read_write> z: u32;\n\
                 @compute @workgroup_size(size) fn other() { z = 1; }";
    sandbox.write("cases/double.wgsl", format!("{DOUBLE_KERNEL}{other}"));
    expect(&sandbox, "n=100", &["binding"]).says("several entry points: `main`, `other`");
    sandbox.edit("cases/double.toml", "[wgpu]", "[wgpu]\nentry = 'mian'");
    expect(&sandbox, "n=100", &["binding"]).says("did you mean `main`?");
    sandbox.edit("cases/double.toml", "mian", "main");
    expect(&sandbox, "", &TWICE);
}

#[test]
fn a_shader_that_naga_cannot_translate_is_no_crash() {
    let case = "[buffers.y]\ndtype = 'i32'\nshape = [1]\ngolden = 7";
    let body = "var a: array<i32, 2>; put(&a[i]); y = a[0];";
    let kernel = kernel("fn put(p: ptr<function, i32>) { *p = 7; }", &["<storage, read_write> y: i32"], body);
    let (run, results) = project(case, "threads = 1", &kernel).check("");
    // Only some back ends have this fault.
    if results[0]["status"] != "pass" {
        assert_eq!(super::verdicts(&results), ["compile"]);
        run.says("pass `&a` and `i`");
    }
}

#[test]
fn glsl_blocks_bind_by_instance_or_by_member() {
    let sandbox = Sandbox::with_example();
    sandbox.edit("cases/double.toml", "\"double.wgsl\"", "'double.comp'\nprelude = '#define TWO 2.0'");
    sandbox.write("cases/double.comp", include_str!("spirv/scale.comp").replace("gain *", "TWO * gain *"));
    expect(&sandbox, "", &TWICE);
    sandbox.edit("cases/double.comp", "* x[i]", "* xx[i]");
    expect(&sandbox, "n=100", &["compile"]).says("double.comp:10:");
}

#[test]
fn glsl_reads_the_members_of_a_block_that_ends_in_an_array() {
    let sandbox = Sandbox::new();
    let case = "[buffers.list]\ndtype = 'u32'\nshape = [3]\ninit = [40, 0, 0]\ngolden = [40, 0, 42]\n\
                [wgpu]\nkernel = 'k.comp'\ngroups = 1";
    let kernel = "#version 450\nlayout(local_size_x = 1) in;\n\
                  layout(binding = 0) buffer List { uint base; uint items[]; } list;\n\
                  void main() { list.items[1] = list.base + list.items.length(); }";
    expect(sandbox.write("cases/k.toml", case).write("cases/k.comp", kernel), "", &["pass"]);
}

#[test]
fn a_glsl_barrier_holds_the_whole_workgroup_on_every_backend() {
    let sandbox = Sandbox::new();
    let case = "[buffers.y]\ndtype = 'u32'\nshape = [256]\ngolden = '256 - arange(256)'\n\
                [wgpu]\nkernel = 'k.comp'\ngroups = 1";
    let kernel = "#version 450\nlayout(local_size_x = 256) in;\n\
                  layout(binding = 0) buffer Y { uint y[]; };\nshared uint tile[256];\n\
                  void main() { uint i = gl_LocalInvocationIndex; tile[i] = i + 1; barrier(); y[i] = tile[255 - i]; }";
    sandbox.write("cases/k.toml", case).write("cases/k.comp", kernel);
    for device in super::devices().iter().filter(|device| device["backend"] != "cuda") {
        expect(&sandbox, &format!("--device {}", device["backend"].as_str().unwrap()), &["pass"]);
    }
}

#[test]
fn spirv_takes_specialization_constants_and_damaged_files_are_named() {
    let (sandbox, code) = (Sandbox::with_example(), include_bytes!("spirv/scale.spv"));
    sandbox.edit("cases/double.toml", "\"double.wgsl\"", "'double.spv'\nparams = { gain = 2 }");
    expect(sandbox.write("cases/double.spv", code), "", &TWICE);
    expect(sandbox.write("cases/double.spv", &code[..code.len() - 8]), "n=100", &["compile"])
        .says("is cut off");
    expect(sandbox.write("cases/double.spv", "#version 450"), "n=100", &["compile"])
        .says("not binary SPIR-V");
}

/// A case for SPIR-V that only passthrough can run.
pub fn tally(params: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let case = format!(
        "[params]\nwidth = 32\nhalf_step = 3\n{params}\n[buffers.x]\ndtype = 'u32'\nshape = ['n']\ninit = 'integers(1, 9)'\n\
         [buffers.totals]\ndtype = 'u32'\nshape = [3]\ninit = 0\ngolden = 'array([int(sum(x)) * rounds * 6, n, width])'\n\
         [wgpu]\nkernel = 'tally.spv'\nthreads = 'n + 1'"
    );
    sandbox.write("cases/tally.toml", case).write("cases/tally.spv", include_bytes!("spirv/tally.spv"));
    sandbox
}

#[test]
fn spirv_that_naga_cannot_read_passes_through_on_vulkan() {
    let sandbox = tally("rounds = 5\nn = [0, 100]");
    for device in super::devices().iter().filter(|device| device["backend"] != "cuda") {
        let arguments = format!("--device {}", device["backend"].as_str().unwrap());
        if device["backend"] == "vulkan" {
            expect(&sandbox, &arguments, &TWICE);
        } else {
            expect(&sandbox, &arguments, &["skip"; 2]).says("needs Vulkan");
        }
    }
    sandbox.edit("cases/tally.toml", "'u32'", "'f32'");
    expect(&sandbox, "n=100", &["binding"]).says("u32 is not f32");
}
