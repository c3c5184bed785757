//! Random data and CPU references: plain functions on `ndarray` arrays.
//!
//! Every result has the same bits on every CPU and at every thread count.

pub mod block;
pub mod convolution;
pub mod hash_table;
pub mod maths;
pub mod matmul;
pub mod ordering;
pub mod random;
mod simd;

pub use simd::vectorised;
