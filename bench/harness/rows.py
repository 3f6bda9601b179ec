"""What is raced, and what Sluice must reach.

"64 × 16" is 64 connections with 16 messages in flight on each.
"""

from .contestants import (ASIO, FLOOR, HAPROXY, MOSQUITTO, NETTY, REDIS, UWEBSOCKETS, asio, broadcast_floor,
                          floor, haproxy, http2_floor, mosquitto, netty, netty_http2, netty_micro, nginx,
                          over_tls, pooled, redis, sluice, sluice_as_peer, sluice_micro, tls_floor)
from .fixtures import LARGE_FILE_SIZE, STATIC_FILE_SIZE
from .load import Load
from .measures import CpuTime, ElapsedTime, ResidentMemory
from .method import Row
from .targets import AheadOf, AtMost, TimesFaster, Within

_LINE_SERVERS = sluice("line") + floor() + asio("line") + netty("line")
_BATCHED_LINES = CpuTime(Load("pipeline", "line", connections=64, depth=64))

_PROXY = sluice("proxy", "--to", "{backend}")
_SMALL_PROXIES = _PROXY + haproxy(16) + haproxy(256) + haproxy(256, splice=True)
_BURST_SERVERS = sluice("udp_echo") + netty("udp_echo", ["epoll", "epoll_gro"])
# A broadcast has more writes queued than Netty's recycler keeps, and then plain allocation is cheaper.
_NO_RECYCLER = "-Dio.netty.recycler.maxCapacityPerThread=0"

_TLS_LINE_SERVERS = over_tls(sluice("line")) + tls_floor() + over_tls(netty("line"))
_HTTP_SERVERS = sluice("http") + netty("http")
_NETTY_HTTP2 = netty_http2("listener") + pooled(netty_http2("listener", ["epoll"]))
_HTTP2_SERVERS = sluice("http") + http2_floor() + _NETTY_HTTP2
_STORES = sluice("kv") + redis()
_BROKERS = sluice("broker") + mosquitto()


def _briefly(load: Load) -> CpuTime:
    """For rows with many contestants, which would otherwise make the race long."""
    return CpuTime(load, round_share=0.25)


