"""What a kind of cost must provide, so that rows can race for it. Less is always better."""

import abc
import contextlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import ClassVar, Generic, TypeVar

from .contestants import Contestant
from .load import Traffic
from .track import Track

Case = TypeVar("Case")  # What a measure must know of one point, such as a `Load`.
Held = TypeVar("Held")


@dataclass(frozen=True)
class Sample:
    """What one contestant did in one round."""

    cost: float
    traffic: Traffic | None = None
    transport: str = ""
    compiling: bool = False  # A JIT compiler was at work, so a warm-up should go on.


# Runs one case for about so many seconds.
Run = Callable[[Case, float], Sample]


@dataclass(frozen=True, kw_only=True)
class Measure(abc.ABC, Generic[Case]):
    round_share: float = 1  # How much of `--seconds` a round takes.
    warm_up_share: float = 1  # How much of the usual warm-up a contestant gets when it has started,
    rewarm_share: float = 0.1  # and how much at each later point.

    unit: ClassVar[str]
    loads_a_server: ClassVar[bool] = False  # Whether `--peer` can add one.

    def rounds(self, track: Track) -> int:
        return track.rounds

    @abc.abstractmethod
    def enter(self, contestant: Contestant, track: Track) -> contextlib.AbstractContextManager[Run[Case]]:
        """Starts the contestant, which stays up for all points. The caller warms it up.

        A `RaceError` from here or from a run fails only that contestant at that point.
        """

    def calibrate(self, case: Case, runs: Mapping[Contestant, Run[Case]], track: Track) -> Case:
        """The case to race, where that depends on what the warm contestants can do."""
        return case


class Latest(contextlib.ExitStack, Generic[Case, Held]):
    """Keeps what `start` makes for a case, such as a process, until another case is asked for."""

    def __init__(self, start: Callable[[Case], contextlib.AbstractContextManager[Held]]) -> None:
        super().__init__()
        self._start = start
        self._kept: tuple[Case, Held] | None = None

    def get(self, case: Case) -> Held:
        if self._kept is None or self._kept[0] != case:
            self._kept = None
            self.close()
            self._kept = case, self.enter_context(self._start(case))
        return self._kept[1]
