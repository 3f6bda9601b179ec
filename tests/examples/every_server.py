"""What every server promises. A new server's tests derive from `EveryServer` and fill in its fields."""

import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

from harness import PATIENCE, run


class EveryServer:
    name: str
    greeting = b""
    request: bytes
    reply: bytes

    def connect(self, server):
        peer = server.connect()
        self.assertEqual(peer.receive(len(self.greeting)), self.greeting)
        return peer

    def call(self, peer):
        peer.send(self.request)
        self.assertEqual(peer.receive(len(self.reply)), self.reply)

    def assert_serves(self, server):
        self.assertEqual(server.exchange(self.request), self.greeting + self.reply)

    def test_prints_one_line_with_its_address_and_transport(self):
        server = self.serve(self.name)
        self.assertEqual(server.announcement, f"listening on 127.0.0.1:{server.port} ({self.transport})\n")
        self.assert_serves(server)
        server.stop()
        self.assertEqual(server.process.stdout.read(), b"")

    def test_answers_each_request_as_it_comes(self):
        with self.connect(self.serve(self.name)) as peer:
            for _ in range(100):
                self.call(peer)

    def test_answers_a_request_that_is_split_anywhere(self):
        server = self.serve(self.name, "--threads", 1)
        with self.connect(server) as peer, self.connect(server) as other:
            for split in range(1, len(self.request)):
                peer.send(self.request[:split])
                self.call(other)  # The one loop takes a turn, so it reads the first piece by itself.
                peer.send(self.request[split:])
                self.assertEqual(peer.receive(len(self.reply)), self.reply)

    def test_sends_every_reply_after_a_half_close(self):
        received = self.serve(self.name).exchange(self.request * 20_000)
        self.assertEqual(received, self.greeting + self.reply * 20_000)

    def test_serves_many_clients_at_once_on_several_threads(self):
        server = self.serve(self.name, "--threads", 3)
        with ThreadPoolExecutor(16) as clients:
            received = list(clients.map(server.exchange, (self.request * count for count in range(64))))
        self.assertEqual(received, [self.greeting + self.reply * count for count in range(64)])

    def test_listens_on_ipv6(self):
        try:
            socket.create_server(("::1", 0), family=socket.AF_INET6).close()
        except OSError:
            self.skipTest("this machine has no IPv6 loopback")
        server = self.serve(self.name, "--host", "::1")
        self.assertIn(f" [::1]:{server.port} ", server.announcement)
        self.assert_serves(server)

    def test_exits_0_on_a_signal_right_after_its_line(self):
        for number in (signal.SIGTERM, signal.SIGINT) * 3:
            self.assertEqual(self.serve(self.name).stop(number), 0, number.name)

    def test_ends_an_idle_connection_cleanly_on_a_signal(self):
        server = self.serve(self.name)
        with self.connect(server) as peer:
            self.call(peer)
            server.process.send_signal(signal.SIGINT)
            self.assertEqual(peer.receive_all(), b"")
        self.assertEqual(server.process.wait(PATIENCE), 0)

    def test_drains_and_exits_0_on_a_signal_under_load(self):
        server = self.serve(self.name, "--threads", 2)
        clients, batch = 4, 100
        all_are_busy = threading.Barrier(clients + 1, timeout=PATIENCE)

        def load():
            """Returns the replies to the batch that the server's FIN cut short."""
            with self.connect(server) as peer:
                for turn in range(1_000_000):
                    peer.send(self.request * batch)
                    if turn == 10:
                        all_are_busy.wait()
                    if (received := peer.receive(len(self.reply) * batch)) != self.reply * batch:
                        return received
            self.fail("the server never closed")

        with ThreadPoolExecutor(clients) as pool:
            loads = [pool.submit(load) for _ in range(clients)]
            all_are_busy.wait()
            self.assertEqual(server.stop(), 0)
        for each in loads:
            self.assertEqual(each.result(), self.reply * (len(each.result()) // len(self.reply)))

    def test_a_port_in_use_gives_one_line(self):
        _, port = self.listen()
        result = run(self.name, "--port", port, "--transport", self.transport)
        self.assert_fails_in_one_line(result, f"127.0.0.1:{port}", "in use")

    def test_an_unknown_flag_gives_one_line(self):
        self.assert_fails_in_one_line(run(self.name, "--port", 0, "--colour"), "--colour")
