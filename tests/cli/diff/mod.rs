//! `diff` and `show`.

mod patterns;
mod show;

use serde_json::Value;

use crate::support::{Run, Sandbox, repository};

pub fn data(name: &str) -> Vec<Value> {
    serde_json::from_slice(&std::fs::read(repository().join("tests/data").join(name)).unwrap()).unwrap()
}

pub fn hex(text: &Value) -> u64 {
    u64::from_str_radix(&text.as_str().unwrap()[2..], 16).unwrap()
}

/// Repeatable values from -1 to 1.
pub fn noise(count: usize, seed: u64) -> Vec<f32> {
    let mix = |x: u64| (x ^ x >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (0..count as u64)
        .map(|index| (mix(mix(mix(index + (seed << 32) + 1))) >> 11) as f32 / (1u64 << 52) as f32 - 1.0)
        .collect()
}

/// Runs `diff` on two raw files, and returns its first finding too.
pub fn diff<T: bytemuck::Pod>(actual: &[T], golden: &[T], flags: &str) -> (Run, Value) {
    let sandbox = Sandbox::new();
    sandbox.write("y.bin", bytemuck::cast_slice(actual)).write("golden.bin", bytemuck::cast_slice(golden));
    let run = sandbox.run(&format!("diff y.bin golden.bin --json report.json {flags}"));
    let report: Value =
        serde_json::from_slice(&std::fs::read(sandbox.path("report.json")).unwrap_or_default())
            .unwrap_or_default();
    (run, report["results"][0]["findings"][0].clone())
}

#[test]
fn every_comparison_vector_gets_its_verdict() {
    for vector in data("compare-vectors.json") {
        let size = vector["actual_bits"].as_str().unwrap().len() / 2 - 1;
        let [actual, golden] = ["actual_bits", "golden_bits"].map(|side| hex(&vector[side]).to_le_bytes());
        let mut flags = format!("--dtype {}", vector["dtype"]);
        for (name, value) in vector["rule"].as_object().unwrap() {
            flags += &if value.is_boolean() { format!(" --{name}") } else { format!(" --{name} {value}") };
        }
        let (run, _) = diff(&actual[..size], &golden[..size], &flags);
        assert_eq!(run.code, Some(if vector["pass"] == true { 0 } else { 1 }), "{vector}\n{}", run.output());
    }
}

#[test]
fn a_few_nans_in_many_fail() {
    let golden = noise(4096, 0);
    let mut actual = golden.clone();
    (actual[7], actual[1000], actual[1001], actual[4095]) =
        (golden[7] + 0.5, f32::NAN, f32::NAN, f32::INFINITY);
    let (run, finding) = diff(&actual, &golden, "--dtype f32 --shape 64x64");
    assert_eq!(
        (&finding["kind"], &finding["count"], &finding["pattern"]),
        (&"mismatch".into(), &4.into(), &Value::Null)
    );
    insta::assert_snapshot!(run.exits(1).stdout);
}

#[test]
fn wide_integers_keep_every_bit() {
    let (run, _) = diff(&[1 << 30, u64::MAX, 5], &[(1 << 30) + 63, u64::MAX - 1, 5], "--dtype u64");
    insta::assert_snapshot!(run.exits(1).stdout);
}

#[test]
fn each_suggested_tolerance_passes_and_is_near_the_smallest() {
    let golden: Vec<f32> = noise(500, 1).iter().map(|x| x + 2.0).collect();
    let actual: Vec<f32> =
        golden.iter().zip(noise(500, 2)).map(|(golden, error)| golden + error * 1e-4).collect();
    insta::assert_snapshot!(diff(&actual, &golden, "--dtype f32").0.exits(1).stdout);
    for rule in ["", "--exact", "--ulp 3", "--ulp 3 --atol 1e-6", "--rtol 1e-7"] {
        let (_, finding) = diff(&actual, &golden, &format!("--dtype f32 {rule}"));
        let suggestions = finding["would_pass"].as_array().unwrap();
        assert_eq!(suggestions.len(), 2, "{rule}");
        for suggestion in suggestions {
            let flags = suggestion
                .as_str()
                .unwrap()
                .replace(['{', ','], " --")
                .replace("-- ", "--")
                .replace(['=', '}'], "");
            let (run, _) = diff(&actual, &golden, &format!("--dtype f32 {flags}"));
            let percent = run.exits(0).stdout.split(['%', ' ']).find_map(|word| word.parse::<f64>().ok());
            assert!(percent.unwrap() > 88.0, "{flags}: {}", run.stdout);
        }
    }
    assert_eq!(diff(&noise(500, 3), &golden, "--dtype f32").1["would_pass"], serde_json::json!([]));
}

#[test]
fn bad_flags_give_no_verdict() {
    for (flags, cause) in [
        ("--dtype f32 --atol -1e-3", "atol must be finite and not negative"),
        ("--dtype f32 --rtol nan", "rtol must be finite"),
        ("--dtype f32 --atol inf", "atol must be finite"),
        ("--dtype f32 --ulp 1 --rtol 0.1", "not with `rtol`"),
        ("--dtype f32 --exact --atol 1", "cannot be used with"),
        ("--dtype f32 --shape 3", "f32[3] takes 12 bytes, but there are 8"),
        ("--dtype f32 --shape 2x", "16x16"),
        ("--dtype f32 --shape 99999999999x99999999999", "past the limit"),
        ("--dtype f32 --unordered=1", "axis 1"),
        ("--dtype f32 --member y", "--member"),
        ("--dtype flaot32", "did you mean `float32`"),
        ("", "--dtype"),
    ] {
        diff(&[1f32, 2.0], &[1.0, 2.0], flags).0.exits(2).says(cause);
    }
}

#[test]
fn order_subnormals_and_masked_elements_can_be_excused() {
    for (actual, flag) in [([2.0, 1.0, 1e-40], "--unordered"), ([1.0, 2.0, 0.0], "--flush-denormals")] {
        diff(&actual, &[1f32, 2.0, 1e-40], "--dtype f32 --exact").0.exits(1);
        diff(&actual, &[1f32, 2.0, 1e-40], &format!("--dtype f32 --exact {flag}")).0.exits(0);
    }
    let sandbox = Sandbox::new();
    sandbox.write("a.bin", [1, 2, 3]).write("b.bin", [1, 2, 9]);
    for (mask, code) in [([1, 1, 0], 0), ([0, 1, 1], 1), ([0, 0, 0], 2)] {
        sandbox.write("mask.bin", mask).run("diff a.bin b.bin --dtype u8 --mask mask.bin").exits(code);
    }
}

#[test]
fn a_tolerance_that_means_little_is_pointed_out() {
    diff(&[0f32, 0.0], &[1e-3, 2e-3], "--dtype f32 --atol 0.1").0.exits(0).says("would accept all zeros");
}

#[test]
fn bools_other_than_zero_and_one_and_the_spare_nibble() {
    diff(&[2u8], &[1], "--dtype bool").0.exits(1).says("got 2 (0x02), expected true");
    diff(&[0x21u8, 0xf3], &[0x21, 0x03], "--dtype i4 --shape 3").0.exits(0);
    diff(&[0x21u8, 0xf3], &[0x21, 0x03], "--dtype i4").0.exits(1).says("[3]: got -1");
}

#[test]
fn folders_are_compared_file_by_file() {
    let sandbox = Sandbox::new();
    for side in ["out", "gold"] {
        sandbox.write(&format!("{side}/same.bin"), [1, 2]).write(&format!("{side}/deep/é.bin"), [3, 4]);
    }
    sandbox.run("diff out gold").exits(0).says("2 arrays match");
    sandbox.write("gold/y.bin", [5, 6]).run("show gold/y.bin --dtype u8 --npy out/y.npy").exits(0);
    sandbox.run("diff out gold").exits(0).says("3 arrays match");
    sandbox.write("out/extra.bin", [0]).run("diff out gold").exits(1).says("`extra.bin` is only in out");
    sandbox.run("diff gold out").exits(1).says("`extra.bin` is only in out");
    sandbox.write("out/deep/é.bin", [3, 5]).run("diff out gold").exits(2).says("--dtype");
    sandbox
        .run("diff out gold --dtype u8")
        .exits(1)
        .says("é.bin` (u8[2]) is wrong")
        .says("2 the same, 2 different");
    sandbox.run("diff out gold/y.bin").exits(2).says("out is a folder");
    sandbox.run("diff cases cases").exits(2).says("nothing was compared");
}

#[test]
fn in_folders_the_flags_apply_only_to_files_that_need_them() {
    let sandbox = Sandbox::new();
    for side in ["out", "gold"] {
        sandbox.write(&format!("{side}/y.bin"), [1, 2, 3, 4]).write("three.bin", [7; 12]);
        sandbox.run(&format!("show three.bin --dtype i32 --npy {side}/index.npy")).exits(0);
        sandbox.run(&format!("show three.bin --dtype bf16 --npy {side}/void.npy")).exits(0);
    }
    sandbox.write("out/mixed.bin", [7; 12]).run("show three.bin --dtype f32 --npy gold/mixed.npy").exits(0);
    sandbox.run("diff out gold --dtype bf16 --shape 2").exits(0).says("4 arrays match");
    sandbox.run("diff out/index.npy gold/index.npy --dtype bf16").exits(2);
}

#[test]
fn zeros_of_both_signs_are_no_shift() {
    let (mut actual, mut golden) = ([0f32; 1000], [0f32; 1000]);
    golden[..5].copy_from_slice(&noise(5, 1));
    actual[..5].copy_from_slice(&[-0.0, 0.0, 0.0, -0.0, -0.0]);
    let pattern = |actual: &[f32]| diff(actual, &golden, "--dtype f32").1["pattern"].clone();
    assert_ne!(pattern(&actual), "shifted");
    assert_eq!(pattern(&actual), pattern(&[0.0; 1000]));
}
