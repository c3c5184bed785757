"""Checks the cuda runner on an NVIDIA GPU: python3 tests/gpu/run.py GOLDBIN [--logs FOLDER] [PART ...]

Run it from the repository's root. It needs nvcc, ncu and compute-sanitizer, works on copies of the cases,
and goes on after a failure.
"""

import argparse
import collections
import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

# What each planted fault must give: the status, a kind of finding, and words of its result.
PLANTED = {
    "floats/kernel=illegal_address": ("fail", "crash", "illegal memory access"),
    "floats/kernel=right": ("pass", None, ""),
    "floats/kernel=no_tail_guard": ("fail", "out_of_bounds", "past the end of `y`, at index 100 "),
    "floats/kernel=before_start": ("fail", "out_of_bounds", "of `y`, at index -3 (byte offset -12)"),
    "floats/kernel=adds_zero": ("fail", "out_of_bounds", "of `y`, at index 105 "),
    "floats/kernel=copies_guard": ("fail", "out_of_bounds", "of `y`, at index 100 "),
    "floats/kernel=past_input": ("fail", "out_of_bounds", "of `x`, at index 9100 "),
    "floats/kernel=changes_input": ("fail", "input_changed", "`x`"),
    "floats/kernel=skips_last": ("fail", "unwritten", "`y`"),
    "floats/kernel=asserts": ("fail", "crash", "assert"),
    "floats/kernel=prints": ("pass", None, ""),
    "floats/kernel=one_more": ("error", "binding", "takes 4 arguments, but `args` has 3"),
    "floats/kernel=wider": ("error", "binding", "an integer of 64 bits"),
    "floats/kernel=float_count": ("error", "binding", "a float of 32 bits"),
    "floats/kernel=integer_for_buffer": ("error", "binding", "the buffer `y`"),
    "floats/kernel=small_block": ("fail", "device_limit", "allow 64"),
    "floats/kernel=rihgt": ("error", "binding", "did you mean `right`"),
    "leftovers/kernel=sum": ("fail", "mismatch", ""),
    "leftovers/kernel=largest": ("fail", "mismatch", ""),
    "leftovers/kernel=counter": ("fail", "mismatch", ""),
    "leftovers/kernel=swaps_guard": ("fail", "out_of_bounds", "at index 50 "),
    "leftovers/kernel=negates_negatives": ("fail", "out_of_bounds", "past the end of `y`"),
    "typo/default": ("fail", "compile", "cases/planted/typo.cu:2"),
    "slow/default": ("fail", "timeout", ""),
    "too_much_shared/default": ("fail", "device_limit", "1000000 bytes of shared memory"),
    "bound/metric=registers": ("fail", "bound", "registers"),
    "bound/metric=ms": ("fail", "bound", "ms"),
    "bound/metric=sm__inst_executed.sum": ("fail", "bound", "sm__inst_executed.sum"),
    "unknown_counter/default": ("pass", None, "not checked"),
    "stack/words=130000": ("skip", None, "free memory"),
    "stack/words=140000": ("fail", "device_limit", "NVIDIA's limit"),
    "stack/words=1024": ("pass", None, ""),
    "cubin/file=cut": ("fail", "compile", "not a whole cubin"),
    "cubin/file=other": ("error", "binding", "takes 4 arguments"),
    "ptx/default": ("fail", "compile", "cases/planted/bad.ptx:25"),
    **{f"bytes/value={value}": ("fail", "out_of_bounds", "at index 33 ") for value in range(256)},
}
LUCKY = {
    "lucky/kernel=right": ("pass", None, ""),
    "lucky/kernel=reads_past_end": ("fail", "out_of_bounds", "`x` at index 102 "),
    "lucky/kernel=reads_output": ("fail", "uninitialized", "`y` at index 5 "),
    "lucky/kernel=races": ("fail", "race", "cases/sanitize/lucky.cu:24"),
}


