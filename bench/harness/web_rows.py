"""HTTP/1.1, HTTP/2 and WebSocket."""

from .contestants import NETTY, UWEBSOCKETS, http2_floor, netty, netty_http2, nginx, over_tls, pooled, sluice
from .fixtures import LARGE_FILE_SIZE, STATIC_FILE_SIZE
from .load import Load
from .measures import CpuTime
from .method import AnyRow, Row, only
from .targets import AheadOf, TimesFaster

_HTTP_SERVERS = sluice("http") + netty("http")
_NETTY_HTTP2 = netty_http2("listener") + pooled(netty_http2("listener", ["epoll"]))
_HTTP2_SERVERS = sluice("http") + http2_floor() + _NETTY_HTTP2

ROWS: list[AnyRow] = [
    Row(
        name="http",
        title="`http` plaintext, 64 × 16",
        measure=CpuTime(),
        points=only(Load("pipeline", "http", connections=64, depth=16)),
        contestants=_HTTP_SERVERS,
        targets=[TimesFaster(2.2, NETTY), AheadOf(UWEBSOCKETS)],
    ),
    Row(
        name="http_single",
        title="`http` plaintext, 128 × 1",
        measure=CpuTime(),
        points=only(Load("pipeline", "http", connections=128)),
        contestants=_HTTP_SERVERS,
        targets=[AheadOf(UWEBSOCKETS)],
    ),
    Row(
        name="http_browser",
        title="`http` plaintext with a browser's request head, 64 × 16",
        measure=CpuTime(),
        points=only(Load("pipeline", "http_browser", connections=64, depth=16)),
        contestants=_HTTP_SERVERS,
        targets=[],
    ),
    Row(
        name="http_file",
        title="`http`: a static file, 64 × 1, 16 KiB",
        measure=CpuTime(),
        points=only(Load("pipeline", "http_file", connections=64, size=STATIC_FILE_SIZE)),
        contestants=sluice("http", "--root", "{root}") + nginx() + nginx(file_cache=True),
        targets=[],
    ),
    Row(
        name="https",
        title="`http` plaintext over TLS, 16 × 16",
        measure=CpuTime(),
        points=only(Load("pipeline", "http", connections=16, depth=16, tls=True)),
        contestants=over_tls(_HTTP_SERVERS) + nginx("ssl"),
        targets=[TimesFaster(2, NETTY)],
    ),
    Row(
        name="http2",
        title="HTTP/2 plaintext, 16 × 32",
        measure=CpuTime(),
        points=only(Load("pipeline", "http2", connections=16, depth=32)),
        contestants=(_HTTP2_SERVERS + netty_http2("frames", ["epoll"]) + netty_http2("multiplex", ["epoll"])
                     + nginx("http2")),
        targets=[TimesFaster(2.5, NETTY)],
    ),
    Row(
        name="http2_tls",
        title="HTTP/2 plaintext over TLS, 16 × 32",
        measure=CpuTime(),
        points=only(Load("pipeline", "http2", connections=16, depth=32, tls=True)),
        contestants=over_tls(_HTTP2_SERVERS) + nginx("ssl", "http2"),
        targets=[],
    ),
    Row(
        name="http2_stream",
        title="HTTP/2: a generated body, 4 × 4, 1 MiB",
        measure=CpuTime(),
        points=only(Load("pipeline", "http2_stream", connections=4, depth=4, size=LARGE_FILE_SIZE)),
        contestants=sluice("http") + _NETTY_HTTP2,
        targets=[],
    ),
    Row(
        name="http2_file",
        title="HTTP/2: a static file, 4 × 4, 1 MiB",
        measure=CpuTime(),
        points=only(Load("pipeline", "http2_file", connections=4, depth=4, size=LARGE_FILE_SIZE)),
        contestants=sluice("http", "--root", "{root}") + nginx("http2") + nginx("http2", sendfile=False),
        targets=[],
    ),
    Row(
        name="websocket",
        title="WebSocket, 64 × 64, 32 B text",
        measure=CpuTime(),
        points=only(Load("pipeline", "websocket", connections=64, depth=64)),
        contestants=_HTTP_SERVERS,
        targets=[TimesFaster(4, NETTY), AheadOf(UWEBSOCKETS)],
    ),
    Row(
        name="websocket_large",
        title="WebSocket, 64 × 4, 4 KiB text",
        measure=CpuTime(),
        points=only(Load("pipeline", "websocket", connections=64, depth=4, size=4096)),
        contestants=_HTTP_SERVERS,
        targets=[TimesFaster(5, NETTY), AheadOf(UWEBSOCKETS)],
    ),
]
