//! Random data. Each call takes the next stream of its formula, and each element its own place in that
//! stream.

use std::cell::Cell;

use goldbin_generators::{random, vectorised};
use sha2::{Digest, Sha256};

use super::edge_values::edge_values;
use super::ordering::{search, take};
use super::{Args, Module, array, table, value};
use crate::array::{Class, Dtype};
use crate::diagnostic::Diagnostic;
use crate::formula::Stream;
use crate::formula::engine::{Array, Node, broadcast_shapes, integer_range};
use crate::formula::error::{Result, fail, unsupported};
use crate::formula::numpy::Binary::*;
use crate::formula::numpy::select;
use crate::formula::value::Value;
use crate::formula::{limits, numpy};

table!(
    FUNCTIONS,
    [
        array(
            "random.uniform(low=0.0, high=1.0, size=None)",
            "Floats from `low` up to but without `high`.",
            uniform
        ),
        array("random.normal(loc=0.0, scale=1.0, size=None)", "Normally distributed floats.", normal),
        array(
            "random.integers(low, high=None, size=None, dtype=int64, endpoint=False)",
            "Integers from `low` up to but without `high`, or from 0 below `low`. Past `int64` they are \
             `uint64`.",
            integers
        ),
        array(
            "random.choice(a, size=None, replace=True, p=None)",
            "Elements of `a`, or integers below it, with the probabilities `p`.",
            choice
        ),
        array("random.permutation(x)", "The rows of `x`, or the integers below it, shuffled.", |args| {
            let (population, source) = population(args.value("x"))?;
            pick(source, sample(args, population, &[population as usize])?)
        }),
        array(
            "random.edge_values(dtype=None, size=None)",
            "Ordinary values of the buffer's dtype mixed with its edge cases: zeros of both signs, \
             ones, subnormals, limits, infinities and NaN. Each occurs if there is room.",
            edge_values
        ),
        array("random.random(size=None, dtype=float64)", "`uniform(0, 1)`.", uniform),
        array("random.rand(*size)", "`uniform(0, 1)`.", uniform),
        array("random.standard_normal(size=None, dtype=float64)", "`normal(0, 1)`.", normal),
        array("random.randn(*size)", "`normal(0, 1)`.", normal),
        array("random.randint(low, high=None, size=None, dtype=int64)", "`integers`.", integers),
        value(
            "random.default_rng(seed=None)",
            "These same functions, as methods. A seed is an error: set the case's `seed`.",
            |args| { args.get("seed").map_or(Ok(Value::Module(Module::Random)), |_| Err(seeding_error())) }
        ),
    ]
);

/// The random state of one formula.
pub struct Draws<'a> {
    stream: Stream<'a>,
    calls: Cell<u64>,
    /// The dtype and shape of the buffer that the formula is for.
    pub(super) buffer: Option<(Dtype, &'a [usize])>,
}

impl<'a> Draws<'a> {
    pub fn new(stream: Stream<'a>, buffer: Option<(Dtype, &'a [usize])>) -> Self {
        Self { stream, calls: Cell::new(0), buffer }
    }

    pub(super) fn next(&self) -> random::Stream {
        let digest = Sha256::new()
            .chain_update(self.stream.seed.to_le_bytes())
            .chain_update(self.stream.name)
            .finalize();
        random::Stream(bytemuck::pod_read_unaligned(&digest[..8]))
            .child(self.calls.replace(self.calls.get() + 1))
    }
}

pub(super) fn seeding_error() -> Diagnostic {
    Diagnostic::new("formulas have random streams of their own, not NumPy's, and cannot seed them")
        .help("drop this and set `seed` in the case; for NumPy's very numbers, use a `generator` command")
}

