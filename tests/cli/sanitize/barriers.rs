//! Barriers that only part of a workgroup reaches.

use super::{assert_clean, copying};
use crate::support::kinds;

/// On a CPU, because these kernels could hang a GPU.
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
        let (run, results) = copying(128, declarations, &body).check("--sanitize --device cpu");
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
