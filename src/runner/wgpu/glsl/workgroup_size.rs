//! naga does not take `gl_WorkGroupSize` for a constant, so it is given the numbers.

use itertools::Itertools;
use pp_rs::token::{Punct, Token, TokenValue};

const NAME: &str = "gl_WorkGroupSize";

/// The text keeps its length. It is left alone unless each size is one number, or a macro for one.
pub fn spell_out(text: &mut String, tokens: &[Token]) {
    let sizes = ["local_size_x", "local_size_y", "local_size_z"].map(|axis| size(tokens, axis));
    let [Some(x), Some(y), Some(z)] = sizes else { return };
    let numbers = format!("uvec3({x},{y},{z})");
    let numbers = format!("{numbers:>0$}", NAME.len());
    for token in tokens.iter().filter(|token| is_word(token, NAME) && numbers.len() == NAME.len()) {
        let place = token.location.start as usize..token.location.end as usize;
        if text.get(place.clone()) == Some(NAME) {
            text.replace_range(place, &numbers);
        }
    }
}

fn size(tokens: &[Token], axis: &str) -> Option<u64> {
    let Some((_, _, value, after)) =
        tokens.iter().tuple_windows::<(_, _, _, _)>().find(|(name, ..)| is_word(name, axis))
    else {
        return Some(1);
    };
    match (&value.value, &after.value) {
        (TokenValue::Integer(number), TokenValue::Punct(Punct::Comma | Punct::RightParen)) => {
            Some(number.value)
        }
        _ => None,
    }
}

fn is_word(token: &Token, word: &str) -> bool {
    matches!(&token.value, TokenValue::Ident(found) if found == word)
}
