//! An array as text: its statistics, then its elements in rows under their indices.

use itertools::Itertools;

use crate::array::{Class, Tensor};
use crate::compare::{Column, Scalar, Statistics, coordinates};
use crate::report::terminal::{BOLD, DIM, paint};
use crate::report::text::{line, plural, short, thousands};

/// Of an array with more elements than this, only the edges are printed.
const MOST_IN_FULL: usize = 1000;
const EDGE: usize = 4;
const VECTOR_COLUMNS: usize = 8;

pub fn render(name: &str, tensor: &Tensor, hex: bool, all: bool) -> String {
    let part = |(index, (field, dtype, shape)): (usize, (Option<&str>, _, Vec<usize>))| {
        let column = Column::of(tensor, index);
        let field = field.map_or_else(String::new, |field| format!(" .{field}"));
        let heading = format!(
            "{}: {dtype}{shape:?}, {}",
            paint(BOLD, line(&format!("{name}{field}"))),
            plural(column.len, "element")
        );
        if column.len == 0 {
            return heading + "\n";
        }
        format!(
            "{heading}\n  {}\n{}",
            statistics(&column),
            elements(&column, &shape, hex, all || column.len <= MOST_IN_FULL)
        )
    };
    tensor.layout().parts().into_iter().enumerate().map(part).join("")
}

fn statistics(column: &Column) -> String {
    let statistics = Statistics::of(column);
    let of_what = if column.dtype.class() == Class::Complex { "by magnitude: " } else { "" };
    let range = statistics.least.zip(statistics.greatest).map(|(least, greatest)| {
        let (mean, deviation) = (short(statistics.mean, 6), short(statistics.deviation(), 6));
        format!("{of_what}min {least}, max {greatest}, mean {mean}, std {deviation}")
    });
    let counts = [(statistics.zeros, "zero"), (statistics.nan, "NaN"), (statistics.infinite, "infinite")];
    let counts = &counts[..if matches!(column.dtype.class(), Class::Float | Class::Complex) { 3 } else { 1 }];
    let counts = counts.iter().map(|(count, kind)| format!("{} {kind}", thousands(*count as u64))).join(", ");
    range.into_iter().chain([counts]).join("; ")
}

/// The indices to print, with `None` for a gap.
fn shown(count: usize, all: bool) -> Vec<Option<usize>> {
    if all || count <= 2 * EDGE + 1 {
        return (0..count).map(Some).collect();
    }
    (0..EDGE).map(Some).chain([None]).chain((count - EDGE..count).map(Some)).collect()
}

fn elements(column: &Column, shape: &[usize], hex: bool, all: bool) -> String {
    let (outer, width) = match shape {
        [outer @ .., last] if !outer.is_empty() => (Some(outer), *last),
        _ => (None, VECTOR_COLUMNS),
    };
    let text = |value: Scalar| if hex { value.hex() } else { value.to_string() };
    let row = |row: Option<usize>| {
        let Some(row) = row else { return ("...".to_owned(), Vec::new()) };
        let label = match outer {
            Some(outer) => format!("[{}, :]", coordinates(outer, row).iter().join(", ")),
            None => format!("[{}]", row * width),
        };
        let cell = |at: Option<usize>| at.map_or("...".to_owned(), |at| text(column.get(row * width + at)));
        (label, shown(width.min(column.len - row * width), all).into_iter().map(cell).collect_vec())
    };
    let rows = shown(column.len.div_ceil(width), all).into_iter().map(row).collect_vec();
    let label_width = rows.iter().map(|(label, _)| label.len()).max().unwrap_or(0);
    let cell_width = rows.iter().flat_map(|(_, cells)| cells).map(String::len).max().unwrap_or(0);
    let line = |(label, cells): &(String, Vec<String>)| {
        let cells = cells.iter().map(|cell| format!(" {cell:>cell_width$}")).join(" ");
        format!("  {}{cells}\n", paint(DIM, format_args!("{label:>label_width$}")))
    };
    rows.iter().map(line).collect()
}
