"""Times goldbin beside peers that do the same work, and prints a Markdown table.

Every figure is the median time of a whole process. The two sides take turns, after one untimed run each, in
which memory is sampled. The rows that need an NVIDIA GPU are in cuda_check.py.
"""

import argparse
import os
import statistics
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import rows_check
import rows_diff
import rows_gen
from measure import NotDone, Row, Workspace

ROWS = [*rows_check.ROWS, *rows_diff.ROWS, *rows_gen.ROWS]
COLUMNS = ["work", "size", "goldbin", "peer", "peer's time", "speed-up", "target", "memory", "peer's memory"]
GROWTH_COLUMNS = ["time at 10x", "memory at 10x"]


@dataclass
class Figures:
    seconds: float
    peak_bytes: int


def race(row: Row, binary: Path, scale: float, runs: int, with_peer: bool) -> tuple[str, list[Figures]]:
    with tempfile.TemporaryDirectory(prefix="goldbin-bench-") as folder:
        contest = row.build(Workspace(binary, Path(folder), scale))
        sides = [contest.ours, contest.peer] if with_peer and contest.peer else [contest.ours]
        peaks = [side.peak_bytes() for side in sides]
        rounds = [[side.seconds() for side in sides] for _ in range(runs)]
        if with_peer:
            contest.confirm()
    medians = map(statistics.median, zip(*rounds, strict=True))
    return contest.size, list(map(Figures, medians, peaks))


def milliseconds(figures: Figures) -> str:
    return f"{figures.seconds * 1000:,.1f} ms"


def mebibytes(figures: Figures) -> str:
    return f"{figures.peak_bytes / 2**20:,.0f} MiB"


def comparison(row: Row, size: str, ours: Figures, peer: Figures | None) -> list[str]:
    if peer is None:
        return [row.name, size, milliseconds(ours), "", "", "", row.target, mebibytes(ours), ""]
    times = [milliseconds(ours), row.peer, milliseconds(peer), f"{peer.seconds / ours.seconds:.1f}x"]
    return [row.name, size, *times, row.target, mebibytes(ours), mebibytes(peer)]


def growth(row: Row, ours: Figures, other: Figures) -> list[str]:
    small, large, mark = (ours, other, "") if row.other_scale > 1 else (other, ours, "†")
    memory = f"{large.peak_bytes / small.peak_bytes:.1f}x{mark}" if small.peak_bytes else ""
    return [f"{large.seconds / small.seconds:.1f}x{mark}", memory]


def print_cells(cells: list[str]) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help="parts of the names of the rows to run (default: all)")
    parser.add_argument("--binary", type=Path, default=os.environ.get("GOLDBIN", "target/release/goldbin"))
    parser.add_argument("--runs", type=int, default=3, help="timed runs of each side (default: 3)")
    parser.add_argument("--scale", type=float, default=1, help="multiply every size, for a quick trial")
    parser.add_argument("--no-growth", action="store_true", help="leave out the runs at a second size")
    parser.add_argument("--list", action="store_true", help="print the rows' names")
    arguments = parser.parse_args()
    if arguments.runs < 1 or arguments.scale <= 0:
        parser.error("--runs and --scale must be above zero")
    for part in arguments.rows:
        if not any(part in row.name for row in ROWS):
            parser.error(f"no row's name holds {part!r}; see --list")
    if not arguments.list and not arguments.binary.is_file():
        parser.error(f"{arguments.binary} does not exist; build it, or name another with --binary")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    rows = [row for row in ROWS if any(part in row.name for part in arguments.rows or [""])]
    if arguments.list:
        print("\n".join(row.name for row in rows))
        return 0
    # These would slow a side down: by old BLAS kernels, by cold bytecode caches, or by annotations.
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PYTHONDONTWRITEBYTECODE", "GITHUB_ACTIONS"):
        os.environ.pop(name, None)
    binary = arguments.binary.resolve()
    columns = COLUMNS if arguments.no_growth else COLUMNS + GROWTH_COLUMNS
    print_cells(columns)
    print_cells(["---"] * len(columns))
    failures = 0
    speed_ups: dict[str, list[float]] = {}
    for row in rows:
        try:
            size, (ours, *peer) = race(row, binary, arguments.scale, arguments.runs, with_peer=True)
            cells = comparison(row, size, ours, peer[0] if peer else None)
            if row.group:
                speed_ups.setdefault(row.group, []).append(peer[0].seconds / ours.seconds)
            if not arguments.no_growth:
                scale, runs = arguments.scale * row.other_scale, min(arguments.runs, 3)
                cells += growth(row, ours, race(row, binary, scale, runs, with_peer=False)[1][0])
            print_cells(cells)
        except NotDone as cause:
            failures += 1
            print(f"{row.name}: {cause}", file=sys.stderr)
    print()
    for group, ratios in speed_ups.items():
        print(
            f"The geometric mean of {len(ratios)} {group} rows is {statistics.geometric_mean(ratios):.1f}x."
        )
    print("Memory is the sampled peak of the process and its children, besides mapped files.")
    if not arguments.no_growth:
        print("† From a tenth of the size up to it; the others are from the size up to ten times it.")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
