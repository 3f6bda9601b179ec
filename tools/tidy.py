#!/usr/bin/env python3
"""Runs clang-tidy on the given files, a folder at a time. Usage: tidy.py BUILD_FOLDER FILE...

Nearly all of clang-tidy's time on a file goes into the standard headers, and precompiling them does not help.
So the files of a folder are checked as one translation unit, and those that clash in it move to another.
"""

import os
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path

_QUIET = ("--quiet", "--extra-arg=-fno-caret-diagnostics")  # The second drops "N warnings generated".
_MAIN = re.compile(r"^int main\(", re.MULTILINE)
_COMPILE_ERROR = re.compile(r"^(.+?):\d+:\d+: error: .*\[clang-diagnostic-error\]$", re.MULTILINE)
_START_OF_FINDING = re.compile(r"^(?=.+:\d+:\d+: (?:error|warning): )", re.MULTILINE)

Batch = list[Path]


def tidy(build: str, batch: Batch) -> subprocess.CompletedProcess[str]:
    """The last file gives the compile command and the configuration, and the others come before it."""
    includes = [f"--extra-arg=-include{file}" for file in batch[:-1]]
    includes.append(f"--extra-arg=-I{Path('include').resolve()}")  # A header's command is only a guess.
    return subprocess.run(["clang-tidy-19", "-p", build, *_QUIET, "--extra-arg=-ferror-limit=0",
                           *includes, batch[-1]],
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def by_folder(files: list[str]) -> list[Batch]:
    """Each module's source is one batch. So are the public headers, ending with the one that none includes.

    No batch has two `main`s.
    """
    batches: defaultdict[Path, Batch] = defaultdict(list)
    with_program: set[Path] = set()
    for file in sorted(map(Path, files), key=lambda it: (it.suffix == ".cpp", it.name == "sluice.hpp", it)):
        depth = {"include": 1, "src": 2}.get(file.parts[0])
        folder = Path(*file.parent.parts[:depth])
        if _MAIN.search(file.read_text(encoding="utf-8")):
            folder = file if folder in with_program else folder
            with_program.add(folder)
        batches[folder].append(file.resolve())
    return sorted(batches.values(), key=len, reverse=True)  # Large ones start first.


def check(build: str, batch: Batch) -> Iterator[subprocess.CompletedProcess[str]]:
    """Splits the batch until each part compiles, or is a single file."""
    result = tidy(build, batch)
    errors = _COMPILE_ERROR.findall(result.stdout) if len(batch) > 1 else []
    if not errors:
        yield result
        return
    clashing = [file for file in batch if str(file) in errors]
    if len(clashing) in (0, len(batch)):
        clashing = batch[len(batch) // 2:]
    yield from check(build, [file for file in batch if file not in clashing])
    yield from check(build, clashing)


def main() -> int:
    build, *files = sys.argv[1:]
    shown: set[str] = set()
    passed = True
    with ThreadPoolExecutor(int(os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", os.cpu_count() or 1))) as pool:
        batches = by_folder(files)
        print(f"clang-tidy: files {len(files)}, batches {len(batches)}", flush=True)
        for result in chain.from_iterable(pool.map(lambda batch: list(check(build, batch)), batches)):
            passed = passed and result.returncode == 0
            # A finding in a header comes from every batch that includes it.
            for finding in _START_OF_FINDING.split(result.stdout):
                if (headline := finding.partition("\n")[0]) not in shown:
                    shown.add(headline)
                    print(finding, end="", flush=True)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
