"""The conditions that all contestants share: the programs, the cores and the rounds."""

import os
from collections.abc import Sequence
from pathlib import Path

from . import daemons, jvm
from .contestants import Contestant, Kind
from .fixtures import Fixtures
from .process import RaceError


class Track:
    def __init__(self, build: Path, rounds: int, seconds: float, jvm_warm_up: float) -> None:
        cores = sorted(os.sched_getaffinity(0))
        if len(cores) < 2:
            raise RaceError("a race needs two cores: one for the server and one for the load")
        self.load_cores = {cores[0]}
        self.server_cores = {cores[1]}
        self.rounds = rounds
        self.seconds = seconds
        self._jvm_warm_up = jvm_warm_up
        self._build = build.resolve()
        self._jvm = jvm.Jvm(self._build.parent / "peers")
        self._fixtures = Fixtures(self._build / "bench" / "fixtures")

    def prepare(self, contestants: Sequence[Contestant]) -> None:
        """Finds or builds every program now, so that none is missed halfway through the race."""
        self.built("bench/load")
        self._fixtures.prepare()
        for contestant in contestants:
            self.command(contestant)
        if any(contestant.kind is Kind.JAVA for contestant in contestants):
            self._jvm.prepare()
        # The harness itself keeps off the server's core.
        os.sched_setaffinity(0, self.load_cores)

    def built(self, program: str) -> str:
        path = self._build / program
        if not path.is_file():
            raise RaceError(f"{path} has not been built")
        return str(path)

    def command(self, contestant: Contestant, port: int = 0, backend: str = "") -> list[str]:
        words = [self._fixtures.fill(word).replace("{port}", str(port)).replace("{backend}", backend)
                 for word in contestant.command]
        program, *arguments = words
        match contestant.kind:
            case Kind.BUILT:
                return [self.built(program), *arguments]
            case Kind.JAVA:
                return [*self._jvm.command(), program, *arguments]
            case Kind.HAPROXY:
                return daemons.haproxy(words)
            case Kind.NGINX:
                return daemons.nginx(words, self._fixtures)
            case Kind.REDIS:
                return daemons.redis(words, self._fixtures)
            case Kind.MOSQUITTO:
                return daemons.mosquitto(words, self._fixtures)
            case Kind.EXTRA:
                return words

    def warm_up_seconds(self, contestant: Contestant) -> float:
        return self._jvm_warm_up if contestant.kind is Kind.JAVA else self.seconds
