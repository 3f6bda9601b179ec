"""Child processes that are pinned to cores, and that never outlive their `with` block."""

import contextlib
import os
import select
import signal
import subprocess
import tempfile
import time
from collections.abc import Sequence, Set
from pathlib import Path

_SECONDS_TO_EXIT = 3
_OUTPUT_LINES_SHOWN = 10


class RaceError(Exception):
    """A failure whose message tells the user all that they need."""


def run_to_end(*command: str) -> None:
    """Runs a tool, whose output is shown only if it fails."""
    try:
        result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    except OSError as error:
        raise RaceError(f"cannot run {command[0]}: {error.strerror}") from error
    if result.returncode != 0:
        raise RaceError(f"{Path(command[0]).name} failed:\n{result.stdout.rstrip()}")


class Process:
    """A child that we exchange lines with. Its other output is shown only if it fails."""

    def __init__(self, name: str, command: Sequence[str], cores: Set[int], *, talks: bool = True) -> None:
        self.name = name
        self._unread = b""
        self._log = tempfile.TemporaryFile()
        try:
            # A group of its own lets us end whatever it starts, and keeps Ctrl-C from reaching it first.
            self._child = subprocess.Popen(command, bufsize=0, stdin=subprocess.PIPE,
                                           stdout=subprocess.PIPE if talks else self._log, stderr=self._log,
                                           process_group=0, preexec_fn=lambda: os.sched_setaffinity(0, cores))
        except OSError as error:
            self._log.close()
            raise RaceError(f"{name}: cannot run {command[0]}: {error.strerror}") from error

    def __enter__(self) -> "Process":
        return self

    def __exit__(self, *exception: object) -> None:
        with self._log, self._child:
            try:
                self._signal(signal.SIGTERM)
                self.wait(_SECONDS_TO_EXIT)
            finally:
                self._signal(signal.SIGKILL)

    def wait(self, seconds: float) -> bool:
        """Whether the process ends in that time. It is not reaped, so its id cannot pass to another."""
        watched = os.pidfd_open(self._child.pid)
        try:
            return bool(select.select([watched], [], [], seconds)[0])
        finally:
            os.close(watched)

    def write_line(self, line: str = "") -> None:
        assert self._child.stdin
        try:
            self._child.stdin.write(f"{line}\n".encode())
        except BrokenPipeError as error:
            raise self.failure("ended early") from error

    def read_line(self, seconds: float) -> str:
        assert self._child.stdout
        deadline = time.monotonic() + seconds
        while b"\n" not in self._unread:
            if not select.select([self._child.stdout], [], [], max(0, deadline - time.monotonic()))[0]:
                raise self.failure(f"printed nothing for {seconds:.0f} s")
            received = self._child.stdout.read(4096)
            if not received:
                raise self.failure("ended early")
            self._unread += received
        line, self._unread = self._unread.split(b"\n", 1)
        return line.decode(errors="replace")

    def failure(self, problem: str) -> RaceError:
        """An error that ends with the last things that the process said."""
        self._log.seek(0)
        said = self._log.read().decode(errors="replace").splitlines()[-_OUTPUT_LINES_SHOWN:]
        return RaceError("\n  ".join([f"{self.name} {problem}", *said]))

    def cpu_ns_by_thread(self) -> dict[str, int]:
        """The time that each thread has spent on a core, in user and kernel mode."""
        times = {}
        for thread in Path(f"/proc/{self._child.pid}/task").iterdir():
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):  # The thread has just ended.
                times[thread.name] = int((thread / "schedstat").read_text().split()[0])
        return times

    def compiler_threads(self) -> list[str]:
        """Those of a JVM's JIT compiler."""
        found = []
        for thread in Path(f"/proc/{self._child.pid}/task").iterdir():
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                if "CompilerThre" in (thread / "comm").read_text():  # The kernel cuts names short.
                    found.append(thread.name)
        return found

    def peak_bytes(self) -> int:
        fields = Path(f"/proc/{self._child.pid}/status").read_text().split()
        return int(fields[fields.index("VmHWM:") + 1]) * 1024

    def resident_bytes(self) -> int:
        # smaps_rollup counts the pages, whereas statm and status only estimate them.
        fields = Path(f"/proc/{self._child.pid}/smaps_rollup").read_text().split()
        return int(fields[fields.index("Rss:") + 1]) * 1024

    def _signal(self, number: int) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._child.pid, number)
