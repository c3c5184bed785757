//! Each planted fault gets its pattern, and loses it when one element breaks the story.

use serde_json::{Value, json};

use super::{diff, noise};

const ROWS: usize = 20;
const COLUMNS: usize = 36;
const COUNT: usize = ROWS * COLUMNS;

type Fault<'a> = &'a dyn Fn(usize) -> f32;

fn found(actual: &[f32], golden: &[f32]) -> (Value, Value) {
    let (run, finding) = diff(actual, golden, "--dtype f32 --shape 20x36");
    run.exits(1);
    (finding["pattern"].clone(), finding["pattern_details"].clone())
}

#[test]
fn patterns_are_named_only_where_they_hold_everywhere() {
    let (golden, other) = (noise(COUNT, 1), noise(COUNT, 2));
    let at = |index: usize| golden[index % COUNT];
    let spoilt = |index: usize, is_wrong: bool| if is_wrong { other[index] } else { golden[index] };
    let truncated = |index: usize, bits: u32| f32::from_bits(at(index).to_bits() >> bits << bits);
    let faults: [(&str, Value, Fault); 16] = [
        ("transposed", json!({"shape": [20, 36], "axes": [1, 0]}), &|i| at(i % ROWS * COLUMNS + i / ROWS)),
        ("transposed", json!({"shape": [36, 20], "axes": [1, 0]}), &|i| at(i % COLUMNS * ROWS + i / COLUMNS)),
        ("shifted", json!({"by": -1, "axis": null}), &|i| if i + 1 < COUNT { at(i + 1) } else { 0.0 }),
        ("shifted", json!({"by": 301, "axis": null}), &|i| at(i + COUNT - 301)),
        ("shifted", json!({"by": 2, "axis": 0}), &|i| at(i + COUNT - 2 * COLUMNS)),
        ("shifted", json!({"by": -3, "axis": 1}), &|i| at(i - i % COLUMNS + (i + 3) % COLUMNS)),
        ("scaled", json!({"by": -0.125}), &|i| at(i) * -0.125),
        ("offset", json!({"by": 0.3}), &|i| at(i) + 0.3),
        ("precision", json!({"format": "f16"}), &|i| half::f16::from_f32(at(i)).to_f32()),
        ("precision", json!({"format": "bf16"}), &|i| truncated(i, 16)),
        ("byte_order", Value::Null, &|i| f32::from_bits(at(i).to_bits().swap_bytes())),
        ("region", json!({"start": [0, 32], "end": [20, 36]}), &|i| spoilt(i, i % COLUMNS >= 32)),
        ("region", json!({"start": [16, 32], "end": [20, 36]}), &|i| {
            spoilt(i, i % COLUMNS >= 32 && i / COLUMNS >= 16)
        }),
        ("strided", json!({"every": 7, "first": 3, "axis": null}), &|i| spoilt(i, i % 7 == 3)),
        ("strided", json!({"every": 2, "first": 1, "axis": 0}), &|i| spoilt(i, i / COLUMNS % 2 == 1)),
        ("permuted", Value::Null, &|i| at(i * 77 + 5)),
    ];
    for (name, details, fault) in faults {
        let mut actual: Vec<f32> = (0..COUNT).map(fault).collect();
        assert_eq!(found(&actual, &golden), (name.into(), details));
        actual[10 * COLUMNS + 9] = 5.0;
        assert_eq!(found(&actual, &golden).0, Value::Null, "{name}");
    }
}

#[test]
fn noise_gets_no_pattern() {
    for (seed, size) in (2..).zip([1.0, 0.1, 1e-3, 1e-4, 2e-5]) {
        for golden in [noise(COUNT, 1), noise(COUNT, 1).iter().map(|x| x + 3.0).collect(), vec![2.0; COUNT]] {
            let actual: Vec<f32> =
                golden.iter().zip(noise(COUNT, seed)).map(|(golden, error)| golden + error * size).collect();
            assert_eq!(found(&actual, &golden).0, Value::Null, "{size}");
        }
    }
    let bytes = |seed| noise(1 << 16, seed).iter().map(|x| (x * 2.0) as i8).collect::<Vec<_>>();
    assert_eq!(diff(&bytes(1), &bytes(2), "--dtype i8").1["pattern"], Value::Null);
}

