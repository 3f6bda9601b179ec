"""The kinds of cost that a row can measure. For each of them, less is better."""

import abc
import contextlib
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from .contestants import Contestant, Kind
from .load import Load, Traffic
from .process import Process
from .server import start_server
from .track import Track

_SECONDS_OF_GRACE = 120


@dataclass(frozen=True)
class Sample:
    """What one contestant did in one round."""

    cost: float
    traffic: Traffic | None = None


@dataclass(frozen=True)
class Runner:
    """A contestant that is ready to race."""

    run_round: Callable[[], Sample]
    transport: str = ""


class Measure(abc.ABC):
    unit: str
    loads_a_server = True

    def rounds(self, track: Track) -> int:
        return track.rounds

    @abc.abstractmethod
    def enter(self, contestant: Contestant, track: Track) -> contextlib.AbstractContextManager[Runner]:
        """Starts the contestant and warms it up. It stays up until the context ends."""


@dataclass(frozen=True)
class CpuTime(Measure):
    """The server's CPU time for one message, in user and kernel mode, summed over its threads."""

    load: Load
    round_share: float = 1  # How much of a round's usual length this row takes.
    warm_up_share: float = 1  # The same for the warm-up.
    unit = "ns of CPU a message"

    @contextlib.contextmanager
    def enter(self, contestant: Contestant, track: Track) -> Iterator[Runner]:
        with start_server(contestant, track) as server:
            def run(seconds: float) -> Sample:
                traffic, before, after = self.load.apply(server, track, seconds,
                                                         server.process.cpu_ns_by_thread)
                # Thread by thread, so that one which has ended does not take its past off the total.
                spent = sum(total - before.get(thread, 0) for thread, total in after.items())
                return Sample(spent / traffic.messages, traffic)

            # The warm-up is made of ordinary rounds. One long run would never show a JIT compiler
            # connections that open and close, and the first that did would undo its work.
            for _ in range(math.ceil(track.warm_up_seconds(contestant) * self.warm_up_share / track.seconds)):
                run(track.seconds)
            yield Runner(lambda: run(track.seconds * self.round_share), server.transport)


@dataclass(frozen=True)
class ResidentMemory(Measure):
    """How much a freshly started server grows for each connection."""

    load: Load
    unit = "resident bytes a connection"

    def rounds(self, track: Track) -> int:
        return 1  # A second round would reuse the memory of the first.

    @contextlib.contextmanager
    def enter(self, contestant: Contestant, track: Track) -> Iterator[Runner]:
        with start_server(contestant, track) as server:
            def run() -> Sample:
                _, before, after = self.load.apply(server, track, track.seconds,
                                                   server.process.resident_bytes)
                return Sample((after - before) / self.load.connections)

            yield Runner(run, server.transport)


@dataclass(frozen=True)
class ElapsedTime(Measure):
    """The time for one small operation, as the contestant's own program reports it."""

    both_cores: bool = False
    unit = "ns an operation"
    loads_a_server = False

    @contextlib.contextmanager
    def enter(self, contestant: Contestant, track: Track) -> Iterator[Runner]:
        cores = track.server_cores | track.load_cores if self.both_cores else track.server_cores

        def start() -> Process:
            return Process(contestant.name, track.command(contestant), cores)

        def run_afresh() -> Sample:
            with start() as process:
                return _read_sample(process)

        def run_warm(process: Process, seconds: float) -> Sample:
            process.write_line(str(seconds))
            return _read_sample(process)

        if contestant.kind is Kind.JAVA:
            with start() as jvm:
                run_warm(jvm, track.warm_up_seconds(contestant))
                yield Runner(lambda: run_warm(jvm, track.seconds))
        else:
            yield Runner(run_afresh)


def _read_sample(process: Process) -> Sample:
    line = process.read_line(_SECONDS_OF_GRACE)
    try:
        return Sample(float(line))
    except ValueError as error:
        raise process.failure(f"did not print a number, but: {line}") from error
