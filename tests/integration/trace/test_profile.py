"""Runs programs under PARLANE_PROFILE. Usage: test_profile.py PROGRAM [IN_OPENMP_REGION]"""

import json
import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).with_name("profiled.cpp").read_text().splitlines()
ROW = re.compile(r"^ *(?P<calls>\d+) +(?P<items>\d+) +(?P<time>[\d.]+ \w+) +(?P<asked>\d+) +"
                 r"(?P<got>[\d.]+) +(?P<share>\d+)%  (?P<label>.*)")
CPUS = len(os.sched_getaffinity(0))


def run(*command, **variables):
    env = {name: value for name, value in os.environ.items()
           if not name.startswith(("PARLANE_", "OMP_", "MKL_"))}
    env.update({"PARLANE_PROFILE": "1", "PARLANE_NUM_THREADS": "2", **variables})
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=100, check=True)


def rows_in(table):
    rows = []
    for line in table.split("loop\n", 1)[1].splitlines():
        if found := ROW.match(line):
            rows.append({**found.groupdict(), "advice": ""})
        else:
            rows[-1]["advice"] = f"{rows[-1]['advice']} {line.strip()}".strip()
    return rows


def rows_of(scenario, **variables):
    return rows_in(run(PROGRAM, scenario, **variables).stderr)


def place_of(mark):
    (line,) = [n for n, text in enumerate(SOURCE, 1) if text.endswith(f"  // {mark}")]
    return f"profiled.cpp:{line} "


def row_at(rows, mark):
    (row,) = [row for row in rows if place_of(mark) in row["label"]]
    return row


def milliseconds(text):
    number, unit = text.split()
    return float(number) * {"ns": 1e-6, "us": 1e-3, "ms": 1, "s": 1e3}[unit]


