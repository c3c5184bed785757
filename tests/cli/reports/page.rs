//! The HTML page, driven in headless Chromium by tests/browser/drive.mjs.

use std::process::Command;

use super::{edited, report, with_awkward_text, with_tiles};
use crate::diff::noise;
use crate::support::{Run, Sandbox, repository};

/// Runs one of the script's scenes on `page.html`.
#[track_caller]
fn drive(sandbox: &Sandbox, scene: &str) {
    let named = std::env::var("CHROMIUM")
        .into_iter()
        .chain(["chromium", "chromium-browser", "google-chrome"].map(String::from));
    let browser = named
        .filter_map(|name| which::which(name).ok())
        .next()
        .expect("no Chromium; `make test` installs it");
    let script = repository().join("tests/browser/drive.mjs");
    Run::of(Command::new("node").arg(script).arg(browser).arg(sandbox.path("page.html")).arg(scene)).exits(0);
}

#[test]
fn a_failing_sweep_can_be_explored() {
    let sandbox = with_tiles();
    sandbox.check("--html page.html").0.exits(1);
    drive(&sandbox, "sweep");
}

#[test]
fn one_wrong_element_in_a_million_is_visible_in_its_slice() {
    let (sandbox, mut values) = (Sandbox::new(), noise(1 << 20, 0));
    values[(2 * 512 + 301) * 512 + 77] = 0.5;
    sandbox.write("golden.bin", bytemuck::cast_slice(&values));
    values[(2 * 512 + 301) * 512 + 77] = 0.75;
    sandbox.write("y.bin", bytemuck::cast_slice(&values));
    sandbox.run("diff y.bin golden.bin --dtype f32 --shape 4x512x512 --html page.html").exits(1);
    assert!(sandbox.read("page.html").len() < 300_000);
    drive(&sandbox, "needle");
}

#[test]
fn markup_in_names_and_output_is_shown_as_text() {
    let sandbox = with_awkward_text();
    sandbox.run("merge edited.json --html page.html").exits(1);
    drive(&sandbox, "text");
}

#[test]
fn ten_thousand_failures_make_a_small_page() {
    let sandbox = edited(|results| {
        let failure = results.iter().rfind(|result| result["status"] == "fail").unwrap().clone();
        let mut without_map = failure.clone();
        without_map["findings"] = serde_json::json!([{ "kind": "mismatch" }]);
        let copy = |index: usize| {
            let mut result = if index < 80 { &failure } else { &without_map }.clone();
            (result["variant"], result["params"]["columns"]) =
                (format!("columns={index}").into(), index.into());
            result["findings"][0]["message"] = format!("{index} {}", "wrong ".repeat(40)).into();
            result
        };
        *results = (0..10_000).map(copy).collect();
    });
    let run = sandbox.run("merge edited.json --html page.html --json again.json");
    assert!(run.exits(1).stdout.lines().count() < 200);
    assert!(sandbox.read("page.html").len() < 4 << 20);
    assert_eq!(report(&sandbox, "again.json")["summary"]["fail"], 10_000);
    assert_eq!(sandbox.text("again.json").matches("\"heat_map\"").count(), 64);
    drive(&sandbox, "many");
}
