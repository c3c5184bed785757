//! Kernels in SPIR-V and GLSL.

use std::process::Command;

use super::{assert_clean, copying};
use crate::support::{Run, Sandbox, kinds};

fn compile_glsl(sandbox: &Sandbox, source: &str) {
    compile_glsl_with(sandbox, source, &[]);
}

fn compile_glsl_with(sandbox: &Sandbox, source: &str, flags: &[&str]) {
    let head = "#version 450\nlayout(local_size_x = 64) in;
        layout(binding = 0) readonly buffer X { uint x[]; };\nlayout(binding = 1) buffer Y { uint y[]; };\n";
    sandbox.write("cases/copy.comp", format!("{head}{source}")).edit(
        "cases/copy.toml",
        "copy.wgsl",
        "copy.spv",
    );
    let mut glslang = Command::new("glslangValidator");
    glslang.args(flags);
    Run::of(glslang.args(["-V", "copy.comp", "-o", "copy.spv"]).current_dir(sandbox.path("cases"))).exits(0);
}

#[test]
fn only_a_memory_barrier_makes_a_barrier_order_storage() {
    let ordered = |barriers: &str| {
        let sandbox = copying(64, "", "");
        let main = format!(
            "void main() {{ uint i = gl_LocalInvocationIndex; y[63 - i] = 0; {barriers} y[i] = x[i]; }}"
        );
        compile_glsl(&sandbox, &main);
        sandbox
    };
    ordered("").check("--sanitize").0.exits(1).says("race: cases/copy.spv: invocation");
    for kernel in ["copy.spv", "copy.comp"] {
        assert_clean(ordered("memoryBarrierBuffer(); barrier();").edit(
            "cases/copy.toml",
            "copy.spv",
            kernel,
        ));
        let results = ordered("barrier();").edit("cases/copy.toml", "copy.spv", kernel).check("--sanitize").1;
        assert!(kinds(&results[0]).contains(&"race"), "{kernel}");
    }
}

#[test]
fn help_for_glsl_and_spirv_names_the_barriers_of_glsl() {
    let sandbox = copying(64, "", "");
    let source = "shared uint tile[64];
        void main() {
            uint i = gl_LocalInvocationIndex;
            tile[i] = x[i];
            y[63 - i] = 0;
            y[i] = tile[63 - i];
        }";
    compile_glsl(&sandbox, source);
    for kernel in ["copy.spv", "copy.comp"] {
        let run = sandbox.edit("cases/copy.toml", "copy.spv", kernel).check("--sanitize").0;
        run.says("no `barrier()` lies").says("no `memoryBarrierBuffer()` followed by `barrier()` lies");
        run.never_says("workgroupBarrier").never_says("storageBarrier");
    }
}

/// A SPIR-V kernel of two workgroups that runs `statements` and then copies `x` to `y`.
fn with_counters(statements: &str) -> Sandbox {
    let sandbox = copying(128, "", "");
    let counter =
        "[buffers.count]\ndtype = 'u32'\nshape = [1]\ninit = 0\nverify = 'actual.count > 0'\n[wgpu]";
    sandbox.edit("cases/copy.toml", "[wgpu]", counter);
    let source = format!(
        "#extension GL_KHR_memory_scope_semantics : require
        #define RELAXED gl_ScopeWorkgroup, 0, 0
        layout(binding = 2) buffer Count {{ uint count[]; }};
        shared uint total;
        void main() {{
            uint i = gl_GlobalInvocationID.x, lane = gl_LocalInvocationIndex, seen = 0;
            {statements}
            atomicAdd(count[0], 1);
            y[i] = x[i] + seen / 1000;
        }}"
    );
    compile_glsl(&sandbox, &source);
    sandbox
}

#[test]
fn spirv_keeps_plain_accesses_to_an_atomic_variable_apart_from_atomic_ones() {
    let clear = "if (lane == 0) total = 0;";
    let add = "atomicAdd(total, 1);";
    for racing in [
        format!("{clear} {add}"),
        format!("{clear} barrier(); {add} if (lane == 63) seen = total;"),
        "if (i == 0) count[0] = 0;".to_owned(),
        // The reader's own addition comes before all others, and must not hide its read.
        format!("{clear} barrier(); if (lane == 0) {{ {add} seen = total; }} if (lane == 63) {add}"),
        format!("{clear} barrier(); if (lane == 0) {{ seen = total; {add} }} if (lane == 63) {add}"),
        "if (i == 0) seen = count[0]; memoryBarrierBuffer(); barrier();".to_owned(),
    ] {
        let results = with_counters(&racing).check("--sanitize").1;
        assert_eq!(kinds(&results[0]), ["race"], "{racing}");
    }
    for ordered in [
        format!("{clear} barrier(); {add} barrier(); seen = total;"),
        "uint old; do { old = count[0]; } while (atomicCompSwap(count[0], old, old + 1) != old);".to_owned(),
        format!("{clear} barrier(); if (lane == 0) {{ {add} seen = total; {add} seen = total; }}"),
        format!(
            "{clear} barrier(); {add} seen = atomicLoad(total, RELAXED); atomicStore(total, 1u, RELAXED);"
        ),
    ] {
        assert_clean(&with_counters(&ordered));
    }
}

#[test]
fn the_audit_kills_a_lost_barrier_between_plain_and_atomic_spirv() {
    let sandbox =
        with_counters("if (lane == 0) total = 0; barrier(); atomicAdd(total, 1); barrier(); seen = total;");
    sandbox.run("gen").exits(0);
    sandbox.run("audit").exits(0).says(" race").never_says("the barrier is dropped");
}

#[test]
fn a_shader_that_naga_cannot_read_is_reported_as_not_sanitized() {
    let sandbox = copying(64, "", "");
    let source =
        "void main() { uint i = gl_LocalInvocationIndex, carry; y[i] = uaddCarry(x[i], 0u, carry); }";
    compile_glsl(&sandbox, source);
    sandbox.check("--sanitize").0.exits(0).says("not sanitized: cases/copy.spv: naga cannot read it");
}

#[test]
fn a_copy_in_a_variable_reads_only_the_parts_that_are_used() {
    let sandbox = copying(64, "", "");
    let source = "shared uvec4 tile[64];
        void main() { uint i = gl_LocalInvocationIndex; tile[i].x = x[i]; uvec4 copy = tile[i]; y[i] = copy.x; }";
    compile_glsl(&sandbox, source);
    assert_clean(&sandbox);
    assert_clean(sandbox.edit("cases/copy.toml", "copy.spv", "copy.comp"));
}

#[test]
fn a_stray_read_counts_although_a_logical_operator_discards_it() {
    for condition in ["inside && wrong", "!(!inside || !wrong)"] {
        let sandbox = copying(64, "", "");
        let source = format!(
            "void main() {{
                uint i = gl_LocalInvocationIndex;
                bool inside = i < 63;
                bool wrong = x[i + 1] / 2 == 0x7fffff00u;
                y[i] = x[i] + uint({condition});
            }}"
        );
        // The optimiser removes the variables, so that the read feeds the operator directly.
        compile_glsl_with(&sandbox, &source, &["-Os"]);
        assert_eq!(kinds(&sandbox.check("--sanitize").1[0]), ["out_of_bounds"], "{condition}");
    }
}
