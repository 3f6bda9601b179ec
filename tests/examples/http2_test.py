"""The web server over HTTP/2, against curl, nghttp, h2load, Python's `h2` and Chromium."""

import asyncio
import json
import random
import signal
import ssl
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from browser import browse, start_chromium
from harness import PATIENCE, ExampleTest, make_certificate, on_both_transports

sys.path.append("/usr/lib/python3/dist-packages")  # Debian's h2 suits any Python.
import h2.connection  # noqa: E402
import h2.events  # noqa: E402

HELLO = b"Hello, World!"
DATA = random.Random(1).randbytes(3 << 20)


@dataclass
class Answer:
    statuses: list = field(default_factory=list)
    body: bytearray = field(default_factory=bytearray)
    has_ended: bool = False
    reset: object = None


class Client:
    """h2 raises at any frame that breaks the protocol or overruns a window."""

    def __init__(self, connection):
        self.socket, self.state = connection, h2.connection.H2Connection()
        self.answers, self.stalled, self.goaways, self.is_closed = {}, set(), [], False
        self.state.initiate_connection()
        self.state.increment_flow_control_window(1 << 30)
        # h2 takes any GOAWAY for the connection's end, so it does not get to see them.
        self.state._frame_dispatch_table[h2.connection.GoAwayFrame] = self.note_goaway

    def note_goaway(self, frame):
        self.goaways.append((frame.last_stream_id, frame.error_code))
        return [], []

    def ask(self, method, path, *fields):
        number = self.state.get_next_available_stream_id()
        head = [(":method", method), (":scheme", "http"), (":authority", "localhost"), (":path", path)]
        self.state.send_headers(number, [*head, *fields], end_stream=method != "POST")
        self.answers[number] = Answer()
        return number

    def upload(self, number, body):
        for start in range(0, len(body), 16384):
            self.until(lambda: self.state.local_flow_control_window(number) >= 16384)
            self.state.send_data(number, body[start:start + 16384])

    def until(self, condition):
        self.socket.sendall(self.state.data_to_send())
        while not condition():
            assert not self.is_closed, "the server has closed the connection"
            received = self.socket.recv(1 << 16)
            self.is_closed = not received
            for event in self.state.receive_data(received):
                self.note(event)
            if pending := self.state.data_to_send():
                self.socket.sendall(pending)

    def note(self, event):
        answer = self.answers.get(getattr(event, "stream_id", 0))
        if isinstance(event, (h2.events.ResponseReceived, h2.events.InformationalResponseReceived)):
            answer.statuses.append(int(dict(event.headers)[b":status"]))
        elif isinstance(event, h2.events.DataReceived):
            answer.body += event.data
            if event.stream_id not in self.stalled:
                self.state.acknowledge_received_data(event.flow_controlled_length, event.stream_id)
        elif isinstance(event, h2.events.StreamEnded):
            answer.has_ended = True
        elif isinstance(event, h2.events.StreamReset):
            answer.reset = event.error_code

    def answer(self, number):
        found = self.answers[number]
        self.until(lambda: found.has_ended or found.reset is not None)
        assert found.has_ended, found.reset
        return found.statuses, bytes(found.body)


class Stage:
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.root = Path(folder.name)
        (self.root / "data").write_bytes(DATA)
        self.server = self.serve("http", "--threads", 2, "--root", self.root, *self.tls_flags())
        self.url = f"{self.scheme}://127.0.0.1:{self.server.port}"

    def client(self):
        connection = self.wrap(self.server.connect().socket)
        self.addCleanup(connection.close)
        return Client(connection)

    def tool(self, *command, **options):
        return subprocess.run(list(map(str, command)), capture_output=True, check=True, timeout=PATIENCE,
                              **options).stdout

    def curl(self, *arguments, **options):
        return self.tool("curl", "--disable", "--silent", "--show-error", "--noproxy", "*",
                         *self.curl_flags(), *arguments, **options)


class Plain(Stage):
    scheme = "http"

    def tls_flags(self):
        return ()

    def curl_flags(self):
        return ("--http2-prior-knowledge",)

    def wrap(self, connection):
        return connection


class Secure(Stage):
    scheme = "https"

    def tls_flags(self):
        self.certificate, key = make_certificate(self)
        return "--cert", self.certificate, "--key", key

    def curl_flags(self):
        return "--cacert", self.certificate

    def wrap(self, connection):
        context = ssl.create_default_context(cafile=self.certificate)
        context.options &= ~ssl.OP_IGNORE_UNEXPECTED_EOF
        context.set_alpn_protocols(["http/1.1", "h2"])
        return context.wrap_socket(connection, server_hostname="127.0.0.1", suppress_ragged_eofs=False)


