"""k-centre as it is usually solved: bisection on the radius, each step a set cover on HiGHS.

Only the rows that an earlier cover missed are given to the solver. They are kept across radii and levels,
and levels share selections and bounds as freewidth's do. Of candidates alike in cover and group, one stays.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import csr_array


class _OutOfTime(Exception):
    pass


@dataclass(frozen=True)
class Radii:
    values: list[float]
    bounds: list[float]

    @property
    def proven(self) -> bool:
        return self.values == self.bounds


class RowGeneration:
    def __init__(self, distances: np.ndarray, groups: np.ndarray, k: int) -> None:
        self._distances, self._groups, self._k, self._deadline = distances, groups, k, 0.0
        self._sizes, self._radii = np.bincount(groups), np.unique(distances)
        self._rows = [0]
        self._found: list[tuple[float, np.ndarray]] = []  # radius, and count in each group

    def curve(self, floors: Sequence[np.ndarray], cap: float) -> Radii:
        """Every level's floors must be possible."""
        self._deadline = time.perf_counter() + cap
        bounds: list[float] = []
        for level in floors:
            looser = (bound for other, bound in zip(floors, bounds, strict=False) if (other <= level).all())
            self._keep(self._filled([], level))
            bounds.append(self._bisect(level, max(looser, default=0.0)))
        return Radii([self._best(level) for level in floors], bounds)

    def _bisect(self, floors: np.ndarray, bound: float) -> float:
        low, tries_the_bound = int(self._radii.searchsorted(bound)), bound > 0  # most levels are free
        try:
            while low < (high := int(self._radii.searchsorted(self._best(floors)))):
                middle, tries_the_bound = low if tries_the_bound else (low + high) // 2, False
                if not self._is_covered(floors, self._radii[middle]):
                    low = middle + 1
        except _OutOfTime:
            pass
        return float(self._radii[low])

    def _is_covered(self, floors: np.ndarray, radius: float) -> bool:
        while (picks := self._cover(floors, radius)) is not None:
            self._keep(picks := self._filled(picks, floors))
            lengths, seats = self._distances[picks].min(axis=0), self._distances[picks].argmin(axis=0)
            if not len(missed := np.flatnonzero(lengths > radius)):
                return True
            missed = missed[np.argsort(-lengths[missed])]
            self._rows += missed[np.unique(seats[missed], return_index=True)[1]].tolist()
        return False

    def _cover(self, floors: np.ndarray, radius: float) -> list[int] | None:
        if (seconds := self._deadline - time.perf_counter()) <= 0:
            raise _OutOfTime
        covers = self._distances[self._rows] <= radius
        traits = np.vstack([np.packbits(covers, axis=0), self._groups * floors.any()])
        _, columns, copies = np.unique(traits, axis=1, return_index=True, return_counts=True)
        in_group = self._groups[columns] == np.arange(len(floors))[:, None]
        result = milp(
            np.zeros(len(columns)),
            integrality=1,
            bounds=Bounds(0, copies if floors.any() else 1),
            constraints=[
                LinearConstraint(csr_array(covers[:, columns].astype(float)), 1),
                LinearConstraint(in_group, floors),
                LinearConstraint(np.ones(len(columns)), 0, self._k),
            ],
            options={"time_limit": seconds},
        )
        if result.x is not None:
            return columns[result.x > 0.5].tolist()
        if "infeasible" in result.message:
            return None
        raise _OutOfTime

    def _filled(self, picks: list[int], floors: np.ndarray) -> list[int]:
        """Farthest-first, within the floors."""
        lengths = self._distances[picks].min(axis=0, initial=np.inf)
        while len(picks) < self._k:
            owed = np.maximum(floors - self._counts(picks), 0)
            is_open = (owed > 0)[self._groups] | (owed.sum() < self._k - len(picks))
            is_open[picks] = False
            picks = [*picks, int(np.where(is_open, lengths, -1).argmax())]
            lengths = np.minimum(lengths, self._distances[picks[-1]])
        return picks

    def _counts(self, picks: list[int]) -> np.ndarray:
        return np.bincount(self._groups[picks], minlength=len(self._sizes))

    def _keep(self, picks: list[int]) -> None:
        self._found.append((float(self._distances[picks].min(axis=0).max()), self._counts(picks)))

    def _best(self, floors: np.ndarray) -> float:
        return min(radius for radius, counts in self._found if (counts >= floors).all())
