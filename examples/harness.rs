//! The cases of the project at or above the current folder, as Rust tests.

fn main() -> std::process::ExitCode {
    goldbin::harness::run(".")
}
