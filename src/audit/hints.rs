//! Points out data and tolerances that make a case blind, whatever its score.

use itertools::Itertools;

use super::subject::Subject;
use super::{Hint, HintKind};
use crate::array::Tensor;
use crate::case::{Buffer, Role, ToleranceSpec};
use crate::formula::Scope;
use crate::golden::BufferData;
use crate::tolerance::{Atol, Rule};

/// A tolerance is far too loose if no variant uses this share of it.
const LEAST_SHARE: f64 = 0.01;

pub(super) fn of(subjects: &[Subject]) -> Vec<Hint> {
    let names =
        subjects.iter().flat_map(|subject| subject.trial.buffers()).map(|buffer| &buffer.name).unique();
    names.flat_map(|name| of_buffer(subjects, name)).collect()
}

fn of_buffer(subjects: &[Subject], name: &str) -> Vec<Hint> {
    let all = subjects
        .iter()
        .flat_map(|subject| subject.trial.buffers().iter().zip(&subject.trial.goldens.buffers));
    let all: Vec<(&Buffer, &BufferData)> = all.filter(|(buffer, _)| buffer.name == name).collect();
    let buffer = all[0].0;
    let hint =
        |kind, message| Hint { kind, buffer: name.to_owned(), message, location: buffer.span.location() };
    let mut hints = Vec::new();

    let inits = all.iter().filter_map(|(_, data)| data.init.as_ref()).collect_vec();
    // In-place buffers are left out, as sums, minima and canvases start from one value by design.
    if buffer.role == Role::Input && are_constant(&inits) {
        let message = format!(
            "the input `{name}` is one value throughout, so reading the wrong element of it goes unseen"
        );
        hints.push(hint(HintKind::ConstantInput, message));
    }
    if are_constant(&all.iter().filter_map(|(_, data)| data.golden.as_ref()).collect_vec()) {
        let message = format!(
            "the golden of `{name}` is one value throughout, so writing the wrong element of it goes unseen"
        );
        hints.push(hint(HintKind::ConstantGolden, message));
    }

    let is_stated = buffer.parts.iter().flat_map(|part| &part.tolerance).any(allows_error);
    let shares =
        subjects.iter().flat_map(|subject| &subject.tolerance_used).filter(|(buffer, _)| buffer == name);
    if let Some(share) =
        shares.map(|(_, share)| *share).reduce(f64::max).filter(|share| is_stated && *share < LEAST_SHARE)
    {
        let message = if share > 0.0 {
            format!("the tolerance of `{name}` is {:.0} times the largest error seen", share.recip())
        } else {
            format!("`{name}` has a tolerance, but matches its golden exactly")
        };
        hints.push(hint(HintKind::LooseTolerance, message));
    }
    hints
}

/// A limit that needs the variant's names cannot be evaluated without them, and is taken to allow some.
fn allows_error(tolerance: &ToleranceSpec) -> bool {
    !matches!(
        tolerance.evaluate(&Scope::new(&Default::default()), &[]).map(|tolerance| tolerance.rule),
        Ok(Rule::Default
            | Rule::Exact
            | Rule::Bits
            | Rule::Close { atol: Atol::Uniform(0.0), rtol: 0.0 }
            | Rule::Ulp { ulp: 0, atol: None })
    )
}

/// Whether every tensor of several elements repeats its first, and there is such a tensor.
fn are_constant(tensors: &[&Tensor]) -> bool {
    let mut several = tensors.iter().filter(|tensor| tensor.layout().count() > 1).peekable();
    several.peek().is_some()
        && several.all(|tensor| {
            let bytes = tensor.unpacked();
            bytes.chunks(bytes.len() / tensor.layout().count()).all_equal()
        })
}
