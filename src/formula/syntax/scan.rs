//! Bounds the depth of a formula from its tokens, since even dropping a very deep tree overflows the stack.

use ruff_python_ast::token::TokenKind as Token;
use ruff_python_parser::{Mode, lexer};

use crate::formula::error::{Result, fail, unsupported};
use crate::formula::limits::{NESTING, OPERATORS};

pub fn check(text: &str) -> Result<()> {
    if u32::try_from(text.len()).is_err() {
        fail!("a formula cannot be longer than 4 GiB");
    }
    // For each open bracket or block: what closes it, and the operators before it that may become its
    // ancestors.
    let mut open: Vec<(Token, usize)> = Vec::new();
    let (mut lexer, mut operators) = (lexer::lex(text, Mode::Module), 0);
    loop {
        let token = lexer.next_token();
        let (closer, before) = open.last().copied().unwrap_or((Token::EndOfFile, 0));
        match token {
            Token::EndOfFile => return Ok(()),
            // These nest across commas.
            Token::Lambda | Token::Yield => return Err(unsupported("`lambda` or `yield`")),
            Token::Comma | Token::Semi | Token::Newline => operators = before,
            Token::Name | Token::Int | Token::Float | Token::Comment | Token::NonLogicalNewline => {}
            Token::Lpar => open.push((Token::Rpar, operators)),
            Token::Lsqb => open.push((Token::Rsqb, operators)),
            Token::Lbrace => open.push((Token::Rbrace, operators)),
            Token::Indent => open.push((Token::Dedent, operators)),
            _ if token == closer => {
                open.pop();
                operators = before + usize::from(token != Token::Dedent);
            }
            _ => operators += 1,
        }
        if open.len() > NESTING {
            fail!("brackets and blocks are nested past the limit of {NESTING}");
        } else if operators > OPERATORS {
            fail!("an expression is past the limit of {OPERATORS} operators; split it into statements");
        }
    }
}
