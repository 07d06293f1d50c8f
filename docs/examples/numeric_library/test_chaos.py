"""Tests of the module `chaos`, which must be on PYTHONPATH."""

import importlib
import multiprocessing
import os
import random
import signal
import subprocess
import sys
import threading
import time
import unittest
from array import array
from collections.abc import Callable

chaos = importlib.import_module("chaos")

UNSET = -1.0

# Its last object keeps the interpreter shutting down until the call has tried to take the GIL.
EXIT_DURING_A_CALL = """
import array, threading, time, chaos
out = array.array("d", [-1.0]) * 100_000
rates = array.array("d", [3.9]) * len(out)
threading.Thread(target=chaos.logistic, args=(rates, out, 200_000), daemon=True).start()
while out[0] == -1.0:
    time.sleep(0.001)
class Slow:
    def __del__(self, sleep=time.sleep):
        sleep(0.3)
last = Slow()
"""


def thread_count() -> int:
    return len(os.listdir("/proc/self/task"))


def ill_conditioned_dot(workers: int | None) -> float:
    source = random.Random(1)
    x = array("d", (source.uniform(-1, 1) * 2.0 ** source.randrange(40) for _ in range(50_000)))
    y = array("d", [1.0]) * len(x)
    return float(chaos.dot(x, y, workers=workers))


def threads_started_by(workers: int) -> int:
    before = thread_count()
    chaos.logistic(array("d", [3.9]) * 64, array("d", [UNSET]) * 64, 200_000, workers=workers)
    return thread_count() - before


class LongCall:
    """A call of about a minute, and a Python thread that acts once it has begun."""

    def __init__(self) -> None:
        self.out = array("d", [UNSET]) * 100_000

    def run(self, workers: int, once_begun: Callable[[], None]) -> None:
        def watch() -> None:
            while self.out.count(UNSET) == len(self.out):
                time.sleep(0.001)
            once_begun()

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            chaos.logistic(array("d", [3.9]) * len(self.out), self.out, 200_000, workers=workers)
        finally:
            watcher.join(20)


def press_ctrl_c() -> None:
    os.kill(os.getpid(), signal.SIGINT)


class ChaosTest(unittest.TestCase):
    def setUp(self) -> None:
        # A process that a shell starts in the background ignores SIGINT.
        signal.signal(signal.SIGINT, signal.default_int_handler)

    def test_results_match_python(self) -> None:
        rates = array("d", (2.5 + i / 1000 for i in range(1000)))
        expected = [0.5] * len(rates)
        for _ in range(20):
            expected = [rate * x * (1 - x) for rate, x in zip(rates, expected)]
        for workers in (None, -1, 1, 3):
            out = array("d", [UNSET]) * len(rates)
            chaos.logistic(rates, out, 20, workers=workers)
            self.assertEqual(list(out), expected)
        ramp = array("d", range(10_000))
        self.assertEqual(chaos.dot(ramp, ramp), sum(i * i for i in range(10_000)))

    def test_bits_do_not_depend_on_workers(self) -> None:
        self.assertEqual(len({ill_conditioned_dot(workers) for workers in (1, 2, 3, 8)}), 1)

    @unittest.skipUnless(os.path.isdir("/proc/self/task"), "counts threads through /proc")
    def test_workers_bounds_the_threads(self) -> None:
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            self.assertEqual(pool.apply(threads_started_by, (1,)), 0)
            if len(os.sched_getaffinity(0)) > 1:
                self.assertEqual(pool.apply(threads_started_by, (2,)), 1)

    def test_bad_arguments_are_named(self) -> None:
        x = array("d", [1.0, 2.0])
        for workers in (0, -2, 5000, 2**40):
            with self.assertRaisesRegex(ValueError, f"not {workers}"):
                chaos.dot(x, x, workers=workers)
        with self.assertRaisesRegex(TypeError, "str"):
            chaos.dot(x, x, workers="2")
        with self.assertRaisesRegex(TypeError, "'f'"):
            chaos.dot(x, array("f", x))
        with self.assertRaisesRegex(ValueError, "2 and 1"):
            chaos.dot(x, x[:1])
        with self.assertRaisesRegex(ValueError, "-3"):
            chaos.logistic(x, x, -3)

    def test_other_python_threads_run_during_a_call(self) -> None:
        call = LongCall()
        left_when_seen = []

        def look() -> None:
            left_when_seen.append(call.out.count(UNSET))
            press_ctrl_c()

        with self.assertRaises(KeyboardInterrupt):
            call.run(2, look)
        self.assertGreater(left_when_seen[0], 0)

    def test_ctrl_c_stops_a_call(self) -> None:
        expected = ill_conditioned_dot(1)
        for workers in (1, 4):
            call = LongCall()
            with self.assertRaises(KeyboardInterrupt):
                call.run(workers, press_ctrl_c)
            self.assertGreater(call.out.count(UNSET), len(call.out) // 2)
            self.assertEqual(ill_conditioned_dot(workers), expected)

    def test_python_exits_while_a_daemon_thread_computes(self) -> None:
        done = subprocess.run([sys.executable, "-c", EXIT_DURING_A_CALL], timeout=60)
        self.assertEqual(done.returncode, 0)

    def test_forked_workers_compute_after_the_parent_has(self) -> None:
        expected = ill_conditioned_dot(4)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            results = pool.map_async(ill_conditioned_dot, [4, 1, 2, None]).get(timeout=60)
        self.assertEqual(results, [expected] * 4)
        self.assertEqual(ill_conditioned_dot(4), expected)


if __name__ == "__main__":
    unittest.main()
