"""A contestant's samples, and how two contestants are compared."""

import math
import statistics
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, field

from .contestants import Contestant
from .load import Traffic
from .measure import Sample


@dataclass(frozen=True)
class Result:
    contestant: Contestant
    samples: list[Sample] = field(default_factory=list)

    def add(self, sample: Sample) -> None:
        self.samples.append(sample)

    @property
    def traffic(self) -> list[Traffic]:
        return [sample.traffic for sample in self.samples if sample.traffic]

    @property
    def is_paced(self) -> bool:
        """Then the rounds are pooled, since a median of rounds would hide the stalls that make a tail."""
        return any(traffic.latencies for traffic in self.traffic)

    @property
    def cost(self) -> float:
        if self.is_paced:
            return self.latency(0.999)
        return statistics.median(sample.cost for sample in self.samples)

    def latency(self, fraction: float) -> float:
        return _quantile((traffic.latencies for traffic in self.traffic), fraction)

    def lateness(self, fraction: float) -> float:
        return _quantile((traffic.lateness for traffic in self.traffic), fraction)

    def relative_to(self, other: "Result") -> float:
        """The median of each round's ratio of costs. Drift slows both sides of a round alike, and cancels."""
        if self.is_paced:
            return self.cost / other.cost
        return statistics.median(ours.cost / theirs.cost if theirs.cost else math.inf
                                 for ours, theirs in zip(self.samples, other.samples, strict=True))


def judged(results: Sequence[Result]) -> Result | None:
    return next((result for result in results if result.contestant.judged), None)


def best_of(teams: Set[str], results: Sequence[Result]) -> Result | None:
    """The variant that does best against Sluice, and so the one that its targets are judged by."""
    sluice = judged(results)
    ranked = sorted((result for result in results if result.contestant.team in teams),
                    key=lambda result: result.relative_to(sluice) if sluice else result.cost)
    return ranked[0] if ranked else None


def lead_of(leader: Result | None, team: str, results: Sequence[Result]) -> float | None:
    """How many times the leader's cost the team's best variant pays, or None unless both raced."""
    if leader is None:
        return None
    return min((result.relative_to(leader) for result in results if result.contestant.team == team),
               default=None)


def lead_over(team: str, results: Sequence[Result]) -> float | None:
    """The same for Sluice."""
    return lead_of(judged(results), team, results)


def _quantile(histograms: Iterable[list[list[int]]], fraction: float) -> float:
    buckets = sorted(bucket for histogram in histograms for bucket in histogram)
    remaining = fraction * sum(count for _, count in buckets)
    for nanoseconds, count in buckets:
        remaining -= count
        if remaining <= 0:
            return nanoseconds
    return 0
