"""Builds LLVM's OpenMP and oneTBB for the machine, from Debian's source packages."""

import re
import shlex
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Callable

from driver import Failure

from .toolchain import HEADER, JOBS, SIMULATE, Library, call

PACKAGES = ["cmake", "perl", "xz-utils"]

_OPENMP_OFF = ["LIBOMP_ENABLE_SHARED", "LIBOMP_OMPT_SUPPORT", "LIBOMP_OMPD_SUPPORT",
               "OPENMP_ENABLE_LIBOMPTARGET", "OPENMP_ENABLE_OMPT_TOOLS", "LIBOMP_USE_ITT_NOTIFY",
               "LIBOMP_USE_VERSION_SYMBOLS", "LIBOMP_USE_ADAPTIVE_LOCKS",
               "LIBOMP_ENABLE_ASSERTIONS"]
_TBB_FLAGS = ["-std=c++17", "-w", "-mrtm", "-mwaitpkg", "-D__TBB_BUILD",
              "-D__TBB_DYNAMIC_LOAD_ENABLED=0", "-D__TBB_SOURCE_DIRECTLY_INCLUDED=1", "-Iinclude"]


def libomp(cache: Path) -> Library:
    folder = _cached(cache / "libomp", _build_libomp)
    return Library(["-fopenmp"], [folder / "build/runtime/src/libomp.a"])


def onetbb(cache: Path) -> Library:
    folder = _cached(cache / "onetbb", _build_onetbb)
    return Library(["-isystem", str(folder / "include")], sorted(folder.glob("*.o")))


def _build_libomp(folder: Path) -> None:
    _unpack("llvm-toolchain-14", folder, "*/openmp", "*/cmake")
    for name in ("kmp.h", "z_Linux_util.cpp"):
        _replace(folder / "openmp/runtime/src" / name,
                 r"__kmp_hardware_timestamp\(\)", "manycore_rdtsc()")
    call(["cmake", "-S", "openmp", "-B", "build", "-G", "Ninja", "-DCMAKE_BUILD_TYPE=Release",
          *(f"-D{name}=OFF" for name in _OPENMP_OFF),
          f"-DLIBOMP_CXXFLAGS={shlex.join(SIMULATE)} -w"], folder)
    call(["ninja", "-C", "build", f"-j{JOBS}", "omp"], folder)


def _build_onetbb(folder: Path) -> None:
    _unpack("onetbb", folder)
    _replace(folder / "src/tbb/scheduler_common.h",
             r'__asm__ __volatile__\("rdtsc".*', "return manycore_rdtsc();")
    with ThreadPoolExecutor(JOBS) as pool:
        list(pool.map(lambda source: call(["g++", *SIMULATE, *_TBB_FLAGS, "-c", source], folder),
                      folder.glob("src/tbb/*.cpp")))


def _cached(folder: Path, build: Callable[[Path], None]) -> Path:
    """Builds unless a build with the same flags and the same forced header has finished."""
    stamp = folder / "built-with"
    recipe = " ".join([*SIMULATE, *_OPENMP_OFF, *_TBB_FLAGS, HEADER.read_text()])
    if not stamp.exists() or stamp.read_text() != recipe:
        print(f"Building {folder.name} for the simulated machine", file=sys.stderr)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        build(folder)
        stamp.write_text(recipe)
    return folder


def _replace(file: Path, pattern: str, text: str) -> None:
    """For reads of the time stamp counter in inline assembly, which would see real time."""
    changed, count = re.subn(pattern, text, file.read_text())
    if count == 0:
        raise Failure(f"{file} has no {pattern}, so this version cannot be simulated")
    file.write_text(changed)


def _unpack(package: str, folder: Path, *members: str) -> None:
    archives, pattern = folder.parent / "archives", f"{package}_*.orig.tar.*z"
    if not any(archives.glob(pattern)):
        _download(package, archives, pattern)
    call(["tar", "xf", max(archives.glob(pattern)), "--strip-components=1", "--no-same-owner",
          "--wildcards", "--no-wildcards-match-slash", *members], folder)


def _download(package: str, archives: Path, pattern: str) -> None:
    """Asks the system's own mirrors, with lists of its own, so that /etc/apt stays as it is."""
    apt = archives / "apt"
    shutil.rmtree(apt, ignore_errors=True)
    (apt / "lists/partial").mkdir(parents=True)
    system = Path("/etc/apt")
    for file in [*system.glob("sources.list"), *system.glob("sources.list.d/*")]:
        if file.suffix in (".list", ".sources"):
            sources = re.sub(r"(?m)^(Types: )?deb(?=\s)", r"\1deb-src", file.read_text())
            (apt / file.name).write_text(sources)
    command = ["apt-get", "-o", "Dir::Etc::SourceList=/dev/null",
               "-o", f"Dir::Etc::SourceParts={apt}", "-o", f"Dir::State::Lists={apt}/lists",
               "-o", "Dir::Cache::pkgcache=", "-o", "Dir::Cache::srcpkgcache="]
    try:
        call([*command, "update"])
        call([*command, "source", "--download-only", package], apt)
    except Failure as failure:
        raise Failure(f"cannot download Debian's source package {package}; put {pattern} into "
                      f"{archives}, or run with --no-peers\n{failure}") from failure
    # Moved only now, so that an interrupted download is not taken for an archive.
    for file in apt.glob(pattern):
        file.rename(archives / file.name)
