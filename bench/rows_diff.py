"""`diff` and `show`, beside numpy.testing."""

import json
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
from measure import PEERS, Contest, Row, Workspace, require
from numpy.typing import NDArray

Array = NDArray[Any]
COLUMNS = 1024
# Each is wide enough for one step in the last place.
TOLERANCES = {
    "float16": 2e-3,
    "bfloat16": 1.6e-2,
    "float32": 1e-5,
    "float64": 1e-7,
    "complex64": 1e-5,
    "complex128": 1e-7,
}
INTEGERS = ["bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]
FP8 = ["float8_e4m3fn", "float8_e5m2"]


def random_array(dtype: np.dtype[Any], rows: int) -> Array:
    # Drawing every element would take longer than the contest. A prime period keeps the rows different.
    period = 1_000_003
    rng = np.random.default_rng(0)
    values: Array = rng.uniform(1, 100, period)
    if dtype.kind == "c":
        values = values + 1j * rng.uniform(1, 100, period)
    elif dtype.kind == "b":
        values = values < 50
    return np.resize(values.astype(dtype), (rows, COLUMNS))


def same(golden: Array) -> Array:
    return golden


def last_bit_flipped(golden: Array) -> Array:
    """As a right kernel gives it: within the tolerance, but not equal."""
    flipped: Array = golden.view(f"u{golden.real.itemsize}") ^ 1
    return flipped.view(golden.dtype)


def noise(golden: Array) -> Array:
    return (golden + random_array(golden.dtype, len(golden))[::-1] / 10 + 1).astype(golden.dtype)


def one_wrong(golden: Array) -> Array:
    actual = last_bit_flipped(golden)
    actual[len(golden) // 2, 7] += 1
    return actual


def permuted(golden: Array) -> Array:
    return golden[:, np.random.default_rng(0).permutation(COLUMNS)]


def save(path: Path, array: Array, compressed: bool) -> None:
    if path.suffix == ".bin":
        array.tofile(path)
    elif path.suffix == ".npy":
        np.save(path, array)
    else:
        (np.savez_compressed if compressed else np.savez)(path, y=array)


@dataclass
class Diff:
    dtype: str = "float32"
    rule: str = "close"
    actual: Callable[[Array], Array] = last_bit_flipped
    fails: bool = False
    pattern: str | None = None
    suffix: str = "bin"
    compressed: bool = False
    mebibytes: int = 64

    def __call__(self, space: Workspace) -> Contest:
        dtype = np.dtype(getattr(ml_dtypes, self.dtype, self.dtype))
        shape = (max(2, space.scaled(self.mebibytes * 2**20 // dtype.itemsize // COLUMNS)), COLUMNS)
        files = [f"actual.{self.suffix}", f"golden.{self.suffix}"]
        golden = random_array(dtype, shape[0])
        save(space.folder / files[0], self.actual(golden), self.compressed)
        save(space.folder / files[1], golden, self.compressed)

        tolerance = "2" if self.rule == "ulp" else str(TOLERANCES.get(self.dtype, 0))
        rules = {"close": ["--atol", tolerance, "--rtol", tolerance], "ulp": ["--ulp", tolerance]}
        flags = ["--dtype", self.dtype, "--shape", f"{shape[0]}x{COLUMNS}"]
        arguments = ["diff", *files, *flags, *rules.get(self.rule, [f"--{self.rule}"])]
        status, elements = int(self.fails), math.prod(shape)
        says = r"Mismatched elements: (\d+)" if self.fails else f"{elements} match"
        script = PEERS / "numpy_diff.py"
        peer = space.python(script, *files, self.dtype, self.rule, tolerance, says=says, status=status)

        def confirm() -> None:
            space.goldbin(*arguments, "--json", "out.json", says="", status=status).seconds()
            (result,) = json.loads((space.folder / "out.json").read_text())["results"]
            found = [(finding["count"], finding.get("pattern")) for finding in result["findings"]]
            counts = re.findall(says, peer.output) if self.fails else []
            expected = [(int(count), self.pattern) for count in counts]
            require(found == expected, f"goldbin found {found}, not {expected}")

        ours = space.goldbin(*arguments, says=f"of {elements:,}" if self.fails else "matches", status=status)
        return Contest(f"{golden.nbytes / 2**20:.3g} MiB", ours, peer, confirm)


def show(space: Workspace) -> Contest:
    array = random_array(np.dtype("float32"), space.scaled(16384))
    np.save(space.folder / "x.npy", array)
    script = (
        "import numpy as np; x = np.load('x.npy'); print(x, x.min(), x.max(), x.mean(), np.isnan(x).sum())"
    )
    says = re.escape(str(array.max())[:5])
    ours, peer = space.goldbin("show", "x.npy", says=says), space.python("-c", script, says=says)
    return Contest(f"{array.nbytes / 2**20:.3g} MiB", ours, peer)


def row(name: str, diff: Diff) -> Row:
    peer = "NumPy" if hasattr(np, diff.dtype) else "NumPy + ml_dtypes"
    return Row(f"diff, {name}", diff, peer, "4x" if diff.fails else "10x")


def pattern_row(pattern: str, actual: Callable[[Array], Array], dtype: str = "float32") -> Row:
    diff = Diff(dtype, "close" if dtype in TOLERANCES else "exact", actual, fails=True, pattern=pattern)
    return Row(f"diff, pattern `{pattern}`", diff, "NumPy, which names no pattern", "4x")


ROWS = [
    Row("diff, float32", Diff(mebibytes=256), "NumPy", "20x, 64 MiB", other_scale=10),
    *(row(dtype, Diff(dtype)) for dtype in TOLERANCES if dtype != "float32"),
    *(row(dtype, Diff(dtype, "exact", same)) for dtype in INTEGERS + FP8),
    row("--ulp", Diff(rule="ulp")),
    row("--exact", Diff(rule="exact", actual=same)),
    row("--bits", Diff(rule="bits", actual=same)),
    row(".npy", Diff(suffix="npy")),
    row(".npz", Diff(suffix="npz")),
    row("compressed .npz", Diff(suffix="npz", compressed=True, mebibytes=16)),
    row("one wrong", Diff(actual=one_wrong, fails=True)),
    row("all wrong, float32", Diff(actual=noise, fails=True)),
    row("all wrong, float16", Diff("float16", actual=noise, fails=True, mebibytes=32)),
    row("all wrong, int32", Diff("int32", "exact", noise, fails=True)),
    pattern_row("transposed", lambda golden: np.ascontiguousarray(golden.T)),
    pattern_row("shifted", lambda golden: np.roll(golden, 3)),
    pattern_row("scaled", lambda golden: golden * 2),
    pattern_row("permuted", permuted, "int32"),
    Row("show", show, "NumPy"),
]
