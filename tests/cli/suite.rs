//! The shipped cases: each passes with its own kernel, and fails once a likely bug is put into it.

use std::fs;

use crate::support::{Sandbox, kinds, repository};

/// A project that holds one folder of `cases/`.
fn shipped(family: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    for entry in fs::read_dir(repository().join("cases").join(family)).unwrap() {
        let entry = entry.unwrap();
        let name = entry.file_name().into_string().unwrap();
        sandbox.write(&format!("cases/{family}/{name}"), fs::read(entry.path()).unwrap());
    }
    sandbox
}

/// `variant` passes as shipped, and has a finding of `kind` once `right` is `wrong` in `kernel`.
#[track_caller]
fn catches(variant: &str, kernel: &str, [right, wrong]: [&str; 2], kind: &str) {
    let (family, _) = variant.split_once('/').unwrap();
    let sandbox = shipped(family);
    let check = format!("check {variant} --runner wgpu --no-skip --json report.json");
    sandbox.run(&format!("gen {variant}")).exits(0);
    sandbox.run(&check).exits(0);

    sandbox.edit(&format!("cases/{family}/{kernel}"), right, wrong);
    let run = sandbox.run(&check);
    run.exits(1);
    let report: serde_json::Value = serde_json::from_slice(&sandbox.read("report.json")).unwrap();
    let results = report["results"].as_array().unwrap();
    assert!(results.iter().all(|result| kinds(result).contains(&kind)), "{}", run.output());
}

#[test]
fn hashfind_catches_wrong_hashing_and_probing() {
    for (variant, bug) in [
        ("int32_16x16_cap512", ["0x846CA68B", "0x846CA68D"]),
        ("wrap_around", ["(home + probe) & mask", "min((home & mask) + probe, mask)"]),
        ("long_chain", ["probe < max_probe", "probe <= max_probe"]),
        ("full_table", ["probe < max_probe", "probe < min(max_probe, 8)"]),
        ("cut_chains", ["break;", "continue;"]),
    ] {
        catches(&format!("hashfind/lookup/{variant}"), "lookup.wgsl", bug, "mismatch");
    }
}

#[test]
fn store_2d_catches_damage_to_neighbours_and_padding() {
    for (variant, bug) in [
        ("past_left,bits=8", ["insertBits(surfaces[word],", "insertBits(0u,"]),
        ("past_right", ["store.bw, store.w)", "store.bw, store.pitch)"]),
        ("u64_8x8", [" + u32(low < store.new_low)", ""]),
    ] {
        catches(&format!("store_2d/block/{variant}"), "block.wgsl", bug, "mismatch");
    }
}

#[test]
fn atomics_catch_wrong_masks_and_operations() {
    for (variant, kernel, bug) in [
        ("float_add/method=exchange", "float_add_exchange.wgsl", ["lane % 2 == 1", "lane % 2 == 0"]),
        ("integer/n=5000", "integer.wgsl", ["atomicOr", "atomicXor"]),
        ("histogram/n=10001", "histogram.wgsl", ["atomicAdd(&counts", "atomicStore(&counts"]),
        ("append/n=3000", "append.wgsl", ["value > 0", "value >= 0"]),
    ] {
        catches(&format!("atomics/{variant}"), kernel, bug, "mismatch");
    }
}

#[test]
fn cache_hit_catches_a_wrong_index() {
    catches("cache_hit/reuse/small", "reuse.wgsl", ["(id.x + i)", "(id.x + i + 1)"], "mismatch");
    catches("cache_hit/streaming/small", "streaming.wgsl", ["input[i]", "input[id.x]"], "mismatch");
}

#[test]
fn stack_size_catches_a_wrong_slot_and_a_lost_carry() {
    catches("stack_size/walk/tiny", "walk.wgsl", ["stack[slot - 1]", "stack[slot]"], "mismatch");
    catches("stack_size/walk/past_32_bits", "walk.wgsl", ["vec2(low, high)", "vec2(low, 0)"], "mismatch");
}

#[test]
fn examples_catch_their_classic_bugs() {
    for (variant, kernel, bug, kind) in [
        ("saxpy", "saxpy.wgsl", [" + y[id.x]", ""], "mismatch"),
        ("matmul/f32,n=21,k=50", "matmul.wgsl", ["start < size.k", "start + TILE <= size.k"], "mismatch"),
        ("softmax/cols=200,spread=1000", "softmax.wgsl", ["max(a.peak, b.peak)", "0.0"], "mismatch"),
        ("scan/n=1000", "scan.wgsl", ["id.x / BLOCK - 1", "id.x / BLOCK"], "mismatch"),
        ("stencil", "stencil.wgsl", ["at(row + 1, col)", "at(row, col)"], "mismatch"),
        ("topk/cols=100,k=10", "topk.wgsl", [" || (other == own && col > id.x)", ""], "unwritten"),
        (
            "transpose/rows=37,cols=50",
            "transpose.comp",
            ["[local.x][local.y]", "[local.y][local.x]"],
            "mismatch",
        ),
    ] {
        catches(&format!("examples/{variant}"), kernel, bug, kind);
    }
}

#[test]
fn topk_accepts_either_order_of_ties() {
    let sandbox = shipped("examples");
    sandbox.edit("cases/examples/topk.wgsl", "col > id.x", "col < id.x");
    sandbox.run("gen topk").exits(0);
    sandbox.run("check topk").exits(0);
}

#[test]
fn committed_goldens_stay_under_2_mib() {
    /// `gen` has git ignore each larger file.
    const LARGEST_COMMITTED: u64 = 32 << 10;

    fn committed_bytes(path: &std::path::Path) -> u64 {
        match fs::read_dir(path) {
            Ok(entries) => entries.map(|entry| committed_bytes(&entry.unwrap().path())).sum(),
            Err(_) => {
                Some(path.metadata().unwrap().len()).filter(|&len| len <= LARGEST_COMMITTED).unwrap_or(0)
            }
        }
    }
    let total = committed_bytes(&repository().join("golden"));
    assert!((1..2 << 20).contains(&total), "{total} bytes");
}
