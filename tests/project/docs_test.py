"""The C++ blocks of a page under docs/ must compile when joined in order, includes and all."""

import tempfile
import unittest
from pathlib import Path

from toolchain import ROOT, check_syntax, cpp_blocks


def check_page(page):
    return check_syntax("".join(f'#line {line} "{page}"\n{code}' for line, code in cpp_blocks(page)))


class Docs(unittest.TestCase):
    def test_every_page_compiles(self):
        for page in sorted(ROOT.glob("docs/**/*.md")):
            with self.subTest(page.name):
                result = check_page(page)
                self.assertEqual(result.returncode, 0, result.stdout)

    def test_a_mistake_is_reported_at_its_line_of_the_page(self):
        with tempfile.TemporaryDirectory() as folder:
            page = Path(folder, "page.md")
            page.write_text("```cpp\nint one;\n```\n```sh\nprose\n```\n```cpp\nint two = one + typo;\n```\n")
            result = check_page(page)
        self.assertNotEqual(result.returncode, 0)
        self.assertRegex(result.stdout, r"page\.md:8:\d+: error: .*typo")
        self.assertEqual(result.stdout.count("error:"), 1, result.stdout)
