//! What NumPy cannot be asked: how results enter buffers, and what formulas see of each other.

use super::{generated, golden, project};

#[test]
fn a_result_is_rounded_once() {
    let sandbox = generated(
        "",
        &[
            ("f16", "[2]", "[1 + 2**-11 + 2**-40, 1 + 2**-11]"),
            ("bf16", "[1]", "1 + 2**-8 + 2**-40"),
            ("f32", "[1]", "int64(2**60 + 2**36 + 1)"),
            ("f16", "[1]", "float32(1 + 2**-11 + 2**-40)"),
            ("f4e2m1", "[3]", "[0.75, -6, 2.4]"),
        ],
    );
    assert_eq!(golden::<u16>(&sandbox, 0), [0x3c01, 0x3c00]);
    assert_eq!(golden::<u16>(&sandbox, 1), [0x3f81]);
    assert_eq!(golden::<f32>(&sandbox, 2), [((1u64 << 60) + (1 << 37)) as f32]);
    assert_eq!(golden::<u16>(&sandbox, 3), [0x3c00]);
    assert_eq!(golden::<u8>(&sandbox, 4), [0xf2, 0x04]);
}

#[test]
fn integer_buffers_take_every_value_that_they_hold() {
    let sandbox = generated(
        "",
        &[
            ("u64", "[2]", "[1, 2**64 - 1]"),
            ("i64", "[2]", "array([-2.0**63, 3])"),
            ("i4", "[3]", "[-8, 7, -1]"),
            ("u8", "[2]", "array([-1, 256.5]).astype(uint8)"),
            ("bool", "[2]", "[0, 1.0]"),
        ],
    );
    assert_eq!(golden::<u64>(&sandbox, 0), [1, u64::MAX]);
    assert_eq!(golden::<i64>(&sandbox, 1), [i64::MIN, 3]);
    assert_eq!(golden::<u8>(&sandbox, 2), [0x78, 0x0f]);
    assert_eq!(golden::<u8>(&sandbox, 3), [255, 0]);
    assert_eq!(golden::<u8>(&sandbox, 4), [0, 1]);
}

#[test]
fn every_computed_nan_has_the_same_bits() {
    let formula = "t = full(1, inf); concatenate([t - t, sqrt(-t), [inf - inf],
        [t @ [0]], [sum([inf, -inf])], cumsum([inf, -inf])[1:]])";
    assert_eq!(golden::<u32>(&generated("", &[("f32", "[6]", formula)]), 0), [0x7fc0_0000; 6]);
}

#[test]
fn what_a_formula_writes_stays_its_own() {
    let top = "setup = 'a = arange(600); b = a[::2]; n = a.size // 300'
        [buffers.x]
        dtype = 'i32'
        shape = ['n']
        init = '[5, 6]'";
    let writes = "x[0] = 1; b[1] = 9; x + a[1:3]";
    let sandbox =
        generated(top, &[("i32", "[2]", writes), ("i32", "[2]", "x + a[1:3]"), ("i32", "[2]", writes)]);
    assert_eq!([0, 1, 2].map(|index| golden::<i32>(&sandbox, index)), [[2, 15], [6, 8], [2, 15]]);
    assert_eq!(sandbox.values::<i32>("golden/case/default/x.bin"), [5, 6]);
}

#[test]
fn parameters_hide_bare_functions_and_name_dtypes() {
    let top = "params = { max = 3, dt = 'f16' }";
    let formula = "np.max([max, 1]) + (float64(0.1).astype(dt) if dt == 'f16' else 0)";
    assert_eq!(golden::<f64>(&generated(top, &[("f64", "[]", formula)]), 0), [3.099_975_585_937_5]);
}

#[test]
fn sizes_in_dtype_strings_count_bits() {
    let formula = "[int64(300).astype(name).item() for name in ('i4', 'u4', 'i8', 'u8')]";
    assert_eq!(golden::<i32>(&generated("", &[("i32", "[4]", formula)]), 0), [-4, 12, 44, 44]);
}

#[test]
fn a_closing_if_gives_the_value_of_its_branch() {
    let formula = "t = 2\nif t < 2:\n  5\nelif t < 3:\n  6\nelse:\n  7";
    assert_eq!(golden::<i32>(&generated("", &[("i32", "[]", formula)]), 0), [6]);
}

#[test]
fn pasted_python_works_indented_and_with_either_line_end() {
    let formula = "
        # The sums of squares.
        import numpy as np

        t = np.zeros(3)
        for i in range(3):
            t[i:] += (i +
      1) ** 2
        t
        ";
    let sandbox = generated("", &[("i32", "[3]", formula)]);
    assert_eq!(golden::<i32>(&sandbox, 0), [1, 5, 14]);
    let respelt = sandbox
        .text("cases/case.toml")
        .replace("\n        ", "\n")
        .replace(" += ", "+=")
        .replace("The sums", "Sums");
    sandbox.write("cases/case.toml", respelt.replace('\n', "\r\n"));
    sandbox.run("gen --locked --force").exits(0);
}

#[test]
fn long_chains_and_loops_neither_overflow_nor_pile_up_work() {
    let chain = format!("arange(600){}", " + 1".repeat(3000));
    let nested = format!("{}arange(600){}", "abs(".repeat(90), ")".repeat(90));
    let doubling = "t = arange(600)\nfor i in range(2000):\n    t = (t + t) // 2\nt";
    let list = format!("{:?}", Vec::from_iter(-20_000..0));
    let shape = "[600]";
    let sandbox = generated(
        "",
        &[
            ("i32", shape, &chain),
            ("i32", shape, &nested),
            ("i32", shape, doubling),
            ("i32", "[20000]", &list),
        ],
    );
    assert_eq!([0, 1, 2, 3].map(|index| golden::<i32>(&sandbox, index)[599]), [3599, 599, 599, -19_401]);
}

#[test]
fn a_list_grows_without_being_copied() {
    // Copying it on each turn would take many minutes.
    let formula = "t = []\nfor i in range(300000):\n    t += [i]\nt";
    assert_eq!(golden::<i32>(&generated("", &[("i32", "[300000]", formula)]), 0), Vec::from_iter(0..300_000));
}

#[test]
fn bytes_do_not_depend_on_the_thread_count() {
    let top = "setup = 'x = normal(0, 1, (300, 500))'";
    let sandbox = project(
        top,
        &[
            ("f64", "[300, 500]", "softmax(x) * x.sum() + x.var(0) + cumsum(x, 1) + uniform()"),
            ("f64", "[300, 40]", "x @ x[:40].T"),
            ("f64", "[7]", "bincount(integers(0, 7, x.size), x.ravel()) + bincount(integers(0, 7, x.size))"),
        ],
    );
    let files = ["1", "5"].map(|threads| {
        crate::support::Run::of(sandbox.command("gen --force").env("RAYON_NUM_THREADS", threads)).exits(0);
        [0, 1, 2].map(|index| golden::<u64>(&sandbox, index))
    });
    assert!(files[0] == files[1]);
}
