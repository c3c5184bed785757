//! An audit for people at a terminal or reading a log.

use anstyle::AnsiColor;

use super::{CaseAudit, Survivor};
use crate::report::terminal::{BOLD, YELLOW, label, paint};
use crate::report::text::{block, indent, line};

/// One case, to be printed as soon as it is done.
pub fn render(audit: &CaseAudit) -> String {
    let heading =
        format!("{} {}  {}\n", label(audit.status), paint(BOLD, line(&audit.case)), line(&audit.headline()));
    let findings = audit
        .findings
        .iter()
        .map(|finding| format!("{}: {}", paint(BOLD, finding.kind), block(&finding.message)));
    let hints = audit.hints.iter().map(|hint| format!("{}: {}", paint(YELLOW, "hint"), line(&hint.message)));
    let notes = audit.notes.iter().map(|note| format!("{}: {}", paint(YELLOW, "note"), line(note)));
    let details = findings.chain(audit.survivors.iter().map(survivor)).chain(hints).chain(notes);
    let details: String = details.map(|detail| indent(&detail, "  ")).collect();
    if details.is_empty() { heading } else { format!("{heading}{details}\n") }
}

fn survivor(survivor: &Survivor) -> String {
    let mut text = line(&survivor.headline());
    for changed in block(&survivor.diff).lines() {
        let colour = if changed.starts_with('-') { AnsiColor::Red } else { AnsiColor::Green };
        text += &format!("\n  {}", paint(colour.on_default(), changed));
    }
    text
}
