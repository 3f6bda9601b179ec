"""Latency at a fixed rate, from the time at which each message was due."""

from dataclasses import replace

from .axes import servers
from .contestants import NETTY
from .load import Load
from .measures import Latency
from .method import AnyRow, Point, Row
from .targets import TimesFaster

_LATENCY = Latency(round_share=2 / 3)


def _at_half_load(protocol: str, title: str, example: str, burst: int) -> AnyRow:
    points = [Point(f"64 × {depth}", Load("pipeline", protocol, connections=64, depth=depth))
              for depth in (burst, 1)]
    return Row(f"latency_{protocol}", f"{title}: latency at half of Netty's maximum", _LATENCY, points,
               servers(example), [TimesFaster(2, NETTY)])


def _beside_bulk(name: str, title: str, *, tls: bool) -> AnyRow:
    small = Load("paced", "echo", connections=8, rate=10_000, tls=tls)
    points = [Point("beside bulk", replace(small, bulk=True)), Point("alone", small)]
    return Row(name, f"{title}: latency of 32 B, with and without a bulk transfer", _LATENCY, points,
               servers("echo", tls=tls), [TimesFaster(1, NETTY)])


ROWS = [
    _at_half_load("line", "`line`", "line", burst=64),
    _at_half_load("rpc", "`rpc`", "rpc", burst=64),
    _at_half_load("http", "HTTP/1.1", "http", burst=16),
    _at_half_load("websocket", "WebSocket", "http", burst=64),
    _beside_bulk("latency_bulk", "`echo`", tls=False),
    _beside_bulk("latency_tls_bulk", "`echo` over TLS", tls=True),
]
