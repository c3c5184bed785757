//! Finds operators, operands and statements in source text, for which naga keeps only the span of the whole.

use std::ops::Range;
use std::sync::Arc;

use naga::BinaryOperator;

use super::expressions::ConstantEdit;
use crate::diagnostic::Span;

/// Ranges are in the whole file.
pub(super) struct Edit {
    pub range: Range<usize>,
    replacement: String,
}

impl Edit {
    pub fn new(range: Range<usize>, replacement: impl ToString) -> Self {
        Self { range, replacement: replacement.to_string() }
    }

    /// The lines that the edit touches, before and after it. A line that it leaves blank is gone.
    pub fn lines(&self, text: &str) -> (Vec<String>, Vec<String>) {
        let start = text[..self.range.start].rfind('\n').map_or(0, |newline| newline + 1);
        let end = text[self.range.end..].find('\n').map_or(text.len(), |newline| self.range.end + newline);
        let edited = [&text[start..self.range.start], &self.replacement, &text[self.range.end..end]].concat();
        let lines = |text: &str| text.trim_end().lines().map(str::to_owned).collect();
        (lines(&text[start..end]), lines(&edited))
    }
}

/// An expression or a statement.
pub(super) struct Code<'a> {
    site: &'a Span,
    /// The whole file.
    text: &'a str,
}

pub(super) fn symbol(op: BinaryOperator) -> &'static str {
    use BinaryOperator as B;
    match op {
        B::Add => "+",
        B::Subtract => "-",
        B::Multiply => "*",
        B::Divide => "/",
        B::Modulo => "%",
        B::Equal => "==",
        B::NotEqual => "!=",
        B::Less => "<",
        B::LessEqual => "<=",
        B::Greater => ">",
        B::GreaterEqual => ">=",
        B::And => "&",
        B::ExclusiveOr => "^",
        B::InclusiveOr => "|",
        B::LogicalAnd => "&&",
        B::LogicalOr => "||",
        B::ShiftLeft => "<<",
        B::ShiftRight => ">>",
    }
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '.'
}

/// The tokens of `range` outside any brackets, and the outermost brackets themselves.
fn outer_tokens(text: &str, range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    const LONG: [&str; 20] = [
        "<<=", ">>=", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "++", "--", "+=", "-=", "*=", "/=",
        "%=", "&=", "|=", "^=",
    ];
    let (mut at, mut depth) = (range.start, 0i32);
    std::iter::from_fn(move || {
        loop {
            let rest = text.get(at..range.end)?.trim_start();
            let (start, first) = (range.end - rest.len(), rest.chars().next()?);
            let comment_end =
                [("//", "\n"), ("/*", "*/")].into_iter().find(|(open, _)| rest.starts_with(open));
            let length = match comment_end {
                Some((_, close)) => rest.find(close).map_or(rest.len(), |end| end + close.len()),
                None if is_word(first) => rest.find(|c| !is_word(c)).unwrap_or(rest.len()),
                None => LONG
                    .iter()
                    .find(|long| rest.starts_with(**long))
                    .map_or(first.len_utf8(), |long| long.len()),
            };
            at = start + length;
            depth -= i32::from(")]}".contains(first));
            let is_outer = depth <= 0;
            depth += i32::from("([{".contains(first));
            if is_outer && comment_end.is_none() {
                return Some(start..at);
            }
        }
    })
}

/// naga's GLSL spans start at the last subscript or member of the name that opens them.
pub(super) fn with_whole_name(mut site: Span) -> Span {
    let mut depth = 0;
    let mut is_in_name = |c: char| {
        depth += i32::from(c == ']') - i32::from(c == '[');
        depth > 0 || (depth == 0 && (c == '[' || is_word(c)))
    };
    let before = &site.source.text[..site.range.start];
    if site.text().starts_with(['[', '.']) || before.ends_with('.') {
        let name = before.char_indices().rev().take_while(|&(_, c)| is_in_name(c));
        site.range.start = name.last().map_or(site.range.start, |(at, _)| at);
    }
    site
}

impl<'a> Code<'a> {
    pub fn new(site: &'a Span) -> Self {
        Self { site, text: &site.source.text }
    }

