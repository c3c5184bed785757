//! `@`: chooses the dtype, broadcasts the batches and hands each pair of matrices to the generators.

use std::sync::Arc;

use bytemuck::Pod;
use goldbin_generators::matmul as kernel;
use ndarray::{ArrayView2, ArrayViewMut2, ShapeBuilder};

use super::promote;
use crate::array::{Class, Dtype};
use crate::formula::engine::{Array, Memory, TASK, View, broadcast_shapes, in_tasks, integer_range};
use crate::formula::error::{Result, fail};
use crate::formula::limits;

/// A stack of matrices in memory.
struct Matrices {
    memory: Arc<Memory>,
    batches: View,
    shape: (usize, usize),
    strides: (usize, usize),
}

impl Matrices {
    /// Uses the array's own memory if that holds `dtype`, and otherwise converts it.
    fn new(array: &Array, dtype: Dtype, batch_shape: &[usize]) -> Result<Self> {
        let is_usable =
            array.stored_dtype() == Some(dtype) && array.view.strides.iter().all(|&stride| stride >= 0);
        let (memory, view) = if is_usable {
            (array.memory()?.0, array.view.clone())
        } else {
            (Arc::new(array.cast(dtype)?.evaluate(dtype)?), View::contiguous(array.shape()))
        };
        let at = array.rank() - 2;
        Ok(Self {
            memory,
            batches: View::from_axes(view.axes().take(at), view.offset).broadcast(batch_shape)?,
            shape: (view.shape[at], view.shape[at + 1]),
            strides: (view.strides[at] as usize, view.strides[at + 1] as usize),
        })
    }

    fn get<T: Pod>(&self, batch: usize) -> ArrayView2<'_, T> {
        let values = &self.memory.values()[self.batches.offset_of(batch) as usize..];
        ArrayView2::from_shape(self.shape.strides(self.strides), values)
            .expect("a view lies within its memory")
    }
}

pub fn matmul(a: &Array, b: &Array) -> Result<Array> {
    let inner = (a.shape().last(), b.shape().get(b.rank().saturating_sub(2)));
    if inner.0.is_none() || inner.0 != inner.1 {
        fail!("the shapes {:?} and {:?} do not fit a matrix product", a.shape(), b.shape());
    }
    let left = if a.rank() == 1 { a.reshape(&[1, a.count()])? } else { a.clone() };
    let right = if b.rank() == 1 { b.reshape(&[b.count(), 1])? } else { b.clone() };
    let product = match promote(a.dtype, b.dtype) {
        dtype @ (Dtype::C64 | Dtype::C128) => {
            left.cast(Dtype::C128)?.complex_product(&right.cast(Dtype::C128)?, matmul)?.cast(dtype)?
        }
        // ml_dtypes has no products of its own.
        Dtype::Bf16 | Dtype::F8e4m3fn | Dtype::F8e5m2 | Dtype::F4e2m1 => stacks(&left, &right, Dtype::F32)?,
        Dtype::I4 | Dtype::U4 => stacks(&left, &right, Dtype::I8)?,
        dtype => stacks(&left, &right, dtype)?,
    };
    let (mut shape, rank) = (product.shape().to_vec(), product.rank());
    for (axis, operand) in [(rank - 1, b), (rank - 2, a)] {
        if operand.rank() == 1 {
            shape.remove(axis);
        }
    }
    product.reshape(&shape)
}

/// Whether `f64` holds every sum of `depth` products of these integers exactly. Floats are much quicker.
pub fn sums_fit_floats(a: &Array, b: &Array, depth: usize) -> Result<bool> {
    let mut largest_sum = depth as f64;
    for array in [a, b] {
        let is_small = array.dtype.bits() <= 16 || array.count() == 0;
        let (lowest, highest) =
            if is_small { integer_range(array.dtype).into_inner() } else { array.extremes()? };
        largest_sum *= highest.max(-lowest) as f64;
    }
    Ok(largest_sum < (1u64 << 53) as f64)
}

fn stacks(a: &Array, b: &Array, dtype: Dtype) -> Result<Array> {
    let ((a_batches, a_matrix), (b_batches, b_matrix)) =
        (a.shape().split_at(a.rank() - 2), b.shape().split_at(b.rank() - 2));
    let (batches, rows, depth, columns) =
        (broadcast_shapes([a_batches, b_batches])?, a_matrix[0], a_matrix[1], b_matrix[1]);
    let shape = [&batches[..], &[rows, columns]].concat();
    let count = limits::check_shape(&shape)?;
    limits::check_products(count, depth)?;
    if count == 0 || depth == 0 {
        return Array::zeros(dtype, &shape);
    }
    let mut sums = Memory::zeroed(count * 8)?;
    let fits_f32 = |array: &Array| {
        let stored = array.stored_dtype().unwrap_or(array.dtype);
        promote(stored, Dtype::F32) == Dtype::F32
    };
    let is_float = dtype.class() == Class::Float;
    let working = if !is_float && !sums_fit_floats(a, b, depth)? {
        Dtype::I64
    } else if fits_f32(a) && fits_f32(b) {
        Dtype::F32
    } else {
        Dtype::F64
    };
    let (a, b, each) =
        (Matrices::new(a, working, &batches)?, Matrices::new(b, working, &batches)?, rows * columns);
    in_tasks(sums.values_mut(), TASK.div_ceil(each * depth.div_ceil(16)) * each, &|first, sums| {
        for (sums, batch) in sums.chunks_mut(each).zip(first / each..) {
            match working {
                Dtype::I64 => kernel::matmul_integers(a.get(batch), b.get(batch), matrix(sums, rows)),
                Dtype::F32 => kernel::matmul::<f32>(a.get(batch), b.get(batch), matrix(sums, rows)),
                _ => kernel::matmul::<f64>(a.get(batch), b.get(batch), matrix(sums, rows)),
            }
        }
    });
    match working {
        Dtype::I64 => Array::stored(working, &shape, sums).cast(dtype),
        _ if is_float => Array::from_sums(&shape, sums).cast(dtype),
        _ => Array::stored(Dtype::F64, &shape, sums).cast(Dtype::I64)?.cast(dtype),
    }
}

fn matrix<T: Pod>(words: &mut [u64], rows: usize) -> ArrayViewMut2<'_, T> {
    let shape = (rows, words.len() / rows);
    ArrayViewMut2::from_shape(shape, bytemuck::cast_slice_mut(words)).expect("the words fill the rows")
}
