"""The results that callers get: the records, with ways to show and save them."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast, overload

from freewidth.records import BatchRecord, CurveRecord, SelectionRecord
from freewidth.report import saved
from freewidth.report.backend import load_matplotlib

if TYPE_CHECKING:
    import numpy as np
    import polars as pl
    from matplotlib.axes import Axes


class _Outputs:
    """Each method imports what it needs, so that a caller who only reads fields loads none of it."""

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON-ready data, in format 1."""
        return saved.to_dict(self._record)

    def to_frame(self) -> "pl.DataFrame":
        """A polars frame of a selection's picks, or of a curve's levels."""
        from freewidth.report.frames import to_frame

        return to_frame(self._record)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a `.json`, `.csv`, `.html`, `.png` or `.svg` file, whole or not at all."""
        from freewidth.report.outputs import save

        save(self._record, path)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the result on these axes, or on a new pyplot figure, and return the axes."""
        load_matplotlib()
        from freewidth.report.figures import draw

        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.figure(layout="constrained").add_subplot()
        draw(self._record, ax)
        return ax

    def __str__(self) -> str:
        from freewidth.report.contents import document
        from freewidth.report.terminal import render

        return render(document(self._record))

    def __repr__(self) -> str:
        from freewidth.report.contents import headline
        from freewidth.report.words import printable

        return f"<{type(self).__name__}: {printable(headline(self._record))}>"

    def _repr_html_(self) -> str:
        load_matplotlib()
        from freewidth.report.page import fragment

        return fragment(self._record)

    @property
    def _record(self) -> saved.Record:
        return cast(saved.Record, self)


@dataclass(frozen=True, kw_only=True, repr=False)
class Curve(_Outputs, CurveRecord):
    """What each level of a quota costs, and how many seats are free."""


@dataclass(frozen=True, kw_only=True, repr=False)
class Selection(_Outputs, SelectionRecord):
    """The rows chosen under one quota, and what that quota cost."""

    # With `decisions=True`, a line for every row of the pool. It names everyone, so it is never saved.
    decisions: "pl.DataFrame | None" = field(default=None, compare=False, metadata={"saved": False})

    @property
    def indices(self) -> "np.ndarray":
        """The positions of the chosen rows, as in `X[chosen.indices]`."""
        import numpy as np

        return np.array(self.rows, np.int64)


@dataclass(frozen=True, kw_only=True, repr=False)
class Batch(_Outputs, BatchRecord):
    """One curve for each value of a column, and a summary of them."""

    curves: Mapping[str, Curve]


@overload
def publish(record: CurveRecord) -> Curve: ...
@overload
def publish(record: SelectionRecord) -> Selection: ...
@overload
def publish(record: BatchRecord) -> Batch: ...
def publish(record: saved.Record) -> Curve | Selection | Batch:
    if isinstance(record, BatchRecord):
        curves = {name: publish(curve) for name, curve in record.curves.items()}
        return replace(Batch(**vars(record)), curves=curves)
    return Curve(**vars(record)) if isinstance(record, CurveRecord) else Selection(**vars(record))


def load(path: str | os.PathLike[str]) -> Curve | Selection | Batch:
    """Read a result that was saved as JSON."""
    return publish(saved.read_record(Path(path)))
