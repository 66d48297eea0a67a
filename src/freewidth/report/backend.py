"""Load matplotlib whatever MPLBACKEND says."""

import os
import sys
from contextlib import suppress
from threading import Lock

_LOADING = Lock()


def load_matplotlib() -> None:
    """To be called before a module that draws is imported.

    A notebook names its own backend in MPLBACKEND, and matplotlib refuses to load in any environment that
    lacks that one. Saved figures need no backend.
    """
    with _LOADING:
        if "matplotlib" in sys.modules or not (backend := os.environ.get("MPLBACKEND")):
            return
        del os.environ["MPLBACKEND"]
        try:
            import matplotlib
        finally:
            os.environ["MPLBACKEND"] = backend
        with suppress(ValueError):
            matplotlib.rcParams["backend"] = backend
