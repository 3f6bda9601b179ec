"""The examples with TLS, against OpenSSL's and GnuTLS's tools and Python's ssl."""

import os
import re
import select
import shutil
import signal
import ssl
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import PATIENCE, ExampleTest, Peer, Server, on_both_transports, run

_folder = tempfile.TemporaryDirectory()
unittest.addModuleCleanup(_folder.cleanup)
FILES = Path(_folder.name)
CA = FILES / "ca.pem"
EC = ("ec", "-pkeyopt", "ec_paramgen_curve:P-256")
VERSIONS = ("1.2", "1.3")


def tool(*command, stdin=""):
    return subprocess.run(list(map(str, command)), input=stdin, text=True, timeout=PATIENCE, cwd=FILES,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def openssl(*arguments):
    result = tool("openssl", *arguments)
    assert result.returncode == 0, result.stdout


def issue(name, key=EC, names="DNS:localhost,IP:127.0.0.1", days=1):
    openssl("req", "-newkey", *key, "-noenc", "-keyout", f"{name}.key", "-out", f"{name}.csr",
            "-subj", f"/CN={name}", "-addext", f"subjectAltName={names}")
    openssl("x509", "-req", "-in", f"{name}.csr", "-CA", CA, "-CAkey", "ca.key", "-copy_extensions", "copy",
            "-days", days, "-out", f"{name}.pem")


def setUpModule():
    openssl("req", "-x509", "-newkey", *EC, "-noenc", "-keyout", "ca.key", "-out", CA,
            "-subj", "/CN=authority")
    issue("ec")
    issue("rsa", ("rsa:2048",))
    issue("ed25519", ("ed25519",))
    issue("elsewhere", names="DNS:elsewhere.test")
    issue("expired", days=-1)


def identity(name="ec"):
    return "--cert", FILES / f"{name}.pem", "--key", FILES / f"{name}.key"


def client_context(newest=ssl.TLSVersion.TLSv1_3):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(CA)
    context.maximum_version = newest
    return context


def connect(server, context=None):
    """The peer's `receive_all` raises unless the stream ends with close_notify."""
    return Peer((context or client_context()).wrap_socket(
        server.connect().socket, server_hostname="localhost", suppress_ragged_eofs=False))


def read_until(stream, pattern):
    """Returns the match in what an unbuffered pipe gives."""
    text = ""
    while not (found := re.search(pattern, text)):
        assert select.select([stream], [], [], PATIENCE)[0] and (piece := stream.read(1)), text
        text += piece.decode(errors="replace")
    return found


class EveryTlsServer:
    def assert_answers(self, name, request, reply, *flags):
        """It also ends the connection cleanly on SIGTERM."""
        server = self.serve(name, "--threads", 1, *identity(), *flags)
        with connect(server) as peer:
            peer.send(request)
            self.assertEqual(peer.receive(len(reply)), reply, name)
            server.process.send_signal(signal.SIGTERM)
            self.assertEqual(peer.receive_all(), b"", name)
        self.assertEqual(server.process.wait(PATIENCE), 0, name)

    def test_those_that_answer_do_so_over_tls(self):
        for name in ("echo", "line", "line_coroutine", "offload"):
            self.assert_answers(name, b"hello\n" * 5000, b"hello\n" * 5000)
        self.assert_answers("hello_server", b"hi\n", b"Welcome!\nYou said: hi\n")
        self.assert_answers("rpc", b"\0\0\0\x07\0\0\0\x01Ada", b"\0\0\0\x07\0\0\0\x02Ada")

    def test_proxy_relays_the_plain_text(self):
        server = self.serve("proxy", *identity(), "--to", f"127.0.0.1:{self.serve('echo').port}")
        with connect(server) as peer:
            for _ in range(20):
                peer.send(data := os.urandom(50_000))
                self.assertTrue(peer.receive(len(data)) == data)
            peer.socket = peer.socket.unwrap()
            self.assertEqual(peer.receive_all(), b"")

    def test_chat_encrypts_for_each_client(self):
        server = self.serve("chat", "--threads", 1, *identity())
        # In TLS 1.2 the server's handshake ends first, so whoever has connected is in the room.
        context = client_context(ssl.TLSVersion.TLSv1_2)
        with connect(server, context) as one, connect(server, context) as two, connect(server) as speaker:
            speaker.send(b"hello\n")
            self.assertEqual((one.receive(6), two.receive(6)), (b"hello\n", b"hello\n"))

    def test_handoff_shows_the_plain_text(self):
        server = self.serve("handoff", "--threads", 1, *identity())
        with connect(server) as peer:
            peer.send(b"hello")
            read_until(server.process.stdout, r"second on aside-0: hello\n")

    def test_the_clients_talk_to_their_servers(self):
        for client, server, printed in (("hello_client", "hello_server", b"Welcome!\nYou said: hi\n"),
                                        ("rpc_client", "rpc", b"user 1 is now 11\n")):
            result = run(client, "--port", self.serve(server, *identity()).port, "--ca", CA,
                         "--transport", self.transport, stdin=b"hi\n")
            self.assertEqual((result.returncode, result.stderr), (0, b""))
            self.assertIn(printed, result.stdout)


class WithTools(ExampleTest):
    def start(self, *command):
        process = subprocess.Popen(list(map(str, command)), stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                   stderr=subprocess.STDOUT, bufsize=0, cwd=FILES)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def converse(self, *command):
        """Returns all that a client of hello_server prints. Its input ends only after the reply."""
        client = self.start(*command)
        client.stdin.write(b"hi\n")
        printed = read_until(client.stdout, r"You said: hi\n").string
        printed += client.communicate(timeout=PATIENCE)[0].decode()
        self.assertEqual(client.returncode, 0, printed)
        return printed

    def s_server(self, name, *flags):
        """Returns the port of a server that reverses each line."""
        server = self.start("openssl", "s_server", "-accept", "127.0.0.1:0", "-rev",
                            "-cert", f"{name}.pem", "-key", f"{name}.key", *flags)
        return read_until(server.stdout, r"ACCEPT .*:(\d+)\n")[1]

    def gnutls_serv(self, *flags):
        """Returns the port of a server that echoes. It does not say which it has got."""
        server = self.start("gnutls-serv", "--echo", "--port", 0, *flags)
        read_until(server.stdout, r"IPv4 .*done")
        return re.search(rf":(\d+) .*pid={server.pid},", tool("ss", "-Hltnp4").stdout)[1]

    def assert_client_prints(self, reply, port, *flags):
        result = run("hello_client", "--host", "localhost", "--port", port, "--ca", CA, *flags,
                     stdin=b"abc\n")
        self.assertEqual((result.returncode, result.stderr, result.stdout), (0, b"", reply))

    def test_s_client_verifies_and_resumes_with_every_kind_of_key(self):
        for kind in ("ec", "rsa", "ed25519"):
            server = self.serve("hello_server", *identity(kind))
            for version in VERSIONS:
                command = ("openssl", "s_client", "-connect", f"127.0.0.1:{server.port}", "-CAfile", CA,
                           "-verify_return_error", "-verify_ip", "127.0.0.1",
                           f"-tls{version.replace('.', '_')}")
                self.assertIn(f"New, TLSv{version}", self.converse(*command, "-sess_out", "session"))
                self.assertIn(f"Reused, TLSv{version}", self.converse(*command, "-sess_in", "session"))

    def test_gnutls_cli_verifies_and_resumes_with_every_kind_of_key(self):
        for kind in ("ec", "rsa", "ed25519"):
            server = self.serve("hello_server", *identity(kind))
            for version in VERSIONS:
                printed = self.converse("gnutls-cli", "--x509cafile", CA, "--port", server.port, "--resume",
                                        "--waitresumption", f"--priority=NORMAL:-VERS-ALL:+VERS-TLS{version}",
                                        "127.0.0.1")
                for words in (f"(TLS{version}", "is trusted", "resumed session", "Peer has closed the"):
                    self.assertIn(words, printed)

    def test_tls_1_1_is_refused(self):
        server = self.serve("echo", *identity())
        result = tool("openssl", "s_client", "-connect", f"127.0.0.1:{server.port}", "-tls1_1",
                      "-cipher", "ALL:@SECLEVEL=0")
        self.assertIn("alert protocol version", result.stdout)

    def test_a_client_shows_its_certificate_to_s_server(self):
        for version in ("-tls1_2", "-tls1_3"):
            port = self.s_server("rsa", version, "-Verify", 1, "-verify_return_error", "-CAfile", CA)
            self.assert_client_prints(b"cba\n", port, *identity())
            self.assert_fails_in_one_line(run("hello_client", "--port", port, "--ca", CA), "refused")

    def test_a_client_shows_its_certificate_to_gnutls_serv(self):
        for version in VERSIONS:
            port = self.gnutls_serv("--x509certfile", "ec.pem", "--x509keyfile", "ec.key", "--x509cafile", CA,
                                    "--require-client-cert", "--verify-client-cert",
                                    f"--priority=NORMAL:-VERS-ALL:+VERS-TLS{version}")
            self.assert_client_prints(b"abc\n", port, *identity("rsa"))

    def test_a_client_says_what_is_wrong_with_a_server(self):
        for name, flags, words in (("expired", ("--ca", CA), "cn=expired expired on"),
                                   ("elsewhere", ("--ca", CA), "name 127.0.0.1; it is for elsewhere.test"),
                                   ("ec", ("--tls",), "cn=authority, is no trusted authority")):
            self.assert_fails_in_one_line(run("rpc_client", "--port", self.s_server(name), *flags), words)

    def test_a_client_says_that_a_server_speaks_plain_text(self):
        listener, port = self.listen()
        client = self.spawn("rpc_client", "--port", port, "--ca", CA, stderr=subprocess.PIPE)
        with Peer(listener.accept()[0]) as peer:
            peer.send(b"220 mail.test ready\r\n")
            self.assertEqual(client.wait(PATIENCE), 1)
        self.assertRegex(client.stderr.read(), rb"\Arpc_client: .*not TLS.*\n\Z")


class Files(ExampleTest):
    def test_sighup_reloads_unless_a_file_is_broken(self):
        shutil.copy(FILES / "ec.pem", FILES / "live.pem")
        shutil.copy(FILES / "ec.key", FILES / "live.key")
        server = Server(self.spawn("echo", "--port", 0, *identity("live"), stderr=subprocess.PIPE))

        def name_after_replacing(suffix, message):
            shutil.copy(FILES / f"rsa.{suffix}", FILES / f"live.{suffix}")
            server.process.send_signal(signal.SIGHUP)
            read_until(server.process.stderr, message)
            with connect(server) as peer:
                return peer.socket.getpeercert()["subject"][0][0][1]

        with connect(server) as earlier:
            self.assertEqual(name_after_replacing("pem", "kept the certificate: .*does not match"), "ec")
            self.assertEqual(name_after_replacing("key", "reloaded the certificate"), "rsa")
            earlier.send(b"still here")
            self.assertEqual(earlier.receive(10), b"still here")
        self.assertEqual(server.stop(), 0)

    def test_files_that_tools_write_are_read(self):
        openssl("pkcs12", "-export", "-in", "ec.pem", "-inkey", "ec.key", "-certfile", CA, "-out", "all.p12",
                "-passout", "pass:x")
        openssl("pkcs12", "-in", "all.p12", "-passin", "pass:x", "-noenc", "-out", "bag.pem")
        key = tool("certtool", "-k", "--infile", "rsa.key").stdout
        certificate = tool("openssl", "x509", "-text", "-trustout", "-in", "rsa.pem").stdout
        (FILES / "described.pem").write_text(key + certificate)
        for name in ("bag.pem", "described.pem"):
            with connect(self.serve("hello_server", "--cert", FILES / name)) as peer:
                self.assertEqual(peer.receive(9), b"Welcome!\n")

    def test_a_wrong_file_gives_one_line(self):
        openssl("pkey", "-in", "ec.key", "-pubout", "-out", "public.pem")
        openssl("pkey", "-in", "ec.key", "-aes128", "-passout", "pass:secret", "-out", "locked.key")
        openssl("pkcs12", "-export", "-in", "ec.pem", "-inkey", "ec.key", "-out", "ec.p12",
                "-passout", "pass:")
        for certificate, key, words in (("ec.csr", "ec.key", "only certificate request"),
                                        ("ec.pem", "public.pem", "only public key"),
                                        ("ec.pem", "locked.key", "no passphrase"),
                                        ("ec.pem", "rsa.key", "does not match"),
                                        ("ec.p12", "ec.p12", "pkcs #12"),
                                        ("none.pem", "ec.key", "none.pem': no such file")):
            result = run("echo", "--cert", FILES / certificate, "--key", FILES / key)
            self.assert_fails_in_one_line(result, words)

    def test_a_wrong_flag_gives_one_line_and_never_plain_text(self):
        for command, words in ((("echo", "--key", FILES / "ec.key"), "--cert"),
                               (("echo", "--cert", ""), "no certificate"),
                               (("hello_client", "--ca", ""), "empty"),
                               (("udp_echo", "--cert", CA), "--cert")):
            self.assert_fails_in_one_line(run(*command, "--port", 0), words)


load_tests = on_both_transports(EveryTlsServer)
