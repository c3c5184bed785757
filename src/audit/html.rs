//! An audit as one self-contained page.

use itertools::Itertools;

use super::{Audit, CaseAudit, Survivor};
use crate::report::Status;
use crate::report::html::page;
use crate::report::text::html;

pub fn render(audit: &Audit) -> String {
    let rows = audit.cases.iter().enumerate().map(|(number, case)| {
        let name = if has_details(case) {
            format!("<a href=\"#case-{number}\">{}</a>", html(&case.case))
        } else {
            html(&case.case)
        };
        format!(
            "<tr><td>{}</td><td>{name}</td><td>{}</td></tr>\n",
            badge(case.status),
            html(&case.headline())
        )
    });
    let cards = audit
        .cases
        .iter()
        .enumerate()
        .filter(|(_, case)| has_details(case))
        .map(|(number, case)| card(number, case));
    let body = format!(
        "<main>\n<h1>goldbin audit</h1>\n<p>{}</p>\n\
         <div class=\"card\"><table>\n<thead><tr><th>Status</th><th>Case</th><th>Score</th></tr></thead>\n<tbody>\n{}</tbody>\n</table></div>\n{}</main>\n",
        html(&audit.summary()),
        rows.format(""),
        cards.format(""),
    );
    page("goldbin audit", &body)
}

fn has_details(case: &CaseAudit) -> bool {
    case.findings.len() + case.survivors.len() + case.hints.len() + case.notes.len() > 0
}

fn badge(status: Status) -> String {
    let word = format!("{status:?}").to_lowercase();
    format!("<span class=\"badge {word}\">{word}</span>")
}

fn card(number: usize, case: &CaseAudit) -> String {
    let findings = case
        .findings
        .iter()
        .map(|finding| format!("<pre>{}: {}</pre>\n", finding.kind, html(&finding.message)));
    let hints = case.hints.iter().map(|hint| format!("<p>Hint: {}</p>\n", html(&hint.message)));
    let notes = case.notes.iter().map(|note| format!("<p class=\"muted\">Note: {}</p>\n", html(note)));
    format!(
        "<section class=\"card\" id=\"case-{number}\">\n<h2>{} {}</h2>\n<p class=\"muted\">{}</p>\n{}</section>\n",
        badge(case.status),
        html(&case.case),
        html(&case.headline()),
        findings.chain(hints).chain(notes).chain(case.survivors.iter().map(survivor)).format(""),
    )
}

fn survivor(survivor: &Survivor) -> String {
    let lines = survivor.diff.lines().map(|line| {
        format!(
            "<span class=\"{}\">{}</span>",
            if line.starts_with('-') { "removed" } else { "added" },
            html(line)
        )
    });
    let diff =
        if survivor.diff.is_empty() { String::new() } else { format!("<pre>{}</pre>\n", lines.format("\n")) };
    format!("<p>{}</p>\n{diff}", html(&survivor.headline()))
}
