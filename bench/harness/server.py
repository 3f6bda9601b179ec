"""Starts a contestant's server, and finds out where it listens."""

import contextlib
import re
import socket
import time
from collections.abc import Iterator, Set
from dataclasses import dataclass, replace

from .contestants import FLOOR, Contestant, Kind, floor
from .process import Process, RaceError
from .track import Track

_HOST = "127.0.0.1"
_BACKEND = floor()[0]  # On epoll, which runs everywhere.
_SECONDS_TO_START = 30
_ANNOUNCEMENT = re.compile(r"listening on 127\.0\.0\.1:(?P<port>\d+) \((?P<transport>\w+)\)")


class StartError(RaceError):
    """A server gave up before it listened."""


@dataclass(frozen=True)
class Server:
    process: Process
    port: int
    transport: str = ""
    is_on_load_core: bool = False  # It, or its backend.
    only_echoes: bool = False


@contextlib.contextmanager
def start_server(contestant: Contestant, track: Track, *, both_cores: bool = False) -> Iterator[Server]:
    """A command with {backend} in it gets an echo server at that address, on the load's core."""
    if any("{backend}" in word for word in contestant.command):
        with _start(_BACKEND, track, track.load_cores) as backend:
            with _start(contestant, track, track.server_cores, f"{_HOST}:{backend.port}") as server:
                yield replace(server, is_on_load_core=True)
    else:
        cores = track.server_cores | track.load_cores if both_cores else track.server_cores
        with _start(contestant, track, cores) as server:
            yield replace(server, is_on_load_core=both_cores, only_echoes=contestant.team == FLOOR)


@contextlib.contextmanager
def _start(contestant: Contestant, track: Track, cores: Set[int], backend: str = "") -> Iterator[Server]:
    if contestant.kind in (Kind.BUILT, Kind.JAVA):
        with Process(contestant.name, track.command(contestant, backend=backend), cores) as process:
            yield _await_announcement(process)
    else:
        # A stranger's server need not announce itself, so it is told its port.
        port = _free_port()
        command = track.command(contestant, port, backend)
        with Process(contestant.name, command, cores, talks=False) as process:
            yield _await_listener(process, port)


def _await_announcement(process: Process) -> Server:
    try:
        line = process.read_line(_SECONDS_TO_START)
    except RaceError as error:
        raise StartError(error) from error
    announced = _ANNOUNCEMENT.search(line)
    if announced is None:
        raise process.failure(f"did not say where it listens, but: {line}")
    return Server(process, int(announced["port"]), announced["transport"])


def _await_listener(process: Process, port: int) -> Server:
    deadline = time.monotonic() + _SECONDS_TO_START
    while time.monotonic() < deadline and not process.wait(0.05):
        with socket.socket() as probe:
            if probe.connect_ex((_HOST, port)) == 0:
                return Server(process, port)
    raise process.failure(f"did not listen on port {port}")


def _free_port() -> int:
    with socket.socket() as holder:
        holder.bind((_HOST, 0))
        return int(holder.getsockname()[1])
