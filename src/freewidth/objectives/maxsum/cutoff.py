"""What a max-sum proof sets out to show."""

import math
from dataclasses import dataclass

from freewidth.objectives.maxsum.objective import MaxSum
from freewidth.search.engine import LevelState, Proved

_SUM_ROUNDING = 1e-13  # of a sum of links, none of which is negative


@dataclass(frozen=True)
class Cutoff:
    """The value above which a selection would beat both the level's best and the target."""

    objective: MaxSum
    level: LevelState
    target: float

    @property
    def value(self) -> float:
        """A branch whose bound is at most this holds nothing better. Bounds allow for their own rounding."""
        best = self._best
        return (math.floor(best) if self.objective.is_exact(best) else best) + self.lead

    @property
    def lead(self) -> float:
        """How far the cutoff lies above a value. Rounding makes it negative on very large whole numbers."""
        if self.objective.is_exact(self._best):
            return 1 - max(_SUM_ROUNDING * self._best, 1e-6)
        return self.objective.slack(self._best) / 2

    @property
    def proved(self) -> Proved:
        """What is shown once no branch above the cutoff is left."""
        return Proved(self._best)

    def record(self, bound: float) -> None:
        """Record a bound on all that the cutoff has not ruled out."""
        if bound > self.value:
            self.level.update_bound(max(self._best, bound))

    @property
    def _best(self) -> float:
        return max(self.level.value, self.target)
