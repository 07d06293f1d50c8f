"""Times a user's own program serially, and under each backend and thread count."""

import os
import shlex
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator, Sequence

from . import Failure, profiles
from .conditions import order_in_round, show_variables, tuning_variables
from .progress import Progress
from .results import Column, Row, Run
from .rounds import Snapshots, in_rounds
from .runtimes import SERIAL
from .swap import Swapped

_COUNT = "PARLANE_NUM_THREADS"
# The ceiling also holds a program that sets its own count.
_ONE_THREAD = {_COUNT: "1", "PARLANE_MAX_THREADS": "1"}


@dataclass
class _Setting:
    runtime: str
    description: str
    variables: dict[str, str]
    # Serial is timed once a round, and is the reference in every row.
    rows: list[Row]


def _settings(runtime: str, rows: list[Row], counts: Sequence[int]) -> Iterator[_Setting]:
    backend = f"under the {runtime} backend"
    if runtime == SERIAL.name:
        yield _Setting(runtime, "on one thread, as serial", _ONE_THREAD, rows)
    elif not counts:
        yield _Setting(runtime, backend, {}, rows)
    else:
        for count, row in zip(counts, rows):
            yield _Setting(runtime, f"{backend} with {_COUNT}={count}", {_COUNT: str(count)}, [row])


def _column(runtime: str) -> Column:
    if runtime == SERIAL.name:
        return Column(runtime, "serial", f"parlane, native backend, {show_variables(_ONE_THREAD)}")
    return Column(runtime, "backend", f"parlane, {runtime} backend")


def time_program(command: Sequence[str], libraries: dict[str, Path], variables: dict[str, str],
                 counts: Sequence[int], rounds: int, machine: dict[str, str],
                 missing: dict[str, str]) -> Snapshots:
    """`libraries` maps each runtime to its libparlane. With no `counts`, the default is used."""
    # Profiling costs time, so the timed runs do it only if --env asks.
    environment = {name: value for name, value in os.environ.items() if name != profiles.VARIABLE}
    context = machine | {"program": shlex.join(command), "rounds": str(rounds)}
    in_force = tuning_variables(environment) | variables
    if counts:
        in_force[_COUNT] = ",".join(map(str, counts))
    if in_force:
        context["environment"] = show_variables(in_force)
    names = [f"program/threads/{count}" for count in counts] if len(counts) > 1 else ["program"]
    run = Run(context, list(map(_column, libraries)), missing,
              [Row(name, "program", context["program"]) for name in names])

    with tempfile.TemporaryDirectory(prefix="parlane-") as scratch:
        programs = []
        # Serial comes last, so that it is blamed only for a failure that is its own.
        for runtime in sorted(libraries, key=lambda name: name == SERIAL.name):
            for setting in _settings(runtime, run.rows, counts):
                program = Swapped(command, setting.description, libraries[runtime],
                                  environment | variables | setting.variables, Path(scratch))
                # The others would mostly complain of the count that they were given here.
                if runtime != SERIAL.name and setting.rows[0] is run.rows[-1]:
                    setting.rows[0].profiles[runtime] = program.profiles
                programs.append((setting, program))
        yield from _time(run, programs, rounds)


def _time(run: Run, programs: Sequence[tuple[_Setting, Swapped]], rounds: int) -> Snapshots:
    """A failure ends the rounds. It is added to those that had finished, if any had."""
    def measure(number: int, progress: Progress) -> None:
        for setting, program in order_in_round(programs, number):
            progress.show(setting.description)
            try:
                figures = program.time()
            except Failure as failure:
                setting.rows[0].failures[setting.runtime] = str(failure)
                raise
            for row in setting.rows:
                row.record(setting.runtime, figures)

    last = None
    try:
        for last in in_rounds(run, rounds, measure):
            yield last
    except Failure:
        if last is None:
            raise
        for kept, row in zip(last.rows, run.rows):
            kept.failures = row.failures
        yield last
