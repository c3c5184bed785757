//! Words and numbers for reports, and the escaping that keeps users' text from acting as anything else.

use std::fmt::Write;

use itertools::Itertools;

pub use crate::compare::short;

/// Spells out every character that could steer a terminal or reorder text, apart from line ends and tabs.
pub fn block(text: &str) -> String {
    text.lines().map(|text| escape(text, |c| c == '\t')).join("\n")
}

/// As [`block`], on one line.
pub fn line(text: &str) -> String {
    escape(text, |_| false)
}

fn escape(text: &str, keep: fn(char) -> bool) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        let invisible =
            matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}');
        if (c.is_control() || invisible) && !keep(c) {
            escaped.extend(c.escape_default());
        } else {
            escaped.push(c);
        }
    }
    // A GitHub Actions runner obeys `##[name]` anywhere in a log, and `::name::` at the start of a line.
    if escaped.trim_start().starts_with("::") {
        escaped = escaped.replacen("::", "\\::", 1);
    }
    if escaped.contains("##[") { escaped.replace("##[", "##\\[") } else { escaped }
}

/// For HTML text and quoted attributes.
pub fn html(text: &str) -> String {
    entities(&block(text), |_, c, _| "&<>\"'".contains(c))
}

/// For one line of Markdown, in a table or not. An entity is never taken for markup.
pub fn markdown(text: &str) -> String {
    entities(&line(text), |before, c, after| match c {
        ',' | '=' | '/' | ';' | '%' | '(' | ')' => false,
        '.' => !(before.is_ascii_digit() && after.is_ascii_digit()),
        '_' | '-' => !(before.is_alphanumeric() && after.is_alphanumeric()),
        _ => c.is_ascii_punctuation(),
    })
}

/// `is_special` sees each character between its neighbours.
fn entities(text: &str, is_special: fn(char, char, char) -> bool) -> String {
    let mut escaped = String::with_capacity(text.len());
    for (before, c, after) in [' '].into_iter().chain(text.chars()).chain([' ']).tuple_windows() {
        let _ = if is_special(before, c, after) {
            write!(escaped, "&#{};", u32::from(c))
        } else {
            escaped.write_char(c)
        };
    }
    escaped
}

/// Puts `prefix` before each line that is not empty, and a line end after each.
pub fn indent(text: &str, prefix: &str) -> String {
    text.lines().flat_map(|text| [if text.is_empty() { "" } else { prefix }, text, "\n"]).collect()
}

/// The start of `text`, if it is longer than about `limit` bytes.
pub fn clip(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        text.to_owned()
    } else {
        format!("{}...", &text[..text.floor_char_boundary(limit)])
    }
}

/// `1,048,576`.
pub fn thousands(count: u64) -> String {
    let digits = count.to_string();
    digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).join(",")
}

/// `1 variant`, `2 variants`.
pub fn plural(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", thousands(count as u64), if count == 1 { "" } else { "s" })
}

pub fn duration(seconds: f64) -> String {
    match seconds {
        _ if seconds >= 1.0 => format!("{} s", short(seconds, 3)),
        _ if seconds >= 1e-3 => format!("{} ms", short(seconds * 1e3, 3)),
        _ => format!("{} us", short(seconds * 1e6, 3)),
    }
}
