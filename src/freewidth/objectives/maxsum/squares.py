"""A reformulation of Euclidean distances by their squares, which is far tighter when few seats are left.

For any t > 0, d ≤ d²/2t + t/2, and the excess is (d − t)²/2t. Squared distances are of negative type, so
the right side is concave with t/2 on its diagonal: much more than the distances themselves can bear. The
diagonal gains about t/4 for each seat, and the excess costs a little for each pair of seats.
"""

import numpy as np

from freewidth.geometry.distance import EUCLIDEAN
from freewidth.objectives.maxsum.relaxation import Model
from freewidth.objectives.maxsum.subproblem import Subproblem

_WIDEST_RANGE = 100  # of links, in units of t; beyond it the squares' rounding would swamp the bound


def tangent_and_seats(core: Subproblem, fractions: np.ndarray) -> tuple[float, int]:
    """t, the mean link at these fractions; and up to how many seats the squares are expected to pay."""
    if core.objective.space.geometry.kind != EUCLIDEAN:
        return 0.0, 0
    support, need = np.flatnonzero(fractions), core.objective.k - len(core.chosen)
    links, shares = core.links[support].take(support, axis=1), fractions[support]
    tangent = float(shares @ links @ shares) / max(1, need * (need - 1))
    if not 0 < core.links.max(initial=0) < _WIDEST_RANGE * tangent:
        return 0.0, 0
    weights = shares * (1.01 - shares)  # rows that are nearly whole are picked early
    pairs = np.outer(weights, weights)
    np.fill_diagonal(pairs, 0)
    spread = float(np.average((links / tangent - 1) ** 2, weights=pairs))  # the excess, in units of t/2
    return tangent, int(min(need, core.objective.tuning.squares_seats / max(spread, 1e-9)))


def squared(model: Model, tangent: float) -> Model:
    quadratic = model.links - tangent
    quadratic *= quadratic
    quadratic /= 2 * tangent
    quadratic += model.links
    diagonal = quadratic.diagonal().copy()
    np.fill_diagonal(quadratic, 0)
    return model._replace(quadratic=quadratic, diagonal=diagonal)
