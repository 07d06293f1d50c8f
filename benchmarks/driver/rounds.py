"""Takes a run through its rounds, and keeps those that have finished whatever happens next."""

import os
import sys
import tempfile
from contextlib import closing, suppress
from copy import deepcopy
from pathlib import Path
from typing import Callable, Generator, Optional

from . import Failure
from .conditions import OtherLoad
from .files import is_stream
from .progress import Progress
from .results import Run
from .saved import save

# The run as it stands after each round.
Snapshots = Generator[Run, None, None]


def in_rounds(run: Run, rounds: int, measure: Callable[[int, Progress], None]) -> Snapshots:
    """`measure` adds the round of that number to `run`. No snapshot holds part of a round."""
    progress = Progress(rounds)
    load = OtherLoad()
    try:
        for number in range(rounds):
            progress.start_round()
            measure(number, progress)
            run.busy_cpus = load.busy_cpus()
            snapshot = deepcopy(run)
            if number + 1 < rounds:
                snapshot.context["UNFINISHED"] = f"only {number + 1} of {rounds} rounds were run"
            yield snapshot
    finally:
        progress.finish()


def keep(snapshots: Snapshots, path: Path) -> tuple[Run, Optional[BaseException]]:
    """Saves each snapshot. Returns the last, with what is to be raised once it has been shown."""
    run = None
    problem: Optional[BaseException] = None
    try:
        with closing(snapshots):
            for run in snapshots:
                if not is_stream(path):
                    # Measuring can go on. The last save reports a failure that has lasted.
                    with suppress(Failure):
                        save(run, path)
    except (Failure, KeyboardInterrupt) as stop:
        if run is None:
            raise
        problem = stop
    assert run is not None
    try:
        save(run, path)
        print(f"Saved {path}", file=sys.stderr)
    except Failure as failure:
        problem = Failure(f"{failure}; {_rescue(run)}")
    return run, problem


def _rescue(run: Run) -> str:
    try:
        descriptor, name = tempfile.mkstemp(prefix="parlane-run-", suffix=".json")
        os.close(descriptor)
        save(run, Path(name))
    except (OSError, Failure) as error:
        return f"the temporary folder could not take the run either: {error}"
    return f"the run is in {name} instead"
