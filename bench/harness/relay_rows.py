"""The proxy, datagrams and broadcasts."""

from .contestants import HAPROXY, NETTY, broadcast_floor, haproxy, netty, sluice
from .load import Load
from .measures import CpuTime
from .method import AnyRow, Row, only
from .targets import AheadOf, TimesFaster

_BRIEFLY = CpuTime(round_share=0.25)  # The many contestants would otherwise make the race long.
_PROXY = sluice("proxy", "--to", "{backend}")
_SMALL_PROXIES = _PROXY + haproxy(16) + haproxy(256) + haproxy(256, splice=True)
_BURST_SERVERS = sluice("udp_echo") + netty("udp_echo", ["epoll", "epoll_gro"])
# A broadcast has more writes queued than Netty's recycler keeps, and then plain allocation is cheaper.
_NO_RECYCLER = "-Dio.netty.recycler.maxCapacityPerThread=0"

ROWS: list[AnyRow] = [
    Row(
        name="proxy",
        title="`proxy`, 64 × 64, 32 B",
        measure=_BRIEFLY,
        points=only(Load("pipeline", "echo", connections=64, depth=64)),
        contestants=_SMALL_PROXIES,
        targets=[AheadOf(HAPROXY)],
    ),
    Row(
        name="proxy_single",
        title="`proxy`, 64 × 1, 32 B",
        measure=_BRIEFLY,
        points=only(Load("pipeline", "echo", connections=64)),
        contestants=_SMALL_PROXIES,
        targets=[AheadOf(HAPROXY)],
    ),
    Row(
        name="proxy_bulk",
        title="`proxy`, 8 × 16, 64 KiB",
        measure=_BRIEFLY,
        points=only(Load("pipeline", "echo", connections=8, depth=16, size=64 * 1024)),
        contestants=(_PROXY + haproxy(256) + haproxy(1024)
                     + haproxy(256, splice=True) + haproxy(1024, splice=True)),
        targets=[AheadOf(HAPROXY)],
    ),
    # What is in flight in these three rows fits in a socket's default receive buffer of 208 KiB.
    Row(
        name="udp",
        title="`udp_echo`, 16 × 8, 32 B",
        measure=_BRIEFLY,
        points=only(Load("datagram", "echo", connections=16, depth=8)),
        contestants=_BURST_SERVERS,
        targets=[AheadOf(NETTY)],
    ),
    Row(
        name="udp_large",
        title="`udp_echo`, 16 × 4, 1,200 B",
        measure=_BRIEFLY,
        points=only(Load("datagram", "echo", connections=16, depth=4, size=1200)),
        contestants=_BURST_SERVERS,
        targets=[AheadOf(NETTY)],
    ),
    Row(
        name="udp_single",
        title="`udp_echo`, 128 × 1, 32 B",
        measure=_BRIEFLY,
        points=only(Load("datagram", "echo", connections=128)),
        contestants=sluice("udp_echo") + netty("udp_echo"),
        targets=[AheadOf(NETTY)],
    ),
    Row(
        name="chat",
        title="`chat`, 64 lines at a time to 1,000 clients, 32 B",
        measure=_BRIEFLY,
        points=only(Load("broadcast", "line", connections=1000, depth=64)),
        contestants=sluice("chat") + broadcast_floor() + netty("chat", ["epoll"], [_NO_RECYCLER]),
        targets=[TimesFaster(2, NETTY)],
    ),
    Row(
        name="chat_single",
        title="`chat`, one line at a time to 1,000 clients, 32 B",
        measure=_BRIEFLY,
        points=only(Load("broadcast", "line", connections=1000)),
        contestants=sluice("chat") + broadcast_floor() + netty("chat"),
        targets=[AheadOf(NETTY)],  # Not 2×, which even the floor does not reach.
    ),
]
