#!/usr/bin/env python3
"""Runs the fuzz targets, one on each core at a time, and says how each fared."""

import argparse
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

SOURCES = Path(__file__).parent / "targets"
TARGETS = sorted(source.stem for source in SOURCES.glob("*.cpp"))

_PROGRESS = re.compile(r"^#(?P<runs>\d+)\s.*cov: (?P<edges>\d+) .*corp: (?P<inputs>\d+)/.*\n", re.MULTILINE)
_SAVED_INPUT = re.compile(r"Test unit written to (.+)")


@dataclass(frozen=True)
class Outcome:
    passed: bool
    report: str


def positive(text: str) -> int:
    if int(text) <= 0:  # To libFuzzer, no time means no limit.
        raise ValueError(text)
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"of {', '.join(TARGETS)}; all if none")
    length = parser.add_mutually_exclusive_group()
    length.add_argument("--seconds", type=positive, default=20, metavar="N",
                        help="for each target, going on from its corpus (default: %(default)s)")
    length.add_argument("--runs", type=positive, metavar="N",
                        help="try N inputs for each target instead, with a fixed seed and no corpus")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    arguments = parser.parse_intermixed_args()
    for name in arguments.targets:
        if name not in TARGETS:
            parser.error(f"no target is named {name}; try {', '.join(TARGETS)}")
    return arguments


def flags_for(name: str, arguments: argparse.Namespace) -> list[str]:
    crashes = arguments.build / "crashes"
    crashes.mkdir(exist_ok=True)
    # Inputs start long, since a target's options alone take a dozen bytes.
    flags = [f"-artifact_prefix={crashes}/{name}-", "-timeout=20", "-len_control=0"]
    if (dictionary := SOURCES / f"{name}.dict").exists():
        flags.append(f"-dict={dictionary}")
    if arguments.runs:
        # Weighing inputs by their entropy costs more than it gains in a short run. Mutations that are
        # drawn from comparisons depend on addresses, and so would differ from run to run.
        return [*flags, f"-runs={arguments.runs}", "-seed=1", "-max_len=64", "-entropic=0", "-use_cmp=0",
                "-use_memmem=0"]
    corpus = arguments.build / "corpus" / name
    corpus.mkdir(parents=True, exist_ok=True)
    return [*flags, f"-max_total_time={arguments.seconds}", "-max_len=600", str(corpus)]


def fuzz(name: str, arguments: argparse.Namespace) -> Outcome:
    program = arguments.build / "fuzz" / name
    ended = subprocess.run([program, *flags_for(name, arguments)], stdout=subprocess.PIPE,
                           stderr=subprocess.STDOUT, text=True, errors="backslashreplace",
                           env={"UBSAN_OPTIONS": "print_stacktrace=1", **os.environ})
    progress = list(_PROGRESS.finditer(ended.stdout))
    if ended.returncode == 0:
        last = progress[-1]
        return Outcome(True, f"{name:<14}{int(last['runs']):>12,} runs{int(last['edges']):>8,} edges covered"
                             f"{int(last['inputs']):>7,} inputs kept")

    report = f"{ended.stdout[progress[-1].end() if progress else 0:]}\n{name} FAILED"
    if saved := _SAVED_INPUT.search(ended.stdout):
        path = Path(saved[1]).resolve()
        report += f"\n  input:  {path}\n  replay: {shlex.join([str(program.resolve()), str(path)])}"
    return Outcome(False, report)


def main() -> int:
    arguments = parse_arguments()
    passed = True
    chosen = dict.fromkeys(arguments.targets or TARGETS)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for outcome in pool.map(lambda name: fuzz(name, arguments), chosen):
            print(outcome.report, flush=True)
            passed = passed and outcome.passed
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
