//! The reference page, docs/functions.md.

use itertools::Itertools;

use super::TABLE;
use super::lookup::ALIASES;
use super::methods::SHARED;

const INTRODUCTION: &str = "\
# Functions

Every function that [formulas](formulas.md) can call, with the arguments that it takes. Any other function or
argument is an error. `np.` and `random.` are optional, and arguments after `*` need their names.

This page is made from the table in `src/formula/functions/`; `UPDATE_DOCS=1 cargo test formulas` rewrites it.
";

pub fn reference_page() -> String {
    let mut page = INTRODUCTION.to_owned();
    for (title, functions) in TABLE {
        page += &format!("\n## {title}\n\n| function | result |\n| --- | --- |\n");
        for function in functions {
            let aliases = ALIASES.iter().filter(|alias| alias.1 == function.path());
            let method = SHARED.contains(&function.path()).then(|| "a method".to_owned());
            let others = aliases.map(|alias| format!("`{}`", alias.0)).chain(method).join(", ");
            let also = if others.is_empty() { others } else { format!(" Also {others}.") };
            let signature = function.signature.trim_start_matches("builtins.");
            page += &format!("| `{signature}` | {}{also} |\n", function.summary.replace('|', "\\|"));
        }
    }
    page
}
