"""What `cuda_check.py` times goldbin against: the same kernels on the same files, launched through CuPy.

Under pytest it checks the small variants. As a script it checks the large one, with `cupy` or with `torch`.
Run it in the benchmark's project.
"""

import functools
import importlib
import sys
from pathlib import Path
from typing import Any

import numpy as np

cupy: Any = importlib.import_module("cupy")
RTOL, ATOL = 1.3e-6, 1e-5


@functools.cache
def kernel(case: str) -> Any:
    return cupy.RawKernel(Path(f"cases/{case}.cu").read_text(), "apply")


def run(variant: Path) -> tuple[Any, Any]:
    """Gives the output on the device, and the golden on the host."""
    x = cupy.asarray(np.fromfile(variant / "x.bin", np.float32))
    y = cupy.full_like(x, np.nan)
    kernel(variant.parent.name)((-(-x.size // 256),), (256,), (x, y, np.int32(x.size)))
    return y, np.fromfile(variant / "y.golden.bin", np.float32)


def pytest_generate_tests(metafunc: Any) -> None:
    metafunc.parametrize("variant", sorted(Path("golden").glob("small*/n=*")), ids=str)


def test_small(variant: Path) -> None:
    actual, golden = run(variant)
    np.testing.assert_allclose(actual.get(), golden, rtol=RTOL, atol=ATOL)


def check_large(library: str, variant: Path) -> None:
    actual, golden = run(variant)
    if library == "torch":
        torch: Any = importlib.import_module("torch")
        torch.testing.assert_close(torch.from_dlpack(actual), torch.from_numpy(golden).cuda())
    else:
        assert cupy.allclose(actual, cupy.asarray(golden), rtol=RTOL, atol=ATOL)


if __name__ == "__main__":
    check_large(sys.argv[1], Path(sys.argv[2]))
