//! The formula language: against NumPy, and through `gen`.

mod errors;
mod numpy;
mod odd_arguments;
mod random;
mod values;

use std::sync::Arc;
use std::{env, fs};

use goldbin::diagnostic::{Diagnostic, Source, Span};
use goldbin::formula::{Formula, reference_page};

use crate::support::{Sandbox, repository};

const RUNNER: &str = "[exec]\ncommand = [\"true\"]\n";

/// A project whose case has the given top-level lines, and one golden for each `(dtype, shape, formula)`,
/// in the buffers `y0`, `y1` and so on.
fn project(top: &str, goldens: &[(&str, &str, &str)]) -> Sandbox {
    let mut case = format!("{top}\n");
    for (index, (dtype, shape, formula)) in goldens.iter().enumerate() {
        case += &format!(
            "[buffers.y{index}]\ndtype = '{dtype}'\nshape = {shape}\ngolden = \"\"\"{formula}\"\"\"\n"
        );
    }
    let sandbox = Sandbox::new();
    sandbox.write("cases/case.toml", case + RUNNER);
    sandbox
}

#[track_caller]
fn generated(top: &str, goldens: &[(&str, &str, &str)]) -> Sandbox {
    let sandbox = project(top, goldens);
    sandbox.run("gen").exits(0);
    sandbox
}

fn golden<T: bytemuck::Pod>(sandbox: &Sandbox, index: usize) -> Vec<T> {
    sandbox.values(&format!("golden/case/default/y{index}.golden.bin"))
}

fn parse(text: &str) -> Result<Formula, Diagnostic> {
    let source = Arc::new(Source { path: "formula".into(), text: text.to_owned() });
    Formula::parse(text, Span::new(&source, 0..text.len()))
}

/// Every function of the table, with its prefix.
fn function_paths() -> Vec<String> {
    let path = |line: &str| Some(line.strip_prefix("| `")?.split_once('(')?.0.to_owned());
    reference_page().lines().filter_map(path).collect()
}

#[test]
fn the_reference_page_is_current() {
    let (path, page) = (repository().join("docs/functions.md"), reference_page());
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, &page).unwrap();
    }
    let is_current = fs::read_to_string(path).unwrap().lines().eq(page.lines());
    assert!(is_current, "docs/functions.md is out of date; run `UPDATE_DOCS=1 cargo test formulas`");
}
