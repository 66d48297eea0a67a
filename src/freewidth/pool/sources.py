"""Whatever the caller calls data, as a table or an array. A file's format is told from its content."""

import io
import mmap
import os
import re
import sys
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from freewidth.errors import InputError
from freewidth.pool import limits
from freewidth.pool.arrays import NPY_MAGIC, array_or_table, read_npy
from freewidth.pool.delimited import BULK_BYTES, Bytes, MappedFile, read_delimited
from freewidth.pool.digest import blocks_of, start_digest
from freewidth.pool.frames import read_json, read_parquet, table_of_frame
from freewidth.pool.options import ReadOptions, quoted, suggestion
from freewidth.pool.table import Table

STANDARD_INPUT = "-"
_JSON = re.compile(rb'\s*(\[\s*)?\{\s*["}]')
_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"


@dataclass(frozen=True)
class Source:
    content: Table | np.ndarray
    name: str | None = None  # a file's base name
    file_digest: Callable[[], str] | None = None


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def open_source(data: Any, options: ReadOptions, as_written: bool = False) -> Source:
    if not is_path(data):
        return Source(_in_memory(data))
    path = _path(data)
    raw: Bytes | None = None
    try:
        if data != STANDARD_INPUT and path.is_file():
            size = path.stat().st_size
            with path.open("rb") as stream:
                if stream.read(len(NPY_MAGIC)) == NPY_MAGIC:
                    digest = start_digest(blocks_of(path), size)
                    return Source(_in_memory(read_npy(stream)), path.name, digest)
                if size > BULK_BYTES:
                    limits.check_memory(f"The file {quoted(path.name)}", 2 * size)
                    raw = MappedFile(stream.fileno(), 0, access=mmap.ACCESS_READ)
                    raw.path = path.absolute()
    except OSError as error:
        raise _unreadable(path, error) from error
    raw = raw or read_bytes(data)
    digest = start_digest([memoryview(raw)], len(raw))
    return Source(_parse(raw, options, as_written), None if data == STANDARD_INPUT else path.name, digest)


def read_bytes(name: str | os.PathLike[str]) -> bytes:
    if name == STANDARD_INPUT:
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("Nothing is piped to standard input. Pipe a table in, or name a file.")
        return _drained(sys.stdin)
    path = _path(name)
    try:
        if path.is_fifo():
            return _drained(path)
        if path.exists() and not path.is_file():
            raise InputError(f"{str(path)!r} is a folder or a device. Name a file.")
        limits.check_memory(f"The file {quoted(path.name)}", 2 * path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise _unreadable(path, error) from error


def as_utf8(raw: Bytes, encoding: str | None) -> Bytes:
    if encoding is not None:
        try:
            return str(raw, encoding).removeprefix("\ufeff").encode()
        except (LookupError, ValueError) as error:
            raise InputError(f"The file cannot be read as {encoding} ({error}). Check --encoding.") from error
    if np.frombuffer(raw, np.uint8).max(initial=0) < 128:  # ASCII is UTF-8 already
        return raw
    from bs4 import UnicodeDammit

    decoded = UnicodeDammit(bytes(raw), user_encodings=["utf-8", "windows-1252"])
    if decoded.unicode_markup is None or decoded.contains_replacement_characters:
        raise InputError(
            "The file is not text in a known encoding. Name it with --encoding, or save it as UTF-8."
        )
    return decoded.unicode_markup.encode(errors="replace")


@lru_cache(maxsize=2)
def _drained(pipe: Any) -> bytes:
    """A pipe can be read only once, and the chosen rows may be wanted from it later."""
    content = pipe.read_bytes() if isinstance(pipe, Path) else getattr(pipe, "buffer", pipe).read()
    return content.encode() if isinstance(content, str) else content


def _path(name: str | os.PathLike[str]) -> Path:
    if "\0" in os.fspath(name):
        raise InputError(f"{quoted(os.fspath(name))} is no path. Name a file.")
    return Path(os.path.expanduser(name))


def _unreadable(path: Path, error: OSError) -> InputError:
    advice = "Check the path."
    if isinstance(error, FileNotFoundError) and os.access(path.parent, os.R_OK) and path.parent.is_dir():
        alike = sorted(name for name in os.listdir(path.parent) if name.endswith(path.suffix))
        advice = suggestion(path.name, alike[:2000], "files there") if alike else advice
    return InputError(f"Cannot read {str(path)[:300]!r}: {error.strerror or error}. {advice}")


def _in_memory(data: Any) -> Table | np.ndarray:
    return table_of_frame(data) or array_or_table(data)


def _parse(raw: Bytes, options: ReadOptions, as_written: bool) -> Table | np.ndarray:
    if raw[:2] == b"\x1f\x8b":
        raw = _gunzip(bytes(raw))
    start = raw[:100]
    if start.startswith(b"PK\x03\x04"):
        from freewidth.pool.workbook import read_workbook

        return read_workbook(bytes(raw), options)
    if start.startswith(_OLD_WORKBOOK):
        raise InputError("The workbook is an old .xls or has a password. Save it as plain xlsx or CSV.")
    if start.startswith(NPY_MAGIC):
        return _in_memory(read_npy(io.BytesIO(raw)))
    if start.startswith(b"PAR1") and (raw[-4:] == b"PAR1" or start[4:5] == b"\x15"):
        return read_parquet(bytes(raw))
    text = as_utf8(raw, options.encoding)
    return read_json(bytes(text)) if _JSON.match(text) else read_delimited(text, options, as_written)


def _gunzip(raw: bytes) -> bytes:
    import gzip

    unpacked = io.BytesIO()
    try:
        with gzip.open(io.BytesIO(raw)) as stream:
            while block := stream.read(2**24):
                unpacked.write(block)
                limits.check_memory("The unpacked file", 4 * unpacked.tell())
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"The gzip file is damaged ({error}). Compress it again.") from error
    return unpacked.getvalue()
