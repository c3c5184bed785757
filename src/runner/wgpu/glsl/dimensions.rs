//! naga reads `float a[2][3]` as three arrays of two, so it is given each declaration's sizes in reverse.

use itertools::Itertools;
use pp_rs::token::{Punct, Token, TokenValue};

/// What is known at one depth of brackets, braces or parentheses.
#[derive(Default)]
struct Level {
    /// Whether the statement here began with a type and a name.
    is_declaration: bool,
    /// Whether the last name here is being declared.
    declares_name: bool,
    /// Where each of a run of `[...]` starts.
    sizes: Vec<usize>,
}

/// The result is as long as `text`, so that spans hold for both.
pub fn reverse(text: &str, tokens: &[Token]) -> String {
    let (mut reversed, mut outer, mut level) = (text.to_owned(), Vec::new(), Level::default());
    for (before, token, after) in tokens.iter().tuple_windows() {
        match token.value {
            TokenValue::Ident(_) => {
                level.declares_name = is_name(before)
                    || before.value == TokenValue::Punct(Punct::RightBracket)
                    || before.value == TokenValue::Punct(Punct::Comma) && level.is_declaration;
                level.is_declaration |= level.declares_name;
            }
            TokenValue::Punct(Punct::Semicolon) => level = Level::default(),
            TokenValue::Punct(opening @ (Punct::LeftBracket | Punct::LeftParen | Punct::LeftBrace)) => {
                level.sizes.extend((opening == Punct::LeftBracket).then_some(token.location.start as usize));
                level.declares_name &= opening == Punct::LeftBracket;
                outer.push(std::mem::take(&mut level));
            }
            TokenValue::Punct(Punct::RightBracket | Punct::RightParen | Punct::RightBrace) => {
                level = outer.pop().unwrap_or_default();
                if after.value == TokenValue::Punct(Punct::LeftBracket) {
                    continue;
                }
                // Sizes may also follow the type, as in `float[2][3] a` and in a constructor.
                let is_type = is_name(after) || after.value == TokenValue::Punct(Punct::LeftParen);
                let mut cuts = std::mem::take(&mut level.sizes);
                cuts.push(token.location.end as usize);
                if level.declares_name || is_type {
                    reverse_pieces(text, &cuts, &mut reversed);
                }
            }
            _ => {}
        }
    }
    reversed
}

fn is_name(token: &Token) -> bool {
    matches!(&token.value, TokenValue::Ident(word) if !["return", "else", "do", "case"].contains(&&**word))
}

fn reverse_pieces(text: &str, cuts: &[usize], target: &mut String) {
    let pieces: Option<String> = cuts.windows(2).rev().map(|ends| text.get(ends[0]..ends[1])).collect();
    if let (&[start, _, .., end], Some(pieces)) = (cuts, pieces)
        && target.get(start..end).is_some()
    {
        target.replace_range(start..end, &pieces);
    }
}
