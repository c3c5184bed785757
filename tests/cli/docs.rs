//! Runs the TOML examples of the README and the manual.

use std::fs;
use std::path::PathBuf;

use crate::support::{Sandbox, repository};

fn pages() -> Vec<PathBuf> {
    let manual = fs::read_dir(repository().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    manual
        .filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .chain([repository().join("README.md")])
        .collect()
}

/// Each fenced block's language and text.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("\n```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'))
}

/// A block whose first line is a comment such as `# cases/saxpy.toml` is that file.
fn file_name(block: &str) -> Option<&str> {
    let comment = block.strip_prefix("# ").or(block.strip_prefix("// "))?;
    comment.split([' ', ':', '\n']).next().filter(|name| name.starts_with("cases/"))
}

#[test]
fn every_example_parses_and_every_whole_case_generates_and_passes() {
    let mut passed = 0;
    for path in pages() {
        println!("{}", path.display());
        let page = fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
        let sandbox = Sandbox::new();
        let mut has_case = false;
        for (language, block) in blocks(&page) {
            if language == "toml" {
                block.parse::<toml::Table>().unwrap();
            }
            if let Some(name) = file_name(block) {
                sandbox.write(name, format!("{block}\n"));
                has_case |= name.ends_with(".toml");
            }
        }
        if !has_case {
            continue;
        }
        let (run, results) = sandbox.check("");
        for result in results {
            // A page about data alone shows no kernel.
            let has_no_kernel = result["findings"].to_string().contains("has no kernel to run");
            assert!(
                result["status"] == "pass" || result["status"] == "skip" || has_no_kernel,
                "{}",
                run.output()
            );
            passed += usize::from(result["status"] == "pass");
        }
    }
    assert!(passed > 0);
}

#[test]
fn every_link_leads_somewhere() {
    for path in pages() {
        let page = fs::read_to_string(&path).unwrap();
        let prose: String = page.split('`').step_by(2).collect();
        for target in prose.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next()) {
            assert!(
                target.contains("://") || path.with_file_name(target).exists() || target.is_empty(),
                "{}: {target}",
                path.display()
            );
        }
    }
}
