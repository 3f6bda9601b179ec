"""The command lines that run the system's own servers in the foreground, as one process each."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from .fixtures import Fixtures
from .process import RaceError

_PEERS = Path(__file__).resolve().parent.parent / "peers"


def haproxy(variables: Sequence[str]) -> list[str]:
    """Each NAME=VALUE goes in its environment."""
    return ["env", *variables, _find("haproxy"), "-db", "-f", str(_PEERS / "haproxy.cfg")]


def nginx(variables: Sequence[str], fixtures: Fixtures) -> list[str]:
    return [_find("nginx"), "-e", "stderr", "-p", str(fixtures.folder),
            "-c", _configure("nginx.conf", variables, fixtures)]


def redis(variables: Sequence[str], fixtures: Fixtures) -> list[str]:
    return [_find("redis-server"), _configure("redis.conf", variables, fixtures),
            "--dir", str(fixtures.folder)]


def mosquitto(variables: Sequence[str], fixtures: Fixtures) -> list[str]:
    return [_find("mosquitto"), "-c", _configure("mosquitto.conf", variables, fixtures)]


def _configure(file: str, variables: Sequence[str], fixtures: Fixtures) -> str:
    """These files cannot read the environment, so each NAME=VALUE is written into a copy."""
    text = fixtures.fill((_PEERS / file).read_text())
    for variable in variables:
        name, value = variable.split("=", 1)
        text = text.replace(f"{{{name}}}", value)
    copy = fixtures.folder / file
    copy.write_text(text)
    return str(copy)


def _find(name: str) -> str:
    # Debian puts them where only root's PATH looks.
    program = shutil.which(name, path=os.pathsep.join([*os.get_exec_path(), "/usr/sbin"]))
    if program is None:
        raise RaceError(f"{name} is not installed. To race without it, pass --without {name}.")
    return program
