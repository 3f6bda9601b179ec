"""What Sluice must reach in a row."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from .results import Result, judged, lead_over


@dataclass(frozen=True)
class Verdict:
    measured: str
    met: bool


class Target(Protocol):
    """Its `str` says what must be reached."""

    def judge(self, results: Sequence[Result]) -> Verdict | None:
        """None if a contestant that the target needs did not race."""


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
