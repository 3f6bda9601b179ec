"""Runs the program `costs` under callgrind or strace, and gives what each piece of work took."""

import itertools
import os
import re
import subprocess
import tempfile
import unittest
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median_low

POLLER_IS_REFUSED = 77

# callgrind counts each byte of a `rep movsb` as an instruction, so glibc is told to use none.
NO_REPEATS = "glibc.cpu.x86_rep_movsb_threshold=0x10000000:glibc.cpu.x86_rep_stosb_threshold=0x10000000"


@dataclass
class Round:
    name: str
    units: int
    allocations: int
    most_bytes: int
    instructions: int = 0
    calls: Counter = field(default_factory=Counter)


@dataclass
class Work:
    """The last rounds of one piece of work. Their median stands for it."""
    rounds: list

    def instructions_for_one(self):
        return median_low(each.instructions / each.units for each in self.rounds)

    def bytes_for_one(self):
        return self.rounds[-1].most_bytes / self.rounds[-1].units

    def allocations(self):
        return median_low(each.allocations for each in self.rounds)

    def calls(self):
        ranked = sorted((each.calls for each in self.rounds), key=lambda it: sum(it.values()))
        return ranked[len(ranked) // 2]


def run(tool, what):
    ended = subprocess.run([*tool, os.environ["SLUICE_COSTS"], what], stdout=subprocess.PIPE, text=True,
                           env={**os.environ, "GLIBC_TUNABLES": NO_REPEATS})
    if ended.returncode == POLLER_IS_REFUSED:
        raise unittest.SkipTest(f"this kernel refuses {what}")
    ended.check_returncode()
    return [Round(name, *map(int, numbers)) for name, *numbers in map(str.split, ended.stdout.splitlines())]


def by_work(rounds):
    return [(name, Work(list(some)[-3:])) for name, some in itertools.groupby(rounds, lambda it: it.name)]


def instructions_outside_openssl(profile):
    total = 0
    is_openssl = is_call = False
    for line in profile.splitlines():
        if line.startswith("ob="):
            is_openssl = "/libssl." in line or "/libcrypto." in line
        elif line[:1].isdigit() and not is_openssl and not is_call:
            total += sum(map(int, line.split()[1:]))
        is_call = line.startswith("calls=")  # The next line repeats what the callee took.
    return total


def under_callgrind(what):
    with tempfile.TemporaryDirectory() as folder:
        rounds = run(["valgrind", "--quiet", "--tool=callgrind", "--collect-atstart=no", "--compress-pos=no",
                      "--compress-strings=no", f"--callgrind-out-file={folder}/profile"], what)
        for number, each in enumerate(rounds, 1):
            each.instructions = instructions_outside_openssl(Path(folder, f"profile.{number}").read_text())
    return by_work(rounds)


def under_strace(what):
    with tempfile.NamedTemporaryFile("r") as log:
        rounds = run(["strace", "--follow-forks", "-o", log.name], what)
        calls = re.findall(r"^(\d+) +(\w+)\((.*)", log.read(), re.MULTILINE)
    counted_threads = set()
    number = 0
    for thread, name, arguments in calls:
        if name == "prctl":
            (counted_threads.add if '"counted"' in arguments else counted_threads.discard)(thread)
        elif name == "write" and arguments.startswith("1, "):
            number += 1
        elif thread in counted_threads and number < len(rounds):
            rounds[number].calls[name] += 1
    return by_work(rounds)
