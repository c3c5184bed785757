//! NumPy's type codes, such as `'f4'`. They count bytes where goldbin's names count bits, so formulas only
//! explain them.

use crate::array::Dtype;
use crate::diagnostic::Diagnostic;
use crate::formula::error::Result;

const CODES: [(&[&str], Dtype); 14] = [
    (&["b1", "?"], Dtype::Bool),
    (&["i1", "b"], Dtype::I8),
    (&["i2", "h"], Dtype::I16),
    (&["i4", "i"], Dtype::I32),
    (&["i8", "q"], Dtype::I64),
    (&["u1", "B"], Dtype::U8),
    (&["u2", "H"], Dtype::U16),
    (&["u4", "I"], Dtype::U32),
    (&["u8", "Q"], Dtype::U64),
    (&["f2", "e"], Dtype::F16),
    (&["f4", "f"], Dtype::F32),
    (&["f8", "d"], Dtype::F64),
    (&["c8", "F"], Dtype::C64),
    (&["c16", "D"], Dtype::C128),
];

/// The dtype that a string names, with goldbin's meaning.
pub fn named_dtype(name: &str) -> Result<Dtype> {
    let code = name.strip_prefix(['<', '>', '=', '|']).unwrap_or(name);
    name.parse().map_err(|error| match CODES.iter().find(|(codes, _)| codes.contains(&code)) {
        Some((_, dtype)) => Diagnostic::new(format_args!("formulas do not take NumPy's type code `{name}`"))
            .help(format!("write `{}`: names count bits here, and all is little-endian", dtype.numpy_name())),
        None => Diagnostic::new(error),
    })
}
