"""The method. Absolute times drift, so all contestants stay up and take turns in many short rounds."""

import contextlib
import math
from collections import deque
from collections.abc import Callable, Generator, Sequence, Set
from dataclasses import dataclass, field
from typing import Any, Generic

from . import progress
from .contestants import Contestant
from .measure import Case, Measure, Run, Sample
from .process import RaceError
from .results import Result
from .server import StartError
from .targets import Flat, Target
from .track import Track

_MOST_EXTRA_WARM_UP = 0.5  # Of the usual one, for a JIT compiler that is still at work.


@dataclass(frozen=True)
class Point(Generic[Case]):
    """One case of a row. The points of a row that share an `axis` make a line in a chart."""

    label: str  # Unique in its row.
    case: Case
    axis: str = ""
    x: float = 0
    detail: str = ""  # What the label leaves out, such as "64 × 16".
    without: Set[str] = frozenset()  # Teams that sit this point out.
    flat: Flat | None = None


def only(case: Case) -> list[Point[Case]]:
    """The one point of a plain row."""
    return [Point("", case)]


@dataclass(frozen=True)
class Row(Generic[Case]):
    """A series of points, for which each contestant starts once. The targets hold at each point."""

    name: str
    title: str
    measure: Measure[Case]
    points: Sequence[Point[Case]]
    contestants: Sequence[Contestant]
    targets: Sequence[Target]

    @property
    def is_series(self) -> bool:
        return any(point.label for point in self.points)


AnyRow = Row[Any]


@dataclass(frozen=True)
class Outcome:
    """What came of one point. A contestant that failed has no result."""

    label: str
    results: list[Result] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)


def run_row(row: Row[Case], track: Track) -> Generator[Outcome, None, None]:
    with contextlib.ExitStack() as running:
        running.callback(progress.clear)
        entrants = [running.enter_context(_Entrant(each, row.measure, track)) for each in row.contestants]
        for point in row.points:
            present = [each for each in entrants
                       if each.is_available and each.contestant.team not in point.without]
            yield _Heat(row, point, present, track).race()


class _Entrant(contextlib.ExitStack, Generic[Case]):
    """A contestant in a row. It starts when it is first needed, and again after a failure."""

    def __init__(self, contestant: Contestant, measure: Measure[Case], track: Track) -> None:
        super().__init__()
        self.contestant = contestant
        self.is_available = True
        self._measure = measure
        self._track = track
        self._run: Run[Case] | None = None

    def run(self, case: Case, seconds: float) -> Sample:
        if self._run is None:
            self._run = self.enter_context(self._measure.enter(self.contestant, self._track))
        return self._run(case, seconds)

    def warm_up(self, case: Case) -> None:
        share = self._measure.rewarm_share if self._run else self._measure.warm_up_share
        usual = self._track.warm_up_seconds(self.contestant)
        # It is made of ordinary rounds. One long run would never show a JIT compiler connections
        # that open and close, and the first that did would undo its work.
        steps = math.ceil(usual * share / self._track.seconds)
        if steps == 0:
            return
        step = usual * share / steps
        for done in range(1, steps + math.ceil(usual * _MOST_EXTRA_WARM_UP / step) + 1):
            if not self.run(case, step).compiling and done >= steps:
                break

    def stop(self) -> None:
        self._run = None
        self.close()


class _Heat(Generic[Case]):
    """The race at one point."""

    def __init__(self, row: Row[Case], point: Point[Case], entrants: Sequence[_Entrant[Case]],
                 track: Track) -> None:
        self._name = f"{row.name}, {point.label}" if point.label else row.name
        self._measure = row.measure
        self._point = point
        self._track = track
        self._order = deque(entrants)
        self._results = {each.contestant: Result(each.contestant) for each in entrants}
        self._failures: list[str] = []

    def race(self) -> Outcome:
        try:
            self._run_rounds(self._prepare())
        except RaceError as error:
            self._fail(error)
            self._results.clear()
        return Outcome(self._point.label, list(self._results.values()), self._failures)

    def _prepare(self) -> Case:
        progress.status(f"{self._name}: warming up")
        self._for_each(lambda entrant: entrant.warm_up(self._point.case))
        runs = {each.contestant: each.run for each in self._order}
        case = self._measure.calibrate(self._point.case, runs, self._track)
        if case != self._point.case:
            self._for_each(lambda entrant: entrant.warm_up(case))
        return case

    def _run_rounds(self, case: Case) -> None:
        seconds = self._track.seconds * self._measure.round_share
        rounds = self._measure.rounds(self._track)
        progress.status(f"{self._name}: racing")
        for _ in range(rounds):
            self._for_each(lambda each: self._results[each.contestant].add(each.run(case, seconds)))
            self._order.rotate(-1)  # Nobody always goes first.

    def _for_each(self, act: Callable[[_Entrant[Case]], None]) -> None:
        for entrant in list(self._order):
            try:
                act(entrant)
            except RaceError as error:
                entrant.stop()
                self._order.remove(entrant)
                del self._results[entrant.contestant]
                if isinstance(error, StartError) and entrant.contestant.may_be_unavailable:
                    entrant.is_available = False
                    progress.note(f"{self._name}: going on, although {error}")
                else:
                    self._fail(error)

    def _fail(self, error: RaceError) -> None:
        self._failures.append(f"{self._name}: {error}")
        progress.note(self._failures[-1])
