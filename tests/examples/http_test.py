"""The web server, against curl, wrk and h11, in plain text and behind TLS."""

import re
import signal
import ssl
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import EXAMPLES, PATIENCE, ExampleTest, Peer, make_certificate, on_both_transports

sys.path.append("/usr/lib/python3/dist-packages")  # Debian's h11 suits any Python.
import h11  # noqa: E402

HELLO = b"Hello, World!"
MIB = 1 << 20
IS_SANITIZED = re.search(rb"__[at]san_init", (EXAMPLES / "http").read_bytes())
LARGE = 16 * MIB if IS_SANITIZED else 1024 * MIB


def request(method, target, *fields, **options):
    return h11.Request(method=method, target=target, headers=[("Host", "localhost"), *fields], **options)


class Client:
    """h11 raises at any byte that breaks the protocol."""

    def __init__(self, peer):
        self.peer, self.state = peer, h11.Connection(h11.CLIENT)

    def send(self, *events):
        self.peer.send(b"".join(map(self.state.send, events)))

    def next_event(self):
        while (event := self.state.next_event()) is h11.NEED_DATA:
            self.state.receive_data(self.peer.socket.recv(1 << 16))
        return event

    def pieces(self):
        while isinstance(event := self.next_event(), h11.Data):
            yield event.data
        assert isinstance(event, h11.EndOfMessage), event

    def answer(self):
        head, body = self.next_event(), b"".join(self.pieces())
        if self.state.our_state is self.state.their_state is h11.DONE:
            self.state.start_next_cycle()
        return head, body

    def ask(self, method, target, *fields):
        self.send(request(method, target, *fields), h11.EndOfMessage())
        return self.answer()


class Http:
    def start(self, *flags):
        self.server = self.serve("http", *flags)
        self.url = f"http://127.0.0.1:{self.server.port}"

    def open(self):
        return self.server.connect()

    def client(self):
        peer = self.open()
        self.addCleanup(peer.socket.close)
        return Client(peer)

    def tool(self, *command, **options):
        return subprocess.run(list(map(str, command)), capture_output=True, check=True, timeout=PATIENCE,
                              **options)

    def curl(self, *arguments, **options):
        return self.tool("curl", "--disable", "--silent", "--show-error", "--noproxy", "*", *arguments,
                         **options)

    def test_h11_gets_every_kind_of_answer_on_one_connection(self):
        self.start()
        client = self.client()
        head, body = client.ask("GET", "/plaintext")
        self.assertEqual((head.status_code, body), (200, HELLO))
        self.assertEqual(dict(head.headers)[b"content-type"], b"text/plain")
        self.assertIn(b"date", dict(head.headers))
        for method, target, status, expected in [
                ("HEAD", "/plaintext", 200, b""), ("GET", "/stream/200000", 200, b"x" * 200_000),
                ("HEAD", "/stream/9", 200, b""), ("GET", "/stream/0", 200, b""),
                ("GET", "/delay/1", 200, b"1"), ("GET", "/echo", 405, b"Method Not Allowed\n"),
                ("HEAD", "/none", 404, b""), ("HEAD", "/delay/x", 400, b""), ("OPTIONS", "/echo", 204, b"")]:
            head, body = client.ask(method, target)
            self.assertEqual((head.status_code, body), (status, expected), target)

        client.send(request("POST", "/echo", ("Transfer-Encoding", "chunked"), ("Expect", "100-continue")))
        self.assertEqual(client.next_event().status_code, 100)
        client.send(h11.Data(b"ab"), h11.Data(b"c"), h11.EndOfMessage(headers=[("T", "v")]))
        self.assertEqual(client.answer()[1], b"abc")

        client.ask("GET", "/plaintext", ("Connection", "close"))
        self.assertIsInstance(client.next_event(), h11.ConnectionClosed)

    def test_promtool_accepts_the_metrics_and_they_count_this_client(self):
        self.start()
        client = self.client()
        client.ask("GET", "/stream/100000")
        client.ask("GET", "/plaintext")
        head, text = client.ask("GET", "/metrics")
        self.assertIn(b"version=0.0.4", dict(head.headers)[b"content-type"])
        self.assertEqual(self.tool("promtool", "check", "metrics", input=text).stderr, b"")

        def total(name):
            return sum(map(int, re.findall(rb"^sluice_%s{.*} (\d+)$" % name, text, re.MULTILINE)))
        self.assertEqual(total(b"connections_open"), 1)
        self.assertIn(total(b"sent_bytes_total"), range(100_000, 110_000))

    def test_pipelined_answers_come_in_order_and_a_malformed_request_is_the_last(self):
        self.start()
        numbers = [b"%d" % (number * 7 % 10) for number in range(300)]
        with self.open() as peer:
            peer.send(b"".join(b"GET /delay/%s HTTP/1.1\r\nHost: a\r\n\r\n" % each for each in numbers)
                      + b"GET /plaintext HTTP/1.1\r\n\r\n")
            answers = re.findall(rb"HTTP/1.1 (\d+) .*?\r\n\r\n(\d*)", peer.receive_all(), re.DOTALL)
        self.assertEqual(answers, [(b"200", each) for each in numbers] + [(b"400", b"")])

    def test_an_echo_of_a_malformed_body_is_a_failure(self):
        self.start()
        client = self.client()
        client.send(request("POST", "/echo", ("Transfer-Encoding", "chunked")), h11.Data(b"a"))
        self.assertEqual((client.next_event().status_code, client.next_event().data), (200, b"a"))
        client.peer.send(b"no size\r\n")
        self.assertRaises(OSError, client.next_event)

    def test_a_signal_lets_a_download_end(self):
        self.start()
        client = self.client()
        client.send(request("GET", f"/stream/{16 * MIB}"), h11.EndOfMessage())
        client.next_event()
        self.server.process.send_signal(signal.SIGTERM)
        self.assertEqual(sum(map(len, client.pieces())), 16 * MIB)
        self.assertIsInstance(client.next_event(), h11.ConnectionClosed)
        self.assertEqual(self.server.process.wait(PATIENCE), 0)

    def test_curl_reuses_its_connection_uploads_and_speaks_http_1_0(self):
        self.start()
        both = self.curl("--write-out", "[%{num_connects}]", f"{self.url}/plaintext", f"{self.url}/stream/3")
        self.assertEqual(both.stdout, HELLO + b"[1]xxx[0]")
        data = bytes(range(256)) * 1000
        for flags in (["--data-binary", "@-"], ["--request", "POST", "--upload-file", "-"],
                      ["--http1.0", "--no-alpn", "--data-binary", "@-"]):
            self.assertTrue(self.curl(*flags, f"{self.url}/echo", input=data).stdout == data, flags)


