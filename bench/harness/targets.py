"""What Sluice must reach in a row."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from .contestants import FLOOR, NETTY
from .results import Result, judged, lead_of, lead_over


@dataclass(frozen=True)
class Verdict:
    measured: str
    met: bool


class Target(Protocol):
    """Its `str` says what must be reached."""

    def judge(self, results: Sequence[Result]) -> Verdict | None:
        """None if a contestant that the target needs did not race, or if it does not apply."""


@dataclass(frozen=True)
class TimesFaster:
    factor: float
    team: str

    def __str__(self) -> str:
        return f"{self.factor:g}× {self.team}"

    def judge(self, results: Sequence[Result]) -> Verdict | None:
        lead = lead_over(self.team, results)
        return None if lead is None else Verdict(f"{lead:.2f}×", lead >= self.factor)


@dataclass(frozen=True)
class AheadOf:
    team: str

    def __str__(self) -> str:
        return f"ahead of {self.team}"

    def judge(self, results: Sequence[Result]) -> Verdict | None:
        lead = lead_over(self.team, results)
        return None if lead is None else Verdict(f"{lead:.2f}×", lead > 1)


@dataclass(frozen=True)
class Within:
    percent: float
    team: str

    def __str__(self) -> str:
        return f"within {self.percent:g}% of {self.team}"

    def judge(self, results: Sequence[Result]) -> Verdict | None:
        lead = lead_over(self.team, results)
        if lead is None:
            return None
        excess = 100 * (1 / lead - 1)
        return Verdict(f"{excess:+.1f}%", excess <= self.percent)


@dataclass(frozen=True)
class AtMost:
    cost: float

    def __str__(self) -> str:
        return f"at most {self.cost:,g}"

    def judge(self, results: Sequence[Result]) -> Verdict | None:
        sluice = judged(results)
        return None if sluice is None else Verdict(f"{sluice.cost:,.0f}", sluice.cost <= self.cost)


@dataclass(frozen=True)
class FasterWhereThereIsRoom(TimesFaster):
    """It applies only where the floor is itself that much faster."""

    def __str__(self) -> str:
        return f"{super().__str__()}, as the floor is"

    def judge(self, results: Sequence[Result]) -> Verdict | None:
        floors = (result for result in results if result.contestant.team == FLOOR)
        has_room = any((lead_of(floor, self.team, results) or 0) > self.factor for floor in floors)
        return super().judge(results) if has_room else None


# What holds on any input.
EVERYWHERE: list[Target] = [TimesFaster(1, NETTY), FasterWhereThereIsRoom(2, NETTY)]


def _growth_of_floor(results: Sequence[Result], at_smaller: Sequence[Result]) -> float:
    here, there = (min((each.cost for each in raced if each.contestant.team == FLOOR), default=0)
                   for raced in (results, at_smaller))
    return here / there if there else 0


@dataclass(frozen=True)
class Flat:
    """At a point, Sluice's cost for a unit of work is about that at a smaller point of the same row.

    Where the floor's own cost grows faster than the work, as it does beyond the caches, Sluice's may too.
    """

    smaller: str  # That point's label.
    work: float = 1  # How many times as much work a message is here.
    percent: float = 25

    def __str__(self) -> str:
        return f"within {self.percent:g}% of {self.smaller}{'' if self.work == 1 else ', for a byte'}"

    def judge(self, results: Sequence[Result], at_smaller: Sequence[Result]) -> Verdict | None:
        here, there = judged(results), judged(at_smaller)
        if here is None or there is None or there.cost <= 0:
            return None
        excess = 100 * (here.cost / there.cost / max(self.work, _growth_of_floor(results, at_smaller)) - 1)
        return Verdict(f"{excess:+.0f}%", excess <= self.percent)
