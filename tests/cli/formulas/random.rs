//! Random data: its streams, and the promises that depend on the buffer.

use itertools::Itertools;
use sha2::{Digest, Sha256};

use super::{generated, golden};

/// Stored goldens depend on these bytes. If one must change, raise `EVALUATOR_VERSION`.
#[test]
fn streams_and_maths_are_pinned() {
    let formulas = [
        "uniform(-1, 1)",
        "normal(0, 1)",
        "integers(-5, 1000) + integers(0, 2**52)",
        "permutation(2000) + choice(10**9, replace=False) + choice([1, 2]) + choice(2, p=[0.25, 0.75])",
        "edge_values()",
        "x = uniform(0, 9)\n\
         exp(x) * log(x) + sin(x) * cos(x) + tanh(x) + x**x + erf(x) + gelu(x) + sigmoid(x)",
        "(normal(0, 1, (50, 300)) @ normal(0, 1, (300, 40))).ravel() / uniform().sum()",
    ];
    let sandbox = generated("seed = 42", &formulas.map(|formula| ("f64", "[2000]", formula)));
    let digests =
        (0..formulas.len()).map(|index| hex::encode(&Sha256::digest(golden::<u8>(&sandbox, index))[..6]));
    assert_eq!(
        digests.collect_vec(),
        [
            "97e190359335",
            "4f2408bcd067",
            "f59019cca4bb",
            "2399a3944559",
            "74bac61f5f3d",
            "7f12e7c4f4fb",
            "b4b6a82533e0"
        ]
    );
}

#[test]
fn each_seed_buffer_and_call_has_its_own_stream() {
    let goldens = [("f64", "[2, 9]", "[uniform(0, 1, 9), uniform(0, 1, 9)]"), ("f64", "[9]", "uniform()")];
    let sandboxes = ["seed = 0", "seed = 1"].map(|top| generated(top, &goldens));
    assert!(
        sandboxes
            .iter()
            .flat_map(|sandbox| [0, 1].map(|index| golden::<u64>(sandbox, index)))
            .flatten()
            .all_unique()
    );
}

#[test]
fn rounding_never_carries_a_draw_out_of_its_range() {
    let sandbox = generated(
        "",
        &[
            ("f8e5m2", "[999]", "uniform(1.1, 2)"),
            ("bf16", "[999]", "integers(508, 512)"),
            ("f32", "[999]", "uniform(1, 1.0000003)"),
        ],
    );
    assert_eq!(golden::<u8>(&sandbox, 0).into_iter().sorted().dedup().collect_vec(), [0x3d, 0x3e, 0x3f]);
    assert_eq!(golden::<u16>(&sandbox, 1).into_iter().sorted().dedup().collect_vec(), [0x43fe, 0x43ff]);
    assert!(golden::<f32>(&sandbox, 2).iter().all(|&value| f64::from(value) < 1.000_000_3));
}

#[test]
fn integers_cover_the_widest_ranges() {
    let sandbox =
        generated("", &[("u64", "[99]", "integers(0, 2**64)"), ("i64", "[99]", "integers(-2**63, 2**63)")]);
    for index in [0, 1] {
        let words = golden::<u64>(&sandbox, index);
        assert_eq!(
            (words.iter().fold(0, |all, word| all | word), words.iter().fold(!0, |all, word| all & word)),
            (!0, 0)
        );
    }
}

#[test]
fn edge_values_follow_the_dtype_and_all_occur() {
    let top = "setup = 'small = edge_values(int8, 9)'";
    let sandbox = generated(
        top,
        &[("f16", "[15]", "edge_values()"), ("i32", "[9]", "small"), ("f32", "[999]", "edge_values()")],
    );
    let positive = [0, 1, 0x3ff, 0x400, 0x3c00, 0x7bff, 0x7c00];
    let expected = positive.into_iter().chain([0x7e00]).chain(positive.map(|bits| bits | 0x8000));
    assert_eq!(golden::<u16>(&sandbox, 0).into_iter().sorted().collect_vec(), expected.collect_vec());
    assert_eq!(
        golden::<i32>(&sandbox, 1).into_iter().sorted().collect_vec(),
        [-128, -127, -1, 0, 1, 63, 64, 126, 127]
    );
    assert!((400..600).contains(&golden::<u32>(&sandbox, 2).iter().unique().count()));
}
