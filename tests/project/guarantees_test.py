"""Each row of docs/guarantees.md must name tests, and each of those must exist."""

import re
import unittest

from toolchain import ROOT, table_rows


def defined_tests():
    """From the sources, because some tests are compiled only under a sanitizer."""
    definition = re.compile(r"^TEST(?:_F|_P)?\(\s*(\w+),\s*(\w+)\)", re.MULTILINE)
    return {f"{suite}.{name}" for source in ROOT.glob("tests/**/*.cpp")
            for suite, name in definition.findall(source.read_text(encoding="utf-8"))}


class Guarantees(unittest.TestCase):
    def test_every_guarantee_names_only_tests_that_exist(self):
        defined = defined_tests()
        rows = table_rows(ROOT / "docs/guarantees.md")
        self.assertTrue(rows)
        for row in rows:
            with self.subTest(row["Guarantee"]):
                # An empty cell gives one empty name, which no test has.
                named = {name.strip("`") for name in row["Tests"].split("<br>")}
                self.assertEqual(named - defined, set())
