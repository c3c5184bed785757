//! No call panics, however little sense its arguments make.

use std::panic;

use goldbin::array::Dtype;
use goldbin::formula::{Params, Scope, Stream};
use goldbin_generators::random;
use itertools::Itertools;

use super::{function_paths, parse};

/// The first few are plausible, and are drawn more often so that calls get past their first checks.
const ARGUMENTS: &str = "m; v; 1; 0; -1; 2; t; (1, 2); None; True; 0.5; nan; inf; 1j; 2**62; -2**63; 2**64 - 1; \
    2**126; -2**126 * 2; (); []; [[]]; [0, 0]; [2**62, 2**62]; (-1, 2**63 - 1); 'ij'; '...->...'; ''; int8; bool; \
    complex64; int4; bfloat16; zeros(0); zeros((0, 3), int32); zeros((3, 0)); zeros((1, 0, 2, 2)); m[::-1].T; \
    m * 1j; m > 2; uint8(v); uint64(-v); int64(2**62) * v; float32(2); m[1, 1, ...]; range(3); range(0); \
    range(2**64, -2**64, -2**64); broadcast_to(1, (2, 2)); ones([1] * 32); ...; np; sum; \
    2**4095; -3**99; row for row in m; i for i in []";

#[test]
fn no_call_panics() {
    let mut scope = Scope::new(&Params::new());
    let arrays = "m = arange(6.0).reshape(2, 3); v = arange(4); t = ones((1, 1, 2, 2), int8)";
    scope.run_setup(&parse(arrays).unwrap(), 0).unwrap();
    let (pool, mut counter) = (ARGUMENTS.split("; ").collect_vec(), 0..);
    let mut below =
        |bound: usize| random::Stream(1).up_to(counter.next().unwrap(), bound as u64 - 1) as usize;
    let operators =
        ["[", " @ ", " ** ", " // ", " % ", " << ", " * ", " in ", " < ", " / "].map(String::from);
    let mut panicked = Vec::new();
    for path in function_paths().iter().chain(&operators).flat_map(|path| [path; 150]) {
        let (count, mut arguments) = (1 + below(3) + below(2) * below(3), Vec::new());
        for _ in 0..=count {
            let choices = [8, pool.len()][below(2)];
            arguments.push(format!("({})", pool[below(choices)]));
        }
        let (first, others) = (&arguments[0], arguments[1..].join(", "));
        let text = match path.split_once('.') {
            Some(("ndarray" | "str" | "int", method)) => format!("{first}.{method}({others})"),
            _ if path == "[" => format!("r = {first}[{others}]; {first}[{others}] = r; r"),
            _ if operators.contains(path) => format!("{first}{path}{}", arguments[1]),
            _ => format!("{path}({others})"),
        };
        let evaluate = || scope.contents(&parse(&text)?, Dtype::I32, &[4], Stream { seed: 0, name: "y" });
        if panic::catch_unwind(panic::AssertUnwindSafe(|| drop(evaluate()))).is_err() {
            panicked.push(text);
        }
    }
    assert!(panicked.is_empty(), "{panicked:#?}");
}
