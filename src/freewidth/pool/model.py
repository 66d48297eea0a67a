"""The checked, frozen pool that everything downstream works on."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from freewidth.read.columns import Column


class Ids(Protocol):
    """Row ids, looked up late so that a million rows need no million strings."""

    def of(self, rows: np.ndarray) -> tuple[str, ...]:
        """The ids of these pool rows."""


@dataclass(frozen=True)
class Lines:
    """Where rows stand in their file. They go by position, so they hold however a pool is cut or ordered."""

    positions: np.ndarray
    numbers: np.ndarray

    def at(self, positions: np.ndarray) -> np.ndarray:
        order = self.positions.argsort(kind="stable")
        return self.numbers[order[self.positions.searchsorted(positions, sorter=order)]]


@dataclass(frozen=True)
class Grouping:
    """One quota column. `labels` stand in tie-break order, and `codes[row]` (int32) indexes them."""

    name: str
    labels: tuple[str, ...]
    codes: np.ndarray


@dataclass(frozen=True)
class Pool:
    """The rows that can be chosen, numbered 0 to n − 1 after exclusions and drops.

    `features` is C-contiguous, finite, already scaled, and in the `Form` of its metric. A pool that is
    chosen by score alone may have no columns at all.
    """

    features: np.ndarray
    feature_names: tuple[str, ...]
    metric: str
    groupings: tuple[Grouping, ...]
    positions: np.ndarray  # of each row among the data rows as given
    ids: Ids
    included: np.ndarray  # int64 rows that every selection must hold
    lines: Lines | None = None
    scores: np.ndarray | None = None  # float64, as given
    weights: np.ndarray | None = None  # float64: what each row counts for; none negative, and not all zero
    # Where rows may be drawn by lot and have no ids: every column as it was read, to tell the rows apart.
    cells: tuple[Column, ...] = ()
    tickets: np.ndarray | None = None  # uint64: each row's place in a draw, under objectives that have one
    # Where only some rows are candidates: the pool of all rows, and each candidate's row in it.
    wider: "tuple[Pool, np.ndarray] | None" = None
    # JSON-ready facts about how the pool was read; they become the result's `input`.
    provenance: Mapping[str, Any] = field(default_factory=dict)

    @property
    def size(self) -> int:
        return len(self.features)

    @property
    def everyone(self) -> "Pool":
        """All rows, candidates or not."""
        return self if self.wider is None else self.wider[0]

    @property
    def places(self) -> np.ndarray:
        """Each row's number in `everyone`."""
        return np.arange(self.size) if self.wider is None else self.wider[1]
