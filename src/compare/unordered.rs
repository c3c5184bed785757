//! Puts the elements of an `unordered` buffer beside their partners in the golden. Records move whole.
//!
//! Both sides are only ever permuted within their lanes, so a pass still shows a true pairing. A mask picks
//! places before the sort, and an `atol` array moves with the golden.

use std::cmp::Ordering;

use itertools::Itertools;
use rayon::prelude::*;

use super::column::{CHUNK, Column};
use super::judge::Judge;
use super::scalar::{Scalar, component_dtype};
use super::sort::{sorted_lanes, sorted_under_mask};
use crate::tolerance::Unordered;

/// The most leftovers of a lane that are tried against each other in every way.
const MOST_LEFTOVERS: usize = 256;

/// The rows (elements or records) that may change places: `len` of them, `step` apart.
#[derive(Clone, Copy)]
struct Lanes {
    rows: usize,
    len: usize,
    step: usize,
}

impl Lanes {
    fn new(shape: &[usize], unordered: Unordered) -> Self {
        let rows = shape.iter().product();
        match unordered {
            Unordered::Axis(axis) if axis < shape.len() => {
                Self { rows, len: shape[axis], step: shape[axis + 1..].iter().product() }
            }
            _ => Self { rows, len: rows, step: 1 },
        }
    }

    fn each(self) -> impl Iterator<Item = Vec<usize>> {
        let starts =
            (0..self.rows).step_by(self.len * self.step).flat_map(move |start| start..start + self.step);
        starts.map(move |start| (start..).step_by(self.step).take(self.len).collect())
    }
}

/// One side's parts, with the masks that go with them.
struct Side<'a> {
    /// The parts that must be exact come first: an error within a tolerance then cannot upset their order.
    /// Each has its number of scalars in a row.
    parts: Vec<(&'a Judge, &'a Column, usize)>,
}

impl<'a> Side<'a> {
    fn new(judges: &'a [Judge], columns: impl Iterator<Item = &'a Column>, rows: usize) -> Self {
        let parts = judges.iter().zip(columns).map(|(judge, column)| (judge, column, column.len / rows));
        Self { parts: parts.sorted_by_key(|(judge, ..)| !judge.is_exact()).collect() }
    }

    /// The judge, column and index of each scalar in a row.
    fn scalars(&self, row: usize) -> impl Iterator<Item = (&'a Judge, &'a Column, usize)> {
        self.parts.iter().flat_map(move |&(judge, column, width)| {
            (row * width..(row + 1) * width).map(move |index| (judge, column, index))
        })
    }

    fn masked(&self, row: usize) -> impl Iterator<Item = bool> {
        self.scalars(row).map(|(judge, _, index)| !judge.is_compared(index))
    }

    fn keys(&self, row: usize) -> impl Iterator<Item = i128> {
        self.scalars(row).filter(|(judge, _, index)| judge.is_compared(*index)).flat_map(
            |(judge, column, index)| {
                column.get(index).components().map(|component| sort_key(judge, component))
            },
        )
    }

    /// Orders rows as `compare` does wherever it tells them apart.
    fn rough_key(&self, row: usize) -> i128 {
        if self.masked(row).any(|masked| masked) { i128::MAX } else { self.keys(row).next().unwrap_or(0) }
    }

    /// Rows that are masked alike come together, the whole ones first.
    fn compare(&self, row: usize, other: &Self, other_row: usize) -> Ordering {
        self.masked(row).cmp(other.masked(other_row)).then_with(|| self.keys(row).cmp(other.keys(other_row)))
    }

    /// For each place, the row that sorting brings there.
    fn order(&self, lanes: Lanes) -> Vec<usize> {
        let mut order = vec![0; lanes.rows];
        for lane in lanes.each() {
            let mut keyed: Vec<(i128, usize)> = lane.iter().map(|&row| (self.rough_key(row), row)).collect();
            let compare = |a: &(i128, usize), b: &(i128, usize)| {
                a.0.cmp(&b.0).then_with(|| self.compare(a.1, self, b.1)).then(a.1.cmp(&b.1))
            };
            if keyed.len() > CHUNK {
                keyed.par_sort_unstable_by(compare)
            } else {
                keyed.sort_unstable_by(compare)
            }
            lane.iter().zip(keyed).for_each(|(&place, (_, row))| order[place] = row);
        }
        order
    }

