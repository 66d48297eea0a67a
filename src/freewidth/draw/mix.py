"""A probability distribution over selections, and the one that a seed draws from it."""

import hashlib
import zlib
from dataclasses import dataclass

import numpy as np

_WEIGHT_TOTAL = 2**52
_DIGITS = 13  # later ones of a sum over lines are rounding error


@dataclass(frozen=True)
class Mix:
    """One line is drawn by weight. It gives each kind its seats, in whole numbers of 1/`unit`."""

    weights: np.ndarray  # int64 [lines]
    seats: np.ndarray  # int64 [lines, kinds]
    members: np.ndarray  # [kinds]: a kind's number while the mix is sought, and then one of its rows
    unit: int = 1

    @classmethod
    def of(cls, shares: np.ndarray, seats: np.ndarray, members: np.ndarray) -> "Mix":
        weights = np.rint(shares / shares.sum() * _WEIGHT_TOTAL).astype(np.int64)
        return cls(weights[weights > 0], seats[weights > 0], members)

    def chances(self, sizes: np.ndarray) -> np.ndarray:
        """Of a row of each kind. Seats that every line gives are kept apart, so that certainty is exact."""
        sure = self.seats.min(axis=0)
        chances = (sure + self.weights / self.weights.sum() @ (self.seats - sure)) / (sizes * self.unit)
        return chances if len(self.weights) == 1 else chances.round(_DIGITS)

    def counts(self, seed: int) -> np.ndarray:
        """The winners of each kind. Systematic sampling rounds parts of seats, and keeps their means."""
        number = int.from_bytes(hashlib.sha256(f"draw {seed}".encode()).digest(), "little")
        rest, point = divmod(number, int(self.weights.sum()))
        line = self.seats[np.searchsorted(np.cumsum(self.weights), point, side="right")]
        return np.diff((np.cumsum(line) + rest % self.unit) // self.unit, prepend=0)

    def packed(self, positions: np.ndarray) -> np.ndarray:
        """Numbers below 2³², to be sealed, since they name a row of each kind by its position."""
        numbers = [[*self.seats.shape, self.unit], positions[self.members], self.weights, self.seats.ravel()]
        content = zlib.compress(np.concatenate(numbers).astype("<i8").tobytes())
        return np.frombuffer(content + bytes(-len(content) % 4), "<u4").astype(np.int64)


@dataclass(frozen=True)
class Found:
    """A mix, and what is proven of it."""

    mix: Mix
    bound: float | None = None  # on the smallest chance; None if the mix is leximin
    is_complete: bool = True  # whether its kinds are proven to be all that any best selection holds
