//! From a formula's text to the tree that the interpreter walks.

mod lower;
mod lower_statement;
mod names;
mod scan;
pub mod tree;

use std::ops::Range;

use ruff_python_ast::Stmt;
use ruff_python_ast::token::TokenKind;
use ruff_text_size::{Ranged, TextRange};

use self::lower::Lowering;
use self::tree::Statement;
use super::error::Result;
use super::functions::{self, Builtin};
use crate::diagnostic::{Diagnostic, Span};

/// A formula in an indented TOML string is parsed as the body of this block.
const INDENTED_BLOCK: &str = "if 1:\n";

pub struct Program {
    pub statements: Vec<Statement>,
    /// Each variable's name and what it means if nothing else has that name, by slot.
    pub variables: Vec<(String, Option<Builtin>)>,
    pub free_names: Vec<String>,
    /// Where each of them is first read.
    pub free_ranges: Vec<TextRange>,
    pub assigned_names: Vec<String>,
    pub canonical: String,
    pub text: Text,
}

/// The text that was parsed, and where it came from.
pub struct Text {
    parsed: String,
    /// The bytes at its start that the user did not write.
    added: usize,
    pub literal: Span,
}

impl Text {
    fn new(text: &str, literal: Span) -> Self {
        let first_line =
            text.lines().find(|line| !matches!(line.trim_start().bytes().next(), None | Some(b'#')));
        let prefix =
            if first_line.is_some_and(|line| line.starts_with([' ', '\t'])) { INDENTED_BLOCK } else { "" };
        Self { parsed: format!("{prefix}{text}"), added: prefix.len(), literal }
    }

    /// Points an error at a range of the text, unless it has a place already.
    #[cold]
    pub fn place(&self, error: Diagnostic, range: TextRange) -> Diagnostic {
        if error.span.is_some() { error } else { error.at(&self.span(range)) }
    }

    /// Where a range of the text stands in the file, or the whole literal where escapes hide the place.
    pub fn span(&self, range: TextRange) -> Span {
        let (text, literal) = (&self.parsed[self.added..], self.literal.text());
        let Range { start, end } = Range::<usize>::from(range);
        let own = |offset: usize| text.floor_char_boundary(offset.saturating_sub(self.added));
        let spelled = ["\n", "\r\n"].into_iter().find_map(|line_end| {
            let spell = |text: &str| text.replace('\n', line_end);
            let base = self.literal.range.start + literal.find(&spell(text))?;
            let [start, end] = [start, end].map(|offset| base + spell(&text[..own(offset)]).len());
            Some(Span::new(&self.literal.source, start..end))
        });
        spelled.unwrap_or_else(|| self.literal.clone())
    }
}

impl Program {
    pub fn parse(text: &str, literal: Span) -> Result<Self> {
        let text = Text::new(text, literal);
        scan::check(&text.parsed).map_err(|error| error.at(&text.literal))?;
        let parsed = ruff_python_parser::parse_module(&text.parsed).map_err(|error| {
            text.place(
                Diagnostic::new(format_args!("this is not Python syntax: {}", error.error)),
                error.location,
            )
        })?;
        let body = match &parsed.suite()[..] {
            [Stmt::If(block)] if text.added > 0 && block.elif_else_clauses.is_empty() => &block.body[..],
            [.., last] if text.added > 0 => {
                return Err(
                    text.place(Diagnostic::new("this is indented less than the first line"), last.range())
                );
            }
            body => body,
        };
        let mut lowering = Lowering::new(&text);
        let statements = lowering.block(body, true)?;
        let names = lowering.names;
        let (free_names, free_ranges) = names.free();

        let (mut canonical, mut depth) = (String::new(), 0);
        for token in parsed.tokens().iter().filter(|token| usize::from(token.start()) >= text.added) {
            match token.kind() {
                TokenKind::Comment | TokenKind::NonLogicalNewline => {}
                TokenKind::Indent => depth += 1,
                TokenKind::Dedent => depth -= 1,
                TokenKind::Newline => canonical.push('\n'),
                _ => {
                    let is_first = canonical.is_empty() || canonical.ends_with('\n');
                    let spaces = if is_first { (depth - i32::from(text.added > 0)).max(0) } else { 1 };
                    canonical.extend((0..spaces).map(|_| ' '));
                    canonical.push_str(&text.parsed[token.range()].replace('\r', ""));
                }
            }
        }
        canonical.truncate(canonical.trim_end().len());
        Ok(Self {
            statements,
            free_names,
            free_ranges,
            assigned_names: names.assigned(),
            variables: names.into_slots().map(|name| (name.clone(), functions::bare(&name))).collect(),
            canonical,
            text,
        })
    }
}
