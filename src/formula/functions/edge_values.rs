//! `edge_values()`: the values that break kernels, among ordinary ones.

use std::slice;

use goldbin_generators::random;
use itertools::Itertools;

use super::Args;
use super::random::{drawn, shape};
use crate::array::{Class, Dtype};
use crate::formula::engine::{Array, integer_range, normalise_word, part_dtype};
use crate::formula::error::{Result, fail};
use crate::formula::limits;
use crate::formula::numpy::{FloatFormat, join};

pub(super) fn edge_values(args: &Args) -> Result<Array> {
    let (draws, shape) = (args.draws()?, shape(args, &[])?);
    let Some(dtype) = args.dtype()?.or(draws.buffer.map(|(dtype, _)| dtype)) else {
        fail!("outside a buffer, `edge_values` needs its `dtype` and `size`");
    };
    let mix = |dtype| mixed(draws.next(), dtype, &shape);
    if dtype.class() == Class::Complex {
        join(Dtype::C128, &mix(part_dtype(dtype))?, &mix(part_dtype(dtype))?)
    } else {
        mix(dtype)
    }
}

/// The words of a real dtype's edge cases.
fn edges(dtype: Dtype) -> Vec<u64> {
    if dtype.class() != Class::Float {
        let range = integer_range(dtype);
        let (&lowest, &highest) = (range.start(), range.end());
        let values = [0, 1, -1, lowest, lowest + 1, highest, highest - 1, highest / 2, highest / 2 + 1];
        return values
            .into_iter()
            .filter(|value| range.contains(value))
            .map(|value| value as u64)
            .unique()
            .collect();
    }
    let format = FloatFormat::of(dtype);
    let (tiniest, normal) = (format.smallest_subnormal(), format.smallest_normal);
    let magnitudes = [0.0, 1.0, tiniest, normal - tiniest, normal, format.largest].into_iter();
    let signed =
        magnitudes.chain(format.has_infinity.then_some(f64::INFINITY)).flat_map(|value| [value, -value]);
    signed.chain(format.has_nan.then_some(f64::NAN)).map(f64::to_bits).unique().collect()
}

/// Half edge cases and half ordinary values. Floats are `f64`, as those of buffers are.
fn mixed(stream: random::Stream, dtype: Dtype, shape: &[usize]) -> Result<Array> {
    let (edges, count) = (edges(dtype), limits::check_shape(shape)?);
    let reserved = stream.child(0).sample(count as u64, edges.len().min(count));
    let order = stream.child(1).sample(edges.len() as u64, reserved.len());
    let (range, is_float) = (integer_range(dtype), dtype.class() == Class::Float);
    let (lowest, span) = (*range.start() as u64, (range.end() - range.start()) as u64);
    drawn(if is_float { Dtype::F64 } else { dtype }, shape, move |position| {
        let choice = stream.child(2).up_to(position, 2 * edges.len() as u64 - 1) as usize;
        let choice = reserved
            .iter()
            .position(|&place| place == position)
            .map_or(choice, |index| order[index] as usize);
        edges.get(choice).copied().unwrap_or_else(|| {
            if !is_float {
                return lowest.wrapping_add(stream.child(3).up_to(position, span));
            }
            let mut ordinary = 0.0;
            stream.child(3).fill_normal(position, slice::from_mut(&mut ordinary));
            normalise_word(dtype, ordinary.to_bits())
        })
    })
}
