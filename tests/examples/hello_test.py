import socket
import struct
import subprocess

from every_server import EveryServer
from harness import PATIENCE, Peer, on_both_transports, run


class HelloServer(EveryServer):
    name = "hello_server"
    greeting = b"Welcome!\n"
    request = b"hello\r\n"
    reply = b"You said: hello\n"


class HelloClient:
    def talk(self, server, text):
        result = run("hello_client", "--host", server.host, "--port", server.port,
                     "--transport", self.transport, stdin=text)
        self.assertEqual((result.returncode, result.stderr), (0, b""))
        return result.stdout

    def start(self, port, **options):
        return self.spawn("hello_client", "--port", port, "--transport", self.transport,
                          stdin=subprocess.PIPE, **options)

    def test_prints_the_greeting_when_it_has_nothing_to_say(self):
        self.assertEqual(self.talk(self.serve("hello_server"), b""), b"Welcome!\n")

    def test_sends_a_last_line_that_has_no_ending(self):
        self.assertEqual(self.talk(self.serve("hello_server"), b"one\ntwo"),
                         b"Welcome!\nYou said: one\nYou said: two\n")

    def test_prints_every_reply_to_a_long_input(self):
        lines = [b"%d\n" % number for number in range(10_000)] + [b"x" * 8192 + b"\n"]
        self.assertEqual(self.talk(self.serve("hello_server"), b"".join(lines)),
                         b"Welcome!\n" + b"".join(b"You said: " + line for line in lines))

    def test_prints_a_reply_before_its_input_ends(self):
        client = self.start(self.serve("hello_server").port)
        self.assertEqual(client.stdout.readline(), b"Welcome!\n")
        client.stdin.write(b"still here\n")
        self.assertEqual(client.stdout.readline(), b"You said: still here\n")
        client.stdin.close()
        self.assertEqual(client.wait(PATIENCE), 0)

    def test_fails_when_the_server_resets(self):
        listener, port = self.listen()
        client = self.start(port, stderr=subprocess.PIPE)
        with Peer(listener.accept()[0]) as peer:
            client.stdin.close()
            self.assertEqual(peer.receive_all(), b"")
            peer.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.assertEqual(client.wait(PATIENCE), 1)
        self.assertRegex(client.stderr.read(), rb"(?i)\Ahello_client: .*reset.*\n\Z")

    def test_a_refused_connection_gives_one_line(self):
        with socket.socket() as not_listening:
            not_listening.bind(("127.0.0.1", 0))
            port = not_listening.getsockname()[1]
            result = run("hello_client", "--port", port, "--transport", self.transport)
        self.assert_fails_in_one_line(result, f"127.0.0.1:{port}", "refused")


load_tests = on_both_transports(HelloServer, HelloClient)
