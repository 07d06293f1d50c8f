"""The saved form of a run."""

import json
import re
from dataclasses import asdict, fields, is_dataclass
from pathlib import Path
from typing import Any, get_args, get_origin

from . import Failure
from .files import write_text
from .results import TIME, Run

FORMAT = "parlane-benchmarks"
VERSION = 2


def save(run: Run, path: Path) -> None:
    document = {"format": FORMAT, "version": VERSION, **asdict(run)}
    write_text(path, json.dumps(document, indent=1) + "\n")


def _read(path: Path) -> dict[str, Any]:
    try:
        # Given bytes, json detects a byte-order mark and UTF-16.
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise Failure(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise Failure(f"{path} is not valid JSON: {error}") from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise Failure(f'{path} is not a saved run: it lacks "format": "{FORMAT}"')
    return document


def holds_a_run(path: Path) -> bool:
    """Of any version, and even a damaged one."""
    try:
        return path.is_file() and bool(_read(path))
    except Failure:
        return False


def _migrate_from_1(document: dict[str, Any]) -> None:
    """Version 1 had the load only in a sentence, and no profiles or withdrawn results."""
    context = document["context"] = _convert(dict[str, str], document.get("context"), "context")
    load = re.match(r"other processes kept (\d+\.\d) CPUs busy", context.get("WARNING", ""))
    document["busy_cpus"] = float(load[1]) if load else 0
    if load:
        del context["WARNING"]
    document["rows"] = [row | {"withdrawn": {}, "profiles": {}}
                        for row in _convert(list[dict[str, Any]], document.get("rows"), "rows")]


def load(path: Path) -> Run:
    document = _read(path)
    version = document.get("version")
    if version not in (1, VERSION) or isinstance(version, bool):
        raise Failure(f"{path} has format version {json.dumps(version)}, and this compare reads "
                      f"versions 1 to {VERSION}")
    try:
        if version == 1:
            _migrate_from_1(document)
        run: Run = _convert(Run, document, "")
        _check_consistency(run)
    except ValueError as error:
        raise Failure(f"{path} is damaged: {error}") from error
    return run


def _convert(kind: Any, value: Any, where: str) -> Any:
    """Checks a JSON value against a type, and builds that type. Unknown keys are ignored."""
    if kind is Any:
        return value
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
