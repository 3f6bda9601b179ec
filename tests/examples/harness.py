"""Runs the example programs, and talks to them as any client would."""

import ctypes
import os
import platform
import re
import select
import signal
import socket
import subprocess
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

PATIENCE = 60  # Seconds. It only turns a hang into a failure.
EXAMPLES = Path(os.environ.get("SLUICE_EXAMPLES", Path(__file__).parents[2] / "build/release/examples"))

_ANNOUNCEMENT = re.compile(r"listening on \[?(?P<host>[0-9a-f.:]+)\]?:(?P<port>\d+) \((?P<transport>\w+)\)\n")


def _kernel_allows_io_uring():
    """Asks the kernel and not Sluice, so that a fault in Sluice cannot pass for a reason to skip."""
    if tuple(map(int, re.findall(r"\d+", platform.release())[:2])) < (6, 1):
        return False
    io_uring_setup, parameters = 425, ctypes.create_string_buffer(120)
    ring = ctypes.CDLL(None).syscall(io_uring_setup, 1, parameters)
    if ring >= 0:
        os.close(ring)
    return ring >= 0


HAS_IO_URING = _kernel_allows_io_uring()


def run(name, *flags, stdin=b""):
    """Runs an example to its end."""
    return subprocess.run([EXAMPLES / name, *map(str, flags)], input=stdin, capture_output=True,
                          timeout=PATIENCE)


def make_certificate(test):
    """Returns the paths of a self-signed certificate for 127.0.0.1 and of its key."""
    folder = tempfile.TemporaryDirectory()
    test.addCleanup(folder.cleanup)
    certificate, key = Path(folder.name, "certificate.pem"), Path(folder.name, "key.pem")
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
                    "-noenc", "-keyout", key, "-out", certificate, "-subj", "/CN=test",
                    "-addext", "subjectAltName=IP:127.0.0.1"],
                   capture_output=True, check=True, timeout=PATIENCE)
    return certificate, key


class Peer:
    """The test's end of a connection."""

    def __init__(self, connection):
        self.socket = connection
        self.socket.settimeout(PATIENCE)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.socket.close()

    def send(self, data):
        self.socket.sendall(data)

    def receive(self, size):
        """Returns this many bytes, or fewer if a FIN comes first."""
        data = bytearray()
        while len(data) < size and (piece := self.socket.recv(min(size - len(data), 1 << 16))):
            data += piece
        return bytes(data)

    def receive_all(self):
        """Returns all up to the FIN. A reset raises."""
        return b"".join(iter(lambda: self.socket.recv(1 << 16), b""))

    def finish(self, data=b""):
        """Sends the data and then FIN, and returns all that comes back."""
        def send_and_half_close():
            self.send(data)
            self.socket.shutdown(socket.SHUT_WR)

        # A server stops reading while its replies are not read, so the two must overlap.
        with ThreadPoolExecutor(1) as sender:
            sent = sender.submit(send_and_half_close)
            received = self.receive_all()
            sent.result()
        return received


class Server:
    """A running example that has said where it listens."""

    def __init__(self, process):
        self.process = process
        has_spoken = select.select([process.stdout], [], [], PATIENCE)[0]
        self.announcement = process.stdout.readline().decode() if has_spoken else ""
        found = _ANNOUNCEMENT.fullmatch(self.announcement)
        assert found, f"the server's first line is {self.announcement!r}"
        self.host, self.port, self.transport = found["host"], int(found["port"]), found["transport"]

    def connect(self):
        return Peer(socket.create_connection((self.host, self.port), PATIENCE))

    def exchange(self, data):
        """Returns all that the server says on a new connection that sends this and half-closes."""
        with self.connect() as peer:
            return peer.finish(data)

    def stop(self, number=signal.SIGTERM):
        """Returns the exit status."""
        self.process.send_signal(number)
        return self.process.wait(PATIENCE)


class ExampleTest(unittest.TestCase):
    transport = "auto"

    def spawn(self, name, *flags, **options):
        """Starts an example that will not outlive the test. Its log and any sanitizer's report go to ours."""
        process = subprocess.Popen([EXAMPLES / name, *map(str, flags)], stdout=subprocess.PIPE, bufsize=0,
                                   **options)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def serve(self, name, *flags):
        """Starts a server. The test fails unless that server also exits 0 on SIGTERM."""
        server = Server(self.spawn(name, "--port", 0, "--transport", self.transport, *flags))
        self.addCleanup(lambda: self.assertEqual(server.stop(), 0, f"the exit status of {name}"))
        return server

    def listen(self):
        """Returns a socket that listens on a free port, and that port."""
        listener = socket.create_server(("127.0.0.1", 0))
        self.addCleanup(listener.close)
        listener.settimeout(PATIENCE)
        return listener, listener.getsockname()[1]

    def assert_fails_in_one_line(self, result, *words):
        self.assertGreater(result.returncode, 0, "it must fail, and not by a signal")
        self.assertEqual(result.stdout, b"")
        self.assertRegex(result.stderr.decode(), r"\A.+\n\Z")
        for word in words:
            self.assertIn(word, result.stderr.decode().lower())


def on_both_transports(*promises):
    """Returns a `load_tests` that runs the tests of these classes once on each transport.

    The classes are not test cases themselves. They become `ExampleTest`s here.
    """
    def load_tests(loader, tests, pattern):
        for each in promises:
            for transport in ("epoll", "io_uring"):
                case = type(f"{each.__name__}_on_{transport}", (each, ExampleTest),
                            {"transport": transport, "__module__": each.__module__})
                if transport == "io_uring" and not HAS_IO_URING:
                    case = unittest.skip("this kernel refuses io_uring")(case)
                tests.addTests(loader.loadTestsFromTestCase(case))
        return tests

    return load_tests
