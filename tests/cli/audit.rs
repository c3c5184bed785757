//! `goldbin audit`.

use serde_json::Value;

use crate::support::{Run, Sandbox};

/// Runs `gen` and `audit`, and returns the run and its cases.
#[track_caller]
fn audit(sandbox: &Sandbox, arguments: &str) -> (Run, Vec<Value>) {
    sandbox.run("gen").exits(0);
    let run = sandbox.run(&format!("audit --json audit.json {arguments}"));
    assert!(sandbox.path("audit.json").exists(), "no report was written:\n{}", run.output());
    let report: Value = serde_json::from_slice(&sandbox.read("audit.json")).unwrap();
    (run, report["cases"].as_array().unwrap().clone())
}

fn each<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap()).collect()
}

/// The example, with a kernel that doubles only positive numbers.
fn with_rectifier() -> Sandbox {
    let sandbox = Sandbox::with_example();
    sandbox.edit("cases/double.toml", "2 * x", "where(x > 0, 2 * x, x / 4)").edit(
        "cases/double.wgsl",
        "y[id.x] = x[id.x] * 2.0;",
        "if x[id.x] > 0.0 {\n y[id.x] = x[id.x] * 2.0;\n } else {\n y[id.x] = x[id.x] * 0.25;\n }",
    );
    sandbox
}

#[test]
fn a_good_case_kills_every_mutant_and_needs_the_sanitizer_for_its_guard() {
    let (run, cases) = audit(&Sandbox::with_example(), "--min-score 100");
    run.exits(0).says("100.0%");
    assert!(cases[0]["killed_by"]["mismatch"].as_u64().unwrap() >= 5);
    assert_eq!(cases[0]["killed_by"]["out_of_bounds"], 2);
}

#[test]
fn a_branch_that_no_input_reaches_leaves_survivors_until_the_case_is_mended() {
    let sandbox = with_rectifier();
    let (run, cases) = audit(&sandbox, "--min-score 90");
    run.exits(1)
        .says("cases/double.wgsl:10:20: `*` becomes `/` (no variant runs this code)")
        .says("1 below 90%");
    assert!(
        each(&cases[0]["survivors"], "diff")
            .contains(&"- y[id.x] = x[id.x] * 0.25;\n+ y[id.x] = x[id.x] / 0.25;")
    );
    audit(&sandbox, "").0.exits(0);

    sandbox.edit("cases/double.toml", "uniform(1, 2)", "uniform(-2, 2)");
    assert_eq!(audit(&sandbox, "--min-score 100").1[0]["score"], 100.0);
}

#[test]
fn endless_loops_lost_barriers_and_plain_atomics_are_killed() {
    let sandbox = Sandbox::new();
    let case = "[buffers.x]\ndtype = 'u32'\nshape = [128]\ninit = 'integers(1, 1000)'
        [buffers.y]\ndtype = 'u32'\nshape = [1]\ninit = 7\ngolden = 'y + x.sum()'
        [wgpu]\nkernel = 'sum.wgsl'\nthreads = 128";
    let kernel = "@group(0) @binding(0) var<storage, read> x: array<u32>;
        @group(0) @binding(1) var<storage, read_write> y: atomic<u32>;
        var<workgroup> tile: array<u32, 64>;
        @compute @workgroup_size(64)
        fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
            tile[lane] = x[id.x];
            for (var stride = 32u; stride > 0u; stride >>= 1u) {
                workgroupBarrier();
                if lane < stride { tile[lane] += tile[lane + stride]; }
            }
            if lane == 0u { atomicAdd(&y, tile[0]); }
        }";
    sandbox.write("cases/sum.toml", case).write("cases/sum.wgsl", kernel);
    let (run, cases) = audit(&sandbox, "");
    run.exits(0).never_says("barrier is dropped").never_says("plain load");
    assert!(cases[0]["killed_by"]["timeout"].as_u64().unwrap() >= 1, "{}", run.output());
    // Each workgroup adds once, so only the sanitizer can be sure to see that the addition is not atomic.
    assert!(cases[0]["killed_by"]["race"].as_u64().unwrap() >= 1, "{}", run.output());
}

