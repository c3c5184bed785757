"""Times `goldbin check` on an NVIDIA GPU beside CuPy and PyTorch: python3 bench/cuda_check.py GOLDBIN

This Python needs cupy, torch and pytest. Every figure is the median time of a whole process, after a
first run that fills the caches and in which the host's memory is sampled.
"""

import os
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from measure import Command, Workspace

PEER = Path(__file__).resolve().with_name("cuda_peer.py")
RUNS = 3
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

# By name, with goldbin first.
Sides = dict[str, Command]


def add_case(space: Workspace, name: str, factor: int, sizes: list[int]) -> None:
    space.write(f"cases/{name}.cu", KERNEL.format(factor=factor))
    space.write(f"cases/{name}.toml", CASE.format(name=name, factor=factor, sizes=sizes))


def small_variants(space: Workspace) -> tuple[str, Sides]:
    each = space.scaled(25)
    for number in range(12):
        add_case(space, f"small{number}", number + 2, [100 + 4000 * step // each for step in range(each)])
    says = f"{12 * each:,} passed".replace(",", ",?")
    peer = space.python("-m", "pytest", "-q", "-p", "no:cacheprovider", PEER, says=says)
    return f"{12 * each:,} variants", {"goldbin": space.goldbin("check", says=says), "pytest + CuPy": peer}


def large_variant(space: Workspace) -> tuple[str, Sides]:
    n = space.scaled(1 << 28)
    add_case(space, "large", 2, [n])
    return f"{n * 4 / 2**30:.2g} GiB", {
        "goldbin": space.goldbin("check", says="1 passed"),
        "CuPy": space.python(PEER, "cupy", f"golden/large/n={n}", says=""),
        "PyTorch": space.python(PEER, "torch", f"golden/large/n={n}", says=""),
    }


def race(build: Callable[[Workspace], tuple[str, Sides]], binary: Path, scale: float) -> None:
    with tempfile.TemporaryDirectory() as folder:
        space = Workspace(binary, Path(folder), scale)
        work, sides = build(space)
        space.generate()
        peaks = [side.peak_bytes() for side in sides.values()]
        rounds = [[side.seconds() for side in sides.values()] for _ in range(RUNS)]
    medians = list(map(statistics.median, zip(*rounds, strict=True)))
    for name, median, peak in zip(sides, medians, peaks, strict=True):
        ratio = median / medians[0]
        print(f"{work:15} {name:14} {median:6.3f} s {ratio:5.1f}x {peak / 2**20:6,.0f} MiB", flush=True)


def main() -> None:
    # Plugins that happen to be installed would only slow the peer down.
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    binary = Path(sys.argv[1]).resolve()
    for build, scale in [(small_variants, 1), (small_variants, 10), (large_variant, 0.1), (large_variant, 1)]:
        race(build, binary, scale)


if __name__ == "__main__":
    main()
