"""Seeded text for the inputs of the features. It compresses about as well as a web API's replies do."""

import json
import random
import string
from collections.abc import Callable, Sequence

ASCII = string.ascii_lowercase
NON_ASCII = "abcäöüéñабвгдеж日本語中文字🙂"

Sizes = Callable[[random.Random], int]


def always(size: int) -> Sizes:
    return lambda _: size


def mixed(dice: random.Random) -> int:
    """From 1 B to 4 KiB, with each power of two as likely as any other."""
    return int(2 ** dice.uniform(0, 12))


class Author:
    def __init__(self, alphabet: str = ASCII) -> None:
        self.dice = random.Random(1)
        self._words = ["".join(self.dice.choices(alphabet, k=self.dice.randint(2, 9))) for _ in range(2000)]

    def words(self, count: int) -> str:
        return " ".join(self.dice.choices(self._words, k=count))

    def text(self, size: int) -> bytes:
        return self.words(size // 3 + 1).encode()[:size]

    def record(self) -> dict[str, object]:
        return {"id": self.dice.randrange(10**6), "name": self.words(2), "tags": self.words(2).split(),
                "note": f'"{self.words(3)}"\n', "seen": self.dice.random() < 0.5}

    def document(self, size: int) -> bytes:
        """JSON of at least that size."""
        records: list[bytes] = []
        while size > 0:
            records.append(json.dumps(self.record(), ensure_ascii=False, separators=(",", ":")).encode())
            size -= len(records[-1])
        return records[0] if len(records) == 1 else b"[" + b",".join(records) + b"]"

    def many(self, make: Callable[[int], bytes], sizes: Sizes, total: int) -> Sequence[bytes]:
        """As many as it takes to reach that total of bytes."""
        made: list[bytes] = []
        while total > 0:
            made.append(make(sizes(self.dice)))
            total -= len(made[-1])
        return made
