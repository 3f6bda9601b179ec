"""Holds each piece of work to its row in budgets.txt. With --refresh, it writes that table anew."""

import math
import os
import sys
import unittest
from pathlib import Path

from counting import Work, under_callgrind, under_strace

TABLE = Path(__file__).with_name("budgets.txt")
COLUMNS = ("instructions", "allocations", "epoll", "io_uring")
POLLERS = COLUMNS[2:]
TOOLCHAIN = os.environ["SLUICE_TOOLCHAIN"].strip()
HOW_TO_REFRESH = "`cmake --build --preset release --target refresh_budgets` writes the table anew"

HEADROOM = 1.08
FAR_BELOW = 0.75
MOST_GROWTH = 1.15


def budget_for(count):
    return math.floor(count * HEADROOM)


def read_table():
    """Gives the toolchain whose instructions were counted, and the budgets by work and column."""
    toolchain, _, *rows = (line for line in TABLE.read_text().splitlines() if line and line[0] != "#")
    return toolchain, {name: {column: int(cell) for column, cell in zip(COLUMNS, cells) if cell != "-"}
                       for name, *cells in map(str.split, rows)}


def refresh():
    def row(name, cells):
        return f"{name:<24}" + "".join(f"{cell:>14}" for cell in cells)

    traced = [dict(under_strace(poller)) for poller in POLLERS]
    lines = [line for line in TABLE.read_text().splitlines() if line.startswith("#")]
    lines += ["", TOOLCHAIN, "", row("work", COLUMNS)]
    instructions = {name: budget_for(work.instructions_for_one()) for name, work in under_callgrind("epoll")}
    for name in traced[0]:
        allocations = max(each[name].allocations() for each in traced)
        calls = [sum(each[name].calls().values()) for each in traced]
        lines.append(row(name, [instructions.get(name, "-"), budget_for(allocations), *calls]))
    TABLE.write_text("\n".join(lines) + "\n")


class budgets(unittest.TestCase):
    def setUp(self):
        self.toolchain, self.table = read_table()

    def rows_for(self, counted, column):
        listed = [name for name, budget in self.table.items() if column in budget]
        self.assertEqual([name for name, _ in counted], listed, HOW_TO_REFRESH)
        return [(name, work, self.table[name]) for name, work in counted]

    def check(self, name, count, budget, what):
        figures = f"{name} takes {count:.0f} {what}, and its budget is {budget}"
        with self.subTest(name):
            self.assertLessEqual(count, budget, figures)
            self.assertGreaterEqual(count, math.floor(budget * FAR_BELOW),
                                    f"{figures}. Lower it to {budget_for(count)}: {HOW_TO_REFRESH}")

    def check_allocations_and_calls(self, poller):
        for name, work, budget in self.rows_for(under_strace(poller), poller):
            self.check(name, work.allocations(), budget["allocations"], "allocations")
            with self.subTest(name):
                self.assertTrue(work.calls() or budget[poller] == 0, "strace has seen no call")
                self.assertLessEqual(sum(work.calls().values()), budget[poller], dict(work.calls()))

    def test_instructions_keep_to_their_budgets(self):
        if TOOLCHAIN != self.toolchain:
            self.skipTest(f"the budgets are for {self.toolchain}, and this is {TOOLCHAIN}")
        for name, work, budget in self.rows_for(under_callgrind("epoll"), "instructions"):
            self.check(name, work.instructions_for_one(), budget["instructions"], "instructions")

    def test_allocations_and_system_calls_keep_to_their_budgets_on_epoll(self):
        self.check_allocations_and_calls("epoll")

    def test_allocations_and_system_calls_keep_to_their_budgets_on_io_uring(self):
        self.check_allocations_and_calls("io_uring")

    def test_time_and_memory_for_one_stay_flat_at_ten_times_the_size(self):
        counted = under_callgrind("growth")
        self.assertTrue(counted)
        for (name, usual), (_, large) in zip(counted, counted[len(counted) // 2:]):
            for measure in (Work.instructions_for_one, Work.bytes_for_one):
                before, after = measure(usual), measure(large)
                figures = f"{name}: {measure.__name__} is {before:.2f}, and {after:.2f} at ten times the size"
                print(figures)
                with self.subTest(name):
                    self.assertTrue(0 < after <= before * MOST_GROWTH, figures)


if __name__ == "__main__":
    refresh() if sys.argv[1:] == ["--refresh"] else unittest.main()