/// All accesses are atomic, so only wrong values can show that the second barrier is lost.
#[test]
fn a_lost_barrier_survives_only_if_the_edited_kernel_passes() {
    let sandbox = Sandbox::new();
    let case = "[buffers.x]\ndtype = 'u32'\nshape = [256]\ninit = 'integers(0, 16)'
        [buffers.y]\ndtype = 'u32'\nshape = [16]\ngolden = 'bincount(x, minlength=16)'
        [wgpu]\nkernel = 'count.wgsl'\nthreads = 256";
    let kernel = "@group(0) @binding(0) var<storage, read> x: array<u32>;
        @group(0) @binding(1) var<storage, read_write> y: array<u32>;
        var<workgroup> bins: array<atomic<u32>, 16>;
        @compute @workgroup_size(256)
        fn main(@builtin(local_invocation_index) lane: u32) {
            if lane < 16u { atomicStore(&bins[lane], 0u); }
            workgroupBarrier();
            atomicAdd(&bins[x[lane]], 1u);
            workgroupBarrier(); // counted
            if lane < 16u { y[lane] = atomicLoad(&bins[lane]); }
            workgroupBarrier(); // needless
        }";
    sandbox.write("cases/count.toml", case).write("cases/count.wgsl", kernel);
    let run = audit(&sandbox, "").0;
    run.exits(0).says("// needless");
    sandbox.edit("cases/count.wgsl", "workgroupBarrier(); // counted", "");
    assert_eq!(run.output().contains("// counted"), sandbox.check("").0.code == Some(0), "{}", run.output());
}

/// No variant calls `unused`, so all of its mutants survive and show their diffs.
const UNUSED_WGSL: &str = "
const WIDTH = 8;
const LIMIT: u32 = 0xffu;
var<workgroup> counts: array<atomic<u32>, WIDTH>;
fn unused(a: u32, b: u32) -> f32 {
    let flag = a != b;
    var table = array(1.0, 2.0);
    var best = -3e38;
    var bits = a & b & LIMIT;
    for (var i = 0; i < WIDTH; i++) {
        if flag { bits -= (a + b) % WIDTH; } // a + b
        else if a >= b || bitcast<u32>(i) < b {
            best = max(best, -table[a ^ b]);
        }
    }
    atomicAdd(&counts[0], bits << 31u);
    workgroupBarrier();
    return select(best, 0.5, flag && best < 1.0);
}
";

const UNUSED_GLSL: &str = "#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) buffer Y { float y[]; };
float unused(uint a, uint b) {
    float best = 0.5;
    for (uint i = 0u; i < a; ++i)
        if (i > b && b != 3u) best += x[i];
    uvec2 pair = uvec2(a, b);
    return pair.x == b ? best : -best;
}
void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i > 1000u) y[0] = unused(i, i);
    if (i < y.length()) y[i] = x[i] * 2.0;
}
";

/// Shows the diffs of what no variant runs, and checks that the kernel still compiles and passes with each.
fn unreached_diffs(sandbox: &Sandbox, file: &str) -> String {
    let (run, cases) = audit(sandbox, "");
    run.exits(0);
    let (source, mut shown, mut names) = (sandbox.text(file), String::new(), Vec::new());
    let (stem, extension) = file.rsplit_once('.').unwrap();
    for survivor in
        cases[0]["survivors"].as_array().unwrap().iter().filter(|survivor| survivor["reached"] == false)
    {
        let diff = survivor["diff"].as_str().unwrap();
        let side =
            |sign| diff.lines().filter_map(|line| line.strip_prefix(sign)).collect::<Vec<_>>().join("\n");
        assert!(source.contains(&side('-')), "{diff}");
        let (line, description) = (&survivor["location"]["line"], survivor["description"].as_str().unwrap());
        shown += format!("{line}: {description}: {}", side('+').trim()).trim_end();
        shown.push('\n');
        if survivor["kind"] != "atomic" {
            names.push(names.len());
            sandbox.write(
                &format!("{stem}{}.{extension}", names.len() - 1),
                source.replacen(&side('-'), &side('+'), 1),
            );
        }
    }
    sandbox.edit("cases/double.toml", "n = [1, 100]", &format!("n = 1\nedit = {names:?}"));
    sandbox.edit("cases/double.toml", "double.", "double{edit}.").check("").0.exits(0);
    shown
}

