//! Puts a rule into words, and works out the tolerance that would pass where the error looks like rounding.

use super::judge::Judge;
use super::limits::Limits;
use super::mismatch::Failure;
use super::pattern::Pattern;
use super::scalar::{component_dtype, is_inexact};
use crate::array::Dtype;

/// `value` to at most `digits` significant digits, in a form that TOML reads too.
pub fn short(value: f64, digits: usize) -> String {
    let rounded = round(value, digits);
    if rounded == 0.0 || (1e-3..1e7).contains(&rounded.abs()) {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}

pub(super) fn round(value: f64, digits: usize) -> f64 {
    let rounded = format!("{value:.*e}", digits - 1).parse().unwrap_or(value);
    if f64::is_finite(rounded) { rounded } else { value }
}

/// The smallest number of `digits` significant digits that is not below `value`.
fn round_up(value: f64, digits: usize) -> String {
    let nearest = round(value, digits);
    let unit = 10f64.powf(value.log10().floor() + 1.0 - digits as f64);
    short(if nearest < value { nearest + unit } else { nearest }, digits)
}

pub(super) fn rule(judge: &Judge, is_default: bool) -> String {
    let Limits { atol, rtol, ulp, bits, flush_denormals } = judge.limits;
    let dtype = judge.golden.dtype;
    let atol_text = match judge.atols {
        Some(_) => "atol per element".to_owned(),
        None => format!("atol {}", short(atol, if is_default { 3 } else { 17 })),
    };
    let mut text = match ulp {
        _ if bits => "the same bits".to_owned(),
        _ if judge.has_no_slack() => "exact".to_owned(),
        0 => format!("{atol_text} + rtol {} * |golden|", short(rtol, 17)),
        _ if atol > 0.0 => format!("{ulp} ulp or {atol_text}"),
        _ => format!("{ulp} ulp"),
    };
    if is_default {
        let scaled = atol < Limits::default_for(dtype).atol;
        text +=
            &format!(" (the default for {dtype}{})", if scaled { ", atol scaled to the golden" } else { "" });
    }
    text + if flush_denormals { ", subnormals match zero" } else { "" }
}

/// Each keeps one limit of the present rule and raises the other just enough.
pub(super) fn would_pass(failure: &Failure, pattern: Option<&Pattern>) -> Vec<String> {
    // Covers the rounding of the errors themselves.
    const MARGIN: f64 = 1.0 + 1e-9;
    let (Limits { atol, rtol, ulp, bits, flush_denormals }, errors) =
        (failure.judge.limits, failure.survey.errors);
    if !matches!(pattern, None | Some(Pattern::Precision { .. })) || !looks_like_rounding(failure) {
        return Vec::new();
    } else if failure.judge.atols.is_some() {
        let factor = Some(failure.survey.worst.1 * MARGIN).filter(|factor| factor.is_finite());
        return factor
            .map(|factor| format!("{} times the tolerance", round_up(factor, 2)))
            .into_iter()
            .collect();
    } else if bits && errors.steps == 0.0 {
        return vec!["\"exact\"".to_owned()];
    }
    let table = |limits: &[(&str, String)]| {
        let given =
            limits.iter().filter(|(_, value)| value != "0").map(|(name, value)| format!("{name} = {value}"));
        let flush = flush_denormals.then(|| "flush_denormals = true".to_owned());
        format!("{{ {} }}", itertools::join(given.chain(flush), ", "))
    };
    let kept = |name, value: f64| (name, round_up(value, 3));
    let raised = |name, value: f64| (name, round_up(value * MARGIN, 2));
    let more_atol = raised("atol", atol + errors.missing_atol);
    let (first, second) = if ulp > 0 || failure.judge.has_no_slack() {
        let more_ulp = [("ulp", errors.steps.to_string()), kept("atol", atol)];
        ((errors.steps < 1e5).then(|| table(&more_ulp)), table(&[("ulp", ulp.to_string()), more_atol]))
    } else {
        let more_rtol = || table(&[kept("atol", atol), raised("rtol", rtol + errors.missing_rtol)]);
        ((errors.missing_rtol < 0.1).then(more_rtol), table(&[more_atol, kept("rtol", rtol)]))
    };
    first.into_iter().chain([second]).collect()
}

/// Whether every error is small beside its own golden, or beside a typical one as after a long sum.
fn looks_like_rounding(failure: &Failure) -> bool {
    let (survey, golden) = (&failure.survey, &failure.judge.golden);
    if !is_inexact(golden.dtype) || survey.measured() < survey.count || failure.unwritten() > 0 {
        return false;
    }
    let small = match component_dtype(golden.dtype) {
        Dtype::F64 => 1e-5,
        Dtype::F32 => 5e-3,
        Dtype::F16 => 2e-2,
        Dtype::Bf16 => 6e-2,
        _ => return survey.errors.steps <= 1.0,
    };
    let samples =
        (0..golden.len).step_by((golden.len / 64) | 1).filter(|&index| failure.judge.is_compared(index));
    let mut magnitudes: Vec<f64> =
        samples.map(|index| golden.get(index).value().abs()).filter(|m| m.is_finite()).collect();
    magnitudes.sort_by(f64::total_cmp);
    let typical = magnitudes.get(magnitudes.len() / 2).copied().unwrap_or(0.0);
    survey.errors.absolute <= small * typical
        || failure.judge.limits.rtol + survey.errors.missing_rtol <= small
}
