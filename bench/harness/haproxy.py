"""Finds the system's HAProxy."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from .process import RaceError

_CONFIGURATION = Path(__file__).resolve().parent.parent / "peers" / "haproxy.cfg"


def command(variables: Sequence[str]) -> list[str]:
    """Runs it in the foreground as one process, with these NAME=VALUE in its environment."""
    # Debian puts it where only root's PATH looks.
    program = shutil.which("haproxy", path=os.pathsep.join([*os.get_exec_path(), "/usr/sbin"]))
    if program is None:
        raise RaceError("haproxy is not installed. To race without it, pass --without haproxy.")
    return ["env", *variables, program, "-db", "-f", str(_CONFIGURATION)]
