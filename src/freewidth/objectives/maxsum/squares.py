"""A reformulation of Euclidean distances by their squares, which is far tighter when few seats are left.

For any t > 0, d ≤ d²/2t + t/2, and the excess is (d − t)²/2t. Squared distances are of negative type, so
the right side is concave with t/2 on its diagonal: much more than the distances themselves can bear. The
diagonal gains about t/4 for each seat, and the excess costs a little for each pair of seats.
"""

import numpy as np

from freewidth.objectives.maxsum.branching import Late
from freewidth.objectives.maxsum.relaxation import Model

_WIDEST_RANGE = 100  # of links, in units of t; beyond it the squares' rounding would swamp the bound


def by_squares(model: Model, fractions: np.ndarray, seats_share: float) -> Late | None:
    """None if it is not expected to pay at any node. t is the mean link at these fractions."""
    support = np.flatnonzero(fractions)
    links, shares, need = model.links[support].take(support, axis=1), fractions[support], model.rules.need
    tangent = float(shares @ links @ shares) / max(1, need * (need - 1))
    if not 0 < model.links.max(initial=0) < _WIDEST_RANGE * tangent:
        return None
    weights = shares * (1.01 - shares)  # rows that are nearly whole are picked early
    pairs = np.outer(weights, weights)
    np.fill_diagonal(pairs, 0)
    spread = float(np.average((links / tangent - 1) ** 2, weights=pairs))  # the excess, in units of t/2
    seats = int(min(need, seats_share / max(spread, 1e-9)))
    if seats < 2:
        return None
    quadratic = model.links - tangent
    quadratic *= quadratic / (2 * tangent)
    quadratic += model.links
    diagonal = quadratic.diagonal().copy()
    np.fill_diagonal(quadratic, 0)
    return Late(model._replace(quadratic=quadratic, diagonal=diagonal), seats)
