"""The runtimes that can be compared, and how the user picks runtimes and rows."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Callable, Iterable, Sequence, TypeVar

from . import Failure

T = TypeVar("T")


@dataclass(frozen=True)
class Runtime:
    name: str
    kind: str
    # Built as bench-PROGRAM.
    program: str
    # What the user can do if it was not built.
    remedy: str = ""
    variant: str = ""
    # The option, of compare and of Meson, that says where its library is installed.
    prefix_option: str = ""

    @property
    def library(self) -> str:
        """What its program must say it has loaded."""
        return f"parlane-{self.name}" if self.kind == "backend" else self.program


SERIAL = Runtime("serial", "serial", "serial")
NATIVE = Runtime("native", "backend", "native")
RUNTIMES = [
    SERIAL,
    NATIVE,
    Runtime("openmp", "backend", "openmp", "needs a compiler with OpenMP"),
    Runtime("tbb", "backend", "tbb", "install libtbb-dev"),
    Runtime("libgomp-static", "peer", "libgomp", "build with g++", "static"),
    Runtime("libgomp-dynamic", "peer", "libgomp", "build with g++", "dynamic"),
    Runtime("libomp-static", "peer", "libomp", "install libomp-dev", "static"),
    Runtime("libomp-dynamic", "peer", "libomp", "install libomp-dev", "dynamic"),
    Runtime("onetbb-auto", "peer", "onetbb", "install libtbb-dev", "auto"),
    Runtime("onetbb-static", "peer", "onetbb", "install libtbb-dev", "static"),
    Runtime("pthreadpool", "peer", "pthreadpool", "install libpthreadpool-dev"),
    Runtime("aten", "peer", "aten", "pass --libtorch PREFIX", prefix_option="libtorch"),
    Runtime("rayon-stable", "peer", "rayon", "install cargo and librust-rayon-dev", "stable"),
    Runtime("rayon-unstable", "peer", "rayon", "install cargo and librust-rayon-dev", "unstable"),
    Runtime("ips4o", "peer", "ips4o", "install libips4o-dev"),
    Runtime("vqsort", "peer", "vqsort", "pass --libhwy PREFIX", prefix_option="libhwy"),
]


def select(items: Sequence[T], patterns: Iterable[str], what: str,
           labels: Callable[[T], Iterable[str]]) -> list[T]:
    """The items, in their own order, with a label that matches one of the shell patterns."""
    chosen: set[int] = set()
    for pattern in patterns:
        found = {index for index, item in enumerate(items)
                 if any(fnmatchcase(label, pattern) for label in labels(item))}
        if not found:
            raise Failure(f"no {what} matches {pattern!r}; --list shows them all")
        chosen |= found
    return [items[index] for index in sorted(chosen)]


def select_runtimes(patterns: Iterable[str]) -> list[Runtime]:
    return select(RUNTIMES, patterns, "runtime",
                  lambda runtime: (runtime.name, runtime.kind + "s", runtime.program))
