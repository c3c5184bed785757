//! NumPy's rules on top of the engine: promotion, casts, operators, indexing and matrix products.

mod binary;
mod cast;
mod complex;
mod convert;
mod float_format;
mod index;
mod product;
mod promote;
mod type_code;
mod unary;

pub use binary::{Binary, select};
pub use cast::{can_assign_in_place, conversion};
pub use complex::{by_parts, join};
pub use convert::{assignable, result_dtype, to_array, unify};
pub use float_format::{FloatFormat, round_down};
pub use index::{compress, get, nonzero, position, set, slice_range, update_at};
pub use product::{matmul, sums_fit_floats};
pub use promote::{float_dtype, promote};
pub use type_code::named_dtype;
pub use unary::Unary;
