import random
import signal
import socket
import struct

from harness import PATIENCE, Peer, on_both_transports, run


class Proxy:
    def serve_to(self, port, *flags, host="127.0.0.1"):
        return self.serve("proxy", "--to", f"{host}:{port}", *flags)

    def connect_through(self):
        """Returns the proxy, a client, and the backend's end of that client's connection."""
        listener, port = self.listen()
        proxy = self.serve_to(port)
        client = self.enterContext(proxy.connect())
        accepted = listener.accept()[0]
        accepted.settimeout(PATIENCE)
        return proxy, client, self.enterContext(Peer(accepted))

    def test_relays_more_than_any_buffer_holds_and_the_half_close(self):
        data = random.Random(1).randbytes(32 << 20)
        proxy = self.serve_to(self.serve("echo").port, "--threads", 2)
        self.assertTrue(proxy.exchange(data) == data, "the bytes came back changed")

    def test_takes_a_name(self):
        proxy = self.serve_to(self.serve("line").port, host="LocalHost")
        self.assertEqual(proxy.exchange(b"one\ntwo\n"), b"one\ntwo\n")

    def test_relays_a_backend_that_speaks_first_and_half_closes(self):
        _, client, backend = self.connect_through()
        backend.send(b"hello")
        backend.socket.shutdown(socket.SHUT_WR)
        self.assertEqual(client.receive_all(), b"hello")
        client.send(b"still here")
        self.assertEqual(backend.receive(10), b"still here")

    def test_stops_taking_from_a_client_while_the_backend_does_not_read(self):
        _, client, _ = self.connect_through()
        client.socket.settimeout(1)
        with self.assertRaises(TimeoutError):
            for _ in range(64):
                client.socket.sendall(bytes(1 << 20))

    def test_passes_a_reset_on(self):
        _, client, backend = self.connect_through()
        backend.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        backend.socket.close()
        self.assertRaises(ConnectionResetError, client.receive_all)

    def test_resets_a_client_if_the_backend_is_down(self):
        unused = self.enterContext(socket.socket())
        unused.bind(("127.0.0.1", 0))
        proxy = self.serve_to(unused.getsockname()[1])
        with self.assertRaises(ConnectionResetError), proxy.connect() as client:
            client.receive_all()

    def test_finishes_an_exchange_after_a_signal(self):
        proxy, client, backend = self.connect_through()
        client.send(b"request")
        self.assertEqual(backend.receive(7), b"request")
        proxy.process.send_signal(signal.SIGTERM)
        backend.send(b"reply")
        self.assertEqual(backend.receive_all(), b"")
        backend.socket.close()
        self.assertEqual(client.receive_all(), b"reply")
        self.assertEqual(proxy.process.wait(PATIENCE), 0)

    def test_a_missing_or_bad_target_gives_one_line(self):
        self.assert_fails_in_one_line(run("proxy", "--port", 0), "--to")
        self.assert_fails_in_one_line(run("proxy", "--port", 0, "--to", "nowhere"), "nowhere", "port")


load_tests = on_both_transports(Proxy)
