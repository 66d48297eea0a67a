"""The study's three UCI files: pinned by hash, and hashed again on every read."""

import hashlib
import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from freewidth.errors import InputError

ADDRESS = "https://archive.ics.uci.edu/ml/machine-learning-databases/"
DOWNLOAD_TIMEOUT_SECONDS = 15


@dataclass(frozen=True)
class Source:
    name: str
    file: str
    folder: str  # under the address
    sha256: str
    separator: str | None  # None: any whitespace
    header_rows: int
    class_column: int


SOURCES = (
    Source(
        name="wine_quality",
        file="winequality-red.csv",
        folder="wine-quality/",
        sha256="4a402cf041b025d4566d954c3b9ba8635a3a8a01e039005d97d6a710278cf05e",
        separator=";",
        header_rows=1,
        class_column=-1,
    ),
    Source(
        name="wine",
        file="wine.data",
        folder="wine/",
        sha256="6be6b1203f3d51df0b553a70e57b8a723cd405683958204f96d23d7cd6aea659",
        separator=",",
        header_rows=0,
        class_column=0,
    ),
    Source(
        name="seeds",
        file="seeds_dataset.txt",
        folder="00236/",
        sha256="1f3f83c0d8485ae9148061389d19628607e3f5660e3d6f40ec9102fb398bb12f",
        separator=None,
        header_rows=0,
        class_column=-1,
    ),
)


@dataclass(frozen=True)
class Corpus:
    name: str
    z_scores: np.ndarray  # over the whole file, by the population deviation
    classes: np.ndarray


def load_corpora(folder: Path | None) -> tuple[dict[str, Corpus], dict[str, str]]:
    """The corpora at hand, and for each of the others how to get it.

    Without a folder, files are downloaded once into the user's cache. A wrong hash is an `InputError`.
    """
    corpora, missing = {}, {}
    for source in SOURCES:
        try:
            path = _download(source) if folder is None else folder / source.file
            content = path.read_bytes()
        except OSError as error:
            cause = (
                f"could not be downloaded ({type(error).__name__})"
                if folder is None
                else f"could not be read from the corpora folder ({error.strerror})"
            )
            missing[source.name] = (
                f"{source.file} {cause}. Get it from {ADDRESS}{source.folder}{source.file} "
                "and name its folder with --corpora."
            )
        else:
            corpora[source.name] = _parse(source, path, content)
    return corpora, missing


def _download(source: Source) -> Path:
    import pooch

    path = pooch.os_cache("freewidth") / source.file
    # pooch would replace a damaged copy without a word; here a wrong hash has to stop the run.
    if not path.exists():
        try:
            pooch.retrieve(
                ADDRESS + source.folder + source.file,
                known_hash=source.sha256,
                fname=path.name,
                path=path.parent,
                downloader=pooch.HTTPDownloader(timeout=DOWNLOAD_TIMEOUT_SECONDS),
            )
        except ValueError as error:
            raise InputError(
                f"The download of {source.file} is not the study's file: its SHA-256 should be "
                f"{source.sha256}. Get the original and name its folder with --corpora."
            ) from error
    return path


def _parse(source: Source, path: Path, content: bytes) -> Corpus:
    found = hashlib.sha256(content).hexdigest()
    if found != source.sha256:
        raise InputError(
            f"{path} is not the study's file: its SHA-256 is {found}, not {source.sha256}. "
            f"Replace it with {ADDRESS}{source.folder}{source.file}."
        )
    table = np.loadtxt(io.BytesIO(content), delimiter=source.separator, skiprows=source.header_rows)
    features = np.delete(table, source.class_column, axis=1)
    z_scores = (features - features.mean(axis=0)) / features.std(axis=0)
    return Corpus(source.name, z_scores, table[:, source.class_column].astype(np.int64))
