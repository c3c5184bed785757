//! Buffers meet variables by name, and must agree with them.

use super::{expect, kernel, project};
use crate::support::Sandbox;

#[test]
fn a_variable_without_a_buffer_names_the_nearest_and_bind_mends_it() {
    let sandbox = Sandbox::with_example();
    sandbox.edit("cases/double.wgsl", "read> x", "read> xs").edit("cases/double.wgsl", "x[id", "xs[id");
    let run = expect(&sandbox, "", &["binding", "binding"]);
    run.exits(2).says("no buffer for the kernel's `xs`").says("double.wgsl:1:").says("did you mean `x`?");
    sandbox.edit("cases/double.toml", "[wgpu]", "[wgpu]\nbind = { xz = 'x' }");
    expect(&sandbox, "", &["binding", "binding"]).says("`bind` names `xz`").says("did you mean `xs`?");
    sandbox.edit("cases/double.toml", "xz", "xs");
    expect(&sandbox, "", &["pass", "pass"]);
}

#[test]
fn an_output_that_the_kernel_cannot_write_never_passes() {
    let case = "[buffers.total]\ndtype = 'u32'\nshape = [2]\ngolden = [1, 2]";
    let unused = kernel("", &["<storage, read_write> total: array<u32>"], "");
    expect(&project(case, "threads = 2", &unused), "", &["unwritten"]).exits(1);
    expect(&project(case, "threads = 2", &unused.replace("total", "totals")), "", &["binding"])
        .says("no kernel declares a variable for the output `total`");
    let writes = kernel("", &["<storage, read_write> total: array<u32>"], "total[i] = i + 1;");
    expect(&project(case, "threads = 2", &writes), "", &["pass"]);
    expect(&project(case, "threads = [2, 0]", &writes), "", &["unwritten"]);
}

#[test]
fn variables_share_a_buffer_only_to_read_it() {
    let case = "[buffers.x]\ndtype = 'u32'\nshape = [2]\ninit = [3, 4]\n\
                [buffers.y]\ndtype = 'u32'\nshape = [2]\ngolden = 'x * x'";
    let variables =
        ["<storage> x: array<u32>", "<storage> w: array<u32>", "<storage, read_write> y: array<u32>"];
    let kernel = kernel("", &variables, "y[i] = x[i] * w[i];");
    expect(&project(case, "threads = 2\nbind = { w = 'x' }", &kernel), "", &["pass"]);
    expect(&project(case, "threads = 2\nbind = { w = 'y' }", &kernel), "", &["binding"])
        .says("`w` and `y` are both bound to buffer `y`");
}

/// A case whose input `x` has the keys `buffer`, and whose kernel declares it as `ty` and only touches it.
fn declared(buffer: &str, preamble: &str, ty: &str) -> Sandbox {
    let case = format!("[buffers.y]\ndtype = 'u32'\nshape = [1]\ngolden = 7\n[buffers.x]\n{buffer}");
    let variables = [&format!("<storage, read_write> x: {ty}"), "<storage, read_write> y: u32"];
    project(&case, "threads = 1", &kernel(preamble, &variables, "_ = &x; y = 7;"))
}

#[test]
fn dtypes_and_sizes_must_be_those_of_the_declaration() {
    for (dtype, shape, ty, complaint) in [
        ("f32", "[8]", "array<vec4f>", None),
        ("f32", "[2, 4]", "array<vec3f>", None),
        ("f32", "[8]", "array<atomic<u32>>", None),
        ("u8", "[5]", "array<u32>", None),
        ("bf16", "[3]", "array<u32, 2>", None),
        ("i64", "[3]", "array<vec2u>", None),
        ("c64", "[3]", "array<vec2f>", None),
        ("f32", "[8]", "array<u32>", Some("u32 is not f32")),
        ("i32", "[8]", "array<u32>", Some("u32 is not i32")),
        ("i64", "[8]", "array<i32>", Some("i32 is not i64")),
        ("f64", "[8]", "array<f32>", Some("f32 is not f64")),
        ("f16", "[8]", "array<f32>", Some("f32 is not f16")),
        ("f32", "[10]", "array<vec4f>", Some("40 bytes are not a whole number of its 16-byte elements")),
        ("f32", "[9]", "array<f32, 8>", Some("it takes 32 bytes, and the buffer has 36")),
        ("f32", "[7]", "array<f32, 8>", Some("it takes 32 bytes, and the buffer has 28")),
        ("u8", "[3]", "array<u32, 2>", Some("it takes 8 bytes, and the buffer has 3")),
        ("f32", "[4, 3]", "array<vec3f>", Some("a vec3 is aligned like a vec4")),
    ] {
        let sandbox = declared(&format!("dtype = '{dtype}'\nshape = {shape}\ninit = 1"), "", ty);
        let run = expect(&sandbox, "", &[if complaint.is_some() { "binding" } else { "pass" }]);
        if let Some(complaint) = complaint {
            run.says(&format!("buffer `x` is {dtype}{shape}, but the kernel declares `x` as array<"))
                .says(complaint);
        }
    }
}

