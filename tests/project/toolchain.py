"""The project's root, its pages, and the compiler that ctest names in the environment."""

import os
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def run(*command, **options):
    """Returns the result, with all that the command printed in its `stdout`."""
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)


def check_syntax(source):
    return run(os.environ.get("CXX", "g++"), "-std=c++23", "-fsyntax-only", f"-I{ROOT}/include", "-xc++", "-",
               input=source, env={**os.environ, "LC_ALL": "C"})


def cpp_blocks(page):
    """Returns each C++ block of a Markdown file, as the number of its first line and its code."""
    text = page.read_text(encoding="utf-8")
    return [(text.count("\n", 0, block.start(1)) + 1, block[1])
            for block in re.finditer(r"^ *```cpp\n(.*?)^ *```$", text, re.MULTILINE | re.DOTALL)]
