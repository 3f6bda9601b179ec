"""The project's root, its pages, and the compiler that ctest names in the environment."""

import os
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def run(*command, **options):
    """Returns the result, with all that the command printed in its `stdout`."""
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)


def compile_program(source, *flags):
    return run(os.environ.get("CXX", "g++"), "-std=c++23", *flags, f"-I{ROOT}/include", "-xc++", "-",
               input=source, env={**os.environ, "LC_ALL": "C"})


def check_syntax(source):
    return compile_program(source, "-fsyntax-only")


def cpp_blocks(page):
    """Returns each C++ block of a Markdown file, as the number of its first line and its code."""
    text = page.read_text(encoding="utf-8")
    return [(text.count("\n", 0, block.start(1)) + 1, block[1])
            for block in re.finditer(r"^ *```cpp\n(.*?)^ *```$", text, re.MULTILINE | re.DOTALL)]


def table_rows(page):
    """Returns each row of a Markdown file's tables, as a dictionary from heading to cell."""
    rows = []
    for table in re.findall(r"(?:^\|.*\n)+", page.read_text(encoding="utf-8"), re.MULTILINE):
        headings, _, *body = ([cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines())
        rows += [dict(zip(headings, cells)) for cells in body]
    return rows
