//! What a formula may ask for. Each limit is checked before the time or memory is taken.

use super::error::{Result, fail};
use crate::array::Layout;
use crate::diagnostic::Diagnostic;

/// Brackets, blocks and operands within each other.
pub const NESTING: usize = 100;
/// Operators in one expression.
pub const OPERATORS: usize = 4000;
/// Iterations of all the loops of one formula.
pub const ITERATIONS: u64 = 100_000_000;
/// Iterations of one `while` loop, whose length cannot be known beforehand.
pub const WHILE_ITERATIONS: u64 = 1_000_000;
/// Items of a list or a tuple, those of nested ones included, and bytes of a string.
pub const ITEMS: usize = 1 << 24;
/// Elements of an array, which need not all be in memory at once.
pub const ELEMENTS: u64 = 1 << 35;
/// Bits in the magnitude of a Python integer.
pub const INTEGER_BITS: u64 = 4096;
/// Operands of one `einsum`.
pub const OPERANDS: usize = 64;
/// Multiply-adds of one matrix product or convolution.
pub const PRODUCTS: u64 = 1 << 43;

/// Returns the number of elements.
pub fn check_shape(shape: &[usize]) -> Result<usize> {
    if shape.len() > Layout::MAX_RANK {
        fail!("an array of {} dimensions is past the limit of {}", shape.len(), Layout::MAX_RANK);
    }
    // Empty axes count as 1: the strides of the other axes must fit too.
    if shape.iter().fold(1u64, |count, &size| count.saturating_mul(size.max(1) as u64)) > ELEMENTS {
        fail!("an array of shape {shape:?} is past the limit of 2**{} elements", ELEMENTS.ilog2());
    }
    Ok(shape.iter().product())
}

pub fn check_bytes(bytes: usize) -> Result<()> {
    if bytes as u64 > Layout::MAX_BYTES {
        fail!(
            "this needs an array of {} GiB, past the limit of {} GiB",
            bytes >> 30,
            Layout::MAX_BYTES >> 30
        );
    }
    Ok(())
}

pub fn check_items(count: usize) -> Result<()> {
    if count > ITEMS {
        fail!("a list, tuple or string of {count} items is past the limit of {ITEMS}; use an array");
    }
    Ok(())
}

pub fn check_integer_bits(bits: u64) -> Result<()> {
    if bits > INTEGER_BITS {
        return Err(Diagnostic::new(format_args!("this integer is past the limit of {INTEGER_BITS} bits"))
            .help(
                "reduce it on the way with `%`, `&` or `pow(a, b, m)`, or start from a NumPy integer such as \
             `uint64(x)`, which wraps",
            ));
    }
    Ok(())
}

pub fn check_products(outputs: usize, depth: usize) -> Result<()> {
    if (outputs as u64).saturating_mul(depth as u64) > PRODUCTS {
        fail!("{outputs} sums of {depth} products are past the limit of 2**{} products", PRODUCTS.ilog2());
    }
    Ok(())
}

pub fn check_range(len: u128) -> Result<()> {
    if len > ELEMENTS.into() {
        fail!("a range of {len} integers is past the limit of 2**{} elements", ELEMENTS.ilog2());
    }
    Ok(())
}
