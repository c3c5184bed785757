"""`check` and `audit`, beside pytest reading the same golden files."""

import json
import random
import subprocess
import time
from dataclasses import dataclass
from functools import partial

from measure import PEERS, Command, Contest, Row, Workspace, own_bytes, require

# Each is both WGSL and a formula.
EXPRESSIONS = [
    "x + 1.0",
    "2.5 * x - 1.0",
    "x * x + x",
    "abs(x - 0.5)",
    "sqrt(x + 2.0)",
    "1.0 / (x + 3.0)",
    "exp(x)",
    "log(x + 3.0)",
    "floor(4.0 * x) + x",
    "(x - 1.0) * (x + 2.0)",
    "exp2(x) + x",
    "x / sqrt(x * x + 1.0)",
]
KERNEL = """@group(0) @binding(0) var<storage, read> input: array<f32>;
@group(0) @binding(1) var<storage, read_write> y: array<f32>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {{
    if id.x < arrayLength(&y) {{
        let x = input[{index}];
        y[id.x] = {expression};
    }}
}}
"""
CASE = """params = {{ n = {sizes} }}
buffers.x = {{ dtype = "f32", shape = ["n"], init = "uniform(-1, 1)" }}
[buffers.y]
dtype = "f32"
shape = ["n"]
golden = "{expression}"
tolerance = {{ atol = 1e-5, rtol = 1e-5 }}
{extra}
"""
WGPU = """[wgpu]
kernel = "{name}.wgsl"
threads = "n"
bind = {{ input = "x" }}
"""
PYTEST = "pytest + wgpu-py"


def add_case(space: Workspace, name: str, expression: str, sizes: list[int], extra: str = "") -> None:
    case = CASE.format(sizes=sizes, expression=expression, extra=extra)
    space.write(f"cases/{name}.toml", case + WGPU.format(name=name))
    save_kernel(space, name, expression, "arrayLength(&y) - 1 - id.x" if name == "unordered" else "id.x")


def save_kernel(space: Workspace, name: str, expression: str, index: str = "id.x") -> None:
    space.write(f"cases/{name}.wgsl", KERNEL.format(expression=expression, index=index))


def small_sizes(count: int) -> list[int]:
    return sorted(random.Random(0).sample(range(2, 4097), count))


def small_suite(space: Workspace) -> tuple[int, int]:
    """Returns the number of variants in all, and in each case."""
    sizes = small_sizes(space.scaled(25))
    for index, expression in enumerate(EXPRESSIONS):
        add_case(space, f"kernel{index}", expression, sizes)
    space.generate()
    return len(EXPRESSIONS) * len(sizes), len(sizes)


def pytest(space: Workspace, script: str, *flags: str, says: str, status: int = 0) -> Command:
    arguments = ["-m", "pytest", "-q", "-p", "no:cacheprovider", str(PEERS / script), *flags]
    return space.python(*arguments, says=says, status=status)


def counted(count: int, what: str) -> str:
    """A pattern for a summary's count, with or without thousands separators."""
    return rf"\b{count:,} {what}".replace(",", ",?")


def passing(space: Workspace, count: int, size: str, script: str = "pytest_wgpu.py") -> Contest:
    says = counted(count, "passed")
    return Contest(size, space.goldbin("check", says=says), pytest(space, script, says=says))


def small_variants(space: Workspace) -> Contest:
    count, _ = small_suite(space)
    return passing(space, count, f"{count} variants of 12 kernels")


def large_variant(name: str, extra: str, space: Workspace) -> Contest:
    n = space.scaled(8_000_000)
    add_case(space, name, "2.5 * x - 1.0", [n], extra)
    space.generate()
    return passing(space, 1, f"{n:,} f32")


def host_program(space: Workspace) -> Contest:
    sizes = small_sizes(space.scaled(100))
    runner = '[exec]\ncommand = ["cp", "x.bin", "y.out.bin"]'
    space.write("cases/copy.toml", CASE.format(sizes=sizes, expression="x", extra=runner))
    space.generate()
    return passing(space, len(sizes), f"{len(sizes)} variants", "pytest_exec.py")


