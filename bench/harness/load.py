"""Runs the load generator against a server."""

import contextlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, field

from .process import Process, RaceError
from .server import Server
from .track import Track

# The load generator gives up by itself sooner than this.
_SECONDS_OF_GRACE = 90


@dataclass(frozen=True)
class Traffic:
    """What the load generator reports."""

    messages: int
    per_second: float
    tickets: int  # TLS session tickets.
    p50_ns: int
    p999_ns: int
    # Only a paced load has these. A histogram is pairs of nanoseconds and a count of messages.
    latencies: list[list[int]] = field(default_factory=list)
    lateness: list[list[int]] = field(default_factory=list)  # How long after it was due each was sent.
    bulk_bytes_per_second: float = 0


@dataclass(frozen=True)
class Load:
    """`bench/load --help` explains each."""

    workload: str
    protocol: str
    connections: int
    depth: int = 1
    size: int = 32
    tls: bool = False
    mixed: bool = False
    non_ascii: bool = False
    piece: int = 0
    rate: int = 0
    bulk: bool = False
    routes: int = 0
    shape: str = ""

    def arguments(self) -> list[str]:
        flags = {f"--{name.replace('_', '-')}": value for name, value in vars(self).items() if value}
        del flags["--workload"], flags["--protocol"]
        return [self.workload, self.protocol,
                *(name if value is True else f"{name}={value}" for name, value in flags.items())]


@dataclass(frozen=True)
class Generator:
    """A load that has connected."""

    process: Process
    server: Server

    def run(self, seconds: float) -> Traffic:
        with _blaming(self.server):
            self.process.write_line(str(seconds))
            return Traffic(**json.loads(self.process.read_line(seconds + _SECONDS_OF_GRACE)))


@contextlib.contextmanager
def start_load(load: Load, server: Server, track: Track) -> Iterator[Generator]:
    command = [track.built("bench/load"), *load.arguments(), f"--port={server.port}", "--rounds"]
    if server.is_on_load_core:
        command.append("--shares-core")
    if server.only_echoes:
        command.append("--echoed")
    with Process("the load generator", command, track.load_cores) as process:
        with _blaming(server):
            process.read_line(_SECONDS_OF_GRACE)
        yield Generator(process, server)


@contextlib.contextmanager
def _blaming(server: Server) -> Iterator[None]:
    try:
        yield
    except RaceError as error:
        raise server.process.failure(f"could not be measured: {error}") from error
