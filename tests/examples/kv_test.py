"""kv with raw sockets, Redis's own programs and Python's redis, and beside redis-server."""

import socket
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from every_server import EveryServer
from harness import EXAMPLES, PATIENCE, ExampleTest, Peer, on_both_transports, run

sys.path.append("/usr/lib/python3/dist-packages")  # Debian's redis suits any Python.
import redis  # noqa: E402

IS_SANITIZED = any(mark in (EXAMPLES / "kv").read_bytes() for mark in (b"__asan_init", b"__tsan_init"))


def command(*words):
    words = [word if isinstance(word, bytes) else str(word).encode() for word in words]
    return b"*%d\r\n" % len(words) + b"".join(b"$%d\r\n%s\r\n" % (len(word), word) for word in words)


def wait_until(holds):
    deadline = time.monotonic() + PATIENCE
    while not holds():
        assert time.monotonic() < deadline, "patience ran out"
        time.sleep(0.005)


def skip_hello(peer):
    """Switches to RESP3, and reads past the answer, which names the server."""
    peer.send(b"HELLO 3\r\n")
    answer = b""
    while not answer.endswith(b"modules\r\n*0\r\n"):
        byte = peer.receive(1)
        assert byte, f"the server has closed after {answer!r}"
        answer += byte


class Kv(EveryServer):
    name = "kv"
    request = command("ECHO", "a\r\nb")
    reply = b"$4\r\na\r\nb\r\n"

    def test_answers_a_pipeline_that_is_written_whole_before_any_reply_is_read(self):
        count = 20_000 if IS_SANITIZED else 1_000_000
        # The replies are 25 MB, which is more than sockets hold and than the server queues before it paces.
        padding = b"x" * (25_000_000 // count - 7)
        with self.serve("kv").connect() as peer:
            peer.send(command("ECHO", padding) * count)
            reply = b"$%d\r\n%s\r\n" % (len(padding), padding)
            self.assertTrue(peer.receive(len(reply) * count) == reply * count)

    def test_drops_a_subscriber_that_stops_reading_and_holds_nobody_up(self):
        server = self.serve("kv", "--threads", 2)
        payload = b"x" * 1_000_000
        with server.connect() as stalled, server.connect() as listener, server.connect() as speaker:
            for each in stalled, listener:
                self.expect(each, b"SUBSCRIBE a\r\n", b"*3\r\n$9\r\nsubscribe\r\n$1\r\na\r\n:1\r\n")
            message = command("message", "a", payload)
            for _ in range(200):
                speaker.send(command("PUBLISH", "a", payload))
                self.assertTrue(listener.receive(len(message)) == message)
                if speaker.receive(4) == b":1\r\n":
                    break
            self.expect(speaker, b"PUBLISH a b\r\n", b":1\r\n")
            self.assertRaises(ConnectionResetError, stalled.receive_all)

    def expect(self, peer, request, reply):
        peer.send(request)
        self.assertEqual(peer.receive(len(reply)), reply)


class WithClients(ExampleTest):
    def setUp(self):
        self.server = self.serve("kv", "--threads", 3)

    def client(self):
        client = redis.Redis(port=self.server.port, host="127.0.0.1", socket_timeout=PATIENCE)
        self.addCleanup(client.connection_pool.disconnect)
        return client

    def output_of(self, program, *arguments, stdin=b""):
        line = [program, "-h", "127.0.0.1", "-p", str(self.server.port), *arguments]
        ended = subprocess.run(line, input=stdin, capture_output=True, timeout=PATIENCE, check=True)
        return ended.stdout.decode()

    def test_help_names_every_command(self):
        text = run("kv", "--help").stdout.decode()
        listed = text.partition("Its commands: ")[2].partition(".")[0].split(", ")
        self.assertLessEqual(set("HELLO PING ECHO GET SET DEL INCR MGET PUBLISH SUBSCRIBE".split()),
                             set(listed))
        for name in listed:
            self.assertNotIn(b"unknown command", self.server.exchange(command(name)))

    def test_redis_cli_in_both_protocols(self):
        script = b'SET k "a b"\nMGET k none\nINCR k\nLPUSH k 1\n'
        for flags in (), ("-3",):
            self.assertEqual(self.output_of("redis-cli", "--no-raw", *flags, stdin=script).splitlines(), [
                "OK", '1) "a b"', "2) (nil)", "(error) ERR value is not an integer or out of range",
                "(error) ERR unknown command 'LPUSH', with args beginning with: 'k' '1' "])
        self.assertIn('3# "proto" => (integer) 3', self.output_of("redis-cli", "--no-raw", "-3", "HELLO"))

    def test_redis_cli_pipes(self):
        output = self.output_of("redis-cli", "--pipe", stdin=(command("INCR", "n") + b"INCR n\n") * 1000)
        self.assertIn("errors: 0, replies: 2000", output)
        self.assertEqual(self.client().get("n"), b"2000")

    def test_redis_benchmark_loses_no_increment_on_several_loops(self):
        output = self.output_of("redis-benchmark", *"--csv -t ping,set,get,incr -n 1600 -c 10 -P 16".split())
        self.assertEqual([line.split(",")[0].strip('"') for line in output.splitlines()[1:]],
                         ["PING_INLINE", "PING_MBULK", "SET", "GET", "INCR"])
        self.assertEqual(self.client().get("counter:__rand_int__"), b"1600")

    def test_pythons_redis(self):
        client, blob = self.client(), bytes(range(256)) * 4000
        self.assertTrue(client.ping() and client.set("blob", blob, ex=1000))
        self.assertIsNone(client.set("blob", "other", nx=True))
        self.assertTrue(client.mget("blob", "none") == [blob, None])
        self.assertEqual((client.incr("n", 5), client.delete("blob", "n", "none")), (5, 2))
        self.assertRaisesRegex(redis.ResponseError, "unknown command 'HSET'", client.hset, "h", "a", "b")
        pipeline = client.pipeline(transaction=False)
        for _ in range(2000):
            pipeline.incr("n")
        self.assertEqual(pipeline.execute(), list(range(1, 2001)))

    def test_pythons_redis_subscribes(self):
        client = self.client()
        with client.pubsub() as listener:
            listener.subscribe("a")
            self.assertEqual(listener.get_message(timeout=PATIENCE)["type"], "subscribe")
            self.assertEqual(client.publish("a", "hi"), 1)
            self.assertEqual(listener.get_message(timeout=PATIENCE)["data"], b"hi")
        wait_until(lambda: client.publish("a", "anybody?") == 0)

    def test_keys_expire_and_are_freed_though_nobody_asks_for_them(self):
        client = self.client()
        pipeline = client.pipeline(transaction=False)
        pipeline.set("kept", 1, px=30).set("kept", 2).set("longer", 1, px=30).set("longer", 2, ex=1000)
        pipeline.set("counted", 1, px=500).set("counted", 5, keepttl=True, xx=True)
        for key in range(500):
            pipeline.set(key, "value", px=30)
        started = time.monotonic()
        pipeline.execute()
        wait_until(lambda: client.dbsize() <= 2)
        self.assertGreaterEqual(time.monotonic() - started, 0.5)
        self.assertEqual(client.mget("kept", "longer", "counted", 0), [b"2", b"2", None, None])

    def test_mget_sees_one_moment_while_another_loop_writes(self):
        writes = b"".join(command("SET", key, turn) for turn in range(1, 501) for key in "abcd")
        self.server.exchange(b"".join(command("SET", key, 0) for key in "abcd"))
        client = self.client()
        with ThreadPoolExecutor(1) as pool:
            written = pool.submit(self.server.exchange, writes)
            while not written.done():
                seen = [int(each) for each in client.mget(*"abcd")]
                self.assertEqual(seen, sorted(seen, reverse=True))
                self.assertLessEqual(seen[0] - seen[-1], 1)
        self.assertEqual(written.result(), b"+OK\r\n" * 2000)

    def test_messages_keep_their_order_across_topics_and_loops(self):
        published = [("ab"[number % 2], number) for number in range(1000)]
        with self.server.connect() as first, self.server.connect() as second:
            for each in first, second:
                each.send(b"SUBSCRIBE a b\r\n")
                self.assertTrue(each.receive(60).endswith(b":2\r\n"))
            self.server.exchange(b"".join(command("PUBLISH", *each) for each in published))
            expected = b"".join(command("message", *each) for each in published)
            self.assertEqual((first.finish(), second.finish()), (expected, expected))

    def test_no_message_comes_outside_a_subscription(self):
        begins = b"*3\r\n$9\r\nsubscribe\r\n$1\r\na\r\n:1\r\n"
        ends = b"*3\r\n$11\r\nunsubscribe\r\n$1\r\na\r\n:0\r\n"
        with ThreadPoolExecutor(1) as pool:
            published = pool.submit(self.server.exchange, b"PUBLISH a m\r\n" * 4000)
            heard = self.server.exchange(b"SUBSCRIBE a\r\nUNSUBSCRIBE\r\n" * 1000)
        message = command("message", "a", "m")
        self.assertEqual(heard.count(message), published.result().count(b":1"))
        self.assertEqual(heard.replace(message, b""), (begins + ends) * 1000)
        self.assertTrue(heard.startswith(begins))
        self.assertNotIn(ends + message, heard)

    def test_a_reply_that_would_be_huge_is_refused(self):
        client = self.client()
        client.set("k", b"x" * 4_000_000)
        self.assertRaisesRegex(redis.ResponseError, "over 64 MiB", client.mget, ["k"] * 1000)


SCRIPT = rb"""
PING
ping "a b"
PING a b
ECHO 'it\'s'
echo "\x00\xff\r\n"
GET
GET k
SET k v
set k w nx
SET k w NX GET
SET k w xx get
SET new w XX
SET new w XX GET
SET k v NX XX
SET k v NX NX
SET k v EX
SET k v EX 0
SET k v PX -1
SET k v EX ten
SET k v EX ''
SET k v EX 9223372036854775807
SET k v PX 9223372036854775807
SET k v EX 1000 PX 1000
SET k v EX 1000 KEEPTTL
SET k v KEEPTTL EX 1000
SET k v EX x ex 1000
SET k v EXAT 99999999999999
SET k v KEEPTTL GET
SET k v SOON
SET old v PXAT 1
MGET k old none k
INCR k
INCR n
INCRBY n -5
INCRBY n 1.5
INCRBY n -9223372036854775808
SET n 9223372036854775806
INCR n
INCR n
SET n 007
INCR n
SET '' ''
GET ''
DBSIZE
DEL k k n none ''
DBSIZE
HELLO 4
HELLO three
HELLO 3 COLOUR
HELLO 3 AUTH nobody secret
NONSENSE "a\r\nb" c
PUBLISH a b
UNSUBSCRIBE
SUBSCRIBE
SUBSCRIBE a b a
PING
PING hello
get k
GET
PUBLISH a "to myself"
UNSUBSCRIBE a c
UNSUBSCRIBE
GET k
QUIT
PING
"""


class BesideRedisServer(ExampleTest):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.path = str(Path(folder.name, "socket"))
        real = subprocess.Popen(["redis-server", "--port", "0", "--unixsocket", self.path, "--save", ""],
                                cwd=folder.name, stdout=subprocess.DEVNULL)
        self.addCleanup(real.wait)
        self.addCleanup(real.kill)
        self.server = self.serve("kv")

    def connect_to_redis(self):
        connection = socket.socket(socket.AF_UNIX)
        wait_until(lambda: connection.connect_ex(self.path) == 0)
        return UnixPeer(connection)

    def assert_same_answer(self, request, in_resp3=False):
        answers = []
        for peer in self.server.connect(), self.connect_to_redis():
            with peer:
                if in_resp3:
                    skip_hello(peer)
                peer.send(request)
                answers.append(peer.receive_all().split(b"\r\n"))
        self.assertEqual(*answers)

    def test_gives_the_same_bytes_in_resp2(self):
        self.assert_same_answer(SCRIPT)

    def test_gives_the_same_bytes_in_resp3(self):
        self.assert_same_answer(SCRIPT, in_resp3=True)

    def test_ends_a_malformed_stream_with_the_same_bytes(self):
        for bad in b"*x\r\n", b"*1\r\n:1\r\n", b"*1\r\n$-1\r\n", b'GET "k\r\n', b"GET 'k'x\r\n":
            self.assert_same_answer(b"*0\r\n*-1\r\n\r\nPING\r\n" + bad + b"PING\r\n")


class UnixPeer(Peer):
    def __init__(self, connection):
        self.socket = connection
        self.socket.settimeout(PATIENCE)


load_tests = on_both_transports(Kv)
