"""Installs what is missing and builds the benchmark programs."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any, Mapping, Sequence

from . import Failure
from .runtimes import NATIVE, SERIAL, Runtime

SOURCE = Path(__file__).resolve().parents[2]
BUILD_PACKAGES = ["g++", "meson", "ninja-build", "pkg-config", "libbenchmark-dev", "libtbb-dev"]
_MAJOR, _MINOR, _ = (SOURCE / "version.txt").read_text().split(".")
SONAME = f"libparlane.so.{_MAJOR}.{_MINOR}"


def require_packages(packages: Sequence[str]) -> None:
    script = 'source "$0" && require_packages "$@"'
    if subprocess.call(["bash", "-c", script, str(SOURCE / "tools/packages.sh"), *packages]):
        raise Failure("some packages are missing")


class Build:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()

    def program(self, runtime: Runtime) -> Path:
        return self.folder / "benchmarks" / f"bench-{runtime.program}"

    def library(self, backend: Runtime) -> Path:
        return self.folder / "backends" / backend.name / SONAME

    def configured(self, runtime: Runtime) -> bool:
        # A program's file may be left from an earlier configuration, so ask Meson.
        return any(target["name"] == self.program(runtime).name
                   for target in self._introspect("targets"))

    def compiler(self) -> str:
        serial = next(target for target in self._introspect("targets")
                      if target["name"] == self.program(SERIAL).name)
        command = [*serial["target_sources"][0]["compiler"], "--version"]
        version = subprocess.run(command, capture_output=True, text=True).stdout
        return f"{version.splitlines()[0]}, {self._option('buildtype')}"

    def require(self) -> None:
        if not (self.folder / "build.ninja").exists():
            raise Failure(f"{self.folder} holds no build; run without --no-build")

    def update(self, runtimes: Sequence[Runtime], prefixes: Mapping[str, str],
               libraries_only: bool) -> None:
        """Builds those of the runtimes that this machine has. A prefix not given is kept."""
        require_packages(BUILD_PACKAGES)
        self._configure(runtimes, prefixes)
        found = [runtime for runtime in [NATIVE, *runtimes] if self.configured(runtime)]
        if libraries_only:
            folders = {self.library(runtime).parent for runtime in found}
            files = [Path(name) for target in self._introspect("targets")
                     for name in target["filename"] if Path(name).parent in folders]
        else:
            files = [self.program(runtime) for runtime in found]
            files.append(self.folder / "benchmarks/libcount_allocations.so")
        targets = sorted({str(file.relative_to(self.folder)) for file in files})
        self._call(["ninja", "-C", str(self.folder), *targets], quiet=False)

    def _configure(self, runtimes: Sequence[Runtime], prefixes: Mapping[str, str]) -> None:
        command = ["meson", "setup", str(self.folder), str(SOURCE), "-Dbenchmarks=enabled"]
        command += [f"-D{name}={prefix}" for name, prefix in prefixes.items()]
        if not (self.folder / "build.ninja").exists():
            command.append("-Dtests=disabled")
        elif any(prefix != self._option(name) for name, prefix in prefixes.items()) or not all(
                self.configured(runtime) for runtime in runtimes if not runtime.prefix_option):
            # A missing peer may have been installed since.
            command.append("--reconfigure")
        else:
            return
        print(f"Configuring {self.folder}", file=sys.stderr)
        self._call(command, quiet=True)

    def _call(self, command: list[str], quiet: bool) -> None:
        try:
            done = subprocess.run(command, stdout=subprocess.PIPE if quiet else sys.stderr,
                                  text=True, errors="replace")
        except OSError as error:
            raise Failure(f"cannot run {command[0]}: {error.strerror}") from error
        if done.returncode != 0:
            raise Failure(f"{command[0]} failed\n{done.stdout or ''}".rstrip())

    def _option(self, name: str) -> Any:
        """None if the folder was configured before there was such an option."""
        return next((option["value"] for option in self._introspect("buildoptions")
                     if option["name"] == name), None)

    def _introspect(self, what: str) -> Any:
        return json.loads((self.folder / "meson-info" / f"intro-{what}.json").read_bytes())
