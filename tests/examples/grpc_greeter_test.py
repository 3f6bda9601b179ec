"""grpc_greeter, against a real gRPC client."""

import itertools
import queue
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from harness import PATIENCE, on_both_transports

sys.path.append("/usr/lib/python3/dist-packages")
try:
    import grpc
except ImportError:
    raise unittest.SkipTest("python3-grpcio is not installed for this version of Python") from None

SERVICE = "/helloworld.Greeter/"
LARGE = bytes(range(32, 127)) * 11_000  # Four times a stream's first window.

_folder = tempfile.TemporaryDirectory()
unittest.addModuleCleanup(_folder.cleanup)
CERTIFICATE, KEY = Path(_folder.name, "certificate.pem"), Path(_folder.name, "key.pem")


def setUpModule():
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
                    "-noenc", "-keyout", KEY, "-out", CERTIFICATE, "-subj", "/CN=greeter",
                    "-addext", "subjectAltName=IP:127.0.0.1"],
                   check=True, capture_output=True, timeout=PATIENCE)


def message(text):
    """With that text as its field 1."""
    length, size = bytearray(), len(text)
    while size >= 0x80:
        length.append(size & 0x7F | 0x80)
        size >>= 7
    return b"\x0a" + bytes(length) + bytes([size]) + text


class Calls:
    flags = ()
    # With a pool of its own, a channel never takes over another test's connection.
    options = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]

    def open(self, where):
        return grpc.insecure_channel(where, self.options)

    def setUp(self):
        self.server = self.serve("grpc_greeter", "--threads", 1, *self.flags)
        self.channel = self.open(f"127.0.0.1:{self.server.port}")
        self.addCleanup(self.channel.close)
        self.say_hello = self.channel.unary_unary(SERVICE + "SayHello")
        self.stream_reply = self.channel.unary_stream(SERVICE + "SayHelloStreamReply")
        self.stream_request = self.channel.stream_unary(SERVICE + "SayHelloStreamRequest")
        self.both_ways = self.channel.stream_stream(SERVICE + "SayHelloBidiStream")

    def converse(self, timeout=PATIENCE):
        """Returns a queue for requests, which None ends, and the call."""
        requests = queue.SimpleQueue()
        self.addCleanup(requests.put, None)
        return requests, self.both_ways(iter(requests.get, None), timeout)

    def assert_greets(self, name=b"Ada"):
        self.assertTrue(self.say_hello(message(name), PATIENCE) == message(b"Hello " + name))

    def assert_ends_with(self, status, call, *arguments, **options):
        with self.assertRaises(grpc.RpcError) as raised:
            call(*arguments, **options)
        self.assertEqual(raised.exception.code().name, status)

    def test_greets_a_name_of_any_length(self):
        for name in (b"", b"Ada", b"x" * 121, b"x" * 122, LARGE):
            self.assert_greets(name)

    def test_streams_replies(self):
        self.assertEqual(list(self.stream_reply(message(b"Ada" * 200), PATIENCE)),
                         [message(b"Hello " + b"Ada" * 200)] * 1000)

    def test_takes_a_stream_of_requests(self):
        for names in ([], [b"Ada"] * 100 + [LARGE] * 2):
            self.assertEqual(self.stream_request(map(message, names), PATIENCE),
                             message(b"Hello to all %d" % len(names)))

    def test_answers_each_request_of_a_stream_as_it_comes(self):
        requests, call = self.converse()
        for name in (b"Ada", LARGE, b"Grace"):
            requests.put(message(name))
            self.assertTrue(next(call) == message(b"Hello " + name))
        requests.put(None)
        self.assertEqual((list(call), call.code().name), ([], "OK"))

    def test_replies_wait_for_their_reader_until_a_cancel_and_hold_up_no_other_call(self):
        call = self.stream_reply(message(LARGE), PATIENCE)  # All at once, they would abort their stream.
        for _ in range(3):
            self.assertTrue(next(call) == message(b"Hello " + LARGE))
            self.assert_greets()
        self.assertTrue(call.cancel())
        self.assert_greets()

    def test_a_deadline_ends_only_its_own_call(self):
        requests, patient = self.converse()
        requests.put(message(b"Ada"))
        next(patient)
        self.assert_ends_with("DEADLINE_EXCEEDED", next, self.converse(timeout=0.05)[1])
        requests.put(message(b"Grace"))
        self.assertEqual(next(patient), message(b"Hello Grace"))


