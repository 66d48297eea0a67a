"""The concave relaxation of one node of the search, and the bound that it proves.

Let U be a concave reformulation: concave on the plane Σx = need, and off its diagonal no smaller than the
true links. Then

    F(x) = worth + Σ (base − diag(U)/2)·x + ½ xᵀUx

is at least the value of every 0/1 point, and lies below its tangent at any y on that plane. Adding a dual
times (count − limit) for each set takes nothing from a point that meets the quota. What is left is linear,
and for any cut θ no `need` items sum to more than θ·need + Σ max(0, slope − θ).

So the bound is valid for every y, all duals and every cut. The search for good ones (pairwise steps on y,
and the method of multipliers on the duals) only decides how tight it is.

Its terms can be far larger than their sum, so every bound is raised by what their rounding can come to.
"""

from typing import NamedTuple

import numpy as np

from freewidth.arrays import union
from freewidth.kernels.bitset import at
from freewidth.kernels.compiled import kernel, step, summing_step
from freewidth.kernels.workers import SLICE, Job
from freewidth.search.rules import Rules

FREE, PICKED = 0, 1  # places in `Node.sizes`
_STEPS_PER_BOUND = 4
ROOT_LOOSENESS = 0.01
_ROOT_SLICES = 4


class Model(NamedTuple):
    links: np.ndarray  # [items, items]: what each pair adds to the value
    quadratic: np.ndarray  # [items, items]: U, but with zeros on its diagonal
    diagonal: np.ndarray  # U's diagonal
    longest: np.ndarray  # [items, few]: half the sum of each item's 1, 2, … longest links
    rules: Rules
    stiffness: float  # of the penalty that steers y into the quota
    precision: float  # differences in slope below this are rounding
    epsilon: float  # the rounding of one term


class Node(NamedTuple):
    """Views into one row of whole numbers and one row of reals. Arrays by item hold the free ones first."""

    sizes: np.ndarray  # how many items are FREE, and how many PICKED
    counts: np.ndarray  # [sets], of the picked items
    picked: np.ndarray
    items: np.ndarray
    worth: np.ndarray  # [1]: the value of the picked items
    multipliers: np.ndarray  # [sets]
    fractions: np.ndarray  # y
    base: np.ndarray  # each free item's own gain, plus its links to the picked ones


class Scratch(NamedTuple):
    gradient: np.ndarray  # of F
    slopes: np.ndarray  # the gradient plus duals
    loads: np.ndarray  # [sets]: counts plus fractions
    duals: np.ndarray  # [sets]
    available: np.ndarray  # int64 [sets]
    support: np.ndarray  # int64: the places that have had a fraction, so that few loops need all items

    @classmethod
    def of(cls, model: Model) -> "Scratch":
        size, sets = len(model.links), len(model.rules.floors)
        by_item, by_set = np.empty((2, size)), np.empty((2, sets))
        return cls(
            by_item[0], by_item[1], by_set[0], by_set[1], np.empty(sets, np.int64), np.empty(size, np.int64)
        )


