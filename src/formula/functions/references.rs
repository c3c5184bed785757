//! References for common kernels, which NumPy lacks.

use bytemuck::Pod;
use goldbin_generators::block::block_store;
use goldbin_generators::convolution::Convolution;
use goldbin_generators::hash_table::HashTable;
use ndarray::{Array1, ArrayView, ArrayViewMut, Dimension, IntoDimension};

use super::elementwise::float;
use super::reducing::{mean, reduced};
use super::{Args, array, table, value};
use crate::array::Dtype;
use crate::diagnostic::Diagnostic;
use crate::formula::engine::{Array, Memory, Node, View, broadcast_shapes, kernels as k};
use crate::formula::error::{Result, fail};
use crate::formula::numpy::Binary::*;
use crate::formula::numpy::{Unary, assignable, float_dtype, matmul, promote, select, sums_fit_floats};
use crate::formula::syntax::tree::Operator::Elementwise;
use crate::formula::value::Value;
use crate::formula::{eval, limits};

table! { FUNCTIONS:
    value("ceil_div(a, b)", "`a / b` rounded up, without leaving the integers.", |args| {
        let apply = |operation, a: &Value, b: &Value| eval::binary(Elementwise(operation), a, b);
        let (a, b) = (args.value("a"), args.value("b"));
        let rest = apply(Remainder, a, b)?;
        let carry = if rest.is_weak() { Value::Bool(rest.truth()?) } else { rest.array()?.cast(Dtype::Bool)?.into() };
        apply(Add, &apply(FloorDivide, a, b)?, &carry)
    }),
    float("erf(x)", "The error function.", k::ERF),
    float("sigmoid(x)", "`1 / (1 + exp(-x))`.", k::SIGMOID),
    array("gelu(x, approximate='none')", "GELU, exact or with `approximate='tanh'`.", |args| {
        let is_exact = args.choice("approximate", &["none", "tanh"])? == "none";
        Unary::Float(if is_exact { k::GELU } else { k::GELU_TANH }).apply(&args.array("x")?)
    }),
    array("softmax(x, axis=-1)", "`exp(x)` divided by its sum along the axes.", |args| {
        let x = args.real_array("x")?;
        let axes = if args.given("axis").is_some() { args.axes(x.rank())? } else { vec![args.axis("axis", -1, x.rank())?] };
        softmax(&x.cast(Dtype::F64)?, &axes)?.cast(result_dtype(&[&x]))
    }),
    array("layer_norm(x, weight=None, bias=None, eps=1e-5)", "`(x - mean) / sqrt(var + eps) * weight + bias` over the last axis.", layer_norm),
    array("attention(q, k, v, scale=None, causal=False)", "`softmax(q @ k.mT * scale) @ v`; `scale` defaults to `1 / sqrt(q.shape[-1])`. With `causal`, query `i` sees keys 0 to `i`.", attention),
    array("conv2d(x, w, bias=None, stride=1, padding=0, dilation=1, groups=1)", "Convolution as in PyTorch: `x` is `[N, C, H, W]` and `w` is `[K, C / groups, R, S]`. Integers give `int64`.", conv2d),
    array("hash32(x)", "The hash of the low 32 bits, as `uint32`: xor with `>> 16`, times 0x7FEB352D, xor with `>> 15`, times 0x846CA68B, xor with `>> 16`.", |args| {
        match args.array("x")? {
            x if x.dtype.is_integer() => Array::map(k::HASH32, Dtype::U32, &[&x]),
            _ => Err(args.value("x").expected("integers")),
        }
    }),
    value("hash_table(keys, values, cap)", "`(slot_keys, slot_values)` as `int32`, inserted in order by linear probing from `hash32(key) & (cap - 1)`. An empty slot has the key `-2**31` and the value 0; a repeated key replaces its value.", hash_table),
    array("hash_find(slot_keys, slot_values, queries, max_probe)", "Each query's value, or -1 at an empty slot or after `max_probe` slots.", hash_find),
    array("block_store(surfaces, block, x, y, width)", "New surfaces `[..., h, pitch]` with the block `[..., bh, bw]` stored at column `x` and row `y`. Elements outside `width` by `h` are dropped.", store_block),
}

