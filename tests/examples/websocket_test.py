"""The web server's /ws, against Python's `websockets`, in plain text and behind TLS."""

import asyncio
import random
import signal
import ssl
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import PATIENCE, ExampleTest, Peer, on_both_transports

sys.path.append("/usr/lib/python3/dist-packages")  # Debian's websockets suits any Python.
import websockets  # noqa: E402


class WebSocket:
    scheme, flags, secure = "ws", (), None

    def talk(self, conversation, **options):
        """Returns the close code that the server sent."""
        self.server = self.serve("http", "--threads", 1, *self.flags)

        async def connect():
            url = f"{self.scheme}://127.0.0.1:{self.server.port}/ws"
            async with websockets.connect(url, ssl=self.secure, open_timeout=None, close_timeout=PATIENCE,
                                          **options) as link:
                await conversation(link)
            return link.close_code

        return asyncio.run(asyncio.wait_for(connect(), PATIENCE))

    def assert_echoes(self, compression, extensions):
        async def conversation(link):
            self.assertEqual([each.name for each in link.extensions], extensions)
            for size in 0, 125, 126, 1000, 1000, 65536:
                for message in random.Random(size).randbytes(size), "aκ€😀" * size:
                    await link.send(message)
                    self.assertEqual(await link.recv(), message)
            await link.send(["in ", "three ", "frames"])
            self.assertEqual(await link.recv(), "in three frames")
            await (await link.ping(b"there?"))
            await link.close(4000)

        self.assertEqual(self.talk(conversation, compression=compression, origin="https://other.test"), 4000)

    def test_echoes_whole_messages(self):
        self.assert_echoes(None, [])

    def test_echoes_compressed_messages(self):
        self.assert_echoes("deflate", ["permessage-deflate"])

    def test_says_1001_on_a_signal(self):
        async def conversation(link):
            self.server.process.send_signal(signal.SIGTERM)
            await link.wait_closed()

        self.assertEqual(self.talk(conversation), 1001)
        self.assertEqual(self.server.process.wait(PATIENCE), 0)

    def test_echoes_a_frame_that_comes_with_the_handshake(self):
        connection = self.serve("http", "--threads", 1, *self.flags).connect().socket
        if self.secure:
            connection = self.secure.wrap_socket(connection, server_hostname="127.0.0.1")
        with Peer(connection) as peer:
            peer.send(b"GET /ws HTTP/1.1\r\nHost: a\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
                      b"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n\r\n"
                      b"\x81\x82\0\0\0\0hi" b"\x88\x80\0\0\0\0")
            self.assertEqual(peer.receive_all().partition(b"\r\n\r\n")[2], b"\x81\x02hi" b"\x88\0")


class SecureWebSocket(WebSocket, ExampleTest):
    scheme = "wss"

    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        certificate, key = Path(folder.name, "certificate.pem"), Path(folder.name, "key.pem")
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ed25519", "-noenc", "-keyout", key,
                        "-out", certificate, "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"],
                       capture_output=True, check=True, timeout=PATIENCE)
        cls.flags = "--cert", certificate, "--key", key
        cls.secure = ssl.create_default_context(cafile=certificate)


load_tests = on_both_transports(WebSocket)
