"""A contestant's samples, and how two contestants are compared."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field

from .contestants import Contestant
from .measures import Sample


@dataclass(frozen=True)
class Result:
    contestant: Contestant
    transport: str = ""
    samples: list[Sample] = field(default_factory=list)

    @property
    def cost(self) -> float:
        return statistics.median(sample.cost for sample in self.samples)

    def relative_to(self, other: "Result") -> float:
        """The median of each round's ratio of costs. Drift slows both sides of a round alike, and cancels."""
        return statistics.median(ours.cost / theirs.cost if theirs.cost else math.inf
                                 for ours, theirs in zip(self.samples, other.samples, strict=True))


def judged(results: Sequence[Result]) -> Result | None:
    return next((result for result in results if result.contestant.judged), None)


def lead_over(team: str, results: Sequence[Result]) -> float | None:
    """How many times Sluice's cost the team's best variant pays, or None unless both raced."""
    sluice = judged(results)
    if sluice is None:
        return None
    return min((result.relative_to(sluice) for result in results if result.contestant.team == team),
               default=None)