/// References work in `f64` and round once, to the float dtype of their operands.
fn result_dtype(operands: &[&Array]) -> Dtype {
    match operands.iter().fold(Dtype::Bool, |dtype, operand| promote(dtype, operand.dtype)) {
        dtype if dtype == float_dtype(dtype) => dtype,
        _ => Dtype::F64,
    }
}

fn nd<T: Pod, D: Dimension>(memory: &Memory, shape: impl IntoDimension<Dim = D>) -> ArrayView<'_, T, D> {
    ArrayView::from_shape(shape.into_dimension(), memory.values())
        .expect("the memory was made for this shape")
}

fn nd_mut<T: Pod, D: Dimension>(
    memory: &mut Memory,
    shape: impl IntoDimension<Dim = D>,
) -> ArrayViewMut<'_, T, D> {
    ArrayViewMut::from_shape(shape.into_dimension(), memory.values_mut())
        .expect("the memory was made for this shape")
}

fn softmax(x: &Array, axes: &[usize]) -> Result<Array> {
    if x.count() == 0 {
        return x.copy();
    }
    let powers = Unary::Float(k::EXP).apply(&x.with(Subtract, &reduced(x, Maximum, axes)?)?)?;
    powers.with(Divide, &reduced(&powers, Add, axes)?)
}

fn layer_norm(args: &Args) -> Result<Array> {
    let x = args.real_array("x")?;
    let (wide, last) = (x.cast(Dtype::F64)?, [Value::Int(-1).axis(x.rank())?]);
    let centred = wide.with(Subtract, &mean(&wide, &last, None)?)?;
    let variance = mean(&centred.with(Multiply, &centred)?, &last, None)?;
    let spread = variance.with(Add, &Array::float(args.or("eps", 1e-5, Value::float)?))?;
    let (mut result, mut dtype) =
        (centred.with(Divide, &Unary::Float(k::SQRT).apply(&spread)?)?, result_dtype(&[&x]));
    for (name, operation) in [("weight", Multiply), ("bias", Add)] {
        if let Some(operand) = args.get(name) {
            result = result.with(operation, &args.real_array(name)?)?;
            dtype = if operand.is_weak() { dtype } else { promote(dtype, operand.array()?.dtype) };
        }
    }
    result.cast(dtype)
}

