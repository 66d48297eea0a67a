"""A reformulation of Jaccard distances that leaves out the bits which good selections hardly share.

Two rows with a and b bits, c of them shared, have the similarity c/(a + b − c) = u + u² + …, where
u = c/(a + b). Give each row's bits weights z between 0 and 1, and put z·z′ in the place of c. That lowers
every similarity. The matrix of z·z′ is positive semidefinite, and so are that of 1/(a + b) and, by Schur's
theorem, all their entrywise products. One minus the new similarity is therefore concave and no smaller than
the distance, and its diagonal has grown. Any weights are valid.
"""

import numpy as np

from freewidth.arrays import largest, spans, union
from freewidth.kernels.workers import SLICE, Job
from freewidth.objectives.maxsum.relaxation import Model, relax_root
from freewidth.objectives.maxsum.subproblem import Subproblem

_EPSILON = float(np.finfo(np.float64).eps)
_MOST_BITS = 2048  # the rarer ones get no weight
_WORKING_ROWS = 400
_DAMPING = 0.3
_PRODUCTS_IN_UNIT_WORK = 12


def lift_by_bits(
    core: Subproblem, model: Model, fractions: np.ndarray, cutoff: float
) -> Job[tuple[np.ndarray, np.ndarray]]:
    """A valid matrix and its diagonal. Weights are improved in turn with the relaxation that they give."""
    bits, sizes = _shared_bits(core.objective.space.geometry.words[core.rows])
    unit, weights, fractions = core.objective.pair_weight, bits.astype(np.float32), fractions.copy()
    duals = np.zeros(len(model.rules.floors))
    for _ in range(core.objective.tuning.bit_lift_steps):
        support = np.flatnonzero(fractions)
        shares, totals = fractions[support], sizes[:, None] + sizes[support]
        shared, own = weights @ weights[support].T, np.einsum("ij,ij->i", weights, weights)
        slopes = core.gains + unit * (own / (2 * sizes - own) / 2 - shared / (totals - shared) @ shares)
        slopes += duals[model.rules.sets].sum(axis=1)
        # A bit's weight pays through the other rows that hold it, and costs through the diagonal.
        rates = totals / (totals - shared) ** 2 * shares
        rates[support, np.arange(len(support))] = 0
        costs = np.maximum(1 - fractions, 1e-6) * 2 * sizes / (2 * sizes - own) ** 2
        wanted = (rates / costs[:, None]).astype(np.float32) @ weights[support]
        weights += _DAMPING * (np.minimum(wanted, bits) - weights)
        yield weights.size * (4 + len(support) // _PRODUCTS_IN_UNIT_WORK)
        items = union(support, largest(slopes, _WORKING_ROWS + model.rules.need))
        quadratic, diagonal = yield from _reformulated(weights[items], sizes[items], unit)
        part = model._replace(links=quadratic, quadratic=quadratic, diagonal=diagonal)
        part = part._replace(rules=model.rules.among(items))
        root = yield from relax_root(part, core.worth, core.gains[items], fractions[items], duals, cutoff)
        fractions[items], duals = root.fractions, root.duals
    quadratic, diagonal = yield from _reformulated(weights.clip(0, 1).astype(np.float64), sizes, unit)
    np.maximum(quadratic, model.links, out=quadratic)
    # No entry is off by more than its sum's rounding, and no eigenvalue by more than a row of those.
    return quadratic, diagonal - unit * len(diagonal) * 8 * (sizes.max() + 4) * _EPSILON


def _shared_bits(words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[rows, bits] for the commonest bits, and the number of bits in each row, but at least 1."""
    bytes_ = words.view(np.uint8)
    counts, sizes = np.zeros(8 * bytes_.shape[1], np.int64), np.empty(len(words))
    for span in spans(len(words), 64):
        bits = np.unpackbits(bytes_[span], axis=1)
        counts += bits.sum(axis=0, dtype=np.int64)
        sizes[span] = bits.sum(axis=1)
    kept = largest(counts, _MOST_BITS)
    kept = kept[counts[kept] > 1]
    return (bytes_[:, kept // 8] >> (7 - kept % 8).astype(np.uint8)) & 1, np.maximum(sizes, 1)


def _reformulated(weights: np.ndarray, sizes: np.ndarray, unit: float) -> Job[tuple[np.ndarray, np.ndarray]]:
    quadratic, work_each = np.empty((len(sizes), len(sizes))), 1 + weights.size // _PRODUCTS_IN_UNIT_WORK
    for span in spans(len(sizes), SLICE // work_each):
        later = slice(span.start, None)
        shared = weights[span] @ weights[later].T
        quadratic[span, later] = unit * (1 - shared / (sizes[span, None] + sizes[later] - shared))
        quadratic[later, span] = quadratic[span, later].T.copy()
        yield len(shared) * work_each // 2
    diagonal = quadratic.diagonal().copy()
    np.fill_diagonal(quadratic, 0)
    return quadratic, diagonal
