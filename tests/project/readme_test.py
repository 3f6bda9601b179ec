"""The README's first program, built as a user builds it: elsewhere, against the installed package."""

import os
import re
import signal
import socket
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from toolchain import ROOT, cpp_blocks, run

ADDRESS = ("127.0.0.1", 7878)
PATIENCE = 60  # Seconds. It only turns a hang into a failure.

USERS_PROJECT = """
cmake_minimum_required(VERSION 3.25)
project(greeter CXX)
find_package(sluice REQUIRED)
add_executable(greeter main.cpp)
target_link_libraries(greeter PRIVATE sluice::sluice)
"""

# The last module stands on all the others, and on their libraries.
MODULES_PROJECT = """
find_package(sluice REQUIRED COMPONENTS websocket)
add_executable(modules modules.cpp)
target_link_libraries(modules PRIVATE sluice::websocket)
"""
MODULES_PROGRAM = """
#include <sluice/websocket/accept.hpp>
int main() { return sluice::websocket::accept({"GET", "/"}, {}).status == 426 ? 0 : 1; }
"""


class Readme(unittest.TestCase):
    def setUp(self):
        _, self.program = cpp_blocks(ROOT / "README.md")[0]

    def cmake(self, *arguments):
        result = run(os.environ.get("CMAKE", "cmake"), *arguments)
        self.assertEqual(result.returncode, 0, result.stdout)

    def build_in(self, folder):
        self.cmake("--install", os.environ.get("SLUICE_BUILD", ROOT / "build/release"),
                   "--prefix", folder / "staged")
        (folder / "staged").rename(folder / "moved")  # The package must not depend on where it was put.
        (folder / "CMakeLists.txt").write_text(USERS_PROJECT + MODULES_PROJECT)
        (folder / "modules.cpp").write_text(MODULES_PROGRAM)
        (folder / "main.cpp").write_text(self.program)
        self.cmake("-S", folder, "-B", folder / "build", f"-DCMAKE_PREFIX_PATH={folder}/moved")
        self.cmake("--build", folder / "build")
        self.assertEqual(run(folder / "build/modules").returncode, 0)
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
