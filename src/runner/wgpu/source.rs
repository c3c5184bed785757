//! Joins a kernel's files and prelude into one text, and leads positions in it back to where they came from.

use std::error::Error;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::{fmt, iter};

use itertools::Itertools;

use crate::diagnostic::{Diagnostic, Source, Span};
use crate::finding_kind::FindingKind;
use crate::runner::Fault;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Wgsl,
    Glsl,
    Spirv,
}

#[derive(Debug)]
pub struct SourceMap {
    pub language: Language,
    /// The kernel's last file, as messages show it.
    pub path: PathBuf,
    /// What naga reads; empty for SPIR-V.
    pub text: String,
    /// The parts of `text` in order, each with its offset there.
    pieces: Vec<(usize, Span)>,
}

impl SourceMap {
    /// Every file's directives come first, as both languages demand, then the prelude, then the rest.
    pub fn join(language: Language, path: PathBuf, files: Vec<Source>, prelude: &str) -> Self {
        let mut sources: Vec<_> = files.into_iter().map(Arc::new).collect();
        let mut ends: Vec<_> = sources.iter().map(|file| directives_end(language, &file.text)).collect();
        let mut spans: Vec<_> =
            iter::zip(&sources, &ends).map(|(file, &end)| Span::new(file, 0..end)).collect();
        sources.insert(0, Arc::new(Source { path: "prelude".into(), text: prelude.to_owned() }));
        ends.insert(0, 0);
        spans.extend(iter::zip(&sources, ends).map(|(file, end)| Span::new(file, end..file.text.len())));

        let mut map = Self { language, path, text: String::new(), pieces: Vec::new() };
        for span in spans.into_iter().filter(|span| !span.range.is_empty()) {
            let start = map.text.len();
            map.text.extend([span.text(), "\n"]);
            map.pieces.push((start, span));
        }
        map
    }

    /// The place in the user's files, for a language that has text.
    pub fn span(&self, span: naga::Span) -> Option<Span> {
        let Range { mut start, end } = span.to_range()?;
        if self.starts_in_macro(span) {
            start = end - self.text.get(..end)?.rsplit('\n').next()?.trim_start().len();
        }
        let (offset, piece) = self.pieces.iter().rfind(|(offset, _)| *offset <= start)?;
        let place =
            |position: usize| (piece.range.start + position.saturating_sub(*offset)).min(piece.range.end);
        Some(Span::new(&piece.source, place(start)..place(end)))
    }

    /// naga places a macro's tokens at its definition, so a span that holds one runs from there to the line of its use.
    pub fn starts_in_macro(&self, span: naga::Span) -> bool {
        let is_in_directive = |position: usize| {
            let mut lines = self.text.get(..position).unwrap_or_default().rsplit('\n');
            let own = lines.next().unwrap_or_default();
            let first = lines.take_while(|line| line.trim_end().ends_with('\\')).last().unwrap_or(own);
            first.trim_start().starts_with('#')
        };
        let range = span.to_range().filter(|_| self.language == Language::Glsl);
        range.is_some_and(|range| is_in_directive(range.start) && !is_in_directive(range.end))
    }

    /// Marks `span`, or names the file where there is no place to mark.
    pub fn diagnostic(&self, span: naga::Span, message: impl fmt::Display) -> Diagnostic {
        match self.span(span) {
            Some(span) => span.error(message),
            None => Diagnostic::new(format!("{}: {message}", self.path.display())),
        }
    }

    pub fn fault(&self, kind: FindingKind, span: naga::Span, message: impl fmt::Display) -> Fault {
        Fault::from_diagnostic(kind, &self.diagnostic(span, message))
    }

    /// naga lists places from the outside in, so the last is the most exact.
    pub fn invalid(&self, error: &naga::WithSpan<naga::valid::ValidationError>) -> Fault {
        let span = error.spans().map(|(span, _)| *span).filter(naga::Span::is_defined).last();
        self.fault(FindingKind::Compile, span.unwrap_or_default(), causes(error.as_inner()))
    }

