//! The layers of neural networks.

use goldbin_generators::convolution::Convolution;

use super::Args;
use super::reducing::{mean, reduced};
use crate::array::Dtype;
use crate::diagnostic::Diagnostic;
use crate::formula::engine::{Array, Memory, View, broadcast_shapes, kernels as k};
use crate::formula::error::{Result, fail};
use crate::formula::limits;
use crate::formula::numpy::Binary::*;
use crate::formula::numpy::{Unary, float_dtype, matmul, promote, select, sums_fit_floats};
use crate::formula::value::Value;

/// References work in `f64` and round once, to the float dtype of their operands.
fn result_dtype(operands: &[&Array]) -> Dtype {
    match operands.iter().fold(Dtype::Bool, |dtype, operand| promote(dtype, operand.dtype)) {
        dtype if dtype == float_dtype(dtype) => dtype,
        _ => Dtype::F64,
    }
}

pub(super) fn softmax(args: &Args) -> Result<Array> {
    let x = args.real_array("x")?;
    let axes = if args.given("axis").is_some() {
        args.axes(x.rank())?
    } else {
        vec![args.axis("axis", -1, x.rank())?]
    };
    softmax_over(&x.cast(Dtype::F64)?, &axes)?.cast(result_dtype(&[&x]))
}

fn softmax_over(x: &Array, axes: &[usize]) -> Result<Array> {
    if x.count() == 0 {
        return x.copy();
    }
    let powers = Unary::Float(k::EXP).apply(&x.with(Subtract, &reduced(x, Maximum, axes)?)?)?;
    powers.with(Divide, &reduced(&powers, Add, axes)?)
}

pub(super) fn layer_norm(args: &Args) -> Result<Array> {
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

pub(super) fn attention(args: &Args) -> Result<Array> {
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
                .assign(&matmul(&softmax_over(&scores, &[1])?, &matrix(&wide_v)?)?)?;
        }
    }
    out.cast(result_dtype(&[&q, &keys, &v]))
}

pub(super) fn conv2d(args: &Args) -> Result<Array> {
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
    convolution.apply(images.shaped(input), weights.shaped(filters), sums.shaped_mut(shape));
    let sums = Array::from_sums(&shape, sums).cast(if is_integer { Dtype::I64 } else { Dtype::F64 })?;
    let result = match args.optional("bias", Value::array)? {
        Some(bias) => sums.with(Add, &bias.broadcast(&[shape[1]])?.reshape(&[shape[1], 1, 1])?)?,
        None => sums,
    };
    if is_integer { Ok(result) } else { result.cast(result_dtype(&[&x, &w])) }
}
