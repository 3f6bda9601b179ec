import errno
import random
import shutil
import socket
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from harness import EXAMPLES, PATIENCE, on_both_transports, run


def client_of(host, port):
    client = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_DGRAM)
    client.settimeout(PATIENCE)
    client.connect((host, port))
    return client


class UdpEcho:
    def test_sends_back_every_size_from_the_empty_to_the_largest(self):
        server = self.serve("udp_echo")
        self.assertEqual(server.announcement, f"listening on 127.0.0.1:{server.port} ({self.transport})\n")
        with client_of(server.host, server.port) as client:
            for size in (0, 1, 1472, 1473, 9000, 65507):
                data = random.Random(size).randbytes(size)
                client.send(data)
                self.assertTrue(client.recv(1 << 17) == data, f"{size} bytes came back changed")

    def test_keeps_the_order_of_each_of_many_clients_on_several_threads(self):
        server = self.serve("udp_echo", "--threads", 3)
        clients = [client_of(server.host, server.port) for _ in range(8)]
        for index, client in enumerate(clients):
            self.addCleanup(client.close)
            for number in range(20):
                client.send(b"%d %02d" % (index, number))
        for index, client in enumerate(clients):
            for number in range(20):
                self.assertEqual(client.recv(100), b"%d %02d" % (index, number))

    def test_listens_on_ipv6(self):
        try:
            socket.create_server(("::1", 0), family=socket.AF_INET6).close()
        except OSError:
            self.skipTest("this machine has no IPv6 loopback")
        server = self.serve("udp_echo", "--host", "::1")
        with client_of(server.host, server.port) as client:
            client.send(b"six")
            self.assertEqual(client.recv(100), b"six")

    def test_answers_socat(self):
        server = self.serve("udp_echo")
        with subprocess.Popen(["socat", "-T", str(PATIENCE), "-", f"UDP:127.0.0.1:{server.port}"],
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as socat:
            socat.stdin.write(b"hello\n")
            self.assertEqual(socat.stdout.readline(), b"hello\n")
            socat.terminate()

    def test_a_port_in_use_gives_one_line(self):
        server = self.serve("udp_echo", "--threads", 2)
        result = run("udp_echo", "--port", server.port, "--threads", 2, "--transport", self.transport)
        self.assert_fails_in_one_line(result, f"127.0.0.1:{server.port}", "in use")


class UnixSockets:
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.path = Path(folder.name, "socket")

    def start(self, name):
        process = self.spawn(name, "--host", f"unix:{self.path}", "--transport", self.transport)
        announcement = process.stdout.readline().decode()
        self.assertEqual(announcement, f"listening on unix:{self.path} ({self.transport})\n")
        return process

    def activate(self, name, *flags):
        """Returns once systemd's own tool listens. It starts the example when a client comes."""
        process = subprocess.Popen(["systemd-socket-activate", "--listen", self.path, "--fdname", "main",
                                    *flags, EXAMPLES / name, "--transport", self.transport],
                                   stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        self.assertIn(b"Listening", process.stderr.readline())
        return process

    def await_stale_file(self):
        """The kernel ends an io_uring, and so its listener, a moment after the process."""
        deadline = time.monotonic() + PATIENCE
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as probe:
            while probe.connect_ex(str(self.path)) != errno.ECONNREFUSED:
                self.assertLess(time.monotonic(), deadline)
                time.sleep(0.001)

    def assert_ends_cleanly(self, process):
        process.terminate()
        self.assertEqual(process.wait(PATIENCE), 0)

    def test_a_server_replaces_the_file_of_a_killed_one_and_removes_its_own(self):
        killed = self.start("echo")
        self.assert_fails_in_one_line(run("echo", "--host", f"unix:{self.path}"), "in use")
        killed.kill()
        self.await_stale_file()
        server = self.start("echo")
        data = random.Random(1).randbytes(1 << 20)
        socat = subprocess.run(["socat", "-t", str(PATIENCE), "-", f"UNIX-CONNECT:{self.path}"], input=data,
                               capture_output=True, timeout=PATIENCE)
        self.assertTrue(socat.stdout == data, socat.stderr)
        self.assert_ends_cleanly(server)
        self.assertFalse(self.path.exists())

    @unittest.skipUnless(shutil.which("systemd-socket-activate"), "systemd is not installed")
    def test_systemd_can_pass_a_listener(self):
        server = self.activate("echo")
        with socket.socket(socket.AF_UNIX) as client:
            client.settimeout(PATIENCE)
            client.connect(str(self.path))
            client.send(b"hello")
            self.assertEqual(client.recv(100), b"hello")
        self.assert_ends_cleanly(server)
        self.assertTrue(self.path.exists())

    @unittest.skipUnless(shutil.which("systemd-socket-activate"), "systemd is not installed")
    def test_systemd_can_pass_a_datagram_socket(self):
        server = self.activate("udp_echo", "--datagram")
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as client:
            client.settimeout(PATIENCE)
            client.bind("")
            client.sendto(b"hello", str(self.path))
            self.assertEqual(client.recv(100), b"hello")
        self.assert_ends_cleanly(server)


load_tests = on_both_transports(UdpEcho, UnixSockets)