def root_rows(
    model: Model, worth: float, gains: np.ndarray, fractions: np.ndarray, multipliers: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The two rows of a node at which every item is free."""
    size, unset = len(gains), len(multipliers) + model.rules.need
    return (
        np.concatenate(([size, 0], np.zeros(unset, np.int64), np.arange(size))),
        np.concatenate(([worth], multipliers, fractions, gains)),
    )


def free_items(model: Model, wholes: np.ndarray) -> np.ndarray:
    """The items that are free in any of these nodes."""
    items = wholes[:, wholes.shape[1] - len(model.links) :]
    return union(items[np.arange(len(model.links)) < wholes[:, FREE, None]])


@step
def node_of(model: Model, wholes: np.ndarray, reals: np.ndarray) -> Node:
    size, sets = len(model.links), len(model.rules.floors)
    first_item = 2 + sets + model.rules.need
    return Node(
        wholes[:2],
        wholes[2 : 2 + sets],
        wholes[2 + sets : first_item],
        wholes[first_item:],
        reals[:1],
        reals[1 : 1 + sets],
        reals[1 + sets : 1 + sets + size],
        reals[1 + sets + size :],
    )


@step
def _holds(places: np.ndarray, place: int) -> bool:
    found = False
    for member in places:
        found |= member == place
    return found


@step
def _count_in(
    model: Model, node: Node, scratch: Scratch, places: tuple[int, int], amounts: tuple[float, float]
) -> None:
    """Bring the gradient and the loads up to date with so much more of two items, in one pass."""
    items, gradient = node.items, scratch.gradient
    first, second = model.quadratic[items[places[0]]], model.quadratic[items[places[1]]]
    for other in range(node.sizes[FREE]):
        item = at(items[other])
        gradient[other] += amounts[0] * first[item] + amounts[1] * second[item]
    for side in range(2):
        item = at(items[places[side]])
        gradient[places[side]] += amounts[side] * model.diagonal[item]
        for column in range(model.rules.sets.shape[1]):
            scratch.loads[model.rules.sets[item, column]] += amounts[side]


@step
def _set_duals(model: Model, node: Node, scratch: Scratch, support: np.ndarray) -> tuple[int, int, float]:
    """Set duals and slopes. Returns the steepest item that can grow, the flattest that can shrink, and the
    largest size of a gradient."""
    rules, has_duals = model.rules, False
    for s in range(len(rules.floors)):
        wanted = scratch.loads[s] - node.multipliers[s] / model.stiffness
        floor = rules.floors[s] if rules.floors[s] > node.counts[s] else -np.inf
        cap = rules.caps[s] if rules.caps[s] < rules.need else np.inf
        scratch.duals[s] = model.stiffness * (min(max(wanted, floor), cap) - wanted)
        has_duals |= scratch.duals[s] != 0
    up, down, steepest, flattest, peak = -1, -1, -np.inf, np.inf, 0.0
    for place in range(node.sizes[FREE]):
        slope = scratch.gradient[place]
        peak = max(peak, abs(slope))
        if has_duals:
            for column in range(rules.sets.shape[1]):
                slope += scratch.duals[at(rules.sets[at(node.items[place]), column])]
        scratch.slopes[place] = slope
        if slope > steepest and node.fractions[place] < 1:
            up, steepest = place, slope
    for place in support:
        if node.fractions[at(place)] > 0 and scratch.slopes[at(place)] < flattest:
            down, flattest = place, scratch.slopes[at(place)]
    return up, down, peak


@step
def _best_step(model: Model, node: Node, scratch: Scratch, support: np.ndarray, up: int) -> tuple[int, float]:
    """The item to take from for the sake of `up`, and how much, by the most gain on a parabola."""
    rules, rising = model.rules, node.items[up]
    row, best, best_gain, best_amount = model.quadratic[rising], -1, 0.0, 0.0
    for place in support:
        if node.fractions[place] > 0 and scratch.slopes[place] < scratch.slopes[up]:
            item, rise = node.items[place], scratch.slopes[up] - scratch.slopes[place]
            bend = max(2 * row[at(item)] - model.diagonal[rising] - model.diagonal[at(item)], model.precision)
            for column in range(rules.sets.shape[1]):
                here, there = rules.sets[rising, column], rules.sets[at(item), column]
                if here != there:
                    bend += model.stiffness * (
                        _is_limited(rules, node, here) + _is_limited(rules, node, there)
                    )
            if rise * rise > best_gain * bend:
                best, best_gain, best_amount = place, rise * rise / bend, rise / bend
    return best, best_amount


@step
def _is_limited(rules: Rules, node: Node, s: int) -> int:
    return 1 if rules.floors[s] > node.counts[s] or rules.caps[s] < rules.need else 0


@step
def _rounding(model: Model, node: Node, scratch: Scratch, peak: float, passes: int) -> float:
    """More than a bound can be off, where no gradient or part of one was larger than `peak` on the way."""
    terms = abs(node.worth[0]) + model.rules.need * peak
    for dual in scratch.duals:
        terms += model.rules.need * abs(dual)
    return model.epsilon * (256 + passes / 4) * terms


@summing_step
def _excess(slopes: np.ndarray, cut: float) -> float:
    total = 0.0
    for place in range(len(slopes)):
        total += max(slopes[place] - cut, 0.0)
    return total


@step
def _bound(
    model: Model, node: Node, scratch: Scratch, support: np.ndarray, cut: float
) -> tuple[float, float]:
    """The bound, and how much of it is owed to y not being the best point at these duals."""
    rules, shortfall = model.rules, _excess(scratch.slopes[: node.sizes[FREE]], cut)
    bound = node.worth[0] + cut * (rules.need - node.sizes[PICKED]) + shortfall
    for place in support:
        fraction, item = node.fractions[place], at(node.items[place])
        shortfall -= (scratch.slopes[place] - cut) * fraction
        bound -= 0.5 * fraction * (scratch.gradient[place] - node.base[place] + 0.5 * model.diagonal[item])
    for s in range(len(rules.floors)):
        limit = rules.floors[s] if scratch.duals[s] > 0 else rules.caps[s]
        bound += scratch.duals[s] * (node.counts[s] - limit)
    return bound, shortfall


@step
def relax(
    model: Model, node: Node, scratch: Scratch, cutoff: float, looseness: float, steps: int
) -> tuple[float, float, int]:
    """Improve y until the bound is at most `cutoff`, or within `looseness` of its best chance to get there.

    There must be more free items than seats. Returns the bound, its cut and the number of passes made.
    """
    fractions, missing, passes = node.fractions, float(model.rules.need - node.sizes[PICKED]), 0
    for s in range(len(scratch.loads)):
        scratch.loads[s] = node.counts[s]
    peak, held = 0.0, 0
    for place in range(node.sizes[FREE]):
        diagonal = model.diagonal[at(node.items[place])]
        scratch.gradient[place] = node.base[place] - 0.5 * diagonal
        peak = max(peak, abs(node.base[place]) + abs(diagonal))
        if fractions[place] > 0:
            scratch.support[held], held = place, held + 1
            missing -= fractions[place]
    for rank in range(0, held, 2):
        first, second = scratch.support[rank], scratch.support[min(rank + 1, held - 1)]
        amounts = fractions[first], fractions[second] if second != first else 0.0
        _count_in(model, node, scratch, (first, second), amounts)
        passes += 2
    taken = 0
    while True:
        support = scratch.support[:held]
        up, down, steepest = _set_duals(model, node, scratch, support)
        peak, passes = max(peak, steepest), passes + 5
        rise = fall = 0.0
        if missing > 1e-14:  # y must lie on the plane before it can give a bound
            rise = min(missing, 1 - fractions[up])
        elif missing < -1e-14:
            fall = min(-missing, fractions[down])
        else:
            level = scratch.slopes[up] <= scratch.slopes[down] + model.precision
            if level or taken % _STEPS_PER_BOUND == 0 or taken >= steps:
                cut = 0.5 * (scratch.slopes[up] + scratch.slopes[down])
                bound, shortfall = _bound(model, node, scratch, support, cut)
                bound += _rounding(model, node, scratch, peak, passes)
                drift = 0.0
                for s in range(len(scratch.duals)):
                    drift += abs(scratch.duals[s] - node.multipliers[s])
                settled = level and drift <= model.precision
                is_tight = shortfall + drift <= looseness * (bound - cutoff)
                if bound <= cutoff or settled or taken >= steps or is_tight:
                    return bound, cut, passes
                if level or scratch.slopes[up] - scratch.slopes[down] < drift:
                    for s in range(len(scratch.duals)):
                        node.multipliers[s] = scratch.duals[s]
                    taken += 1
                    continue
            taken += 1
            down, amount = _best_step(model, node, scratch, support, up)
            if down >= 0:
                rise = fall = min(amount, 1 - fractions[up], fractions[down])
        missing -= rise - fall
        if rise > 0:
            if fractions[up] <= 0 and not _holds(support, up):
                scratch.support[held], held = up, held + 1
            fractions[up] = 1.0 if rise >= 1 - fractions[up] else fractions[up] + rise
        if fall > 0:
            fractions[down] -= fall
        # An item that does not move may be missing, and its place is then any.
        _count_in(model, node, scratch, (max(up, 0), max(down, 0)), (rise, -fall))


@kernel
def _relax_root(
    model: Model,
    wholes: np.ndarray,
    reals: np.ndarray,
    scratch: Scratch,
    cutoff: float,
    looseness: float,
    steps: int,
) -> tuple[float, float, int]:
    return relax(model, node_of(model, wholes, reals), scratch, cutoff, looseness, steps)


class Relaxed(NamedTuple):
    bound: float
    cut: float
    fractions: np.ndarray
    duals: np.ndarray
    reduced_costs: np.ndarray  # slope less cut: what the bound loses if the item goes the other way


def relax_root(
    model: Model, worth: float, gains: np.ndarray, fractions: np.ndarray, duals: np.ndarray, cutoff: float
) -> Job[Relaxed]:
    """Solve the relaxation with every item free, starting from these fractions and duals."""
    size, sets = len(fractions), len(model.rules.floors)
    wholes, reals = root_rows(model, worth, gains, fractions, duals)
    scratch, steps = Scratch.of(model), min(SLICE // (6 * (size + sets)), 2000 + 20 * size)
    for _ in range(_ROOT_SLICES):
        bound, cut, passes = _relax_root(model, wholes, reals, scratch, cutoff, ROOT_LOOSENESS, steps)
        yield passes * (size + sets) + 50_000
        if passes < 5 * steps:
            break
    return Relaxed(bound, cut, reals[1 + sets :][:size], scratch.duals, scratch.slopes - cut)
