"""Builds one program for each runtime: its workloads, the runtime and the machine."""

import json
import os
import shlex
import sys
from pathlib import Path
from typing import Sequence

from driver.build import SOURCE, require_packages

from . import peers
from .toolchain import HERE, JOBS, SIMULATE, Library, call

PARLANE = "parlane"
PEERS = {"libomp": peers.libomp, "onetbb": peers.onetbb}

_PACKAGES = ["g++", "meson", "ninja-build", "pkg-config", "util-linux"]
_COMPILE = ["g++", "-std=c++17", "-Wall", "-Wextra", "-Werror"]
_RULES = """\
rule compile
  command = $compiler -MD -MF $out.d -c $in -o $out
  depfile = $out.d
  deps = gcc
rule link
  command = g++ $in -rdynamic -o $out
"""


class _Ninja:
    """Meson cannot build this itself: it would link the sanitizer that the machine replaces."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.lines = [_RULES]

    def compile(self, source: Path, command: Sequence[str]) -> Path:
        output = Path("objects", source.relative_to(SOURCE)).with_suffix(".o")
        self.lines += [f"build {self._escape(output)}: compile {self._escape(source)}",
                       f"  compiler = {shlex.join(command).replace('$', '$$')}"]
        return output

    def link(self, program: str, objects: Sequence[Path]) -> None:
        self.lines.append(f"build {program}: link {' '.join(map(self._escape, objects))}")

    def run(self) -> None:
        (self.folder / "build.ninja").write_text("\n".join(self.lines) + "\n")
        call(["ninja", f"-j{JOBS}"], self.folder)

    @staticmethod
    def _escape(path: Path) -> str:
        return str(path).replace("$", "$$").replace(" ", "$ ").replace(":", "$:")


def program(runtime: str) -> str:
    return f"run-{runtime}"


def build(folder: Path, runtimes: Sequence[str]) -> None:
    require_packages(_PACKAGES + (peers.PACKAGES if set(runtimes) & set(PEERS) else []))
    ninja = _Ninja(folder)
    machine = [ninja.compile(source, [*_COMPILE, "-O2"])
               for source in sorted(HERE.glob("machine/*.cpp"))]
    for name in runtimes:
        library = _parlane(ninja) if name == PARLANE else PEERS[name](folder / "peers")
        main = ninja.compile(HERE / f"runtimes/{name}.cpp", [*_COMPILE, *SIMULATE, *library.flags])
        ninja.link(program(name), [main, *library.objects, *machine])
    print(f"Building in {folder}", file=sys.stderr)
    ninja.run()


def _parlane(ninja: _Ninja) -> Library:
    """Takes the library's sources and flags from a release build that is only configured."""
    meson = ninja.folder / "parlane"
    if (meson / "build.ninja").exists():
        call(["ninja", "build.ninja"], meson)
    else:
        call(["meson", "setup", meson, SOURCE, "--buildtype=release", "-Dparallel_backend=native",
              "-Dtests=disabled", "-Dbenchmarks=disabled"])
    extra = shlex.split(os.getenv("CXXFLAGS", ""))
    commands: dict[Path, list[str]] = {}
    for target in json.loads((meson / "meson-info/intro-targets.json").read_text()):
        if Path(target["defined_in"]).parent in (SOURCE / "core", SOURCE / "backends/native"):
            for group in target["target_sources"]:
                for source in group.get("sources", []):
                    commands[Path(source)] = ["g++", *group["parameters"], *SIMULATE, *extra]
    return Library([f"-I{SOURCE / 'include'}", f"-I{meson / 'include'}", *extra],
                   [ninja.compile(source, command) for source, command in commands.items()])
