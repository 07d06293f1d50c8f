"""Which backend suits this machine."""

from statistics import geometric_mean

from .results import Run
from .stats import ENOUGH_ROUNDS, RESOLUTION, ratio

# Sweeps would count one kernel many times, and every backend launches tasks the same way.
_GROUPS = ("loops", "load", "kernels", "program")
# These have no work in them, or do not use the default settings.
_LEFT_OUT = ("inline", "empty", "asleep_active")


def verdict(run: Run) -> str:
    backends = [backend for backend in run.names("backend")
                if not any(backend in row.failures for row in run.rows)]
    rows = [row for row in run.rows if row.group in _GROUPS and row.name not in _LEFT_OUT
            and all(row.values(backend) for backend in backends)]
    if len(backends) < 2 or not rows:
        return "No verdict: it takes two working backends and a row of real work."
    scores = {backend: [geometric_mean(times)
                        for times in zip(*(row.values(backend) for row in rows))]
              for backend in backends}
    if rows[0].group == "program":
        subject, basis = "this program", ""
    else:
        subject = "this machine"
        basis = f" (geometric mean of {len(rows)} rows)" if len(rows) > 1 else f" ({rows[0].name})"

    best, *others = sorted(backends, key=lambda backend: max(
        ratio(scores[backend], scores[other]).median for other in backends))
    ratios = {other: ratio(scores[other], scores[best]) for other in others}
    times = " and ".join(f"{other} takes {ratios[other].median:.2f}x" for other in others)
    evidence = f"{times} the time of {best}{basis}."
    close = [other for other in others if ratios[other].low <= 1 + RESOLUTION]
    if not close:
        return f"The {best} backend suits {subject}: {evidence}"
    if len(scores[best]) < ENOUGH_ROUNDS:
        evidence += f" It takes {ENOUGH_ROUNDS} rounds to tell that from noise."
    return f"It is too close to call between {', '.join([best, *close[:-1]])} and {close[-1]}: " \
        + evidence
