//! What a device lacks is a skip, and what it is too small for a failure.

use super::{devices, expect, kernel, project};

const ONE_WORD: &str = "[buffers.y]\ndtype = 'u32'\nshape = [1]\ngolden = 7";
const Y: [&str; 1] = ["<storage, read_write> y: u32"];

#[test]
fn a_missing_feature_is_a_skip_that_names_it() {
    let kernel = kernel("enable wgpu_debug_printf;", &Y, "y = 7; debugPrintf(\"%u\", i);");
    expect(&project(ONE_WORD, "threads = 1", &kernel), "", &["skip"]).exits(2).says("lacks debugPrintf");
}

#[test]
fn f16_runs_on_vulkan_and_is_skipped_on_opengl() {
    let sandbox = project(ONE_WORD, "threads = 1", &kernel("enable f16;", &Y, "y = u32(f16(i) + 7h);"));
    expect(&sandbox, "", &["pass"]);
    if devices().iter().any(|device| device["backend"] == "gl") {
        expect(&sandbox, "--device gl", &["skip"]).says("lacks f16 (SHADER_F16)");
    }
}

#[test]
fn grids_and_workgroups_past_the_limits_fail_with_both_numbers() {
    let plain = kernel("", &Y, "y = 7;");
    let memory = kernel("var<workgroup> tile: array<u32, 1048576>;", &Y, "y = tile[i] + 7;");
    for (step, kernel, complaint) in [
        ("groups = [1, 4294967297]", &plain, "4294967297 workgroups along y"),
        ("groups = 1", &plain.replace("size(1)", "size(64, 64)"), "4096 invocations in a workgroup"),
        ("groups = 1", &memory, "4194304 bytes of workgroup memory"),
    ] {
        expect(&project(ONE_WORD, step, kernel), "", &["device_limit"])
            .exits(1)
            .says(complaint)
            .says("the device allows");
    }
}

#[test]
fn a_buffer_past_the_binding_limit_fails_alone() {
    let case = format!(
        "[params]\nn = [4, 2147483648]\n{ONE_WORD}\n[buffers.room]\ndtype = 'u32'\nshape = ['n']\nscratch = true"
    );
    let kernel = kernel("", &[Y[0], "<storage, read_write> room: array<u32>"], "room[0] = 7; y = room[0];");
    expect(&project(&case, "threads = 1", &kernel), "", &["pass", "device_limit"])
        .says("`room` takes 8589934592 bytes");
}
