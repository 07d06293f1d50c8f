"""Runs the rows of the benchmark programs in interleaved rounds."""

import json
import os
import subprocess
from dataclasses import dataclass, field
from typing import Any, Optional, Sequence

from . import Failure
from .build import Build
from .conditions import (describe_exit, describe_machine, order_in_round, show_variables,
                         tuning_variables)
from .latency import under_one_latency
from .progress import Progress
from .results import CPU, ROUND_TRIP, TIME, Column, Row, Run
from .rounds import Snapshots, in_rounds
from .runtimes import NATIVE, SERIAL, Runtime, select

# Google Benchmark's own numbers in a result. Any other number is a figure of the row.
_NOT_FIGURES = {"family_index", "per_family_instance_index", "repetitions", "repetition_index",
                "threads", "iterations", "real_time", "cpu_time"}

Report = dict[str, Any]


@dataclass
class Plan:
    """One row, as the programs list it."""
    row: Row
    process: str
    kind: str
    environment: dict[str, str]
    runtimes: list[Runtime] = field(default_factory=list)

    def labels(self) -> list[str]:
        """Its name, its group, and each family that its name starts with."""
        parts = self.row.name.split("/")
        return [self.row.group, self.process,
                *("/".join(parts[:length + 1]) for length in range(len(parts)))]


def select_plans(plans: Sequence[Plan], patterns: Sequence[str], slow: bool) -> list[Plan]:
    chosen = select(plans, patterns, "row", Plan.labels)
    chosen = [plan for plan in chosen if slow or plan.kind != "slow" or plan.row.name in patterns]
    if not chosen:
        raise Failure("only slow rows match; add --slow")
    return chosen


