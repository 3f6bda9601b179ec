#!/usr/bin/env python3
"""Checks that a module includes only those above it, and that public headers show nothing foreign.

The arguments are files, relative to the project's root. Those outside the library are passed over.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

CORE = ("base", "buffer", "loop", "channel", "transport", "bootstrap", "codec", "handler", "testing")
UMBRELLA = "sluice/sluice.hpp"

_LIBRARY_FILE = re.compile(r"(?:include/sluice|src)/(?:(?P<module>\w+)/)?")
_INCLUDE = re.compile(r'\s*#\s*include\s*(?P<bracket>[<"])(?P<name>[^>"]+)')
_STANDARD_HEADER = re.compile(r"[a-z_]+")
_USES = re.compile(r"\bUSES ([\w\s]+)")


def build_file_of(module: str) -> Path:
    return Path(__file__).parents[1] / "src" / module / "CMakeLists.txt"


def visible_to(module: str) -> set[str]:
    """A module of the core sees those above it. An optional one sees the core, and what it USES."""
    if module in CORE:
        return set(CORE[:CORE.index(module) + 1])
    uses = _USES.search(build_file_of(module).read_text(encoding="utf-8"))
    return {module, *CORE}.union(*map(visible_to, uses[1].split() if uses else []))


def objection(module: str | None, is_public: bool, name: str, is_quoted: bool) -> str | None:
    """Says why a file of this module may not include this header, if it may not."""
    is_ours = is_quoted or name.startswith("sluice/")
    if is_public and (is_quoted or not (is_ours or _STANDARD_HEADER.fullmatch(name))):
        return f"a public header may include only public and standard C++ headers, not {name}"
    if module is None or not is_ours:
        return None
    if name == UMBRELLA:
        return f"{module} may not include {name}, which holds every module"
    folder, slash, _ = name.removeprefix("sluice/").partition("/")
    if slash and folder not in visible_to(module):
        return f"{module} may include only itself and the modules above it, not {name}"
    if module not in CORE and is_quoted and folder != module:
        return f"{module} is built on the public API, and may not include {name}"
    return None


def problems(path: Path) -> Iterator[str]:
    place = _LIBRARY_FILE.match(path.as_posix())
    if place is None:
        return
    module = place["module"]
    if module is not None and module not in CORE and not build_file_of(module).exists():
        yield f"{path}: give the module {module} a CMakeLists.txt, or its place in tools/check_includes.py"
        return
    is_public = path.is_relative_to("include")
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), start=1):
        if found := _INCLUDE.match(line):
            if reason := objection(module, is_public, found["name"], is_quoted=found["bracket"] == '"'):
                yield f"{path}:{number}: {reason}"
        elif module is not None and module not in CORE and "sluice::detail" in line:
            yield f"{path}:{number}: {module} is built on the public API, and may not use sluice::detail"


def main() -> int:
    found = [problem for argument in sys.argv[1:] for problem in problems(Path(argument))]
    for problem in found:
        print(problem)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
