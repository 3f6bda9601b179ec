"""The method. Absolute times drift, so all contestants stay up and take turns in many short rounds."""

import contextlib
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

from . import progress
from .contestants import Contestant
from .measures import Measure, Runner
from .results import Result
from .server import StartError
from .targets import Target
from .track import Track


@dataclass(frozen=True)
class Row:
    name: str
    title: str
    measure: Measure
    contestants: Sequence[Contestant]
    targets: Sequence[Target]


def run_row(row: Row, track: Track) -> list[Result]:
    with contextlib.ExitStack() as running:
        running.callback(progress.clear)
        runners = _start_all(row, track, running)
        results = {each: Result(each, runner.transport) for each, runner in runners.items()}

        order = deque(runners)
        rounds = row.measure.rounds(track)
        for number in range(1, rounds + 1):
            progress.status(f"{row.name}: round {number} of {rounds}")
            for contestant in order:
                results[contestant].samples.append(runners[contestant].run_round())
            order.rotate(-1)  # Nobody always goes first.
    return list(results.values())


def _start_all(row: Row, track: Track, running: contextlib.ExitStack) -> dict[Contestant, Runner]:
    runners = {}
    for contestant in row.contestants:
        progress.status(f"{row.name}: starting and warming up {contestant.name}")
        try:
            runners[contestant] = running.enter_context(row.measure.enter(contestant, track))
        except StartError as error:
            if not contestant.may_be_unavailable:
                raise
            progress.note(f"{row.name}: going on, although {error}")
    return runners
