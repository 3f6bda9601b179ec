"""The API reference shows the public API and no more, and has each name that docs/netty.md gives."""

import re
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

from toolchain import ROOT, run, table_rows


def make_reference(folder, *settings):
    """Runs Doxygen with the project's settings, and then with these."""
    lines = ["@INCLUDE = docs/Doxyfile", f'OUTPUT_DIRECTORY = "{folder}"', *settings, ""]
    return run("doxygen", "-", input="\n".join(lines), cwd=ROOT)


def names_in(index):
    for scope in index.iterfind("compound"):
        if scope.get("kind") in ("namespace", "class", "struct"):
            prefix = scope.findtext("name")
            yield prefix
            for member in scope.iterfind("member"):
                name = f"{prefix}::{member.findtext('name')}"
                yield name
                yield from (f"{name}::{value.text}" for value in member.iterfind("enumvalue"))


class Reference(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        with tempfile.TemporaryDirectory() as folder:
            result = make_reference(folder, f'GENERATE_TAGFILE = "{folder}/index.xml"')
            assert result.returncode == 0, result.stdout
            cls.index = ElementTree.parse(Path(folder, "index.xml"))
        cls.names = set(names_in(cls.index))

    def test_it_shows_nothing_internal(self):
        files = [each.text for each in self.index.iterfind("compound/path")]
        bases = [each.text.partition("<")[0] for each in self.index.iterfind("compound/base")]
        shown = (*self.names, *files, *bases)
        self.assertEqual([name for name in shown if re.search(r"\bdetail\b", name)], [])

    def test_a_class_shows_what_it_inherits_through_an_internal_base(self):
        inherited = {"reader::on_read", "reader::on_active", "writer::on_write", "observer::on_event",
                     "decoder::on_error", "read_timeout::on_added", "work_token::release"}
        self.assertEqual({f"sluice::{name}" for name in inherited} - self.names, set())

    def test_it_has_each_name_that_stands_for_one_of_nettys(self):
        cells = [row["Sluice"] for row in table_rows(ROOT / "docs/netty.md") if "Sluice" in row]
        self.assertTrue(cells)
        given = {f"sluice::{name.strip('`')}" for cell in cells for name in cell.split(", ")}
        self.assertEqual(given - self.names, set())

    def test_a_broken_reference_fails_it(self):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "page.dox").write_text("/** \\mainpage\n\\ref sluice::unheard_of */\n")
            result = make_reference(folder, f'INPUT = "{folder}/page.dox"')
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("sluice::unheard_of", result.stdout)
