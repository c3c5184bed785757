//! Sorts real scalars as plain integers of their own width.

use bytemuck::Pod;
use num_traits::{AsPrimitive, PrimInt};

use super::column::{CHUNK, Column};
use super::scalar::{is_inexact, mantissa_bits};
use crate::array::{Bytes, Class, Dtype};

/// Each run of `lane` elements in ascending order, with NaN of either sign last.
pub fn sorted_lanes(column: &Column, lane: usize) -> Column {
    let mut scratch = Vec::new();
    let (bytes, dtype) = (column.read(0..column.len, &mut scratch), column.dtype);
    let sorted = match dtype.unpacked_size() {
        1 => sort::<u8>(bytes, dtype, lane),
        2 => sort::<u16>(bytes, dtype, lane),
        4 => sort::<u32>(bytes, dtype, lane),
        _ => sort::<u64>(bytes, dtype, lane),
    };
    Column::unpacked(dtype, sorted)
}

/// The elements where `mask` is true in ascending order, and then the others.
pub fn sorted_under_mask(column: &Column, mask: &Column) -> Column {
    let (mut scratch, mut picked) = (Vec::new(), Vec::new());
    let mask = mask.read(0..mask.len, &mut scratch);
    column.gather((0..mask.len()).filter(|&index| mask[index] != 0), &mut picked);
    let picked = Column::unpacked(column.dtype, picked.into());
    let mut bytes = sorted_lanes(&picked, picked.len).read(0..picked.len, &mut Vec::new()).to_vec();
    column.gather((0..mask.len()).filter(|&index| mask[index] == 0), &mut bytes);
    Column::unpacked(column.dtype, bytes.into())
}

fn sort<T>(bytes: &[u8], dtype: Dtype, lane: usize) -> Bytes
where
    T: Pod + PrimInt + Send + Sync + AsPrimitive<u64>,
    u64: AsPrimitive<T>,
{
    let all = u64::MAX >> (64 - dtype.bits());
    let sign = if matches!(dtype.class(), Class::Signed | Class::Float) { all / 2 + 1 } else { 0 };
    let negative_flip = if is_inexact(dtype) { all } else { sign };
    // Flipping puts the negative NaNs first, and a wrapping subtraction takes them to the end.
    let negative_nans = match dtype.minifloat() {
        Some(format) => sign - 1 - u64::from(format.largest) - u64::from(format.has_infinity()),
        None if is_inexact(dtype) => (1 << mantissa_bits(dtype)) - 1,
        None => 0,
    };
    let mut values: Vec<T> = bytemuck::pod_collect_to_vec(bytes);
    for value in &mut values {
        let bits: u64 = value.as_();
        *value = ((bits ^ if bits & sign == 0 { sign } else { negative_flip }).wrapping_sub(negative_nans)
            & all)
            .as_();
    }
    let sort_lane = if size_of::<T>() <= 2 && lane > CHUNK { sort_by_counting } else { sort_in_parallel };
    values.chunks_mut(lane.max(1)).for_each(sort_lane);
    for value in &mut values {
        let key = value.as_().wrapping_add(negative_nans) & all;
        *value = (key ^ if key & sign == 0 { negative_flip } else { sign }).as_();
    }
    values.into()
}

/// For values of at most 16 bits.
fn sort_by_counting<T: AsPrimitive<u64>>(mut values: &mut [T])
where
    u64: AsPrimitive<T>,
{
    let mut counts = vec![0; 1 << 16];
    values.iter().for_each(|value| counts[value.as_() as usize] += 1);
    for (value, count) in (0u64..).zip(counts) {
        values.split_off_mut(..count).unwrap_or_default().fill(value.as_());
    }
}

/// Halves at the median and leaves the halves to the standard sort, which is faster than rayon's.
fn sort_in_parallel<T: Ord + Send>(values: &mut [T]) {
    if values.len() <= CHUNK {
        return values.sort_unstable();
    }
    let (low, _, high) = values.select_nth_unstable(values.len() / 2);
    rayon::join(|| sort_in_parallel(low), || sort_in_parallel(high));
}
