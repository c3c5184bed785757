//! Arrays with NumPy's views, whose elementwise work is put off and then done in chunks that fit the cache.
//!
//! In memory an element has its dtype's own width. In a chunk it is one 64-bit *word*: an `f64` for every
//! float dtype, and a sign- or zero-extended integer for the others. Complex arrays are worked on through
//! views of their two parts.

mod array;
mod cell;
mod codec;
mod kernel;
pub mod kernels;
mod memory;
mod node;
mod reduce;
mod view;
mod write;

pub use array::{Array, part_dtype};
pub use codec::{integer_range, normalise_word};
pub use kernel::{Kernel, Op};
pub use memory::Memory;
pub use node::{CHUNK, Node, Reader, TASK, in_tasks};
pub use reduce::Reducer;
pub use view::{View, broadcast_shapes};
pub use write::{Copies, Update};
