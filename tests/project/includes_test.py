"""The lint of includes objects to what it is there to catch, and to nothing else."""

import sys
import tempfile
import unittest
from pathlib import Path

from toolchain import ROOT, run


def check(path, *headers):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, path)
        file.parent.mkdir(parents=True)
        file.write_text("".join(f"#include {header}\n" for header in headers))
        return run(sys.executable, ROOT / "tools/check_includes.py", path, cwd=folder)


class Includes(unittest.TestCase):
    def assert_allowed(self, path, *headers):
        result = check(path, *headers)
        self.assertEqual((result.returncode, result.stdout), (0, ""))

    def assert_refused(self, path, header, message):
        result = check(path, header)
        self.assertEqual(result.returncode, 1)
        self.assertIn(message, result.stdout)

    def test_a_module_may_include_itself_and_those_above(self):
        self.assert_allowed("src/loop/a.cpp", '"loop/b.hpp"', "<sluice/base/c.hpp>", "<sys/epoll.h>")
        self.assert_allowed("include/sluice/loop/a.hpp", "<sluice/buffer/b.hpp>", "<string_view>")

    def test_a_module_may_not_include_one_below(self):
        for header in ("<sluice/channel/b.hpp>", '"channel/b.hpp"', '"../channel/b.hpp"'):
            self.assert_refused("src/loop/a.cpp", header, "src/loop/a.cpp:1: loop may include only")
        self.assert_refused("include/sluice/base/a.hpp", "<sluice/sluice.hpp>", "every module")

    def test_an_optional_module_has_no_private_door(self):
        self.assert_allowed("src/tls/a.cpp", '"tls/b.hpp"', "<sluice/channel/c.hpp>")
        self.assert_refused("src/tls/a.cpp", '"channel/channel_core.hpp"', "built on the public API")

    def test_an_optional_module_sees_only_those_that_it_uses(self):
        self.assert_allowed("src/websocket/a.cpp", "<sluice/http/b.hpp>", "<sluice/tls/c.hpp>")
        self.assert_refused("src/tls/a.cpp", "<sluice/compression/b.hpp>", "tls may include only")

    def test_a_public_header_shows_nothing_foreign_or_private(self):
        for header in ("<liburing.h>", "<sys/socket.h>", "<CLI/CLI.hpp>", '"base/b.hpp"'):
            self.assert_refused("include/sluice/loop/a.hpp", header, "a public header may include only")

    def test_a_new_module_must_be_given_a_place(self):
        self.assert_refused("src/unheard_of/a.cpp", "<string>", "give the module unheard_of a CMakeLists.txt")
