//! Small pictures of where the errors lie. A cell may stand for many elements, and one wrong one always shows.

use std::ops::Range;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};

use super::bitmap::Bitmap;
use super::mismatch::Failure;

/// `len` elements from flat index `start` on, in rows of `columns`, cut into cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Grid {
    pub start: usize,
    pub len: usize,
    pub columns: usize,
    pub cell_rows: usize,
    pub cell_columns: usize,
}

/// A map for the terminal: `.` is a cell with no wrong element, `:` has under half, `x` more, and `#` only such.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sketch {
    pub grid: Grid,
    pub lines: Vec<String>,
}

/// The whole buffer with its leading axes stacked, then for higher ranks some slices that hold errors.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HeatMap {
    pub planes: Vec<Plane>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plane {
    pub grid: Grid,
    /// Row by row, as postcard in base64.
    cells: String,
}

/// One element that stands for its cell: a wrong one if there is any.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Cell {
    /// From the cell's first element, in the flat order.
    pub offset: usize,
    /// How many of the cell's elements are wrong.
    pub wrong: usize,
    pub masked: bool,
    pub actual: [u64; 2],
    pub golden: [u64; 2],
}

impl Grid {
    /// At most `height` by `width` cells. Elements along a single axis are wrapped.
    fn fit(range: Range<usize>, columns: Option<usize>, height: usize, width: usize) -> Self {
        let (start, len) = (range.start, range.len());
        let Some(columns) = columns else {
            let cell_columns = len.div_ceil(height * width).next_power_of_two();
            return Self { start, len, columns: len.min(cell_columns * width), cell_rows: 1, cell_columns };
        };
        // Powers of two keep the edges of tiles on the edges of cells.
        let cell = |size: usize, cells: usize| size.div_ceil(cells).next_power_of_two();
        Self {
            start,
            len,
            columns,
            cell_rows: cell(len / columns, height),
            cell_columns: cell(columns, width),
        }
    }

    pub fn width(&self) -> usize {
        self.columns.div_ceil(self.cell_columns.max(1))
    }

    pub fn height(&self) -> usize {
        self.len.div_ceil(self.columns.saturating_mul(self.cell_rows).max(1))
    }

    /// The runs of elements that a cell covers, one for each of its rows.
    fn runs(&self, y: usize, x: usize) -> impl Iterator<Item = Range<usize>> {
        let (left, right) = (x * self.cell_columns, self.columns.min((x + 1) * self.cell_columns));
        (y * self.cell_rows..(y + 1) * self.cell_rows)
            .map(move |row| row * self.columns + left..self.len.min(row * self.columns + right))
            .take_while(|run| !run.is_empty())
            .map(|run| self.start + run.start..self.start + run.end)
    }

    /// For each cell of row `y`, how many elements it has and how many of them are wrong.
    fn counts(&self, wrong: &Bitmap, y: usize) -> Vec<(usize, usize)> {
        let band_len = self.cell_rows * self.columns;
        let band = self.start + y * band_len..self.start + self.len.min((y + 1) * band_len);
        let (rows, in_band) = (band.len().div_ceil(self.columns), wrong.count(band.clone()));
        let cell = |x| {
            let size = self.runs(y, x).next().map_or(0, |run| run.len() * rows);
            match in_band {
                0 => (size, 0),
                all if all == band.len() => (size, size),
                _ => (size, self.runs(y, x).map(|run| wrong.count(run)).sum()),
            }
        };
        (0..self.width()).map(cell).collect()
    }
}

/// The axes that are longer than 1.
fn long_axes(shape: &[usize]) -> Vec<usize> {
    shape.iter().copied().filter(|&size| size > 1).collect()
}

fn row_length(axes: &[usize]) -> Option<usize> {
    axes.last().copied().filter(|_| axes.len() > 1)
}

impl Sketch {
    pub(super) fn of(failure: &Failure) -> Self {
        let columns = row_length(&long_axes(failure.shape));
        let grid = Grid::fit(0..failure.wrong.len, columns, if columns.is_some() { 8 } else { 4 }, 64);
        let symbol = |(size, wrong): (usize, usize)| match wrong {
            _ if size == 0 => None,
            0 => Some('.'),
            _ if wrong == size => Some('#'),
            _ if wrong * 2 < size => Some(':'),
            _ => Some('x'),
        };
        let line = |y| grid.counts(&failure.wrong, y).into_iter().filter_map(symbol).collect();
        Self { grid, lines: (0..grid.height()).map(line).collect() }
    }
}

impl HeatMap {
    pub(super) fn of(failure: &Failure) -> Self {
        const SLICE_CELLS: usize = 4096;
        let (axes, len) = (long_axes(failure.shape), failure.wrong.len);
        let columns = row_length(&axes);
        // A short vector is wrapped into something like a square.
        let width = if columns.is_some() { 64 } else { len.isqrt().next_power_of_two().clamp(16, 64) };
        let mut planes = vec![Plane::of(failure, Grid::fit(0..len, columns, 64, width))];
        if let [_, .., rows, row_length] = axes[..] {
            let size = rows * row_length;
            let next_wrong_slice = |slice: &usize| Some(failure.wrong.first_from((slice + 1) * size)? / size);
            let mut slices: Vec<usize> =
                std::iter::successors(Some(failure.probes[0] / size), next_wrong_slice)
                    .take((SLICE_CELLS / size).clamp(4, 16) - 1)
                    .chain([failure.survey.worst.0 / size])
                    .collect();
            slices.sort_unstable();
            slices.dedup();
            let grid = |slice: usize| Grid::fit(slice * size..(slice + 1) * size, columns, 32, 32);
            planes.extend(slices.into_iter().map(|slice| Plane::of(failure, grid(slice))));
        }
        Self { planes }
    }
}

impl Plane {
    fn of(failure: &Failure, grid: Grid) -> Self {
        let Failure { judge, actual, wrong: bitmap, survey, .. } = failure;
        let worst = survey.worst.0.checked_sub(grid.start).filter(|&offset| offset < grid.len);
        let worst_cell =
            worst.map(|at| (at / grid.columns / grid.cell_rows, at % grid.columns / grid.cell_columns));
        let mut cells = Vec::with_capacity(grid.width() * grid.height());
        for y in 0..grid.height() {
            for (x, (_, wrong)) in grid.counts(bitmap, y).into_iter().enumerate() {
                let Some(corner) = grid.runs(y, x).next().map(|run| run.start) else { break };
                let index = match wrong {
                    0 => corner,
                    _ if worst_cell == Some((y, x)) => survey.worst.0,
                    _ => grid.runs(y, x).find_map(|run| bitmap.first_in(run)).unwrap_or(corner),
                };
                let (actual, golden) = (actual.get(index).bits, judge.golden.get(index).bits);
                cells.push(Cell {
                    offset: index - corner,
                    wrong,
                    masked: !judge.is_compared(index),
                    actual,
                    golden,
                });
            }
        }
        Self { grid, cells: BASE64_STANDARD.encode(postcard::to_stdvec(&cells).unwrap_or_default()) }
    }

    /// Row by row. Empty if a report was damaged.
    pub fn cells(&self) -> Vec<Cell> {
        let bytes = BASE64_STANDARD.decode(&self.cells).unwrap_or_default();
        postcard::from_bytes(&bytes).unwrap_or_default()
    }
}
