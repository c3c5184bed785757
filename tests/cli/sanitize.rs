//! `check --sanitize` on wgpu kernels.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{GOLDBIN, Run, Sandbox, kinds, repository};

/// A case that runs `body` over `threads` invocations, in groups of 64, to copy `x` to `y`.
fn copying(threads: usize, declarations: &str, body: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let buffers = format!(
        "[buffers.x]\ndtype = 'u32'\nshape = [{threads}]\ninit = 'integers(1, 1000)'\n\
         [buffers.y]\ndtype = 'u32'\nshape = [{threads}]\ngolden = 'x'\n"
    );
    sandbox.write("cases/copy.toml", format!("{buffers}[wgpu]\nkernel = 'copy.wgsl'\nthreads = {threads}\n"));
    let kernel = format!(
        "@group(0) @binding(0) var<storage, read> x: array<u32>;
@group(0) @binding(1) var<storage, read_write> y: array<u32>;
{declarations}
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {{
{body}
}}"
    );
    sandbox.write("cases/copy.wgsl", kernel);
    sandbox
}

fn notes(result: &Value) -> String {
    result["notes"].as_array().into_iter().flatten().map(|note| note.as_str().unwrap()).collect()
}

#[track_caller]
fn assert_clean(sandbox: &Sandbox) {
    let (run, results) = sandbox.check("--sanitize");
    run.exits(0);
    assert_eq!(notes(&results[0]), "");
}

#[test]
fn every_planted_bug_is_caught_at_its_line_and_no_twin_is_blamed() {
    let script = repository().join("tests/planted/verify.py");
    Run::of(Command::new("python3").arg(script).arg(GOLDBIN)).exits(0).says("twins clean");
}

#[test]
fn a_missing_tail_guard_passes_until_it_is_sanitized() {
    let sandbox = copying(127, "", "y[id.x] = x[min(id.x, 126u)];");
    sandbox.check("").0.exits(0);
    let (run, results) = sandbox.check("--sanitize");
    run.exits(1).says("invocation (127, 0, 0) writes `y` at index 127, but the length is 127");
    let finding = &results[0]["findings"][0];
    let fields = ["kind", "variable", "buffer", "index", "length", "invocation"].map(|field| &finding[field]);
    assert_eq!(json!(fields), json!(["out_of_bounds", "y", "y", 127, 127, [127, 0, 0]]));
    assert_eq!(finding["location"], json!({"file": "cases/copy.wgsl", "line": 6, "column": 1}));
}

#[test]
fn an_index_of_64_bits_keeps_its_high_bits() {
    for (index, shown, exact) in [
        ("u64(lane) + 4294967296lu", "4294967295 or more", None),
        ("i64(lane) + 4294967296li", "2147483647 or more", None),
        ("i64(lane) - 4294967296li", "-2147483648 or less", None),
        ("i64(lane) - 1li", "-1", Some(-1)),
        ("u64(lane) + 1lu", "64", Some(64)),
    ] {
        let body = format!("y[u64(lane)] = x[i64(lane)];\n_ = x[{index}];");
        let (run, results) = copying(64, "", &body).check("--sanitize");
        run.exits(1).says(&format!("reads `x` at index {shown}, but the length is 64"));
        assert_eq!(kinds(&results[0]), ["out_of_bounds"]);
        assert_eq!(results[0]["findings"][0]["index"].as_i64(), exact);
    }
}

#[test]
fn a_race_names_the_element_both_invocations_and_both_lines() {
    let sandbox = copying(
        128,
        "struct Cell { key: u32, pair: vec2u } var<workgroup> cells: array<Cell, 8>;",
        "if lane == 3u { cells[5].pair.y = 1u; }
workgroupBarrier();
if id.x == 70u { cells[5].pair.y = 2u; }
if id.x == 99u { _ = cells[5].pair.y; }
y[id.x] = x[id.x];",
    );
    let (run, results) = sandbox.check("--sanitize");
    run.exits(1).says("copy.wgsl:9:").says("copy.wgsl:8:").says("no `workgroupBarrier()` lies between them");
    run.says(
        "invocation (99, 0, 0) reads `cells[5].pair[1]` (length 8), while invocation (70, 0, 0) writes it",
    );
    assert_eq!(kinds(&results[0]), ["race"]);
}

