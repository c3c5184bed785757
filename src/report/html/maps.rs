//! Heat maps and histograms in the form that the page draws.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::array::{Class, Dtype};
use crate::compare::{Cell, Grid, Mismatch, Plane, Scalar, coordinates};
use crate::report::text::{short, thousands};

/// Each cell of the page stands for `merge` by `merge` of the stored ones.
pub fn of(mismatch: &Mismatch, merge: usize) -> Option<Value> {
    let planes = mismatch.heat_map.as_ref()?.planes.iter().enumerate();
    let planes = planes
        .map(|(index, plane)| plane_json(mismatch, plane, index > 0, merge))
        .collect::<Option<Vec<_>>>()?;
    let is_complex = mismatch.dtype.class() == Class::Complex;
    Some(json!({ "shape": mismatch.shape, "complex": is_complex, "planes": planes }))
}

fn title(shape: &[usize], grid: Grid, is_slice: bool) -> String {
    let long_axes = shape.iter().positions(|&size| size > 1).collect_vec();
    match long_axes[..] {
        [.., rows, _] if is_slice => {
            let at = coordinates(shape, grid.start);
            format!(
                "[{}]",
                (0..shape.len())
                    .map(|axis| if axis < rows { at[axis].to_string() } else { ":".into() })
                    .join(", ")
            )
        }
        [_, _, _, ..] => "all slices, stacked".to_owned(),
        [_] if grid.height() > 1 => format!("in rows of {}", thousands(grid.columns as u64)),
        _ => String::new(),
    }
}

fn plane_json(mismatch: &Mismatch, plane: &Plane, is_slice: bool, merge: usize) -> Option<Value> {
    const SMALL: usize = 1024;
    let (grid, stored) = (plane.grid, plane.cells());
    let (width, height) = (grid.width(), grid.height());
    // A report that was edited by hand may hold anything.
    let fits = (width.checked_mul(height)?.checked_sub(stored.len())?) < width
        && grid.start.checked_add(grid.len).is_some();
    if !fits || stored.iter().any(|cell| cell.offset >= grid.len || cell.wrong > grid.len) {
        return None;
    }
    let merge = if stored.len() > SMALL { merge } else { 1 };
    let merged = |(y, x): (usize, usize)| {
        let places = (y..y + merge).cartesian_product(x..width.min(x + merge));
        let cells = places.filter_map(|(y, x)| Some((y, x, stored.get(y * width + x)?))).collect_vec();
        let &(y, x, cell) = cells.iter().find(|(.., cell)| cell.wrong > 0).or(cells.first())?;
        let index = grid.start + y * grid.cell_rows * grid.columns + x * grid.cell_columns + cell.offset;
        Some(cell_json(mismatch.dtype, index, cells.iter().map(|(.., cell)| cell.wrong).sum(), cell))
    };
    let corners = (0..height).step_by(merge).cartesian_product((0..width).step_by(merge));
    Some(json!({
        "title": title(&mismatch.shape, grid, is_slice),
        "width": width.div_ceil(merge),
        "cell": [grid.cell_rows.saturating_mul(merge), grid.cell_columns.saturating_mul(merge)],
        "cells": corners.map_while(merged).collect_vec(),
    }))
}

fn cell_json(dtype: Dtype, index: usize, wrong: usize, cell: &Cell) -> Value {
    let (actual, golden) = (Scalar { dtype, bits: cell.actual }, Scalar { dtype, bits: cell.golden });
    if actual == golden && !cell.masked {
        return json!([index, golden.to_string()]);
    }
    let error = short(actual.difference(golden).abs(), 3);
    json!([index, golden.to_string(), actual.to_string(), error, if cell.masked { -1 } else { wrong as i64 }])
}

pub fn histogram(mismatch: &Mismatch) -> Value {
    let lengths = mismatch.ulp_histogram.iter().map(|(length, _)| *length.min(&65)).minmax().into_option();
    let bar = |length: u8| {
        let count =
            mismatch.ulp_histogram.iter().find(|(other, _)| *other == length).map_or(0, |(_, count)| *count);
        let label = match length {
            0..=10 => ((1 << length) / 2).to_string(),
            _ => format!("2^{}", length - 1),
        };
        (label, count)
    };
    // Empty buckets below a narrow spread give it a scale.
    let mut bars = lengths
        .into_iter()
        .flat_map(|(low, high)| low.min(high.saturating_sub(7).max(1))..=high)
        .map(bar)
        .collect_vec();
    let unmeasured = bars.iter().fold(mismatch.count, |rest, (_, count)| rest.saturating_sub(*count));
    bars.extend((unmeasured > 0).then(|| ("NaN/inf".to_owned(), unmeasured)));
    let in_ulps = matches!(mismatch.dtype.class(), Class::Float | Class::Complex);
    json!({ "unit": if in_ulps { "error in ulps" } else { "absolute error" }, "bars": bars })
}
