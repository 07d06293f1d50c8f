"""The results of one run, and their saved form."""

import json
from dataclasses import asdict, dataclass, field, fields, is_dataclass
from pathlib import Path
from typing import Any, Optional, get_args, get_origin

from . import Failure

FORMAT = "parlane-benchmarks"
VERSION = 1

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
    # Runtime -> why it has no results.
    failures: dict[str, str] = field(default_factory=dict)

    def values(self, runtime: str, figure: str = TIME) -> list[float]:
        return self.results.get(runtime, {}).get(figure, [])

    def record(self, runtime: str, figures: dict[str, float]) -> None:
        for figure, value in figures.items():
            rounded = float(f"{value:.6g}")
            self.results.setdefault(runtime, {}).setdefault(figure, []).append(rounded)

    def fail(self, runtime: str, reason: str) -> None:
        """The times of a runtime that gave one wrong answer are worth nothing."""
        self.results.pop(runtime, None)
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

    def names(self, kind: Optional[str] = None) -> list[str]:
        return [column.name for column in self.runtimes if kind in (None, column.kind)]

    def row(self, name: str) -> Optional[Row]:
        return next((row for row in self.rows if row.name == name), None)


def write_text(path: Path, text: str) -> None:
    try:
        path.write_text(text, encoding="utf-8", errors="replace")
    except OSError as error:
        raise Failure(f"cannot write {path}: {error.strerror}") from error


def save(run: Run, path: Path) -> None:
    document = {"format": FORMAT, "version": VERSION, **asdict(run)}
    write_text(path, json.dumps(document, indent=1) + "\n")


def load(path: Path) -> Run:
    try:
        # Given bytes, json detects a byte-order mark and UTF-16.
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise Failure(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise Failure(f"{path} is not valid JSON: {error}") from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise Failure(f'{path} is not a saved run: it lacks "format": "{FORMAT}"')
    version = document.get("version")
    if version != VERSION or isinstance(version, bool):
        raise Failure(f"{path} has format version {json.dumps(version)}, and this compare reads "
                      f"version {VERSION}")
    try:
        run: Run = _convert(Run, document, "")
        _check_consistency(run)
    except ValueError as error:
        raise Failure(f"{path} is damaged: {error}") from error
    return run


def _convert(kind: Any, value: Any, where: str) -> Any:
    """Checks a JSON value against a type, and builds that type. Unknown keys are ignored."""
    if kind is float:
        if type(value) not in (int, float) or not 0 <= value < 1e30:
            raise ValueError(f"{where} should be a number from 0 up, not {json.dumps(value):.40}")
        return float(value)
    container = dict if is_dataclass(kind) else get_origin(kind) or kind
    if not isinstance(value, container):
        wanted = {dict: "an object", list: "a list", str: "a string"}[container]
        raise ValueError(f"{where} should be {wanted}, not {json.dumps(value):.40}")
    if is_dataclass(kind):
        members = {}
        for member in fields(kind):
            place = f"{where}.{member.name}".lstrip(".")
            if member.name not in value:
                raise ValueError(f"{place} is missing")
            members[member.name] = _convert(member.type, value[member.name], place)
        return kind(**members)
    if container is list:
        return [_convert(get_args(kind)[0], item, f"{where}[{index}]")
                for index, item in enumerate(value)]
    if container is dict:
        return {key: _convert(get_args(kind)[1], item, f"{where}.{key}")
                for key, item in value.items()}
    return value


def _check_consistency(run: Run) -> None:
    for what, names in (("runtime", run.names()), ("row", [row.name for row in run.rows])):
        if not names:
            raise ValueError(f"it has no {what}s")
        for name in names:
            if names.count(name) > 1:
                raise ValueError(f"it has two {what}s named {name!r}")
    for column in run.runtimes:
        if column.kind not in ("serial", "backend", "peer"):
            raise ValueError(f"runtime {column.name!r} has an unknown kind {column.kind!r}")
    for row in run.rows:
        for runtime, figures in row.results.items():
            if runtime not in run.names():
                raise ValueError(f"row {row.name!r} has results of an unlisted runtime {runtime!r}")
            if 0 in figures.get(TIME, []):
                raise ValueError(f"row {row.name!r} has a time of 0 for {runtime!r}")
        if len({len(values) for figures in row.results.values()
                for values in figures.values()}) > 1:
            raise ValueError(f"the lists in row {row.name!r} differ in their number of rounds")
