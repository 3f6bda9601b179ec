"""The `http` example's static files, as curl sees them."""

import email
import random
import subprocess
import tempfile
from pathlib import Path

from harness import PATIENCE, on_both_transports, run

CURL = ("curl", "--disable", "--silent", "--show-error", "--noproxy", "*", "--path-as-is")
TEXT = b"0123456789" * 100


class HttpFiles:
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.top = Path(folder.name)
        self.root = self.top / "root"
        (self.root / "site").mkdir(parents=True)
        (self.root / "site/index.html").write_bytes(b"home")
        (self.root / "a.txt").write_bytes(TEXT)
        (self.top / "secret").write_bytes(b"secret")
        self.server = self.serve("http", "--root", self.root, "--threads", 1)

    def curl(self, path, *flags):
        """Returns the last response's status, fields and body."""
        head = self.top / "head"
        command = [*CURL, "--dump-header", head, *flags, f"http://127.0.0.1:{self.server.port}/files/{path}"]
        body = subprocess.run(command, stdout=subprocess.PIPE, timeout=PATIENCE, check=True).stdout
        status_line, _, fields = head.read_bytes().split(b"\r\n\r\n")[-2].partition(b"\r\n")
        return int(status_line.split()[1]), email.message_from_bytes(fields), body

    def test_serves_a_file_and_heeds_conditions(self):
        status, fields, body = self.curl("a.txt")
        self.assertEqual((status, fields["Content-Type"], body), (200, "text/plain; charset=utf-8", TEXT))
        self.assertEqual(self.curl("a.txt", "--head")[1]["Content-Length"], "1000")
        self.assertEqual(self.curl("a.txt", "--header", f"If-None-Match: {fields['ETag']}")[0], 304)
        self.assertEqual(self.curl("a.txt", "--time-cond", fields["Last-Modified"])[0], 304)
        self.assertEqual(self.curl("a.txt", "--header", 'If-Match: "other"')[0], 412)
        self.assertEqual(self.curl("site", "--location")[::2], (200, b"home"))

    def test_serves_ranges(self):
        self.assertEqual(self.curl("a.txt", "--range", "3-5")[::2], (206, b"345"))
        self.assertEqual(self.curl("a.txt", "--range", "1000-")[0], 416)
        _, fields, body = self.curl("a.txt", "--range", "1-2,-3")
        message = email.message_from_bytes(f"Content-Type: {fields['Content-Type']}\r\n\r\n".encode() + body)
        self.assertEqual([(part["Content-Range"], part.get_payload()) for part in message.get_payload()],
                         [("bytes 1-2/1000", "12"), ("bytes 997-999/1000", "789")])

    def test_serves_nothing_from_outside_the_root(self):
        secret = self.top / "secret"
        (self.root / "link").symlink_to(secret)
        for path in ("../secret", "%2e%2e/secret", "..%2Fsecret", "site/../../secret", secret, "link"):
            with self.subTest(path):
                self.assertEqual(self.curl(path)[0], 404)

    def test_sends_a_large_file_and_resumes_one_past_4_gib(self):
        data = random.Random(1).randbytes(16 << 20)
        (self.root / "large").write_bytes(data)
        self.assertTrue(self.curl("large")[2] == data, "the bytes came changed")
        with open(self.root / "sparse", "wb") as sparse:
            sparse.seek(5 << 30)
            sparse.write(data[:100_000])
        self.assertTrue(self.curl("sparse", "--continue-at", str(5 << 30))[2] == data[:100_000])

    def test_serves_no_files_without_a_root_and_does_not_start_with_a_missing_one(self):
        self.server = self.serve("http", "--threads", 1)
        self.assertEqual(self.curl(Path(__file__).name)[0], 404)
        self.assert_fails_in_one_line(run("http", "--port", 0, "--root", self.top / "missing"), "missing")


load_tests = on_both_transports(HttpFiles)
