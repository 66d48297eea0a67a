"""Writing files so that nothing is lost, half-written or run as a formula."""

import os
import re
import shutil
from collections.abc import Callable
from pathlib import Path

from freewidth.errors import InputError

_FORMULA = re.compile(r"\s*[=+\-@].", re.DOTALL)
_SIGNED_NUMBER = re.compile(r"\s*[+-][$€£]?[\d.,' ]*(e[+-]?\d+|inf)?\s*[%$€£]?\s*", re.IGNORECASE)


def write_atomically(path: str | os.PathLike[str], write: Callable[[Path], object]) -> None:
    """Have `write` fill a scratch file with the same extension, then move that into place."""
    # Resolved, so that a symbolic link keeps pointing at the new content.
    target = Path(os.path.realpath(path))
    scratch = target.parent / f".freewidth-{os.urandom(6).hex()}{Path(path).suffix}"
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"Cannot write {path}: it is a folder or a device. Name a file.")
        if not target.parent.is_dir():
            raise InputError(f"Cannot write {path}: its folder does not exist. Create the folder first.")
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
