"""Checks that the sanitizer finds each planted bug at its line, and nothing in its corrected twin.

Usage: python3 verify.py GOLDBIN [further arguments for `goldbin check`, such as --device NAME]

Each folder under cases/ holds a case, a kernel `bug` whose faulty lines end in `// expect: KIND`, and a
kernel `fixed`. The project is copied first, so nothing is written here.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

CASES = Path(__file__).resolve().parent / "cases"
KINDS = {"out_of_bounds", "uninitialized", "race"}
FEWEST_BUGS = 30


def run_corpus(goldbin, arguments):
    with tempfile.TemporaryDirectory() as project:
        shutil.copytree(CASES, Path(project, "cases"))
        report = Path(project, "report.json")
        subprocess.run([goldbin, "-C", project, "gen"], check=True, stdout=subprocess.DEVNULL)
        check = [goldbin, "-C", project, "check", "--sanitize", "--json", report, *arguments]
        subprocess.run(check, check=False, stdout=subprocess.DEVNULL)
        results = json.loads(report.read_text(encoding="utf-8"))["results"]
    return {(result["case"], result["variant"]): result for result in results}


def expected_findings(kernel):
    lines = enumerate(kernel.read_text(encoding="utf-8").splitlines(), start=1)
    return {(mark[1], number) for number, line in lines if (mark := re.search(r"// expect: (\w+)$", line))}


def describe(result):
    return "\n".join(
        [result["status"], *(f["message"] for f in result["findings"]), *result.get("notes", [])]
    )


def main():
    results = run_corpus(str(Path(sys.argv[1]).resolve()), sys.argv[2:])
    kernels = sorted(CASES.glob("*/*/bug.*"))
    caught = clean = lucky = skipped = 0
    for kernel in kernels:
        case = f"{kernel.parent.relative_to(CASES).as_posix()}/case"
        bug, fixed = results[case, "twin=bug"], results[case, "twin=fixed"]
        if "skip" in (bug["status"], fixed["status"]):
            print(f"{case}: skipped: {bug.get('reason') or fixed.get('reason')}")
            skipped += 1
            continue
        expected = expected_findings(kernel)
        found = {(f["kind"], f["location"]["line"]) for f in bug["findings"] if f["kind"] in KINDS}
        if expected and found == expected and bug["status"] == "fail":
            caught += 1
            lucky += all(f["kind"] in KINDS for f in bug["findings"])
        else:
            print(f"{case}: expected {sorted(expected)}, found {sorted(found)}: {describe(bug)}\n")
        if fixed["status"] == "pass" and not fixed.get("notes"):
            clean += 1
        else:
            print(f"{case}: the corrected twin is not clean: {describe(fixed)}\n")
    devices = ", ".join(sorted({result["device"] or "no device" for result in results.values()}))
    print(f"{caught} of {len(kernels)} bugs caught on {devices}; {lucky} of them gave the right values")
    print(f"{clean} twins clean, {skipped} pairs skipped")
    return 0 if caught == clean == len(kernels) - skipped >= FEWEST_BUGS else 1


if __name__ == "__main__":
    sys.exit(main())
