"""Save a record in the form that a file's extension asks for."""

import os
from collections.abc import Sequence
from pathlib import Path

from freewidth.errors import InputError
from freewidth.files import write_atomically
from freewidth.phrases import listed
from freewidth.report.backend import load_matplotlib
from freewidth.report.saved import Record, to_json
from freewidth.report.spreadsheet import to_csv

EXTENSIONS = (".json", ".csv", ".html", ".png", ".svg")


def extension_of(path: str | os.PathLike[str], known: Sequence[str] = EXTENSIONS) -> str:
    extension = Path(path).suffix.lower()
    if extension not in known:
        raise InputError(f"Cannot tell what to write to {path}. The extensions are {listed(known)}.")
    return extension


def save(record: Record, path: str | os.PathLike[str]) -> None:
    content = _content(record, extension_of(path))
    write_atomically(path, lambda scratch: scratch.write_bytes(content))


def _content(record: Record, extension: str) -> bytes:
    if extension == ".json":
        return to_json(record).encode()
    if extension == ".csv":
        return to_csv(record)
    load_matplotlib()  # only now, since it takes as long as a small solve
    if extension == ".html":
        from freewidth.report.page import page

        return page(record).encode()
    from freewidth.report.images import image

    return image(record, extension.removeprefix("."))
