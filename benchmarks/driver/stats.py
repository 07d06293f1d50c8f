"""Medians, and how far they can be trusted. Nothing here assumes a distribution."""

import math
from dataclasses import dataclass
from functools import cache
from statistics import median, quantiles
from typing import Optional, Sequence

CONFIDENCE = 0.85
# Fewer rounds say nothing about noise.
ENOUGH_ROUNDS = 3
MOST_ROUNDS = 1000
# Smaller differences come and go with the layout of a program, however many rounds agree.
RESOLUTION = 0.02


@dataclass(frozen=True)
class Estimate:
    median: float
    low: float
    high: float


@cache
def _dropped(count: int) -> int:
    """How many of `count` sorted values lie below the interval, and as many above."""
    dropped = 0
    outside = 1 + count
    while 1 - 2 * outside / 2**count >= CONFIDENCE:
        dropped += 1
        outside += math.comb(count, dropped + 1)
    return dropped


def estimate(values: Sequence[float]) -> Estimate:
    """The median, in the narrowest interval of the sorted values that holds the true one with
    CONFIDENCE; if none does, in their whole range."""
    ordered = sorted(values)
    if len(ordered) < ENOUGH_ROUNDS:
        return Estimate(median(ordered), 0, math.inf)
    dropped = _dropped(len(ordered))
    return Estimate(median(ordered), ordered[dropped], ordered[-1 - dropped])


def clearly_below(values: Sequence[float], others: Sequence[float]) -> bool:
    return estimate(values).high * (1 + RESOLUTION) < estimate(others).low


def rounds_to_part(values: Sequence[float], others: Sequence[float]) -> Optional[int]:
    """About how many rounds would put `values` clearly below `others`, if both kept their spread.
    None if no run is that long."""
    def at(sample: Sequence[float], fraction: float) -> float:
        ordered = sorted(sample)
        place = fraction * (len(ordered) - 1)
        below, above = ordered[math.floor(place)], ordered[math.ceil(place)]
        return below + (above - below) * (place % 1)

    for rounds in (ENOUGH_ROUNDS, 7, 10, 15, 20, 30, 50, 100, 200, 500, MOST_ROUNDS):
        tail = _dropped(rounds) / (rounds - 1)
        if rounds > min(len(values), len(others)) \
                and at(values, 1 - tail) * (1 + RESOLUTION) < at(others, tail):
            return rounds
    return None


def ratio(values: Sequence[float], references: Sequence[float]) -> Estimate:
    """Divides round by round, so that drift which touches both sides cancels."""
    return estimate([value / reference if reference else math.inf
                     for value, reference in zip(values, references)])


def spread(values: Sequence[float]) -> float:
    """Half the interquartile range, as a fraction of the median. Needs two values."""
    lower, middle, upper = quantiles(values, n=4, method="inclusive")
    return (upper - lower) / 2 / middle if middle else 0
