"""What each feature is fed, and what it must make of that. Every contestant gets the very same bytes."""

import gzip
import http.client
import io
import struct
import urllib.parse
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from .feature_texts import ASCII, Author, Sizes, always

READ_SIZE = 64 * 1024
_PASS_SIZE = 256 * 1024
_END_OF_FLUSH = b"\0\0\xff\xff"


@dataclass(frozen=True)
class Input:
    pieces: Sequence[bytes]
    numbers: Sequence[int]  # What the job counts for each message, which is mostly its size.
    variant: str = "-"
    is_right_output: Callable[[bytes], bool] = b"".__eq__


def _reads(parts: Iterable[bytes], size: int = READ_SIZE) -> list[bytes]:
    stream = b"".join(parts)
    return [stream[start:start + size] for start in range(0, len(stream), size)]


def _sizes(messages: Sequence[bytes]) -> list[int]:
    return [len(each) for each in messages]


def _texts(sizes: Sizes, alphabet: str = ASCII, total: int = _PASS_SIZE) -> Sequence[bytes]:
    author = Author(alphabet)
    return author.many(author.text, sizes, total)


def _documents(sizes: Sizes, alphabet: str = ASCII, total: int = _PASS_SIZE) -> Sequence[bytes]:
    author = Author(alphabet)
    return author.many(author.document, sizes, total)


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + _varint(number >> 7)


def _field(text: bytes) -> bytes:
    return struct.pack(">H", len(text)) + text


def delimited(sizes: Sizes, alphabet: str = ASCII, read_size: int = READ_SIZE) -> Input:
    frames = _texts(sizes, alphabet, min(_PASS_SIZE, 4096 * read_size))
    return Input(_reads((each + b"\0" for each in frames), read_size), _sizes(frames))


def fixed(size: int) -> Input:
    frames = _texts(always(size))
    return Input(_reads(frames), _sizes(frames), str(size))


def prefixed(sizes: Sizes) -> Input:
    frames = _texts(sizes)
    return Input(_reads(_varint(len(each)) + each for each in frames), _sizes(frames))


def json_values(sizes: Sizes, alphabet: str = ASCII) -> Input:
    values = _documents(sizes, alphabet)
    return Input(_reads(each + b"\n" for each in values), _sizes(values))


def gzipped(size: int) -> Input:
    """Each read is one flush of the sender's."""
    texts = _documents(always(size))
    stream = zlib.compressobj(wbits=16 + zlib.MAX_WBITS)
    pieces = [stream.compress(each) + stream.flush(zlib.Z_SYNC_FLUSH) for each in texts]
    pieces[-1] += stream.flush()
    return Input(pieces, _sizes(texts), "gzip")


def to_gzip(size: int) -> Input:
    texts = _documents(always(size))
    return Input(texts, _sizes(texts), "gzip", lambda sent: gzip.decompress(sent) == b"".join(texts))


class _Responses(io.BytesIO):
    """Stands in for the socket of `http.client`, which closes it after each response."""

    def makefile(self, mode: str) -> "_Responses":
        return self

    def close(self) -> None:
        pass

    def __iter__(self) -> Iterator[bytes]:
        while self.tell() < len(self.getbuffer()):
            response = http.client.HTTPResponse(self)  # type: ignore[arg-type]
            response.begin()
            yield gzip.decompress(response.read())


def bodies(size: int) -> Input:
    texts = _documents(always(size))
    return Input(texts, _sizes(texts), "gzip", lambda sent: list(_Responses(sent)) == texts)


def _inflated_frames(sent: bytes) -> Iterator[bytes]:
    source = io.BytesIO(sent)
    stream = zlib.decompressobj(-zlib.MAX_WBITS)
    while (head := source.read(2)) and head[0] == 0xC2:  # Whole, compressed and binary.
        size = head[1] if head[1] < 126 else int.from_bytes(source.read(2 if head[1] == 126 else 8))
        yield stream.decompress(source.read(size) + _END_OF_FLUSH)


def deflated_frames(size: int, variant: str = "takeover") -> Input:
    texts = _documents(always(size))
    stream = zlib.compressobj(wbits=-zlib.MAX_WBITS)
    flush = zlib.Z_SYNC_FLUSH if variant == "takeover" else zlib.Z_FULL_FLUSH
    mask = b"\x37\xfa\x21\x3d"
    frames = []
    for text in texts:
        payload = (stream.compress(text) + stream.flush(flush)).removesuffix(_END_OF_FLUSH)
        length = bytes([0x80 | len(payload)]) if len(payload) < 126 else b"\xfe" + len(payload).to_bytes(2)
        frames.append(b"\xc2" + length + mask + bytes(byte ^ mask[at % 4] for at, byte in enumerate(payload)))
    frames.append(b"\x88\x80" + mask)  # The close.
    return Input(_reads(frames), _sizes(texts), variant, lambda sent: list(_inflated_frames(sent)) == texts)


def multipart(count: int, make: Callable[[Author], bytes], *, are_files: bool = True) -> Input:
    author = Author()
    boundary = b"----WebKitFormBoundary7MA4YWxkTrZu0gW"
    file = b'; filename="upload.bin"\r\nContent-Type: application/octet-stream' if are_files else b""
    parts = {b"field%d" % number: make(author) for number in range(count)}
    layout = b'--%b\r\nContent-Disposition: form-data; name="%b"%b\r\n\r\n%b\r\n'
    body = [layout % (boundary, name, file, data) for name, data in parts.items()]
    return Input(_reads([*body, b"--%b--\r\n" % boundary]),
                 [len(name) + len(data) for name, data in parts.items()], boundary.decode())


