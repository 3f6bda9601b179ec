import select

from harness import PATIENCE, on_both_transports


class Handoff:
    def assert_shows(self, server, text, loop="io-0"):
        for line in (f"first on {loop}: {text}\n", f"second on aside-0: {text}\n"):
            self.assertTrue(select.select([server.process.stdout], [], [], PATIENCE)[0], "it printed nothing")
            self.assertEqual(server.process.stdout.readline().decode(), line)

    def test_connections_take_turns_on_the_loops_and_share_the_other_executor(self):
        server = self.serve("handoff", "--threads", 2)
        for loop in ("io-0", "io-1", "io-0"):
            self.assertEqual(server.exchange("grüße".encode()), b"")
            self.assert_shows(server, "grüße", loop)

    def test_shows_text_as_it_comes_without_waiting_for_a_line(self):
        server = self.serve("handoff", "--threads", 1)
        with server.connect() as peer:
            for text in ("one", "two"):
                peer.send(text.encode())
                self.assert_shows(server, text)

    def test_control_characters_do_not_reach_the_terminal(self):
        server = self.serve("handoff", "--threads", 1)
        server.exchange(b"\x1b[2J\r\n")
        self.assert_shows(server, "^[[2J^M^J")


load_tests = on_both_transports(Handoff)