#[test]
fn a_permutation_shows_although_some_moved_elements_pass() {
    let golden = noise(COUNT, 1);
    let mut actual: Vec<f32> = (0..COUNT).map(|index| golden[(index * 77 + 5) % COUNT]).collect();
    diff(&actual, &golden, "--dtype f32 --atol 0.1").0.exits(1).says("permuted");
    actual[9] = 5.0;
    diff(&actual, &golden, "--dtype f32 --atol 0.1").0.exits(1).never_says("permuted");
}

#[test]
fn a_large_permutation_shows_in_every_width_but_not_other_values_with_the_same_sum() {
    const BYTES: usize = 1 << 20;
    let golden: Vec<u8> = noise(BYTES, 1).iter().map(|value| (value.abs() * 60.0) as u8 + 1).collect();
    for (dtype, size) in [("u8", 1), ("i16", 2), ("i32", 4), ("u64", 8), ("c128", 16)] {
        let (count, flags) = (BYTES / size, format!("--dtype {dtype} --exact"));
        let moved = (0..count).flat_map(|index| &golden[(index * 77 + 5) % count * size..][..size]);
        let mut actual: Vec<u8> = moved.copied().collect();
        assert_eq!(diff(&actual, &golden, &flags).1["pattern"], "permuted", "{dtype}");
        diff(&actual, &golden, &format!("{flags} --unordered")).0.exits(0);
        actual[0] += 100;
        actual[size..].iter_mut().step_by(size).take(100).for_each(|byte| *byte -= 1);
        assert_eq!(diff(&actual, &golden, &flags).1["pattern"], Value::Null, "{dtype}");
        diff(&actual, &golden, &format!("{flags} --unordered")).0.exits(1);
    }
}

#[test]
fn an_unwritten_tail_of_a_constant_is_no_shift() {
    let actual: Vec<f32> = (0..COUNT).map(|index| if index < 16 * COLUMNS { 32.0 } else { 0.0 }).collect();
    let (run, _) = diff(&actual, &[32.0; COUNT], "--dtype f32 --shape 20x36");
    insta::assert_snapshot!(run.exits(1).stdout);
}

#[test]
fn patterns_hold_in_other_dtypes_and_ranks() {
    let wide: Vec<i64> = noise(60, 1).iter().map(|x| (x * 1e18) as i64).collect();
    let one_more: Vec<i64> = wide.iter().map(|x| x + 1).collect();
    diff(&one_more, &wide, "--dtype i64").0.says("offset by 1:");
    let bytes: Vec<u8> = (0..=255u8).map(|x| x.wrapping_mul(x).wrapping_add(x / 3)).collect();
    diff(&bytes.iter().map(|x| x.wrapping_sub(9)).collect::<Vec<_>>(), &bytes, "--dtype u8")
        .0
        .says("offset by -9:");
    let golden = noise(60, 1);
    diff(&golden.iter().map(|x| x * 30.0).collect::<Vec<_>>(), &golden, "--dtype c64")
        .0
        .says("scaled by 30:");
    let batched: Vec<f32> = (0..60).map(|i| golden[i / 20 * 20 + i % 4 * 5 + i % 20 / 4]).collect();
    diff(&batched, &golden, "--dtype f32 --shape 3x4x5").0.says("golden.reshape(3, 4, 5).transpose(0, 2, 1)");
    let flat: Vec<f32> = (0..60).map(|i| golden[i % 6 * 10 + i / 6]).collect();
    diff(&flat, &golden, "--dtype f32").0.says("golden.reshape(6, 10).transpose(1, 0)");
    diff(&[2u32, 0, 4, 2, 6], &[1, 0, 2, 1, 3], "--dtype u32").0.says("scaled by 2:");
    let huge: Vec<f32> = golden.iter().map(|x| x * 1e9).collect();
    let in_tf32: Vec<f32> = huge.iter().map(|x| f32::from_bits(x.to_bits() >> 13 << 13)).collect();
    diff(&in_tf32, &huge, "--dtype f32").0.says("right to tf32");
}
