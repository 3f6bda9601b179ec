"""The ways in which a series varies its load."""

from dataclasses import replace

from .contestants import FLOOR, Contestant, floor, netty, over_tls, sluice, tls_floor
from .load import Load
from .measures import CpuTime
from .method import Point
from .targets import Flat

KIB = 1024
MIB = 1024 * KIB
SIZE = "bytes in a message"

IN_SHORT_ROUNDS = CpuTime(round_share=1 / 6, keeps_connections=True)


def servers(name: str, *, tls: bool = False, folder: str = "examples") -> list[Contestant]:
    """Sluice and Netty on both transports, and the floor, which echoes the same requests."""
    rivals = sluice(name, folder=folder) + netty(name)
    return over_tls(rivals) + tls_floor() if tls else rivals + floor()[:1]


def in_bytes(size: int) -> str:
    unit, name = next(each for each in ((MIB, "MiB"), (KIB, "KiB"), (1, "B")) if size % each[0] == 0)
    return f"{size // unit} {name}"


def point(label: str, load: Load, axis: str = "", x: float = 0) -> Point[Load]:
    return Point(label, load, axis, x, detail=f"{load.connections:,} × {load.depth:,}")


def sized(load: Load, size: int) -> Load:
    """The larger the messages, the fewer are in flight."""
    connections = max(2, min(load.connections, MIB // size))
    return replace(load, size=size, connections=connections, depth=max(1, min(load.depth, 16 * KIB // size)))


def sizes(load: Load, *values: int) -> list[Point[Load]]:
    """A byte of the largest must cost what one of the next does."""
    *smaller, largest = [point(in_bytes(size), sized(load, size), SIZE, size) for size in values]
    return [*smaller, replace(largest, flat=Flat(smaller[-1].label, work=largest.x / smaller[-1].x))]


def mixed(load: Load, largest: int) -> Point[Load]:
    return point(f"mixed to {in_bytes(largest)}", replace(load, size=largest, mixed=True, depth=16))


def non_ascii(load: Load, *values: int) -> list[Point[Load]]:
    return [point(f"non-ASCII, {in_bytes(size)}", replace(sized(load, size), non_ascii=True))
            for size in values]


def connections(load: Load, *counts: int, depth: int = 1) -> list[Point[Load]]:
    """A message must cost the same with ten times as many."""
    def label(count: int) -> str:
        return f"{count:,} connection{'' if count == 1 else 's'}"

    return [replace(point(label(count), replace(load, connections=count, depth=depth), "connections", count),
                    flat=Flat(label(count // 10)) if count / 10 in counts else None) for count in counts]


def in_flight(load: Load, *depths: int) -> list[Point[Load]]:
    return [point(f"{depth:,} in flight", replace(load, connections=16, depth=depth), "in flight", depth)
            for depth in depths]


def trickled(load: Load, what: str, piece: int) -> Point[Load]:
    """The floor would answer each piece, and so be no floor."""
    slow = replace(load, workload="trickle", connections=8, depth=1, piece=piece)
    return replace(point(f"trickle, {what} by {in_bytes(piece)}", slow), without={FLOOR})
