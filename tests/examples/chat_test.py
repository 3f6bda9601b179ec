import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from harness import PATIENCE, on_both_transports


def receive_line(peer):
    line = b""
    while not line.endswith(b"\n") and (byte := peer.receive(1)):
        line += byte
    return line


class Chat:
    def gather(self, server, count):
        """Returns clients that are all in the room, and have nothing left to read."""
        stack = ExitStack()
        self.addCleanup(stack.close)
        peers = [stack.enter_context(server.connect())]
        for _ in range(count - 1):
            newcomer = stack.enter_context(server.connect())
            if len(peers) == 1:
                self.introduce(peers[0], newcomer)
            newcomer.send(b"joined\n")
            for peer in peers:
                self.assertEqual(receive_line(peer), b"joined\n")
            peers.append(newcomer)
        return peers

    def introduce(self, first, second):
        """Repeats a line until it is heard, since nothing else says when both have joined."""
        second.socket.settimeout(0.05)
        for _ in range(PATIENCE * 20):
            first.send(b"anybody?\n")
            try:
                second.socket.recv(1, socket.MSG_PEEK)
                break
            except TimeoutError:
                pass
        second.socket.settimeout(PATIENCE)
        first.send(b"good\n")
        while (line := receive_line(second)) != b"good\n":
            self.assertEqual(line, b"anybody?\n")

    def test_sends_each_line_to_every_other_client(self):
        peers = self.gather(self.serve("chat", "--threads", 3), 5)
        peers[0].send("grüße\r\n\n".encode())
        for peer in peers[1:]:
            self.assertEqual(receive_line(peer) + receive_line(peer), "grüße\n\n".encode())
        peers[1].send(b"back\n")
        self.assertEqual(receive_line(peers[0]), b"back\n")

    def test_keeps_each_senders_order(self):
        *senders, listener = self.gather(self.serve("chat", "--threads", 3), 3)
        said = [[b"%d %d\n" % (who, number) for number in range(20_000)] for who in range(2)]
        with ThreadPoolExecutor(2) as pool:
            sending = pool.map(lambda peer, lines: peer.finish(b"".join(lines)), senders, said)
            heard = listener.receive(sum(len(line) for lines in said for line in lines)).splitlines(True)
            list(sending)
        for who, lines in enumerate(said):
            self.assertEqual([line for line in heard if line.startswith(b"%d " % who)], lines)

    def test_goes_on_when_a_client_leaves(self):
        leaver, speaker, listener = self.gather(self.serve("chat"), 3)
        self.assertEqual(leaver.finish(b"bye\n"), b"")
        speaker.send(b"still here\n")
        self.assertEqual(receive_line(listener) + receive_line(listener), b"bye\nstill here\n")

    def test_drops_a_client_that_stops_reading_and_holds_nobody_up(self):
        speaker, stalled, listener = self.gather(self.serve("chat", "--threads", 2), 3)
        batch = (b"x" * 7999 + b"\n") * 125
        with ThreadPoolExecutor(1) as pool:
            for _ in range(100):
                sent = pool.submit(speaker.send, batch)
                self.assertTrue(listener.receive(len(batch)) == batch)
                sent.result()
        self.assertRaises(ConnectionResetError, stalled.receive_all)

    def test_ends_its_clients_cleanly_on_a_signal(self):
        server = self.serve("chat")
        peers = self.gather(server, 2)
        server.process.send_signal(signal.SIGTERM)
        for peer in peers:
            self.assertEqual(peer.receive_all(), b"")
        self.assertEqual(server.process.wait(PATIENCE), 0)


load_tests = on_both_transports(Chat)
