"""Does what the command line asks."""

import importlib.util
import io
import os
import shutil
import signal
import sys
from argparse import Namespace
from pathlib import Path
from typing import Sequence

from . import Failure, diff, files, profiles, saved, table, targets
from .build import Build, require_packages
from .conditions import describe_machine
from .options import parse
from .program import time_program
from .results import Run
from .rounds import Snapshots, keep
from .runtimes import NATIVE, SERIAL, Runtime, select_runtimes
from .suite import Suite, select_plans
from .text import printable
from .verdict import verdict


class _Terminated(KeyboardInterrupt):
    """SIGTERM, which ends a run as Ctrl-C does."""


def _terminate(*_: object) -> None:
    raise _Terminated


def _prepare_build(options: Namespace, runtimes: Sequence[Runtime]) -> Build:
    build = Build(options.build_dir)
    if options.no_build:
        build.require()
    else:
        build.update(runtimes, options.prefixes, libraries_only=bool(options.command))
    return build


def _prepare_suite(options: Namespace) -> Suite:
    runtimes = select_runtimes(options.runtimes)
    threads = options.threads[0] if options.threads else None
    return Suite(_prepare_build(options, runtimes), runtimes, threads, dict(options.env))


def _list(options: Namespace) -> str:
    suite = _prepare_suite(options)
    rows = [[plan.row.name, plan.row.group, plan.row.about + " (slow)" * (plan.kind == "slow")]
            for plan in select_plans(suite.plans, options.rows, slow=True)]
    runtimes = [[column.name, column.kind, column.about] for column in suite.columns]
    runtimes += [[name, "missing", remedy] for name, remedy in suite.missing.items()]
    return "\n\n".join(table.align(grid, range(3)) for grid in (rows, runtimes))


def _measure_rows(options: Namespace) -> Snapshots:
    suite = _prepare_suite(options)
    plans = select_plans(suite.plans, options.rows, options.slow)
    return suite.run(plans, options.rounds, options.time)


def _measure_program(options: Namespace) -> Snapshots:
    if shutil.which(options.command[0]) is None:
        raise Failure(f"cannot run {options.command[0]}: there is no such executable file")
    # Serial is the native library, held to one thread.
    backends = {each.name: NATIVE if each is SERIAL else each
                for each in select_runtimes(options.runtimes) if each.kind != "peer"}
    missing = {pattern: "a program cannot be moved to a peer" for pattern in options.runtimes
               if all(each.kind == "peer" for each in select_runtimes([pattern]))}
    if not backends:
        raise Failure(f"a program runs on serial and the backends, not on {', '.join(missing)}")
    build = _prepare_build(options, list(backends.values()))
    libraries = {name: build.library(each) for name, each in backends.items()
                 if build.configured(each)}
    missing |= {name: each.remedy for name, each in backends.items() if name not in libraries}
    if not libraries or not all(library.exists() for library in libraries.values()):
        raise Failure(f"{build.folder} lacks the shared library of a backend")
    return time_program(options.command, libraries, dict(options.env), options.threads,
                        options.rounds, describe_machine(build), missing)


def _require_charts(install: bool) -> None:
    if install and importlib.util.find_spec("matplotlib") is None:
        require_packages(["python3-matplotlib"])
        importlib.invalidate_caches()
    if importlib.util.find_spec("matplotlib") is None:
        raise Failure(f"--html needs matplotlib for {sys.executable}")


def _write_report(path: Path, page: str) -> None:
    files.write_text(path, page)
    print(f"Wrote {path}", file=sys.stderr)


def _describe(run: Run, with_targets: bool) -> str:
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
    # The profiles come first, so that long ones do not push the times off the screen.
    sections = [profiles.render(run), table.render(run, width),
                targets.render(run) if with_targets else "", "\n".join(table.failures(run)),
                verdict(run)]
    return "\n\n".join(filter(None, sections))


def _execute(options: Namespace) -> int:
    if options.list:
        print(_list(options))
        return 0
    if options.html:
        _require_charts(install=not options.no_build)
        from . import report
    if options.diff:
        old, new = map(saved.load, options.diff)
        if options.html:
            _write_report(options.html, report.render_difference(old, new))
        print(printable(diff.render(old, new)))
        return 0

    if options.load:
        run, problem = saved.load(options.load), None
    else:
        measure = _measure_program if options.command else _measure_rows
        run, problem = keep(measure(options), options.save)
    try:
        if options.html:
            _write_report(options.html, report.render(run, options.targets))
    except Failure as failure:
        problem = Failure(f"{problem}\n{failure}") if isinstance(problem, Failure) else failure
    print(printable(_describe(run, options.targets)), flush=True)
    if problem:
        raise problem
    return 1 if table.failures(run) else 0


def main(arguments: Sequence[str]) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    signal.signal(signal.SIGTERM, _terminate)
    try:
        status = _execute(parse(arguments))
        sys.stdout.flush()
        return status
    except Failure as failure:
        print(printable(f"compare: {failure}"), file=sys.stderr)
        return 1
    except KeyboardInterrupt as stop:
        print("\ncompare: interrupted", file=sys.stderr)
        return 128 + (signal.SIGTERM if isinstance(stop, _Terminated) else signal.SIGINT)
    except BrokenPipeError:
        # Keeps Python from complaining again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
