"""Compares two files with numpy.testing: numpy_diff.py ACTUAL GOLDEN DTYPE RULE [TOLERANCE]"""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray


def load(path: str, dtype: str) -> NDArray[Any]:
    if path.endswith(".bin"):
        return np.fromfile(path, dtype)
    return np.asarray(np.load(path)["y"] if path.endswith(".npz") else np.load(path))


def main(actual_path: str, golden_path: str, dtype: str, rule: str, tolerance: str = "0") -> None:
    foreign = not hasattr(np, dtype)
    if foreign:
        import ml_dtypes  # noqa: F401 (it registers its dtypes, and only these rows pay for that)
    actual, golden = load(actual_path, dtype), load(golden_path, dtype)
    if foreign:
        actual, golden = actual.astype(np.float32), golden.astype(np.float32)
    if rule == "close":
        np.testing.assert_allclose(actual, golden, rtol=float(tolerance), atol=float(tolerance))
    elif rule == "ulp":
        np.testing.assert_array_max_ulp(actual, golden, int(tolerance))
    elif rule == "bits":
        np.testing.assert_array_equal(actual.view(f"u{actual.itemsize}"), golden.view(f"u{golden.itemsize}"))
    else:
        np.testing.assert_array_equal(actual, golden)
    print(f"{actual.size} match")


if __name__ == "__main__":
    main(*sys.argv[1:])
