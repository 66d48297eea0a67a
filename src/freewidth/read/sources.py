"""Whatever the caller calls data, as a table or an array. A file's format is told from its content."""

import gzip
import io
import mmap
import os
import re
import sys
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

import numpy as np

from freewidth import limits
from freewidth.errors import InputError
from freewidth.options import ReadOptions
from freewidth.phrases import quoted, quoted_list, suggestion
from freewidth.read.arrays import NPY_MAGIC, array_or_table, read_npy
from freewidth.read.delimited import USUAL, Bytes, MappedFile, ReadParameters, read_delimited
from freewidth.read.digest import blocks_of, start_digest
from freewidth.read.frames import read_arrow, read_json, table_of_frame
from freewidth.read.migration import as_stated
from freewidth.read.table import Table

STANDARD_INPUT = "-"
_JSON = re.compile(rb'\s*((#|//|```).*\n\s*){0,100}(\[\s*)?\{\s*["}]')
_ZIP, _OLD_WORKBOOK = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_OTHER_FORMATS = {
    rb"\x89HDF|CDF[\x01\x02]|MATLAB \d": "an HDF5, NetCDF or MATLAB file",
    rb"\$FL[23]": "an SPSS file",
    rb"<stata_dta>|[n-s][\x01\x02]\x01\x00": "a Stata file",
    rb"\x00{12}\xc2\xea\x81|HEADER RECORD\*": "a SAS file",
    rb"RD[XA]\d\n|X\n\x00\x00": "an R data file",
    rb"SQLite format 3": "an SQLite database or GeoPackage",
    rb"\x80[\x02-\x05]": "a Python pickle, which could run code",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf": "compressed with neither gzip nor zip",
    rb"#FPS1": "an FPS file of hex fingerprints",
    rb"%PDF-|(?i:<\?xml|<!doctype|<html)": "a PDF, XML or HTML document",
}


@dataclass(frozen=True)
class Source:
    content: Table | np.ndarray
    name: str | None = None  # a file's base name
    file_digest: Callable[[], str] | None = None


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def open_source(data: Any, options: ReadOptions, parameters: ReadParameters = USUAL) -> Source:
    if not options.first_rules:
        return _open(data, options, parameters)
    source = _open(data, replace(options, skip_footer=options.skip_footer or 0), parameters)
    table = source.content
    return replace(source, content=as_stated(table, options.stated)) if isinstance(table, Table) else source


def _open(data: Any, options: ReadOptions, parameters: ReadParameters) -> Source:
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
                if size > parameters.bulk_bytes:
                    limits.check_memory(f"The file {quoted(path.name)}", 2 * size)
                    raw = MappedFile(stream.fileno(), 0, access=mmap.ACCESS_READ)
                    raw.path = path.absolute()
    except OSError as error:
        raise _unreadable(path, error) from error
    raw = raw or read_bytes(data)
    digest = start_digest([memoryview(raw)], len(raw))
    return Source(_parse(raw, options, parameters), None if data == STANDARD_INPUT else path.name, digest)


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


def as_utf8(raw: Bytes, encoding: str | None) -> tuple[Bytes, str | None]:
    """The text as UTF-8, and the encoding that it was in."""
    if encoding in (None, "utf-8") and np.frombuffer(raw, np.uint8).max(initial=0) < 128:
        return raw, "utf-8"
    if encoding is not None:
        try:
            return str(raw, encoding).removeprefix("\ufeff").encode(), encoding
        except (LookupError, ValueError) as error:
            raise InputError(f"The file cannot be read as {encoding} ({error}). Check --encoding.") from error
    from bs4 import UnicodeDammit

    decoded = UnicodeDammit(bytes(raw), user_encodings=["utf-8", "windows-1252"])
    if decoded.unicode_markup is None or decoded.contains_replacement_characters:
        raise InputError("The file's encoding is unknown. Name it with --encoding, or save it as UTF-8.")
    return decoded.unicode_markup.encode(errors="replace"), decoded.original_encoding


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


def _parse(raw: Bytes, options: ReadOptions, parameters: ReadParameters) -> Table | np.ndarray:
    try:
        if raw[:2] == b"\x1f\x8b":
            raw = _unpacked(gzip.open(io.BytesIO(raw)))  # noqa: SIM115 (in memory)
        if raw[:4] == _ZIP:
            raw = _only_member(bytes(raw))
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile, RuntimeError, UnicodeError) as error:
        raise InputError(f"Bad zip or gzip file ({quoted(str(error))}). Save it again.") from error
    start = raw[:100]
    if start.startswith((_ZIP, _OLD_WORKBOOK)):
        from freewidth.read.workbook import read_workbook

        return read_workbook(bytes(raw), options)
    if start.startswith(NPY_MAGIC):
        return _in_memory(read_npy(io.BytesIO(raw)))
    if start.startswith((b"ARROW1\0", b"PAR1\x15")) or start[:4] == raw[-4:] == b"PAR1":
        return read_arrow(bytes(raw))
    for magic, what in _OTHER_FORMATS.items():
        if re.match(magic, start):
            raise InputError(f"The file is {what}, and is not read. Save the table as CSV or Parquet.")
    text, encoding = as_utf8(raw, options.encoding)
    if _JSON.match(text):
        return read_json(bytes(text), parameters.bulk_bytes).read_with(encoding=encoding)
    return read_delimited(text, options, parameters).read_with(encoding=encoding)


def _only_member(raw: bytes) -> bytes:
    """The file in a zip or .npz archive. A workbook is a zip archive too, and stays as it is."""
    archive = zipfile.ZipFile(io.BytesIO(raw))
    names = [name for name in archive.namelist() if not re.search(r"/$|^__MACOSX/|\.DS_Store$", name)]
    if {"[Content_Types].xml", "content.xml"} & set(names):
        limits.check_memory("The unpacked workbook", 2 * sum(part.file_size for part in archive.infolist()))
        return raw
    if len(names) != 1:
        raise InputError(f"The archive holds {len(names)} files ({quoted_list(names)}). Give just one.")
    return _unpacked(archive.open(names[0]))


def _unpacked(stream: IO[bytes] | gzip.GzipFile) -> bytes:
    unpacked = io.BytesIO()
    while block := stream.read(2**24):
        unpacked.write(block)
        limits.check_memory("The unpacked file", 4 * unpacked.tell())
    return unpacked.getvalue()
