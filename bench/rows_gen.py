"""`gen` and `list`, beside a NumPy script. Both sides draw the inputs, write every file and hash it."""

import json
import math
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from measure import PEERS, Contest, Row, Workspace, require
from peers.numpy_gen import evaluate

Shape = list[int]
Input = tuple[str, Shape, str]
UNIFORM = "uniform(-1, 1)"


@dataclass
class Recipe:
    inputs: dict[str, Input]
    formula: str
    shape: Shape
    dtype: str = "float32"

    def toml(self) -> str:
        lines = ["[buffers]"]
        for name, (dtype, shape, source) in self.inputs.items():
            init = f'{{ file = "{source}" }}' if ".np" in source else f'"{source}"'
            lines.append(f'{name} = {{ dtype = "{dtype}", shape = {shape}, init = {init} }}')
        golden = json.dumps(self.formula)
        lines.append(f'y = {{ dtype = "{self.dtype}", shape = {self.shape}, golden = {golden} }}')
        return "\n".join([*lines, '[exec]\ncommand = ["true"]\n'])


Maker = Callable[[Workspace], Recipe]


def contest(make: Maker, space: Workspace) -> Contest:
    recipe = make(space)
    space.write("cases/case.toml", recipe.toml())
    ours = space.goldbin("gen", says="1 written")
    peer = space.python(PEERS / "numpy_gen.py", json.dumps(vars(recipe)), says="y.golden [0-9a-f]{64}")
    ours.prepare = partial(shutil.rmtree, space.folder / "golden", ignore_errors=True)
    peer.prepare = partial(shutil.rmtree, space.folder / "peer", ignore_errors=True)

    def confirm() -> None:
        """The random streams differ, so the peer's code runs once more on goldbin's inputs."""
        folder = space.folder / "golden/case/default"
        for file in (space.folder / "peer").iterdir():
            require(file.stat().st_size == (folder / file.name).stat().st_size, f"{file.name}: sizes differ")
        inputs = {
            name: np.fromfile(folder / f"{name}.bin", dtype).reshape(shape)
            for name, (dtype, shape, _) in recipe.inputs.items()
        }
        expected = evaluate(recipe.formula, inputs, recipe.dtype).ravel()
        golden = np.fromfile(folder / "y.golden.bin", recipe.dtype)
        share = {"float16": 2e-3, "float32": 1e-5}.get(recipe.dtype, 0)
        close = np.allclose(golden, expected, rtol=0, atol=share * float(np.abs(expected).max()))
        require(close and golden.any(), "goldbin's golden is not what NumPy computes")

    largest = max((shape for _, shape, _ in recipe.inputs.values()), key=math.prod)
    return Contest(" x ".join(f"{length:,}" for length in largest), ours, peer, confirm)


def floats(
    formula: str,
    rows: int = 8192,
    columns: int = 1024,
    out: int | None = None,
    names: str = "x",
    source: str = UNIFORM,
    dtypes: tuple[str, str] = ("float32", "float32"),
) -> Maker:
    """Inputs of rows x columns, and an output of rows x `out`."""

    def make(space: Workspace) -> Recipe:
        shape = [space.scaled(rows), columns]
        inputs = {name: (dtypes[0], shape, source) for name in names}
        return Recipe(inputs, formula, [shape[0], out or columns], dtypes[1])

    return make


def integers(formula: str, rows: int = 8192, out: int | None = None) -> Maker:
    return floats(formula, rows, out=out, source="integers(0, 1000)", dtypes=("int32", "int32"))


def histogram(space: Workspace) -> Recipe:
    keys = ("uint32", [space.scaled(2**24)], "integers(0, 2**32)")
    return Recipe({"x": keys}, "bincount(hash32(x) & 4095, minlength=4096)", [4096], "uint32")


def product(formula: str, side: int, space: Workspace) -> Recipe:
    shape = [space.scaled(side, dimensions=3)] * 2
    return Recipe({name: ("float32", shape, UNIFORM) for name in "ab"}, formula, shape)


def attention(space: Workspace) -> Recipe:
    shape = [space.scaled(10), 1024, 64]
    return Recipe({name: ("float32", shape, "normal()") for name in "qkv"}, "attention(q, k, v)", shape)


def convolution(space: Workspace) -> Recipe:
    batch = space.scaled(10)
    inputs = {"x": ("float32", [batch, 32, 66, 66], UNIFORM), "w": ("float32", [64, 32, 3, 3], UNIFORM)}
    return Recipe(inputs, "conv2d(x, w)", [batch, 64, 64, 64])


