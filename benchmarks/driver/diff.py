"""Compares two saved runs."""

from collections import Counter
from dataclasses import dataclass
from statistics import median

from . import Failure
from .results import TIME, Run
from .stats import ENOUGH_ROUNDS, MOST_ROUNDS, clearly_below, rounds_to_part
from .table import Grid, align, number, summary, unit

_SAME = "within noise"
_FEW = "too few rounds"
_BUSY = "busy machine"
# Medians this far apart are never put down to noise.
_LARGE_CHANGE = 0.1


@dataclass
class Difference:
    # For each condition that differs or spoils a run: its name, the old one and the new one.
    conditions: Grid
    # With its heading.
    grid: Grid
    ending: str


def _time_change(old: list[float], new: list[float], busy: bool) -> tuple[str, str]:
    """The kind of change, and the rounds that it needs, if it needs more.

    Rounds of different runs cannot be paired, so a change must clear both intervals.
    """
    rounds = min(len(old), len(new))
    if rounds < ENOUGH_ROUNDS:
        return _FEW, f"has {rounds}, needs at least {ENOUGH_ROUNDS}"
    if busy:
        return _BUSY, ""
    low, high = sorted([old, new], key=median)
    if clearly_below(low, high):
        return "faster" if low is new else "slower", ""
    if median(high) <= median(low) * (1 + _LARGE_CHANGE):
        return _SAME, ""
    needed = rounds_to_part(low, high)
    return _FEW, f"has {rounds}, needs " + (f"about {needed}" if needed else f"over {MOST_ROUNDS}")


def between(old: Run, new: Run) -> Difference:
    label, scale = unit(new)
    busy = bool(old.busy_cpus or new.busy_cpus)
    grid = [["row", "runtime", f"old {label}", f"new {label}", "new/old", "change"]]
    changes: Counter[str] = Counter()
    unmatched = 0
    for row in new.rows:
        earlier = old.row(row.name)
        for runtime in dict.fromkeys([*row.results, *row.failures]):
            if runtime in row.failures:
                grid.append([row.name, runtime, "", "", "", "FAILED"])
                continue
            if earlier is None or runtime not in earlier.results:
                unmatched += 1
                continue
            timed = bool(row.values(runtime))
            for figure in [TIME] if timed else row.results[runtime]:
                before, after = earlier.values(runtime, figure), row.values(runtime, figure)
                if not before or not after:
                    continue
                was, now = median(before), median(after)
                change, need = _time_change(before, after, busy) if timed else ("", "")
                changes[change] += 1
                grid.append([row.name if timed else f"{row.name}, {figure}", runtime,
                             number(was / scale), number(now / scale),
                             f"{now / was:.2f}" if was else "", change + f" ({need})" * bool(need)])
    if not changes:
        raise Failure("the two runs have no row and runtime in common")

    was_summary, now_summary = summary(old), summary(new)
    conditions = [[name, was_summary.get(name, "none"), now_summary.get(name, "none")]
                  for name in was_summary | now_summary
                  if was_summary.get(name) != now_summary.get(name) or name == "WARNING"]
    ending = ", ".join(f"{changes[change]} {change}" for change in ("faster", "slower", _SAME))
    if changes[_FEW]:
        ending += f"; {changes[_FEW]} with too few rounds to tell: measure both with more --rounds"
    if changes[_BUSY]:
        ending += f"; {changes[_BUSY]} not judged, since other processes kept the machine busy"
    if unmatched:
        ending += f"; {unmatched} of the new results have no old one"
    return Difference(conditions, grid, ending)


def render(old: Run, new: Run) -> str:
    found = between(old, new)
    conditions = [[f"{name}:", was, "->", now] for name, was, now in found.conditions]
    return "\n\n".join(filter(None, [align(conditions, range(4)), align(found.grid, (0, 1, 5)),
                                     found.ending]))
