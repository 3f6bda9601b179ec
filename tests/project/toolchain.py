"""The project's root, its pages, and the build and the tools that ctest names in the environment."""

import os
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SLUICE_BUILD", ROOT / "build/release"))
CMAKE = os.environ.get("CMAKE", "cmake")
CXX = os.environ.get("CXX", "g++")


def run(*command, **options):
    """Returns the result, with all that the command printed in its `stdout`."""
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)


def succeed(*command, **options):
    """Returns all that the command printed, or fails the test with it."""
    result = run(*command, **options)
    assert result.returncode == 0, f"{' '.join(map(str, command))} gave {result.returncode}:\n{result.stdout}"
    return result.stdout


def install(folder, build=BUILD):
    """Returns the prefix of an installation in this folder, which has been moved since it was made."""
    succeed(CMAKE, "--install", build, "--prefix", folder / "staged")
    return (folder / "staged").rename(folder / "sluice")


def compile_program(source, *flags):
    return run(CXX, "-std=c++23", *flags, f"-I{ROOT}/include", "-xc++", "-",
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