class Suite:
    def __init__(self, build: Build, runtimes: Sequence[Runtime], threads: Optional[int],
                 variables: dict[str, str]) -> None:
        self._build = build
        self._variables = variables
        self._ignored = tuning_variables(os.environ)
        self._environment = {name: value for name, value in os.environ.items()
                             if name not in self._ignored} | variables
        self.threads = threads or int(self._list(NATIVE, [])[0][2])
        self.columns: list[Column] = []
        self.missing: dict[str, str] = {}
        self.plans: list[Plan] = []
        # The native backend has every row, in order, so it is asked even if it is not to run.
        self._add_plans(self._list(NATIVE, [f"--threads={self.threads}"])[1:], None)
        for runtime in runtimes:
            if build.configured(runtime):
                heading, *rows = self._list(runtime, [f"--threads={self.threads}"])
                self.columns.append(Column(runtime.name, runtime.kind, heading[1]))
                self._add_plans(rows, runtime)
            else:
                self.missing[runtime.name] = runtime.remedy

    def run(self, plans: Sequence[Plan], rounds: int, time_ms: float) -> Snapshots:
        plans = [plan for plan in plans if plan.runtimes]
        if not plans:
            raise Failure("none of these runtimes has any of these rows")
        step_ns = self._call(SERIAL, ["--calibrate"]).strip()
        options = [f"--threads={self.threads}", f"--time={time_ms}", f"--step-ns={step_ns}",
                   "--benchmark_format=json"]
        batches: dict[str, list[Plan]] = {}
        for plan in plans:
            batches.setdefault(plan.process, []).append(plan)

        def measure(number: int, progress: Progress) -> None:
            for name, batch in batches.items():
                due = [plan for plan in batch if number == 0 or plan.kind != "untimed"]
                if due:
                    progress.show(name)
                    self._run_batch(due, number, options, time_ms)

        context = describe_machine(self._build) | {
            "threads": str(self.threads), "rounds": f"{rounds} of {time_ms:g} ms"}
        if self._variables:
            context["environment"] = show_variables(self._variables)
        if self._ignored:
            context["ignored variables"] = " ".join(self._ignored)
        run = Run(context, self.columns, self.missing, [plan.row for plan in plans])
        return in_rounds(run, rounds, measure)

    def _run_batch(self, batch: list[Plan], number: int, options: list[str],
                   time_ms: float) -> None:
        """One round of rows that share a process, on each runtime in turn."""
        rows: dict[Runtime, list[Row]] = {}
        for plan in batch:
            for runtime in plan.runtimes:
                if runtime.name not in plan.row.failures:
                    rows.setdefault(runtime, []).append(plan.row)
        timeout = sum(900 if plan.kind == "slow" else 30 + time_ms / 10 for plan in batch)

        def attempt(runtime: Runtime) -> Optional[tuple[float, list[Report]]]:
            try:
                output = self._call(runtime, [*options, *(row.name for row in rows[runtime])],
                                    batch[0].environment, timeout)
                round_trip, reports = parse_output(output, len(rows[runtime]))
            except Failure as failure:
                for row in rows[runtime]:
                    row.fail(runtime.name, str(failure))
                return None
            for row, report in zip(rows[runtime], reports):
                if report.get("error_occurred"):
                    row.fail(runtime.name, report["error_message"])
            return round_trip, reports

        runtimes = order_in_round(list(rows), number)
        if batch[0].kind == "brief":
            outcomes = under_one_latency(
                runtimes, attempt, lambda: float(self._call(SERIAL, ["--round-trip"])))
        else:
            outcomes = {runtime: outcome for runtime in runtimes if (outcome := attempt(runtime))}
        for runtime, (round_trip, reports) in outcomes.items():
            for row, report in zip(rows[runtime], reports):
                if runtime.name not in row.failures:
                    row.record(runtime.name, figures_of(report, round_trip))

    def _list(self, runtime: Runtime, options: list[str]) -> list[list[str]]:
        output = self._call(runtime, [*options, "--list"])
        lines = [line.split("\t") for line in output.splitlines()]
        if lines[0][0] != runtime.library:
            raise Failure(f"the program for {runtime.name} has loaded {lines[0][0]} in place of "
                          f"{runtime.library}; check LD_LIBRARY_PATH")
        return lines

    def _add_plans(self, lines: list[list[str]], runtime: Optional[Runtime]) -> None:
        for name, group, process, kind, environment, about in lines:
            plan = next((plan for plan in self.plans if plan.row.name == name), None)
            if plan is None:
                variables = dict(pair.split("=", 1) for pair in environment.split())
                plan = Plan(Row(name, group, about), process, kind, variables)
                self.plans.append(plan)
            if runtime is not None:
                plan.runtimes.append(runtime)

    def _call(self, runtime: Runtime, arguments: list[str],
              variables: Optional[dict[str, str]] = None, timeout: float = 60) -> str:
        program = self._build.program(runtime)
        try:
            done = subprocess.run([str(program), f"--variant={runtime.variant}", *arguments],
                                  env=self._environment | (variables or {}), timeout=timeout,
                                  capture_output=True, text=True, errors="replace")
        except subprocess.TimeoutExpired as error:
            raise Failure(f"{program.name} did not finish in {timeout:.0f} s") from error
        except OSError as error:
            raise Failure(f"cannot run {program}: {error.strerror}") from error
        if done.returncode != 0:
            message = f"{program.name} {describe_exit(done.returncode)}: {done.stderr.strip()}"
            raise Failure(message.rstrip(": "))
        return done.stdout


def parse_output(output: str, rows: int) -> tuple[float, list[Report]]:
    """The round trip at the program's start, and Google Benchmark's report of each row."""
    try:
        document = json.loads(output)
    except ValueError as error:
        raise Failure(f"its report is not valid JSON: {error}") from error
    if len(document["benchmarks"]) != rows:
        raise Failure(f"it reported {len(document['benchmarks'])} of {rows} rows")
    return float(document["context"][ROUND_TRIP]), document["benchmarks"]


def figures_of(report: Report, round_trip: float) -> dict[str, float]:
    figures = {name: value for name, value in report.items()
               if name not in _NOT_FIGURES and type(value) in (int, float)}
    # Only a timed row counts its CPU time.
    if CPU not in figures:
        return figures
    return {TIME: report["real_time"], **figures, ROUND_TRIP: round_trip}
