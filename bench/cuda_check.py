"""Times `goldbin check` on an NVIDIA GPU beside CuPy and PyTorch: python3 bench/cuda_check.py GOLDBIN

This Python needs cupy, torch and pytest. Every figure is the median time of a whole process, after a
first run that fills the caches.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PEER = str(Path(__file__).resolve().with_name("cuda_peer.py"))
KERNEL = """extern "C" __global__ void apply(const float* x, float* y, int n) {{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = {factor} * x[i] + 1;
}}
"""
CASE = """params = {{ n = {sizes} }}
buffers.x = {{ dtype = "f32", shape = ["n"], init = "uniform(0, 1)" }}
buffers.y = {{ dtype = "f32", shape = ["n"], golden = "{factor} * x + 1" }}
cuda = {{ kernel = "{name}.cu", threads = "n", block = 256, args = ["x", "y", "int32(n)"] }}
"""


def add_case(project: Path, name: str, factor: int, sizes: list[int]) -> None:
    (project / f"cases/{name}.cu").write_text(KERNEL.format(factor=factor))
    (project / f"cases/{name}.toml").write_text(CASE.format(name=name, factor=factor, sizes=sizes))


def seconds(project: Path, command: list[str]) -> float:
    # Plugins that happen to be installed would only slow the peer down.
    environment = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    started = time.perf_counter()
    subprocess.run(command, cwd=project, env=environment, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def compare(project: Path, work: str, runs: int, commands: dict[str, list[str]]) -> None:
    """The first command is goldbin's."""
    medians: list[float] = []
    for name, command in commands.items():
        first = seconds(project, command)
        medians.append(statistics.median(seconds(project, command) for _ in range(runs)))
        ratio = medians[-1] / medians[0]
        print(f"{work:20} {name:14} {medians[-1]:6.3f} s {ratio:5.2f}x (first run {first:.3f} s)", flush=True)


def main() -> None:
    goldbin, python = str(Path(sys.argv[1]).resolve()), sys.executable
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder)
        (project / "cases").mkdir()
        for number in range(12):
            add_case(project, f"small{number}", number + 2, [100 + 163 * step for step in range(25)])
        add_case(project, "large", 2, [1 << 28])
        add_case(project, "single", 2, [100])
        seconds(project, [goldbin, "gen"])

        compare(project, "1 small variant", 5, {"goldbin": [goldbin, "check", "single"]})
        pytest = [python, "-m", "pytest", "-q", "-p", "no:cacheprovider", PEER]
        compare(
            project,
            "300 small variants",
            5,
            {"goldbin": [goldbin, "check", "small"], "pytest + CuPy": pytest},
        )
        large = {
            "goldbin": [goldbin, "check", "large"],
            "CuPy": [python, PEER, "cupy", f"golden/large/n={1 << 28}"],
            "PyTorch": [python, PEER, "torch", f"golden/large/n={1 << 28}"],
        }
        compare(project, "1 GiB", 3, large)


if __name__ == "__main__":
    main()
