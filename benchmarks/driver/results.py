"""The results of one run."""

from dataclasses import dataclass, field
from typing import Optional

TIME = "time_us"
CPU = "cpu_us"
P99 = "p99_us"
ROUND_TRIP = "round_trip_us"


@dataclass
class Row:
    name: str
    group: str
    about: str
    # Runtime -> figure -> one value per round.
    results: dict[str, dict[str, list[float]]] = field(default_factory=dict)
    # Runtime -> how it failed.
    failures: dict[str, str] = field(default_factory=dict)
    # The results that a runtime had before `fail` took it out of the row.
    withdrawn: dict[str, dict[str, list[float]]] = field(default_factory=dict)
    # Runtime -> the text of each profile that a user's program wrote.
    profiles: dict[str, list[str]] = field(default_factory=dict)

    def values(self, runtime: str, figure: str = TIME) -> list[float]:
        return self.results.get(runtime, {}).get(figure, [])

    def record(self, runtime: str, figures: dict[str, float]) -> None:
        for figure, value in figures.items():
            rounded = float(f"{value:.6g}")
            self.results.setdefault(runtime, {}).setdefault(figure, []).append(rounded)

    def fail(self, runtime: str, reason: str) -> None:
        """The times of a runtime that gave one wrong answer are kept, but compared with none."""
        if runtime in self.results:
            self.withdrawn[runtime] = self.results.pop(runtime)
        self.failures[runtime] = reason


@dataclass
class Column:
    name: str
    kind: str
    about: str


@dataclass
class Run:
    # What the run was made on and with, for people.
    context: dict[str, str]
    runtimes: list[Column]
    # Runtime -> what would let it run.
    missing: dict[str, str]
    rows: list[Row]
    # How many CPUs other processes kept busy, or 0 if too few to matter.
    busy_cpus: float = 0

    def names(self, kind: Optional[str] = None) -> list[str]:
        return [column.name for column in self.runtimes if kind in (None, column.kind)]

    def row(self, name: str) -> Optional[Row]:
        return next((row for row in self.rows if row.name == name), None)
