"""The command line. Until a command runs, it needs only click and the standard library."""

import atexit
import gc

from freewidth.cli.commands import main

__all__ = ["main", "run"]


def run() -> None:
    """Run the command as a process of its own."""
    # Numba's import makes many objects and little garbage, and collecting it would be a tenth of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    main(prog_name="freewidth")
