"""Make the smallest chance as large as it can be, then the next, by one linear program after another."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.optimize import Bounds, LinearConstraint
from scipy.sparse import csr_array, eye_array, hstack, vstack

from freewidth.deadline import Deadline
from freewidth.draw.face import Face
from freewidth.draw.rounding import rounded
from freewidth.quota.program import relaxed

_NEGLIGIBLE, _ROUNDING = 1e-9, 1e-13
_MOST_LINES_A_ROUND = 8


class _Levels:
    """The chances that are settled so far. The others are raised together."""

    def __init__(self, sizes: np.ndarray) -> None:
        self.sizes, self.chances, self.rising = sizes, np.zeros(len(sizes)), np.ones(len(sizes), bool)

    def raised(
        self, seats: csr_array, rules: LinearConstraint, most: np.ndarray, deadline: Deadline
    ) -> tuple[np.ndarray, float, np.ndarray]:
        """The variables, the common chance and each kind's dual price. `seats` maps variables to seats."""
        common = np.append(-self.sizes * self.rising, np.zeros(len(rules.lb)))
        matrix = hstack([vstack([seats, rules.A]), csr_array(common[:, None])])
        low = np.append(self.sizes * self.chances, rules.lb)
        high = np.append(np.full(len(self.sizes), np.inf), rules.ub)
        scale = float(self.sizes[self.rising].sum())  # so that prices are about 1, well above any tolerance
        costs, bounds = np.append(np.zeros(len(most)), -scale), Bounds(0, np.append(most, np.inf))
        solution, duals = relaxed(costs, LinearConstraint(matrix, low, high), bounds, deadline)
        return solution[:-1], float(solution[-1]), duals[: len(self.sizes)]

    def settle(self, chance: float, prices: np.ndarray) -> None:
        """By complementary slackness, a kind with a price has this chance in every optimum."""
        priced = self.rising & ((prices > 1e-6 * prices[self.rising].max()) | (chance > 1 - _NEGLIGIBLE))
        self.chances[priced], self.rising[priced] = chance, False


def relaxed_leximin(face: Face, deadline: Deadline) -> Iterator[tuple[float, np.ndarray]]:
    """Each level's chance and mean seats if seats could be split, which no mix beats. The last is leximin."""
    levels, seats = _Levels(face.sizes), eye_array(len(face.sizes), format="csr")
    while levels.rising.any():
        means, chance, prices = levels.raised(seats, face.constraints, face.most, deadline)
        levels.settle(chance, prices)
        yield chance, means


def generated_leximin(
    face: Face,
    lines: np.ndarray,
    offer: Callable[[np.ndarray, np.ndarray], None],
    rng: np.random.Generator,
    deadline: Deadline,
) -> Iterator[tuple[float, np.ndarray, np.ndarray]]:
    """By column generation: each proven level's chance, shares and lines. Mixes on the way are offered."""
    levels, is_quick = _Levels(face.sizes), True
    while levels.rising.any():
        count = len(lines)
        whole = LinearConstraint(csr_array(np.ones((1, count))), 1, 1)
        shares, chance, prices = levels.raised(csr_array(lines.T), whole, np.full(count, np.inf), deadline)
        shares = np.where(shares > _ROUNDING, shares, 0)
        offer(shares, lines)
        # No known line is worth more than the mix, so any that is must be new.
        worth = (lines @ prices).max() + 1e-7 * max(1.0, prices.max())
        means, push = shares @ lines, prices / prices.max()
        steps = 2 * np.arange(1, _MOST_LINES_A_ROUND + 1)[:, None]
        points = means + push * steps + rng.random((len(steps), len(push))) - 0.5
        better = [line for line in rounded(face, points, rng) if line @ prices > worth] if is_quick else []
        # Swaps that find nothing take longer than the solver, so they rest until it finds a line.
        is_quick = bool(better)
        if not better and (richest := face.richest(prices, deadline)) @ prices > worth:
            better, is_quick = [richest], True
        if better:
            lines = np.vstack([lines, *better])
        else:
            levels.settle(chance, prices)
            yield chance, shares, lines