class SecureCalls(Calls):
    flags = ("--cert", CERTIFICATE, "--key", KEY)

    def open(self, where):
        trust = grpc.ssl_channel_credentials(CERTIFICATE.read_bytes())
        return grpc.secure_channel(where, trust, self.options)


class PlainCalls(Calls):
    def test_other_methods_are_unimplemented_also_while_the_client_sends(self):
        self.assert_ends_with("UNIMPLEMENTED", self.channel.unary_unary(SERVICE + "SayBye"), b"", PATIENCE)
        self.assert_ends_with("UNIMPLEMENTED", self.channel.stream_unary("/other.Service/SayHello"),
                              itertools.repeat(message(b"Ada")), PATIENCE)

    def test_skips_fields_that_it_does_not_know(self):
        others = b"\x10\xff\x01" + b"\x19" + bytes(8) + b"\x22\x02ab" + b"\x2d" + bytes(4)
        self.assertEqual(self.say_hello(others + message(b"Ada") + others, PATIENCE), message(b"Hello Ada"))

    def test_a_bad_request_gets_a_status_that_says_why(self):
        for broken in (b"\x0a\x05Ada", b"\x0f", b"\x10" + b"\xff" * 11):
            self.assert_ends_with("INTERNAL", self.say_hello, broken, PATIENCE)
        self.assert_ends_with("RESOURCE_EXHAUSTED", self.say_hello, bytes(17 << 20), PATIENCE)
        self.assert_ends_with("UNIMPLEMENTED", self.say_hello, message(b"a" * 1000), PATIENCE,
                              compression=grpc.Compression.Gzip)
        for count in (0, 2):
            self.assert_ends_with("UNIMPLEMENTED", self.channel.stream_unary(SERVICE + "SayHello"),
                                  iter([message(b"Ada")] * count), PATIENCE)
        self.assert_greets()

    def test_a_message_that_is_cut_short_does_not_pass_for_the_end_of_a_stream(self):
        whole = b"\0" + struct.pack(">I", 5) + message(b"Ada")
        for body, status in ((whole * 2, b"0"), (whole + whole[:-1], b"13")):
            shown = subprocess.run(["nghttp", "-nv", "-d", "-", "-H", "content-type: application/grpc",
                                    f"http://127.0.0.1:{self.server.port}{SERVICE}SayHelloStreamRequest"],
                                   input=body, capture_output=True, timeout=PATIENCE).stdout
            self.assertIn(b" grpc-status: " + status + b"\n", shown)

    def test_tells_other_clients_what_it_speaks(self):
        answer = self.server.exchange(b"GET / HTTP/1.1\r\nHost: a\r\n\r\n")
        self.assertRegex(answer, rb"(?s)\AHTTP/1.1 415 .*gRPC")

    def test_a_signal_lets_a_call_finish(self):
        requests, call = self.converse()
        requests.put(message(b"Ada"))
        next(call)
        with socket.create_connection(("127.0.0.1", self.server.port), PATIENCE) as idle:
            self.assert_greets()  # The one loop takes a turn, so it has accepted that.
            self.server.process.send_signal(signal.SIGTERM)
            self.assertEqual(idle.recv(1), b"")
        requests.put(message(b"Grace"))
        requests.put(None)
        self.assertEqual(list(call), [message(b"Hello Grace")])
        self.assertEqual(self.server.process.wait(PATIENCE), 0)


load_tests = on_both_transports(PlainCalls, SecureCalls)
