"""Progress goes to standard error, so that standard output is nothing but Markdown."""

import sys

_ERASE_LINE = "\x1b[K"


def note(text: str) -> None:
    """Shows a line that stays."""
    clear()
    print(text, file=sys.stderr, flush=True)


def status(text: str) -> None:
    """Shows what is happening now: in place on a terminal, and as a new line elsewhere."""
    if sys.stderr.isatty():
        print(_ERASE_LINE + text, end="\r", file=sys.stderr, flush=True)
    else:
        note(text)


def clear() -> None:
    if sys.stderr.isatty():
        status("")
