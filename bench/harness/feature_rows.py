"""The codecs, formats, stock handlers and buffers, in process."""

from collections.abc import Sequence

from . import feature_inputs as inputs
from .contestants import NETTY, SLUICE, Contestant, Kind, pooled
from .feature_texts import NON_ASCII, always, mixed
from .feature_time import FeatureTime, MakeInput
from .method import AnyRow, Point, Row
from .targets import Flat, TimesFaster

_KIB = 1024
_MIB = 1024 * _KIB


def _row(feature: str, title: str, points: Sequence[Point[MakeInput]], *, goal: float = 2,
         also_pooled: bool = False) -> AnyRow:
    """The goal is 1 where zlib, or opening and closing a channel, takes most of Netty's time."""
    sluice = Contestant(SLUICE, "", Kind.BUILT, ("bench/features", feature), judged=True)
    netty = [Contestant(NETTY, "embedded", Kind.JAVA, ("Features", feature))]
    return Row(name=feature, title=title, measure=FeatureTime(), points=points,
               contestants=[sluice, *netty, *pooled(netty if also_pooled else [])],
               targets=[TimesFaster(goal, NETTY)])


ROWS: list[AnyRow] = [
    _row("delimiter", "The delimiter framer", [
        Point("32 B", lambda: inputs.delimited(always(32))),
        Point("1 B to 4 KiB, not ASCII", lambda: inputs.delimited(mixed, NON_ASCII)),
        Point("32 B, a byte at a time", lambda: inputs.delimited(always(32), read_size=1)),
        Point("1 MiB", lambda: inputs.delimited(always(_MIB))),
    ], also_pooled=True),
    _row("fixed_length", "The fixed-length framer", [
        Point("32 B", lambda: inputs.fixed(32)),
        Point("1,000 B", lambda: inputs.fixed(1000)),
        Point("1 MiB", lambda: inputs.fixed(_MIB)),
    ]),
    _row("varint", "The varint framer", [
        Point("32 B", lambda: inputs.prefixed(always(32))),
        Point("1 B to 4 KiB", lambda: inputs.prefixed(mixed)),
        Point("16 MiB", lambda: inputs.prefixed(always(16 * _MIB))),
    ]),
    _row("json", "The JSON framer", [
        Point("120 B", lambda: inputs.json_values(always(1))),
        Point("120 B to 4 KiB, not ASCII", lambda: inputs.json_values(mixed, NON_ASCII)),
        Point("1 MiB", lambda: inputs.json_values(always(_MIB))),
        Point("10 MiB", lambda: inputs.json_values(always(10 * _MIB)), without={NETTY},
              flat=Flat("1 MiB", 10)),
    ]),
    _row("decompress", "Reading gzip", [
        Point("120 B a read", lambda: inputs.gzipped(1)),
        Point("128 KiB a read", lambda: inputs.gzipped(128 * _KIB)),
    ], goal=1),
    _row("compress", "Writing gzip at level 6", [
        Point("120 B a flush", lambda: inputs.to_gzip(1)),
        Point("64 KiB a flush", lambda: inputs.to_gzip(64 * _KIB)),
    ], goal=1),
    _row("http_compression", "A request, and its response in gzip at level 5", [
        Point("1 KiB", lambda: inputs.bodies(_KIB)),
        Point("128 KiB", lambda: inputs.bodies(128 * _KIB)),
    ], goal=1),
    _row("websocket_deflate", "A WebSocket message and its echo, with permessage-deflate", [
        Point("250 B", lambda: inputs.deflated_frames(200)),
        Point("250 B, no context takeover", lambda: inputs.deflated_frames(200, "no_takeover")),
        Point("64 KiB", lambda: inputs.deflated_frames(64 * _KIB)),
    ], goal=1),
    _row("multipart", "A part of a multipart form", [
        Point("A field of 32 B", lambda: inputs.multipart(500, lambda by: by.text(32), are_files=False)),
        Point("A file of 1 MiB", lambda: inputs.multipart(2, lambda by: by.dice.randbytes(_MIB))),
        Point("1 MiB of near misses",
              lambda: inputs.multipart(2, lambda _: b"\r\n------WebKitFo" * (_MIB // 16))),
    ]),
    _row("form", "A query or a URL-encoded form", [
        Point("4 short fields", lambda: inputs.forms(4, 1)),
        Point("4 fields of 10 words, not ASCII", lambda: inputs.forms(4, 10, NON_ASCII)),
        Point("1,000 fields of 4 words", lambda: inputs.forms(1000, 4)),
    ]),
    _row("cookies", "A Cookie field", [
        Point("3 short cookies", lambda: inputs.cookies(3, 1)),
        Point("30 cookies of 100 B", lambda: inputs.cookies(30, 15)),
    ]),
    _row("events", "A server-sent event", [
        Point("120 B", lambda: inputs.events(always(1)), without={NETTY}),
        Point("64 KiB, not ASCII", lambda: inputs.events(always(64 * _KIB), NON_ASCII), without={NETTY}),
    ]),
    _row("proxy_protocol", "A new channel and its PROXY header", [
        Point("Version 1", inputs.proxy_lines),
        Point("Version 2, with two fields", inputs.proxy_blocks),
    ], goal=1),
    _row("socks", "A new channel and its SOCKS5 handshake", [
        Point("To an address", lambda: inputs.socks_requests(b"\1\xc0\0\2\1")),
        Point("To a name", lambda: inputs.socks_requests(b"\3\x0fwww.example.com")),
    ], goal=1),
    _row("redis", "A Redis reply", [
        Point("32 B", lambda: inputs.redis_strings(32)),
        Point("Nested arrays of 140 elements", inputs.redis_arrays),
        Point("1 MiB", lambda: inputs.redis_strings(_MIB)),
    ]),
    _row("mqtt", "An MQTT PUBLISH and its PUBACK", [
        Point("32 B", lambda: inputs.publishes(always(32))),
        Point("1 B to 4 KiB, not ASCII", lambda: inputs.publishes(mixed, NON_ASCII)),
        Point("1 MiB", lambda: inputs.publishes(always(_MIB))),
        # Netty 4.1.48 has no version 5.
        Point("32 B, three properties", lambda: inputs.publishes(always(32), with_properties=True),
              without={NETTY}),
    ]),
    _row("handlers", "A frame of 32 B and its echo, through stock handlers", [
        Point("None", lambda: inputs.echoed("none")),
        Point("An idle monitor", lambda: inputs.echoed("timeouts")),
        Point("A logger that is off", lambda: inputs.echoed("logger")),
        Point("Rate limits", lambda: inputs.echoed("limits")),
    ]),
    _row("buffers", "Buffers and chains", [
        Point("Copy a number", lambda: inputs.records("numbers", 4)),
        Point("Slice, link and read a part", lambda: inputs.records("parts", 32)),
        Point("Find 4 B in 1 KiB", lambda: inputs.heads(_KIB)),
    ]),
]
