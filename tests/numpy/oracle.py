"""Evaluates formulas with real NumPy, for the differential test in tests/cli/formulas/numpy.rs.

`oracle.py picked|random FOLDER` writes the input buffers and each expected result to FOLDER as raw bytes, and
prints their descriptions as JSON.
"""

import ast
import itertools
import json
import re
import sys
import warnings
from pathlib import Path

import ml_dtypes
import numpy as np
import references
from expressions import Maker

INTEGERS = ["i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64"]
NARROW = ["astype(float16)", "astype(float32)"]
FLOATS = ["f", "g", *(f"f.{cast}" for cast in NARROW)]
PLACEHOLDERS = {
    "A": ["b", *INTEGERS, *FLOATS],
    "B": [f"{name}[::-1, ::-1]" for name in ["b", "i8", "u8", "i32", "u64", "i64", *FLOATS]],
    "I": INTEGERS,
    "F": FLOATS,
    "P": ["0", "1", "2", "-1", "3", "8", "200", "2**63", "-2**70", "0.5", "-0.0", "nan", "True"],
    "X": ["None", "0", "1", "-1"],
    "T": ["None", "0", "1", "-1", "(0, 2)", "(1, 2)", "(-1, 0, 1)", "()"],
    "D": ["bool", "int8", "uint8", "int32", "uint32", "int64", "uint64", "float16", "float32", "float64"],
    "M": ["bfloat16", "float8_e4m3fn", "float8_e5m2"],
    "O": ["+", "-", "*", "/", "//", "%", "&", "|", "^", "<<", ">>", "<", "<=", ">", ">=", "==", "!="],
}
# The shape, the number of formulas and the buffers' suffix. The sizes straddle a chunk and a task.
RANDOM_SIZES = [((2, 3, 4), 5000, "s"), ((5, 9, 31), 600, "m"), ((3, 37, 700), 25, "l")]


def make_buffers():
    generator = np.random.default_rng(1)
    specials = [0.0, -0.0, 1.0, -1.0, 0.5, 2.5, -3.5, np.inf, -np.inf, np.nan, 1e-40, 3e38]
    buffers = {
        "b": np.array([1, 0, 0, 1, 1, 1, 0, 1, 0, 0, 0, 1], bool).reshape(3, 4),
        "f": np.array(specials, np.float32).reshape(3, 4),
        "g": generator.uniform(-4, 4, (3, 4)),
        "h": generator.normal(size=(2, 3, 4)).astype(np.float16),
        "z": generator.normal(size=(3, 8)).astype(np.float32).view(np.complex64),
        "w": generator.normal(size=(3, 4)).astype(ml_dtypes.bfloat16),
        "big": generator.normal(size=(130, 1100)).astype(np.float32),
    }
    for name in INTEGERS:
        dtype = np.dtype(f"{name[0]}{int(name[1:]) // 8}")
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        values = [0, 1, 2, 3, 7, high, low, high - 1, low + 1, 64, -1 if low else 9, -7 if low else high // 2]
        buffers[name] = np.array(values, dtype).reshape(3, 4)
    for shape, _, suffix in RANDOM_SIZES:
        for name in ["b", "f", *INTEGERS]:
            ordinary = generator.normal(0, 9, shape).astype(np.float32 if name == "f" else np.int64)
            is_special = generator.random(shape) < 2 / shape[-1]
            specials = generator.choice(buffers[name].ravel(), shape)
            buffers[name + suffix] = np.where(is_special, specials, ordinary.astype(specials.dtype))
    return buffers


def picked():
    """Each line of the .txt files, with every combination of its `$` placeholders, and the line's mark."""
    for path in sorted(Path(__file__).parent.glob("*.txt")):
        for line in path.read_text().splitlines():
            if not line or line.startswith("#"):
                continue
            mark, text = (line[0], line[2:]) if line[:2] in ("~ ", "! ", "? ") else ("", line)
            keys = sorted(set(re.findall(r"\$(\w)", text)))
            texts = []
            for choices in itertools.product(*(PLACEHOLDERS[key] for key in keys)):
                texts.append(text.replace("\\n", "\n"))
                for key, choice in zip(keys, choices, strict=True):
                    texts[-1] = texts[-1].replace(f"${key}", f"({choice})" if key == "P" else choice)
            yield mark, texts


def generated():
    for seed, (shape, count, suffix) in enumerate(RANDOM_SIZES):
        maker = Maker(seed, [name + suffix for name in ["b", "f", "f", *INTEGERS]], shape)
        yield "", [maker.formula() for _ in range(count)]


def widened(buffer):
    if buffer.dtype.kind in "biu":
        return buffer.copy()
    return buffer.astype(complex if buffer.dtype.kind == "c" else float)


def evaluate(text, names, buffers):
    """The result; None for an error; or NotImplemented where C, and so NumPy, leaves it undefined."""
    *statements, last = ast.parse(text).body
    scope = names | {name: widened(buffers[name]) for name in re.findall(r"\w+", text) if name in buffers}
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            exec(compile(ast.Module(statements, []), "formula", "exec"), scope)
            result = np.asarray(eval(compile(ast.Expression(last.value), "formula", "eval"), scope))
        except Exception as error:
            # An accident of NumPy's implementation: `array([True]) < 2**63` has a right answer.
            result = NotImplemented if "convert to C long" in str(error) else None
    if result is NotImplemented or "invalid value encountered in cast" in str([*map(str, caught)]):
        return NotImplemented
    return None if result is None or result.dtype.kind in "OU" else result


def main(which, folder):
    files = (Path(folder) / f"{number}.bin" for number in itertools.count())

    def save(array):
        path = next(files)
        path.write_bytes(array.tobytes())
        return {"dtype": array.dtype.name, "shape": array.shape, "file": path.name}

    buffers, names, cases, mismarked = make_buffers(), references.names(), [], []
    for mark, texts in picked() if which == "picked" else generated():
        results = [(text, evaluate(text, names, buffers)) for text in texts]
        results = [(text, result) for text, result in results if result is not NotImplemented]
        has_value = any(result is not None for _, result in results)
        if has_value == (mark == "!"):
            mismarked.append(texts[0])
        for text, result in results:
            last = ast.get_source_segment(text, ast.parse(text).body[-1])
            as_setup = f"{text[: text.rindex(last)]}result = np.asarray({last})"
            expected = None if result is None or mark == "?" else save(result)
            cases.append({"text": text, "as_setup": as_setup, "exact": mark != "~", "expected": expected})
    assert not mismarked, "`!` must mark just the lines that NumPy refuses:\n" + "\n".join(mismarked)
    json.dump({"buffers": {name: save(array) for name, array in buffers.items()}, "cases": cases}, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
