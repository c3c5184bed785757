"""A host program under pytest: a fresh folder for each variant, and NumPy to compare."""

import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np


def pytest_generate_tests(metafunc: Any) -> None:
    metafunc.parametrize("variant", sorted(Path("golden").glob("*/*/")), ids=str)


def test_program(variant: Path) -> None:
    with TemporaryDirectory() as folder:
        shutil.copy(variant / "x.bin", folder)
        subprocess.run(["cp", "x.bin", "y.out.bin"], cwd=folder, check=True)
        actual = np.fromfile(Path(folder, "y.out.bin"), np.float32)
    golden = np.fromfile(variant / "y.golden.bin", np.float32)
    np.testing.assert_allclose(actual, golden, atol=1e-5, rtol=1e-5)
