//! Array files as NumPy saves them, and rounding into narrow floats.

use std::path::PathBuf;

use goldbin::array::{self, Dtype, Element, Field, ReadOptions, Record};
use itertools::Itertools;

use crate::diff::{data, hex};
use crate::support::{Run, Sandbox, repository};

fn fixture(name: &str) -> PathBuf {
    repository().join("tests/data/arrays").join(name)
}

fn in_fixtures(arguments: &str) -> Run {
    Run::of(Sandbox::new().command(arguments).current_dir(fixture("")))
}

fn npy(descr: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

#[test]
fn every_readable_file_equals_its_twin_and_survives_an_export() {
    for entry in data("arrays/manifest.json").iter().filter(|entry| entry["refuse"].is_null()) {
        let (file, twin, dtype) = (&entry["file"], &entry["twin"], &entry["dtype"]);
        let member = entry["member"].as_str().map_or(String::new(), |member| format!("--member {member}"));
        let shape = entry["shape"].as_array().unwrap().iter().join("x");
        in_fixtures(&format!("diff {file} {twin} --bits {member} --dtype {dtype} --shape '{shape}'"))
            .exits(0);
        in_fixtures(&format!("diff {twin} {file} --bits {member}")).exits(if entry["needs_dtype"] == true {
            2
        } else {
            0
        });
        let sandbox = Sandbox::new();
        let copy = sandbox.path("copy.npy");
        in_fixtures(&format!("show {file} {member} --dtype {dtype} --npy {copy:?}")).exits(0);
        in_fixtures(&format!("diff {copy:?} {twin} --bits --dtype {dtype} --shape '{shape}'")).exits(0);
    }
}

#[test]
fn every_bad_file_is_refused_with_its_cause() {
    for entry in data("arrays/manifest.json").iter().filter(|entry| entry["refuse"].is_string()) {
        let file = entry["file"].as_str().unwrap();
        let shape = entry["shape"]
            .as_array()
            .map_or(String::new(), |shape| format!("--shape {}", shape.iter().join("x")));
        let cause = match entry["refuse"].as_str().unwrap() {
            "not npy" => "not an .npy",
            "git lfs pointer" => "Git LFS pointer",
            cause => cause,
        };
        in_fixtures(&format!("diff {file} {file} --dtype f32 {shape}")).exits(2).says(file).says(cause);
    }
}

#[test]
fn shapes_and_dtypes_must_be_equal() {
    for other in ["row", "column"] {
        in_fixtures(&format!("diff same_bytes_flat.npy same_bytes_{other}.npy"))
            .exits(1)
            .says("shapes differ");
    }
    in_fixtures("diff f32.npy f64.npy").exits(2).says("dtypes differ");
    in_fixtures("diff f32.npy f32.bin --dtype i32").exits(2).says("its dtype is f32, but i32 is expected");
    in_fixtures("diff bf16.npy bf16.bin --dtype f16").exits(2).says("V2");
    in_fixtures("diff f8e5m2.npy f8e5m2.bin --dtype f8e4m3fn").exits(2).says("its dtype is f8e5m2");
    in_fixtures("diff vector.bin f32.npy").exits(2).says("takes 96 bytes, but there are 24");
    in_fixtures("diff f32.bin vector.npy").exits(2).says("too long");
    in_fixtures("diff bf16_as_u16.npy bf16_as_u16.bin --dtype bf16").exits(0);
}

#[test]
fn archives_name_their_members() {
    in_fixtures("diff stored_one.npz stored_one.arr_0.bin").exits(0);
    in_fixtures("diff stored_several.npz f32.npy").exits(2).says("`out`, `index`").says("--member");
    in_fixtures("diff stored_several.npz f32.npy --member outt").exits(2).says("no member `outt`");
    in_fixtures("diff stored_several.npz stored_one.npz").exits(1).says("[arr_0]` is only in stored_one.npz");
    let mut damaged = std::fs::read(fixture("stored_one.npz")).unwrap();
    damaged[200] ^= 1;
    Sandbox::new().write("x.npz", damaged).run("show x.npz").exits(2).says("checksum");
}

#[test]
fn structured_files_load_and_are_compared_by_field() {
    in_fixtures("show bad_structured.npy").exits(0).says(".x: f32[5]").says(".id: i32[5]");
    let sandbox = Sandbox::new();
    let descr = "[('id', '>u2'), ('', '|V2'), ('pos', '|i1', (2,))]";
    sandbox.write("a.npy", npy(descr, "(2,)", &[0, 1, 9, 9, 3, 4, 0, 2, 9, 9, 5, 6]));
    sandbox.write("b.bin", [1, 0, 0, 0, 3, 4, 2, 0, 0, 0, 5, 7]);
    sandbox
        .run("diff a.npy b.bin")
        .exits(1)
        .says("1 of 4 elements of `a.npy.pos` (i8[2, 2])")
        .never_says(".id");
    sandbox.run("show a.npy --npy copy.npy").exits(0);
    sandbox.run("diff a.npy copy.npy --bits").exits(0);
    let mut latin1 = npy("[('?', '|u1')]", "(1,)", &[1]);
    latin1.iter_mut().filter(|byte| **byte == b'?').for_each(|byte| *byte = 0xe9);
    sandbox.write("old.npy", latin1).run("show old.npy").exits(0).says(".é: u8[1]");
    let field = |name: &str, dtype, shape, offset| Field { name: name.into(), dtype, shape, offset };
    let wanted =
        Record::new(vec![field("pos", Dtype::I8, vec![2], 0), field("id", Dtype::U16, vec![], 2)], 5)
            .unwrap();
    let options = ReadOptions { element: Some(&Element::from(wanted)), ..ReadOptions::default() };
    assert_eq!(
        **array::read(&sandbox.path("a.npy"), options).unwrap().bytes(),
        [3, 4, 1, 0, 0, 5, 6, 2, 0, 0]
    );
}

#[test]
fn four_bit_values_take_a_byte_each_in_npy() {
    let sandbox = Sandbox::new();
    sandbox
        .write("packed.bin", [0x8f, 0x07])
        .run("show packed.bin --dtype i4 --shape 3 --npy x.npy")
        .exits(0);
    sandbox.run("show x.npy").says("i8[3]").says("-1  -8   7");
    sandbox.run("diff x.npy packed.bin --dtype i4").exits(0);
    sandbox
        .write("x.npy", npy("'|i1'", "(1,)", &[8]))
        .run("show x.npy --dtype i4")
        .exits(2)
        .says("four bits");
}

#[test]
fn malformed_headers_are_refused() {
    let sandbox = Sandbox::new();
    for (descr, shape, cause) in [
        ("'<f4'", "(4294967296, 4294967296, 7)", "past the limit"),
        ("'<f4'", "(-1,)", "malformed"),
        ("'<f16'", "(0,)", "unsupported dtype"),
        (&"[".repeat(5000), "(1,)", "nested too deeply"),
        ("[]", "(1,)", "at least one field"),
    ] {
        sandbox.write("x.npy", npy(descr, shape, &[])).run("show x.npy").exits(2).says(cause);
    }
    sandbox
        .write("x.bin", npy("'|u1'", "(1,)", &[1]))
        .run("show x.bin --dtype u8")
        .exits(2)
        .says("NumPy header");
}

#[test]
fn no_damage_to_a_file_makes_the_reader_panic() {
    let sandbox = Sandbox::new();
    for name in ["fortran_big_endian.npy", "bad_structured.npy", "compressed_one.npz"] {
        let intact = std::fs::read(fixture(name)).unwrap();
        for at in 0..intact.len().min(310) {
            assert!(
                array::read(&sandbox.write(name, &intact[..at]).path(name), ReadOptions::default()).is_err()
            );
            for byte in [b'0', b'(', 0xff] {
                let damaged = [&intact[..at], &[byte], &intact[at + 1..]].concat();
                let _ = array::read(&sandbox.write(name, damaged).path(name), ReadOptions::default());
            }
        }
    }
}

#[test]
fn every_rounding_vector_gives_its_bits() {
    let sandbox = Sandbox::new();
    let by_dtype = data("rounding-vectors.json")
        .into_iter()
        .into_group_map_by(|vector| vector["dtype"].as_str().unwrap().to_owned());
    for (dtype, vectors) in &by_dtype {
        let wide: Vec<u64> = vectors.iter().map(|vector| hex(&vector["f64_bits"])).collect();
        let case = format!(
            "[buffers.x]\ndtype = 'f64'\nshape = [{0}]\ninit = {{ file = '{dtype}.bin' }}\n\
             [buffers.y]\ndtype = '{dtype}'\nshape = [{0}]\ngolden = 'x'\n[exec]\ncommand = ['true']\n",
            wide.len()
        );
        sandbox
            .write(&format!("cases/{dtype}.bin"), bytemuck::cast_slice(&wide))
            .write(&format!("cases/{dtype}.toml"), case);
    }
    sandbox.run("gen").exits(0);
    for (name, vectors) in &by_dtype {
        let dtype: Dtype = name.parse().unwrap();
        let is_nan = |bits: u64| {
            dtype.minifloat().map_or(f32::from_bits(bits as u32).is_nan(), |f| f.decode(bits as u16).is_nan())
        };
        let rounded = sandbox.read(&format!("golden/{name}/default/y.golden.bin"));
        for (bytes, vector) in rounded.chunks(dtype.unpacked_size()).zip_eq(vectors) {
            let (bits, wanted) =
                (bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)), hex(&vector["bits"]));
            assert!(bits == wanted || is_nan(bits) && is_nan(wanted), "{bits:#x} for {vector}");
        }
    }
}
