//! One self-contained HTML page, and the shell that other pages share with it.

use super::text::html;
use super::{Report, terminal};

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
        include_str!("page.css"),
    )
}

pub fn render(report: &Report) -> String {
    page("goldbin", &format!("<pre>{}</pre>", html(&terminal::plain(&terminal::render(report, false)))))
}
