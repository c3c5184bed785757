//! Turns a runner's measurements into timings, and holds them to the case's bounds.

use itertools::Itertools;

use super::results::from_diagnostic;
use crate::case::{Bound, Metric, Plan};
use crate::compare::short;
use crate::finding_kind::FindingKind;
use crate::report::{RunResult, StepTiming};
use crate::runner::{Mode, StepMeasurement};

/// What to ask the runner for. A bound is measured even without `--time`.
pub fn mode(plan: &Plan, time: bool) -> Mode {
    let counter = |bound: &Bound| match &bound.metric {
        Metric::Counter(name) => Some((bound.step, name.clone())),
        _ => None,
    };
    Mode {
        time: time || plan.bounds.iter().any(|bound| counter(bound).is_none()),
        counters: plan.bounds.iter().filter_map(counter).unique().collect(),
        ..Mode::default()
    }
}

pub fn add_to(result: &mut RunResult, plan: &Plan, measurements: &[StepMeasurement]) {
    let timings = (0..plan.work.len()).map(|step| timing(plan, step, measurements)).collect_vec();
    for bound in &plan.bounds {
        let Bound { metric, span, .. } = bound;
        match read(bound, &timings[bound.step], measurements) {
            Ok(value) => result.findings.extend(broken_limit(bound, value).map(|breach| {
                from_diagnostic(FindingKind::Bound, &span.error(format!("{metric} is {breach}")))
            })),
            Err(cause) => result.notes.push(format!("the bound on {metric} was not checked: {cause}")),
        }
    }
    result.timings =
        timings.into_iter().filter(|timing| timing.runs > 0 || !timing.counters.is_empty()).collect();
}

fn timing(plan: &Plan, step: usize, measurements: &[StepMeasurement]) -> StepTiming {
    let own = || measurements.iter().filter(|measurement| measurement.step == step);
    let seconds =
        own().flat_map(|measurement| &measurement.seconds).copied().sorted_by(f64::total_cmp).collect_vec();
    let median = quantile(&seconds, 0.5);
    let billions_per_second =
        |work: Option<f64>| Some(work? / median.filter(|&seconds| seconds > 0.0)? / 1e9);
    let counters = own().flat_map(|measurement| &measurement.counters);
    StepTiming {
        step: step + 1,
        median_seconds: median,
        spread_seconds: quantile(&seconds, 0.75).zip(quantile(&seconds, 0.25)).map(|(high, low)| high - low),
        runs: seconds.len(),
        gb_per_second: billions_per_second(plan.work[step].bytes),
        gflop_per_second: billions_per_second(plan.work[step].flops),
        counters: counters
            .filter_map(|(name, value)| {
                Some((name.clone(), value.clone().ok().filter(|value| value.is_finite())?))
            })
            .collect(),
    }
}

fn quantile(sorted: &[f64], share: f64) -> Option<f64> {
    let position = share * sorted.len().checked_sub(1)? as f64;
    let (low, high) = (sorted[position.floor() as usize], sorted[position.ceil() as usize]);
    Some(low + (high - low) * position.fract())
}

fn read<'a>(bound: &Bound, timing: &StepTiming, measurements: &'a [StepMeasurement]) -> Result<f64, &'a str> {
    const NO_TIME: &str = "the device gave no time";
    match &bound.metric {
        Metric::Milliseconds => timing.median_seconds.map(|seconds| seconds * 1e3).ok_or(NO_TIME),
        Metric::GbPerSecond => timing.gb_per_second.ok_or(NO_TIME),
        Metric::GflopPerSecond => timing.gflop_per_second.ok_or(NO_TIME),
        Metric::Counter(wanted) => timing.counters.get(wanted).copied().ok_or_else(|| {
            let mut counters = measurements.iter().flat_map(|measurement| &measurement.counters);
            let cause = counters.find_map(|(name, value)| value.as_ref().err().filter(|_| name == wanted));
            cause.map_or("the runner cannot read it", String::as_str)
        }),
    }
}

fn broken_limit(bound: &Bound, value: f64) -> Option<String> {
    let below = bound.min.filter(|&min| value < min).map(|min| ("below the minimum", min));
    let (side, limit) =
        below.or(bound.max.filter(|&max| value > max).map(|max| ("above the maximum", max)))?;
    // Six digits, or as many more as tell the two apart.
    let digits = (6..17).find(|&digits| short(value, digits) != short(limit, digits)).unwrap_or(17);
    Some(format!("{}, {side} of {}", short(value, digits), short(limit, digits)))
}

#[cfg(test)]
mod tests {
    use super::quantile;

    #[test]
    fn quantiles_interpolate() {
        assert_eq!(quantile(&[], 0.5), None);
        assert_eq!(quantile(&[3.0], 0.75), Some(3.0));
        assert_eq!(quantile(&[1.0, 2.0, 4.0, 8.0], 0.5), Some(3.0));
        assert_eq!(quantile(&[1.0, 2.0, 4.0, 8.0], 0.25), Some(1.75));
    }
}
