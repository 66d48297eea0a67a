"""Extra penalties on pairs that a walk keeps finding too near (edge weighting: Cai, Su and Sattar, 2011).

Few pairs ever get one, so each item has a linked list of its own. The ends of pairs are numbered as they
come, 2n and 2n + 1 for one pair, and lie in a ring where the oldest make way for new ones.
"""

from typing import NamedTuple

import numpy as np

from freewidth.kernels.compiled import step

_RING = 4096  # a power of two


class PairWeights(NamedTuple):
    items: np.ndarray  # [ring]: the item at each end
    earlier: np.ndarray  # [ring]: that item's end before this one, or −1
    weights: np.ndarray  # [ring]: the same at both ends of a pair
    latest: np.ndarray  # [items + 1]: each item's latest end, and then the next number to give

    @classmethod
    def of(cls, size: int) -> "PairWeights":
        items, earlier, weights = np.empty((3, _RING), np.int64)
        return cls(items, earlier, weights, np.empty(size + 1, np.int64))


@step
def forget_all(pairs: PairWeights) -> None:
    for item in range(len(pairs.latest)):
        pairs.latest[item] = -1
    pairs.latest[-1] = 0


@step
def spread_weights(pairs: PairWeights, item: int, sign: int, penalty: np.ndarray) -> None:
    """Add the weights of an item's pairs to the penalties of their other ends, or take them off."""
    end, oldest = pairs.latest[item], max(0, pairs.latest[-1] - _RING)
    while end >= oldest:
        slot = end & (_RING - 1)
        penalty[pairs.items[slot ^ 1]] += sign * pairs.weights[slot]
        end = pairs.earlier[slot]


@step
def raise_weight(
    pairs: PairWeights, first: int, second: int, rise: int, members: np.ndarray, penalty: np.ndarray
) -> None:
    """Raise the weight of a pair of members. `penalty` holds each item's weights with the members."""
    end, oldest = pairs.latest[first], max(0, pairs.latest[-1] - _RING)
    while end >= oldest and pairs.items[(end ^ 1) & (_RING - 1)] != second:
        end = pairs.earlier[end & (_RING - 1)]
    if end < oldest:
        end = pairs.latest[-1]
        pairs.latest[-1] += 2
        slot = end & (_RING - 1)
        for member in members:  # the pair that makes way is forgotten
            for old in (slot, slot + 1):
                if end >= _RING and pairs.items[old] == member:
                    penalty[pairs.items[old ^ 1]] -= pairs.weights[old]
        for side, item in enumerate((first, second)):
            pairs.items[slot + side], pairs.weights[slot + side] = item, 0
            pairs.earlier[slot + side], pairs.latest[item] = pairs.latest[item], end + side
    for slot in (end & (_RING - 1), (end ^ 1) & (_RING - 1)):
        pairs.weights[slot] += rise
        penalty[pairs.items[slot]] += rise
