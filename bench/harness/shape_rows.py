"""Series that vary the server: its handlers, its routes and the interface that it is written to."""

from dataclasses import replace

from .axes import IN_SHORT_ROUNDS, KIB, point, servers
from .load import Load
from .method import AnyRow, Point, Row
from .targets import EVERYWHERE, Flat

_SERVERS = servers("shapes", folder="bench")
_LINE = Load("pipeline", "line", connections=64, depth=64)
_HTTP = Load("pipeline", "http_fixed_routes", connections=64, depth=16)
_WITH_PARAMETERS = replace(_HTTP, protocol="http_parameter_routes")
_SMALL = Load("pipeline", "rpc", connections=64)
_CONTENTS = {
    "small": _SMALL,
    "mixed": replace(_SMALL, connections=16, size=64 * KIB, mixed=True),
    "large": replace(_SMALL, connections=2, size=256 * KIB),
}
_INTERFACES = ("callback", "coroutine", "offloaded", "other_thread")


def _handlers(shape: str, noun: str) -> list[Point[Load]]:
    return [point(f"{noun}: {count}", replace(_LINE, shape=f"{shape} {count}"), noun, count)
            for count in (1, 10, 30)]


def _routed(load: Load, shape: str, count: int) -> Load:
    return replace(load, shape=f"{shape} {count}", routes=count)


def _routes(load: Load, shape: str, noun: str) -> list[Point[Load]]:
    few, many = (point(f"{noun}: {count:,}", _routed(load, shape, count), noun, count) for count in (1, 1000))
    return [few, replace(many, flat=Flat(few.label))]


def _interface(shape: str, content: str, depth: int, *, tls: bool = False) -> Point[Load]:
    load = replace(_CONTENTS[content], shape=shape, depth=depth, tls=tls)
    return point(f"{shape.replace('_', ' ')}, {content}, depth {depth}", load)


ROWS: list[AnyRow] = [
    Row(
        name="sweep_handlers",
        title="`line` with handlers that pass messages on",
        measure=IN_SHORT_ROUNDS,
        points=_handlers("readers", "readers") + _handlers("duplex", "duplex handlers"),
        contestants=_SERVERS,
        targets=EVERYWHERE,
    ),
    Row(
        name="sweep_routes",
        title="HTTP/1.1 routes",
        measure=IN_SHORT_ROUNDS,
        points=[
            *_routes(_HTTP, "routes", "fixed routes"),
            *_routes(_WITH_PARAMETERS, "parameter_routes", "parameter routes"),
            *(point(f"{kind}, depth {depth}", _routed(replace(_HTTP, depth=depth), f"{kind}_routes", 10))
              for kind in ("coroutine", "offloaded") for depth in (16, 1)),
        ],
        contestants=_SERVERS,
        targets=EVERYWHERE,
    ),
    Row(
        name="sweep_interfaces",
        title="`rpc` through each interface",
        measure=IN_SHORT_ROUNDS,
        points=[_interface(shape, content, depth)
                for shape in _INTERFACES for content in _CONTENTS for depth in (64, 1)],
        contestants=_SERVERS,
        targets=EVERYWHERE,
    ),
    Row(
        name="sweep_tls_interfaces",
        title="`rpc` over TLS through each interface",
        measure=IN_SHORT_ROUNDS,
        points=[_interface(shape, "small", 64, tls=True) for shape in _INTERFACES[1:]],
        contestants=servers("shapes", tls=True, folder="bench"),
        targets=EVERYWHERE,
    ),
]