/// Seeded pairs of accesses to a few cells, judged against a plain model of the rule.
#[test]
fn races_agree_with_a_model() {
    let sandbox = copying(64, "", "");
    let (case, kernel) = (sandbox.text("cases/copy.toml"), sandbox.text("cases/copy.wgsl"));
    let mut state = 0x2545_f491_4f6c_dd1d_u64;
    let mut below = |limit: u64| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) % limit
    };
    // Each of 6 turns has a lane, a cell and whether it writes. A barrier lies after the third.
    let scripts: Vec<Vec<[u64; 3]>> = (0..150)
        .map(|_| (0..6).map(|_| [[0, 9, 63][below(3) as usize], below(2), below(3) / 2]).collect())
        .collect();
    let script = "[buffers.script]\ndtype = 'u32'\nshape = [6, 3]\n";
    let inits: String = scripts
        .iter()
        .enumerate()
        .map(|(n, script)| format!("n == {n}: s = array({script:?})\nelif "))
        .collect();
    let setup = format!(
        "setup = '''\nif {inits}True: s = 0\n'''\nparams.n = {:?}\n",
        (0..scripts.len()).collect::<Vec<_>>()
    );
    sandbox.write("cases/copy.toml", format!("{setup}{script}init = 's'\n{case}"));
    let body = "if lane < 2u { cells[lane] = 0u; }
        for (var turn = 0u; turn < 6u; turn++) {
            if turn % 3u == 0u { workgroupBarrier(); }
            let cell = script[turn * 3u + 1u];
            if lane == script[turn * 3u] {
                if script[turn * 3u + 2u] == 1u { cells[cell] = turn; } else { _ = cells[cell]; }
            }
        }
        y[id.x] = x[id.x];
    }
    @group(0) @binding(2) var<storage, read> script: array<u32>;
    var<workgroup> cells: array<u32, 2>;";
    sandbox.write("cases/copy.wgsl", format!("{}{body}", kernel.trim_end_matches('}')));

    let results = sandbox.check("--sanitize").1;
    let conflict = |a: &[u64; 3], b: &[u64; 3]| a[0] != b[0] && a[1] == b[1] && a[2] + b[2] > 0;
    let races = |script: &Vec<[u64; 3]>| {
        script.chunks(3).any(|epoch| epoch.iter().any(|a| epoch.iter().any(|b| conflict(a, b))))
    };
    let expected: Vec<_> = scripts.iter().map(races).collect();
    let found: Vec<_> = results.iter().map(|result| kinds(result).contains(&"race")).collect();
    assert_eq!(found, expected);
    assert!(expected.contains(&true) && expected.contains(&false));
}

#[test]
fn a_barrier_that_part_of_a_workgroup_misses_is_a_race_at_its_line() {
    for divergent in [
        "if id.x != 127u { storageBarrier(); }",
        "if lane == 0u { _ = workgroupUniformLoad(&flag); }",
        "for (var i = 0u; i < lane; i++) { workgroupBarrier(); }",
        "for (var i = lane; i < 64u; i++) { workgroupBarrier(); }",
        "for (var i = 0u; i < 1u + lane / 56u * 9u; i++) { workgroupBarrier(); }",
        "for (var i = 0u; i < 4u; i++) { if i / 2u == lane / 32u { workgroupBarrier(); } }",
        "switch lane % 2u { case 0u: { workgroupBarrier(); } default: { workgroupBarrier(); } }",
    ] {
        let body = format!("y[id.x] = x[id.x];\nflag_once(lane);\n{divergent}\nworkgroupBarrier();");
        let declarations =
            "var<workgroup> flag: u32; fn flag_once(lane: u32) { if lane == 0u { flag = 1u; } }";
        let (run, results) = copying(128, declarations, &body).check("--sanitize");
        run.exits(1).says("a barrier that others of its workgroup");
        assert_eq!(kinds(&results[0]), ["race"], "{divergent}");
        assert_eq!(results[0]["findings"][0]["location"]["line"], 8, "{divergent}");
    }
}

#[test]
fn barriers_under_conditions_that_a_whole_workgroup_shares_raise_no_alarm() {
    let declarations = "fn wait(times: u32) { for (var i = 0u; ; i++) {
        if i == times { return; }
        workgroupBarrier();
    } }";
    let body = "y[id.x] = x[id.x];
        if id.x >= 192u { return; }
        if id.x < 64u { wait(1u); } else { wait(id.x / 64u + 1u); }
        for (var i = lane; i < 192u; i += 64u) {
            for (var j = 0u; j < lane; j++) { y[id.x] = x[id.x]; }
            if i / 64u == 1u { continue; }
            if x[id.x] > 0u { storageBarrier(); }
        }
        wait(2u);";
    assert_clean(&copying(256, declarations, body));
}

#[test]
fn a_kernel_that_fills_workgroup_memory_still_runs() {
    let body = "for (var i = lane; i < 8192u; i += 64u) { tile[i] = x[i % 64u]; }
        workgroupBarrier();
        y[lane] = tile[8128u + lane];";
    assert_clean(&copying(64, "var<workgroup> tile: array<u32, 8192>;", body));
}

#[test]
fn overrides_booleans_matrices_and_switches_raise_no_alarm() {
    let declarations = "override width = 64u;
        var<workgroup> tile: array<u32, width * 2>;
        var<workgroup> is_own: array<bool, 64>;
        var<workgroup> frames: array<mat3x3f, 2>;";
    let body = "tile[width + lane] = x[id.x];
        is_own[lane] = lane % 2u == 0u;
        if lane < 6u { frames[lane / 3u][lane % 3u] = vec3(1.0); }
        workgroupBarrier();
        var count = u32(determinant(frames[1]));
        var i = 0u;
        loop {
            switch u32(is_own[i]) { case 0u: { continue; } default: { count++; } }
            continuing { i++; break if i == width; }
        }
        y[id.x] = tile[2u * count + lane];";
    assert_clean(&copying(128, declarations, body));
}

