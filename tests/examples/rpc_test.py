import struct

from every_server import EveryServer
from harness import PATIENCE, Peer, on_both_transports, run


def user(age, name):
    return struct.pack(">II", 4 + len(name), age) + name


class Rpc(EveryServer):
    name = "rpc"
    request = b"\0\0\0\x07\0\0\x01\xffAda"
    reply = b"\0\0\0\x07\0\0\x02\x00Ada"

    def assert_resets_on(self, data):
        server = self.serve(self.name)
        with server.connect() as peer:
            peer.send(data)
            self.assertRaises(ConnectionResetError, peer.receive_all)
        self.assert_serves(server)

    def test_a_name_is_any_bytes_of_any_length(self):
        server = self.serve(self.name)
        for name in (b"", b"\0\r\n\xff", bytes(range(256)) * 4096):
            self.assertTrue(server.exchange(user(7, name)) == user(8, name), f"a name of {len(name)} bytes")

    def test_resets_a_client_whose_frame_is_too_short_for_an_age(self):
        self.assert_resets_on(b"\0\0\0\x03abc")

    def test_resets_a_client_that_declares_too_long_a_frame(self):
        self.assert_resets_on(struct.pack(">I", 17 << 20))


class RpcClient:
    def test_prints_what_rpc_answers(self):
        result = run("rpc_client", "--port", self.serve("rpc").port, "--transport", self.transport)
        self.assertEqual((result.returncode, result.stderr), (0, b""))
        self.assertEqual(result.stdout, b"user 1 is now 11\nuser 2 is now 21\nuser 3 is now 31\n")

    def test_speaks_the_wire_format_to_another_server(self):
        listener, port = self.listen()
        client = self.spawn("rpc_client", "--port", port, "--transport", self.transport)
        with Peer(listener.accept()[0]) as peer:
            requests = b"".join(user(10 * i, b"user %d" % i) for i in (1, 2, 3))
            self.assertEqual(peer.receive(len(requests)), requests)
            peer.send(user(70_000, b"a") + user(1, b"b") + user(2, b"c"))
            self.assertEqual(peer.receive_all(), b"")
        self.assertEqual(client.wait(PATIENCE), 0)
        self.assertEqual(client.stdout.read(), b"a is now 70000\nb is now 1\nc is now 2\n")


load_tests = on_both_transports(Rpc, RpcClient)
