"""The broker against mosquitto_pub, mosquitto_sub and Paho, and against clients that misbehave."""

import queue
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from harness import PATIENCE, ExampleTest, make_certificate, on_both_transports, run

sys.path.append("/usr/lib/python3/dist-packages")  # Debian's Paho suits any Python.
import paho.mqtt.client as paho  # noqa: E402
from paho.mqtt.packettypes import PacketTypes  # noqa: E402
from paho.mqtt.properties import Properties  # noqa: E402


def field(text):
    return len(text).to_bytes(2, "big") + text


def packet(first_byte, body=b""):
    header, size = bytearray([first_byte]), len(body)
    while size >= 0x80:
        header.append(size & 0x7f | 0x80)
        size >>= 7
    return bytes(header) + bytes([size]) + body


def connect(client_id=b""):
    return packet(0x10, field(b"MQTT") + b"\x04\x02\x00\x00" + field(client_id))


def publish(topic, payload, number=0):
    """With a number, it is at QoS 1."""
    identifier = number.to_bytes(2, "big") if number else b""
    return packet(0x32 if number else 0x30, field(topic) + identifier + payload)


def subscribe(topic, qos=0):
    return packet(0x82, b"\x00\x01" + field(topic) + bytes([qos]))


CONNACK, PINGREQ, PINGRESP = b"\x20\x02\x00\x00", b"\xc0\x00", b"\xd0\x00"
TLS_ALERT = b"\x15"


class Paho:
    """A connected client that is driven by the test's thread."""

    def __init__(self, server, version, transport="tcp", certificate=None, will=None):
        self.client = paho.Client(protocol=version, transport=transport)
        self.events = queue.SimpleQueue()
        for name in ("connect", "subscribe", "publish", "message"):
            setattr(self.client, f"on_{name}", lambda _, __, *rest, name=name: self.events.put((name, rest)))
        if certificate:
            self.client.tls_set(str(certificate))
        if will:
            self.client.will_set(*will)
        self.client.connect(server.host, server.port)
        self.next("connect")

    def next(self, expected):
        deadline = time.monotonic() + PATIENCE
        while self.events.empty():
            assert time.monotonic() < deadline, "patience ran out"
            assert self.client.loop(PATIENCE) == paho.MQTT_ERR_SUCCESS, "the connection has ended"
        name, arguments = self.events.get()
        assert name == expected, name
        return arguments[0]

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.client.socket().close()


class RealClients(ExampleTest):
    certificate = None

    def setUp(self):
        self.server = self.serve("broker", "--threads", 3)

    def tool(self, name, *flags):
        flags += ("--cafile", self.certificate) if self.certificate else ()
        return [f"mosquitto_{name}", "-h", self.server.host, "-p", str(self.server.port), *map(str, flags)]

    def test_mosquittos_tools_talk_in_both_versions(self):
        lines = "".join(f"{number}\n" for number in range(100))
        for flags in (("-V", "5"), ("-V", "311")):
            with self.subTest(flags):
                subprocess.run(self.tool("pub", *flags, "-t", "a/ready", "-m", "ready", "-r", "-q", 1),
                               check=True, timeout=PATIENCE)
                command = self.tool("sub", *flags, "-t", "a/+", "-q", 2, "-C", 101, "-W", PATIENCE)
                with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as reader:
                    self.assertEqual(reader.stdout.readline(), "ready\n")
                    subprocess.run(self.tool("pub", *flags, "-t", "a/b", "-q", 1, "-l"), input=lines,
                                   text=True, check=True, timeout=PATIENCE)
                    self.assertEqual(reader.stdout.read(), lines)
                self.assertEqual(reader.returncode, 0)

    def test_paho_talks_in_both_versions_with_and_without_websocket(self):
        payload = bytes(range(256)) * 300
        properties = Properties(PacketTypes.PUBLISH)
        properties.UserProperty = [("a", "1"), ("a", "2")]
        for version in (paho.MQTTv311, paho.MQTTv5):
            for transport in ("tcp", "websockets"):
                topic, way = f"{version}/{transport}", (transport, self.certificate)
                with self.subTest(topic), Paho(self.server, version, *way) as reader:
                    reader.client.subscribe(f"{topic}/#", 1)
                    reader.next("subscribe")
                    with Paho(self.server, paho.MQTTv5, *way, will=(f"{topic}/will", "gone")) as writer:
                        writer.client.publish(topic, payload, 1, properties=properties)
                        writer.next("publish")
                    message = reader.next("message")
                    self.assertEqual((message.topic, message.qos, message.payload), (topic, 1, payload))
                    if version == paho.MQTTv5:
                        self.assertEqual(message.properties.UserProperty, properties.UserProperty)
                    self.assertEqual(reader.next("message").payload, b"gone")

    def test_mosquitto_pub_is_told_what_is_refused(self):
        for flags, words in ((("-V", "5", "-q", 2), "QoS not supported"), (("-V", "31"), "protocol version")):
            said = subprocess.run(self.tool("pub", "-t", "a", "-m", "x", *flags), capture_output=True,
                                  text=True, timeout=PATIENCE).stderr
            self.assertIn(words, said)


