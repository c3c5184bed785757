"""Makes a case's files with NumPy, in the buffers' own precision, and hashes them: numpy_gen.py JSON

The JSON holds `inputs` (name to dtype, shape and source), the `formula` and the output's `dtype`.
"""

import hashlib
import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def softmax(x: Array) -> Any:
    powers = np.exp(x - x.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


def layer_norm(x: Array) -> Any:
    # NumPy's float16 arithmetic is several times slower than widening first.
    x = x.astype(np.float32, copy=False)
    centred = x - x.mean(axis=-1, keepdims=True)
    return centred / np.sqrt((centred * centred).mean(axis=-1, keepdims=True) + 1e-5)


def attention(q: Array, k: Array, v: Array) -> Any:
    return softmax(q @ k.mT * q.shape[-1] ** -0.5) @ v


def conv2d(x: Array, w: Array) -> Any:
    windows = np.lib.stride_tricks.sliding_window_view(x, w.shape[2:], axis=(2, 3))
    return np.einsum("nchwrs,kcrs->nkhw", windows, w, optimize=True)


def topk(x: Array, k: int) -> tuple[Array]:
    return (np.sort(np.partition(x, -k)[..., -k:])[..., ::-1],)


def hash32(x: Array) -> Any:
    h: Any = x.astype(np.uint32, copy=False)
    h = (h ^ (h >> 16)) * np.uint32(0x7FEB352D)
    h = (h ^ (h >> 15)) * np.uint32(0x846CA68B)
    return h ^ (h >> 16)


def einsum(subscripts: str, *operands: Array) -> Any:
    return np.einsum(subscripts, *operands, optimize=True)


def evaluate(formula: str, inputs: dict[str, Array], dtype: str) -> Array:
    references = [softmax, layer_norm, attention, conv2d, topk, hash32, einsum]
    names = {**vars(np), **{function.__name__: function for function in references}, **inputs}
    statements, _, value = formula.rpartition("\n")
    exec(statements, names)
    return np.ascontiguousarray(eval(value, names), dtype)


def make_input(rng: np.random.Generator, dtype: str, shape: list[int], source: str) -> Array:
    if source.endswith((".npy", ".npz")):
        loaded = np.load(f"cases/{source}")
        return np.asarray(loaded["x"] if source.endswith(".npz") else loaded)
    draws = {
        "uniform": lambda low, high: rng.random(shape, np.float32) * (high - low) + low,
        "normal": lambda: rng.standard_normal(shape, np.float32),
        "integers": lambda low, high: rng.integers(low, high, shape, np.dtype(dtype)),
        "permutation": rng.permutation,
    }
    return np.asarray(eval(source, draws), dtype)


def main() -> None:
    case = json.loads(sys.argv[1])
    rng = np.random.default_rng(0)
    arrays = {name: make_input(rng, *spec) for name, spec in case["inputs"].items()}
    arrays["y.golden"] = evaluate(case["formula"], arrays, case["dtype"])
    Path("peer").mkdir()
    for name, array in arrays.items():
        array.tofile(f"peer/{name}.bin")
        print(name, hashlib.sha256(array.data).hexdigest())


if __name__ == "__main__":
    main()
