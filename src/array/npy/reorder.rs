//! Brings column-major and big-endian data into goldbin's order.

use std::ops::Range;

use ndarray::{ArrayViewD, IxDyn};

/// `data` holds exactly the elements of `shape`, each of `size` bytes, with the first axis changing fastest.
pub fn from_fortran(data: &[u8], shape: &[usize], size: usize) -> Vec<u8> {
    match size {
        1 => reverse_axes::<1>(data, shape, 1),
        2 => reverse_axes::<2>(data, shape, 1),
        _ if size.is_multiple_of(8) => reverse_axes::<8>(data, shape, size / 8),
        _ if size.is_multiple_of(4) => reverse_axes::<4>(data, shape, size / 4),
        _ => reverse_axes::<1>(data, shape, size),
    }
}

/// An element is `words` words of `WORD` bytes, which stay together as a last axis.
fn reverse_axes<const WORD: usize>(data: &[u8], shape: &[usize], words: usize) -> Vec<u8> {
    let stored: Vec<usize> = shape.iter().rev().copied().chain([words]).collect();
    let view =
        ArrayViewD::from_shape(IxDyn(&stored), data.as_chunks::<WORD>().0).expect("the length was checked");
    let axes: Vec<usize> = (0..shape.len()).rev().chain([shape.len()]).collect();
    let mut reordered = Vec::with_capacity(data.len());
    view.permuted_axes(axes).squeeze().iter().for_each(|word| reordered.extend_from_slice(word));
    reordered
}

/// Reverses each number in the given parts of every element.
pub fn swap_bytes(data: &[u8], element_size: usize, swaps: &[(Range<usize>, usize)]) -> Vec<u8> {
    let mut swapped = data.to_vec();
    for (bytes, size) in swaps {
        let reverse = match size {
            2 => reverse_each::<2>,
            4 => reverse_each::<4>,
            _ => reverse_each::<8>,
        };
        if bytes.len() == element_size {
            reverse(&mut swapped);
        } else {
            swapped.chunks_exact_mut(element_size).for_each(|element| reverse(&mut element[bytes.clone()]));
        }
    }
    swapped
}

fn reverse_each<const SIZE: usize>(numbers: &mut [u8]) {
    numbers.as_chunks_mut::<SIZE>().0.iter_mut().for_each(|number| number.reverse());
}
