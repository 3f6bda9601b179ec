"""The core: codecs, connections, buffers, tasks and timers."""

from .contestants import (ASIO, FLOOR, NETTY, asio, floor, netty, netty_micro, sluice, sluice_as_peer,
                          sluice_micro)
from .load import Load
from .measures import CpuTime, ElapsedTime, ResidentMemory
from .method import AnyRow, Row, only
from .targets import AheadOf, AtMost, TimesFaster, Within

_LINE_SERVERS = sluice("line") + floor() + asio("line") + netty("line")
_BATCHED_LINES = only(Load("pipeline", "line", connections=64, depth=64))

ROWS: list[AnyRow] = [
    Row(
        name="line",
        title="`line`, 64 × 64, 32 B",
        measure=CpuTime(),
        points=_BATCHED_LINES,
        contestants=_LINE_SERVERS,
        targets=[TimesFaster(3, NETTY), AheadOf(ASIO)],
    ),
    Row(
        name="rpc",
        title="`rpc`, 64 × 64, 32 B",
        measure=CpuTime(),
        points=only(Load("pipeline", "rpc", connections=64, depth=64)),
        contestants=sluice("rpc") + asio("rpc") + netty("rpc"),
        targets=[TimesFaster(2.5, NETTY), AheadOf(ASIO)],
    ),
    Row(
        name="single",
        title="`line`, 128 × 1, 32 B",
        measure=CpuTime(),
        points=only(Load("pipeline", "line", connections=128)),
        contestants=_LINE_SERVERS,
        targets=[Within(3, FLOOR)],
    ),
    Row(
        name="echo",
        title="`echo`, 16 × 1, 64 KiB",
        measure=CpuTime(),
        points=only(Load("pipeline", "echo", connections=16, size=64 * 1024)),
        contestants=sluice("echo") + floor() + asio("echo") + netty("echo"),
        targets=[Within(3, FLOOR)],
    ),
    Row(
        name="connect",
        title="`line`: connect, one line, close",
        measure=CpuTime(),
        points=only(Load("connect", "line", connections=64)),
        contestants=_LINE_SERVERS,
        targets=[Within(5, FLOOR)],
    ),
    Row(
        name="idle",
        title="`line`: resident bytes for an idle connection, of 15,000",
        measure=ResidentMemory(),
        points=only(Load("idle", "line", connections=15_000)),
        contestants=_LINE_SERVERS,
        targets=[AtMost(512)],
    ),
    Row(
        name="buffer",
        title="Take and release a 256 B buffer",
        measure=ElapsedTime(),
        points=only(()),
        contestants=(sluice_micro("buffer")
                     + netty_micro("buffer", "pooled") + netty_micro("buffer", "adaptive")),
        targets=[TimesFaster(4, NETTY)],
    ),
    Row(
        name="offload",
        title="`offload`, 64 × 64, 32 B",
        measure=CpuTime(),
        points=_BATCHED_LINES,
        contestants=sluice("offload") + netty("offload"),
        targets=[TimesFaster(3, NETTY)],
    ),
    Row(
        name="task",
        title="A task from another thread",
        measure=ElapsedTime(both_cores=True),
        points=only(()),
        contestants=sluice_micro("task") + netty_micro("task"),
        targets=[TimesFaster(2, NETTY)],
    ),
    Row(
        name="timer",
        title="Set and cancel a timer, among a million",
        measure=ElapsedTime(),
        points=only(()),
        contestants=sluice_micro("timer") + netty_micro("timer"),
        targets=[TimesFaster(4, NETTY)],
    ),
    Row(
        name="line_coroutine",
        title="`line_coroutine`, 64 × 64, 32 B",
        measure=CpuTime(),
        points=_BATCHED_LINES,
        contestants=sluice("line_coroutine") + sluice_as_peer("line", "line"),
        targets=[Within(10, "line")],
    ),
]