@unittest.skipIf(CPUS < 2, "no loop can do better on one CPU")
class Diagnoses(unittest.TestCase):
    def assert_told(self, row, *parts):
        self.assertRegex(row["advice"], "^" + ".*".join(map(re.escape, parts)), row)

    def test_a_healthy_program_gets_none(self):
        rows = rows_of("healthy")
        self.assertEqual([row for row in rows if row["advice"]], [])
        for mark, calls, items in [("even", 5, 160), ("outer", 5, 160), ("inner", 160, 320),
                                   ("halves", 75, 150), ("scope", 5, 80)]:
            row = row_at(rows, mark)
            self.assertEqual((row["calls"], row["items"], row["asked"]),
                             (str(calls), str(items), "2"), row)
            self.assertEqual(row["label"].endswith("(nested)"), mark == "inner")
        for mark in ["even", "outer", "halves", "scope", "team", "wrapper"]:
            self.assertGreater(float(row_at(rows, mark)["got"]), 1, mark)

    def test_under_its_grain(self):
        row = row_at(rows_of("grain"), "grain")
        self.assert_told(row, "under its grain", "5000", "10 items", "smaller grain")
        self.assertEqual((row["calls"], row["items"], row["asked"], row["got"], row["share"]),
                         ("3", "30", "2", "1.0", "50"))
        self.assertGreater(milliseconds(row["time"]), 28)

    def test_a_grain_that_leaves_one_chunk_nearly_all(self):
        self.assert_told(row_at(rows_of("coarse"), "coarse"), "under its grain", "2 chunks")

    def test_a_small_sort_is_not_blamed_on_a_small_grain(self):
        self.assertNotIn("grain", row_at(rows_of("sorts"), "sorts")["advice"])

    def test_a_recursion_without_a_cutoff(self):
        self.assert_told(row_at(rows_of("cutoff"), "cutoff"), "functions too small", "cutoff")

    def test_every_fork_of_a_recursion_is_counted(self):
        for threads in ["1", "2", "4"]:
            row = row_at(rows_of("cutoff", PARLANE_NUM_THREADS=threads), "cutoff")
            self.assertEqual((int(row["calls"]), int(row["items"])), (2**18 - 1, 2**19 - 2))

    def test_one_large_call_among_many_small_ones(self):
        self.assert_told(row_at(rows_of("mixed"), "mixed"), "under its grain", "50 items")

    def test_a_mixed_row_gets_advice_for_the_calls_that_take_its_time(self):
        self.assertEqual(row_at(rows_of("tiny_and_even"), "tiny_and_long")["advice"], "")
        self.assert_told(row_at(rows_of("tiny_and_uneven"), "tiny_and_long"), "one item longer")

    def test_a_team_is_told_which_barrier_loses_its_time(self):
        self.assert_told(row_at(rows_of("uneven_team"), "uneven_team"), "members wait",
                         place_of("costly_barrier"), "barrier number 2")

    def test_a_teams_items_are_its_members(self):
        done = run(PROGRAM, "many_teams")
        row = row_at(rows_in(done.stderr), "many_teams")
        self.assertEqual((row["calls"], row["items"]), ("500", done.stdout))

    def test_bodies_behind_a_wrapper_have_their_own_rows_or_their_callers_lines(self):
        rows = {int(row["items"]): row["label"] for row in rows_of("wrapped")}
        self.assertEqual(sorted(rows), [3, 4, 5, 6, 7, 8])
        self.assertEqual(len(set(rows.values())), 6, rows)
        self.assertRegex(rows[3], r"parallel_for of .*wrapped\(\)")
        self.assertRegex(rows[5], r"parallel_for of .*named_body$")
        self.assertIn(place_of("forwarded"), rows[7])
        self.assertIn(place_of("from_c"), rows[8])

    def test_an_open_scope_and_a_blocked_task_hide_nothing(self):
        table = run(PROGRAM, "beside").stderr
        self.assertEqual([row for row in rows_in(table) if row["advice"].startswith("under")],
                         [row_at(rows_in(table), "beside")])
        self.assertGreater(milliseconds(re.search(r"or task: (.*) \(", table)[1]), 95)

    def test_a_count_of_one_and_what_set_it(self):
        for scenario, source in [("one_by_option", "options().threads()"),
                                 ("one_by_scope", "scoped_threads"),
                                 ("one_by_call", "set_num_threads")]:
            self.assert_told(rows_of(scenario)[0], "a count of 1", source)
        for variable in ["PARLANE_NUM_THREADS", "PARLANE_MAX_THREADS"]:
            self.assert_told(rows_of("plain", **{variable: "1"})[0], "a count of 1", variable)

    def test_too_little_work(self):
        row = row_at(rows_of("little"), "little")
        self.assert_told(row, "too little work to share", "Join calls")
        self.assertEqual((row["calls"], row["items"]), ("100000", "400000"))

    def test_one_long_item(self):
        self.assert_told(row_at(rows_of("long_item"), "long_item"),
                         "one item longer than the rest together: item 0 ", "Split")

    def test_fewer_items_than_threads(self):
        self.assert_told(row_at(rows_of("one_item"), "one_item"), "fewer items than threads")

    def test_a_fixed_schedule_on_uneven_work(self):
        self.assert_told(row_at(rows_of("uneven"), "uneven"), "a fixed schedule", "balanced")

    def test_workers_asleep(self):
        if not PROGRAM.endswith("native"):
            self.skipTest("the runtime decides when its threads sleep")
        for scenario in ("asleep", "asleep_in_a_serial_loop"):
            done = run(PROGRAM, scenario)
            row = row_at(rows_in(done.stderr), "asleep")
            self.assert_told(row, "workers asleep", "keep_awake")
            # Calls that the profile does not sample end a pause too.
            pause = milliseconds(re.search(r"a pause of (.*?),", row["advice"])[1])
            self.assertLessEqual(pause, float(done.stdout) / 1000)

    def test_no_helper_came(self):
        self.assert_told(row_at(rows_of("dropped"), "dropped"), "no helper came")

    def test_no_helper_in_a_hosts_region(self):
        if not IN_REGION:
            self.skipTest("only for OpenMP")
        (row,) = rows_in(run(*IN_REGION).stderr)
        self.assert_told(row, "no helper from the backend", "your own OpenMP regions")

    def test_more_threads_than_cpus(self):
        (row,) = rows_of("per_cpu", PARLANE_NUM_THREADS=str(CPUS + 1))
        self.assert_told(row, "more threads than CPUs", "PARLANE_NUM_THREADS")

    def test_the_worst_comes_first(self):
        rows = rows_of("worst_first")
        self.assertEqual(rows, [row_at(rows, "worse"), row_at(rows, "bad")])

    def test_a_wait_at_a_barrier_is_not_in_a_body(self):
        self.assertLess(int(row_at(rows_of("barrier"), "barrier")["share"]), 70)

    def test_the_time_outside_loops_bounds_the_speed_up(self):
        def summary(scenario):
            found = re.search(r"Outside any loop or task: (.*) \(.* and (.*) on any number",
                              run(PROGRAM, scenario).stderr)
            return milliseconds(found[1]), float(found[2])

        outside, limit = summary("half_serial")
        self.assertGreater(outside, 190)
        self.assertTrue(1.4 < limit < 2.6, limit)
        self.assertLess(summary("in_a_task")[0], 150)


