"""Progress on standard error: a bar on a terminal, and anywhere a word on compiling."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from freewidth.cli.streams import is_terminal, tell

if TYPE_CHECKING:
    from freewidth.options import Progress

COMPILING = "Compiling the search for this machine. Later runs skip this, if the result can be cached."


@contextmanager
def progress_bar(noun: str) -> Iterator[Callable[..., None]]:
    """Yields a function of (done, total) and any further words. The bar leaves no trace."""
    if not is_terminal(sys.stderr):
        yield lambda done, total, more="": None
        return
    from rich import progress
    from rich.console import Console

    columns = (progress.BarColumn(), progress.TextColumn("{task.description}"), progress.TimeElapsedColumn())
    with progress.Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task("", total=None)
        # A full bar would stop rich's clock, though diagnostics or subsamples may follow.
        yield lambda done, total, more="": bar.update(
            task,
            completed=min(done, total - 1e-6),
            total=total,
            description=f"{done:,} of {total:,} {noun}{more}",
        )


def so_far(state: "Progress") -> str:
    """What a user needs to decide whether to press Ctrl-C."""
    words = ""
    if state.free_seats_range:
        low, high = state.free_seats_range
        words += f"; M* = {low}" if low == high else f"; M* from {low} to {high}"
    return words + (f"; gap {state.gap:.2%}" if state.gap else "")


@contextmanager
def solve_progress(noun: str) -> Iterator[Callable[["Progress"], None]]:
    """Yields the `progress` argument of the API."""
    told = False

    def report(state: "Progress") -> None:
        nonlocal told
        if state.compiling and not told:
            told = True
            tell(COMPILING)
        advance(state.closed, state.total, so_far(state))

    with progress_bar(noun) as advance:
        yield report