/// `size`, or else the buffer's shape, or else that of the distribution's parameters.
pub(super) fn shape(args: &Args, parameters: &[&Array]) -> Result<Vec<usize>> {
    // `rand()` collects no sizes, which is not the shape `()`.
    let size = args.optional("size", Value::shape)?.filter(|size| !(args.collects() && size.is_empty()));
    let shape = match size.or(args.draws()?.buffer.map(|(_, shape)| shape.to_vec())) {
        Some(shape) => shape,
        None => broadcast_shapes(parameters.iter().map(|parameter| parameter.shape()))?,
    };
    parameters.iter().try_for_each(|parameter| parameter.view.broadcast(&shape).map(drop)).map(|()| shape)
}

/// An array whose elements `draw` makes from their positions.
pub(super) fn drawn(
    dtype: Dtype,
    shape: &[usize],
    draw: impl Fn(u64) -> u64 + Send + Sync + 'static,
) -> Result<Array> {
    let node = Node::new(Vec::new(), 0, move |start, out, _| {
        vectorised(
            #[inline(always)]
            || out.iter_mut().enumerate().for_each(|(index, word)| *word = draw((start + index) as u64)),
        );
    });
    Array::lazy(dtype, shape, node)
}

fn parameter(args: &Args, name: &str, default: f64) -> Result<Array> {
    args.or(name, Array::float(default), |value| numpy::to_array(value, Some(Dtype::F64)))
}

fn uniform(args: &Args) -> Result<Array> {
    let (low, high) = (parameter(args, "low", 0.0)?, parameter(args, "high", 1.0)?);
    let (shape, stream, span) =
        (shape(args, &[&low, &high])?, args.draws()?.next(), high.with(Subtract, &low)?);
    let is_valid = span
        .with(GreaterEqual, &Array::float(0.0))?
        .with(And, &span.with(Less, &Array::float(f64::INFINITY))?)?;
    if numpy::Unary::LogicalNot.apply(&is_valid)?.any()? {
        fail!("`high - low` must be finite and not negative");
    } else if low.rank().max(high.rank()) > 0 {
        let units = drawn(Dtype::F64, &shape, move |position| stream.unit(position).to_bits())?;
        let values = units.with(Multiply, &span)?.with(Add, &low)?;
        return select(&values.with(Less, &high)?, &values, &low);
    }
    let (low, high) = (Value::Array(low).float()?, Value::Array(high).float()?);
    let dtype = float_result(args)?;
    let largest = numpy::round_down(dtype, high.next_down()).max(low);
    let values = drawn(Dtype::F64, &shape, move |position| {
        let value = low + stream.unit(position) * (high - low);
        if value < largest { value } else { largest }.to_bits()
    })?;
    Ok(values.cast(dtype)?.mark_drawn_from(Some((low, high))))
}

fn float_result(args: &Args) -> Result<Dtype> {
    match args.dtype()?.unwrap_or(Dtype::F64) {
        dtype if dtype.class() == Class::Float => Ok(dtype),
        _ => Err(args.value("dtype").expected("a float dtype")),
    }
}

fn standard_normal(stream: random::Stream, shape: &[usize]) -> Result<Array> {
    let node = Node::new(Vec::new(), 0, move |start, out, _| {
        stream.fill_normal(start as u64, bytemuck::cast_slice_mut(out))
    });
    Array::lazy(Dtype::F64, shape, node)
}

fn normal(args: &Args) -> Result<Array> {
    let (centre, scale) = (parameter(args, "loc", 0.0)?, parameter(args, "scale", 1.0)?);
    if scale.with(Less, &Array::float(0.0))?.any()? {
        fail!("`scale` cannot be negative");
    }
    let mut values = standard_normal(args.draws()?.next(), &shape(args, &[&centre, &scale])?)?;
    for (operation, operand, neutral) in [(Multiply, scale, 1f64), (Add, centre, 0f64)] {
        if operand.as_word() != Some(neutral.to_bits()) {
            values = values.with(operation, &operand)?;
        }
    }
    values.cast(float_result(args)?)
}

/// Integers from `lowest` to `highest`, both included.
fn between(
    stream: random::Stream,
    dtype: Dtype,
    shape: &[usize],
    lowest: i128,
    highest: i128,
) -> Result<Array> {
    let (base, span) = (lowest as u64, (highest - lowest) as u64);
    drawn(dtype, shape, move |position| base.wrapping_add(stream.up_to(position, span)))
}