    /// Whether a row of this side would pass in the place of the golden's `place`.
    fn fits(&self, row: usize, place: usize) -> bool {
        self.scalars(row).zip(self.scalars(place)).all(|((judge, column, index), (_, _, target))| {
            judge.is_compared(index) == judge.is_compared(target) && judge.matches(target, column.get(index))
        })
    }
}

/// Values that the rule takes for equal get one key, and NaN comes last.
fn sort_key(judge: &Judge, value: Scalar) -> i128 {
    let ordinal = value.ordinal();
    match judge.limits {
        limits if limits.flush_denormals && value.is_subnormal() => 0,
        limits if limits.bits => 2 * ordinal - i128::from(ordinal == 0 && value.bits[0] != 0),
        _ if value.value().is_nan() => i128::MAX - 1,
        _ => ordinal,
    }
}

fn reorder(column: &Column, order: &[usize]) -> Column {
    let (width, mut bytes) = (column.len / order.len(), Vec::new());
    column.gather(order.iter().flat_map(|row| row * width..(row + 1) * width), &mut bytes);
    Column::unpacked(column.dtype, bytes.into())
}

/// Sorts both sides. If they then differ, the elements that have a partner are moved beside it, so that one
/// missing value counts as one error and does not displace all those after it.
pub fn align(judges: &mut [Judge], actual: &mut [Column], shape: &[usize], unordered: Unordered) {
    let lanes = Lanes::new(shape, unordered);
    if lanes.rows == 0 {
        return;
    }
    sort(judges, actual, lanes);
    if judges.iter().zip(&*actual).all(|(judge, actual)| judge.accepts(actual)) {
        return;
    }
    let golden = Side::new(judges, judges.iter().map(|judge| &judge.golden), lanes.rows);
    let found = Side::new(judges, actual.iter(), lanes.rows);
    let mut order = vec![0; lanes.rows];
    lanes.each().for_each(|lane| pair_up(&found, &golden, &lane, &mut order));
    actual.iter_mut().for_each(|column| *column = reorder(column, &order));
}

fn sort(judges: &mut [Judge], actual: &mut [Column], lanes: Lanes) {
    if let ([judge @ Judge { atols: None, .. }], [column]) = (&mut *judges, &mut *actual)
        && lanes.step == 1
        && column.len == lanes.rows
        && component_dtype(column.dtype) == column.dtype
        && (judge.mask.is_none() || lanes.len == lanes.rows)
    {
        let sort = |column: &Column| match &judge.mask {
            Some(mask) => sorted_under_mask(column, mask),
            None => sorted_lanes(column, lanes.len),
        };
        (judge.golden, *column) = rayon::join(|| sort(&judge.golden), || sort(column));
        judge.mask = judge.mask.as_ref().map(|mask| sorted_under_mask(mask, mask));
        return;
    }
    let sort_actual = || {
        let order = Side::new(judges, actual.iter(), lanes.rows).order(lanes);
        actual.iter_mut().for_each(|column| *column = reorder(column, &order));
    };
    let golden_order =
        || Side::new(judges, judges.iter().map(|judge| &judge.golden), lanes.rows).order(lanes);
    let ((), order) = rayon::join(sort_actual, golden_order);
    for judge in judges {
        let columns = [Some(&mut judge.golden), judge.mask.as_mut(), judge.atols.as_mut()];
        columns.into_iter().flatten().for_each(|column| *column = reorder(column, &order));
    }
}

/// Walks two sorted lanes in step, and gives each place of the golden one row of `found`.
fn pair_up(found: &Side, golden: &Side, lane: &[usize], order: &mut [usize]) {
    let (mut rows, mut places) = (lane.iter().copied().peekable(), lane.iter().copied().peekable());
    let (mut spare_rows, mut open_places) = (Vec::new(), Vec::new());
    while let (Some(&row), Some(&place)) = (rows.peek(), places.peek()) {
        if found.fits(row, place) {
            order[place] = row;
            rows.next();
            places.next();
        } else if found.compare(row, golden, place).is_lt() {
            spare_rows.extend(rows.next());
        } else {
            open_places.extend(places.next());
        }
    }
    spare_rows.extend(rows);
    open_places.extend(places);
    // Rows with several inexact values may sort differently on the two sides although they match.
    if open_places.len() <= MOST_LEFTOVERS {
        open_places.retain(|&place| {
            let partner = spare_rows.iter().position(|&row| found.fits(row, place));
            partner.map(|position| order[place] = spare_rows.remove(position)).is_none()
        });
    }
    open_places.into_iter().zip(spare_rows).for_each(|(place, row)| order[place] = row);
}