#[test]
fn wgsl_diffs_read_correctly_and_compile() {
    let sandbox = Sandbox::with_example();
    sandbox.edit(
        "cases/double.wgsl",
        "    if id.x <",
        "    if id.x > 1000u { _ = unused(id.x, id.y); }\n    if id.x <",
    );
    sandbox.write("cases/double.wgsl", sandbox.text("cases/double.wgsl") + UNUSED_WGSL);
    insta::assert_snapshot!(unreached_diffs(&sandbox, "cases/double.wgsl"), @"
    16: `!=` becomes `==`: let flag = a == b;
    18: the constant is changed: var best = 0.0;
    19: `&` becomes `|`: var bits = (a | b) & LIMIT;
    19: `&` becomes `|`: var bits = (a & b) | LIMIT;
    19: the constant is changed: var bits = a & b & (LIMIT + 1);
    20: the constant is changed: for (var i = 1; i < WIDTH; i++) {
    20: `<` becomes `<=`: for (var i = 0; i <= WIDTH; i++) {
    20: the store is dropped: for (var i = 0; i < WIDTH; ) {
    21: the condition is always true: if true { bits -= (a + b) % WIDTH; } // a + b
    21: the condition is always false: if false { bits -= (a + b) % WIDTH; } // a + b
    21: the store is dropped: if flag {  } // a + b
    21: `-` becomes `+`: if flag { bits += (a + b) % WIDTH; } // a + b
    21: `+` becomes `-`: if flag { bits -= (a - b) % WIDTH; } // a + b
    21: `%` becomes `/`: if flag { bits -= (a + b) / WIDTH; } // a + b
    21: the constant is changed: if flag { bits -= (a + b) % (WIDTH + 1); } // a + b
    22: the left side is always false: else if false || bitcast<u32>(i) < b {
    22: the condition is always true: else if true {
    22: the condition is always false: else if false {
    22: `>=` becomes `>`: else if a > b || bitcast<u32>(i) < b {
    22: the right side is always false: else if a >= b || false {
    22: `<` becomes `<=`: else if a >= b || bitcast<u32>(i) <= b {
    23: the store is dropped:
    23: `max` becomes `min`: best = min(best, -table[a ^ b]);
    23: the negation is dropped: best = max(best, table[a ^ b]);
    23: `^` becomes `&`: best = max(best, -table[a & b]);
    23: the index is off by one: best = max(best, -table[(a ^ b) + 1]);
    26: the atomic operation is dropped:
    26: the atomic operation becomes a plain load and store: nonAtomicAdd(&counts[0], bits << 31u);
    26: the index is off by one: atomicAdd(&counts[1], bits << 31u);
    26: `<<` becomes `>>`: atomicAdd(&counts[0], bits >> 31u);
    26: the constant is changed: atomicAdd(&counts[0], bits << 30u);
    27: the barrier is dropped:
    28: the constant is changed: return select(best, 1.5, flag && best < 1.0);
    28: the left side is always true: return select(best, 0.5, true && best < 1.0);
    28: the condition is always true: return select(best, 0.5, true);
    28: the condition is always false: return select(best, 0.5, false);
    28: the right side is always true: return select(best, 0.5, flag && true);
    28: `<` becomes `>`: return select(best, 0.5, flag && best > 1.0);
    28: the constant is changed: return select(best, 0.5, flag && best < 2.0);
    ");
}

#[test]
fn glsl_diffs_read_correctly_and_compile() {
    let sandbox = Sandbox::with_example();
    sandbox.write("cases/double.comp", UNUSED_GLSL).edit("cases/double.toml", "double.wgsl", "double.comp");
    insta::assert_snapshot!(unreached_diffs(&sandbox, "cases/double.comp"), @"
    6: the constant is changed: float best = 1.5;
    7: the constant is changed: for (uint i = 1u; i < a; ++i)
    7: `<` becomes `<=`: for (uint i = 0u; i <= a; ++i)
    8: the left side is always true: if (true && b != 3u) best += x[i];
    8: the condition is always true: if (true) best += x[i];
    8: the condition is always false: if (false) best += x[i];
    8: `>` becomes `>=`: if (i >= b && b != 3u) best += x[i];
    8: the right side is always true: if (i > b && true) best += x[i];
    8: `!=` becomes `==`: if (i > b && b == 3u) best += x[i];
    8: the constant is changed: if (i > b && b != 4u) best += x[i];
    8: the store is dropped: if (i > b && b != 3u) {}
    8: `+` becomes `-`: if (i > b && b != 3u) best -= x[i];
    8: the index is off by one: if (i > b && b != 3u) best += x[i + 1];
    10: the condition is always true: return true ? best : -best;
    10: the condition is always false: return false ? best : -best;
    10: `==` becomes `!=`: return pair.x != b ? best : -best;
    10: the negation is dropped: return pair.x == b ? best : best;
    14: the store is dropped: if (i > 1000u) {}
    14: the index is off by one: if (i > 1000u) y[1] = unused(i, i);
    ");
}

#[test]
fn a_mutant_is_one_and_the_same_under_every_prelude() {
    let sandbox = Sandbox::with_example();
    let plain = audit(&sandbox, "").1[0]["mutants"].clone();
    sandbox.edit("cases/double.toml", "threads", "prelude = 'const UNUSED = {n};'\nthreads");
    let cases = audit(&sandbox, "").1;
    assert_eq!((&cases[0]["mutants"], &cases[0]["killed"]), (&plain, &plain));
}

#[test]
fn a_kernel_that_fails_unchanged_gets_no_score() {
    for (old, new, kind) in [("2.0", "3.0", "mismatch"), ("id.x < arrayLength(&y)", "true", "out_of_bounds")]
    {
        let sandbox = Sandbox::with_example();
        sandbox.edit("cases/double.wgsl", old, new);
        let (run, cases) = audit(&sandbox, "");
        run.exits(1).says("no score: the unchanged kernel fails n=1");
        assert_eq!((&cases[0]["score"], each(&cases[0]["findings"], "kind")[0]), (&Value::Null, kind));
    }
}

#[test]
fn constant_data_and_loose_tolerances_are_pointed_out() {
    let sandbox = Sandbox::with_example();
    assert!(each(&audit(&sandbox, "").1[0]["hints"], "kind").is_empty());
    sandbox.edit("cases/double.toml", "\"uniform(1, 2)\"", "3");
    sandbox.edit("cases/double.toml", "\"2 * x\"", "\"2 * x + 1e-4\"\ntolerance = { atol = 0.1 }");
    let (run, cases) = audit(&sandbox, "");
    run.exits(0).says("times the largest error seen");
    assert_eq!(each(&cases[0]["hints"], "kind"), ["constant_input", "constant_golden", "loose_tolerance"]);
}

#[test]
fn source_stays_text_in_the_page() {
    let sandbox = with_rectifier();
    sandbox.edit("cases/double.wgsl", "0.25;", "0.25; // <script>\u{1b}[31m");
    audit(&sandbox, "--html audit.html").0.exits(0).never_says("\u{1b}");
    let page = sandbox.text("audit.html");
    assert!(page.contains("/ 0.25; // &#60;script&#62;") && !page.contains("<script>"), "{page}");
}

#[test]
fn shards_hold_whole_cases_and_what_cannot_be_audited_gives_no_verdict() {
    let sandbox = Sandbox::with_example();
    sandbox.run("audit").exits(2).says("goldbin gen");
    sandbox.run("audit --min-score 101").exits(2).says("from 0 to 100");
    assert_eq!(audit(&sandbox, "--shard 1/2").1[0]["variants"], 2);
    audit(&sandbox, "--shard 2/2").0.exits(0).says("0 cases");
    audit(&sandbox, "n=100").0.exits(0).says("the filter leaves out 1 variant");

    sandbox.write("cases/broken.toml", "nonsense");
    sandbox.run("audit").exits(2).says("the case cannot be read").says("100.0%");
}
