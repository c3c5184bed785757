"""Runs one side of a contest, checks that it did its work, and takes its time and memory."""

import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

PEERS = Path(__file__).resolve().with_name("peers")


class NotDone(Exception):
    """A side did not do the work that it was timed for."""


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise NotDone(complaint)


class Side(Protocol):
    def seconds(self) -> float: ...

    def peak_bytes(self) -> int:
        """Runs once, untimed, which also fills the caches."""


@dataclass
class Command:
    """A whole process. `says` is a regular expression that its output must match."""

    arguments: Sequence[str | Path]
    folder: Path
    says: str
    status: int = 0
    prepare: Callable[[], None] = lambda: None
    output: str = ""

    def seconds(self) -> float:
        return self._run(lambda _: None)

    def peak_bytes(self) -> int:
        samples = [0]

        def sample(process: subprocess.Popen[bytes]) -> None:
            while process.poll() is None:
                samples.append(own_bytes(process.pid))
                time.sleep(0.0005)

        self._run(sample)
        return max(samples)

    def _run(self, meanwhile: Callable[[subprocess.Popen[bytes]], None]) -> float:
        self.prepare()
        with tempfile.TemporaryFile("w+") as log:
            start = time.perf_counter()
            with subprocess.Popen(self.arguments, cwd=self.folder, stdout=log, stderr=log) as process:
                meanwhile(process)
            elapsed = time.perf_counter() - start
            log.seek(0)
            self.output = log.read()
        story = f"{' '.join(map(str, self.arguments))}\n{self.output[-2000:]}"
        require(process.returncode == self.status, f"exit {process.returncode}, not {self.status}: {story}")
        require(re.search(self.says, self.output), f"no match for {self.says!r}: {story}")
        return elapsed


def own_bytes(pid: int) -> int:
    """The resident memory of a process and its descendants, besides mapped files. Zero except on Linux."""
    total = 0
    with suppress(OSError):  # The process may end at any moment.
        status = Path(f"/proc/{pid}/status").read_text()
        total += 1024 * sum(map(int, re.findall(r"Rss(?:Anon|Shmem):\s+(\d+)", status)))
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            total += sum(own_bytes(int(child)) for child in children.read_text().split())
    return total


@dataclass
class Contest:
    size: str
    ours: Side
    peer: Side | None = None
    # Raises NotDone unless the results are right. It runs after the timings.
    confirm: Callable[[], None] = lambda: None


@dataclass
class Workspace:
    """An empty folder for one contest, whose sizes are multiplied by `scale`."""

    binary: Path
    folder: Path
    scale: float

    def scaled(self, size: int, dimensions: int = 1) -> int:
        return max(1, round(size * float(self.scale ** (1 / dimensions))))

    def write(self, relative: str, text: str) -> None:
        path = self.folder / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def goldbin(self, *arguments: str, says: str, status: int = 0) -> Command:
        return Command([self.binary, *arguments], self.folder, says, status)

    def python(self, *arguments: str | Path, says: str, status: int = 0) -> Command:
        return Command([sys.executable, *arguments], self.folder, says, status)

    def generate(self) -> None:
        self.goldbin("gen", says="written").seconds()


@dataclass
class Row:
    name: str
    build: Callable[[Workspace], Contest]
    peer: str = ""
    target: str = ""
    # goldbin also runs at this multiple of the size, to show how it grows.
    other_scale: float = 0.1
    # Rows whose target is for their geometric mean share a name here.
    group: str = ""
