//! One self-contained HTML page, and the shell that other pages share with it.

mod data;
mod maps;

use super::text::html;
use super::{Counts, Report};

/// ES modules, each after those that it imports.
const SCRIPTS: [&str; 5] = [
    include_str!("dom.js"),
    include_str!("maps.js"),
    include_str!("card.js"),
    include_str!("sweep.js"),
    include_str!("main.js"),
];

/// A whole page around `body`, in which every piece of users' text must have gone through [`html`].
///
/// The style sheet has `.card`, `table`, `pre`, `.muted`, `.added`, `.removed` and `.badge` with a status
/// (`.pass`, `.fail`, `.skip`). The page can load nothing from anywhere.
pub fn page(title: &str, body: &str) -> String {
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <meta http-equiv=\"Content-Security-Policy\" \
         content=\"default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n\
         <title>{}</title>\n<style>\n{}</style>\n</head>\n<body>\n{body}</body>\n</html>\n",
        html(title),
        concat!(include_str!("page.css"), include_str!("report.css")),
    )
}

pub fn render(report: &Report) -> String {
    // Without a `<`, nothing in the data can end its element. The script puts it on the page as text only.
    let data = data::page(report).to_string().replace('<', "\\u003c");
    let script = SCRIPTS.iter().flat_map(|script| script.lines()).filter(|line| !line.starts_with("import "));
    let body = format!(
        "<main><noscript>This report needs JavaScript.</noscript></main>\n\
         <script type=\"application/json\" id=\"data\">{data}</script>\n\
         <script type=\"module\">\n{}\n</script>\n",
        itertools::join(script, "\n"),
    );
    page(&format!("goldbin: {}", Counts::of(&report.results)), &body)
}
