"""Who can race, and the command line of each."""

import enum
from collections.abc import Sequence
from dataclasses import dataclass, replace

SLUICE = "sluice"
NETTY = "netty"
ASIO = "asio"
FLOOR = "floor"
HAPROXY = "haproxy"
NGINX = "nginx"
REDIS = "redis-server"
MOSQUITTO = "mosquitto"
UWEBSOCKETS = "uwebsockets"  # Races only if --peer adds a server of this name.

_TRANSPORTS = ("epoll", "io_uring")
_FREE_PORT = ("--host", "127.0.0.1", "--port", "0")


class Kind(enum.Enum):
    """What the first word of a command is."""

    BUILT = enum.auto()  # A path in the build folder.
    JAVA = enum.auto()  # A class in peers/netty, or a flag for the JVM before it.
    HAPROXY = enum.auto()  # Like the other words, a variable for peers/haproxy.cfg.
    NGINX = enum.auto()  # The same, for peers/nginx.conf.
    REDIS = enum.auto()  # The same, for peers/redis.conf.
    MOSQUITTO = enum.auto()  # The same, for peers/mosquitto.conf.
    EXTRA = enum.auto()  # A program of the user's own.


@dataclass(frozen=True)
class Contestant:
    """One variant of a team's program. Against Sluice, a team's best variant is the one that counts."""

    team: str
    variant: str
    kind: Kind
    command: tuple[str, ...]
    judged: bool = False

    @property
    def name(self) -> str:
        return f"{self.team}/{self.variant}" if self.variant else self.team

    @property
    def may_be_unavailable(self) -> bool:
        """Many containers forbid io_uring, which should not stop the race."""
        return "io_uring" in self.variant


def _server(program: str, transport: str) -> tuple[str, ...]:
    return (program, *_FREE_PORT, "--threads", "1", "--transport", transport)


def sluice(name: str, *flags: str, folder: str = "examples") -> list[Contestant]:
    """Sluice is judged on its default transport, even where the other is faster."""
    program = f"{folder}/{name}"
    return [Contestant(SLUICE, "auto", Kind.BUILT, _server(program, "auto") + flags, judged=True),
            Contestant(SLUICE, "epoll", Kind.BUILT, _server(program, "epoll") + flags)]


def sluice_as_peer(team: str, example: str) -> list[Contestant]:
    return [Contestant(team, "auto", Kind.BUILT, _server(f"examples/{example}", "auto"))]


def floor() -> list[Contestant]:
    command = ("bench/floor", *_FREE_PORT, "--transport")
    return [Contestant(FLOOR, transport, Kind.BUILT, (*command, transport)) for transport in _TRANSPORTS]


def broadcast_floor() -> list[Contestant]:
    return [Contestant(FLOOR, "epoll", Kind.BUILT, ("bench/floor", *_FREE_PORT, "--broadcast"))]


def tls_floor() -> list[Contestant]:
    return over_tls([Contestant(FLOOR, "openssl", Kind.BUILT, ("bench/floor", *_FREE_PORT))])


def http2_floor() -> list[Contestant]:
    return [Contestant(FLOOR, "nghttp2", Kind.BUILT, ("bench/floor", *_FREE_PORT, "--http2"))]


def over_tls(contestants: Sequence[Contestant]) -> list[Contestant]:
    flags = ("--cert", "{cert}", "--key", "{key}")
    return [replace(each, command=each.command + flags) for each in contestants]


def haproxy(buffer_kib: int, *, splice: bool = False) -> list[Contestant]:
    """`buffer_kib` is the size of its buffers, and of its pipes when it splices."""
    variables = ("PORT={port}", "BACKEND={backend}", f"BUFFER_SIZE={buffer_kib * 1024}",
                 f"SPLICE={'yes' if splice else 'no'}")
    return [Contestant(HAPROXY, f"{'splice' if splice else 'copy'}-{buffer_kib}k", Kind.HAPROXY, variables)]


def nginx(*listen_flags: str, file_cache: bool = False, sendfile: bool = True) -> list[Contestant]:
    """With `file_cache`, it keeps files open, and does not notice a change for a minute."""
    variables = ("port={port}", f"listen_flags={' '.join(listen_flags)}",
                 f"open_file_cache={'max=16' if file_cache else 'off'}",
                 f"sendfile={'on' if sendfile else 'off'}")
    traits = [name for name, chosen in (("file_cache", file_cache), ("copy", not sendfile)) if chosen]
    return [Contestant(NGINX, "-".join(traits), Kind.NGINX, variables)]


def redis() -> list[Contestant]:
    return [Contestant(REDIS, "", Kind.REDIS, ("port={port}",))]


def mosquitto() -> list[Contestant]:
    """It sends each packet by itself, so Nagle's algorithm saves it work where it does not stall it."""
    return [Contestant(MOSQUITTO, variant, Kind.MOSQUITTO, ("port={port}", f"nodelay={nodelay}"))
            for variant, nodelay in (("nagle", "false"), ("nodelay", "true"))]


def asio(service: str) -> list[Contestant]:
    return [Contestant(ASIO, "", Kind.BUILT, ("bench/asio_server", service, *_FREE_PORT))]


def netty(service: str, transports: Sequence[str] = _TRANSPORTS,
          jvm_flags: Sequence[str] = ()) -> list[Contestant]:
    command = (*jvm_flags, "Server", service, *_FREE_PORT, "--transport")
    return [Contestant(NETTY, transport, Kind.JAVA, (*command, transport)) for transport in transports]


def netty_http2(level: str, transports: Sequence[str] = _TRANSPORTS) -> list[Contestant]:
    return [replace(each, variant=f"{level}-{each.variant}") for each in netty(f"http2_{level}", transports)]


def pooled(contestants: Sequence[Contestant]) -> list[Contestant]:
    """Netty with its older allocator, in place of the adaptive one."""
    flag = "-Dio.netty.allocator.type=pooled"
    return [replace(each, variant=f"{each.variant}-pooled", command=(flag, *each.command))
            for each in contestants]


def on_two_loops(contestants: Sequence[Contestant]) -> list[Contestant]:
    def changed(command: tuple[str, ...]) -> tuple[str, ...]:
        at = command.index("--threads") if "--threads" in command else len(command)
        return (*command[:at], "--threads", "2", *command[at + 2:])

    return [replace(each, command=changed(each.command)) for each in contestants]


def sluice_micro(operation: str) -> list[Contestant]:
    return [Contestant(SLUICE, "", Kind.BUILT, ("bench/micro", operation), judged=True)]


def netty_micro(operation: str, variant: str = "", jvm_flags: Sequence[str] = ()) -> list[Contestant]:
    return [Contestant(NETTY, variant, Kind.JAVA, (*jvm_flags, "Micro", operation, *variant.split()))]


def extra_peer(name: str, command: Sequence[str]) -> Contestant:
    return Contestant(name, "", Kind.EXTRA, tuple(command))
