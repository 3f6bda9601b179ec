"""Series that give the examples all kinds of input."""

from collections.abc import Sequence
from dataclasses import replace

from .axes import (IN_SHORT_ROUNDS, KIB, MIB, connections, in_flight, mixed, non_ascii, point, servers, sized,
                   sizes, trickled)
from .contestants import FLOOR, Contestant, http2_floor, netty, netty_http2, pooled, sluice
from .load import Load
from .method import AnyRow, Point, Row
from .targets import EVERYWHERE

_ECHO = Load("pipeline", "echo", connections=64, depth=64)
_LINE = replace(_ECHO, protocol="line")
_RPC = replace(_ECHO, protocol="rpc")
_TLS_RPC = replace(_RPC, tls=True)
_WEBSOCKET = replace(_ECHO, protocol="websocket")
_HTTP = Load("pipeline", "http", connections=64, depth=16)
_HTTP2 = replace(_HTTP, protocol="http2")
_HTTP2_BODIES = Load("pipeline", "http2_stream", connections=16, depth=32)


def _series(name: str, title: str, contestants: Sequence[Contestant], *points: Point[Load]) -> AnyRow:
    return Row(f"sweep_{name}", title, IN_SHORT_ROUNDS, points, contestants, EVERYWHERE)


def _also_pooled(name: str) -> list[Contestant]:
    """For rows that gather large frames, which the older allocator may serve better."""
    return servers(name) + pooled(netty(name, ["epoll"]))


ROWS = [
    _series(
        "echo", "`echo`", servers("echo"),
        *sizes(_ECHO, 1, KIB, 16 * KIB, MIB, 16 * MIB),
    ),
    _series(
        "line", "`line`", servers("line"),
        *sizes(_LINE, 1, 128, KIB, 8 * KIB),
        mixed(_LINE, 8 * KIB),
        *non_ascii(_LINE, 32, KIB),
        *connections(_LINE, 1, 1_500, 15_000),
        *in_flight(_LINE, 1, 16, 1_024),
        trickled(_LINE, "32 B", 1),
        trickled(sized(_LINE, 8 * KIB), "8 KiB", 16),
    ),
    _series(
        "rpc", "`rpc`", _also_pooled("rpc"),
        *sizes(_RPC, 8, 256, 4 * KIB, 64 * KIB, MIB, 16 * MIB),
        mixed(_RPC, 64 * KIB),
        *non_ascii(_RPC, 32, 4 * KIB),
        trickled(sized(_RPC, MIB), "1 MiB", KIB),
    ),
    _series(
        "tls_echo", "`echo` over TLS", servers("echo", tls=True),
        *sizes(replace(_ECHO, tls=True), 1, 16 * KIB, MIB, 16 * MIB),
    ),
    _series(
        "tls_rpc", "`rpc` over TLS", servers("rpc", tls=True),
        *sizes(_TLS_RPC, 32, 4 * KIB, MIB, 16 * MIB),
        *connections(_TLS_RPC, 1, 1_000),
        *in_flight(_TLS_RPC, 1, 1_024),
    ),
    _series(
        "websocket", "WebSocket", _also_pooled("http"),
        *sizes(_WEBSOCKET, 1, 256, 64 * KIB, MIB, 16 * MIB),
        mixed(_WEBSOCKET, 64 * KIB),
        *non_ascii(_WEBSOCKET, 32, 4 * KIB),
    ),
    _series(
        "http", "HTTP/1.1", servers("http"),
        point("varied requests", replace(_HTTP, protocol="http_varied")),
        *(replace(each, detail=f"{each.detail}, POST /echo")
          for each in sizes(replace(_HTTP, protocol="http_post"), 1, 4 * KIB, MIB, 16 * MIB)),
        *connections(_HTTP, 1, 15_000),
        *in_flight(_HTTP, 4, 1_024),
        trickled(replace(_HTTP, protocol="http_browser"), "a browser's head", 1),
    ),
    _series(
        "http2", "HTTP/2", sluice("http") + netty_http2("listener") + http2_floor(),
        *in_flight(_HTTP2, 128, 8, 1),
        *connections(_HTTP2, 10, 100, depth=128),
        # This floor has only the greeting.
        *(replace(each, detail=f"{each.detail}, GET /stream", without={FLOOR})
          for each in sizes(_HTTP2_BODIES, 1, 16 * KIB, MIB, 16 * MIB)),
    ),
]
