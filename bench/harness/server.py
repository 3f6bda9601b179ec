"""Starts a contestant's server, and finds out where it listens."""

import contextlib
import re
import socket
import time
from collections.abc import Iterator
from dataclasses import dataclass

from .contestants import Contestant, Kind
from .process import Process, RaceError
from .track import Track

_HOST = "127.0.0.1"
_SECONDS_TO_START = 30
_ANNOUNCEMENT = re.compile(r"listening on 127\.0\.0\.1:(?P<port>\d+) \((?P<transport>\w+)\)")


class StartError(RaceError):
    """A server gave up before it listened."""


@dataclass(frozen=True)
class Server:
    process: Process
    port: int
    transport: str = ""


@contextlib.contextmanager
def start_server(contestant: Contestant, track: Track) -> Iterator[Server]:
    command = track.command(contestant)
    if contestant.kind is Kind.EXTRA:
        # A stranger's server need not announce itself, so it is told its port.
        port = _free_port()
        command = [word.replace("{port}", str(port)) for word in command]
        with Process(contestant.name, command, track.server_cores, talks=False) as process:
            yield _await_listener(process, port)
    else:
        with Process(contestant.name, command, track.server_cores) as process:
            yield _await_announcement(process)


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
