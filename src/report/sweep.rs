//! Says which parameter values separate a case's failing variants from its passing ones.

use std::collections::HashSet;

use indexmap::IndexMap;
use itertools::Itertools;

use super::groups::Group;
use super::{RunResult, Status};
use crate::formula::Param;

/// Values of one parameter by their text, in the order of the sweep.
type Values<'a> = IndexMap<String, &'a Param>;

struct Split<'a> {
    name: &'a str,
    failing: Values<'a>,
    passing: Values<'a>,
}

/// A sentence that is true of exactly the failing variants, among those that have a verdict.
pub fn separation(group: &Group) -> Option<String> {
    let with_status =
        |status| group.results.iter().copied().filter(|result| result.status == status).collect_vec();
    let (failing, passing) = (with_status(Status::Fail), with_status(Status::Pass));
    if passing.is_empty() {
        return None;
    }
    let names = failing
        .first()?
        .params
        .keys()
        .filter(|name| failing.iter().all(|result| result.params.contains_key(*name)));
    let splits = names
        .map(|name| Split { name, failing: values(&failing, name), passing: values(&passing, name) })
        .collect_vec();
    let clean =
        splits.iter().filter(|split| split.failing.keys().all(|value| !split.passing.contains_key(value)));
    if let Some(split) =
        clean.filter(|split| !split.passing.is_empty()).min_by_key(|split| split.failing.len())
    {
        let rule = rule(split).map_or_else(String::new, |rule| format!(" ({rule})"));
        return Some(format!(
            "fails where {}{rule}; passes where {}",
            condition(split.name, split.failing.keys()),
            condition(split.name, split.passing.keys())
        ));
    }
    let condition = all_of(&splits, &passing).or_else(|| any_of(&splits, &failing))?;
    Some(format!("fails only where {condition}"))
}

fn values<'a>(results: &[&'a RunResult], name: &str) -> Values<'a> {
    results
        .iter()
        .filter_map(|result| result.params.get(name))
        .map(|value| (value.to_string(), value))
        .collect()
}

fn text(result: &RunResult, name: &str) -> String {
    result.params.get(name).map(Param::to_string).unwrap_or_default()
}

fn condition<'a>(name: &str, values: impl IntoIterator<Item = &'a String>) -> String {
    const MOST_LISTED: usize = 8;
    let values = values.into_iter().collect_vec();
    let more = if values.len() > MOST_LISTED {
        format!(" and {} more", values.len() - MOST_LISTED)
    } else {
        String::new()
    };
    format!("{name} = {}{more}", values.iter().take(MOST_LISTED).join(", "))
}

/// A simple rule that the failing integers follow and the passing ones break.
fn rule(split: &Split) -> Option<String> {
    let integers =
        |values: &Values| values.values().map(|value| value.as_integer()).collect::<Option<Vec<_>>>();
    let (failing, passing) = (integers(&split.failing)?, integers(&split.passing)?);
    if failing.len() < 2 || passing.len() < 2 {
        return None;
    }
    // The smallest power of two that divides no failing value.
    let tile = 2i128 << failing.iter().map(|value| value.trailing_zeros()).max()?.min(62);
    let largest_passing = passing.iter().max()?;
    if failing.iter().all(|value| value > largest_passing) {
        Some(format!("all above {largest_passing}"))
    } else {
        (!failing.contains(&0) && passing.iter().all(|value| value % tile == 0))
            .then(|| format!("none a multiple of {tile}"))
    }
}

/// The fewest parameters whose failing values never all come together in a pass.
fn all_of(splits: &[Split], passing: &[&RunResult]) -> Option<String> {
    let separates = |splits: &[&Split]| {
        !passing
            .iter()
            .any(|result| splits.iter().all(|split| split.failing.contains_key(&text(result, split.name))))
    };
    let mut needed = splits.iter().collect_vec();
    if !separates(&needed) {
        return None;
    }
    for index in (0..needed.len()).rev() {
        let split = needed.remove(index);
        if !separates(&needed) {
            needed.insert(index, split);
        }
    }
    Some(needed.iter().map(|split| condition(split.name, split.failing.keys())).join(" and "))
}

/// The values that never pass, if every failure has one of them.
fn any_of(splits: &[Split], failing: &[&RunResult]) -> Option<String> {
    let mut unexplained = failing.to_vec();
    let mut conditions = Vec::new();
    for split in splits {
        let fatal = split.failing.keys().filter(|value| !split.passing.contains_key(*value)).collect_vec();
        let (before, lookup) = (unexplained.len(), fatal.iter().copied().collect::<HashSet<_>>());
        unexplained.retain(|result| !lookup.contains(&text(result, split.name)));
        if unexplained.len() < before {
            conditions.push(condition(split.name, fatal));
        }
    }
    unexplained.is_empty().then(|| conditions.join(", or where "))
}
