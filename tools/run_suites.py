"""Build and run the tests of a Meson build directory, and count their cases.

usage: run_suites.py BUILD_DIR [SUITE...]
"""

import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Any

# A case's own line. Those in GoogleTest's closing list have no time.
CASE = re.compile(r"^\[ +(OK|FAILED|SKIPPED) +\] .*\(\d+ ms\)$", re.MULTILINE)
STARTED = re.compile(r"^\[ RUN +\] ", re.MULTILINE)


def introspect(build: Path, what: str) -> Any:
    return json.loads((build / "meson-info" / f"intro-{what}.json").read_text())


def suites_of(test: Any) -> set[str]:
    return {suite.partition(":")[2] for suite in test["suite"]}


def files_needed(build: Path, suites: set[str]) -> list[str]:
    """What Ninja must build for these suites. Meson 1.0 would build everything."""
    tests = introspect(build, "tests")
    known = {suite for test in tests for suite in suites_of(test) if suite}
    if not suites <= known:
        unknown = ", ".join(sorted(suites - known))
        sys.exit(f"no suite named {unknown}; there are: {', '.join(sorted(known))}")
    needed = {
        target
        for test in tests
        if not suites or suites & suites_of(test)
        for target in test["depends"]
    }
    return [
        str(Path(file).resolve().relative_to(build))
        for target in introspect(build, "targets")
        if target["id"] in needed
        for file in target["filename"]
    ]


def count_cases(result: str, output: str) -> Counter[str]:
    """A test that does not list its cases, or that is meant to fail, counts as one."""
    cases = Counter(CASE.findall(output))
    if result == "SKIP":
        return Counter(SKIPPED=1)
    if result in ("OK", "EXPECTEDFAIL"):
        return cases if cases and not cases["FAILED"] else Counter(OK=1)
    crashed = len(STARTED.findall(output)) > sum(cases.values())
    if crashed or not cases["FAILED"]:
        cases["FAILED"] += 1
    return cases


def show_failure(name: str, output: str, errors: str) -> None:
    """Meson would show the end of the output, and the cases that failed may be anywhere in it."""
    print(f"\n{name} failed:")
    for part in STARTED.split(output):
        outcomes = CASE.findall(part)
        if not outcomes or "FAILED" in outcomes:
            print(part.rstrip())
    print(errors.rstrip())


def main(build: Path, suites: set[str]) -> int:
    log = build / "meson-logs" / "testlog.json"
    log.unlink(missing_ok=True)
    files = files_needed(build, suites)
    status = subprocess.call(["ninja", "-C", str(build), *files]) if files else 0
    if status == 0:
        command = ["meson", "test", "-C", str(build), "--no-rebuild"]
        status = subprocess.call(command + [f"--suite={suite}" for suite in suites])

    total: Counter[str] = Counter()
    for line in log.read_text().splitlines() if log.exists() else []:
        test = json.loads(line)
        output = test.get("stdout", "").replace("\r", "")
        cases = count_cases(test["result"], output)
        if cases["FAILED"]:
            show_failure(test["name"], output, test.get("stderr", ""))
        total += cases
    if status != 0 and not total["FAILED"]:
        total["FAILED"] = 1

    if total["SKIPPED"]:
        print(f"{total['SKIPPED']} skipped, for reasons given in {log.with_suffix('.txt')}")
    print(f"{total['OK']} passed, {total['FAILED']} failed")
    return 1 if total["FAILED"] else 0


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1]).resolve(), set(sys.argv[2:])))
