"""Which backend suits this machine, or a user's program."""

from statistics import geometric_mean, median
from typing import Sequence

from .results import Row, Run
from .stats import ENOUGH_ROUNDS, RESOLUTION, clearly_below, ratio
from .table import load_warning

# Sweeps would count one kernel many times, and every backend launches tasks the same way.
_GROUPS = ("loops", "load", "kernels", "program")
# These have no work in them, or do not use the default settings.
_LEFT_OUT = ("inline", "empty", "asleep_active")


def _listed(names: Sequence[str], conjunction: str) -> str:
    return f"{', '.join(names[:-1])} {conjunction} {names[-1]}"


def _advice(backends: Sequence[str]) -> str:
    """What to pick when the times do not decide among these."""
    if "native" in backends:
        return ("Pick native, unless the process already has an OpenMP or oneTBB pool at work: "
                "then pick that pool's backend.")
    return (f"Pick {_listed(backends, 'or')}: the one whose pool the process already has at work, "
            "or else either.")


def _beats(times: Sequence[float], others: Sequence[float]) -> bool:
    """Both round by round, and by more than the spread of the rounds."""
    return clearly_below(times, others) and ratio(others, times).low > 1 + RESOLUTION


def _judge(rows: Sequence[Row], backends: Sequence[str], subject: str, basis: str) -> str:
    scores = {backend: [geometric_mean(times)
                        for times in zip(*(row.values(backend) for row in rows))]
              for backend in backends}
    # From the medians, so that the order and the ratios are the table's.
    typical = {backend: geometric_mean(median(row.values(backend)) for row in rows)
               for backend in backends}
    best, *others = sorted(backends, key=typical.__getitem__)
    times = " and ".join(f"{other} takes {typical[other] / typical[best]:.2f}x" for other in others)
    evidence = f"{times} the time of {best}{basis}."
    if all(row.values("serial") and _beats(row.values("serial"), row.values(backend))
           for row in rows for backend in backends):
        evidence += " Serial is faster than every backend."
    close = [best, *(other for other in others if not _beats(scores[best], scores[other]))]
    if len(close) == 1:
        return f"The {best} backend suits {subject}: {evidence}"
    return f"It is too close to call between {_listed(close, 'and')}: {evidence} {_advice(close)}"


def verdict(run: Run) -> str:
    backends = [backend for backend in run.names("backend")
                if not any(backend in row.failures for row in run.rows)]
    rows = [row for row in run.rows if row.group in _GROUPS and row.name not in _LEFT_OUT
            and all(row.values(backend) for backend in backends)]
    if len(backends) < 2 or not rows:
        return "No verdict: it takes two working backends and a row of real work."

    doubts = []
    if run.busy_cpus:
        doubts.append(f"{load_warning(run)}; run again on an idle machine")
    if (rounds := min(len(row.values(backends[0])) for row in rows)) < ENOUGH_ROUNDS:
        doubts.append(f"it takes {ENOUGH_ROUNDS} rounds to tell a lead from noise, "
                      f"and this run has {rounds}")
    if doubts:
        return f"No verdict: {'. Also, '.join(doubts)}. {_advice(backends)}"

    if rows[0].group != "program":
        basis = f" (geometric mean of {len(rows)} rows)" if len(rows) > 1 else f" ({rows[0].name})"
        return _judge(rows, backends, "this machine", basis)
    return "\n".join(f"{row.name}: " * (len(rows) > 1) + _judge([row], backends, "this program", "")
                     for row in rows)
