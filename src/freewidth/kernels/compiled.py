"""How kernels are compiled and cached."""

import hashlib
import pickle
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba import extending
from numba.core import caching, serialize

# Kernels allocate nothing. Without reference counts they compile in half the time, and calls are free.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_STEP_OPTIONS: dict[str, Any] = {**_OPTIONS, "no_cpython_wrapper": True, "forceinline": True}
_COMPILED_CODE = re.compile(rb"^ *@(?:\w+\.)*(?:kernel|\w*step|intrinsic)\b", re.MULTILINE)


def digest_of(package: Path) -> str:
    """Numba notices a change only in a kernel's own file, and not in the steps that it calls."""
    digest = hashlib.sha256(Path(__file__).read_bytes())
    for path in sorted(package.rglob("*.py")):
        if b"compiled" in (source := path.read_bytes()) and _COMPILED_CODE.search(source):
            digest.update(source)
    return digest.hexdigest()[:8]


@cache
def _shared_digest() -> str:
    return digest_of(Path(__file__).parents[__name__.count(".") - 1])


class _CheckedCode(caching.CompileResultCacheImpl):
    """Machine code with a checksum, since damaged code would crash the process, or compute something else."""

    def reduce(self, cres: Any) -> tuple[bytes, bytes]:
        code = serialize.dumps(super().reduce(cres))
        return hashlib.sha256(code).digest(), code

    def rebuild(self, target_context: Any, payload: tuple[bytes, bytes]) -> Any:
        checksum, code = payload
        if hashlib.sha256(code).digest() != checksum:
            raise ValueError("the cached code is damaged")
        return super().rebuild(target_context, pickle.loads(code))


class _DisposableCache(caching.FunctionCache):
    """A cache that cannot be read or written costs a compilation, and no more."""

    _impl_class = _CheckedCode

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # unpickling damaged bytes can raise anything
            self._discard()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        except Exception:
            self._discard()  # or the index could name code that was never written

    def _discard(self) -> None:
        with suppress(OSError):
            for path in Path(self.cache_path).glob(f"{self._impl.filename_base}.*nb[ic]"):
                path.unlink(missing_ok=True)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls, and keep it on disk where any cache folder is writable."""
    function.__qualname__ += f"_{_shared_digest()}"  # the cache files are named after it
    dispatcher = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # no folder is writable
        dispatcher._cache = _DisposableCache(function)
    return dispatcher


def step(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call."""
    return numba.njit(**_STEP_OPTIONS)(function)


def summing_step(function: Callable[..., Any]) -> Any:
    """A `step` whose floating-point sums may be reordered, so that they run in SIMD lanes."""
    return numba.njit(fastmath={"reassoc", "contract"}, **_STEP_OPTIONS)(function)


def intrinsic(definition: Callable[..., Any]) -> Any:
    """An operation that kernels call, given by its types and its LLVM instructions."""
    return extending.intrinsic(definition)
