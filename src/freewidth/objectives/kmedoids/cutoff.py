"""When a bound on cost shows that nothing beats a level's best selection."""

import math
from dataclasses import dataclass

from freewidth.objectives.kmedoids.objective import KMedoids
from freewidth.search.engine import LevelState


@dataclass(frozen=True)
class Cutoff:
    objective: KMedoids
    level: LevelState

    @property
    def best(self) -> float:
        """The cost of the best selection."""
        return -self.level.value

    @property
    def cost(self) -> float:
        """What is known to cost this much or more is of no interest."""
        best = self.best
        if self.objective.is_exact(best):
            return math.nextafter(best - 1, math.inf)
        return best - self.objective.slack(best) / 2

    @property
    def enough(self) -> float:
        """A relaxation that reaches this still passes `cost` once rounding is allowed for."""
        return self.cost + (self.best - self.cost) / 4

    @property
    def proved(self) -> float:
        """The level's bound, once nothing of interest is left."""
        return -self.best if self.objective.is_exact(self.best) else -self.cost

    def record(self, bound: float) -> None:
        """Nothing of interest costs less than this."""
        self.level.update_bound(max(-bound, self.proved))
