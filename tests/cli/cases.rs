//! Case files: sweeps, names, filters, shards and mistakes.

use itertools::Itertools;

use crate::support::{DOUBLE_CASE, DOUBLE_KERNEL, Sandbox};

const BUFFER: &str = "\n[buffers.y]\ndtype = \"i32\"\nshape = [2]\ngolden = [1, 2]\n";

fn listed(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    sandbox.run(&format!("list {arguments}")).exits(0).stdout.lines().map(str::to_owned).collect()
}

fn variants(head: &str) -> Vec<String> {
    listed(Sandbox::new().write("cases/c.toml", format!("{head}{BUFFER}")), "")
}

#[test]
fn variants_are_named_by_their_swept_values_in_file_order() {
    assert_eq!(variants("[params]\nn = 4"), ["c/default"]);
    assert_eq!(
        variants("[params]\nz = ['f16', 'f32']\nfixed = 1\na = [2.0, true]"),
        ["c/z=f16,a=2.0", "c/z=f16,a=true", "c/z=f32,a=2.0", "c/z=f32,a=true"]
    );
    assert_eq!(
        variants(
            "[params]\nn = [1, 2]\n[variants.wide]\n[variants.fixed]\nn = 7\n[variants.more]\nn = 3\nk = [5]"
        ),
        ["c/wide,n=1", "c/wide,n=2", "c/fixed", "c/more,k=5"]
    );
}

#[test]
fn where_drops_combinations_and_sees_setup() {
    let params = "[params]\na = [1, 2, 3]\nb = [1, 2]";
    assert_eq!(
        variants(&format!("where = 'a < b or a == 3 and b == 1'\n{params}")),
        ["c/a=1,b=2", "c/a=3,b=1"]
    );
    assert_eq!(variants(&format!("where = 'area == 6'\nsetup = 'area = a * b'\n{params}")), ["c/a=3,b=2"]);
}

#[test]
fn filters_are_substrings_globs_tags_or_paths() {
    let sandbox = Sandbox::with_example();
    sandbox.write("cases/sub/other.toml", format!("tags = ['slow']{BUFFER}")).write("cases/.#lock.toml", "?");
    assert_eq!(listed(&sandbox, "n=1"), ["double/n=1", "double/n=100"]);
    assert_eq!(listed(&sandbox, "--exact double/n=1"), ["double/n=1"]);
    assert_eq!(listed(&sandbox, "'*=1??' oth"), ["double/n=100", "sub/other/default"]);
    let absolute = format!("'{}'", sandbox.path("cases/sub/other.toml").display());
    let paths = ["cases/sub/other.toml", "sub/other.toml", "cases/../cases/sub/other.toml", &absolute];
    for filter in ["tag:slow", "slow"].into_iter().chain(paths) {
        assert_eq!(listed(&sandbox, filter), ["sub/other/default"]);
    }
    sandbox
        .run("list double duoble")
        .exits(2)
        .says("no variant matches `duoble`")
        .says("did you mean `double`?");
}

#[test]
fn shards_are_even_and_cover_everything_once() {
    let sandbox = Sandbox::with_example();
    sandbox.write("cases/many.toml", format!("[params]\nn = {:?}{BUFFER}", (0..21).collect_vec()));
    let shards = (1..=4).map(|index| listed(&sandbox, &format!("--shard {index}/4"))).collect_vec();
    assert_eq!(shards.iter().map(Vec::len).collect_vec(), [6, 6, 6, 5]);
    assert_eq!(
        shards.concat().into_iter().sorted().collect_vec(),
        listed(&sandbox, "").into_iter().sorted().collect_vec()
    );
    sandbox.run("list --shard 0/4").exits(2).says("from 1 to N");
}

#[test]
fn commands_work_from_below_the_project_and_with_dash_c() {
    let sandbox = Sandbox::with_example();
    let below = crate::support::Run::of(sandbox.command("list").current_dir(sandbox.path("cases")));
    below.exits(0).says("double/n=100");
    let mut upwards = sandbox.command("list ../cases/double.toml");
    crate::support::Run::of(upwards.current_dir(sandbox.path("cases"))).exits(0).says("double/n=100");
    Sandbox::new().run(&format!("list -C '{}'", sandbox.path("").display())).exits(0).says("double/n=100");
}

