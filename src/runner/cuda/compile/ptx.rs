//! Reads from PTX the little that a launch needs: kernels, their parameters, and whether state outlives a run.

use itertools::Itertools;

use super::signature::{Entry, Kind, Parameter};

/// The name, up to its number, of the variables in which `probe.h` spells a kernel's parameters.
pub const PROBE_VARIABLE: &str = "goldbin_kinds_";

pub struct Ptx(String);

impl Ptx {
    pub fn new(text: &str) -> Self {
        let mut code = String::with_capacity(text.len());
        let mut rest = text;
        while let Some(at) = rest.find(['/', '"']) {
            code += &rest[..at];
            rest = &rest[at..];
            let after =
                |start: usize, end: &str| rest[start..].split_once(end).map_or("", |(_, after)| after);
            let (kept, after) = match rest.as_bytes() {
                [b'/', b'/', ..] => ('\n', after(2, "\n")),
                [b'/', b'*', ..] => (' ', after(2, "*/")),
                [b'"', ..] => (' ', after(1, "\"")),
                _ => ('/', &rest[1..]),
            };
            code.push(kept);
            rest = after;
        }
        Self(code + rest)
    }

    pub fn entries(&self) -> Vec<Entry> {
        let declarations =
            self.0.split(".entry").skip(1).filter(|rest| rest.starts_with(char::is_whitespace));
        let entry = |declaration: &str| {
            let declaration = declaration.trim_start();
            let end = declaration.find(|c: char| c.is_whitespace() || "({".contains(c))?;
            let (symbol, rest) = declaration.split_at(end);
            let list = rest.trim_start().strip_prefix('(').and_then(|list| list.split_once(')'));
            let parameters = list.into_iter().flat_map(|(list, _)| list.split(',')).filter_map(parameter);
            Some(Entry { symbol: symbol.to_owned(), parameters: parameters.collect() })
        };
        declarations.filter_map(entry).collect()
    }

    /// Whether it uses `__device__` variables, which would carry values from one run into the next.
    pub fn has_state(&self) -> bool {
        let mentions = names(&self.0).counts();
        let mut variables = self.declarations(".global").flat_map(names);
        variables.any(|name| mentions[name] > 1 && !name.contains("$str"))
    }

    pub fn has_shared_memory(&self) -> bool {
        self.0.contains(".shared")
    }

    /// What the probe with this number found.
    pub fn probed_kinds(&self, number: usize) -> Option<Vec<Kind>> {
        let name = format!("{PROBE_VARIABLE}{number}[");
        let statement = self.declarations(".global").find(|statement| statement.contains(&name))?;
        let letters = statement.split_once('{')?.1.split_once('}')?.0.split(',');
        let letters: Vec<u8> = letters.map(|code| code.trim().parse::<u8>().ok()).collect::<Option<_>>()?;
        Some(letters.strip_suffix(b".")?.iter().map(|&letter| Kind::from_letter(letter)).collect())
    }

    fn declarations(&self, space: &'static str) -> impl Iterator<Item = &str> {
        let words = self.0.match_indices(space).map(|(at, _)| at);
        let alone = words.filter(|&at| self.0[..at].ends_with(|c: char| c.is_whitespace() || c == ';'));
        alone.filter_map(|at| self.0[at..].split(';').next())
    }
}

/// The words of `code` that are neither directives nor numbers.
fn names(code: &str) -> impl Iterator<Item = &str> {
    let words = code.split(|c: char| !c.is_alphanumeric() && !"_$%.".contains(c));
    words.filter(|word| word.starts_with(|c: char| c != '.' && !c.is_ascii_digit()))
}

/// Reads `.param .u64 .ptr .align 1 name` or `.param .align 8 .b8 name[16]`.
fn parameter(declaration: &str) -> Option<Parameter> {
    let (class, bits) = declaration.split(|c: char| c == '.' || c.is_whitespace()).find_map(|word| {
        let bits: usize = word.strip_prefix(['b', 'u', 's', 'f'])?.parse().ok()?;
        Some((word.as_bytes()[0], bits))
    })?;
    let count = declaration.split_once('[').and_then(|(_, rest)| rest.split_once(']')?.0.trim().parse().ok());
    let kind = match class {
        _ if declaration.contains(".ptr") => Kind::Pointer,
        b'f' if count.is_none() => Kind::Float,
        b'u' | b's' if count.is_none() && bits < 64 => Kind::Integer,
        _ if count.is_some() => Kind::Struct,
        _ => Kind::Unknown,
    };
    Some(Parameter { size: (bits / 8).saturating_mul(count.unwrap_or(1)), kind })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_and_parameters_are_read_past_comments_and_strings() {
        let ptx = Ptx::new(
            r#"// .entry commented()
            .file 1 "a//b/* .entry quoted().cu"
            .visible .entry first(.param .u64 .ptr .align 1 a, /* .u8, */ .param .f32 b,
                .param .align 4 .b8 c[12], .param .u16 d, .param .b32 e) { ret; }
            .entry second { ret; }"#,
        );
        let [first, second] = &ptx.entries()[..] else { panic!("{:?}", ptx.entries()) };
        let found = first.parameters.iter().map(|parameter| (parameter.size, parameter.kind)).collect_vec();
        let expected = [
            (8, Kind::Pointer),
            (4, Kind::Float),
            (12, Kind::Struct),
            (2, Kind::Integer),
            (4, Kind::Unknown),
        ];
        assert_eq!(found, expected);
        assert_eq!((second.symbol.as_str(), second.parameters.len()), ("second", 0));
    }

    #[test]
    fn only_a_variable_that_is_used_is_state() {
        let declared =
            ".global .u32 count = 1;\n.global .b8 $str[1];\n mov.u64 %rd1, $str; st.global.u32 [%rd1], 1;";
        assert!(!Ptx::new(&format!("\n{declared}")).has_state());
        assert!(Ptx::new(&format!("\n{declared} red.global.add.u32 [count+0], 1;")).has_state());
    }
}
