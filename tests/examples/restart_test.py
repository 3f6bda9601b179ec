"""Servers are replaced under load. No client tries again, so any refusal, reset or missing answer fails."""

import http.client
import os
import signal
import socket
import ssl
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import EXAMPLES, PATIENCE, ExampleTest, Peer, Server, make_certificate, on_both_transports
from http2_test import HELLO, Client

ANSWERS_BETWEEN = 10  # For each client.

# As systemd starts a service: the listener is descriptor 3, and LISTEN_PID is the program's own.
ACTIVATE = 'export LISTEN_PID=$$ LISTEN_FDS=1; exec "$@" 3<&0 </dev/null'


# Each of these uses one connection for as long as the server lets it, and yields at every answer.

def ask_http(connection, request):
    """Returns whether the connection can take another."""
    connection.sendall(request)
    with http.client.HTTPResponse(connection) as response:
        response.begin()
        assert (response.status, response.read()) == (200, HELLO)
        return not response.will_close


def http_once(connection):
    ask_http(connection, b"GET /plaintext HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n")
    yield


def http_kept_alive(connection):
    while ask_http(connection, b"GET /plaintext HTTP/1.1\r\nHost: a\r\n\r\n"):
        yield


def http_pipelined(connection):
    """Each batch is one segment, so it has either arrived or not."""
    with connection.makefile("rb") as responses:
        goes_on = True
        while goes_on:
            connection.sendall(b"GET /plaintext HTTP/1.1\r\nHost: a\r\n\r\n" * 4)
            for _ in range(4):
                assert responses.readline() == b"HTTP/1.1 200 OK\r\n"
                goes_on = http.client.parse_headers(responses)["Connection"] != "close"
                assert responses.read(len(HELLO)) == HELLO
            yield


def http2(connection):
    client = Client(connection)
    while not client.goaways:
        for number in [client.ask("GET", "/plaintext") for _ in range(2)]:
            assert client.answer(number) == ([200], HELLO)
        yield


def ask_line(connection):
    connection.sendall(b"hello\n")
    assert Peer(connection).receive(6) == b"hello\n"


def line_once(connection):
    ask_line(connection)
    yield


def line_twice(connection):
    ask_line(connection)
    ask_line(connection)
    yield


def line_and_fin(connection):
    connection.sendall(b"hello\n")
    connection.shutdown(socket.SHUT_WR)
    assert Peer(connection).receive_all() == b"hello\n"
    yield


class Load:
    """A thread for each way of talking, which connects again only when that has ended in good order."""

    def __init__(self, connect, talks):
        self.connect, self.answers = connect, [0] * len(talks)
        self.changed, self.is_over = threading.Condition(), False
        self.threads = ThreadPoolExecutor(len(talks))
        self.clients = [self.threads.submit(self.run, index, talk) for index, talk in enumerate(talks)]

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.is_over = True
        self.threads.shutdown()
        for client in self.clients:
            client.result()

    def run(self, index, talk):
        try:
            while not self.is_over:
                with self.connect(talk) as connection:
                    for _ in talk(connection):
                        with self.changed:
                            self.answers[index] += 1
                            self.changed.notify()
                        if self.is_over:
                            break
        finally:
            with self.changed:
                self.is_over = True
                self.changed.notify()

    def await_more_answers(self):
        with self.changed:
            goals = [count + ANSWERS_BETWEEN for count in self.answers]
            assert self.changed.wait_for(
                lambda: self.is_over or all(map(int.__ge__, self.answers, goals)), PATIENCE)


class OnASharedListener:
    def start(self, name, flags):
        command = "/bin/sh", "-c", ACTIVATE, "sh", EXAMPLES / name, *flags
        return Server(self.spawn(*command, stdin=self.listener))

    def restart_under_load(self, name, talks, is_secure=False):
        flags, contexts = ["--threads", 2, "--transport", self.transport], {}
        if is_secure:
            certificate, key = make_certificate(self)
            flags += ["--cert", certificate, "--key", key]
            contexts = {talk: ssl.create_default_context(cafile=certificate) for talk in talks}
            for talk, context in contexts.items():
                context.set_alpn_protocols(["h2" if talk is http2 else "http/1.1"])
        self.listener = self.listen()[0]
        server = self.start(name, flags)
        address = server.host, server.port

        def connect(talk):
            connection = Peer(socket.create_connection(address, PATIENCE)).socket
            if not is_secure:
                return connection
            return contexts[talk].wrap_socket(connection, server_hostname=address[0])

        with Load(connect, talks) as load:
            load.await_more_answers()
            old, server = server, self.start(name, flags)  # Both run for a while.
            self.assertEqual(old.stop(), 0)
            load.await_more_answers()
            self.assertEqual(server.stop(), 0)  # Neither does, as with `systemctl restart`.
            server = self.start(name, flags)
            load.await_more_answers()
        self.assertEqual(server.stop(), 0)

    def test_http_loses_nothing(self):
        self.restart_under_load("http", [http_once, http_once, http_kept_alive, http_pipelined, http2])

    def test_a_protocol_of_ones_own_loses_nothing(self):
        self.restart_under_load("line", [line_once, line_once, line_twice, line_and_fin])

    def test_https_loses_nothing(self):
        self.restart_under_load("http", [http_once, http_kept_alive, http_pipelined, http2], is_secure=True)

    def test_a_coroutine_behind_tls_loses_nothing(self):
        self.restart_under_load("line_coroutine", [line_once, line_once, line_twice], is_secure=True)