    /// A parser's error. If it is about an unknown name, the nearest one in the kernel is suggested.
    pub fn unparsed(&self, span: naga::Span, message: &str) -> Fault {
        let mut diagnostic = self.diagnostic(span, message);
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let about_a_name = ["no definition in scope", "invalid field accessor", "unknown "];
        if about_a_name.iter().any(|phrase| message.to_lowercase().contains(phrase)) {
            let marked = diagnostic.span.as_ref().map_or("", Span::text);
            let words = marked.split(|c| !is_word(c));
            let typed = words
                .filter(|word| message.split(|c| !is_word(c)).contains(word))
                .max_by_key(|word| word.len());
            let typed = typed.unwrap_or_default().to_owned();
            let built_in = naga::keywords::wgsl::BUILTIN_IDENTIFIERS.iter().copied();
            let known =
                self.text.split(|c| !is_word(c)).chain(built_in.filter(|_| self.language == Language::Wgsl));
            let is_name = |word: &&str| word.starts_with(|c: char| !c.is_numeric()) && *word != typed;
            diagnostic = diagnostic.suggest(&typed, known.filter(is_name));
        }
        Fault::from_diagnostic(FindingKind::Compile, &diagnostic)
    }
}

/// An error and what led to it, on one line.
pub fn causes(error: &dyn Error) -> String {
    iter::successors(Some(error), |&error| error.source()).map(ToString::to_string).dedup().join(": ")
}

/// Where the directives at the top of a file end.
fn directives_end(language: Language, text: &str) -> usize {
    let mut end = 0;
    loop {
        let rest = skip_comments(language, &text[end..]);
        let word =
            |text: &'_ str| text.split(|c: char| !c.is_alphanumeric() && c != '_').next().map(str::to_owned);
        let length = match (language, rest.strip_prefix('#')) {
            (Language::Wgsl, _)
                if matches!(word(rest).as_deref(), Some("enable" | "requires" | "diagnostic")) =>
            {
                rest.find(';').map(|semicolon| semicolon + 1)
            }
            (Language::Glsl, Some(line))
                if matches!(word(line.trim_start()).as_deref(), Some("version" | "extension")) =>
            {
                rest.lines().next().map(str::len)
            }
            _ => None,
        };
        match length {
            Some(length) => end = text.len() - rest.len() + length,
            None => return end,
        }
    }
}

/// Block comments nest in WGSL, and do not in GLSL.
fn skip_comments(language: Language, mut text: &str) -> &str {
    let mut depth = 0;
    loop {
        text = text.trim_start();
        if let Some(rest) = text.strip_prefix("/*").filter(|_| depth == 0 || language == Language::Wgsl) {
            (text, depth) = (rest, depth + 1);
        } else if let Some(rest) = text.strip_prefix("*/").filter(|_| depth > 0) {
            (text, depth) = (rest, depth - 1);
        } else if depth > 0 && !text.is_empty() {
            text = &text[text.ceil_char_boundary(1)..];
        } else if text.starts_with("//") {
            text = text.split_once('\n').map_or("", |(_, rest)| rest);
        } else {
            return text;
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn file() -> impl Strategy<Value = String> {
        let parts = ["enable f16;", "#version 450\n", "/*", "*/", "//", "\r\n", " ", "é", "fn f", ";"];
        prop::collection::vec(prop::sample::select(parts.to_vec()), 0..12).prop_map(|parts| parts.concat())
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn every_character_is_kept_once_and_leads_back_to_itself(
            texts in prop::collection::vec(file(), 1..4),
            prelude in file(),
            language in prop::sample::select(vec![Language::Wgsl, Language::Glsl]),
        ) {
            let source = |(index, text): (usize, &String)| Source { path: index.to_string().into(), text: text.clone() };
            let map = SourceMap::join(language, "0".into(), texts.iter().enumerate().map(source).collect(), &prelude);
            let mut places = Vec::new();
            for (start, character) in map.text.char_indices().filter(|(_, character)| *character != '\n') {
                let span = map.span(naga::Span::new(start as u32, (start + character.len_utf8()) as u32)).unwrap();
                prop_assert_eq!(span.text(), character.to_string());
                places.push(span.location());
            }
            prop_assert!(places.iter().all_unique());
            prop_assert_eq!(places.len(), (texts.concat() + &prelude).replace('\n', "").chars().count());
        }
    }
}