class Http2:
    def test_curl_downloads_and_uploads_over_either_version_on_one_port(self):
        version = ("--write-out", " %{http_version}")
        self.assertEqual(self.curl(*version, f"{self.url}/plaintext"), HELLO + b" 2")
        self.assertEqual(self.curl("--http1.1", *version, f"{self.url}/plaintext"), HELLO + b" 1.1")
        self.assertIn(b"content-length: %d\r\n" % len(DATA), self.curl("--head", f"{self.url}/files/data"))
        self.assertEqual(self.curl("--range", "3-5", f"{self.url}/files/data"), DATA[3:6])
        self.assertTrue(self.curl(f"{self.url}/files/data") == DATA)
        self.assertTrue(self.curl("--data-binary", "@-", f"{self.url}/echo", input=DATA) == DATA)
        self.assertEqual(self.curl("--data-binary", "@-", f"{self.url}/none", input=DATA), b"Not Found\n")

    def test_nghttp_meets_no_error_with_small_windows_padding_and_trailers(self):
        small = ("--window-bits", 12, "--connection-window-bits", 13)
        self.assertTrue(self.tool("nghttp", *small, f"{self.url}/files/data") == DATA)
        self.assertEqual(self.tool("nghttp", "--continuation", f"{self.url}/plaintext"), HELLO)
        self.assertTrue(self.tool("nghttp", "--padding", 200, "--trailer", "t: v",
                                  "--data", self.root / "data", f"{self.url}/echo") == DATA)

    def test_h2load_gets_every_answer(self):
        (self.root / "small").write_bytes(DATA[:30_000])
        for count, flags in ((1000, (f"{self.url}/plaintext", f"{self.url}/delay/1")),
                             (200, ("--data", self.root / "small", f"{self.url}/echo"))):
            report = self.tool("h2load", "--requests", count, "--clients", 2, "--max-concurrent-streams", 128,
                               *flags, text=True)
            self.assertRegex(report, r"Application protocol: h2c?\n")
            self.assertIn(f"{count} succeeded, 0 failed", report)
            self.assertIn(f"status codes: {count} 2xx", report)

    def test_h2_gets_every_kind_of_answer_beside_a_stalled_and_a_cancelled_stream(self):
        client = self.client()
        stalled, cancelled = client.ask("GET", "/stream/999999999999"), client.ask("GET", "/delay/9999999")
        client.stalled.add(stalled)
        client.state.reset_stream(cancelled, 8)
        cases = [("GET", "/plaintext", 200, HELLO), ("HEAD", "/plaintext", 200, b""),
                 ("GET", "/stream/200000", 200, b"x" * 200_000), ("GET", "/stream/0", 200, b""),
                 ("HEAD", "/stream/9", 200, b""), ("GET", "/delay/1", 200, b"1"),
                 ("OPTIONS", "/echo", 204, b""), ("HEAD", "/" + "p" * 9000, 414, b"")]
        numbers = [client.ask(method, path) for method, path, *_ in cases]
        for number, (_, path, status, body) in zip(numbers, cases):
            self.assertEqual(client.answer(number), ([status], body), path[:20])

        echo = client.ask("POST", "/echo", ("expect", "100-continue"))
        client.until(lambda: client.answers[echo].statuses)
        client.upload(echo, DATA[:500_000])
        client.state.send_headers(echo, [("t", "v")], end_stream=True)
        self.assertTrue(client.answer(echo) == ([100, 200], DATA[:500_000]))
        self.assertEqual(len(client.answers[stalled].body), 65535)

    def test_a_signal_under_load_loses_no_accepted_request(self):
        client = self.client()
        held, download = client.ask("POST", "/echo"), client.ask("GET", "/files/data")
        batch = []
        while len(client.goaways) < 2:
            batch, earlier = [client.ask("GET", "/delay/5") for _ in range(30)], batch
            client.until(lambda: client.goaways[1:] or all(client.answers[n].has_ended for n in earlier))
            if len(client.answers) == 92:
                self.server.process.send_signal(signal.SIGTERM)
        client.state.send_data(held, b"last", end_stream=True)
        client.until(lambda: client.is_closed)
        client.socket.close()
        self.assertEqual(self.server.process.wait(PATIENCE), 0)

        last = client.goaways[1][0]
        self.assertEqual(client.goaways, [(2**31 - 1, 0), (last, 0)])
        self.assertGreater(last, 120)
        for number, answer in client.answers.items():
            expected = {held: b"last", download: DATA}.get(number, b"5") if number <= last else b""
            self.assertTrue((answer.has_ended, answer.body) == (number <= last, expected), number)


class PlainHttp2(Http2, Plain):
    pass


class SecureHttp2(Http2, Secure):
    pass


class InChromium(Secure, ExampleTest):
    def test_a_page_fetches_over_http_2_and_opens_its_websocket_over_http_1(self):
        (self.root / "index.html").write_text("""<script type="module">
            const text = async (...request) => (await fetch(...request)).text();
            const delays = await Promise.all([...Array(150).keys()].map(n => text(`/delay/${n % 10}`)));
            const body = "0123456789".repeat(100000);
            const echoed = await text("/echo", {method: "POST", body}) == body;
            const link = new WebSocket(`wss://${location.host}/ws`);
            link.onopen = () => link.send("hi");
            link.onmessage = ({data}) => window.report = JSON.stringify([delays.join(""), echoed, data,
                [...new Set(performance.getEntries().map(each => each.nextHopProtocol).filter(Boolean))]]);
            </script>""")

        async def visit(devtools):
            async with browse(devtools) as browser:
                return await browser.first_truthy(await browser.open(f"{self.url}/files/"), "window.report")

        devtools = start_chromium(self, "--ignore-certificate-errors")
        report = asyncio.run(asyncio.wait_for(visit(devtools), PATIENCE))
        self.assertEqual(json.loads(report), ["0123456789" * 15, True, "hi", ["h2"]])


load_tests = on_both_transports(PlainHttp2, SecureHttp2)
