#!/usr/bin/env python3
"""Times 1 GiB transfers through the `http` example, by curl and by the `fetch` example.

Usage: transfers.py BUILD_FOLDER, after `./dev bench --help` has built it.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from harness.process import Process, RaceError

GIB = 1 << 30
ROUNDS = 5


@dataclass(frozen=True)
class Run:
    seconds: float
    client_cpu: float
    server_cpu: float


def run_client(command: list[str], core: int, server: Process) -> Run:
    """The clients here fail on a body that is cut short."""
    server_before = sum(server.cpu_ns_by_thread().values())
    start = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL,
                          preexec_fn=lambda: os.sched_setaffinity(0, {core})) as client:
        _, status, usage = os.wait4(client.pid, 0)
    if status != 0:
        raise RaceError(f"{command[0]} failed")
    return Run(time.monotonic() - start, usage.ru_utime + usage.ru_stime,
               (sum(server.cpu_ns_by_thread().values()) - server_before) / 1e9)


def report(build: Path, server: Process, url: str, core: int, upload: str) -> None:
    curl = ["curl", "--silent", "--fail", "--noproxy", "*"]
    curl_http2 = [*curl, "--http2-prior-knowledge"]
    download = f"{url}/stream/{GIB}"
    echo = ["-X", "POST", "-T", upload, f"{url}/echo"]
    transfers = {"Download, by curl": [*curl, download],
                 "Download, by `fetch`": [f"{build}/examples/fetch", download],
                 "Upload and its echo, by curl": [*curl, *echo],
                 "Download over HTTP/2, by curl": [*curl_http2, download],
                 "Upload and its echo over HTTP/2, by curl": [*curl_http2, *echo]}
    print("| 1 GiB | Seconds | Client's CPU | Server's CPU |\n|---|--:|--:|--:|")
    for name, command in transfers.items():
        runs = [run_client(command, core, server) for _ in range(ROUNDS)]
        columns = zip(*((run.seconds, run.client_cpu, run.server_cpu) for run in runs))
        print(f"| {name} | {' | '.join(f'{statistics.median(each):.2f}' for each in columns)} |")


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    build = Path(sys.argv[1])
    server_core, client_core = sorted(os.sched_getaffinity(0))[:2]
    command = [f"{build}/examples/http", "--threads", "1", "--port", "0"]
    with Process("http", command, {server_core}) as server, tempfile.NamedTemporaryFile() as upload:
        upload.truncate(GIB)
        url = "http://" + server.read_line(30).split()[2]
        before = server.resident_bytes()
        report(build, server, url, client_core, upload.name)
        print(f"\nThe server had {before >> 20} MiB at first, and {server.peak_bytes() >> 20} MiB at most.")


if __name__ == "__main__":
    main()
