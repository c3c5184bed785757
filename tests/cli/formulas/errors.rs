//! Formulas that must be refused, each with its cause and its place.

use super::project;

/// Each formula is the golden of an `i32[3]` buffer, and starts at line 5, column 13.
#[track_caller]
fn refused(formulas: &[(&str, &[&str])]) {
    for (formula, texts) in formulas {
        let run = project("", &[("i32", "[3]", formula)]).run("gen");
        texts.iter().fold(run.exits(2), |run, text| run.says(text));
    }
}

#[test]
fn errors_point_at_their_spot() {
    refused(&[
        ("1 + arnge(3)", &["case.toml:5:17", "did you mean `arange`?"]),
        ("np.cumsun(1)", &["case.toml:5:16", "did you mean `cumsum`?"]),
        ("ones(3).summ()", &["case.toml:5:21", "did you mean `sum`?"]),
        ("sum(1, axes=0)", &["case.toml:5:20", "did you mean `axis`?"]),
        ("1 + * 2", &["case.toml:5:17"]),
        ("1 2", &["case.toml:5:15", "not Python syntax"]),
        ("\n  t = 'é'\n  t = 1 + (ones(2) + ones(3))\n  t", &["case.toml:7:12", "[2] and [3]"]),
        ("\r\nt = 1\r\nt + arange(3)[7]", &["case.toml:7:5", "index 7"]),
        ("1 +\\u0020nothing", &["case.toml:5:10", "`nothing`"]),
    ]);
}

#[test]
fn what_is_not_supported_points_to_generator() {
    let formulas = [
        "np.fft.fft(1)",
        "sum(1, where=2)",
        "import os\n1",
        "def f(): pass\n1",
        "lambda: 1",
        "open('x')",
        "f'{1}'",
    ];
    refused(&formulas.map(|formula| (formula, &["`generator`", "case.toml:5:"][..])));
}

#[test]
fn common_slips_are_explained() {
    refused(&[
        ("np.random.seed(1); 1", &["set `seed`"]),
        ("ones(3).astype({dt})", &["without braces"]),
        ("max(arange(3), 0)", &["maximum(a, b)"]),
        ("sum([arange(3), arange(3)])", &["axis=0", "np.sum(["]),
        ("np.sum(arange(3) for i in range(2))", &["cannot take a generator"]),
        ("ones(3).astype('f4')", &["write `float32`"]),
        ("ones(3, 'f8')", &["write `float64`"]),
        ("ones(3).view('i2')", &["write `int16`"]),
        ("ones(3, '>u4')", &["write `uint32`", "little-endian"]),
        ("ones(3, '<i4')", &["write `int32`"]),
        ("math.sqrt(ones(3))", &["leave `math.` out"]),
        ("zeros(6 / 2)", &["`//`"]),
        ("t = 1", &["must end with an expression"]),
        ("", &["must end with an expression"]),
        ("ones((3, 1))", &["[3, 1]", "[3]", "reshape"]),
        ("ones(1)", &["[1]", "[3]", "broadcast_to"]),
    ]);
    project("where = 'uniform() < 2'", &[("i32", "[3]", "1")]).run("gen").exits(2).says("random functions");
}

#[test]
fn a_value_that_is_never_used_is_refused() {
    let unused = |formula, place| refused(&[(formula, &["never used", "parentheses", "`&`", place])]);
    unused("\narange(3) * 2\n+ 1", "case.toml:6:1");
    unused("t = arange(3)\nt[0] == 1\nt", "case.toml:6:1");
    unused("t = arange(3)\nnp.sort(t)\nt", "case.toml:6:1");
    unused("t = arange(3)\nt.fill\nt", "case.toml:6:1");
    unused("t = arange(3)\nfor i in t:\n  t.clip(0, i)\nt", "case.toml:7:3");
    unused("t = arange(3)\nwhile t[0]:\n  t - 1\nt", "case.toml:7:3");
    unused("t = arange(3)\nif t[1]:\n  t * 2\nt", "case.toml:7:3");
    let verify = "[buffers.x]\ndtype = 'i32'\nshape = [3]\nverify = \"\"\"\nactual.x > 0\nactual.x < 9\"\"\"";
    for (top, place) in [(verify, "case.toml:5:1"), ("setup = \"\"\"n = 2\n+ 1\"\"\"", "case.toml:2:1")] {
        project(top, &[("i32", "[3]", "1")]).run("gen").exits(2).says("never used").says(place);
    }
}

#[test]
fn values_that_an_integer_buffer_cannot_hold_are_refused() {
    refused(&[
        ("[1, 2, 2**31]", &["2147483648 at element 2", ".astype(int32)"]),
        ("array([0, -2**31 - 1, 0])", &["-2147483649 at element 1"]),
        ("uint64([0, 0, 2**64 - 1])", &["18446744073709551615"]),
        ("arange(3) / 2", &["0.5 at element 1"]),
        ("nan", &["NaN"]),
        ("2**100", &["does not fit"]),
        ("[1, 2, 2**200]", &["201 bits does not fit"]),
        ("1j", &["complex"]),
    ]);
    for (dtype, formula) in [("u64", "-1"), ("i64", "2**63"), ("i64", "2.0**63"), ("bool", "2"), ("i4", "8")]
    {
        project("", &[(dtype, "[3]", formula)]).run("gen").exits(2).says("does not fit");
    }
}

#[test]
fn what_is_past_a_limit_is_refused_before_it_is_done() {
    let deep = [
        format!("{}1{}", "(".repeat(50_000), ")".repeat(50_000)),
        format!("{}1", "-".repeat(3000)),
        "9".repeat(50_000),
        format!("1{}", " + 1".repeat(50_000)),
        format!("2{}", " ** 1".repeat(3000)),
        format!("ones(3){}", ".T".repeat(50_000)),
        format!("ones(3){}", "[:]".repeat(50_000)),
        format!("{}1", "1 if 0 else ".repeat(1000)),
        format!("[1 {}]", "for i in [1] ".repeat(500)),
    ];
    let large = [
        "zeros((10**6, 10**6))",
        "arange(10**15)",
        "sort(arange(2**34))",
        "ones((10**6, 1)) * ones(10**6)",
        "ones((10**5, 10**5)) @ ones((10**5, 10**5))",
        "tile(ones(9), 10**10)",
        "repeat(ones(2), [10**11, 1])",
        "pad(ones(2), 10**12)",
        "bincount([10**12])",
        "permutation(10**10)",
        "hash_table([1], [1], 2**40)",
        "zeros([1] * 33)",
        "3**10**10",
        "1 << 2**200",
        "t = 3\nwhile True: t *= t\n1",
        "[0] * 10**10",
        "t = [0]\nfor i in range(99): t = [t, t]\n1",
        "t = 0\nfor i in range(999): t = [t]\n1",
        "t = []\nu = [0] * 10**6\nfor i in range(99): t += [u]\n1",
        "for i in range(10**10): pass\n1",
        "for i in range(10**5):\n  for j in range(10**5): pass\n1",
        "while True: pass\n1",
    ];
    deep.iter()
        .map(String::as_str)
        .chain(large)
        .for_each(|formula| refused(&[(formula, &["past the limit"])]));
}
