"""Every relative link of every page leads somewhere, and the README's tables lead to every page."""

import re
import tempfile
import unittest
from pathlib import Path

from toolchain import ROOT

README = ROOT / "README.md"


def pages():
    folders = [each for each in ROOT.iterdir() if each.is_dir() and not each.name.startswith((".", "build"))]
    return sorted([*ROOT.glob("*.md"), *(page for folder in folders for page in folder.rglob("*.md"))])


def prose_of(page):
    return re.sub(r"^ *```.*?^ *```$", "", page.read_text(encoding="utf-8"), flags=re.MULTILINE | re.DOTALL)


def anchors_of(page):
    """As GitHub makes them: a heading in lower case without punctuation, and a number if it is repeated."""
    names = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
             for heading in re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)]
    return {f"{name}-{names[:at].count(name)}" if name in names[:at] else name
            for at, name in enumerate(names)}


def broken_links(page):
    for link in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose_of(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if "://" not in link and not (target.exists() and (not anchor or anchor in anchors_of(target))):
            yield link


class Links(unittest.TestCase):
    def test_every_link_resolves(self):
        broken = [f"{page.relative_to(ROOT)}: {link}" for page in pages() for link in broken_links(page)]
        self.assertFalse(broken, "\n".join(broken))

    def test_every_page_has_a_row_in_the_readme(self):
        listed = {ROOT / link for link in re.findall(r"^\| \[.*?\]\((.*?)\)", prose_of(README), re.MULTILINE)}
        self.assertEqual(set(pages()) - listed, {README})

    def test_a_missing_file_or_heading_is_found(self):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "other.md").write_text("# A read's `way`\n## Twice\n## Twice\n```sh\n# Code\n```\n")
            page = Path(folder, "page.md")
            page.write_text("# Top\n[a](#top) [b](other.md#a-reads-way) [c](other.md#twice-1) `[](int)`\n"
                            "[d](#bottom) [`e`](other.md#code) ![f](gone.svg) [g](https://example.com/)\n")
            self.assertEqual(list(broken_links(page)), ["#bottom", "other.md#code", "gone.svg"])
