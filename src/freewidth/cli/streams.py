"""Writing to standard output and standard error, whatever is at the other end."""

import os
import sys
from typing import TextIO

from freewidth.errors import InputError
from freewidth.report.words import printable


def is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty() and os.environ.get("TERM") != "dumb"


def say(text: str) -> None:
    """Print to standard output. A reader that has seen enough, such as `head`, is no fault."""
    try:
        _write(sys.stdout, text)
    except BrokenPipeError:
        _silence(sys.stdout)
    except OSError as error:
        _silence(sys.stdout)
        raise InputError(f"Cannot write to standard output: {error.strerror}. Send it elsewhere.") from error


def tell(message: str) -> None:
    """Print a message, which may quote users' text, to standard error."""
    try:
        _write(sys.stderr, inert(message))
    except OSError:
        _silence(sys.stderr)


def inert(text: str) -> str:
    """Lines of text without any control code."""
    return "\n".join(map(printable, text.split("\n")))


def _write(stream: TextIO | None, text: str) -> None:
    if stream is not None:
        encoding = stream.encoding or "utf-8"
        print(
            text.rstrip("\n").encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True
        )


def _silence(stream: TextIO) -> None:
    # Python flushes the stream again at exit, and would report the same fault then.
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
