import socket
import subprocess

from every_server import EveryServer
from harness import PATIENCE, on_both_transports

LONGEST_LINE = 8 * 1024


class Line(EveryServer):
    """Another server of this protocol needs only a subclass with its name."""

    name = "line"
    request = "grüße €\r\n".encode()
    reply = "grüße €\n".encode()

    def test_answers_lf_and_crlf_with_lf(self):
        self.assertEqual(self.serve(self.name).exchange(b"a\nb\r\n\n\r\nc\rd\n"), b"a\nb\n\n\nc\rd\n")

    def test_keeps_lines_in_order(self):
        lines = b"".join(b"%d\n" % number for number in range(20_000))
        self.assertEqual(self.serve(self.name).exchange(lines), lines)

    def test_answers_the_longest_line(self):
        line = b"x" * LONGEST_LINE
        self.assertEqual(self.serve(self.name).exchange(line + b"\r\n"), line + b"\n")

    def test_resets_only_the_client_whose_line_is_too_long(self):
        server = self.serve(self.name)
        with server.connect() as peer, server.connect() as other:
            peer.send(b"x" * (LONGEST_LINE + 1))
            self.assertRaises(ConnectionResetError, peer.receive_all)
            self.call(other)

    def test_input_that_ends_inside_a_line_gets_the_whole_replies_and_then_a_reset(self):
        with self.serve(self.name).connect() as peer:
            peer.send(b"whole\ncut")
            peer.socket.shutdown(socket.SHUT_WR)
            self.assertEqual(peer.receive(6), b"whole\n")
            self.assertRaises(ConnectionResetError, peer.receive_all)

    def test_talks_to_netcat(self):
        server = self.serve(self.name)
        heard = subprocess.check_output(["nc", "-N", "-C", server.host, str(server.port)],
                                        input=b"one\ntwo\n", timeout=PATIENCE)
        self.assertEqual(heard, b"one\ntwo\n")


load_tests = on_both_transports(Line)
