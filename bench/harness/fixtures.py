"""The files that all contestants share."""

from pathlib import Path

from .process import run_to_end


class Fixtures:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._certificate = folder / "cert.pem"
        self._key = folder / "key.pem"

    def prepare(self) -> None:
        self._folder.mkdir(exist_ok=True)
        run_to_end("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
                   "-noenc", "-subj", "/CN=localhost", "-keyout", str(self._key),
                   "-out", str(self._certificate))

    def fill(self, text: str) -> str:
        """Puts each file's path in place of its placeholder."""
        return text.replace("{cert}", str(self._certificate)).replace("{key}", str(self._key))
