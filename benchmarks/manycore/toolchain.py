"""What building parlane and building its peers have in common."""

import os
import subprocess
from pathlib import Path
from typing import NamedTuple, Optional, Sequence, Union

from driver import Failure

HERE = Path(__file__).resolve().parent
HEADER = HERE / "machine/machine.h"
JOBS = len(os.sched_getaffinity(0))

# The macro is undefined so that code takes its ordinary paths, not those meant for the sanitizer.
SIMULATE = ["-O2", "-fsanitize=thread", "-U__SANITIZE_THREAD__", "-Wno-tsan",
            "-include", str(HEADER)]


class Library(NamedTuple):
    """A runtime that is compiled for the machine: how to compile against it, and what to link."""
    flags: list[str]
    objects: list[Path]


def call(command: Sequence[Union[str, Path]], folder: Optional[Path] = None) -> None:
    """Silent unless it fails. The machine has the hooks that GCC calls, so no other will do."""
    env = {**os.environ, "CC": "gcc", "CXX": "g++", "CFLAGS": "", "CXXFLAGS": ""}
    try:
        done = subprocess.run(command, cwd=folder, env=env, text=True, errors="replace",
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    except OSError as error:
        raise Failure(f"cannot run {command[0]}: {error.strerror}") from error
    if done.returncode != 0:
        raise Failure(f"{command[0]} failed\n{done.stdout[-4000:]}".rstrip())