class Table(unittest.TestCase):
    def test_every_kind_of_call_is_under_its_line(self):
        rows = rows_of("every_kind") + rows_of("every_algorithm")
        marks = [found[1] for text in SOURCE if (found := re.search(r"; +// (\S+ \d+)$", text))]
        self.assertEqual((len(marks), len(rows)), (36, 37), rows)
        for mark in marks:
            row = row_at(rows, mark)
            self.assertEqual([row["label"].split()[-1], row["items"]], mark.split())
        self.assertRegex("\n".join(row["label"] for row in rows),
                         r"profiled_\w+\+0x[0-9a-f]+ parlane_parallel_for")

    def test_names_stay_text_and_cannot_make_it_grow(self):
        rows = rows_of("many_names")
        self.assertEqual((len(rows), sum(int(row["calls"]) for row in rows)), (17, 5000))
        self.assertTrue(any(row["label"].endswith(r'"\u001b[2J\n%s"') for row in rows))

    def test_a_users_text_is_escaped_wherever_it_is_shown(self):
        controls = "\x1b\x7f\x80\x9b\u061c\u200e\u200f\u2028\u2029\u202a\u202e\u2066\u2069"
        readable = "~\xa0é漢שלום👩\u200d🔬"
        text = f"a\n{controls}\udc9b{readable}"
        shown = f"a\\n{json.dumps(controls)[1:-1]}\\ufffd{readable}"
        errors = run(PROGRAM, "text", TEXT=text, PARLANE_WAIT_POLICY=text,
                     PARLANE_TRACE=f"/dev/null/{text}").stderr
        for place in [f'parallel_for "{shown}"\n', f"from a task: {shown}\n",
                      f'PARLANE_WAIT_POLICY="{shown}"', f'PARLANE_TRACE="/dev/null/{shown}"',
                      r"odd\u001b[2J.cpp:1 "]:
            with self.subTest(place):
                self.assertIn(place, errors)

    def test_threads_come_and_go_while_it_is_read(self):
        self.assertEqual(row_at(rows_of("threads"), "threads")["calls"], "6400")

    def test_a_forked_child_leaves_it_to_its_parent(self):
        done = run(PROGRAM, "forks")
        self.assertIn("a forked child keeps none", done.stdout)
        self.assertEqual(len(rows_in(done.stderr)), 1)

    def test_it_can_be_asked_for(self):
        self.assertEqual(rows_in(run(PROGRAM, "asks").stdout)[0]["items"], "2")
        for off in ["", "0", " Off\r", '"false"']:
            done = run(PROGRAM, "asks", PARLANE_PROFILE=off)
            self.assertEqual(done.stderr, "")
            self.assertIn("PARLANE_PROFILE=1", done.stdout)

    def test_it_goes_to_a_path_or_else_to_stderr(self):
        with tempfile.TemporaryDirectory() as folder:
            done = run(PROGRAM, "asks", PARLANE_PROFILE=f'"{folder}/my profile.txt"')
            self.assertEqual(done.stderr, "")
            self.assertEqual(len(rows_in(Path(folder, "my profile.txt").read_text())), 1)
            errors = run(PROGRAM, "asks", PARLANE_PROFILE=folder).stderr
            self.assertIn(f'cannot write the profile to PARLANE_PROFILE="{folder}"', errors)
            self.assertEqual(len(rows_in(errors)), 1)

    def test_an_invoke_of_one_function_starts_it(self):
        self.assertIn("solo", run(PROGRAM, "one_function").stderr)

    def test_it_says_if_nothing_ran(self):
        self.assertIn("nothing was recorded", run(PROGRAM, "idle").stderr)


if __name__ == "__main__":
    PROGRAM, *IN_REGION = map(os.path.abspath, sys.argv[1:])
    unittest.main(argv=sys.argv[:1])
