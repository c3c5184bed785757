//! Verdicts, statistics and patterns. It knows nothing of how the bytes were made.

use serde::{Deserialize, Serialize};

use crate::array::{Contents, Layout, Tensor};
use crate::tolerance::{Tolerance, Unordered};

/// What a buffer must hold.
#[derive(Clone, Debug)]
pub struct Expectation {
    pub golden: Tensor,
    /// One for each of the layout's parts.
    pub parts: Vec<PartExpectation>,
    pub unordered: Option<Unordered>,
}

#[derive(Clone, Debug, Default)]
pub struct PartExpectation {
    pub tolerance: Tolerance,
    /// A bool tensor of the part's shape. Only elements where it is true are compared.
    pub mask: Option<Tensor>,
}

#[derive(Clone, Debug)]
pub enum Verdict {
    /// The largest share of its tolerance that any element used, from 0 to 1.
    Pass { tolerance_used: f64 },
    /// One for each part that is wrong.
    Fail(Vec<Mismatch>),
}

/// Everything that is known about one wrong buffer or field.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mismatch {
    pub field: Option<String>,
    /// Wrong elements, the unwritten ones included.
    pub count: u64,
    pub unwritten: u64,
}

/// How a trivial output would pass. It displays as the cause and the remedy.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Weakness {}

impl Expectation {
    /// Every part under one tolerance, with no mask.
    pub fn uniform(golden: Tensor, tolerance: &Tolerance) -> Self {
        let part = PartExpectation { tolerance: tolerance.clone(), mask: None };
        Self { parts: vec![part; golden.layout().parts().len()], golden, unordered: None }
    }

    /// `actual` has the golden's layout. Wrong elements that still equal `poison` count as unwritten.
    pub fn compare(&self, _actual: &Tensor, _poison: Option<&Contents>) -> Verdict {
        todo!()
    }

    /// The verdict alone, stopping at the first wrong element.
    pub fn accepts(&self, _actual: &Tensor) -> bool {
        todo!()
    }

    /// Initial contents of which no element can pass, whatever its golden and its tolerance. `None` where
    /// there are no such contents, as for an unordered buffer whose golden holds every value of its dtype.
    pub fn poison(&self) -> Option<Contents> {
        todo!()
    }

    /// Whether all zeros, `initial` or one constant would pass although the golden differs from them, or the
    /// mask leaves nothing to compare. It runs for every output of every check, so it must stop early.
    pub fn weakness(&self, _initial: Option<&Tensor>) -> Option<Weakness> {
        todo!()
    }
}

/// Two poisons for a buffer with no golden to avoid. They differ in every element, so an element that holds
/// the first after one run and the second after another was not written.
pub fn blind_poisons(_layout: &Layout) -> [Contents; 2] {
    todo!()
}

/// The flat indices of the elements of `actual` (records, if any field is) that still equal `poison`, ascending.
pub fn still_poisoned(_actual: &Tensor, _poison: &Contents) -> Vec<usize> {
    todo!()
}
