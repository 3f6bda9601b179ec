"""The tutorial's project, written, built and run as its page says, against the installed package."""

import os
import re
import shlex
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

from toolchain import ROOT, run

PAGE = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
PAGES_ADDRESS = "127.0.0.1:7878"
PATIENCE = 60  # Seconds. It only turns a hang into a failure.


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```$", PAGE, re.MULTILINE | re.DOTALL)


def write_files(folder):
    for block in blocks("cpp") + blocks("cmake"):
        named = re.match(r"(?://|#) (\w+\.\w+)(, continued)?\n", block)
        assert named, f"this block does not name its file:\n{block}"
        with open(folder / named[1], "a" if named[2] else "x", encoding="utf-8") as file:
            file.write(block)


def session():
    """Returns each command of the page's terminals, with what the page says that it prints."""
    return re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", "".join(blocks("console")), re.MULTILINE)


class Tutorial(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.folder = Path(scratch.name)
        write_files(cls.folder)

        cmake = os.environ.get("CMAKE", "cmake")
        library = Path(os.environ.get("SLUICE_BUILD", ROOT / "build/release")).resolve()
        for arguments in (["--install", library, "--prefix", "installed"],
                          ["-B", "build", f"-DCMAKE_PREFIX_PATH={cls.folder}/installed"],
                          ["--build", "build"]):
            result = run(cmake, *arguments, cwd=cls.folder)
            assert result.returncode == 0, result.stdout

    def test_the_terminals_show_what_the_programs_print(self):
        (start, announcement), *uses = session()
        server = subprocess.Popen(shlex.split(start.replace(PAGES_ADDRESS, "127.0.0.1:0")),
                                  cwd=self.folder, stdout=subprocess.PIPE, text=True)
        self.addCleanup(server.communicate)
        self.addCleanup(server.kill)
        announced = server.stdout.readline()
        address = announced.rpartition(" ")[2].strip()
        self.assertEqual(announced, announcement.replace(PAGES_ADDRESS, address))

        self.assertTrue(uses)
        for command, printed in uses:
            words = shlex.split(command.replace(PAGES_ADDRESS, address))
            result = run(*words, cwd=self.folder, timeout=PATIENCE)
            self.assertEqual(result.stdout, printed.replace(PAGES_ADDRESS, address), command)

        server.send_signal(signal.SIGINT)
        self.assertEqual(server.wait(PATIENCE), 0)

    def test_every_test_of_the_page_passes(self):
        result = run(self.folder / "build/tests", timeout=PATIENCE)
        self.assertEqual(result.returncode, 0, result.stdout)
        self.assertIn(f"[  PASSED  ] {len(re.findall(r'^TEST', PAGE, re.MULTILINE))} tests", result.stdout)
