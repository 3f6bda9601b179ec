"""The rows for clients. The client has the measured core, and a fast server the other."""

import contextlib
import copy
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from .axes import in_bytes
from .contestants import NETTY, SLUICE, Contestant, Kind, floor, over_tls, sluice
from .fixtures import LARGE_FILE_SIZE
from .measure import Measure, Run, Sample
from .method import AnyRow, Point, Row
from .process import Process
from .server import start_server
from .targets import Target, TimesFaster
from .track import Track

_SECONDS_OF_GRACE = 30
_SHARE_OF_AN_IDLE_COMPILER = 0.1
_GREETING_SIZE = 13


@dataclass(frozen=True)
class Job:
    """What a client's program is asked to do."""

    work: str
    connections: int = 1
    depth: int = 1
    size: int = 32


@dataclass(frozen=True)
class ClientCpuTime(Measure[Job]):
    """The client's CPU time for one message, in user and kernel mode, summed over its threads."""

    server: Contestant
    rest_share: float = 0  # How long nothing runs after a round, as a share of the round.
    unit = "ns of the client's CPU a message"

    @contextlib.contextmanager
    def enter(self, contestant: Contestant, track: Track) -> Iterator[Run[Job]]:
        swapped = copy.copy(track)
        swapped.server_cores = track.load_cores
        with start_server(self.server, swapped) as server:
            command = track.command(contestant, server.port)
            with Process(contestant.name, command, track.server_cores) as client:
                def run(job: Job, seconds: float) -> Sample:
                    sample = _sample(client, job, seconds)
                    time.sleep(self.rest_share * seconds)
                    return sample

                yield run


def _sample(client: Process, job: Job, seconds: float) -> Sample:
    before = client.cpu_ns_by_thread()
    client.write_line(f"{job.work} {job.connections} {job.depth} {job.size} {seconds}")
    line = client.read_line(_SECONDS_OF_GRACE + seconds)
    if not line.isdigit():
        raise client.failure(f"did not print a count, but: {line}")
    spent = {thread: total - before.get(thread, 0) for thread, total in client.cpu_ns_by_thread().items()}
    total = sum(spent.values())
    compiler = sum(spent.get(thread, 0) for thread in client.compiler_threads())
    return Sample(total / int(line), compiling=compiler > _SHARE_OF_AN_IDLE_COMPILER * total)


def _clients(netty_transports: Sequence[str]) -> list[Contestant]:
    flags = ("--port", "{port}", "--transport")
    return [*(Contestant(SLUICE, each, Kind.BUILT, ("bench/client", *flags, each), judged=each == "auto")
              for each in ("auto", "epoll")),
            *(Contestant(NETTY, each, Kind.JAVA, ("Client", *flags, each)) for each in netty_transports)]


def _at(job: Job, name: str = "") -> Point[Job]:
    return Point(f"{name}{', ' if name else ''}{job.connections} × {job.depth}, {in_bytes(job.size)}", job)


def _row(name: str, title: str, server: Contestant, points: Sequence[Point[Job]],
         netty_transports: Sequence[str] = ("epoll", "io_uring"), rest_share: float = 0) -> Row[Job]:
    targets: list[Target] = [TimesFaster(1, NETTY)]
    measure = ClientCpuTime(server, rest_share, round_share=0.5)
    return Row(f"client_{name}", title, measure, points, _clients(netty_transports), targets)


_ECHO = floor()[0]
_WEB = sluice("http", "--root", "{root}")[0]
_GET = Job("http", 16, 1, _GREETING_SIZE)
_GETS = [_GET, replace(_GET, connections=1), replace(_GET, connections=4, size=LARGE_FILE_SIZE)]

ROWS: list[AnyRow] = [
    _row("line", "A client's pipeline of lines", _ECHO,
         [_at(Job("line", 16, 64)), _at(Job("line")), _at(Job("line", 4, 1, 64 << 10))]),
    _row("call", "Calls with `caller`", _ECHO,
         [_at(Job("call", 16, 64), "futures"), _at(Job("call"), "futures"),
          _at(Job("call", 4, 1, 64 << 10), "futures"), _at(Job("call_awaited", 16, 64), "coroutines"),
          _at(Job("call_from_thread", 1, 64), "another thread"),
          _at(Job("call_from_thread"), "another thread")]),
    _row("pool", "A pool's lease, call and return", _ECHO,
         [_at(Job("pool", 16, 1)), _at(Job("pool", 16, 4))]),
    # A closed connection keeps its port for a second. With no rest, the cost would be the search for a port.
    _row("connect", "Connect, one line, close", _ECHO, [_at(Job("connect", 16))], rest_share=2),
    _row("http", "`http::client` over HTTP/1.1", _WEB, [_at(job) for job in _GETS]),
    _row("https", "`http::client` over TLS", over_tls([_WEB])[0],
         [_at(replace(job, work="https")) for job in _GETS]),
    _row("http2", "`http::client` over HTTP/2", _WEB,
         [_at(replace(job, work="http2", connections=1, depth=job.connections)) for job in _GETS]),
    _row("websocket", "A WebSocket client", _WEB,
         [_at(Job("websocket", 16, 64)), _at(Job("websocket")), _at(Job("websocket", 4, 1, 64 << 10))]),
    _row("redis", "The Redis client's ECHO", sluice("redis_echo", folder="bench")[0],
         [_at(Job("redis", 16, 64)), _at(Job("redis")), _at(Job("redis", 4, 1, 64 << 10))]),
    _row("futures", "Futures and coroutines on one loop, 64 at a time", _ECHO,
         [Point(work, Job(work, depth=64))
          for work in ("promise", "promise_awaited", "then", "submit", "spawn")],
         netty_transports=["epoll"]),
]
