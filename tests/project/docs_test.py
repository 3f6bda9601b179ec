"""The C++ blocks of a page under docs/ must compile when joined in order, includes and all."""

import os
import tempfile
import unittest
from pathlib import Path

from toolchain import ROOT, cpp_blocks, run

UMBRELLA = "#include <sluice/sluice.hpp>\n"
TUTORIAL = ROOT / "docs/tutorial.md"  # Its blocks are several files, which tutorial_test.py builds.


def compile_with(*arguments, **options):
    return run(os.environ.get("CXX", "g++"), "-std=c++23", f"-I{ROOT}/include", *arguments,
               env={**os.environ, "LC_ALL": "C"}, **options)


class Docs(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.folder = Path(scratch.name)
        cls.umbrella = cls.folder / "umbrella.hpp"
        cls.umbrella.write_text(UMBRELLA)
        result = compile_with("-xc++-header", cls.umbrella, "-o", f"{cls.umbrella}.gch")
        assert result.returncode == 0, result.stdout

    def check_page(self, page):
        """Only a page that begins by including the umbrella gets it precompiled, so that hides nothing."""
        blocks = cpp_blocks(page)
        precompiled = ["-include", self.umbrella] if UMBRELLA in blocks[0][1] else []
        return compile_with("-fsyntax-only", *precompiled, "-xc++", "-",
                            input="".join(f'#line {line} "{page}"\n{code}' for line, code in blocks))

    def only_error_in(self, text):
        page = self.folder / "page.md"
        page.write_text(text)
        result = self.check_page(page)
        errors = [line for line in result.stdout.splitlines() if "error:" in line]
        self.assertNotEqual(result.returncode, 0)
        self.assertEqual(len(errors), 1, result.stdout)
        return errors[0]

    def test_every_page_compiles(self):
        for page in sorted(ROOT.glob("docs/**/*.md")):
            if page != TUTORIAL and cpp_blocks(page):
                with self.subTest(page.name):
                    result = self.check_page(page)
                    self.assertEqual(result.returncode, 0, result.stdout)

    def test_a_mistake_is_reported_at_its_line_of_the_page(self):
        page = "```cpp\nint one;\n```\n```sh\nprose\n```\n```cpp\nint two = one + typo;\n```\n"
        self.assertRegex(self.only_error_in(page), r"page\.md:8:\d+: error: .*typo")

    def test_a_missing_include_is_a_mistake(self):
        self.assertRegex(self.only_error_in("```cpp\nsluice::bytes data;\n```\n"), r"page\.md:2:.*sluice")

    def test_the_umbrella_does_not_stand_in_for_another_header(self):
        page = f"```cpp\n{UMBRELLA}sluice::testing::faults allowed;\n```\n"
        self.assertRegex(self.only_error_in(page), r"page\.md:3:.*testing")
