use super::{close, expect, mismatches, vector};
use crate::array::{Contents, Dtype, Field, Layout, Record, Tensor};
use crate::compare::column::CHUNK;
use crate::compare::{Expectation, Verdict, Weakness, blind_poisons, still_poisoned};
use crate::tolerance::{Rule, Unordered};

fn floats(values: &[f32]) -> Tensor {
    vector(Dtype::F32, values)
}

/// Records of an f32 `value`, four bytes of `padding` and a u32 `index`.
fn records(pairs: &[(f32, u32)], padding: u32) -> Tensor {
    let field = |name: &str, dtype, offset| Field { name: name.into(), dtype, shape: Vec::new(), offset };
    let record = Record::new(vec![field("value", Dtype::F32, 0), field("index", Dtype::U32, 8)], 12).unwrap();
    let words: Vec<u32> =
        pairs.iter().flat_map(|&(value, index)| [value.to_bits(), padding, index]).collect();
    Tensor::new(Layout::new(record, vec![pairs.len()]).unwrap(), words).unwrap()
}

fn unordered(golden: Tensor, rule: Rule) -> Expectation {
    Expectation { unordered: Some(Unordered::All), ..expect(golden, rule) }
}

#[test]
fn complex_gaps_are_exact_magnitudes_at_any_scale() {
    for scale in [1.0, 2f64.powi(1000), f64::MIN_POSITIVE / 1024.0] {
        let (golden, actual) = (
            vector(Dtype::C128, &[6.0 * scale, 8.0 * scale]),
            vector(Dtype::C128, &[9.0 * scale, 12.0 * scale]),
        );
        let accepts = |atol, rtol| expect(golden.clone(), close(atol, rtol)).accepts(&actual);
        assert!(accepts(5.0 * scale, 0.0) && accepts(0.0, 0.5) && accepts(2.5 * scale, 0.25));
        assert!(!accepts((5.0 * scale).next_down(), 0.0) && !accepts(2.5 * scale, 0.25f64.next_down()));
    }
    let huge = expect(vector(Dtype::C128, &[f64::MAX, f64::MAX]), close(0.0, 0.75));
    assert!(huge.accepts(&vector(Dtype::C128, &[f64::MAX, 0.0])));
    assert!(!huge.accepts(&vector(Dtype::C128, &[0.0, 0.0])));
}

#[test]
fn a_nan_in_one_component_does_not_excuse_the_other() {
    let expectation = expect(vector(Dtype::C64, &[f32::NAN, 1.0]), Rule::Default);
    assert!(expectation.accepts(&vector(Dtype::C64, &[-f32::NAN, 1f32.next_up()])));
    assert!(!expectation.accepts(&vector(Dtype::C64, &[f32::NAN, 2.0])));
    assert!(!expectation.accepts(&vector(Dtype::C64, &[1.0, f32::NAN])));
}

#[test]
fn the_default_atol_follows_the_largest_compared_finite_golden() {
    let mut expectation = expect(floats(&[1e-6, f32::INFINITY, 5.0]), Rule::Default);
    let actual = floats(&[2e-6, f32::INFINITY, 5.0]);
    assert!(expectation.accepts(&actual));
    expectation.parts[0].mask = Some(vector(Dtype::Bool, &[1u8, 1, 0]));
    assert!(!expectation.accepts(&actual));
    assert_eq!(expectation.weakness(None), None);
}

#[test]
fn chunks_add_up() {
    let golden: Vec<f32> = (0..2 * CHUNK + 77).map(|index| index as f32).collect();
    let (expectation, mut actual) = (expect(floats(&golden), close(2.0, 0.0)), golden.clone());
    (actual[5], actual[CHUNK + 1]) = (5.5, golden[CHUNK + 1] + 1.5);
    assert!(matches!(expectation.compare(&floats(&actual), None), Verdict::Pass { tolerance_used: 0.75 }));
    (actual[CHUNK - 1], actual[2 * CHUNK + 76]) = (0.0, f32::NAN);
    let found = mismatches(expectation.compare(&floats(&actual), None)).remove(0);
    assert_eq!((found.count, found.first.at[0], found.worst.at[0]), (2, CHUNK - 1, 2 * CHUNK + 76));
    assert_eq!((found.max_abs_error, found.non_finite.actual_nan), (Some((CHUNK - 1) as f64), 1));
    let cells = found.heat_map.unwrap().planes[0].cells();
    assert_eq!(cells.iter().map(|cell| cell.wrong).sum::<usize>(), 2);
}