def indexed(formula: str, source: str, space: Workspace) -> Recipe:
    n = space.scaled(4_000_000)
    inputs = {"x": ("int32", [n], "integers(0, 1000)"), "i": ("int32", [n], source.format(n=n))}
    return Recipe(inputs, formula, [n], "int32")


def from_file(suffix: str, space: Workspace) -> Recipe:
    shape = [space.scaled(8192), 1024]
    x = np.random.default_rng(0).random(shape, np.float32)
    path = space.folder / f"cases/x.{suffix}"
    path.parent.mkdir()
    if suffix == "npy":
        np.save(path, x)
    else:
        np.savez(path, x=x)
    return Recipe({"x": ("float32", shape, path.name)}, "x + 1", shape)


def many_variants(space: Workspace) -> int:
    cases = space.scaled(100)
    case = Recipe({"x": ("float32", [4], UNIFORM)}, "a * x", [4]).toml()
    for index in range(cases):
        space.write(f"cases/case{index}.toml", f"params.a = {list(range(2, 102))}\n{case}")
    return 100 * cases


def nothing_to_do(space: Workspace) -> Contest:
    count = many_variants(space)
    space.generate()
    return Contest(
        f"{count:,} variants", space.goldbin("gen", says=rf"{count:,}.* up to date".replace(",", ",?"))
    )


def listing(space: Workspace) -> Contest:
    count = many_variants(space)
    ours = space.goldbin("list", says="case0/a=101")
    return Contest(
        f"{count:,} variants",
        ours,
        None,
        lambda: require(ours.output.count("\n") == count, "lines are missing"),
    )


CORE: dict[str, Maker] = {
    "elementwise chain": floats("tanh(0.5 * x + z) * exp(-x * x) + sqrt(abs(z))", names="xz"),
    "f16 normalisation": floats("layer_norm(x)", source="normal()", dtypes=("float16", "float16")),
    "hash and histogram": histogram,
    "matmul": partial(product, "a @ b", 1024),
}
STENCIL = "u = x\nfor _ in range(10):\n    u = (u + roll(u, 1, axis=0) + roll(u, 1, axis=1)) / 3\nu"
FAMILIES: dict[str, Maker] = {
    "trigonometry": floats("sin(x) + cos(x) * arctan2(x, 2) + log1p(abs(x))"),
    "selection": floats("where(x > 0, clip(x, 0.2, 0.8), floor(x * 4))"),
    "integer arithmetic": integers("(x * 31 + (x >> 3)) % 251 ^ x // 7"),
    "making": integers("x + arange(x.size).reshape(x.shape) % 5 + ones_like(x)"),
    "reductions": floats("(x.sum(axis=1) + x.std(axis=1) + x.max(axis=0).mean())[:, None]", out=1),
    "cumsum": integers("cumsum(x, axis=1)"),
    "shaping": floats("flip(concatenate([x[:, 512:], x[:, :512]], axis=1).T).reshape(x.shape)"),
    "sort": floats("sort(x, axis=1)"),
    "argsort": integers("argsort(x, axis=1, kind='stable')", rows=2048),
    "topk": floats("topk(x, 8)[0]", out=8),
    "searchsorted": integers("searchsorted(arange(0, 1000, 3), x)", rows=4096),
    "gather by a permutation": partial(indexed, "x[i]", "permutation({n})"),
    "add.at": partial(indexed, "s = zeros_like(x)\nadd.at(s, i, x)\ns", "integers(0, {n})"),
    "a loop of stencils": floats(STENCIL, rows=1024),
    "einsum": partial(product, "einsum('ik,jk->ij', a, b)", 768),
    "softmax": floats("softmax(x)"),
    "attention": attention,
    "conv2d": convolution,
    ".npy input": partial(from_file, "npy"),
    ".npz input": partial(from_file, "npz"),
}
ROWS = [
    *(
        Row(f"gen, {name}", partial(contest, make), "NumPy", "2x", 10, "core `gen`")
        for name, make in CORE.items()
    ),
    Row("gen, one small case", partial(contest, floats("x + z", 64, 64, names="xz")), "NumPy", "10x", 10),
    # At a tenth, since some disks take minutes to delete 100,000 folders.
    Row("gen, nothing to do", nothing_to_do, target="300 ms"),
    Row("list", listing, target="300 ms", other_scale=10),
    *(Row(f"gen, {name}", partial(contest, make), "NumPy") for name, make in FAMILIES.items()),
]
