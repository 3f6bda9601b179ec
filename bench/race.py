#!/usr/bin/env python3
"""Races Sluice against its peers, and prints the results as Markdown."""

import argparse
import dataclasses
import shlex
import signal
import sys
from pathlib import Path

from harness import report
from harness.contestants import Contestant, extra_peer
from harness.method import Row, run_row
from harness.process import RaceError
from harness.rows import ROWS
from harness.track import Track


def parse_arguments() -> argparse.Namespace:
    rows = "\n".join(f"  {row.name:16}{row.title.replace('`', '')}" for row in ROWS)
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"rows:\n{rows}",
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--build", type=Path, default=Path("build/release"), metavar="FOLDER",
                        help="the CMake build folder; the JVM goes in peers/ beside it (%(default)s)")
    parser.add_argument("--rows", nargs="+", choices=[row.name for row in ROWS], metavar="ROW",
                        help="race only these rows")
    parser.add_argument("--rounds", type=int, default=15, metavar="N", help="rounds in a row (%(default)s)")
    parser.add_argument("--seconds", type=float, default=0.3, metavar="S",
                        help="how long each contestant is loaded in a round (%(default)s)")
    parser.add_argument("--without", nargs="+", action="extend", default=[], metavar="NAME",
                        help="leave out a team, such as netty, or one variant, such as sluice/epoll")
    parser.add_argument("--peer", nargs=3, action="append", default=[], metavar=("ROW", "NAME", "COMMAND"),
                        help="add a server to a row; COMMAND runs it as one process on 127.0.0.1:{port}, "
                             "a proxy relays to {backend}, TLS uses the files {cert} and {key}, "
                             "and static files are under {root}")
    arguments = parser.parse_args()
    if arguments.rounds < 1 or arguments.seconds <= 0:
        parser.error("--rounds and --seconds must be positive")
    return arguments


def with_peers(rows: list[Row], peers: list[list[str]]) -> list[Row]:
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


def without(rows: list[Row], names: set[str]) -> list[Row]:
    known = {name for row in ROWS for each in row.contestants for name in (each.team, each.name)}
    if unknown := names - known:
        raise RaceError(f"--without: no contestant is named {min(unknown)}; try {', '.join(sorted(known))}")

    def stays(contestant: Contestant) -> bool:
        return names.isdisjoint({contestant.team, contestant.name})

    return [dataclasses.replace(row, contestants=list(filter(stays, row.contestants))) for row in rows]


def race(arguments: argparse.Namespace) -> None:
    rows = [row for row in ROWS if arguments.rows is None or row.name in arguments.rows]
    rows = with_peers(without(rows, set(arguments.without)), arguments.peer)
    track = Track(arguments.build, arguments.rounds, arguments.seconds)
    track.prepare([contestant for row in rows for contestant in row.contestants])

    outcomes = []
    for row in rows:
        if results := run_row(row, track):
            print(report.row_table(row, results), flush=True)
            outcomes.append((row, results))
    print(report.target_table(outcomes))


def main() -> int:
    # As exceptions, these signals unwind through the blocks that end the processes we started.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    try:
        race(parse_arguments())
    except RaceError as error:
        print(f"race: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("race: interrupted", file=sys.stderr)
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
