"""Runs a user's own program on a chosen libparlane, by swapping the shared library."""

import os
import re
import resource
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Sequence

from . import Failure, profiles
from .conditions import describe_exit
from .results import CPU, TIME

# What the dynamic loader logs when a library has been loaded.
_LOADED = re.compile(r"calling init: (.*/libparlane\.so[.0-9]*)$", re.MULTILINE)


class Swapped:
    """The program, in an environment in which it was seen to load `library` and no other parlane.

    `setting` names this way of running it, for messages. `scratch` must outlive the object.
    """

    def __init__(self, command: Sequence[str], setting: str, library: Path,
                 environment: dict[str, str], scratch: Path) -> None:
        self._command = command
        self._setting = setting
        self._environment = dict(environment)
        # What the last untimed run wrote.
        self.profiles: list[str] = []
        # The loader's variables cannot hold a path with a blank or a colon, so they name a link.
        link = Path(tempfile.mkdtemp(dir=scratch)) / library.name
        link.symlink_to(library)
        wanted = {library.resolve()}

        self._prepend("LD_LIBRARY_PATH", link.parent)
        loaded = self._warm_up()
        if not loaded:
            raise Failure(f"{command[0]} does not load {library.name}, so its backend cannot be "
                          "swapped: it does not use parlane, or links it statically")
        for path in loaded:
            # Preloading would bind the program to a library with another ABI.
            if not f"{path.name}.".startswith(f"{library.name}."):
                raise Failure(f"{command[0]} loads {path}, so its backend cannot be swapped: "
                              f"rebuild it against {library.name}")
        if loaded != wanted:
            # An RPATH comes before LD_LIBRARY_PATH, but not before a library already loaded.
            self._prepend("LD_PRELOAD", link)
            loaded = self._warm_up()
        if loaded != wanted:
            others = ", ".join(sorted(map(str, loaded - wanted)))
            raise Failure(f"{command[0]} insists on loading {others}, "
                          "so its backend cannot be swapped")

    def time(self) -> dict[str, float]:
        return self._run(self._environment)

    def _prepend(self, name: str, path: Path) -> None:
        self._environment[name] = ":".join(filter(None, [str(path), self._environment.get(name)]))

    def _warm_up(self) -> set[Path]:
        """Runs the program untimed, and returns each libparlane that it or its children used."""
        with tempfile.TemporaryDirectory(prefix="parlane-") as logs, \
                tempfile.TemporaryDirectory(prefix="parlane-") as written:
            self._run(self._environment | {"LD_DEBUG": "libs", "LD_DEBUG_OUTPUT": f"{logs}/log",
                                           profiles.VARIABLE: f"{written}/%p"})
            self.profiles = profiles.collect(Path(written))
            return {Path(path).resolve() for log in Path(logs).iterdir()
                    for path in _LOADED.findall(os.fsdecode(log.read_bytes()))}

    def _run(self, environment: dict[str, str]) -> dict[str, float]:
        name = self._command[0]
        with tempfile.TemporaryFile() as output:
            cpu_before = _children_cpu()
            start = time.perf_counter()
            try:
                status = subprocess.call(self._command, env=environment, stdin=subprocess.DEVNULL,
                                         stdout=output, stderr=output)
            except OSError as error:
                raise Failure(f"cannot run {name}: {error.strerror}") from error
            seconds = time.perf_counter() - start
            if status != 0:
                output.seek(max(0, output.seek(0, os.SEEK_END) - 2000))
                ending = output.read().decode(errors="replace").rstrip()
                raise Failure(f"{name} {describe_exit(status)} {self._setting}"
                              + (f". Its output ended:\n{ending}" if ending else ""))
        return {TIME: seconds * 1e6, CPU: (_children_cpu() - cpu_before) * 1e6}


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
