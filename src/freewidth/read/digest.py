"""SHA-256 of the input, worked out beside the reading of it."""

import hashlib
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from pathlib import Path

import numpy as np

from freewidth.arrays import spans

_BLOCK = 2**22  # bytes; anything smaller is not worth a thread

Piece = bytes | memoryview | str | np.ndarray


def as_float64(matrix: np.ndarray) -> Iterator[Piece]:
    """Pieces with the digest that this matrix would have in float64, without a copy of the whole."""
    yield f"<f8{matrix.shape}".encode()
    for span in spans(len(matrix), _BLOCK // max(1, matrix[:1].nbytes)):
        yield np.ascontiguousarray(matrix[span], "<f8").data


def start_digest(pieces: Iterable[Piece], size: int) -> Callable[[], str]:
    """Start hashing about `size` bytes, and return a function that waits for the hex digest."""
    if size < _BLOCK:
        digest = _digest(pieces)
        return lambda: digest
    future: Future[str] = Future()

    def work() -> None:
        try:
            future.set_result(_digest(pieces))
        except Exception as error:
            future.set_exception(error)

    # hashlib releases the interpreter lock. A daemon does not hold up the exit after an error.
    threading.Thread(target=work, daemon=True).start()
    return future.result


def blocks_of(path: Path) -> Iterator[bytes]:
    with path.open("rb") as stream:
        while block := stream.read(_BLOCK):
            yield block


def _digest(pieces: Iterable[Piece]) -> str:
    digest = hashlib.sha256()
    for piece in pieces:
        if isinstance(piece, np.ndarray):
            digest.update(f"{piece.dtype.str}{piece.shape}".encode())
            for span in spans(len(piece), _BLOCK // max(1, piece[:1].nbytes)):
                digest.update(np.ascontiguousarray(piece[span]).data)
        else:
            digest.update(piece.encode(errors="surrogatepass") + b"\0" if isinstance(piece, str) else piece)
    return digest.hexdigest()
