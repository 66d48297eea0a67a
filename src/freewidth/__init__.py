"""Prove how much of a group quota is free in diverse selection, and what the rest costs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from freewidth.errors import InputError, Interrupted

if TYPE_CHECKING:
    from freewidth.api import measure, select, verify
    from freewidth.records import Level
    from freewidth.results import Batch, Curve, Selection, load

__version__ = "0.2.0"
__all__ = [
    "Batch",
    "Curve",
    "InputError",
    "Interrupted",
    "Level",
    "Selection",
    "load",
    "measure",
    "select",
    "verify",
]

# Loaded on first use, so that importing the package and `--help` need neither NumPy nor Numba.
_LAZY_EXPORTS = {
    "api": ("measure", "select", "verify"),
    "records": ("Level",),
    "results": ("Batch", "Curve", "Selection", "load"),
}


def __getattr__(name: str) -> Any:
    for module, names in _LAZY_EXPORTS.items():
        if name in names:
            globals()[name] = getattr(import_module(f"{__name__}.{module}"), name)
            return globals()[name]
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
