"""Runs the programs on the machine."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Iterator, NamedTuple, Sequence, Union

from .build import program
from .toolchain import JOBS
from .workloads import SITS_OUT

# As in machine/model.hpp.
SHAPES = ["mesh", "chiplets"]
MOST_CORES = 256
_CLUSTER = 8

FIXED_ADDRESSES = ["setarch", "-R"]


class Case(NamedTuple):
    shape: str
    workload: str
    cores: int


class Figures(NamedTuple):
    """For one operation. Times are in simulated microseconds."""
    time: float
    work: float
    lines: float


# Or why there are none.
Outcome = Union[Figures, str]
# By runtime. One that cannot run the workload is absent.
Row = dict[str, Outcome]


def system_files(shape: str, cores: int) -> dict[str, str]:
    """What Linux would say of the CPUs: one node, and a last-level cache for each chiplet."""
    everyone = f"0-{cores - 1}"
    files = {"cpu/online": everyone, "cpu/possible": everyone,
             "node/online": "0", "node/node0/cpulist": everyone}
    span = _CLUSTER if shape == "chiplets" else cores
    for cpu in range(cores):
        first = cpu // span * span
        own = {"topology/thread_siblings_list": cpu, "topology/core_cpus_list": cpu,
               "topology/physical_package_id": 0}
        files |= {f"cpu/cpu{cpu}/{name}": str(value) for name, value in own.items()}
        caches = [(1, "Data", str(cpu)), (1, "Instruction", str(cpu)), (2, "Unified", str(cpu)),
                  (3, "Unified", f"{first}-{min(first + span, cores) - 1}")]
        for index, (level, kind, sharers) in enumerate(caches):
            cache = f"cpu/cpu{cpu}/cache/index{index}"
            files |= {f"{cache}/level": str(level), f"{cache}/type": kind,
                      f"{cache}/shared_cpu_list": sharers}
    return files


def _system(shape: str, cores: int) -> str:
    return f"systems/{shape}-{cores}"


def simulate(folder: Path, runtime: str, case: Case, seconds: float) -> Outcome:
    # Figures depend on the layout of memory. So addresses are not randomised, and neither the
    # user's environment nor the folder's name, which would shift the stack, reaches the program.
    env = {"PATH": os.defpath, "MANYCORE_CORES": str(case.cores), "MANYCORE_SHAPE": case.shape,
           "MANYCORE_SYSTEM": _system(case.shape, case.cores), "KMP_AFFINITY": "disabled"}
    try:
        done = subprocess.run([*FIXED_ADDRESSES, f"./{program(runtime)}", case.workload],
                              cwd=folder, env=env, capture_output=True, text=True, timeout=seconds)
    except subprocess.TimeoutExpired:
        return f"timed out after {seconds:g} s"
    if done.returncode != 0 or len(done.stdout.split()) != len(Figures._fields):
        return done.stderr.strip() or f"ended with status {done.returncode} and no figures"
    time, work, lines = map(float, done.stdout.split())
    return Figures(time / 1e3, work / 1e3, lines)


def rows(folder: Path, runtimes: Sequence[str], cases: Sequence[Case],
         seconds: float) -> Iterator[tuple[Case, Row]]:
    """Simulates on all real CPUs, and yields the rows in order as they are done."""
    for shape, cores in {(case.shape, case.cores) for case in cases}:
        for name, text in system_files(shape, cores).items():
            file = folder / _system(shape, cores) / name
            if not file.exists():
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_text(text + "\n")
    pool = ThreadPoolExecutor(JOBS)
    try:
        started = [{runtime: pool.submit(simulate, folder, runtime, case, seconds)
                    for runtime in runtimes if case.workload not in SITS_OUT.get(runtime, ())}
                   for case in cases]
        for case, futures in zip(cases, started):
            yield case, {runtime: future.result() for runtime, future in futures.items()}
    finally:
        pool.shutdown(cancel_futures=True)