class Session:
    def __init__(self, goldbin, folder):
        self.goldbin, self.shipped, self.own = goldbin, folder / "shipped", folder / "own"
        self.failures, self.log = 0, []
        shutil.copytree("cases", self.shipped / "cases")
        shutil.copytree("tests/gpu/cases", self.own / "cases")
        self.add_precompiled_cases()
        for project in [self.shipped, self.own]:
            self.expect(self.run(project, "gen").returncode == 0, f"gen in {project.name}")

    def add_precompiled_cases(self):
        right, planted = self.own / "cases/right", self.own / "cases/planted"
        case, source = (right / "ptx.toml").read_text(), (right / "double.cu").read_text()
        (planted / "other.cu").write_text(source.replace("int n", "int n, int more"))
        for file, flag in [
            (right / "double", "cubin"),
            (planted / "other", "cubin"),
            (right / "double", "ptx"),
        ]:
            target = file.with_name(f"{file.name}.nvcc.{flag}")
            subprocess.run(["nvcc", "-arch=native", f"-{flag}", f"{file}.cu", "-o", target], check=True)
        (planted / "cut.nvcc.cubin").write_bytes((right / "double.nvcc.cubin").read_bytes()[:1000])
        (planted / "bad.ptx").write_text((right / "double.ptx").read_text().replace("add.f32", "sum.f32"))
        for path, kernel, params in [
            (right / "cubin.toml", "double.nvcc.cubin", ""),
            (right / "mangled_ptx.toml", 'double.nvcc.ptx"\nentry = "twice', ""),
            (planted / "cubin.toml", "{file}.nvcc.cubin", 'file = ["cut", "other"]\n'),
            (planted / "ptx.toml", "bad.ptx", ""),
        ]:
            path.write_text(case.replace("double.ptx", kernel).replace("[params]\n", f"[params]\n{params}"))

    def run(self, project, *arguments):
        started = time.perf_counter()
        run = subprocess.run([self.goldbin, *arguments], cwd=project, capture_output=True, text=True)
        heading = f"{project.name}: {' '.join(arguments)}: exit {run.returncode}"
        print(f"{heading} in {time.perf_counter() - started:.2f} s", flush=True)
        self.log.append(f"$ {heading}\n{run.stdout}{run.stderr}")
        return run

    def check(self, project, *arguments):
        """Gives the results by their names, without the first folder in this script's own project."""
        report = project / "report.json"
        report.unlink(missing_ok=True)
        self.run(project, "check", "--runner", "cuda", "--json", report.name, *arguments)
        results = json.loads(report.read_text())["results"] if report.exists() else []
        self.log.append("\n".join(json.dumps(result) for result in results if "bytes" not in result["case"]))
        self.expect(results, "there are results")
        print("   ", dict(collections.Counter(result["status"] for result in results)), flush=True)
        named = {f"{result['case']}/{result['variant']}": result for result in results}
        return {
            name.split("/", 1)[1] if project == self.own else name: result for name, result in named.items()
        }

    def expect(self, holds, what):
        if not holds:
            self.failures += 1
            print(f"    FAILED: {what[:500]}", flush=True)

    def all_pass(self, results):
        """Also fails on a note that a bound or a sanitizer was left out."""
        for name, result in results.items():
            text = json.dumps(result)
            if result["status"] == "skip":
                print(f"    skipped: {name}")
            is_complete = "not checked" not in text and "not sanitized" not in text
            self.expect(result["status"] in ["pass", "skip", "xfail"] and is_complete, f"{name}: {text}")

    def as_listed(self, results, table):
        for name in sorted(table.keys() | results.keys()):
            status, kind, words = table.get(name, ("unlisted", None, ""))
            result = results.get(name, {"status": "absent", "findings": []})
            has_kind = kind is None or kind in [finding["kind"] for finding in result["findings"]]
            holds = result["status"] == status and has_kind and words in json.dumps(result)
            self.expect(holds, f"{name} should give {status}, {kind}, {words!r}: {json.dumps(result)}")


def suite(session):
    session.all_pass(session.check(session.shipped))


def features(session):
    session.all_pass(session.check(session.own, "right/"))


def planted(session):
    session.as_listed(session.check(session.own, "planted/"), PLANTED)


def timing(session):
    for project, filters in [(session.own, ["right/"]), (session.shipped, ["saxpy"])]:
        results = session.check(project, "--time", *filters)
        session.all_pass(results)
        for name, result in results.items():
            times = [timing["median_seconds"] or 0 for timing in result["timings"]]
            session.expect(times and 0 < min(times) < 1, f"{name} has a time: {json.dumps(result)}")


def sanitize(session):
    session.all_pass(session.check(session.own, "sanitize/"))
    session.as_listed(session.check(session.own, "--sanitize", "sanitize/"), LUCKY)
    session.all_pass(session.check(session.own, "--sanitize", "right/"))
    crash = {"floats/kernel=illegal_address": ("fail", "out_of_bounds", "cases/planted/floats.cu:12")}
    session.as_listed(session.check(session.own, "--sanitize", "illegal_address"), crash)


def sanitize_suite(session):
    session.all_pass(session.check(session.shipped, "--sanitize"))


def main():
    parts = {part.__name__: part for part in [suite, features, planted, timing, sanitize, sanitize_suite]}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("goldbin", type=Path)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; by default all")
    parser.add_argument("--logs", type=Path, help="a folder for all that goldbin printed and reported")
    arguments = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory() as folder:
        session = Session(arguments.goldbin.resolve(), Path(folder))
        for name in arguments.parts or parts:
            parts[name](session)
            if arguments.logs:
                (arguments.logs / "gpu.log").write_text("\n".join(session.log))
    print(f"{session.failures} failures")
    return 1 if session.failures else 0


if __name__ == "__main__":
    sys.exit(main())
