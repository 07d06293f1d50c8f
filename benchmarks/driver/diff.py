"""Compares two saved runs."""

from collections import Counter

from . import Failure
from .results import TIME, Run
from .stats import RESOLUTION, estimate
from .table import align, number, summary, unit

_SAME = "within noise"


def _time_change(old: list[float], new: list[float]) -> str:
    """Rounds of different runs cannot be paired, so a change must clear both intervals."""
    before, after = estimate(old), estimate(new)
    if after.low > before.high * (1 + RESOLUTION):
        return "slower"
    return "faster" if after.high * (1 + RESOLUTION) < before.low else _SAME


def render(old: Run, new: Run) -> str:
    label, scale = unit(new)
    grid = [["row", "runtime", f"old {label}", f"new {label}", "new/old", "change"]]
    changes: Counter[str] = Counter()
    unmatched = 0
    for row in new.rows:
        earlier = old.row(row.name)
        for runtime in [*row.results, *row.failures]:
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
                was, now = (estimate(values).median for values in (before, after))
                change = _time_change(before, after) if timed else ""
                changes[change] += 1
                grid.append([row.name if timed else f"{row.name}, {figure}", runtime,
                             number(was / scale), number(now / scale),
                             f"{now / was:.2f}" if was else "", change])
    if not changes:
        raise Failure("the two runs have no row and runtime in common")

    was_summary, now_summary = summary(old), summary(new)
    differences = [[f"{name}:", was_summary.get(name, "none"), "->", now_summary.get(name, "none")]
                   for name in was_summary | now_summary
                   if was_summary.get(name) != now_summary.get(name)]
    ending = ", ".join(f"{changes[change]} {change}" for change in ("faster", "slower", _SAME))
    if unmatched:
        ending += f"; {unmatched} of the new results have no old one"
    return "\n\n".join(filter(None, [align(differences, range(4)), align(grid, (0, 1, 5)), ending]))