ROWS = [
    Row(
        name="line",
        title="`line`, 64 × 64, 32 B",
        measure=_BATCHED_LINES,
        contestants=_LINE_SERVERS,
        targets=[TimesFaster(3, NETTY), AheadOf(ASIO)],
    ),
    Row(
        name="rpc",
        title="`rpc`, 64 × 64, 32 B",
        measure=CpuTime(Load("pipeline", "rpc", connections=64, depth=64)),
        contestants=sluice("rpc") + asio("rpc") + netty("rpc"),
        targets=[TimesFaster(2.5, NETTY), AheadOf(ASIO)],
    ),
    Row(
        name="single",
        title="`line`, 128 × 1, 32 B",
        measure=CpuTime(Load("pipeline", "line", connections=128)),
        contestants=_LINE_SERVERS,
        targets=[Within(3, FLOOR)],
    ),
    Row(
        name="echo",
        title="`echo`, 16 × 1, 64 KiB",
        measure=CpuTime(Load("pipeline", "echo", connections=16, size=64 * 1024)),
        contestants=sluice("echo") + floor() + asio("echo") + netty("echo"),
        targets=[Within(3, FLOOR)],
    ),
    Row(
        name="connect",
        title="`line`: connect, one line, close",
        measure=CpuTime(Load("connect", "line", connections=64)),
        contestants=_LINE_SERVERS,
        targets=[Within(5, FLOOR)],
    ),
    Row(
        name="idle",
        title="`line`: resident bytes for an idle connection, of 15,000",
        measure=ResidentMemory(Load("idle", "line", connections=15_000)),
        contestants=_LINE_SERVERS,
        targets=[AtMost(512)],
    ),
    Row(
        name="buffer",
        title="Take and release a 256 B buffer",
        measure=ElapsedTime(),
        contestants=(sluice_micro("buffer")
                     + netty_micro("buffer", "pooled") + netty_micro("buffer", "adaptive")),
        targets=[TimesFaster(4, NETTY)],
    ),
    Row(
        name="offload",
        title="`offload`, 64 × 64, 32 B",
        measure=_BATCHED_LINES,
        contestants=sluice("offload") + netty("offload"),
        targets=[TimesFaster(3, NETTY)],
    ),
    Row(
        name="task",
        title="A task from another thread",
        measure=ElapsedTime(both_cores=True),
        contestants=sluice_micro("task") + netty_micro("task"),
        targets=[TimesFaster(2, NETTY)],
    ),
    Row(
        name="timer",
        title="Set and cancel a timer, among a million",
        measure=ElapsedTime(),
        contestants=sluice_micro("timer") + netty_micro("timer"),
        targets=[TimesFaster(4, NETTY)],
    ),
    Row(
        name="line_coroutine",
        title="`line_coroutine`, 64 × 64, 32 B",
        measure=_BATCHED_LINES,
        contestants=sluice("line_coroutine") + sluice_as_peer("line", "line"),
        targets=[Within(10, "line")],
    ),
    Row(
        name="proxy",
        title="`proxy`, 64 × 64, 32 B",
        measure=_briefly(Load("pipeline", "echo", connections=64, depth=64)),
        contestants=_SMALL_PROXIES,
        targets=[AheadOf(HAPROXY)],
    ),
    Row(
        name="proxy_single",
        title="`proxy`, 64 × 1, 32 B",
        measure=_briefly(Load("pipeline", "echo", connections=64)),
        contestants=_SMALL_PROXIES,
        targets=[AheadOf(HAPROXY)],
    ),
    Row(
        name="proxy_bulk",
        title="`proxy`, 8 × 16, 64 KiB",
        measure=_briefly(Load("pipeline", "echo", connections=8, depth=16, size=64 * 1024)),
        contestants=(_PROXY + haproxy(256) + haproxy(1024)
                     + haproxy(256, splice=True) + haproxy(1024, splice=True)),
        targets=[AheadOf(HAPROXY)],
    ),
    # What is in flight in these three rows fits in a socket's default receive buffer of 208 KiB.
    Row(
        name="udp",
        title="`udp_echo`, 16 × 8, 32 B",
        measure=_briefly(Load("datagram", "echo", connections=16, depth=8)),
        contestants=_BURST_SERVERS,
        targets=[AheadOf(NETTY)],
    ),
    Row(
        name="udp_large",
        title="`udp_echo`, 16 × 4, 1,200 B",
        measure=_briefly(Load("datagram", "echo", connections=16, depth=4, size=1200)),
        contestants=_BURST_SERVERS,
        targets=[AheadOf(NETTY)],
    ),
    Row(
        name="udp_single",
        title="`udp_echo`, 128 × 1, 32 B",
        measure=_briefly(Load("datagram", "echo", connections=128)),
        contestants=sluice("udp_echo") + netty("udp_echo"),
        targets=[AheadOf(NETTY)],
    ),
    Row(
        name="chat",
        title="`chat`, 64 lines at a time to 1,000 clients, 32 B",
        measure=_briefly(Load("broadcast", "line", connections=1000, depth=64)),
        contestants=sluice("chat") + broadcast_floor() + netty("chat", ["epoll"], [_NO_RECYCLER]),
        targets=[TimesFaster(2, NETTY)],
    ),
    Row(
        name="chat_single",
        title="`chat`, one line at a time to 1,000 clients, 32 B",
        measure=_briefly(Load("broadcast", "line", connections=1000)),
        contestants=sluice("chat") + broadcast_floor() + netty("chat"),
        targets=[AheadOf(NETTY)],  # Not 2×, which even the floor does not reach.
    ),
    Row(
        name="tls_line",
        title="`line` over TLS, 64 × 64, 32 B",
        measure=CpuTime(Load("pipeline", "line", connections=64, depth=64, tls=True)),
        contestants=_TLS_LINE_SERVERS,
        targets=[TimesFaster(2, NETTY)],
    ),
    Row(
        name="tls_bulk",
        title="`echo` over TLS, 16 × 1, 64 KiB",
        measure=CpuTime(Load("pipeline", "echo", connections=16, size=64 * 1024, tls=True)),
        contestants=over_tls(sluice("echo")) + tls_floor() + over_tls(netty("echo")),
        targets=[],
    ),
    Row(
        name="tls_handshake",
        title="`line` over TLS: connect, full handshake, one line, close",
        # A JIT compiler goes by the number of calls, and handshakes are few.
        measure=CpuTime(Load("connect", "line", connections=16, tls=True), warm_up_share=3),
        contestants=_TLS_LINE_SERVERS,
        targets=[],
    ),
    Row(
        name="tls_idle",
        title="`line` over TLS: resident bytes for an idle connection, of 5,000",
        measure=ResidentMemory(Load("idle", "line", connections=5_000, tls=True)),
        contestants=_TLS_LINE_SERVERS,
        targets=[],
    ),
    Row(
        name="http",
        title="`http` plaintext, 64 × 16",
        measure=CpuTime(Load("pipeline", "http", connections=64, depth=16)),
        contestants=_HTTP_SERVERS,
        targets=[TimesFaster(2.2, NETTY), AheadOf(UWEBSOCKETS)],
    ),
    Row(
        name="http_single",
        title="`http` plaintext, 128 × 1",
        measure=CpuTime(Load("pipeline", "http", connections=128)),
        contestants=_HTTP_SERVERS,
        targets=[AheadOf(UWEBSOCKETS)],
    ),
    Row(
        name="http_browser",
        title="`http` plaintext with a browser's request head, 64 × 16",
        measure=CpuTime(Load("pipeline", "http_browser", connections=64, depth=16)),
        contestants=_HTTP_SERVERS,
        targets=[],
    ),
    Row(
        name="http_file",
        title="`http`: a static file, 64 × 1, 16 KiB",
        measure=CpuTime(Load("pipeline", "http_file", connections=64, size=STATIC_FILE_SIZE)),
        contestants=sluice("http", "--root", "{root}") + nginx() + nginx(file_cache=True),
        targets=[],
    ),
    Row(
        name="https",
        title="`http` plaintext over TLS, 16 × 16",
        measure=CpuTime(Load("pipeline", "http", connections=16, depth=16, tls=True)),
        contestants=over_tls(_HTTP_SERVERS) + nginx("ssl"),
        targets=[TimesFaster(2, NETTY)],
    ),
    Row(
        name="http2",
        title="HTTP/2 plaintext, 16 × 32",
        measure=CpuTime(Load("pipeline", "http2", connections=16, depth=32)),
        contestants=(_HTTP2_SERVERS + netty_http2("frames", ["epoll"]) + netty_http2("multiplex", ["epoll"])
                     + nginx("http2")),
        targets=[TimesFaster(2.5, NETTY)],
    ),
    Row(
        name="http2_tls",
        title="HTTP/2 plaintext over TLS, 16 × 32",
        measure=CpuTime(Load("pipeline", "http2", connections=16, depth=32, tls=True)),
        contestants=over_tls(_HTTP2_SERVERS) + nginx("ssl", "http2"),
        targets=[],
    ),
    Row(
        name="http2_stream",
        title="HTTP/2: a generated body, 4 × 4, 1 MiB",
        measure=CpuTime(Load("pipeline", "http2_stream", connections=4, depth=4, size=LARGE_FILE_SIZE)),
        contestants=sluice("http") + _NETTY_HTTP2,
        targets=[],
    ),
    Row(
        name="http2_file",
        title="HTTP/2: a static file, 4 × 4, 1 MiB",
        measure=CpuTime(Load("pipeline", "http2_file", connections=4, depth=4, size=LARGE_FILE_SIZE)),
        contestants=sluice("http", "--root", "{root}") + nginx("http2") + nginx("http2", sendfile=False),
        targets=[],
    ),
    Row(
        name="websocket",
        title="WebSocket, 64 × 64, 32 B text",
        measure=CpuTime(Load("pipeline", "websocket", connections=64, depth=64)),
        contestants=_HTTP_SERVERS,
        targets=[TimesFaster(4, NETTY), AheadOf(UWEBSOCKETS)],
    ),
    Row(
        name="websocket_large",
        title="WebSocket, 64 × 4, 4 KiB text",
        measure=CpuTime(Load("pipeline", "websocket", connections=64, depth=4, size=4096)),
        contestants=_HTTP_SERVERS,
        targets=[TimesFaster(5, NETTY), AheadOf(UWEBSOCKETS)],
    ),
    Row(
        name="kv_get",
        title="`kv`: GET, 64 × 64, 32 B",
        measure=CpuTime(Load("pipeline", "redis_get", connections=64, depth=64)),
        contestants=_STORES,
        targets=[TimesFaster(2, REDIS)],
    ),
    Row(
        name="kv_set",
        title="`kv`: SET, 64 × 64, 32 B",
        measure=CpuTime(Load("pipeline", "redis_set", connections=64, depth=64)),
        contestants=_STORES,
        targets=[TimesFaster(2, REDIS)],
    ),
    Row(
        name="kv_get_single",
        title="`kv`: GET, 64 × 1, 32 B",
        measure=CpuTime(Load("pipeline", "redis_get", connections=64)),
        contestants=_STORES,
        targets=[AheadOf(REDIS)],
    ),
    Row(
        name="kv_set_single",
        title="`kv`: SET, 64 × 1, 32 B",
        measure=CpuTime(Load("pipeline", "redis_set", connections=64)),
        contestants=_STORES,
        targets=[AheadOf(REDIS)],
    ),
    Row(
        name="broker",
        title="`broker`, 64 messages at a time to 100 subscribers, 32 B",
        measure=CpuTime(Load("broadcast", "mqtt_fan_out", connections=100, depth=64)),
        contestants=_BROKERS,
        targets=[TimesFaster(2, MOSQUITTO)],
    ),
    Row(
        name="broker_single",
        title="`broker`, one message at a time to 100 subscribers, 32 B",
        measure=CpuTime(Load("broadcast", "mqtt_fan_out", connections=100)),
        contestants=_BROKERS,
        targets=[],
    ),
    Row(
        name="redis_codec",
        title="The Redis codec: ECHO, 64 × 64, 32 B",
        measure=CpuTime(Load("pipeline", "redis_echo", connections=64, depth=64)),
        contestants=sluice("redis_echo", folder="bench") + netty("redis") + pooled(netty("redis", ["epoll"])),
        targets=[TimesFaster(3, NETTY)],
    ),
    Row(
        name="mqtt_codec",
        title="The MQTT codec: PUBLISH and PUBACK, 64 × 64, 32 B",
        measure=CpuTime(Load("pipeline", "mqtt_acknowledged", connections=64, depth=64)),
        contestants=(sluice("mqtt_acknowledger", folder="bench") + netty("mqtt")
                     + pooled(netty("mqtt", ["epoll"]))),
        targets=[TimesFaster(3, NETTY)],
    ),
]
