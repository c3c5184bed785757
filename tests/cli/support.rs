//! A temporary project, and the results of running goldbin in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub const GOLDBIN: &str = env!("CARGO_BIN_EXE_goldbin");

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

pub struct Sandbox {
    folder: TempDir,
}

pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Self {
        let sandbox = Self { folder: tempfile::tempdir().unwrap() };
        fs::create_dir(sandbox.path("cases")).unwrap();
        sandbox
    }

    /// A project with `cases/double.toml` (variants `n=1`, `n=100`) and its correct kernel, `cases/double.wgsl`.
    pub fn with_example() -> Self {
        let sandbox = Self::new();
        sandbox.write("cases/double.toml", DOUBLE_CASE).write("cases/double.wgsl", DOUBLE_KERNEL);
        sandbox
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.folder.path().join(relative)
    }

    pub fn write(&self, relative: &str, contents: impl AsRef<[u8]>) -> &Self {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
        self
    }

    pub fn read(&self, relative: &str) -> Vec<u8> {
        fs::read(self.path(relative)).unwrap_or_else(|error| panic!("{relative}: {error}"))
    }

    pub fn text(&self, relative: &str) -> String {
        String::from_utf8(self.read(relative)).unwrap()
    }

    pub fn values<T: bytemuck::Pod>(&self, relative: &str) -> Vec<T> {
        bytemuck::pod_collect_to_vec(&self.read(relative))
    }

    /// Replaces the first `old` in a file, which must hold it.
    #[track_caller]
    pub fn edit(&self, relative: &str, old: &str, new: &str) -> &Self {
        let text = self.text(relative);
        assert!(text.contains(old), "{relative} does not hold {old:?}");
        self.write(relative, text.replacen(old, new, 1))
    }

    /// `arguments` are split as a shell would split them.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(GOLDBIN);
        command.args(shlex::split(arguments).unwrap()).current_dir(self.folder.path()).stdin(Stdio::null());
        command.env_remove("GITHUB_ACTIONS").env_remove("GITHUB_STEP_SUMMARY");
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }

    /// Runs `gen`, which must succeed, then `check` with `arguments`; returns the run and its JSON results.
    #[track_caller]
    pub fn check(&self, arguments: &str) -> (Run, Vec<Value>) {
        self.run("gen").exits(0);
        let _ = fs::remove_file(self.path("report.json"));
        let run = self.run(&format!("check --json report.json {arguments}"));
        assert!(self.path("report.json").exists(), "no report was written:\n{}", run.output());
        let report: Value = serde_json::from_slice(&self.read("report.json")).unwrap();
        (run, report["results"].as_array().unwrap().clone())
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    pub fn output(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        assert_eq!(self.code, Some(code), "{}", self.output());
        self
    }

    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        assert!(self.output().contains(text), "{text:?} is not in:\n{}", self.output());
        self
    }

    #[track_caller]
    pub fn never_says(&self, text: &str) -> &Self {
        assert!(!self.output().contains(text), "{text:?} is in:\n{}", self.output());
        self
    }
}

/// The kinds of a JSON result's findings.
pub fn kinds(result: &Value) -> Vec<&str> {
    result["findings"].as_array().unwrap().iter().map(|finding| finding["kind"].as_str().unwrap()).collect()
}

pub const DOUBLE_CASE: &str = r#"[params]
n = [1, 100]

[buffers.x]
dtype = "f32"
shape = ["n"]
init = "uniform(1, 2)"

[buffers.y]
dtype = "f32"
shape = ["n"]
golden = "2 * x"

[wgpu]
kernel = "double.wgsl"
threads = "n"
"#;

pub const DOUBLE_KERNEL: &str = "@group(0) @binding(0) var<storage, read> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> y: array<f32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x < arrayLength(&y) {
        y[id.x] = x[id.x] * 2.0;
    }
}
";
