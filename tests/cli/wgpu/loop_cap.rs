//! Older llvmpipe cuts loops short. That is a `device_limit` there, and every other device passes.

use super::languages::tally;
use super::{devices, expect, kernel, project};

/// For each backend, the arguments that choose it and what a run past the cap gives there.
fn backends() -> Vec<(String, &'static str)> {
    let mut devices = devices();
    devices.retain(|device| device["backend"] != "cuda");
    devices.dedup_by_key(|device| device["backend"].clone());
    let backend = |device: &serde_json::Value| {
        let major = device["driver"].as_str().unwrap().split_once("Mesa ").map(|(_, version)| &version[..2]);
        let capped = device["name"].as_str().unwrap().contains("llvmpipe") && major < Some("25");
        (
            format!("--device {}", device["backend"].as_str().unwrap()),
            if capped { "device_limit" } else { "pass" },
        )
    };
    devices.iter().map(backend).collect()
}

/// `body` must leave `n` in `count`, by way of loops that add `one`.
fn counting(sizes: &str, preamble: &str, body: &str, expected: &[bool]) {
    let case =
        format!("[params]\nn = {sizes}\none = 1\n[buffers.y]\ndtype = 'u32'\nshape = [4]\ngolden = 'n'");
    let variables = ["<storage, read_write> y: array<u32>", "<uniform> n: u32", "<uniform> one: u32"];
    let kernel = kernel(preamble, &variables, &format!("var count = 0u;\n{body}\ny[i] = count;"));
    let sandbox = project(&case, "threads = 4", &kernel.replace("size(1)", "size(4)"));
    for (arguments, past_cap) in backends() {
        let expected: Vec<_> = expected.iter().map(|fits| if *fits { "pass" } else { past_cap }).collect();
        let run = expect(&sandbox, &arguments, &expected);
        if expected.contains(&"device_limit") {
            run.says("65,535").says("Mesa 25.0").says("k.wgsl:");
        }
    }
}

#[test]
fn the_last_loop_that_fits_passes_and_the_next_does_not() {
    let sizes = "[65000, 65533, 65534, 65536, 70000]";
    counting(sizes, "", "for (var k = 0u; k < n; k++) { count += one; }", &[true, true, true, false, false]);
}

#[test]
fn every_way_out_of_a_loop_is_a_proper_one() {
    let (sizes, expected) = ("[65533, 65534, 65536]", [true, true, false]);
    counting(sizes, "", "loop { count += one; continuing { break if count >= n; } }", &expected);
    let function = "fn up() -> u32 { var c = 0u; loop { c += one; if c >= n { return c; } } return 0; }";
    counting(sizes, function, "count = up();", &expected);
    let with_barrier = "loop { workgroupBarrier(); count += one; if count >= n { break; } }";
    counting(sizes, "", with_barrier, &expected);
}

#[test]
fn loops_share_the_cap_and_a_cut_never_passes_by_luck() {
    let nested =
        "for (var a = 0u; a < n / 200; a++) { for (var b = 0u; b < 200 * one; b++) { count += one; } }";
    counting("[60000, 70000]", "", nested, &[true, false]);
    let right_anyway = "var h = i; for (var k = 0u; k < n; k++) { h = h * 3 + one; y[i] = h; } count = n;";
    counting("[100, 70000]", "", right_anyway, &[true, false]);
    let early = "for (var k = 0u; k < n; k++) { count += one; } if one == 1 { y[i] = count; return; }";
    counting("[100, 70000]", "", early, &[true, false]);
}

#[test]
fn passthrough_spirv_is_watched_too() {
    for (arguments, past_cap) in backends().iter().filter(|(arguments, _)| arguments.ends_with("vulkan")) {
        expect(&tally("n = 2\nrounds = [65500, 65536]"), arguments, &["pass", past_cap]);
    }
}
