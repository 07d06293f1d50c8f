"""Shows on stderr how far a run has come."""

import shutil
import sys
import time


class Progress:
    """Rewrites one line on a terminal. Elsewhere it prints one line per round."""

    def __init__(self, rounds: int) -> None:
        self._rounds = rounds
        self._round = 0
        self._start = time.monotonic()
        self._live = sys.stderr.isatty()

    def start_round(self) -> None:
        self._round += 1
        if not self._live:
            print(self._status(), file=sys.stderr, flush=True)

    def show(self, activity: str) -> None:
        if self._live:
            width = shutil.get_terminal_size().columns - 1
            line = f"{self._status()}: {activity}"
            print(f"\r\033[K{line[:width]}", end="", file=sys.stderr, flush=True)

    def finish(self) -> None:
        if self._live:
            print("\r\033[K", end="", file=sys.stderr, flush=True)

    def _status(self) -> str:
        return f"Round {self._round} of {self._rounds}, {time.monotonic() - self._start:.0f} s"
