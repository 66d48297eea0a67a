"""Writing files so that nothing is lost, half-written or run as a formula."""

import os
import re
import shutil
from collections.abc import Callable
from pathlib import Path

from freewidth.errors import InputError

_FORMULA = re.compile(r"\s*[=+\-@].", re.DOTALL)
_SIGNED_NUMBER = re.compile(r"\s*[+-][$€£]?[\d.,' ]*(e[+-]?\d+|inf)?\s*[%$€£]?\s*", re.IGNORECASE)


def check_writable(path: str | os.PathLike[str]) -> Path:
    """The file that writing to `path` would replace. A symbolic link is followed, and so kept."""
    target = Path(os.path.realpath(path))
    if os.path.exists(target) and not os.path.isfile(target):
        raise InputError(f"Cannot write {path}: it is a folder or a device. Name a file.")
    if not os.path.isdir(target.parent):
        raise InputError(f"Cannot write {path}: its folder does not exist. Create the folder first.")
    if not os.access(target.parent, os.W_OK) or (os.path.exists(target) and not os.access(target, os.W_OK)):
        raise InputError(f"Cannot write {path}: it or its folder is read-only. Choose another place.")
    return target


def write_atomically(path: str | os.PathLike[str], write: Callable[[Path], object]) -> None:
    """Have `write` fill a scratch file with the same extension, then move that into place."""
    target = check_writable(path)
    scratch = target.parent / f".freewidth-{os.urandom(6).hex()}{Path(path).suffix}"
    try:
        scratch.touch(exist_ok=False)
        try:
            if target.exists():
                shutil.copymode(target, scratch)
            write(scratch)
            os.replace(scratch, target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}. Choose another place.") from error


def spreadsheet_safe(text: str) -> str:
    """A CSV cell that a spreadsheet shows as text: an apostrophe goes before what it would compute."""
    return f"'{text}" if _FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text) else text
