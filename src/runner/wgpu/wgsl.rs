//! From WGSL text to naga's IR.

use itertools::Itertools;

use super::source::SourceMap;
use crate::runner::Fault;

pub fn parse(map: &SourceMap) -> Result<naga::Module, Fault> {
    naga::front::wgsl::parse_str(&map.text).map_err(|error| {
        let labels = error.labels().map(|(_, label)| label).filter(|label| !error.message().contains(label));
        let details = labels.chain(error.notes()).join("; ");
        let message = if details.is_empty() { error.to_string() } else { format!("{error} ({details})") };
        map.unparsed(error.labels().next().unwrap_or_default().0, &message)
    })
}
