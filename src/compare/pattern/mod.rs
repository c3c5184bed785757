//! Explanations of a failure. A guess is tried on a few wrong elements, then checked over the whole buffer.

mod moved;
mod permuted;
mod places;
mod values;

use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::advice::short;
use super::mismatch::Failure;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "pattern", content = "pattern_details", rename_all = "snake_case")]
pub enum Pattern {
    /// The output is the golden, viewed as `shape`, with its axes in the order `axes`.
    Transposed {
        shape: Vec<usize>,
        axes: Vec<usize>,
    },
    /// `actual[i + by]` is `golden[i]`, along `axis` or else in the flat order.
    Shifted {
        by: i64,
        axis: Option<usize>,
    },
    Scaled {
        by: f64,
    },
    Offset {
        by: f64,
    },
    /// Every value fits the narrower format, and is right to its precision.
    Precision {
        format: String,
    },
    ByteOrder,
    /// Every wrong element is in this box, from `start` up to but not including `end`, and most of it is wrong.
    Region {
        start: Vec<usize>,
        end: Vec<usize>,
    },
    /// Every wrong element is at `first` plus a multiple of `every`, along `axis` or else in the flat order.
    Strided {
        every: usize,
        first: usize,
        axis: Option<usize>,
    },
    Permuted,
}

type Search = fn(&Failure) -> Option<Pattern>;

/// One or two wrong elements fit almost any story about their values.
const FEWEST_FOR_A_RULE: usize = 3;

/// The most specific pattern that holds. `same_value` says that all wrong elements hold one value.
pub(super) fn find(failure: &Failure, same_value: bool) -> Option<Pattern> {
    let several = failure.survey.count >= FEWEST_FOR_A_RULE;
    let written = failure.unwritten() == 0;
    let searches: [(bool, Search); 9] = [
        (!same_value, moved::transposed),
        (several && !same_value, moved::shifted),
        (several && written, values::scaled),
        (several && written, values::offset),
        (true, values::precision),
        (true, moved::byte_order),
        (true, places::region),
        (several, places::strided),
        (!same_value, permuted::permuted),
    ];
    searches.into_iter().filter(|(applies, _)| *applies).find_map(|(_, search)| search(failure))
}

/// How many elements apart the neighbours along each axis are.
fn strides(shape: &[usize]) -> Vec<usize> {
    (0..shape.len()).map(|axis| shape[axis + 1..].iter().product()).collect()
}

impl Pattern {
    /// As in the JSON report.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Transposed { .. } => "transposed",
            Self::Shifted { .. } => "shifted",
            Self::Scaled { .. } => "scaled",
            Self::Offset { .. } => "offset",
            Self::Precision { .. } => "precision",
            Self::ByteOrder => "byte_order",
            Self::Region { .. } => "region",
            Self::Strided { .. } => "strided",
            Self::Permuted => "permuted",
        }
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let along =
            |axis: &Option<usize>| axis.map_or_else(String::new, |axis| format!(" along axis {axis}"));
        f.write_str(self.name())?;
        match self {
            Self::Transposed { shape, axes } => {
                write!(
                    f,
                    ": the output is golden.reshape({}).transpose({})",
                    shape.iter().join(", "),
                    axes.iter().join(", ")
                )
            }
            Self::Shifted { by, axis } => {
                let sign = if *by > 0 { '-' } else { '+' };
                write!(f, " by {by}{}: actual[i] is golden[i {sign} {}]", along(axis), by.unsigned_abs())
            }
            Self::Scaled { by } => write!(f, " by {0}: actual is {0} * golden", short(*by, 17)),
            Self::Offset { by } => {
                let sign = if *by > 0.0 { '+' } else { '-' };
                write!(f, " by {}: actual is golden {sign} {}", short(*by, 17), short(by.abs(), 17))
            }
            Self::Precision { format } => {
                write!(f, ": every value fits {format}, and is right to {format} only")
            }
            Self::ByteOrder => f.write_str(": the values are right with their bytes reversed"),
            Self::Region { start, end } => {
                let ranges = start.iter().zip(end).map(|(start, end)| format!("{start}:{end}")).join(", ");
                write!(f, ": every wrong element is in [{ranges}]")
            }
            Self::Strided { every, first, axis } => {
                write!(f, ": every wrong element is at {first} plus a multiple of {every}{}", along(axis))
            }
            Self::Permuted => f.write_str(": the right values are there, in the wrong places"),
        }
    }
}
