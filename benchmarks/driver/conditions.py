"""What surrounds a measurement: the machine, the environment and the order of the runs."""

import os
import platform
import re
import signal
import subprocess
import time
from datetime import datetime, timezone
from pathlib import Path
from typing import Mapping, Sequence, TypeVar

from .build import SOURCE, Build
from .stats import RESOLUTION

T = TypeVar("T")

_TUNING = re.compile(r"(PARLANE|OMP|GOMP|KMP|LIBOMP|TBB|MKL|MALLOC|BENCHMARK)_"
                     r"|(LD_PRELOAD|GLIBC_TUNABLES)$")


def tuning_variables(environment: Mapping[str, str]) -> dict[str, str]:
    """The variables that would change the speed of some runtime."""
    return {name: value for name, value in sorted(environment.items()) if _TUNING.match(name)}


def show_variables(variables: Mapping[str, str]) -> str:
    return " ".join(f"{name}={value}" for name, value in variables.items())


def order_in_round(items: Sequence[T], number: int) -> list[T]:
    """Rotates and alternately reverses, so that none always runs first or after the same one."""
    shift = number % max(len(items), 1)
    rotated = [*items[shift:], *items[:shift]]
    return rotated[::-1] if number % 2 else rotated


def describe_exit(status: int) -> str:
    if status < 0:
        return f"was ended by signal {-status} ({signal.strsignal(-status)})"
    return f"exited with status {status}"


class OtherLoad:
    """Notices other processes that use our CPUs, from its creation on."""

    def __init__(self) -> None:
        self._start = time.monotonic()
        self._before = self._cpu_seconds()

    def busy_cpus(self) -> float:
        """On average, or 0 if they are too few to matter."""
        used = self._cpu_seconds() - self._before
        seconds = time.monotonic() - self._start
        cpus = len(os.sched_getaffinity(0))
        # Each CPU's count, and each of our own four, can be off by a tick.
        rounding = (cpus + 4) / os.sysconf("SC_CLK_TCK")
        if used <= rounding or used < seconds * max(0.2, cpus * RESOLUTION):
            return 0
        return round(used / seconds, 1)

    @staticmethod
    def _cpu_seconds() -> float:
        usable = {f"cpu{number}" for number in os.sched_getaffinity(0)}
        lines = map(str.split, Path("/proc/stat").read_text().splitlines())
        # User, nice and system time, and what a virtual machine's host has stolen.
        ticks = sum(int(line[index]) for line in lines if line[0] in usable
                    for index in (1, 2, 3, 8))
        return ticks / os.sysconf("SC_CLK_TCK") - sum(os.times()[:4])


def describe_machine(build: Build) -> dict[str, str]:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    context = {
        "date": datetime.now(timezone.utc).isoformat(timespec="seconds"),
        "machine": f"{model[1] if model else platform.machine()}, "
                   f"{len(os.sched_getaffinity(0))} CPUs",
        "system": f"{platform.system()} {platform.release()}",
        "compiler": build.compiler(),
    }
    if (SOURCE / ".git").exists():
        try:
            context["commit"] = subprocess.check_output(
                ["git", "-C", str(SOURCE), "describe", "--always", "--dirty"],
                text=True, stderr=subprocess.DEVNULL).strip()
        except (OSError, subprocess.CalledProcessError):
            pass
    return context
