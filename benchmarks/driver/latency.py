"""Makes the runtimes of one round meet the same distance between CPUs.

A virtual machine's CPUs are moved about the host several times a second. The time for a cache line
to cross between two of them then jumps by a factor of three or more, and a short loop's with it.
"""

import math
from dataclasses import dataclass
from typing import Callable, Generic, Optional, Sequence, TypeVar

K = TypeVar("K")
R = TypeVar("R")

# Round trips within this factor count as the same.
_TOLERANCE = 1.8
_MOST_ATTEMPTS = 3


@dataclass(frozen=True)
class _Attempt(Generic[R]):
    before: float
    after: float
    result: R

    def distance(self, round_trip: float) -> float:
        """The factor by which its round trips differ from the given one."""
        trips = (self.before, self.after, round_trip)
        return max(trips) / min(trips) if min(trips) else 1


def under_one_latency(keys: Sequence[K], attempt: Callable[[K], Optional[tuple[float, R]]],
                      probe: Callable[[], float]) -> dict[K, tuple[float, R]]:
    """Attempts each key, and again while they have no round trip in common and attempts are left.

    `attempt` returns the round trip at its start with its result, or None to drop the key. `probe`
    returns the round trip now. Results play no part in the choice, so it favours no runtime.
    """
    attempts: dict[K, list[_Attempt[R]]] = {key: [] for key in keys}

    def lacking(round_trip: float) -> list[K]:
        return [key for key, made in attempts.items()
                if min((each.distance(round_trip) for each in made), default=math.inf) > _TOLERANCE]

    seen = [probe()]
    while all(map(lacking, seen)):
        due = [key for key in lacking(seen[-1]) if len(attempts[key]) < _MOST_ATTEMPTS]
        if not due:
            break
        key = min(due, key=lambda key: len(attempts[key]))
        outcome = attempt(key)
        seen.append(probe())
        if outcome is None:
            del attempts[key]
        else:
            attempts[key].append(_Attempt(outcome[0], seen[-1], outcome[1]))

    common = min(seen, key=lambda round_trip: len(lacking(round_trip)))
    chosen = {key: min(made, key=lambda each: each.distance(common))
              for key, made in attempts.items()}
    return {key: (each.before, each.result) for key, each in chosen.items()}
