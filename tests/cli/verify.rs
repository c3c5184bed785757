//! `verify` formulas with masks, and those that check nothing.

use crate::support::{Sandbox, kinds};

const CASE: &str = "cases/double.toml";

/// The kinds of finding for a kernel that is right in the first ten of 100 elements only.
fn findings(keys: &str) -> Vec<String> {
    let sandbox = Sandbox::with_example();
    sandbox.edit(CASE, "[1, 100]", "100").edit(CASE, "golden = \"2 * x\"", keys);
    sandbox.edit("cases/double.wgsl", "* 2.0", "* select(2.0, 3.0, id.x >= 10)");
    kinds(&sandbox.check("").1[0]).into_iter().map(str::to_owned).collect()
}

#[test]
fn an_empty_result_is_weak_unless_allowed() {
    let empty = "verify = 'actual.y[actual.y < 0] == 7'";
    assert_eq!(findings(empty), ["weak"]);
    assert_eq!(findings(&format!("{empty}\nallow_weak = true")), [""; 0]);
}

#[test]
fn a_mask_applies_to_a_result_of_the_buffers_shape() {
    let masked = |count| findings(&format!("verify = 'actual.y == 2 * x'\nmask = 'arange(n) < {count}'"));
    assert_eq!(masked(10), [""; 0]);
    assert_eq!(masked(11), ["mismatch"]);
    assert_eq!(masked(0), ["weak"]);
}

#[test]
fn a_mask_never_loosens_another_shape_and_is_refused_where_it_has_no_effect() {
    let keys = "verify = 'all(actual.y == 2 * x)'\nmask = 'arange(n) < 10'";
    assert_eq!(findings(keys), ["mismatch"]);
    assert_eq!(findings(&format!("init = 0\n{keys}")), ["bad_case"]);
}
