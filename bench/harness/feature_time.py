"""The cost of a feature in process, with no socket."""

import contextlib
import http.client
import tempfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from .contestants import Contestant
from .feature_inputs import Input
from .measure import Latest, Measure, Run, Sample
from .process import Process
from .track import Track

_SECONDS_OF_GRACE = 120
_SHARE_OF_AN_IDLE_COMPILER = 0.1

MakeInput = Callable[[], Input]


@dataclass(frozen=True)
class FeatureTime(Measure[MakeInput]):
    """The time for one message, as the contestant's own program reports it. See features/main.cpp."""

    round_share: float = 0.4
    warm_up_share: float = 0.5  # There is far less code to compile than in a server.
    rewarm_share: float = 0.15
    unit = "ns a message"

    @contextlib.contextmanager
    def enter(self, contestant: Contestant, track: Track) -> Iterator[Run[MakeInput]]:
        with (Process(contestant.name, track.command(contestant), track.server_cores) as process,
              Latest[MakeInput, tuple[Input, Path]](_stored) as files):
            yield lambda make, seconds: _run_round(process, *files.get(make), seconds)


@contextlib.contextmanager
def _stored(make: MakeInput) -> Iterator[tuple[Input, Path]]:
    given = make()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "input"
        path.write_bytes(b"".join(len(piece).to_bytes(4) + piece for piece in given.pieces))
        yield given, path


def _compiler_seconds(process: Process) -> float:
    spent = process.cpu_ns_by_thread()
    return sum(spent.get(thread, 0) for thread in process.compiler_threads()) / 1e9


def _run_round(process: Process, given: Input, path: Path, seconds: float) -> Sample:
    compiled_before = _compiler_seconds(process)
    process.write_line(f'{seconds} "{path}" {given.variant}')
    cost, _, counted = process.read_line(_SECONDS_OF_GRACE).partition(" ")
    if counted != (expected := f"{len(given.numbers)} {sum(given.numbers)}"):
        raise process.failure(f"counted {counted}, and not {expected}")
    try:
        is_right = given.is_right_output(path.with_suffix(".sent").read_bytes())
    except (OSError, EOFError, IndexError, zlib.error, http.client.HTTPException) as error:
        raise process.failure(f"wrote something that cannot be decoded: {error!r}") from error
    if not is_right:
        raise process.failure("wrote something wrong")
    compiled = _compiler_seconds(process) - compiled_before
    return Sample(float(cost), compiling=compiled > _SHARE_OF_AN_IDLE_COMPILER * seconds)
