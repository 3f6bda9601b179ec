"""TLS: records, handshakes and memory."""

from .contestants import NETTY, netty, over_tls, sluice, tls_floor
from .load import Load
from .measures import CpuTime, ResidentMemory
from .method import AnyRow, Row, only
from .targets import TimesFaster

_TLS_LINE_SERVERS = over_tls(sluice("line")) + tls_floor() + over_tls(netty("line"))

ROWS: list[AnyRow] = [
    Row(
        name="tls_line",
        title="`line` over TLS, 64 × 64, 32 B",
        measure=CpuTime(),
        points=only(Load("pipeline", "line", connections=64, depth=64, tls=True)),
        contestants=_TLS_LINE_SERVERS,
        targets=[TimesFaster(2, NETTY)],
    ),
    Row(
        name="tls_bulk",
        title="`echo` over TLS, 16 × 1, 64 KiB",
        measure=CpuTime(),
        points=only(Load("pipeline", "echo", connections=16, size=64 * 1024, tls=True)),
        contestants=over_tls(sluice("echo")) + tls_floor() + over_tls(netty("echo")),
        targets=[],
    ),
    Row(
        name="tls_handshake",
        title="`line` over TLS: connect, full handshake, one line, close",
        # A JIT compiler goes by the number of calls, and handshakes are few.
        measure=CpuTime(warm_up_share=3),
        points=only(Load("connect", "line", connections=16, tls=True)),
        contestants=_TLS_LINE_SERVERS,
        targets=[],
    ),
    Row(
        name="tls_idle",
        title="`line` over TLS: resident bytes for an idle connection, of 5,000",
        measure=ResidentMemory(),
        points=only(Load("idle", "line", connections=5_000, tls=True)),
        contestants=_TLS_LINE_SERVERS,
        targets=[],
    ),
]
