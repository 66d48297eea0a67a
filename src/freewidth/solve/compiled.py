"""How kernels are compiled and cached."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba import extending

# Kernels allocate nothing. Without reference counts they compile in half the time, and calls are free.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_STEP_OPTIONS: dict[str, Any] = {**_OPTIONS, "no_cpython_wrapper": True, "forceinline": True}


@cache
def _shared_digest() -> str:
    """Numba notices a change only in a kernel's own file, and not in the steps that it calls."""
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
    return hashlib.sha256(b"".join(source for source in sources if b"@step" in source)).hexdigest()[:8]


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls, and keep it on disk where any cache folder is writable."""
    function.__qualname__ += f"_{_shared_digest()}"  # the cache files are named after it
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:
        return numba.njit(**_OPTIONS)(function)


def step(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call."""
    return numba.njit(**_STEP_OPTIONS)(function)


def summing_step(function: Callable[..., Any]) -> Any:
    """A `step` whose floating-point sums may be reordered, so that they run in SIMD lanes."""
    return numba.njit(fastmath={"reassoc", "contract"}, **_STEP_OPTIONS)(function)


def intrinsic(definition: Callable[..., Any]) -> Any:
    """An operation that kernels call, given by its types and its LLVM instructions."""
    return extending.intrinsic(definition)
