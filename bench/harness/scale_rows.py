"""More loops, and ten times the usual number of timers and connections."""

from collections.abc import Callable
from dataclasses import replace

from .axes import IN_SHORT_ROUNDS
from .contestants import (NETTY, SLUICE, Contestant, Kind, netty, netty_micro, on_two_loops, sluice,
                          sluice_micro)
from .load import Load
from .measure import Case
from .measures import ElapsedTime, ReportedMemory, ResidentMemory
from .method import AnyRow, Point, Row, only
from .targets import EVERYWHERE, Flat, TimesFaster, Within

_ONE_LOOP = "sluice_one_loop"
_LARGE_HEAP = ("-Xms3g", "-Xmx3g")  # For ten million timers.


def _tenfold(noun: str, least: int, steps: int, case: Callable[[int], Case]) -> list[Point[Case]]:
    counts = [least * 10**step for step in range(steps)]
    return [Point(f"{count:,} {noun}", case(count), noun, count,
                  flat=Flat(f"{count // 10:,} {noun}") if count > least else None) for count in counts]


def _two_loops(name: str, depth: int) -> AnyRow:
    return Row(
        name=f"loops_{name}",
        title=f"`{name}` on two loops and two cores, 64 × {depth}",
        measure=replace(IN_SHORT_ROUNDS, both_cores=True, round_share=0.5),
        points=only(Load("pipeline", name, connections=64, depth=depth)),
        contestants=on_two_loops(sluice(name) + netty(name)),
        targets=[TimesFaster(1, NETTY)],
    )


_TIMERS: list[Point[tuple[str, ...]]] = _tenfold("timers", 100_000, 3, lambda count: (f"--timers={count}",))

ROWS: list[AnyRow] = [
    Row(
        name="loops",
        title="A `line` and its reply on each of two busy loops, with the clients on the same loops",
        measure=ElapsedTime(both_cores=True),
        points=only(()),
        contestants=[Contestant(SLUICE, "", Kind.BUILT, ("bench/loops", "--threads=2"), judged=True),
                     Contestant(_ONE_LOOP, "", Kind.BUILT, ("bench/loops", "--threads=1"))],
        targets=[Within(10, _ONE_LOOP)],
    ),
    _two_loops("line", depth=64),
    _two_loops("http", depth=16),
    Row(
        name="scale_timers",
        title="Set and cancel a timer",
        measure=ElapsedTime(),
        points=_TIMERS,
        contestants=sluice_micro("timer") + netty_micro("timer", jvm_flags=_LARGE_HEAP),
        targets=EVERYWHERE,
    ),
    Row(
        name="scale_timer_memory",
        title="Memory of pending timers",
        measure=ReportedMemory(),
        points=_TIMERS,
        contestants=sluice_micro("timer_memory") + netty_micro("timer_memory", jvm_flags=_LARGE_HEAP),
        targets=[],
    ),
    Row(
        name="scale_idle",
        title="Memory of idle `line` connections",
        measure=ResidentMemory(),
        points=_tenfold("connections", 1_500, 2, lambda count: Load("idle", "line", connections=count)),
        contestants=sluice("line") + netty("line"),
        targets=[],
    ),
]
