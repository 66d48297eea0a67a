"""One run's settings, and its Markdown tables."""

import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

QUICK_SECONDS = 1.0


class Disagreement(Exception):
    """Two routes to one value contradict each other."""


@dataclass
class Session:
    data: Path
    quick: bool = False
    full: bool = False
    only: str = ""
    peer_cap: float | None = None
    time_limit: float | None = None
    faults: list[str] = field(default_factory=list)

    def our_seconds(self, usual: float, full: float) -> float:
        return self.time_limit or self._seconds(usual, full)

    def peer_seconds(self, usual: float, full: float) -> float:
        return self.peer_cap or self._seconds(usual, full)

    def _seconds(self, usual: float, full: float) -> float:
        return min(usual, QUICK_SECONDS) if self.quick else full if self.full else usual

    def judge(self, target: str, met: bool | None) -> str:
        """A target and its outcome. None means that a cap ended the run before it could show either."""
        if self.quick:
            return f"{target}: not judged"
        return f"{target}: {'not shown' if met is None else 'met' if met else '**missed**'}"

    @contextmanager
    def guard(self, name: str) -> Iterator[None]:
        """Record a failure and go on, since the other rows took minutes too."""
        try:
            yield
        except Exception:
            traceback.print_exc()
            self.faults.append(name)


class Table:
    """Prints its heading with its first row, so that `--only` leaves no empty tables."""

    def __init__(self, session: Session, title: str, note: str, columns: Sequence[str]) -> None:
        self._session, self._width = session, len(columns)
        self._heading = f"\n## {title}\n\n{note}\n\n{_line(columns)}\n{_line(['---'] * len(columns))}"

    def add(self, name: str, measure: Callable[..., Sequence[object]], *arguments: object) -> None:
        """Print `name` and the cells that `measure(*arguments)` gives, unless `--only` rules the row out."""
        if self._session.only.casefold() not in name.casefold():
            return
        cells: Sequence[object] = ["**failed**"]
        with self._session.guard(name):
            cells = measure(*arguments)
        if self._heading:
            print(self._heading)
            self._heading = ""
        print(_line([name, *cells, *[""] * (self._width - 1 - len(cells))]), flush=True)


def _line(cells: Sequence[object]) -> str:
    return "| " + " | ".join(str(cell) for cell in cells) + " |"


def figure(value: float) -> str:
    """Three significant digits, with no exponent."""
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def duration(seconds: float) -> str:
    return f"{figure(seconds * 1000)} ms" if seconds < 1 else f"{figure(seconds)} s"


def megabytes(size: float) -> str:
    return f"{size / 1e6:,.0f} MB"
