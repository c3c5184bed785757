//! Every kind of report, and `merge`.

mod merge;
mod page;

use serde_json::{Value, json};

use crate::support::{Run, Sandbox};

const TILES_CASE: &str = r#"[params]
rows = [16, 32]
columns = [16, 20, 32, 44]

[buffers.x]
dtype = "f32"
shape = ["rows", "columns"]
init = "arange(rows * columns).reshape(rows, columns) + 1"

[buffers.y]
dtype = "f32"
shape = ["rows", "columns"]
golden = "2 * x"

[wgpu]
kernel = "tiles.wgsl"
threads = ["columns", "rows"]
"#;

/// It writes zeros in a last, partial tile.
const TILES_KERNEL: &str = "override columns: u32;
@group(0) @binding(0) var<storage, read> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> y: array<f32>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let index = id.y * columns + id.x;
    if id.x < columns {
        y[index] = select(0.0, 2.0 * x[index], id.x < columns / 16 * 16);
    }
}
";

/// Markup, terminal controls and workflow commands, none of which may take effect.
const AWKWARD: &str = "</script><img src=x onerror=alert(1)>]]>&amp;|`*\u{1b}[2J\u{7}\0\u{202e}\n::stop-commands::x\r##[error]%0A";

fn with_tiles() -> Sandbox {
    let sandbox = Sandbox::with_example();
    sandbox.write("cases/tiles.toml", TILES_CASE).write("cases/tiles.wgsl", TILES_KERNEL);
    sandbox
}

fn report(sandbox: &Sandbox, name: &str) -> Value {
    serde_json::from_slice(&sandbox.read(name)).unwrap()
}

/// The report of `with_tiles`, changed by `edit` and saved as `edited.json` for `merge` to render.
fn edited(edit: impl FnOnce(&mut Vec<Value>)) -> Sandbox {
    let sandbox = with_tiles();
    sandbox.check("").0.exits(1);
    let mut report = report(&sandbox, "report.json");
    edit(report["results"].as_array_mut().unwrap());
    sandbox.write("edited.json", report.to_string());
    sandbox
}

fn with_awkward_text() -> Sandbox {
    edited(|results| {
        for result in results {
            for key in ["case", "device", "log", "rerun", "reason", "file"] {
                result[key] = AWKWARD.into();
            }
            (result["notes"], result["params"]["text"]) = (json!([AWKWARD]), AWKWARD.into());
            result["findings"]
                .as_array_mut()
                .unwrap()
                .iter_mut()
                .for_each(|finding| finding["message"] = AWKWARD.into());
        }
    })
}

/// Without what depends on the machine.
fn steady(run: &Run, results: &[Value]) -> String {
    let text = run.stdout.replace(results[0]["device"].as_str().unwrap(), "DEVICE").replace('\\', "/");
    text.rsplit_once(" in ").unwrap().0.to_owned()
}

#[test]
fn a_sweep_shows_its_smallest_failure_and_what_separates_it() {
    let (run, results) = with_tiles().check("");
    insta::assert_snapshot!(steady(run.exits(1), &results));
}

#[test]
fn skips_are_grouped_and_variants_that_ran_nowhere_are_listed() {
    let sandbox = with_tiles();
    let marks = "skip = { when = 'rows > 16', reason = 'too tall' }\nxfail = { when = 'columns % 16 > 0', reason = 'no tail yet' }";
    let (run, results) = sandbox.write("cases/tiles.toml", format!("{TILES_CASE}{marks}")).check("");
    insta::assert_snapshot!(steady(run.exits(0), &results));
}

#[test]
fn failures_may_be_separated_by_several_parameters() {
    let sandbox = edited(|_| {});
    let original = report(&sandbox, "report.json");
    let sweep = |fails: &dyn Fn(u64, u64) -> bool| {
        let mut report = original.clone();
        for result in
            report["results"].as_array_mut().unwrap().iter_mut().filter(|result| result["case"] == "tiles")
        {
            let [rows, columns] = ["rows", "columns"].map(|name| result["params"][name].as_u64().unwrap());
            result["status"] = if fails(rows, columns) { "fail" } else { "pass" }.into();
        }
        sandbox.write("edited.json", report.to_string()).run("merge edited.json")
    };
    sweep(&|_, columns| columns > 20).says("fails where columns = 32, 44 (all above 20)");
    sweep(&|rows, columns| rows == 32 && columns == 20).says("fails only where rows = 32 and columns = 20");
    sweep(&|rows, columns| rows == 32 || columns == 20)
        .says("fails only where rows = 32, or where columns = 20");
    sweep(&|rows, columns| (rows == 32) == (columns == 20)).never_says("sweep:");
}

