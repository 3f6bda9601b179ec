"""The command lines that run the system's own servers in the foreground, as one process each."""

import os
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from .process import RaceError

_PEERS = Path(__file__).resolve().parent.parent / "peers"


def haproxy(variables: Sequence[str]) -> list[str]:
    """Each NAME=VALUE goes in its environment."""
    return ["env", *variables, _find("haproxy"), "-db", "-f", str(_PEERS / "haproxy.cfg")]


def nginx(variables: Sequence[str], fill: Callable[[str], str], folder: Path) -> list[str]:
    """Its configuration cannot read the environment, so each NAME=VALUE is written into a copy."""
    text = fill((_PEERS / "nginx.conf").read_text())
    for variable in variables:
        name, value = variable.split("=", 1)
        text = text.replace(f"{{{name}}}", value)
    configuration = folder / "nginx.conf"
    configuration.write_text(text)
    return [_find("nginx"), "-e", "stderr", "-p", str(folder), "-c", str(configuration)]


def _find(name: str) -> str:
    # Debian puts them where only root's PATH looks.
    program = shutil.which(name, path=os.pathsep.join([*os.get_exec_path(), "/usr/sbin"]))
    if program is None:
        raise RaceError(f"{name} is not installed. To race without it, pass --without {name}.")
    return program
