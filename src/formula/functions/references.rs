//! References for common kernels, which NumPy lacks.

use goldbin_generators::block::block_store;
use goldbin_generators::hash_table::HashTable;
use ndarray::Array1;

use super::elementwise::float;
use super::layers::{attention, conv2d, layer_norm, softmax};
use super::{Args, array, table, value};
use crate::array::Dtype;
use crate::diagnostic::Diagnostic;
use crate::formula::engine::{Array, Memory, Node, kernels as k};
use crate::formula::error::{Result, fail};
use crate::formula::numpy::Binary::*;
use crate::formula::numpy::{Unary, assignable};
use crate::formula::syntax::tree::Operator::Elementwise;
use crate::formula::value::Value;
use crate::formula::{eval, limits};

table!(
    FUNCTIONS,
    [
        value("ceil_div(a, b)", "`a / b` rounded up, without leaving the integers.", |args| {
            let apply = |operation, a: &Value, b: &Value| eval::binary(Elementwise(operation), a, b);
            let (a, b) = (args.value("a"), args.value("b"));
            let rest = apply(Remainder, a, b)?;
            let carry = if rest.is_weak() {
                Value::Bool(rest.truth()?)
            } else {
                rest.array()?.cast(Dtype::Bool)?.into()
            };
            apply(Add, &apply(FloorDivide, a, b)?, &carry)
        }),
        float("erf(x)", "The error function.", k::ERF),
        float("sigmoid(x)", "`1 / (1 + exp(-x))`.", k::SIGMOID),
        array("gelu(x, approximate='none')", "GELU, exact or with `approximate='tanh'`.", |args| {
            let is_exact = args.choice("approximate", &["none", "tanh"])? == "none";
            Unary::Float(if is_exact { k::GELU } else { k::GELU_TANH }).apply(&args.array("x")?)
        }),
        array("softmax(x, axis=-1)", "`exp(x)` divided by its sum along the axes.", softmax),
        array(
            "layer_norm(x, weight=None, bias=None, eps=1e-5)",
            "`(x - mean) / sqrt(var + eps) * weight + bias` over the last axis.",
            layer_norm
        ),
        array(
            "attention(q, k, v, scale=None, causal=False)",
            "`softmax(q @ k.mT * scale) @ v`; `scale` defaults to `1 / sqrt(q.shape[-1])`. With \
             `causal`, query `i` sees keys 0 to `i`.",
            attention
        ),
        array(
            "conv2d(x, w, bias=None, stride=1, padding=0, dilation=1, groups=1)",
            "Convolution as in PyTorch: `x` is `[N, C, H, W]` and `w` is `[K, C / groups, R, S]`. \
             Integers give `int64`.",
            conv2d
        ),
        array(
            "hash32(x)",
            "The hash of the low 32 bits, as `uint32`: xor with `>> 16`, times 0x7FEB352D, xor with `>> \
             15`, times 0x846CA68B, xor with `>> 16`.",
            |args| {
                match args.array("x")? {
                    x if x.dtype.is_integer() => Array::map(k::HASH32, Dtype::U32, &[&x]),
                    _ => Err(args.value("x").expected("integers")),
                }
            }
        ),
        value(
            "hash_table(keys, values, cap)",
            "`(slot_keys, slot_values)` as `int32`, inserted in order by linear probing from \
             `hash32(key) & (cap - 1)`. An empty slot has the key `-2**31` and the value 0; a repeated \
             key replaces its value.",
            hash_table
        ),
        array(
            "hash_find(slot_keys, slot_values, queries, max_probe)",
            "Each query's value, or -1 at an empty slot or after `max_probe` slots.",
            hash_find
        ),
        array(
            "block_store(surfaces, block, x, y, width)",
            "New surfaces `[..., h, pitch]` with the block `[..., bh, bw]` stored at column `x` and row \
             `y`. Elements outside `width` by `h` are dropped.",
            store_block
        ),
    ]
);

fn int32(args: &Args, name: &str) -> Result<Array> {
    let array = args.array(name)?;
    let fits = |(lowest, highest): (i128, i128)| i32::try_from(lowest).and(i32::try_from(highest)).is_ok();
    if array.count() > 0 && !(array.dtype.is_integer() && fits(array.extremes()?)) {
        return Err(args.value(name).expected(&format!("integers that fit int32 as `{name}`")));
    }
    array.cast(Dtype::I32)
}

fn int32_vector(args: &Args, name: &str) -> Result<Array1<i32>> {
    Ok(int32(args, name)?.evaluate(Dtype::I32)?.values().to_vec().into())
}

fn hash_table(args: &Args) -> Result<Value> {
    let (keys, values, capacity) =
        (int32_vector(args, "keys")?, int32_vector(args, "values")?, args.value("cap").size()?);
    limits::check_bytes(capacity.saturating_mul(8))?;
    let (keys, values) =
        HashTable::build(keys.view(), values.view(), capacity).map_err(Diagnostic::new)?.into_slots();
    Value::tuple([keys, values].map(|slots| {
        Array::stored(Dtype::I32, &[capacity], Memory::Shared(slots.into_raw_vec_and_offset().0.into()))
    }))
}

fn hash_find(args: &Args) -> Result<Array> {
    let (keys, values) = (int32_vector(args, "slot_keys")?, int32_vector(args, "slot_values")?);
    let (held, table) = (keys.len() * 8, HashTable::from_slots(keys, values).map_err(Diagnostic::new)?);
    let (queries, max_probe) = (int32(args, "queries")?, args.value("max_probe").size()?);
    let node = Node::new(vec![queries.node(queries.shape())?], held, move |_, out, [queries, ..]| {
        out.iter_mut()
            .zip(queries)
            .for_each(|(found, &query)| *found = table.find(query as i32, max_probe) as u64);
    });
    Array::lazy(Dtype::I32, queries.shape(), node)
}

fn store_block(args: &Args) -> Result<Array> {
    let surfaces = args.real_array("surfaces")?;
    let block = assignable(args.value("block"), surfaces.dtype, surfaces.rank())?;
    let (&[ref batches @ .., height, pitch], &[.., rows, columns]) = (surfaces.shape(), block.shape()) else {
        fail!("the surfaces and the block need at least two dimensions each");
    };
    let (x, y, width) = (args.value("x").index()?, args.value("y").index()?, args.value("width").size()?);
    if width > pitch {
        fail!("the width of {width} is larger than the pitch of {pitch}");
    }
    let (count, blocks) =
        (batches.iter().product(), block.broadcast(&[batches, &[rows, columns]].concat())?.words()?);
    let mut words = surfaces.words()?;
    block_store::<u64>(
        words.shaped_mut([count, height, pitch]),
        blocks.shaped([count, rows, columns]),
        x,
        y,
        width,
    );
    Array::from_words(surfaces.dtype, surfaces.shape(), words)
}
