//! Finds trivial outputs that a tolerance would accept.

use super::block::Block;
use super::column::{BLOCK, Column, pieces};
use super::judge::Judge;
use super::scalar::Scalar;
use crate::array::Dtype;

/// How a trivial output would pass. It displays as the cause and the remedy.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}\nhelp: {}, or set `allow_weak = true`", self.cause(), self.remedy())]
pub enum Weakness {
    Zeros { field: Option<String> },
    Initial { field: Option<String> },
    Constant { field: Option<String>, value: String },
    NothingCompared,
}

impl Weakness {
    pub fn cause(&self) -> String {
        let within = |field: &Option<String>| {
            field.as_ref().map_or_else(String::new, |field| format!(" in field `{field}`"))
        };
        match self {
            Self::Zeros { field } => {
                format!(
                    "the tolerance would accept all zeros{}, although the golden is not zero",
                    within(field)
                )
            }
            Self::Initial { field } => {
                format!(
                    "the untouched initial contents{} would pass, although the golden differs from them",
                    within(field)
                )
            }
            Self::Constant { field, value } => {
                format!(
                    "the tolerance would accept the constant {value}{}, although the golden's values differ",
                    within(field)
                )
            }
            Self::NothingCompared => "the mask is false everywhere, so nothing is compared".to_owned(),
        }
    }

    fn remedy(&self) -> &'static str {
        match self {
            Self::NothingCompared => "mend the mask",
            _ => "tighten the tolerance, use inputs that spread the golden more",
        }
    }
}

pub fn of_part(judge: &Judge, initial: Option<&Column>, field: Option<&str>) -> Option<Weakness> {
    if judge.is_exact() {
        return None;
    }
    let field = || field.map(str::to_owned);
    let first = judge.first_compared()?;
    let probes =
        || (first..judge.len()).step_by((judge.len() / 8) | 1).filter(|&index| judge.is_compared(index));
    let slips_through = |actual: &Column| {
        probes().all(|index| judge.matches(index, actual.get(index)))
            && judge.accepts(actual)
            && !judge.exact().accepts(actual)
    };
    let zero = Scalar::real(judge.golden.dtype, 0);
    if probes().all(|index| judge.matches(index, zero)) && slips_through(&Column::constant(zero, judge.len()))
    {
        return Some(Weakness::Zeros { field: field() });
    } else if initial.is_some_and(slips_through) {
        return Some(Weakness::Initial { field: field() });
    } else if probes().any(|index| too_far_apart(judge, first, index)) {
        return None;
    }
    let value = accepted_constant(judge, first)?;
    Some(Weakness::Constant { field: field(), value: value.to_string() })
}

/// True only if no one value can match both elements.
fn too_far_apart(judge: &Judge, first: usize, second: usize) -> bool {
    let reach =
        |index| judge.limits_at(index).reach(judge.golden.dtype, judge.golden.get(index).value().abs());
    judge.golden.get(first).difference(judge.golden.get(second)).abs()
        > 1.001 * (reach(first) + reach(second))
}

/// A value that passes everywhere, if there is one and the golden is not itself constant.
///
/// It starts at one golden and moves just far enough for each element that rejects it. The real values that an
/// element accepts are an interval, so having to turn back proves that there is none. Complex values have no
/// such order, and the search gives up after a number of moves.
fn accepted_constant(judge: &Judge, first: usize) -> Option<Scalar> {
    const COMPLEX_MOVES: usize = 200;
    let mut value = judge.golden.get(first);
    let mut constant = Column::constant(value, judge.len());
    if judge.exact().accepts(&constant) {
        return None;
    }
    let (mut block, mut scratch, mut moves, mut upward) = (Block::default(), Vec::new(), 0, None);
    loop {
        let moves_before = moves;
        for range in pieces(0..judge.len(), BLOCK) {
            while block.examine(judge, range.clone(), constant.read(range.clone(), &mut scratch), 1.0)
                && block.wrong > 0
            {
                let index = range.start + block.worse_than(-1.0)?.0;
                let target = judge.golden.get(index);
                let up = target.difference(value) > 0.0;
                let hopeless =
                    if value.is_complex() { moves == COMPLEX_MOVES } else { *upward.get_or_insert(up) != up };
                let finite = target.value().is_finite() && value.value().is_finite();
                if hopeless || !finite || too_far_apart(judge, first, index) {
                    return None;
                }
                value = nearest_accepted(judge, index, value);
                constant = Column::constant(value, judge.len());
                moves += 1;
            }
        }
        if moves == moves_before {
            return Some(value);
        }
    }
}

/// The first value on the way from `rejected` to the golden at `index` that matches it.
fn nearest_accepted(judge: &Judge, index: usize, mut rejected: Scalar) -> Scalar {
    // Stopping short of the rim of a complex tolerance gets inside an overlap in few moves.
    let halvings = if rejected.is_complex() { 10 } else { 65 };
    let mut accepted = judge.golden.get(index);
    for _ in 0..halvings {
        let middle = midpoint(accepted, rejected);
        *(if judge.matches(index, middle) { &mut accepted } else { &mut rejected }) = middle;
    }
    accepted
}

fn midpoint(a: Scalar, b: Scalar) -> Scalar {
    let component = |k: usize| a.components()[k].value().midpoint(b.components()[k].value());
    match a.dtype {
        Dtype::C64 => Scalar { bits: [0, 1].map(|k| (component(k) as f32).to_bits().into()), ..a },
        Dtype::C128 => Scalar { bits: [0, 1].map(|k| component(k).to_bits()), ..a },
        dtype => Scalar::from_ordinal(dtype, a.ordinal().midpoint(b.ordinal())),
    }
}
