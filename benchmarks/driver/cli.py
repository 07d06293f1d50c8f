"""Does what the command line asks."""

import importlib.util
import io
import os
import shutil
import sys
from argparse import Namespace
from typing import Sequence

from . import Failure, diff, files, saved, table, targets
from .build import Build, require_packages
from .conditions import OtherLoad, describe_machine, show_variables, tuning_variables
from .options import parse
from .program import time_program
from .results import Column, Run
from .runtimes import Runtime, select_runtimes
from .suite import Suite, select_plans
from .verdict import verdict


def _prepare_build(options: Namespace, runtimes: Sequence[Runtime]) -> Build:
    build = Build(options.build_dir)
    if options.no_build:
        build.require()
    else:
        build.update(runtimes, options.prefixes, libraries_only=bool(options.command))
    return build


def _prepare_suite(options: Namespace) -> Suite:
    runtimes = select_runtimes(options.runtimes)
    return Suite(_prepare_build(options, runtimes), runtimes, options.threads, dict(options.env))


def _list(options: Namespace) -> str:
    suite = _prepare_suite(options)
    rows = [[plan.row.name, plan.row.group, plan.row.about + " (slow)" * (plan.kind == "slow")]
            for plan in select_plans(suite.plans, options.rows, slow=True)]
    runtimes = [[column.name, column.kind, column.about] for column in suite.columns]
    runtimes += [[name, "missing", remedy] for name, remedy in suite.missing.items()]
    return "\n\n".join(table.align(grid, range(3)) for grid in (rows, runtimes))


def _measure_rows(options: Namespace) -> Run:
    suite = _prepare_suite(options)
    plans = select_plans(suite.plans, options.rows, options.slow)
    return suite.run(plans, options.rounds, options.time)


def _measure_program(options: Namespace) -> Run:
    if shutil.which(options.command[0]) is None:
        raise Failure(f"cannot run {options.command[0]}: there is no such executable file")
    backends = [each for each in select_runtimes(options.runtimes) if each.kind == "backend"]
    if not backends:
        raise Failure("a program runs on parlane's backends only, and --runtimes names none")
    build = _prepare_build(options, backends)
    libraries = {each.name: build.library(each) for each in backends if build.configured(each)}
    missing = {each.name: each.remedy for each in backends if each.name not in libraries}
    if not libraries or not all(library.exists() for library in libraries.values()):
        raise Failure(f"{build.folder} lacks the shared library of a backend")
    variables = dict(options.env)
    if options.threads:
        variables["PARLANE_NUM_THREADS"] = str(options.threads)

    load = OtherLoad()
    row = time_program(options.command, libraries, variables, options.rounds)
    context = describe_machine(build) | {
        "program": row.about, "rounds": str(options.rounds)}
    if in_force := tuning_variables(os.environ) | variables:
        context["environment"] = show_variables(in_force)
    columns = [Column(name, "backend", f"parlane, {name} backend") for name in libraries]
    return Run(context, columns, missing, [row], load.busy_cpus())


def _require_charts(install: bool) -> None:
    if install and importlib.util.find_spec("matplotlib") is None:
        require_packages(["python3-matplotlib"])
        importlib.invalidate_caches()
    if importlib.util.find_spec("matplotlib") is None:
        raise Failure(f"--html needs matplotlib for {sys.executable}")


def _execute(options: Namespace) -> int:
    if options.list:
        print(_list(options))
        return 0
    if options.diff:
        print(diff.render(*map(saved.load, options.diff)))
        return 0
    if options.html:
        _require_charts(install=not options.no_build)

    if options.load:
        run = saved.load(options.load)
    else:
        run = _measure_program(options) if options.command else _measure_rows(options)
        saved.save(run, options.save)
        print(f"Saved {options.save}", file=sys.stderr)
    if options.html:
        from . import report
        files.write_text(options.html, report.render(run, options.targets))
        print(f"Wrote {options.html}", file=sys.stderr)

    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else None
    failures = table.failures(run)
    sections = [table.render(run, width), targets.render(run) if options.targets else "",
                "\n".join(failures), verdict(run)]
    print("\n\n".join(filter(None, sections)))
    return 1 if failures else 0


def main(arguments: Sequence[str]) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        status = _execute(parse(arguments))
        sys.stdout.flush()
        return status
    except Failure as failure:
        print(f"compare: {failure}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("\ncompare: interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:
        # Keeps Python from complaining again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
