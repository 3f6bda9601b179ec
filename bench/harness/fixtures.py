"""The files that all contestants share."""

import itertools
import string
from pathlib import Path

from .process import run_to_end

STATIC_FILE_SIZE = 16 * 1024
LARGE_FILE_SIZE = 1024 * 1024


class Fixtures:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._certificate = folder / "cert.pem"
        self._key = folder / "key.pem"
        self._root = folder / "files"

    def prepare(self) -> None:
        self._root.mkdir(parents=True, exist_ok=True)
        # The load's file protocols expect these names and these letters.
        for size in (STATIC_FILE_SIZE, LARGE_FILE_SIZE):
            letters = itertools.islice(itertools.cycle(string.ascii_lowercase), size)
            (self._root / f"{size}.txt").write_text("".join(letters))
        run_to_end("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
                   "-noenc", "-subj", "/CN=localhost", "-keyout", str(self._key),
                   "-out", str(self._certificate))

    def fill(self, text: str) -> str:
        """Puts each path in place of its placeholder."""
        paths = {"{cert}": self._certificate, "{key}": self._key, "{root}": self._root}
        for placeholder, path in paths.items():
            text = text.replace(placeholder, str(path))
        return text
