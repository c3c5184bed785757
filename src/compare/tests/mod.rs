//! Holds the comparator to a plain, exact one on seeded random buffers.

mod oracle;
mod properties;
mod rules;

use bytemuck::Pod;

use super::{Expectation, Mismatch, Verdict};
use crate::array::{Dtype, Layout, Tensor};
use crate::tolerance::{Atol, Rule, Tolerance};

fn vector<T: Pod + Send + Sync>(dtype: Dtype, values: &[T]) -> Tensor {
    let bytes: Vec<u8> = bytemuck::cast_slice(values).to_vec();
    let layout = Layout::new(dtype, vec![bytes.len() / dtype.unpacked_size()]).unwrap();
    Tensor::from_unpacked(layout, bytes.into()).unwrap()
}

fn close(atol: f64, rtol: f64) -> Rule {
    Rule::Close { atol: Atol::Uniform(atol), rtol }
}

fn expect(golden: Tensor, rule: Rule) -> Expectation {
    Expectation::uniform(golden, &Tolerance { rule, flush_denormals: false })
}

fn mismatches(verdict: Verdict) -> Vec<Mismatch> {
    match verdict {
        Verdict::Pass { .. } => Vec::new(),
        Verdict::Fail(mismatches) => mismatches,
    }
}