#[test]
fn unordered_records_move_whole_and_padding_is_ignored() {
    let expectation = unordered(records(&[(1.0, 7), (2.0, 8), (2.0, 9)], 0), Rule::Default);
    assert!(expectation.accepts(&records(&[(2f32.next_down(), 9), (1.0, 7), (2.0, 8)], 0xdead)));
    assert!(!expectation.accepts(&records(&[(1.0, 8), (2.0, 7), (2.0, 9)], 0)));
}

#[test]
fn one_lost_value_of_an_unordered_buffer_is_one_error() {
    let expectation = unordered(vector(Dtype::I32, &[4, 1, 3, 2, 5]), Rule::Default);
    let found = mismatches(expectation.compare(&vector(Dtype::I32, &[5, 5, 2, 3, 4]), None)).remove(0);
    assert_eq!((found.count, &*found.first.actual, &*found.first.golden), (1, "5", "1"));
}

#[test]
fn unordered_lanes_do_not_mix() {
    let matrix = |values: [i32; 4]| {
        Tensor::new(Layout::new(Dtype::I32, vec![2, 2]).unwrap(), values.to_vec()).unwrap()
    };
    let along = |axis| Expectation {
        unordered: Some(Unordered::Axis(axis)),
        ..expect(matrix([1, 2, 3, 4]), Rule::Exact)
    };
    assert!(along(0).accepts(&matrix([3, 2, 1, 4])) && !along(0).accepts(&matrix([2, 1, 3, 4])));
    assert!(along(1).accepts(&matrix([2, 1, 3, 4])) && !along(1).accepts(&matrix([3, 2, 1, 4])));
}

#[test]
fn a_value_behind_the_mask_is_no_partner() {
    let mut expectation = unordered(vector(Dtype::I32, &[1, 2, 0]), Rule::Exact);
    expectation.parts[0].mask = Some(vector(Dtype::Bool, &[1u8, 1, 0]));
    assert!(expectation.accepts(&vector(Dtype::I32, &[2, 1, 99])));
    assert!(!expectation.accepts(&vector(Dtype::I32, &[1, 0, 2])));
}

#[test]
fn poison_is_one_value_wherever_one_serves() {
    let every_byte: Vec<u8> = (0..=255).collect();
    let poison = |bytes: &[u8]| expect(vector(Dtype::U8, bytes), Rule::Default).poison();
    assert!(matches!(poison(&every_byte[..255]), Some(Contents::Repeated(pattern)) if pattern == [255]));
    assert!(
        matches!(poison(&every_byte), Some(Contents::Bytes(bytes)) if bytes.iter().zip(&every_byte).all(|(a, b)| a != b))
    );
    assert!(unordered(vector(Dtype::U8, &every_byte), Rule::Default).poison().is_none());
    assert!(
        matches!(expect(records(&[(f32::NAN, 1)], 0), Rule::Default).poison(), Some(Contents::Repeated(p)) if p.len() == 12)
    );
}

#[test]
fn blind_poisons_differ_in_every_element() {
    for dtype in Dtype::all() {
        let layout = Layout::new(dtype, vec![3]).unwrap();
        let [first, second] = blind_poisons(&layout);
        let untouched = Tensor::new(layout.clone(), first.to_bytes(layout.byte_len())).unwrap();
        assert_eq!(
            (still_poisoned(&untouched, &first), still_poisoned(&untouched, &second)),
            (vec![0, 1, 2], vec![])
        );
    }
}

#[test]
fn weakness_needs_a_golden_that_differs() {
    let weakness = |golden: &[f32], atol, initial: &[f32]| {
        expect(floats(golden), close(atol, 0.0)).weakness(Some(&floats(initial)))
    };
    assert_eq!(weakness(&[5.0], 1.0, &[9.0]), None);
    assert_eq!(weakness(&[5.0, 5.0], 1.0, &[5.0, 5.0]), None);
    assert_eq!(weakness(&[5.0, 8.0], 1.0, &[5.5, 8.0]), Some(Weakness::Initial { field: None }));
    assert_eq!(
        weakness(&[5.0, 7.0], 1.0, &[0.0, 0.0]),
        Some(Weakness::Constant { field: None, value: "6.0".into() })
    );
    assert_eq!(weakness(&[5.0, 7f32.next_up()], 1.0, &[0.0, 0.0]), None);
    let sorted = unordered(floats(&[1.0, 2.0]), Rule::Exact);
    assert_eq!(sorted.weakness(Some(&floats(&[2.0, 1.0]))), Some(Weakness::Initial { field: None }));
    let circle =
        |atol| expect(vector(Dtype::C64, &[6f32, 5.0, 4.0, 5.0, 5.0, 6.0]), close(atol, 0.0)).weakness(None);
    assert!(matches!(circle(1.05), Some(Weakness::Constant { .. })) && circle(0.95).is_none());
}
