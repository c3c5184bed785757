//! `check --sanitize` on wgpu kernels.

mod barriers;
mod spirv;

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