#[test]
fn mistakes_are_marked_in_the_source() {
    for (old, new, line, expected) in [
        ("golden =", "goldn =", 12, "did you mean `golden`?"),
        ("[wgpu]", "[wgup]", 14, "did you mean `wgpu`?"),
        ("\"f32\"", "\"flaot32\"", 5, "did you mean `float32`?"),
        ("\"f32\"", "\"float\"", 5, "`f32` or `f64`"),
        ("\"f32\"", "\"{dt}\"", 5, "`{dt}` names no parameter"),
        ("\"f32\"", "“f32”", 5, "U+201C"),
        ("[\"n\"]", "[\"n / 3\"]", 6, "expected a whole number"),
        ("[\"n\"]", "[-1]", 6, "not negative"),
        ("[\"n\"]", "[1e9, 1e9]", 6, "past the limit"),
        ("2 * x", "2 * (x", 12, "error"),
        ("2 * x", "2 * xx", 12, "did you mean `x`?"),
        ("\"2 * x\"", "[1, 2]", 12, "this list has 2 values"),
        ("\"2 * x\"", "{ generated = 'y.bin' }", 12, "no `generator`"),
        ("\"2 * x\"", "'2 * x'\ntolerance = { atol = -1 }", 13, "not negative"),
        ("\"2 * x\"", "'2 * x'\ntolerance = { rtol = nan }", 13, "finite"),
        ("\"2 * x\"", "'2 * x'\ntolerance = { atoll = 1 }", 13, "did you mean `atol`?"),
        ("\"2 * x\"", "'2 * x'\ntolerance = 1e-3", 13, "{ ulp = 2 }"),
        ("\"2 * x\"", "'2 * x'\nunordered = { axis = 1 }", 13, "an axis of a buffer with 1 dimensions"),
        ("golden = \"2 * x\"", "", 9, "neither `init` nor `golden`"),
        ("golden = \"2 * x\"", "scratch = true", 9, "checks nothing"),
        ("golden = \"2 * x\"", "verify = 'x > 0'", 12, "never reads an output"),
        ("double.wgsl", "duoble.wgsl", 15, "did you mean `double.wgsl`?"),
        ("threads = \"n\"", "", 14, "either `threads` or `groups`"),
        ("threads = \"n\"", "threads = 'n'\nblock = 4", 17, "not a key of [wgpu]"),
        ("threads = \"n\"", "threads = 'n'\nbind = { x = 'yy' }", 17, "did you mean `y`?"),
        (
            "threads = \"n\"",
            "threads = 'n'\nxfail = { reason = '', kind = 'rase' }",
            17,
            "did you mean `race`?",
        ),
        ("threads = \"n\"", "threads = 'n'\ngroups = 1", 17, "both `threads` and `groups`"),
        ("threads = \"n\"", "threads = 'n'\nrepeat = 0", 17, "`repeat` is 0"),
        ("threads = \"n\"", "threads = 'n'\nbytes = -5", 17, "not negative"),
        ("threads = \"n\"", "threads = 'n'\nflops = '-n'", 17, "not negative"),
        (
            "threads = \"n\"",
            "threads = 'n'\nbounds = { metric = 'ms', min = 5, max = 1 }",
            17,
            "above its `max`",
        ),
        ("[1, 100]", "[]", 2, "empty list"),
        ("[1, 100]", "[1, 1]", 2, "two variants named `n=1`"),
        ("[1, 100]", "1\nmode = ['a', 'A']", 3, "share a folder"),
        ("[1, 100]", "1\nx = 2", 3, "both a parameter and a buffer"),
        ("[params]", "timeout = 0\n[params]", 1, "a timeout is above 0"),
        ("[params]", "where = 'n < 0'\n[params]", 1, "drops every variant"),
        ("[params]", "generator = 'python3 gen.py'\n[params]", 1, "no shell"),
    ] {
        let sandbox = Sandbox::with_example();
        sandbox.edit("cases/double.toml", old, new);
        let generated = sandbox.run("gen");
        let run = if generated.code == Some(0) { sandbox.run("check") } else { generated };
        run.exits(2).says(expected).says(&format!("double.toml:{line}:")).says("^");
    }
}

#[test]
fn a_sweep_past_the_limit_is_refused() {
    let axes = (0..30).map(|axis| format!("p{axis} = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]\n")).join("");
    Sandbox::new()
        .write("cases/c.toml", format!("[params]\n{axes}{BUFFER}"))
        .run("list")
        .exits(2)
        .says("limit of 1000000");
}

