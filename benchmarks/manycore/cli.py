"""The command line, and the run from start to end."""

import argparse
import os
import platform
import sys
from pathlib import Path
from typing import Callable, Collection, Sequence

from driver import Failure
from driver.build import SOURCE
from driver.table import align

from . import check
from .build import PARLANE, PEERS, build
from .simulate import MOST_CORES, SHAPES, Case, Outcome, rows
from .table import Table
from .workloads import WORKLOADS

_CORES = [8, 32, 64, 128]
_SECONDS = 300


def _cores(text: str) -> list[int]:
    for word in text.split(","):
        if not word.isdecimal() or not 1 <= int(word) <= MOST_CORES:
            raise argparse.ArgumentTypeError(
                f"{word!r} is not a whole number from 1 to {MOST_CORES}")
    return sorted(set(map(int, text.split(","))))


def _some_of(known: Collection[str]) -> Callable[[str], list[str]]:
    def convert(text: str) -> list[str]:
        for word in text.split(","):
            if word not in known:
                raise argparse.ArgumentTypeError(f"{word!r} is not one of {', '.join(known)}")
        return list(dict.fromkeys(text.split(",")))
    return convert


def _listed(values: Sequence[object]) -> str:
    return ",".join(map(str, values))


def _parse(arguments: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="benchmarks/manycore/run", allow_abbrev=False,
        description="Times parlane's native backend, LLVM's OpenMP and oneTBB on a simulated "
                    "many-core machine. benchmarks/manycore/README.md has the method.")
    add = parser.add_argument
    add("--cores", type=_cores, metavar="LIST",
        help=f"default: {_listed(_CORES)}, or {_listed(check.CORES)} with --check")
    add("--shape", type=_some_of(SHAPES), default=SHAPES, metavar="LIST",
        help=f"default: {_listed(SHAPES)}")
    add("--workloads", type=_some_of(WORKLOADS), default=list(WORKLOADS), metavar="LIST",
        help="default: all")
    add("--list", action="store_true", help="describe the workloads, and do nothing else")
    add("--no-peers", action="store_true", help="build and run parlane alone")
    add("--check", action="store_true", help="fail if parlane scales badly; implies --no-peers")
    add("--markdown", action="store_true", help="print the tables in Markdown")
    add("--build-dir", type=Path, metavar="DIR",
        default=Path(os.getenv("BUILD_ROOT") or SOURCE / "build", "manycore"),
        help="default: manycore below BUILD_ROOT, or below build")
    options = parser.parse_args(arguments)
    options.cores = options.cores or (check.CORES if options.check else _CORES)
    if options.check and len(options.cores) < 2:
        parser.error(f"--check compares counts of cores, and {options.cores[0]} is only one")
    return options


def _prepare(folder: Path, runtimes: Sequence[str]) -> None:
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        raise Failure(f"this needs Linux on x86_64, not {platform.system()} on "
                      f"{platform.machine()}")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise Failure(f"cannot build in {str(folder)!r}: {error.strerror}") from error
    build(folder, runtimes)


def _run(options: argparse.Namespace) -> int:
    folder = options.build_dir.resolve()
    runtimes = [PARLANE] if options.no_peers or options.check else [PARLANE, *PEERS]
    _prepare(folder, runtimes)

    cases = [Case(shape, workload, cores) for shape in options.shape
             for workload in options.workloads for cores in options.cores]
    table = Table(runtimes, options.markdown)
    ours: dict[Case, Outcome] = {}
    problems = []
    for case, row in rows(folder, runtimes, cases, check.SECONDS if options.check else _SECONDS):
        if (case.workload, case.cores) == (options.workloads[0], options.cores[0]):
            print("\n" * bool(ours) + table.heading(case.shape))
        print(table.line(case, row), flush=True)
        ours[case] = row[PARLANE]
        problems += [f"{case.workload} on {case.shape}, {case.cores} cores, {runtime}: {why}"
                     for runtime, why in row.items() if isinstance(why, str)]

    if options.check:
        problems += check.scaling_problems(ours)
    for problem in problems:
        print(f"FAILED: {problem}", file=sys.stderr)
    if options.check and not problems:
        print(f"\nAll {len(cases)} simulated rows are within the limits")
    return 1 if problems else 0


def main(arguments: Sequence[str]) -> int:
    options = _parse(arguments)
    if options.list:
        print(align([list(entry) for entry in WORKLOADS.items()], (0, 1)))
        return 0
    try:
        return _run(options)
    except Failure as failure:
        print(f"benchmarks/manycore/run: {failure}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
