//! The words that wgpu needs past a buffer's end are invisible to a right kernel, and catch a wrong one.

use super::{expect, kernel, project};

const LENGTHS: &str = "[params]\nn = [0, 1, 2, 3]\n[buffers.x]\ndtype = 'f16'\nshape = ['n']\ninit = 1\n\
                       [buffers.y]\ndtype = 'u32'\nshape = [1]\ngolden = '11 * n + 1'";

#[test]
fn array_length_counts_no_padding() {
    let preamble = "enable f16; fn inner() -> u32 { return arrayLength(&x); } fn outer() -> u32 { return 10 * inner(); }";
    let variables = ["<storage> x: array<f16>", "<storage, read_write> y: u32"];
    let kernel = kernel(preamble, &variables, "y = arrayLength(&x) + outer() + 1;");
    expect(&project(LENGTHS, "threads = 1", &kernel), "", &["pass"; 4]);
}

#[test]
fn a_write_into_padding_is_out_of_bounds() {
    let case = "[params]\nn = 3\n[buffers.y]\ndtype = 'f16'\nshape = ['n']\ngolden = 'arange(n)'";
    let kernel = kernel("enable f16;", &["<storage, read_write> y: array<f16>"], "y[i] = f16(i);");
    expect(&project(case, "threads = 3", &kernel), "", &["pass"]);
    expect(&project(case, "threads = 4", &kernel), "", &["out_of_bounds"])
        .says("element 3 of `y`, which has 3");
}

#[test]
fn a_write_into_an_empty_buffer_is_out_of_bounds() {
    let case = "[buffers.none]\ndtype = 'u32'\nshape = [0]\ngolden = 0\n[buffers.y]\ndtype = 'u32'\nshape = [1]\ngolden = 7";
    let variables = ["<storage, read_write> none: array<u32>", "<storage, read_write> y: u32"];
    let guarded = kernel("", &variables, "y = 7; if i < arrayLength(&none) { none[i] = 1; }");
    expect(&project(case, "threads = 1", &guarded), "", &["pass"]);
    expect(&project(case, "threads = 1", &guarded.replace("i < ", "i <= ")), "", &["out_of_bounds"]);
}

#[test]
fn a_packed_kernel_may_write_all_of_its_last_word() {
    let case = "[buffers.y]\ndtype = 'u8'\nshape = [5]\ngolden = [1, 2, 3, 4, 1]";
    let kernel =
        kernel("", &["<storage, read_write> y: array<u32>"], "if i < arrayLength(&y) { y[i] = 0x04030201; }");
    expect(&project(case, "threads = 8", &kernel), "", &["pass"]);
}