#[test]
fn a_broken_case_stops_no_other_and_concerns_only_filters_that_may_mean_it() {
    let sandbox = Sandbox::with_example();
    sandbox.write("cases/bad.toml", "[buffers").run("gen").exits(2);
    sandbox.run("check").exits(2).says("bad.toml:1:").says("2 passed");
    sandbox.run("check double").exits(0);
    sandbox.run("check n=100").exits(2);
}

#[test]
fn a_bom_crlf_and_non_ascii_paths_change_nothing() {
    let case = DOUBLE_CASE.replace("\"2 * x\"", "\"\"\"\ntwice = 2 * x\ntwice\n\"\"\"");
    let (clean, saved) = (Sandbox::with_example(), Sandbox::new());
    clean.write("cases/double.toml", &case).check("").0.exits(0);
    let as_windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    saved
        .write("cases/größe 例/double.toml", as_windows(&case))
        .write("cases/größe 例/double.wgsl", as_windows(DOUBLE_KERNEL));
    saved.check("").0.exits(0);
    assert_eq!(
        saved.read("golden/größe 例/double/n=100/y.golden.bin"),
        clean.read("golden/double/n=100/y.golden.bin")
    );
}

#[test]
fn other_encodings_are_named_with_a_remedy() {
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect_vec();
    for (bytes, cause) in [
        (b"[params]\n# gr\xf6\xdfe".to_vec(), "c.toml:2:5"),
        (utf16("\u{feff}[params]"), "is UTF-16"),
        (utf16("[params]"), "is UTF-16"),
    ] {
        Sandbox::new()
            .write("cases/c.toml", bytes)
            .run("list")
            .exits(2)
            .says(cause)
            .says("save the file as UTF-8");
    }
}

#[cfg(unix)]
#[test]
fn links_that_loop_hide_no_case_and_double_none() {
    let sandbox = Sandbox::with_example();
    sandbox.run("gen").exits(0);
    for (link, target) in [("cases/here", "."), ("cases/up", ".."), ("cases/itself", "itself")] {
        std::os::unix::fs::symlink(target, sandbox.path(link)).unwrap();
    }
    assert_eq!(listed(&sandbox, ""), ["double/n=1", "double/n=100"]);
}

#[test]
fn lists_numbers_and_records_give_their_bytes() {
    let sandbox = Sandbox::new();
    let case = r#"
setup = "rows = 1 + 1"
buffers.flat = { dtype = "UInt8", shape = ["rows", 2], init = [1, 2, "rows + 1", 4], golden = [[4, 3], [2, 1]] }
buffers.wide = { dtype = "u64", shape = [1], init = [0xffffffffffffffff] }
buffers.special = { dtype = "f16", shape = [3], init = [-inf, nan, -0.0], golden = 0.5 }
[buffers.pairs]
shape = [2]
fields.flag = { dtype = "u8", init = 7 }
fields.value = { dtype = "u16", shape = [2], init = [1, 2, 3, 4] }
"#;
    sandbox.write("cases/c.toml", case).run("gen").exits(0);
    assert_eq!(sandbox.read("golden/c/default/flat.bin"), [1, 2, 3, 4]);
    assert_eq!(sandbox.read("golden/c/default/flat.golden.bin"), [4, 3, 2, 1]);
    assert_eq!(sandbox.values::<u64>("golden/c/default/wide.bin"), [u64::MAX]);
    assert_eq!(sandbox.values::<u16>("golden/c/default/special.bin"), [0xfc00, 0x7e00, 0x8000]);
    assert_eq!(sandbox.values::<u16>("golden/c/default/special.golden.bin"), [0x3800; 3]);
    assert_eq!(sandbox.read("golden/c/default/pairs.bin"), [7, 0, 1, 0, 2, 0, 7, 0, 3, 0, 4, 0]);
}

#[test]
fn the_schema_and_completions_know_the_keys_and_flags() {
    let sandbox = Sandbox::new();
    let schema: serde_json::Value = serde_json::from_str(&sandbox.run("schema").exits(0).stdout).unwrap();
    assert_eq!(schema["required"], serde_json::json!(["buffers"]));
    assert_eq!(schema["definitions"]["Buffer"]["additionalProperties"], false);
    assert!(schema["definitions"]["Step"]["properties"]["xfail"].is_object());
    sandbox.run("completions bash").exits(0).says("--sanitize");
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let run = crate::support::Run::of(Sandbox::with_example().command("list").stdout(writer));
    assert_eq!(run.exits(141).stderr, "");
}