#[test]
fn records_must_have_the_offsets_and_stride_of_the_struct() {
    let particles = |stride: u32, offset: u32, dtype: &str, members: &str| {
        let buffer = format!(
            "shape = [4]\nstride = {stride}\n[buffers.x.fields.mass]\ndtype = '{dtype}'\ninit = 1\n\
             [buffers.x.fields.pos]\ndtype = 'f32'\nshape = [3]\noffset = {offset}\ninit = 2"
        );
        declared(&buffer, &format!("struct P {{ mass: f32, pos: vec3f, {members} }}"), "array<P>")
    };
    expect(&particles(32, 16, "f32", ""), "", &["pass"]);
    expect(&particles(32, 16, "f32", "_spare: u32"), "", &["pass"]);
    expect(&particles(16, 4, "f32", ""), "", &["binding"])
        .says("`pos` is at byte 16 there, and at 4 in the buffer")
        .says("a vec3 is aligned like a vec4");
    expect(&particles(28, 16, "f32", ""), "", &["binding"])
        .says("its stride is 32 bytes, and the buffer's is 28");
    expect(&particles(32, 16, "i32", ""), "", &["binding"])
        .says("it has f32 at byte 0, where the field `mass` has i32");
    expect(&particles(32, 16, "f32", "charge: f32"), "", &["binding"]).says("its member `charge`");
    let matrices = |shape: &str| {
        let buffer =
            format!("shape = [2]\nstride = 48\nfields.turn = {{ dtype = 'f32', shape = {shape}, init = 1 }}");
        declared(&buffer, "struct P { turn: mat3x3f }", "array<P>")
    };
    expect(&matrices("[3, 4]"), "", &["pass"]);
    expect(&matrices("[3, 3]"), "", &["binding"]).says("a last axis of 4");
}

#[test]
fn a_texture_is_refused_by_name() {
    let case = "[buffers.y]\ndtype = 'u32'\nshape = [1]\ngolden = 7";
    let kernel = kernel(
        "",
        &["<storage, read_write> y: u32", " image: texture_2d<u32>"],
        "y = textureDimensions(image).x;",
    );
    expect(&project(case, "threads = 1", &kernel), "", &["binding"]).says("`image` is not a plain buffer");
}

#[test]
fn jobs_that_share_a_submission_start_afresh() {
    let case = "[params]\nk = [1, 2, 3, 4]\n[buffers.y]\ndtype = 'u32'\nshape = [2]\ngolden = [5, 6]";
    let kernel = kernel(
        "",
        &["<storage, read_write> y: array<u32>", "<uniform> k: u32"],
        "if k % 2 == 1 { y[i] = i + 5; }",
    );
    expect(&project(case, "threads = 2", &kernel), "", &["pass", "unwritten", "pass", "unwritten"]);
}

#[test]
fn buffers_larger_than_the_staging_chunk_arrive_whole_in_both_directions() {
    let case = "[params]\nspoil = [0, 1]\nn = 9000001\n[buffers.x]\ndtype = 'u32'\nshape = ['n']\ninit = 'arange(n)'\n\
                [buffers.y]\ndtype = 'u32'\nshape = ['n']\ngolden = 'x + 1'";
    let variables = [
        "<storage, read_write> x: array<u32>",
        "<storage, read_write> y: array<u32>",
        "<uniform> spoil: u32",
    ];
    let body = "if i < arrayLength(&y) { y[i] = x[i] + 1; if i == 8999999 { x[i] += spoil; } }";
    let kernel = kernel("", &variables, body).replace("size(1)", "size(256)");
    expect(&project(case, "threads = 'n'", &kernel), "", &["pass", "input_changed"]).says("8999999");
}