fn integers(args: &Args) -> Result<Array> {
    let (low, high) =
        args.get("high").map_or((&Value::Int(0), args.value("low")), |high| (args.value("low"), high));
    if !low.is_scalar() || !high.is_scalar() {
        return Err(unsupported("arrays as the bounds of `integers`")
            .help("write `low + integers(0, 2**62) % (high - low)`"));
    }
    // Whole floats, such as 1e6, are bounds too.
    let bound = |value: &Value| {
        value.to_param().and_then(|param| param.as_integer()).map_or_else(|| value.integer(), Ok)
    };
    let (lowest, highest) =
        (bound(low)?, bound(high)?.saturating_sub((!args.flag("endpoint", false)?).into()));
    let dtype = args.dtype()?.unwrap_or(if highest > i64::MAX.into() { Dtype::U64 } else { Dtype::I64 });
    let range = integer_range(dtype);
    if lowest > highest {
        fail!("there is no integer from {lowest} to {highest}; `high` itself is left out");
    } else if dtype.class() == Class::Float
        || dtype.class() == Class::Complex
        || !range.contains(&lowest)
        || !range.contains(&highest)
    {
        fail!("the integers from {lowest} to {highest} do not fit {}", dtype.numpy_name());
    }
    let values = between(args.draws()?.next(), dtype, &shape(args, &[])?, lowest, highest)?;
    Ok(values.mark_drawn_from(Some((lowest as f64, highest as f64 + 1.0))))
}

/// How many there are to choose from, and the array of them unless they are just the integers below that.
fn population(source: &Value) -> Result<(u64, Option<Array>)> {
    if source.is_scalar() {
        return Ok((source.size()? as u64, None));
    }
    Ok((source.len()?, Some(source.array()?)))
}

fn pick(source: Option<Array>, indices: Array) -> Result<Array> {
    source.map_or(Ok(indices.clone()), |source| take(&source, &indices, 0))
}

fn sample(args: &Args, population: u64, shape: &[usize]) -> Result<Array> {
    let count = limits::check_shape(shape)?;
    limits::check_bytes(if population / 8 <= count as u64 { population as usize * 8 } else { count * 40 })?;
    if count as u64 > population {
        fail!("{count} different elements cannot be chosen from {population}");
    }
    Array::from_words(
        Dtype::I64,
        shape,
        args.draws()?.next().sample(population, count).into_raw_vec_and_offset().0,
    )
}

fn choice(args: &Args) -> Result<Array> {
    let ((population, source), shape) = (population(args.value("a"))?, shape(args, &[])?);
    if population == 0 && !shape.contains(&0) {
        fail!("there is nothing to choose from");
    }
    let indices =
        match (args.optional("p", |p| numpy::to_array(p, Some(Dtype::F64)))?, args.flag("replace", true)?) {
            (None, true) => between(args.draws()?.next(), Dtype::I64, &shape, 0, i128::from(population) - 1)?,
            (None, false) => sample(args, population, &shape)?,
            (Some(_), false) => return Err(unsupported("`p` together with `replace=False`")),
            (Some(p), true) => {
                let (total, stream) = (Value::Array(p.total(Add)?).float()?, args.draws()?.next());
                let is_whole = (total - 1.0).abs() < 1e-6;
                if p.shape() != [population as usize]
                    || !is_whole
                    || p.with(Less, &Array::float(0.0))?.any()?
                {
                    fail!("`p` must hold {population} probabilities that add up to 1");
                }
                let bounds = p.accumulate(Add.reducer(Dtype::F64)?, 0)?;
                let last = f64::from_bits(bounds.word_at(population as isize - 1)?);
                search(
                    &bounds,
                    &drawn(Dtype::F64, &shape, move |position| (stream.unit(position) * last).to_bits())?,
                    true,
                )?
            }
        };
    pick(source, indices)
}
