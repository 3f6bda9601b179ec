"""The costs of servers and of small operations."""

import contextlib
import statistics
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from .contestants import NETTY, Contestant, Kind
from .load import Generator, Load, start_load
from .measure import Latest, Measure, Run, Sample
from .process import Process, RaceError
from .server import Server, start_server
from .track import Track

_SECONDS_OF_GRACE = 120
_SHARE_OF_AN_IDLE_COMPILER = 0.1
_ROUNDS_FOR_A_MAXIMUM = 3


@dataclass(frozen=True)
class CpuTime(Measure[Load]):
    """The server's CPU time for one message, in user and kernel mode, summed over its threads."""

    keeps_connections: bool = False  # From round to round. A short round would measure TCP's slow start.
    both_cores: bool = False
    unit = "ns of CPU a message"
    loads_a_server = True

    @contextlib.contextmanager
    def enter(self, contestant: Contestant, track: Track) -> Iterator[Run[Load]]:
        with start_server(contestant, track, both_cores=self.both_cores) as server:
            def run_afresh(load: Load, seconds: float) -> Sample:
                with start_load(load, server, track) as generator:
                    return self._sample(server, generator, seconds)

            with Latest[Load, Generator](lambda load: start_load(load, server, track)) as kept:
                def run_kept(load: Load, seconds: float) -> Sample:
                    return self._sample(server, kept.get(load), seconds)

                yield run_kept if self.keeps_connections else run_afresh

    def _sample(self, server: Server, generator: Generator, seconds: float) -> Sample:
        before = server.process.cpu_ns_by_thread()
        traffic = generator.run(seconds)
        # Thread by thread, so that one which has ended does not take its past off the total.
        spent = {thread: total - before.get(thread, 0)
                 for thread, total in server.process.cpu_ns_by_thread().items()}
        total = sum(spent.values())
        compiler = sum(spent.get(thread, 0) for thread in server.process.compiler_threads())
        return Sample(total / traffic.messages, traffic, server.transport,
                      compiling=compiler > _SHARE_OF_AN_IDLE_COMPILER * total)


@dataclass(frozen=True)
class Latency(CpuTime):
    """The time from when a message is due until its reply. A load with no rate gets half of Netty's most."""

    keeps_connections: bool = True
    unit = "ns at p99.9"

    def calibrate(self, case: Load, runs: Mapping[Contestant, Run[Load]], track: Track) -> Load:
        if case.rate:
            return case

        def per_second(run: Run[Load]) -> float:
            samples = (run(case, track.seconds) for _ in range(_ROUNDS_FOR_A_MAXIMUM))
            return statistics.median(sample.traffic.per_second for sample in samples if sample.traffic)

        maxima = [per_second(run) for contestant, run in runs.items() if contestant.team == NETTY]
        if not maxima:
            raise RaceError("the rate comes from Netty, which is not in the race")
        return replace(case, workload="paced", rate=round(max(maxima) / 2))

    def _sample(self, server: Server, generator: Generator, seconds: float) -> Sample:
        sample = super()._sample(server, generator, seconds)
        assert sample.traffic
        return replace(sample, cost=sample.traffic.p999_ns)


@dataclass(frozen=True)
class ResidentMemory(Measure[Load]):
    """How much a freshly started server grows for each connection."""

    warm_up_share: float = 0
    rewarm_share: float = 0
    unit = "resident bytes a connection"
    loads_a_server = True

    def rounds(self, track: Track) -> int:
        return 1  # It hardly varies.

    @contextlib.contextmanager
    def enter(self, contestant: Contestant, track: Track) -> Iterator[Run[Load]]:
        def run(load: Load, seconds: float) -> Sample:
            with start_server(contestant, track) as server, start_load(load, server, track) as generator:
                before = server.process.resident_bytes()
                generator.run(seconds)
                growth = server.process.resident_bytes() - before
                return Sample(growth / load.connections, transport=server.transport)

        yield run


Arguments = tuple[str, ...]


@dataclass(frozen=True)
class ElapsedTime(Measure[Arguments]):
    """The time for one small operation, as the contestant's own program reports it."""

    both_cores: bool = False
    rewarm_share: float = 1  # Other arguments need another process.
    unit = "ns an operation"

    @contextlib.contextmanager
    def enter(self, contestant: Contestant, track: Track) -> Iterator[Run[Arguments]]:
        cores = track.server_cores | track.load_cores if self.both_cores else track.server_cores

        def start(arguments: Arguments) -> Process:
            return Process(contestant.name, [*track.command(contestant), *arguments], cores)

        def run_afresh(arguments: Arguments, seconds: float) -> Sample:
            with start(arguments) as process:
                return _read_sample(process)

        with Latest[Arguments, Process](start) as jvm:
            def run_warm(arguments: Arguments, seconds: float) -> Sample:
                jvm.get(arguments).write_line(str(seconds))
                return _read_sample(jvm.get(arguments))

            yield run_warm if contestant.kind is Kind.JAVA else run_afresh


@dataclass(frozen=True)
class ReportedMemory(ElapsedTime):
    """The memory for one small object, as the contestant's own program reports it."""

    warm_up_share: float = 0
    rewarm_share: float = 0
    unit = "bytes for each"

    def rounds(self, track: Track) -> int:
        return 1


def _read_sample(process: Process) -> Sample:
    line = process.read_line(_SECONDS_OF_GRACE)
    try:
        return Sample(float(line))
    except ValueError as error:
        raise process.failure(f"did not print a number, but: {line}") from error
