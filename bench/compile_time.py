#!/usr/bin/env python3
"""Times the compiler on the README's server, and on a small one that uses Beast. Prints a Markdown table."""

import re
import resource
import shutil
import statistics
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ROUNDS = 3


def cpu_seconds(compiler: str, level: str, source: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([compiler, "-std=c++23", level, f"-I{ROOT}/include", "-xc++", "-c", "-o/dev/null", "-"],
                   input=source, text=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    ours = re.findall(r"```cpp\n(.*?)```", (ROOT / "README.md").read_text(encoding="utf-8"), re.DOTALL)[0]
    theirs = (ROOT / "bench/peers/beast/small_server.cpp").read_text(encoding="utf-8")
    print("| Compiler | The README's server | A small Beast server | Ratio |\n|---|--:|--:|--:|")
    for compiler in filter(shutil.which, ("g++", "clang++-19")):
        for level in ("-O0", "-O2"):
            rounds = [(cpu_seconds(compiler, level, ours), cpu_seconds(compiler, level, theirs))
                      for _ in range(ROUNDS)]
            sluice, beast = map(statistics.median, zip(*rounds))
            ratio = statistics.median(first / second for first, second in rounds)
            print(f"| `{compiler} {level}` | {sluice:.1f} s | {beast:.1f} s | {ratio:.2f} |", flush=True)


if __name__ == "__main__":
    main()
