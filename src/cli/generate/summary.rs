//! The Markdown summary of a refresh.

use crate::array::Tensor;
use crate::case::Suite;
use crate::golden::Generated;

pub fn markdown(_suite: &Suite, _generated: &Generated) -> String {
    todo!()
}

pub fn difference(_old: &Tensor, _new: &Tensor) -> String {
    todo!()
}
