"""`fetch` against nginx, and against servers that misbehave."""

import os
import random
import re
import socket
import subprocess
import tempfile
import time
import unittest
from contextlib import ExitStack
from pathlib import Path

from harness import EXAMPLES, PATIENCE, ExampleTest, Peer, run

NGINX = Path("/usr/sbin/nginx")
TEXT = random.Random(1).randbytes(200_000).hex().encode()

SETTINGS = """
daemon off; master_process off; pid pid; error_log log;
events {}
http {
  log_format ratio "$uri $gzip_ratio"; access_log requests ratio;
  client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
  uwsgi_temp_path temp; scgi_temp_path temp;
  server {
    listen 127.0.0.1:%(plain)d; listen 127.0.0.1:%(secure)d ssl;
    ssl_certificate certificate; ssl_certificate_key key;
    root .;
    location = /packed { alias text; gzip on; gzip_types *; }
    location = /up { return 301 https://127.0.0.1:%(secure)d/text; }
    location = /down { return 302 http://127.0.0.1:%(plain)d/text; }
    location = /round { return 302 /round; }
  }
}
"""


def reserve_port(stack):
    """Nobody else is given it, and it refuses connections, but nginx can still listen on it."""
    holder = stack.enter_context(socket.socket())
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    return holder.getsockname()[1]


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "patience has run out"
        time.sleep(0.005)


@unittest.skipUnless(NGINX.exists(), "nginx is not installed")
class FromNginx(ExampleTest):
    @classmethod
    def setUpClass(cls):
        stack = ExitStack()
        cls.addClassCleanup(stack.close)
        cls.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        ports = {"plain": reserve_port(stack), "secure": reserve_port(stack)}
        cls.plain, cls.secure = f"http://127.0.0.1:{ports['plain']}", f"https://127.0.0.1:{ports['secure']}"
        cls.trust = ("--ca", cls.folder / "certificate")
        (cls.folder / "settings").write_text(SETTINGS % ports)
        (cls.folder / "text").write_bytes(TEXT)
        subprocess.run("openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -keyout key -out certificate "
                       "-addext subjectAltName=IP:127.0.0.1".split(), cwd=cls.folder, check=True,
                       capture_output=True)
        nginx = stack.enter_context(subprocess.Popen([NGINX, "-p", cls.folder, "-c", "settings"]))
        stack.callback(nginx.kill)
        wait_until((cls.folder / "pid").exists)  # It listens by then.

    def assert_gives_the_text(self, *flags):
        result = run("fetch", *flags)
        self.assertEqual((result.returncode, result.stderr), (0, b""))
        self.assertTrue(result.stdout == TEXT)

    def test_it_writes_the_body_of_http_and_https(self):
        self.assert_gives_the_text(f"{self.plain}/text")
        self.assert_gives_the_text(*self.trust, f"{self.secure}/text")

    def test_it_asks_for_gzip_and_undoes_it(self):
        self.assert_gives_the_text(f"{self.plain}/packed")
        wait_until(lambda: "/packed" in (self.folder / "requests").read_text())
        self.assertRegex((self.folder / "requests").read_text(), r"/packed \d")

    def test_it_follows_a_redirect_but_not_to_plain_text_or_for_ever(self):
        self.assert_gives_the_text(*self.trust, f"{self.plain}/up")
        self.assert_fails_in_one_line(run("fetch", *self.trust, f"{self.secure}/down"), "from https to http:")
        self.assert_fails_in_one_line(run("fetch", f"{self.plain}/round"), "redirect", "over 10")

    def test_it_trusts_only_the_system_by_default(self):
        self.assert_fails_in_one_line(run("fetch", f"{self.secure}/text"), "certificate")

    def test_a_status_of_400_or_more_is_a_failure(self):
        self.assert_fails_in_one_line(run("fetch", f"{self.plain}/missing"), "404 not found")

    def test_a_failed_write_is_a_failure(self):
        reader, writer = os.pipe()
        os.close(reader)
        with open(writer, "wb") as gone, open("/dev/full", "wb") as full:
            for output, cause in ((gone, b"broken pipe"), (full, b"no space left on device")):
                result = subprocess.run([EXAMPLES / "fetch", f"{self.plain}/text"], stdout=output,
                                        stderr=subprocess.PIPE, timeout=PATIENCE)
                self.assertEqual((result.returncode, result.stderr.lower()),
                                 (1, b"fetch: write to standard output: " + cause + b"\n"))


class FromOthers(ExampleTest):
    def test_it_writes_the_body_as_it_comes_and_fails_if_that_is_cut(self):
        listener, port = self.listen()
        fetch = self.spawn("fetch", f"http://127.0.0.1:{port}/", stderr=subprocess.PIPE)
        with Peer(listener.accept()[0]) as client:
            self.assertEqual(client.receive(4), b"GET ")
            client.send(b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nfirst")
            self.assertEqual(fetch.stdout.read(5), b"first")
            client.socket.shutdown(socket.SHUT_WR)
            self.assertEqual(fetch.wait(PATIENCE), 1)
        self.assertRegex(fetch.stderr.read(), rb"\Afetch: .* in the middle of it\n\Z")

    def test_each_mistake_gives_one_line_with_its_cause(self):
        with ExitStack() as stack:
            refusing = f"http://127.0.0.1:{reserve_port(stack)}/"
            self.assert_fails_in_one_line(run("fetch", refusing), "connection refused")
            self.assert_fails_in_one_line(run("fetch", "--ca", "no-such-file", refusing), "no-such-file")
        self.assert_fails_in_one_line(run("fetch", "page"), "http://")
        self.assert_fails_in_one_line(run("fetch"), "url")


class Page(unittest.TestCase):
    def test_the_proxy_that_it_shows_is_the_one_that_is_tested(self):
        root = Path(__file__).parents[2]
        page = (root / "docs/http-client.md").read_text(encoding="utf-8")
        shown = re.search(r"(?s)## A reverse proxy.*?```cpp\n(.*?)```", page)[1]
        self.assertIn(shown, (root / "tests/http/client_proxy_test.cpp").read_text(encoding="utf-8"))
