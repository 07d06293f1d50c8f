"""Times a user's own program under each backend, by swapping the shared library."""

import os
import re
import resource
import shlex
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Sequence

from . import Failure
from .conditions import describe_exit, order_in_round
from .progress import Progress
from .results import CPU, TIME, Row

# What the dynamic loader logs when a library has been loaded.
_LOADED = re.compile(r"calling init: (.*/libparlane\.so[.0-9]*)$", re.MULTILINE)


def time_program(command: Sequence[str], libraries: dict[str, Path], variables: dict[str, str],
                 rounds: int) -> Row:
    """`libraries` maps each backend to its libparlane."""
    row = Row("program", "program", shlex.join(command))
    progress = Progress(rounds)
    with tempfile.TemporaryDirectory(prefix="parlane-") as scratch:
        environments = {
            backend: _swap(command, backend, library, {**os.environ, **variables}, Path(scratch))
            for backend, library in libraries.items()}
        for number in range(rounds):
            progress.start_round()
            for backend in order_in_round(list(libraries), number):
                progress.show(backend)
                row.record(backend, _run(command, backend, environments[backend]))
    progress.finish()
    return row


def _swap(command: Sequence[str], backend: str, library: Path, environment: dict[str, str],
          scratch: Path) -> dict[str, str]:
    """An environment in which the program was seen to load `library` and no other parlane."""
    # The loader's variables cannot hold a path with a blank or a colon, so they name a link.
    link = scratch / backend / library.name
    link.parent.mkdir()
    link.symlink_to(library)
    wanted = {library.resolve()}

    environment = _prepend(environment, "LD_LIBRARY_PATH", link.parent)
    loaded = _loaded_libraries(command, backend, environment)
    if not loaded:
        raise Failure(f"{command[0]} does not load {library.name}, so its backend cannot be "
                      "swapped: it does not use parlane, or links it statically")
    if loaded != wanted:
        # An RPATH comes before LD_LIBRARY_PATH, but not before a library that is already loaded.
        environment = _prepend(environment, "LD_PRELOAD", link)
        loaded = _loaded_libraries(command, backend, environment)
    if loaded != wanted:
        others = ", ".join(sorted(map(str, loaded - wanted)))
        raise Failure(f"{command[0]} insists on loading {others}, so its backend cannot be swapped")
    return environment


def _prepend(environment: dict[str, str], name: str, path: Path) -> dict[str, str]:
    return environment | {name: ":".join(filter(None, [str(path), environment.get(name)]))}


def _loaded_libraries(command: Sequence[str], backend: str,
                      environment: dict[str, str]) -> set[Path]:
    """Runs the program once, untimed, and returns each libparlane that it or its children used."""
    with tempfile.TemporaryDirectory(prefix="parlane-") as logs:
        _run(command, backend, environment | {"LD_DEBUG": "libs", "LD_DEBUG_OUTPUT": f"{logs}/log"})
        return {Path(path).resolve() for log in Path(logs).iterdir()
                for path in _LOADED.findall(os.fsdecode(log.read_bytes()))}


def _run(command: Sequence[str], backend: str, environment: dict[str, str]) -> dict[str, float]:
    with tempfile.TemporaryFile() as output:
        cpu_before = _children_cpu()
        start = time.perf_counter()
        try:
            status = subprocess.call(command, env=environment, stdin=subprocess.DEVNULL,
                                     stdout=output, stderr=output)
        except OSError as error:
            raise Failure(f"cannot run {command[0]}: {error.strerror}") from error
        seconds = time.perf_counter() - start
        if status != 0:
            output.seek(max(0, output.seek(0, os.SEEK_END) - 2000))
            ending = output.read().decode(errors="replace").rstrip()
            raise Failure(f"{command[0]} {describe_exit(status)} under the {backend} backend"
                          + (f". Its output ended:\n{ending}" if ending else ""))
    return {TIME: seconds * 1e6, CPU: (_children_cpu() - cpu_before) * 1e6}


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
