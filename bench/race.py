#!/usr/bin/env python3
"""Races Sluice against its peers, and prints the results as Markdown.

  ./dev bench --rows sweep_rpc --points 1MiB --save race.json    # one case
  ./dev bench --load race.json --brief --charts charts           # tables and charts, with no race
"""

import argparse
import contextlib
import dataclasses
import fnmatch
import shlex
import signal
import sys
from pathlib import Path

from harness import jvm, report
from harness.contestants import Contestant, extra_peer
from harness.method import AnyRow, run_row
from harness.process import RaceError
from harness.record import Record
from harness.rows import GROUPS, ROWS
from harness.track import Track


def describe(row: AnyRow) -> str:
    return f"  {row.name:22}{row.title.replace('`', '')}"


def parse_arguments() -> argparse.Namespace:
    listing = "\n\n".join("\n".join([f"rows of the group {name}:", *map(describe, rows)])
                          for name, rows in GROUPS.items())
    parser = argparse.ArgumentParser(description=__doc__, epilog=listing,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--build", type=Path, default=Path("build/release"), metavar="FOLDER",
                        help="the CMake build folder; the JVM goes in peers/ beside it (%(default)s)")
    parser.add_argument("--rows", nargs="+", choices=[*GROUPS, *(row.name for row in ROWS)], metavar="ROW",
                        help="race these rows or groups (targets; with --load, all)")
    parser.add_argument("--points", nargs="+", metavar="LABEL",
                        help="race only these points, such as 1MiB or 'offloaded*'; "
                             "spaces, commas and case do not matter, and a wrong one lists the others")
    parser.add_argument("--rounds", type=int, default=15, metavar="N", help="rounds in a row (%(default)s)")
    parser.add_argument("--seconds", type=float, default=0.3, metavar="S",
                        help="how long each contestant is loaded in a round (%(default)s)")
    parser.add_argument("--warm-up", type=float, default=jvm.WARM_UP_SECONDS, metavar="S",
                        help="how long a JVM is loaded before its first round (%(default)s)")
    parser.add_argument("--without", nargs="+", action="extend", default=[], metavar="NAME",
                        help="leave out a team, such as netty, or one variant, such as sluice/epoll")
    parser.add_argument("--peer", nargs=3, action="append", default=[], metavar=("ROW", "NAME", "COMMAND"),
                        help="add a server to a row; COMMAND runs it as one process on 127.0.0.1:{port}, "
                             "a proxy relays to {backend}, TLS uses the files {cert} and {key}, "
                             "and static files are under {root}")
    files = parser.add_mutually_exclusive_group()
    files.add_argument("--save", type=Path, metavar="FILE",
                       help="keep the samples as JSON, beside the other points that the file has")
    files.add_argument("--load", type=Path, metavar="FILE", help="race nothing, and report what was saved")
    parser.add_argument("--brief", action="store_true",
                        help="give a plain row one line, as a point of a series has, and print no summary")
    parser.add_argument("--charts", type=Path, metavar="FOLDER",
                        help="draw SVG charts there, of all that was raced, saved or loaded")
    arguments = parser.parse_args()
    if min(arguments.rounds, arguments.seconds, arguments.warm_up) <= 0:
        parser.error("--rounds, --seconds and --warm-up must be positive")
    return arguments


def named(names: list[str]) -> list[AnyRow]:
    return [row for group, rows in GROUPS.items() for row in rows if group in names or row.name in names]


def at_points(rows: list[AnyRow], patterns: list[str]) -> list[AnyRow]:
    def matches(label: str, pattern: str) -> bool:
        return fnmatch.fnmatch(*(text.lower().replace(" ", "").replace(",", "") for text in (label, pattern)))

    labels = dict.fromkeys(point.label for row in rows for point in row.points if point.label)
    for pattern in patterns:
        if not any(matches(label, pattern) for label in labels):
            raise RaceError(f"--points: these rows have no point {pattern}; they have: {'; '.join(labels)}")
    chosen = {label for label in labels for pattern in patterns if matches(label, pattern)}
    narrowed = (dataclasses.replace(row, points=[point for point in row.points if point.label in chosen])
                for row in rows)
    return [row for row in narrowed if row.points]


def with_peers(rows: list[AnyRow], peers: list[list[str]]) -> list[AnyRow]:
    by_name = {row.name: row for row in rows}
    for row_name, name, command in peers:
        row = by_name.get(row_name)
        if row is None or not row.measure.loads_a_server:
            raise RaceError(f"--peer: {row_name} is not a row of servers in this race")
        if any(contestant.team == name for contestant in row.contestants):
            raise RaceError(f"--peer: {row_name} already has a contestant named {name}")
        if "{port}" not in command:
            raise RaceError("--peer: the command must contain {port}")
        peer = extra_peer(name, shlex.split(command))
        by_name[row_name] = dataclasses.replace(row, contestants=[*row.contestants, peer])
    return list(by_name.values())


def without(rows: list[AnyRow], names: set[str]) -> list[AnyRow]:
    known = {name for row in ROWS for each in row.contestants for name in (each.team, each.name)}
    if unknown := names - known:
        raise RaceError(f"--without: no contestant is named {min(unknown)}; try {', '.join(sorted(known))}")

    def stays(contestant: Contestant) -> bool:
        return names.isdisjoint({contestant.team, contestant.name})

    return [dataclasses.replace(row, contestants=list(filter(stays, row.contestants))) for row in rows]


def show(row: AnyRow, record: Record) -> None:
    if record.raced(row):
        print(report.row_table(row, record), flush=True)


def show_briefly(rows: list[AnyRow], record: Record) -> None:
    for group in GROUPS:
        names = {row.name for row in GROUPS[group]}
        raced = [row for row in rows if row.name in names and record.raced(row)]
        if plain := [row for row in raced if not row.is_series]:
            print(report.brief_table(f"Plain rows of `{group}`", plain, record))
        for row in raced:
            if row.is_series:
                show(row, record)


def race(rows: list[AnyRow], arguments: argparse.Namespace) -> Record:
    record = Record.load(arguments.save) if arguments.save and arguments.save.exists() else Record()
    track = Track(arguments.build, arguments.rounds, arguments.seconds, arguments.warm_up)
    track.prepare([contestant for row in rows for contestant in row.contestants])
    for row in rows:
        with contextlib.closing(run_row(row, track)) as outcomes:
            for outcome in outcomes:
                record.add(row.name, outcome)
        if arguments.save:
            record.save(arguments.save)
        if not arguments.brief:
            show(row, record)
    return record


def run(arguments: argparse.Namespace) -> None:
    if arguments.charts:
        from harness import charts  # Only charts need matplotlib. If it is missing, no race is wasted.
    rows = named(arguments.rows or (list(GROUPS) if arguments.load else ["targets"]))
    if arguments.points:
        rows = at_points(rows, arguments.points)
    if arguments.load:
        record = Record.load(arguments.load)
        for row in [] if arguments.brief else rows:
            show(row, record)
    else:
        record = race(with_peers(without(rows, set(arguments.without)), arguments.peer), arguments)
    if arguments.brief:
        show_briefly(rows, record)
    else:
        print(report.summary(rows, record), flush=True)
    if arguments.charts:
        charts.draw(GROUPS, record, arguments.charts)

    if failures := [failure for row in rows for failure in record.failures(row)]:
        raise RaceError("\n".join(["some points failed:", *failures]))


def main() -> int:
    # As exceptions, these signals unwind through the blocks that end the processes we started.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    try:
        run(parse_arguments())
    except RaceError as error:
        print(f"race: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("race: interrupted", file=sys.stderr)
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