    fn tokens(&self, range: Range<usize>) -> impl Iterator<Item = (&'a str, Range<usize>)> + use<'a> {
        let text = self.text;
        outer_tokens(text, range).map(move |token| (&text[token.clone()], token))
    }

    fn trimmed(&self, range: Range<usize>) -> Range<usize> {
        let text = &self.text[range.clone()];
        let start = range.end - text.trim_start().len();
        start..start + text.trim().trim_end_matches(';').len()
    }

    /// The range of `other`, if that is a part of this code.
    pub fn part(&self, other: &Span) -> Option<Range<usize>> {
        let (whole, part) = (&self.site.range, &other.range);
        let is_inside = whole.start <= part.start && part.end <= whole.end && whole != part;
        (is_inside && Arc::ptr_eq(&self.site.source, &other.source)).then(|| part.clone())
    }

    /// Whether this code is the value in a constant's declaration.
    pub fn declares_constant(&self) -> bool {
        let end = self.site.range.start;
        let start = self.text[..end].rfind([';', '{', '}']).map_or(0, |at| at + 1);
        self.tokens(start..end).any(|(token, _)| matches!(token, "const" | "override"))
    }

    /// The last `op` or `op=` before the right operand that follows an operand, and so is not a unary one.
    fn operator(&self, op: BinaryOperator, right: Option<Range<usize>>) -> Option<Range<usize>> {
        let end = right.map_or(self.site.range.end, |right| right.start);
        let tokens: Vec<_> = self.tokens(self.site.range.start..end).collect();
        let is_assignment =
            |token: &str| token.strip_suffix('=') == Some(symbol(op)) && !matches!(token, "<=" | ">=");
        let pair = tokens.windows(2).rfind(|pair| {
            pair[0].0.ends_with(|c| is_word(c) || ")]".contains(c))
                && (pair[1].0 == symbol(op) || is_assignment(pair[1].0))
        })?;
        Some(pair[1].1.clone())
    }

    pub fn operand(
        &self,
        op: BinaryOperator,
        right: Option<Range<usize>>,
        is_right: bool,
    ) -> Option<Range<usize>> {
        let (operator, whole) = (self.operator(op, right)?, &self.site.range);
        Some(self.trimmed(if is_right { operator.end..whole.end } else { whole.start..operator.start }))
    }

    pub fn logical_operator(&self) -> Option<BinaryOperator> {
        [BinaryOperator::LogicalOr, BinaryOperator::LogicalAnd]
            .into_iter()
            .find(|op| self.operator(*op, None).is_some())
    }

    pub fn swap_operator(
        &self,
        from: BinaryOperator,
        to: BinaryOperator,
        right: Option<Range<usize>>,
    ) -> Option<Edit> {
        let (operator, whole) = (self.operator(from, right)?, self.site.range.clone());
        let (old, new) = (symbol(from), symbol(to));
        let name = operator.start..operator.start + old.len();
        if name != operator || !["&", "|", "^", "&&", "||"].contains(&old) {
            return Some(Edit::new(name, new));
        }
        // Different bitwise or logical operators need brackets to stand in one chain.
        let left = self.trimmed(whole.start..operator.start);
        let left_is_chain = self.tokens(left.clone()).any(|(token, _)| token == old);
        let is_in_chain =
            self.tokens(whole.end..self.text.len()).next().is_some_and(|(token, _)| token == old);
        let rest = [&self.text[left.end..operator.start], new, &self.text[operator.end..whole.end]].concat();
        let swapped = bracketed(&self.text[left], left_is_chain) + &rest;
        Some(Edit::new(whole, bracketed(&swapped, is_in_chain)))
    }

    pub fn replace_prefix(&self, from: &str, to: &str) -> Option<Edit> {
        let start = self.site.range.start;
        self.site.text().starts_with(from).then(|| Edit::new(start..start + from.len(), to))
    }

    pub fn move_index(&self, up: bool) -> Option<Edit> {
        let tokens: Vec<_> = self.tokens(self.site.range.clone()).collect();
        let [.., ("[", open), ("]", close)] = &tokens[..] else { return None };
        let index = self.trimmed(open.end..close.start);
        if self.text[index.clone()].starts_with(|c: char| c.is_ascii_digit())
            && self.tokens(index.clone()).count() == 1
        {
            return self
                .change_constant(index, if up { ConstantEdit::PlusOne } else { ConstantEdit::MinusOne });
        }
        let binds_loosely =
            self.tokens(index.clone()).any(|(token, _)| ["&", "|", "^", "<<", ">>", "?"].contains(&token));
        let moved = format!(
            "{} {} 1",
            bracketed(&self.text[index.clone()], binds_loosely),
            if up { '+' } else { '-' }
        );
        Some(Edit::new(index, moved))
    }

    pub fn change_constant(&self, range: Range<usize>, edit: ConstantEdit) -> Option<Edit> {
        let text = &self.text[range.clone()];
        // naga gives the 1 of `i++`, the zero of `var x: f32;` and the fixed side of `a && b` the span of the whole.
        if self.tokens(range.clone()).any(|(token, _)| ["++", "--", "var", "=", "&&", "||"].contains(&token))
        {
            return None;
        }
        let step = if matches!(edit, ConstantEdit::PlusOne) { 1 } else { -1 };
        let digits = text.trim_end_matches(['u', 'i', 'f', 'h', 'l']);
        let (suffix, is_compound) = (&text[digits.len()..], self.tokens(range.clone()).nth(1).is_some());
        let changed = match (edit, digits.parse::<i128>(), digits.parse::<f64>()) {
            (ConstantEdit::Zero, ..) => "0.0".into(),
            (ConstantEdit::Not, ..) => match text.parse::<bool>() {
                Ok(value) => (!value).to_string(),
                Err(_) => format!("!{}", bracketed(text, is_compound)),
            },
            (_, Ok(number), _) => format!("{}{suffix}", number + i128::from(step)),
            (_, _, Ok(number)) if number.is_finite() => format!("{:?}{suffix}", number + f64::from(step)),
            _ => {
                let binds_loosely =
                    self.tokens(range.clone()).any(|(token, _)| ["&", "|", "^", "<<", ">>"].contains(&token));
                format!("({} {} 1)", bracketed(text, binds_loosely), if step > 0 { '+' } else { '-' })
            }
        };
        Some(Edit::new(range, changed))
    }

    pub fn drop_assignment(&self) -> Option<Edit> {
        let is_assignment = |token: &str| {
            matches!(token, "++" | "--")
                || (token.ends_with('=') && !matches!(token, "==" | "!=" | "<=" | ">="))
        };
        let statement = self.trimmed(self.site.range.clone());
        self.tokens(statement.clone())
            .any(|(token, _)| is_assignment(token))
            .then(|| self.drop_statement(statement))?
    }

    /// The span of a built-in's call may cover only its name.
    pub fn drop_call(&self, prefix: &str) -> Option<Edit> {
        let start = self.site.range.start;
        let tokens: Vec<_> = self.tokens(start..self.text.len()).take(3).collect();
        let [(name, _), ("(", _), (")", close)] = &tokens[..] else { return None };
        name.starts_with(prefix).then(|| self.drop_statement(start..close.end))?
    }

    fn drop_statement(&self, statement: Range<usize>) -> Option<Edit> {
        let before = self.text[..statement.start].trim_end();
        let is_first_on_line = self.text[before.len()..statement.start].contains('\n');
        match self.tokens(statement.end..self.text.len()).next()? {
            // The first or last part of a `for`.
            (")", _) if before.ends_with(';') => Some(Edit::new(statement, "")),
            (";", _) if before.ends_with('(') => Some(Edit::new(statement, "")),
            // `let unused = atomicAdd(..);`
            (";", _) if before.ends_with('=') && !is_first_on_line => None,
            // The body of a GLSL `if` without braces.
            (";", end) if !is_first_on_line && !before.ends_with([';', '{', '}']) => {
                Some(Edit::new(statement.start..end.end, "{}"))
            }
            (";", end) => Some(Edit::new(statement.start..end.end, "")),
            _ => None,
        }
    }

    pub fn if_condition(&self) -> Option<Range<usize>> {
        let mut tokens = self.tokens(self.site.range.clone());
        let (_, keyword) = tokens.find(|(token, _)| *token == "if")?;
        let (_, open) = tokens.find(|(token, _)| *token == "{")?;
        let condition = self.trimmed(keyword.end..open.start);
        let is_bracketed = self.tokens(condition.clone()).map(|(token, _)| token).eq(["(", ")"]);
        Some(if is_bracketed { condition.start + 1..condition.end - 1 } else { condition })
    }

    pub fn last_argument(&self) -> Option<Range<usize>> {
        let tokens: Vec<_> = self.tokens(self.site.range.start..self.text.len()).take(3).collect();
        let [("select", _), ("(", open), (")", close)] = &tokens[..] else { return None };
        let arguments = self.text[open.end..close.start].trim_end().trim_end_matches(',');
        let end = open.end + arguments.len();
        let (_, comma) = self.tokens(open.end..end).filter(|(token, _)| *token == ",").last()?;
        Some(self.trimmed(comma.end..end))
    }
}

fn bracketed(text: &str, is_needed: bool) -> String {
    if is_needed { format!("({text})") } else { text.to_owned() }
}
