"""The SOCKS5 server, with curl and byte by byte. Its only names are "localhost", which needs no look-up."""

import random
import signal
import socket
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor

from harness import PATIENCE, Peer, on_both_transports

GREETING, CHOICE = b"\5\1\0", b"\5\0"
CONNECT, BIND, UDP_ASSOCIATE = 1, 2, 3
LOOPBACK = b"\1\x7f\0\0\1"


def request(port, host=LOOPBACK, command=CONNECT):
    return bytes([5, command, 0]) + host + struct.pack("!H", port)


def name(text):
    return bytes([3, len(text)]) + text


def refusal(code):
    return bytes([5, code, 0, 1]) + bytes(6)


def curl(way, proxy, url, stdin=b""):
    """Neither a file nor the environment can send it elsewhere."""
    body = ["--data-binary", "@-"] if stdin else []
    return subprocess.run(["curl", "-q", "-sS", way, f"127.0.0.1:{proxy.port}", *body, url], input=stdin,
                          capture_output=True, timeout=PATIENCE, env={"PATH": "/usr/bin:/bin"})


class Socks:
    def refusing_port(self):
        unused = self.enterContext(socket.socket())
        unused.bind(("127.0.0.1", 0))
        return unused.getsockname()[1]

    def connect_through(self, ahead=b""):
        """Returns the proxy, a client that has had its reply, and the backend's end of its connection."""
        listener, port = self.listen()
        proxy = self.serve("socks")
        client = self.enterContext(proxy.connect())
        client.send(GREETING + request(port) + ahead)
        accepted, (_, proxys_port) = listener.accept()
        self.assertEqual(client.receive(12), CHOICE + request(proxys_port, command=0))
        return proxy, client, self.enterContext(Peer(accepted))

    def test_carries_curl_to_an_address_and_to_a_name_that_it_looks_up(self):
        proxy, web = self.serve("socks"), self.serve("http")
        body = random.Random(1).randbytes(1 << 20)
        for way, host in (("--socks5", "127.0.0.1"), ("--socks5-hostname", "localhost")):
            result = curl(way, proxy, f"http://{host}:{web.port}/echo", body)
            self.assertEqual((result.returncode, result.stderr), (0, b""))
            self.assertTrue(result.stdout == body, "the bytes came back changed")
        refused = curl("--socks5", proxy, f"http://127.0.0.1:{self.refusing_port()}/")
        self.assertRegex(refused.stderr, rb"SOCKS5.*\(5\)")

    def test_carries_curl_to_an_ipv6_address(self):
        try:
            socket.create_server(("::1", 0), family=socket.AF_INET6).close()
        except OSError:
            self.skipTest("this machine has no IPv6 loopback")
        web = self.serve("http", "--host", "::1")
        result = curl("--socks5", self.serve("socks"), f"http://[::1]:{web.port}/plaintext")
        self.assertEqual(result.stdout, b"Hello, World!", result.stderr)

    def test_loses_nothing_that_many_clients_send_ahead_of_the_reply_on_several_threads(self):
        proxy, echo = self.serve("socks", "--threads", 3), self.serve("echo")
        bodies = [random.Random(size).randbytes(size) for size in (0, 1, 4 << 20, *range(1000, 30_000, 1000))]
        start = GREETING + request(echo.port, name(b"LocalHost"))
        with ThreadPoolExecutor(8) as clients:
            for body, received in zip(bodies, clients.map(proxy.exchange, (start + each for each in bodies))):
                self.assertEqual(received[:4], CHOICE + b"\5\0")
                self.assertTrue(received[12:] == body, "the bytes came back changed")

    def test_refuses_in_the_protocols_own_way_and_then_closes(self):
        proxy, port = self.serve("socks"), self.refusing_port()
        self.assertEqual(proxy.exchange(b"\5\2\1\2"), b"\5\xff")
        self.assertEqual(proxy.exchange(b"\5\0"), b"\5\xff")
        for asked, code in ((request(port), 5), (request(port, name(b"no..name")), 4),
                            (request(port, command=BIND), 7), (request(port, command=UDP_ASSOCIATE), 7),
                            (request(port, command=9), 7), (request(port, b"\2"), 8)):
            with proxy.connect() as client:
                client.send(GREETING + asked + b"ahead")
                self.assertEqual(client.receive_all(), CHOICE + refusal(code))
        with self.assertRaises(ConnectionResetError), proxy.connect() as client:
            client.send(b"\4\1")
            client.receive_all()

    def test_relays_a_backend_that_half_closes_first(self):
        _, client, backend = self.connect_through(b"ahead")
        backend.send(b"hello")
        backend.socket.shutdown(socket.SHUT_WR)
        self.assertEqual(client.receive_all(), b"hello")
        client.send(b", and behind")
        client.socket.shutdown(socket.SHUT_WR)
        self.assertEqual(backend.receive_all(), b"ahead, and behind")

    def test_stops_taking_from_either_side_while_the_other_does_not_read(self):
        _, *both = self.connect_through()

        def flood(peer):
            peer.socket.settimeout(0.3)
            with self.assertRaises(TimeoutError):
                for _ in range(64):
                    peer.socket.sendall(bytes(1 << 20))

        with ThreadPoolExecutor(2) as senders:
            list(senders.map(flood, both))
        for peer in both:
            peer.socket.close()

    def test_finishes_an_exchange_after_a_signal_and_waits_for_no_silent_client(self):
        proxy, client, backend = self.connect_through(b"request")
        with proxy.connect() as silent:
            silent.send(GREETING)
            self.assertEqual(silent.receive(2), CHOICE)
            self.assertEqual(backend.receive(7), b"request")
            proxy.process.send_signal(signal.SIGTERM)
            self.assertEqual(silent.receive_all(), b"")
        backend.send(b"reply")
        backend.socket.close()
        self.assertEqual(client.receive_all(), b"reply")
        client.socket.close()
        self.assertEqual(proxy.process.wait(PATIENCE), 0)


load_tests = on_both_transports(Socks)
