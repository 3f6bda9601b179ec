"""Runs the load generator against a server."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from .process import Process, RaceError
from .server import Server
from .track import Track

Reading = TypeVar("Reading")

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


@dataclass(frozen=True)
class Load:
    workload: str
    protocol: str
    connections: int
    depth: int = 1
    size: int = 32
    tls: bool = False

    def apply(self, server: Server, track: Track, seconds: float,
              inspect: Callable[[], Reading]) -> tuple[Traffic, Reading, Reading]:
        """Loads the server, and inspects it just before and just after the measured part."""
        command = [track.built("bench/load"), self.workload, self.protocol, f"--port={server.port}",
                   f"--connections={self.connections}", f"--depth={self.depth}", f"--size={self.size}",
                   f"--seconds={seconds}", "--pause"]
        if self.tls:
            command.append("--tls")
        if server.has_backend:
            command.append("--shares-core")
        try:
            with Process("the load generator", command, track.load_cores) as generator:
                generator.read_line(_SECONDS_OF_GRACE)
                before = inspect()
                generator.write_line()
                traffic = Traffic(**json.loads(generator.read_line(seconds + _SECONDS_OF_GRACE)))
                return traffic, before, inspect()
        except RaceError as error:
            raise server.process.failure(f"could not be measured: {error}") from error
