//! The parts of the cuda runner that need no GPU. `tests/gpu/run.py` checks the rest.

#[cfg(not(target_os = "macos"))]
mod compile;

use crate::support::{Run, Sandbox};

const CASE: &str = r#"
[buffers]
x = { dtype = "f32", shape = [4], init = "uniform(1, 2)" }
y = { dtype = "f32", shape = [4], golden = "2 * x" }

[cuda]
kernel = "twice.cu"
threads = 4
block = 4
args = ["x", "y", "int32(4)"]
"#;

const KERNEL: &str = "__global__ void twice(const float* x, float* y, int n) {
    if (threadIdx.x < n) y[threadIdx.x] = 2 * x[threadIdx.x];
}
";

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("cases/twice.toml", CASE).write("cases/twice.cu", KERNEL);
    sandbox
}

#[test]
fn without_a_gpu_its_runs_are_skipped_unless_they_were_asked_for() {
    let sandbox = Sandbox::with_example();
    sandbox.write("cases/twice.toml", CASE).write("cases/twice.cu", KERNEL).run("gen").exits(0);
    let check = |arguments: &str| Run::of(sandbox.command(arguments).env("CUDA_VISIBLE_DEVICES", "-1"));
    check("check").exits(0).says("NVIDIA driver");
    check("check --no-skip").exits(2).says("NVIDIA driver");
    check("check twice --shard 1/1").exits(2).says("nothing ran");
    check("check --runner cuda").exits(2).says("NVIDIA driver");
}
