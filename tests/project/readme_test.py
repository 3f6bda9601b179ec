"""The README's first program, built as a user builds it: elsewhere, against the installed package."""

import re
import signal
import socket
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from toolchain import CMAKE, ROOT, cpp_blocks, install, succeed

ADDRESS = ("127.0.0.1", 7878)
PATIENCE = 60  # Seconds. It only turns a hang into a failure.

USERS_PROJECT = """
cmake_minimum_required(VERSION 3.25)
project(greeter CXX)
find_package(sluice REQUIRED)
add_executable(greeter main.cpp)
target_link_libraries(greeter PRIVATE sluice::sluice)
"""


class Readme(unittest.TestCase):
    def setUp(self):
        _, self.program = cpp_blocks(ROOT / "README.md")[0]

    def build_in(self, folder):
        (folder / "CMakeLists.txt").write_text(USERS_PROJECT)
        (folder / "main.cpp").write_text(self.program)
        succeed(CMAKE, "-S", folder, "-B", folder / "build", f"-DCMAKE_PREFIX_PATH={install(folder)}")
        succeed(CMAKE, "--build", folder / "build")
        return folder / "build/greeter"

    def wait_until(self, server, condition):
        deadline = time.monotonic() + PATIENCE
        while not (result := condition()):
            self.assertIsNone(server.poll(), "the server ended")
            self.assertLess(time.monotonic(), deadline, "the server never got ready")
            time.sleep(0.01)
        return result

    def test_the_first_program_has_at_most_20_lines(self):
        self.assertLessEqual(len(self.program.splitlines()), 20)

    def test_the_first_program_serves_and_exits_0_on_sigterm(self):
        with tempfile.TemporaryDirectory() as folder:
            program = self.build_in(Path(folder))
            socket.create_server(ADDRESS).close()  # This raises if the port is another program's.
            server = subprocess.Popen([program])
            self.addCleanup(server.wait)
            self.addCleanup(server.kill)

            with self.wait_until(server, connect) as client:
                client.sendall(b"one\r\ntwo\n")
                client.shutdown(socket.SHUT_WR)
                heard = b"".join(iter(lambda: client.recv(4096), b""))
            self.assertEqual(heard, b"Welcome!\nYou said: one\nYou said: two\n")

            # The loops serve from `bind` on, which is before `main` gets to `run_until_signal`.
            self.wait_until(server, lambda: catches_sigterm(server))
            server.terminate()
            self.assertEqual(server.wait(PATIENCE), 0)


def connect():
    try:
        return socket.create_connection(ADDRESS, PATIENCE)
    except ConnectionRefusedError:
        return None


def catches_sigterm(process):
    caught = re.search(r"SigCgt:\s*(\w+)", Path(f"/proc/{process.pid}/status").read_text())[1]
    return int(caught, 16) >> (signal.SIGTERM - 1) & 1