class PlainHttp(Http):
    def test_wrk_meets_no_error(self):
        self.start("--threads", 2)
        report = self.tool("wrk", "-t1", "-c8", "-d1s", f"--timeout={PATIENCE}s", f"{self.url}/plaintext",
                           text=True).stdout
        self.assertRegex(report, r"\b[1-9]\d* requests in")
        self.assertNotRegex(report, "Socket errors|Non-2xx")

    def peak_memory(self):
        status = Path(f"/proc/{self.server.process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) << 10

    def test_echoes_and_downloads_a_gibibyte_in_constant_memory(self):
        self.start("--threads", 1)
        client = self.client()
        client.ask("GET", "/plaintext")
        memory_before = self.peak_memory()

        def upload():
            checksum = 0
            for number in range(LARGE // MIB):
                piece = number.to_bytes(4, "big") * (MIB // 4)
                checksum = zlib.crc32(piece, checksum)
                client.send(h11.Data(piece))
            client.send(h11.EndOfMessage())
            return checksum

        client.send(request("POST", "/echo", ("Content-Length", str(LARGE))))
        with ThreadPoolExecutor(1) as uploader:
            sent, echoed = uploader.submit(upload), 0
            client.next_event()
            for piece in client.pieces():
                echoed = zlib.crc32(piece, echoed)
        self.assertEqual(echoed, sent.result())

        download = self.curl("--output", "/dev/null", "--write-out", "%{size_download}",
                             f"{self.url}/stream/{LARGE}")
        self.assertEqual(int(download.stdout), LARGE)
        if not IS_SANITIZED:  # A sanitizer keeps what is freed.
            self.assertLess(self.peak_memory() - memory_before, 32 * MIB)


class Https(Http, ExampleTest):
    def start(self, *flags):
        self.certificate, key = make_certificate(self)
        super().start("--cert", self.certificate, "--key", key, *flags)
        self.url = self.url.replace("http", "https")

    def open(self):
        context = ssl.create_default_context(cafile=self.certificate)
        context.options &= ~ssl.OP_IGNORE_UNEXPECTED_EOF
        return Peer(context.wrap_socket(super().open().socket, server_hostname="127.0.0.1",
                                        suppress_ragged_eofs=False))

    def curl(self, *arguments, **options):
        return super().curl("--http1.1", "--cacert", self.certificate, *arguments, **options)


load_tests = on_both_transports(PlainHttp)
