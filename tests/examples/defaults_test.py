"""This needs port 7878, so it has a file of its own, for which ctest holds a lock."""

from harness import ExampleTest, Server, run


class Defaults(ExampleTest):
    def test_server_and_client_meet_without_flags(self):
        server = Server(self.spawn("hello_server"))
        self.assertEqual((server.host, server.port), ("127.0.0.1", 7878))
        self.assertEqual(run("hello_client", stdin=b"hi\n").stdout, b"Welcome!\nYou said: hi\n")
        self.assertEqual(server.stop(), 0)