fn attention(args: &Args) -> Result<Array> {
    /// The scores that are in memory at once.
    const SCORES: usize = 1 << 21;
    let (q, keys, v) = (args.real_array("q")?, args.real_array("k")?, args.real_array("v")?);
    let (
        &[ref q_batch @ .., queries, depth],
        &[ref k_batch @ .., len, k_depth],
        &[ref v_batch @ .., v_len, width],
    ) = (q.shape(), keys.shape(), v.shape())
    else {
        fail!("q, k and v need at least two dimensions each");
    };
    if (depth, len) != (k_depth, v_len) {
        fail!(
            "q {:?}, k {:?} and v {:?} must be [..., L, D], [..., S, D] and [..., S, E]",
            q.shape(),
            keys.shape(),
            v.shape()
        );
    }
    let scale = Array::float(args.or("scale", 1.0 / (depth as f64).sqrt(), Value::float)?);
    let (batches, is_causal) = (broadcast_shapes([q_batch, k_batch, v_batch])?, args.flag("causal", false)?);
    limits::check_products(batches.iter().product::<usize>().saturating_mul(queries), len * (depth + width))?;
    let out = Array::zeros(Dtype::F64, &[&batches[..], &[queries, width]].concat())?;
    let (wide_q, wide_k, wide_v) = (q.cast(Dtype::F64)?, keys.cast(Dtype::F64)?, v.cast(Dtype::F64)?);
    for batch in 0..batches.iter().product() {
        let matrix = |array: &Array| -> Result<Array> {
            let at = array.rank() - 2;
            let offset = View::from_axes(array.view.axes().take(at), array.view.offset)
                .broadcast(&batches)?
                .offset_of(batch);
            Ok(array.viewed(View::from_axes(array.view.axes().skip(at), offset)))
        };
        let step = (SCORES / len.max(1)).max(1);
        for first in (0..queries).step_by(step) {
            let rows = step.min(queries - first);
            let mut scores =
                matmul(&matrix(&wide_q)?.narrow(0, first, rows), &matrix(&wide_k)?.permute([1, 0]))?
                    .with(Multiply, &scale)?;
            if is_causal {
                let ahead = Array::offsets(&View::from_axes([(rows, -1), (len, 1)], -(first as isize)))?;
                scores =
                    select(&ahead.with(Greater, &Array::int(0))?, &Array::float(f64::NEG_INFINITY), &scores)?;
            }
            matrix(&out)?
                .narrow(0, first, rows)
                .assign(&matmul(&softmax(&scores, &[1])?, &matrix(&wide_v)?)?)?;
        }
    }
    out.cast(result_dtype(&[&q, &keys, &v]))
}

fn conv2d(args: &Args) -> Result<Array> {
    let (x, w) = (args.real_array("x")?, args.real_array("w")?);
    let (Ok(input), Ok(filters)) = (<[usize; 4]>::try_from(x.shape()), <[usize; 4]>::try_from(w.shape()))
    else {
        fail!("x {:?} and w {:?} must be [N, C, H, W] and [K, C / groups, R, S]", x.shape(), w.shape());
    };
    let pair = |name: &str, least: usize| match args.or(name, vec![least], Value::shape)?[..] {
        [rows, columns] | [rows @ columns] if rows.min(columns) >= least => Ok([rows, columns]),
        _ => Err(args.value(name).expected(&format!("one or two integers of at least {least} as `{name}`"))),
    };
    let convolution = Convolution {
        stride: pair("stride", 1)?,
        padding: pair("padding", 0)?,
        dilation: pair("dilation", 1)?,
        groups: args.or("groups", 1, Value::size)?.max(1),
    };
    let shape = convolution.output_shape(input, filters).map_err(Diagnostic::new)?;
    let (count, depth) = (limits::check_shape(&shape)?, filters[1..].iter().product());
    limits::check_products(count, depth)?;
    limits::check_bytes(shape[3].saturating_mul(depth).saturating_mul(8))?;
    let is_integer = promote(x.dtype, w.dtype) != result_dtype(&[&x, &w]);
    if is_integer && !sums_fit_floats(&x, &w, depth)? {
        fail!("`conv2d` is exact for integers only while no sum can pass 2**53");
    }
    let mut sums = Memory::zeroed(count * 8)?;
    let (images, weights) = (x.cast(Dtype::F64)?.words()?, w.cast(Dtype::F64)?.words()?);
    convolution.apply(nd(&images, input), nd(&weights, filters), nd_mut(&mut sums, shape));
    let sums = Array::from_sums(&shape, sums).cast(if is_integer { Dtype::I64 } else { Dtype::F64 })?;
    let result = match args.optional("bias", Value::array)? {
        Some(bias) => sums.with(Add, &bias.broadcast(&[shape[1]])?.reshape(&[shape[1], 1, 1])?)?,
        None => sums,
    };
    if is_integer { Ok(result) } else { result.cast(result_dtype(&[&x, &w])) }
}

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
        nd_mut(&mut words, [count, height, pitch]),
        nd(&blocks, [count, rows, columns]),
        x,
        y,
        width,
    );
    Array::from_words(surfaces.dtype, surfaces.shape(), words)
}