def reports(space: Workspace) -> Contest:
    count, wrong = small_suite(space)
    save_kernel(space, "kernel0", "x + 1.5")
    flags = ["--json", "out.json", "--junit", "out.xml", "--html", "out.html"]
    ours = space.goldbin("check", *flags, says=counted(wrong, "failed"), status=1)
    peer = pytest(space, "pytest_wgpu.py", "--junitxml=peer.xml", says=counted(wrong, "failed"), status=1)

    def confirm() -> None:
        results = json.loads((space.folder / "out.json").read_text())["results"]
        require(len(results) == count, f"the JSON has {len(results)} results")
        for name in ("out.xml", "peer.xml"):
            require((space.folder / name).read_text().count("<testcase ") == count, f"{name} lacks cases")
        require("kernel0" in (space.folder / "out.html").read_text(), "the page lacks the failure")

    return Contest(f"{count} variants, {wrong} failing", ours, peer, confirm)


def sanitize(space: Workspace) -> Contest:
    count, _ = small_suite(space)
    says = counted(count, "passed")
    ours = space.goldbin("check", "--sanitize", says=says)
    return Contest(f"{count} variants", ours, space.goldbin("check", says=says))


def audit(space: Workspace) -> Contest:
    count = space.scaled(10)
    for index in range(count):
        add_case(space, f"kernel{index}", EXPRESSIONS[index % len(EXPRESSIONS)], small_sizes(5))
    space.generate()
    return Contest(f"{count} cases", space.goldbin("audit", "--min-score", "50", says=f"kernel{count - 1}"))


@dataclass
class Watch:
    """The time from saving a kernel to its verdict."""

    space: Workspace
    variants: int
    held_bytes: int = 0

    def seconds(self) -> float:
        save_kernel(self.space, "kernel0", EXPRESSIONS[0])
        command = [str(self.space.binary), "check", "--watch"]
        pipe, folder = subprocess.PIPE, self.space.folder
        with subprocess.Popen(command, cwd=folder, stdout=pipe, stderr=subprocess.STDOUT, text=True) as watch:
            try:
                require("failed" not in self._verdict(watch), "the right kernel failed")
                start = time.perf_counter()
                # No cache has seen this constant, and the failure shows that the new text ran.
                save_kernel(self.space, "kernel0", f"x + {random.uniform(2, 3)}")
                verdict = self._verdict(watch)
                elapsed = time.perf_counter() - start
                self.held_bytes = own_bytes(watch.pid)
            finally:
                watch.terminate()
        require(f"{self.variants} failed" in verdict, f"the wrong kernel did not fail:\n{verdict}")
        return elapsed

    def peak_bytes(self) -> int:
        self.seconds()
        return self.held_bytes

    @staticmethod
    def _verdict(watch: subprocess.Popen[str]) -> str:
        text = ""
        for line in watch.stdout or []:
            if line.startswith("watching for changes"):
                break
            text += line
        return text


def watch(space: Workspace) -> Contest:
    count, edited = small_suite(space)
    return Contest(f"{edited} of {count} variants", Watch(space, edited))


ROWS = [
    Row("check, small variants", small_variants, PYTEST, "10x", other_scale=10),
    Row("check --watch, save to verdict", watch, target="100 ms", other_scale=10),
    Row("check, one large variant", partial(large_variant, "plain", ""), PYTEST),
    Row("check, mask", partial(large_variant, "masked", 'mask = "x > 0"'), PYTEST),
    Row("check, unordered", partial(large_variant, "unordered", "unordered = true"), PYTEST),
    Row("check, exec runner", host_program, "pytest + subprocess", other_scale=10),
    Row("check, JSON, JUnit and HTML reports", reports, f"{PYTEST}, JUnit only"),
    Row("check --sanitize", sanitize, "plain `check`", "0.2x"),
    Row("audit", audit),
]
