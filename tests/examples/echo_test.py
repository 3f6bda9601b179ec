import random

from every_server import EveryServer
from harness import on_both_transports


class Echo(EveryServer):
    name = "echo"
    request = reply = b"\xff"

    def test_answers_a_request_that_is_split_anywhere(self):
        with self.serve(self.name).connect() as peer:
            for piece in (b"no line end", b"\r", b"\n", b"\xc3", b"\0"):
                peer.send(piece)
                self.assertEqual(peer.receive(len(piece)), piece)

    def test_sends_back_more_than_any_buffer_holds(self):
        data = random.Random(1).randbytes(16 << 20)
        self.assertTrue(self.serve(self.name).exchange(data) == data, "the bytes came back changed")


load_tests = on_both_transports(Echo)