class RealClientsOverTls(RealClients):
    def setUp(self):
        self.certificate, key = make_certificate(self)
        self.server = self.serve("broker", "--threads", 3, "--cert", self.certificate, "--key", key)

    def test_plain_text_is_refused(self):
        for opening in connect(), b"GET /mqtt HTTP/1.1\r\nHost: test\r\n\r\n":
            with self.server.connect() as peer, self.assertRaises(ConnectionResetError):
                peer.send(opening)
                self.assertEqual(peer.receive(1), TLS_ALERT)
                peer.receive_all()


class Help(ExampleTest):
    def test_says_what_it_has_and_what_it_refuses(self):
        said = run("broker", "--help").stdout.decode()
        self.assertRegex(said, r"(?s)It has: .*QoS 0 and 1.*It refuses: QoS 2")


class Broker:
    def setUp(self):
        self.server = self.serve("broker", "--threads", 3)

    def client(self, client_id=b"", topic=None, qos=0):
        peer = self.server.connect()
        self.addCleanup(peer.socket.close)
        peer.send(connect(client_id) + (subscribe(topic, qos) if topic else b""))
        expected = CONNACK + (packet(0x90, bytes([0, 1, qos])) if topic else b"")
        self.assertEqual(peer.receive(len(expected)), expected)
        return peer

    def test_answers_all_that_came_before_a_half_close(self):
        for name in (b"a", b"b", b"c", b"d"):
            received = self.server.exchange(connect(name) + subscribe(b"t"))
            self.assertEqual(received, CONNACK + packet(0x90, b"\x00\x01\x00"))

    def test_keeps_each_publishers_order_for_subscribers_on_every_loop(self):
        readers = [self.client(b"reader%d" % number, b"+") for number in range(6)]
        streams = {topic: b"".join(publish(topic, b"%04d" % number) for number in range(500))
                   for topic in (b"a", b"b", b"c")}
        with ThreadPoolExecutor(3) as writers:
            list(writers.map(lambda stream: self.server.exchange(connect() + stream), streams.values()))
        for reader in readers:
            received = reader.receive(9 * 1500)
            each = [received[at:at + 9] for at in range(0, len(received), 9)]
            for topic, stream in streams.items():
                self.assertEqual(b"".join(one for one in each if one[4:5] == topic), stream)

    def test_a_subscriber_that_never_reads_holds_nobody_up_and_is_bounded(self):
        misses, overflows, quick = (self.client(topic=b"t", qos=qos) for qos in (0, 1, 0))
        writer, payload, count = self.client(), bytes(1_000_000), 56
        for number in range(1, count + 1):
            writer.send(publish(b"t", payload, number))
            self.assertEqual(writer.receive(4), packet(0x40, number.to_bytes(2, "big")))
            self.assertTrue(quick.receive(len(publish(b"t", payload))) == publish(b"t", payload))
        self.assertLess(len(overflows.receive_all()), 36_000_000)
        received = misses.finish(PINGREQ)
        self.assertLess(len(received), 36_000_000)
        self.assertTrue(PINGRESP in received)  # The last message may still be on its way to that loop.

    def test_resets_a_client_of_another_protocol(self):
        with self.server.connect() as peer, self.assertRaises(ConnectionResetError):
            peer.send(b"\x16\x03\x01")
            peer.receive_all()

    def test_ends_its_connections_cleanly_on_a_signal(self):
        peer = self.client(b"name", b"#")
        self.server.process.terminate()
        self.assertEqual(peer.receive_all(), b"")
        peer.socket.shutdown(socket.SHUT_WR)
        self.assertEqual(self.server.process.wait(PATIENCE), 0)


load_tests = on_both_transports(Broker)