#[test]
fn a_pointer_that_is_never_followed_is_no_access() {
    assert_clean(&copying(
        100,
        "",
        "let target_cell = &y[id.x];\nif id.x < 100u { *target_cell = x[id.x]; }",
    ));
}

#[test]
fn a_copy_in_a_variable_reads_only_the_parts_that_are_used() {
    let using = |value: &str| {
        let body = format!(
            "tile[lane].x = x[lane];\nvar copy = tile[lane];\ny[lane] = copy.x;\nif lane == 0u {{ _ = {value}; }}"
        );
        copying(
            64,
            "var<workgroup> tile: array<vec4u, 64>; fn last(p: ptr<function, vec4u>) -> u32 { return (*p).w; }",
            &body,
        )
    };
    assert_clean(&using("copy.xx"));
    for more in ["copy.y", "copy.xz", "copy[lane + 1u]", "dot(copy, copy)", "last(&copy)"] {
        assert_eq!(kinds(&using(more).check("--sanitize").1[0]), ["uninitialized"], "{more}");
    }

    let sandbox = copying(64, "", "");
    let source = "shared uvec4 tile[64];
        void main() { uint i = gl_LocalInvocationIndex; tile[i].x = x[i]; uvec4 copy = tile[i]; y[i] = copy.x; }";
    compile_glsl(&sandbox, source);
    assert_clean(&sandbox);
    assert_clean(sandbox.edit("cases/copy.toml", "copy.spv", "copy.comp"));
}

#[test]
fn the_checks_use_none_of_llvmpipes_loop_iterations() {
    let body =
        "for (var i = 0u; i < 65000u; i++) { tile[lane] = x[lane] + i; }\ny[lane] = tile[lane] - 64999u;";
    assert_clean(&copying(64, "var<workgroup> tile: array<u32, 64>;", body));
}

/// Only old llvmpipe cuts the loop that checks each element of the copy. Either way nothing is blamed.
#[test]
fn checks_that_run_into_llvmpipes_loop_limit_give_a_note_and_no_finding() {
    let body = "tile[lane] = x[lane];
        workgroupBarrier();
        var value = 0u;
        for (var i = 0u; i < 1100u; i++) { let copy = tile; value = copy[lane]; }
        for (var i = lane; i < 128u; i += 64u) { late[i] = value; }
        y[lane] = late[lane + 64u];";
    let sandbox =
        copying(64, "var<workgroup> tile: array<u32, 64>; var<workgroup> late: array<u32, 128>;", body);
    let (run, results) = sandbox.check("--sanitize");
    run.exits(0);
    assert!(
        notes(&results[0]).is_empty()
            || notes(&results[0]).contains("with the checks added, llvmpipe cut a loop")
    );
}

#[test]
fn workgroups_beyond_the_shadow_memory_are_noted_and_the_rest_checked() {
    let body = "tile[lane] = x[id.x];\ny[id.x] = x[id.x] + 0u * tile[63u - lane];";
    let sandbox = copying(64 * 40_000, "var<workgroup> tile: array<u32, 8192>;", body);
    let (run, results) = sandbox.check("--sanitize");
    run.exits(1).says("of 40000 workgroups, as no shadow memory is left");
    assert_eq!(kinds(&results[0]), ["race"]);
}

fn compile_glsl(sandbox: &Sandbox, source: &str) {
    let head = "#version 450\nlayout(local_size_x = 64) in;
        layout(binding = 0) readonly buffer X { uint x[]; };\nlayout(binding = 1) buffer Y { uint y[]; };\n";
    sandbox.write("cases/copy.comp", format!("{head}{source}")).edit(
        "cases/copy.toml",
        "copy.wgsl",
        "copy.spv",
    );
    let mut glslang = Command::new("glslangValidator");
    Run::of(glslang.args(["-V", "copy.comp", "-o", "copy.spv"]).current_dir(sandbox.path("cases"))).exits(0);
}

#[test]
fn spirv_is_sanitized_and_its_memory_barriers_count() {
    let ordered = |barriers: &str| {
        let sandbox = copying(64, "", "");
        let main = format!(
            "void main() {{ uint i = gl_LocalInvocationIndex; y[63 - i] = 0; {barriers} y[i] = x[i]; }}"
        );
        compile_glsl(&sandbox, &main);
        sandbox
    };
    assert_clean(&ordered("memoryBarrierBuffer(); barrier();"));
    ordered("").check("--sanitize").0.exits(1).says("race: cases/copy.spv: invocation");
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
    let (run, results) = sandbox.check("--sanitize --no-skip");
    run.exits(2).says("not sanitized");
    assert_eq!(crate::support::kinds(&results[0]), ["skipped"]);
}