#[test]
fn json_has_plain_values_and_reads_back_unchanged() {
    let sandbox = with_tiles();
    sandbox.edit("cases/tiles.wgsl", "select(0.0,", "select(bitcast<f32>(0x7f800000u + id.y),");
    let (_, results) = sandbox.check("tiles/rows=16,columns=20");
    assert_eq!(results[0]["params"], json!({ "rows": 16, "columns": 20 }));
    let finding = &results[0]["findings"][0];
    assert_eq!(
        json!([finding["kind"], finding["buffer"], finding["count"], finding["pattern"]]),
        json!(["mismatch", "y", 64, "region"])
    );
    assert_eq!(
        json!([finding["first"]["actual"], finding["max_abs_error"], finding["non_finite"]["actual_nan"]]),
        json!(["inf", null, 60])
    );
    sandbox.run("merge report.json --json again.json").exits(1);
    assert_eq!(report(&sandbox, "report.json")["version"], 1);
    assert_eq!(sandbox.text("again.json"), sandbox.text("report.json"));
}

#[test]
fn junit_has_a_test_for_each_run() {
    let sandbox = with_tiles();
    sandbox.write("cases/broken.toml", "[buffers").run("gen").exits(2);
    sandbox.run("check --junit new/folder/junit.xml").exits(2);
    let xml = sandbox.text("new/folder/junit.xml");
    for piece in [
        r#"<testsuites name="goldbin" tests="11""#,
        r#"<testcase name="rows=16,columns=20 [wgpu]" classname="tiles""#,
        "every wrong element is in [0:16, 16:20]",
        r#"type="bad_case""#,
    ] {
        assert!(xml.contains(piece), "{piece} is not in {xml}");
    }
    assert_eq!((xml.matches("<failure ").count(), xml.matches("<error ").count()), (4, 1));
}

#[test]
fn a_report_that_cannot_be_written_is_an_error_and_the_others_are_written() {
    let sandbox = edited(|results| results.retain(|result| result["status"] == "pass"));
    sandbox
        .run("merge edited.json --json cases --html page.html")
        .exits(2)
        .says("cannot write the report cases");
    assert!(sandbox.text("page.html").contains("6 passed"));
}

#[test]
fn github_actions_gets_annotations_and_a_summary() {
    let sandbox = with_tiles();
    sandbox.check("").0.never_says("::error");
    let mut command = sandbox.write("summary.md", "earlier\n").command("check");
    command.env("GITHUB_ACTIONS", "true").env("GITHUB_STEP_SUMMARY", sandbox.path("summary.md"));
    let run = Run::of(command.env("GITHUB_WORKSPACE", sandbox.path("..")));
    let root = sandbox.path("");
    let folder = root.file_name().unwrap().display();
    run.says(&format!(
        "\n::error file={folder}/cases/tiles.toml,line=1,col=1,title=tiles/rows=16%2Ccolumns=20::FAIL"
    ));
    let summary = sandbox.text("summary.md");
    assert!(
        summary.starts_with("earlier\n## goldbin failed")
            && summary.contains("| tiles | wgpu | 4 passed, 4 failed |"),
        "{summary}"
    );
}

#[test]
fn users_text_stays_text() {
    let sandbox = with_awkward_text();
    let mut command =
        sandbox.command("merge edited.json -v --junit junit.xml --html page.html --json again.json");
    let run = Run::of(
        command
            .env("GITHUB_STEP_SUMMARY", sandbox.path("summary.md"))
            .env("CLICOLOR_FORCE", "1")
            .env_remove("NO_COLOR"),
    );
    run.exits(1)
        .says("\u{1b}[1m")
        .says(r"\u{1b}[2J\u{7}\u{0}\u{202e}")
        .never_says("\u{1b}[2J")
        .never_says("##[");
    assert!(!sandbox.run("merge edited.json").stdout.lines().any(|line| line.trim_start().starts_with("::")));
    for name in ["junit.xml", "page.html", "summary.md"] {
        let text = sandbox.text(name);
        assert!(!text.contains("<img") && !text.contains(|c: char| c.is_control() && c != '\n'), "{name}");
    }
    assert_eq!(report(&sandbox, "again.json")["results"][0]["log"], AWKWARD);
}