class OnAReusedPort:
    """Runs only in the network namespace that `WithoutASupervisor` makes.

    Nobody connects while the old listener closes: Linux can reset a handshake that ends just then.
    """

    def test_all_that_waits_in_the_old_backlog_is_answered(self):
        command = "line", "--reuse-port", "--threads", 2, "--transport", self.transport
        old = Server(self.spawn(*command))
        old.process.send_signal(signal.SIGSTOP)
        os.waitpid(old.process.pid, os.WUNTRACED)
        waiting = [self.enterContext(old.connect()) for _ in range(500)]
        for peer in waiting:
            peer.send(b"hello\n")
            peer.socket.shutdown(socket.SHUT_WR)

        new = Server(self.spawn(*command))
        old.process.send_signal(signal.SIGTERM)
        self.assertEqual(old.stop(signal.SIGCONT), 0)
        self.assertEqual({peer.receive_all() for peer in waiting}, {b"hello\n"})
        self.assertEqual(new.exchange(b"again\n"), b"again\n")
        self.assertEqual(new.stop(), 0)


class WithoutASupervisor(ExampleTest):
    def test_a_reused_port_keeps_its_backlog_where_the_kernel_migrates_requests(self):
        prepare = "ip link set lo up && echo 1 >/proc/sys/net/ipv4/tcp_migrate_req"
        in_namespace = ["unshare", "--map-root-user", "--net", "sh", "-c", prepare + ' && exec "$@"', "sh"]
        if subprocess.run([*in_namespace, "true"], capture_output=True).returncode != 0:
            self.skipTest("this machine gives no network namespace with tcp_migrate_req")
        tests = [sys.executable, "-B", "-m", "unittest", "-k", "OnAReusedPort", __name__]
        result = subprocess.run([*in_namespace, *tests], env={**os.environ, "SLUICE_OWN_NETWORK": "1"},
                                capture_output=True, text=True, timeout=4 * PATIENCE)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertIn("Ran 2 tests", result.stderr)


class Systemd(ExampleTest):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def test_hears_when_a_server_is_ready_and_when_it_stops(self):
        for name in (str(self.folder / "notify"), f"@{self.folder}"):
            with self.subTest(name), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
                manager.bind(name.replace("@", "\0"))
                manager.settimeout(PATIENCE)
                process = self.spawn("line", "--port", 0, env={**os.environ, "NOTIFY_SOCKET": name})
                self.assertEqual(manager.recv(100), b"READY=1")
                self.assertEqual(Server(process).exchange(b"up\n"), b"up\n")
                process.send_signal(signal.SIGTERM)
                self.assertEqual(manager.recv(100), b"STOPPING=1")
                self.assertEqual(process.wait(PATIENCE), 0)

    def test_accepts_the_units_of_the_manual(self):
        page = (Path(__file__).parents[2] / "docs/deployment.md").read_text(encoding="utf-8")
        units = [block.split("```")[0] for block in page.split("```ini\n# /etc/systemd/system/")[1:]]
        for name, _, text in (unit.partition("\n") for unit in units):
            (self.folder / name).write_text(text.replace("/usr/local/bin/app", f"{EXAMPLES.resolve()}/http"))
        self.assertEqual(sorted(path.name for path in self.folder.iterdir()), ["app.service", "app.socket"])
        result = subprocess.run(["systemd-analyze", "verify", "--man=no", *self.folder.iterdir()],
                                capture_output=True, text=True, timeout=PATIENCE)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertNotIn("app.", result.stderr)  # A misspelt key is only a warning.


load_tests = on_both_transports(OnAReusedPort if "SLUICE_OWN_NETWORK" in os.environ else OnASharedListener)