def _pairs(count: int, words: int, alphabet: str = ASCII) -> list[dict[str, str]]:
    author = Author(alphabet)
    return [{f"name{number}": author.words(words) for number in range(count)}
            for _ in range(max(1, 4000 // (count * words)))]


def _size_of_pairs(pairs: dict[str, str]) -> int:
    return sum(len((name + value).encode()) for name, value in pairs.items())


def forms(count: int, words: int, alphabet: str = ASCII) -> Input:
    every = _pairs(count, words, alphabet)
    return Input([urllib.parse.urlencode(each).encode() for each in every], list(map(_size_of_pairs, every)))


def cookies(count: int, words: int) -> Input:
    every = _pairs(count, words)
    return Input(["; ".join(f"{name}={value.replace(' ', '-')}" for name, value in each.items()).encode()
                  for each in every], list(map(_size_of_pairs, every)))


def events(sizes: Sizes, alphabet: str = ASCII) -> Input:
    texts = _documents(sizes, alphabet)
    return Input(texts, [len(b"event: update\ndata: %b\n\n" % each) for each in texts])


_PORTS = range(40_000, 40_500)


def proxy_lines() -> Input:
    lines = [b"PROXY TCP4 192.0.2.%d 198.51.100.7 %d 443\r\n" % (port % 250, port) for port in _PORTS]
    return Input(lines, _PORTS)


def proxy_blocks() -> Input:
    """With the fields for ALPN and the host name."""
    return Input([b"\r\n\r\n\0\r\nQUIT\n\x21\x11"
                  + _field(struct.pack(">IIHH", 0xC0000200 + port % 250, 0xC6336407, port, 443)
                           + b"\x01" + _field(b"h2") + b"\x02" + _field(b"www.example.com"))
                  for port in _PORTS], _PORTS)


def socks_requests(destination: bytes) -> Input:
    answers = b"\5\0" + b"\5\0\0\1" + bytes(6)
    return Input([b"\5\1\0" + b"\5\1\0" + destination + port.to_bytes(2) for port in _PORTS], _PORTS,
                 is_right_output=(answers * len(_PORTS)).__eq__)


def _bulk(text: bytes) -> bytes:
    return b"$%d\r\n%b\r\n" % (len(text), text)


def redis_strings(size: int) -> Input:
    texts = _texts(always(size))
    return Input(_reads(map(_bulk, texts)), _sizes(texts))


def redis_arrays() -> Input:
    """As XRANGE answers: 20 entries, each a number and an array of four strings."""
    author = Author()
    replies = [[[author.words(2).encode() for _ in range(4)] for _ in range(20)] for _ in range(100)]
    return Input(_reads(b"*20\r\n" + b"".join(b"*2\r\n:%d\r\n*4\r\n%b" % (number, b"".join(map(_bulk, entry)))
                                              for number, entry in enumerate(reply)) for reply in replies),
                 [sum(range(20)) + sum(sum(_sizes(entry)) for entry in reply) for reply in replies])


def publishes(sizes: Sizes, alphabet: str = ASCII, *, with_properties: bool = False) -> Input:
    """At QoS 1, behind a CONNECT. Only with properties is the version 5."""
    author = Author(alphabet)

    def packet(first: int, body: bytes) -> bytes:
        return bytes([first]) + _varint(len(body)) + body

    def properties() -> bytes:
        block = (b"\x02" + (3600).to_bytes(4) + b"\x03" + _field(b"application/json")
                 + b"\x26" + _field(b"trace") + _field(author.words(2).encode()))
        return _varint(len(block)) + block if with_properties else b""

    payloads = _texts(sizes, alphabet)
    identifiers = [(1 + number).to_bytes(2) for number in range(len(payloads))]
    version = b"\5\2\0\0\0" if with_properties else b"\4\2\0\0"
    topics = [_field(author.words(3).replace(" ", "/").encode()) for _ in payloads]
    packets = [packet(0x32, topic + identifier + properties() + payload)
               for topic, identifier, payload in zip(topics, identifiers, payloads)]
    connect = packet(0x10, _field(b"MQTT") + version + _field(b"client"))
    acknowledgements = b"".join(packet(0x40, each) for each in identifiers)
    return Input([connect, *_reads(packets)], _sizes(payloads),
                 is_right_output=lambda sent: sent[0] == 0x20 and sent[2 + sent[1]:] == acknowledgements)


def echoed(variant: str) -> Input:
    """In reads of 64 frames."""
    frames = _texts(always(32))
    return Input(_reads(frames, 64 * 32), _sizes(frames), variant, b"".join(frames).__eq__)


def records(variant: str, size: int) -> Input:
    """The job counts the number that each record starts with."""
    texts = _texts(always(size))
    return Input(_reads(texts, 4096), [int.from_bytes(each[:4]) for each in texts], variant)


def heads(size: int) -> Input:
    """Lines of about 40 bytes, up to an empty one."""
    texts = [b"\r\n".join(_reads([each], 40)) for each in _texts(always(size))]
    return Input([each + b"\r\n\r\n" for each in texts], _sizes(texts), "search")
