"""How kernels are compiled and cached."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba

# Numba notices a change only in a kernel's own file, so kernels that other files call stand in these.
_SHARED_SOURCES = ("compiled.py", "bitset.py", "distance.py", "rules.py", "dice.py", "maxmin/graph.py", "maxsum/relaxation.py")

# Kernels allocate nothing. Without reference counts they compile in half the time, and calls are free.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


@cache
def _shared_digest() -> str:
    sources = b"".join((Path(__file__).parent / name).read_bytes() for name in _SHARED_SOURCES)
    return hashlib.sha256(sources).hexdigest()[:8]


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls, and keep it on disk where any cache folder is writable."""
    function.__qualname__ += f"_{_shared_digest()}"  # the cache files are named after it
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:
        return numba.njit(**_OPTIONS)(function)


def step(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call."""
    return numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)


def summing_step(function: Callable[..., Any]) -> Any:
    """A `step` whose floating-point sums may be reordered, so that they run in SIMD lanes."""
    return numba.njit(no_cpython_wrapper=True, forceinline=True, fastmath={"reassoc", "contract"}, **_OPTIONS)(
        function
    )
