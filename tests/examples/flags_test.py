"""The flags that all examples share, tried on one of them."""

from contextlib import ExitStack
from pathlib import Path

from harness import HAS_IO_URING, ExampleTest, on_both_transports, run


class Flags(ExampleTest):
    def test_a_bad_value_gives_one_line_that_names_it(self):
        for flag, value in (("--port", "65536"), ("--port", "seven"), ("--threads", "0"),
                            ("--transport", "kqueue"), ("--host", "127.0.0.256")):
            with self.subTest(flag=flag, value=value):
                self.assert_fails_in_one_line(run("echo", flag, value), value)

    def test_a_missing_value_gives_one_line(self):
        self.assert_fails_in_one_line(run("echo", "--port"), "--port")

    def test_help_lists_the_flags(self):
        result = run("echo", "--help")
        self.assertEqual(result.returncode, 0)
        for flag in (b"--host", b"--port", b"--threads", b"--transport"):
            self.assertIn(flag, result.stdout)

    def test_auto_picks_io_uring_where_the_kernel_allows_it(self):
        self.assertEqual(self.serve("echo").transport, "io_uring" if HAS_IO_URING else "epoll")


class Listening:
    def test_port_0_gives_each_server_its_own(self):
        self.assertNotEqual(self.serve("echo").port, self.serve("echo").port)

    def test_a_second_server_cannot_share_the_port(self):
        result = run("echo", "--port", self.serve("echo").port, "--transport", self.transport)
        self.assert_fails_in_one_line(result, "in use")

    def test_threads_is_the_number_of_loops_including_the_one_that_accepts(self):
        for threads in (1, 3):
            server = self.serve("echo", "--threads", threads)
            with ExitStack() as peers:
                for _ in range(12):
                    peer = peers.enter_context(server.connect())
                    peer.send(b"x")
                    self.assertEqual(peer.receive(1), b"x")
            names = [path.read_text() for path in Path(f"/proc/{server.process.pid}/task").glob("*/comm")]
            # Only loops have names of their own, apart from the kernel's workers for io_uring.
            loops = [name for name in names if not name.startswith(("echo", "iou-"))]
            self.assertEqual(len(loops), threads, names)


load_tests = on_both_transports(Listening)
