"""Medians, and how far they can be trusted. Nothing here assumes a distribution."""

import math
from dataclasses import dataclass
from statistics import median, quantiles
from typing import Sequence

CONFIDENCE = 0.85
# Fewer rounds say nothing about noise.
ENOUGH_ROUNDS = 3
# Smaller differences come and go with the layout of a program, however many rounds agree.
RESOLUTION = 0.02


@dataclass(frozen=True)
class Estimate:
    median: float
    low: float
    high: float


def estimate(values: Sequence[float]) -> Estimate:
    """The median, in the narrowest interval of the sorted values that holds the true one with
    CONFIDENCE; if none does, in their whole range."""
    ordered = sorted(values)
    count = len(ordered)
    if count < ENOUGH_ROUNDS:
        return Estimate(median(ordered), 0, math.inf)
    dropped = 0
    outside = 1 + count
    while 1 - 2 * outside / 2**count >= CONFIDENCE:
        dropped += 1
        outside += math.comb(count, dropped + 1)
    return Estimate(median(ordered), ordered[dropped], ordered[-1 - dropped])


def ratio(values: Sequence[float], references: Sequence[float]) -> Estimate:
    """Divides round by round, so that drift which touches both sides cancels."""
    return estimate([value / reference if reference else math.inf
                     for value, reference in zip(values, references)])


def spread(values: Sequence[float]) -> float:
    """Half the interquartile range, as a fraction of the median. Needs two values."""
    lower, middle, upper = quantiles(values, n=4, method="inclusive")
    return (upper - lower) / 2 / middle if middle else 0
