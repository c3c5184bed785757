//! Strings in which `{name}` stands for a parameter.

use std::path::{Component, PathBuf};

use schemars::JsonSchema;

use super::values::{FromValue, List, Literal, NoTable, Value, deserialize_from_value};
use super::{Variant, spanned};
use crate::diagnostic::{Diagnostic, Span};
use crate::formula::{Param, Params};

#[derive(Clone, Debug, JsonSchema)]
#[schemars(with = "String", inline)]
pub struct Template {
    pieces: Vec<Piece>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
enum Piece {
    Text(String),
    Name(String),
}

deserialize_from_value!(Template);

impl FromValue for Template {
    type Table = NoTable;

    fn from_value(value: Value, span: Span) -> Result<Self, Diagnostic> {
        match Literal::from_value(value, span.clone())?.0 {
            Param::Text(text) => Ok(Self { pieces: split(&text), span }),
            other => Err(span.error(format!("expected a string, such as \"{other}\""))),
        }
    }
}

/// Braces that enclose anything but a name are text, and `}}` is one brace only where it closes a `{{`,
/// so that shader code can be written either way.
fn split(mut rest: &str) -> Vec<Piece> {
    let mut pieces = Vec::new();
    let mut text = String::new();
    let mut open_escapes = 0;
    while let Some(next) = rest.chars().next() {
        let mut taken = next.len_utf8();
        if rest.starts_with("{{") {
            (taken, open_escapes) = (2, open_escapes + 1);
        } else if rest.starts_with("}}") && open_escapes > 0 {
            (taken, open_escapes) = (2, open_escapes - 1);
        } else if let Some(name) = leading_placeholder(rest) {
            pieces.extend([Piece::Text(std::mem::take(&mut text)), Piece::Name(name.to_owned())]);
            spanned::note_names(|names| names.elsewhere.extend([name.to_owned()]));
            rest = &rest[name.len() + 2..];
            continue;
        }
        text.push(next);
        rest = &rest[taken..];
    }
    pieces.push(Piece::Text(text));
    pieces
}

fn leading_placeholder(text: &str) -> Option<&str> {
    let inner = text.strip_prefix('{')?;
    let (name, after) = inner.split_at(inner.find(|c| !is_name_char(c))?);
    (after.starts_with('}') && is_name(name)).then_some(name)
}

fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_numeric()) && text.chars().all(is_name_char)
}

/// Fills in templates for one variant.
#[derive(Clone, Copy)]
pub struct Filler<'a> {
    pub variant: &'a Variant,
    pub params: &'a Params,
}

impl Filler<'_> {
    pub fn text(self, template: &Template) -> Result<String, Diagnostic> {
        let mut filled = String::new();
        for piece in &template.pieces {
            match piece {
                Piece::Text(text) => filled.push_str(text),
                Piece::Name(name) => {
                    filled.push_str(&self.lookup(name).ok_or_else(|| self.unknown(name, template))?)
                }
            }
        }
        Ok(filled)
    }

    pub fn optional(self, template: &Option<Template>) -> Result<Option<String>, Diagnostic> {
        template.as_ref().map(|template| self.text(template)).transpose()
    }

    pub fn texts(self, templates: &[Template]) -> Result<Vec<String>, Diagnostic> {
        templates.iter().map(|template| self.text(template)).collect()
    }

    fn lookup(self, name: &str) -> Option<String> {
        match (self.params.get(name), name) {
            (Some(value), _) => Some(value.to_string()),
            (None, "variant") => Some(self.variant.name.clone()),
            (None, "case_dir") => Some(self.variant.case.dir.display().to_string()),
            (None, _) => None,
        }
    }

    fn unknown(self, name: &str, template: &Template) -> Diagnostic {
        let known = self.params.keys().map(String::as_str).chain(["variant", "case_dir"]);
        let error = template.span.error(format!("`{{{name}}}` names no parameter"));
        error.help("write `{{` for a brace").suggest(name, known)
    }

    /// A program and its arguments.
    pub fn command(self, words: &List<Template>) -> Result<Vec<String>, Diagnostic> {
        let command = self.texts(words)?;
        if command.first().is_none_or(|program| program.is_empty() || !words.is_list && program.contains(' '))
        {
            let error = words.span.error("a command is a list of strings, the program first");
            return Err(error.help("no shell is involved: write [\"python3\", \"script.py\"]"));
        }
        Ok(command)
    }

    /// A path from the case's folder. A backslash separates too, so that a case works on every system.
    pub fn path(self, template: &Template) -> Result<PathBuf, Diagnostic> {
        Ok(self.variant.case.dir.join(self.text(template)?.replace('\\', "/")))
    }

    pub fn existing_file(self, template: &Template) -> Result<PathBuf, Diagnostic> {
        let path = self.path(template)?;
        if path.is_file() {
            return Ok(path);
        }
        let siblings =
            path.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
        let names = siblings.map(|entry| entry.file_name().to_string_lossy().into_owned());
        let typed = path.file_name().unwrap_or_default().to_string_lossy();
        let error = template.span.error(format!("there is no file `{}`", self.text(template)?));
        Err(error
            .help("paths are relative to the case file")
            .suggest(&typed, names.filter(|name| *name != typed)))
    }

    /// A path that stays inside the fresh folder that a program runs in.
    pub fn inner_path(self, template: &Template) -> Result<PathBuf, Diagnostic> {
        let text = self.text(template)?.replace('\\', "/");
        let mut path = PathBuf::new();
        for component in std::path::Path::new(&text).components() {
            match component {
                Component::Normal(name) => path.push(name),
                Component::CurDir => {}
                Component::ParentDir if path.pop() => {}
                _ => {
                    let error =
                        template.span.error(format!("`{text}` lies outside the program's fresh folder"));
                    return Err(error.help("write the path from the top of that folder"));
                }
            }
        }
        Ok(path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(text: &str) -> String {
        let show = |piece| match piece {
            Piece::Text(text) => text,
            Piece::Name(name) => format!("<{name}>"),
        };
        split(text).into_iter().map(show).collect()
    }

    #[test]
    fn only_a_name_in_single_braces_is_a_placeholder() {
        assert_eq!(shown("const N = {n}; {é_1}"), "const N = <n>; <é_1>");
        assert_eq!(shown("{{n}} {{{n}}} {{ a }"), "{n} {<n>} { a }");
        assert_eq!(shown("fn f() { if a { b({n}); }} {} {1} {"), "fn f() { if a { b(<n>); }} {} {1} {");
    }
}
