"""Row positions that only a holder of the data can read.

Plain positions would name the rows wherever ids run in order. They are encrypted with a SHAKE-256 stream
whose nonce is the HMAC of the positions, so equal runs give equal text and other lists share no stream.
"""

import hashlib
import hmac

import numpy as np

_NONCE_BYTES = 16
_POSITION = "<u4"


def seal(rows: np.ndarray, key: bytes) -> str:
    plain = rows.astype(_POSITION).tobytes()
    nonce = _nonce(plain, key)
    return (nonce + _masked(plain, key + nonce)).hex()


def unseal(text: object, key: bytes) -> np.ndarray | None:
    """None unless `text` was sealed with this key."""
    try:
        sealed = bytes.fromhex(str(text))
    except ValueError:
        return None
    nonce = sealed[:_NONCE_BYTES]
    plain = _masked(sealed[_NONCE_BYTES:], key + nonce)
    return np.frombuffer(plain, _POSITION).astype(np.int64) if _nonce(plain, key) == nonce else None


def _nonce(plain: bytes, key: bytes) -> bytes:
    return hmac.digest(key, plain, "sha256")[:_NONCE_BYTES]


def _masked(content: bytes, seed: bytes) -> bytes:
    stream = hashlib.shake_256(seed).digest(len(content))
    return (np.frombuffer(content, np.uint8) ^ np.frombuffer(stream, np.uint8)).tobytes()
