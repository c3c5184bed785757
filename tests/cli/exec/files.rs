//! Only a fresh, complete output counts.

use super::{RIGHT, check, project};
use crate::support::kinds;

#[test]
fn a_missing_short_long_or_borrowed_output_fails() {
    for (script, cause) in [
        ("printf ABCD >y.bin", "the folder holds g.bin, x.bin, y.bin"),
        ("printf ABC >y.out.bin", "too short: it has 3 bytes"),
        ("echo ABCD >y.out.bin", "too long: it has 5 bytes"),
        ("mkfifo y.out.bin", "not a plain file"),
        ("ln -s g.bin y.out.bin", "not a plain file"),
        ("ln g.bin y.out.bin", "not written by the program"),
        ("mv g.bin y.out.bin", "not written by the program"),
    ] {
        let (run, result) = check(script, "goldens = { y = 'g.bin' }");
        run.exits(1).says(cause);
        assert_eq!(kinds(&result), ["bad_output"], "{script}");
    }
}

#[test]
fn an_earlier_run_leaves_nothing_for_the_next() {
    let sandbox = project(RIGHT, "");
    sandbox.check("").0.exits(0);
    sandbox.write("cases/run.sh", "true").check("").0.exits(1).says("is missing");
}

#[test]
fn an_output_cannot_have_the_path_of_a_given_file() {
    for keys in ["goldens = { y = './y.out.bin' }", "outputs = { y = 'x.bin' }"] {
        check("true", keys).0.exits(2);
    }
}

#[test]
fn a_file_that_is_changed_in_place_must_be_written() {
    let sandbox = project("true", "inputs = { y = 'data' }\noutputs = { y = 'data' }");
    sandbox.edit("cases/upper.toml", "golden =", "init = 'x'\ngolden =");
    sandbox.check("").0.exits(1).says("not written by the program");
    sandbox.write("cases/run.sh", "printf ABCD 1<>data").check("").0.exits(0);
}

#[test]
fn goldens_are_there_only_on_request() {
    check(&format!("[ \"$(ls)\" = x.bin ] && {RIGHT}"), "").0.exits(0);
}

#[test]
fn a_changed_input_fails_and_the_stored_files_stay_whole() {
    for damage in ["printf z 1<>x.bin", ": >x.bin", "rm x.bin"] {
        let sandbox = project(&format!("{RIGHT}; printf z 1<>g.bin; {damage}"), "goldens = { y = 'g.bin' }");
        assert_eq!(kinds(&sandbox.check("").1[0]), ["input_changed"], "{damage}");
        assert_eq!(sandbox.read("golden/upper/default/x.bin"), b"abcd");
        assert_eq!(sandbox.read("golden/upper/default/y.golden.bin"), b"ABCD");
    }
}
