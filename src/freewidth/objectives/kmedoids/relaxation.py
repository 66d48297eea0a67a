"""The Lagrangian relaxation of "each client is served once", and the volume algorithm that raises it.

With a multiplier λᵢ for each client, site j has the price Σᵢ min(0, cᵢⱼ − λᵢ), and no selection costs less
than Σλ plus its sites' prices. One column of the rules is kept, and the cheapest sites under it are chosen
exactly. The floors and caps of the other columns get multipliers too. docs/proofs.md has the argument.

A vector of multipliers holds the clients', then one for each set's floor, then one for each set's cap.
"""

from typing import NamedTuple

import numpy as np

from freewidth.kernels.bitset import at
from freewidth.kernels.compiled import kernel, step, summing_step
from freewidth.objectives.kmedoids.columns import Columns
from freewidth.objectives.kmedoids.entries import Entries
from freewidth.search.rules import Rules, is_closed, spare_seats

_AFTER_GAIN, _AFTER_LOSS, _AFTER_OVERSHOOT = 1.1, 0.992, 0.8  # factors on the stride
_OVERSHOOT = 5.0  # a loss of this many gaps
_LONGEST_STRIDE = 2.0
_LONGEST_STEP = 1e6  # keeps a vanishing direction from making a step infinite


class Choice(NamedTuple):
    """The cheapest sites under one column of the rules."""

    column: int
    prices: np.ndarray
    chosen: np.ndarray  # `need` places among the prices
    counts: np.ndarray  # of the chosen in each set of that column
    heap: np.ndarray  # scratch

    @classmethod
    def empty(cls, rules: Rules, column: int) -> "Choice":
        size = len(rules.sets)
        places = (np.empty(length, np.int64) for length in (rules.need, len(rules.floors), size))
        return cls(column, np.empty(size), *places)


class Ascent(NamedTuple):
    """The state of the volume algorithm (Barahona and Anbil, 2000)."""

    centre: np.ndarray  # the best multipliers so far
    direction: np.ndarray  # a running average of subgradients
    fractions: np.ndarray  # the same average of the choices, for each site
    highs: np.ndarray  # each multiplier stays between 0 and this
    scales: np.ndarray  # and moves in proportion to this
    sides: np.ndarray  # the right-hand side of each relaxed constraint
    trial: np.ndarray  # scratch
    gradient: np.ndarray  # scratch


@summing_step
def _price(clients: np.ndarray, costs: np.ndarray, start: int, stop: int, multipliers: np.ndarray) -> float:
    total = 0.0
    for entry in range(start, stop):
        total += min(costs[at(entry)] - multipliers[clients[at(entry)]], 0.0)
    return total


@kernel
def fill_prices(columns: Columns, sites: np.ndarray, multipliers: np.ndarray, prices: np.ndarray) -> None:
    for place, site in enumerate(sites):
        start, stop = columns.starts[site], columns.stops[site]
        prices[place] = _price(columns.clients, columns.costs, start, stop, multipliers)


@kernel
def trim(columns: Columns, sites: np.ndarray, highs: np.ndarray, entries: Entries) -> None:
    """Copy the entries that matter while no multiplier is above `highs`."""
    count = np.uint64(0)
    for place, site in enumerate(sites):
        for entry in range(columns.starts[site], columns.stops[site]):
            client, cost = columns.clients[at(entry)], columns.costs[at(entry)]
            entries.clients[count], entries.costs[count] = client, cost
            count += np.uint64(cost < highs[client])
        entries.starts[place + 1] = count


@step
def _sift(heap: np.ndarray, prices: np.ndarray, place: int, size: int) -> None:
    item, hole = heap[place], int(place)
    while 2 * hole + 1 < size:
        left, right = 2 * hole + 1, min(2 * hole + 2, size - 1)
        child = right if prices[at(heap[at(right)])] < prices[at(heap[at(left)])] else left
        if prices[at(heap[at(child)])] >= prices[at(item)]:
            break
        heap[at(hole)] = heap[at(child)]
        hole = child
    heap[at(hole)] = item


@kernel
def choose(rules: Rules, choice: Choice) -> bool:
    """Take sites in order of price, which is optimal as one column's selections are the bases of a matroid.

    False if that column cannot be met.
    """
    heap, counts, size = choice.heap, choice.counts, len(choice.prices)
    for s in range(len(counts)):
        counts[s] = 0
    spare, seat = spare_seats(rules, choice.column, counts, rules.need), 0
    for place in range(size):
        heap[place] = place
    for place in range(size // 2 - 1, -1, -1):
        _sift(heap, choice.prices, place, size)
    while spare >= 0 and size and seat < rules.need:
        site, size = heap[0], size - 1
        heap[0] = heap[size]
        _sift(heap, choice.prices, np.int64(0), size)
        s = rules.sets[site, choice.column]
        if not is_closed(rules, s, counts, spare):
            spare -= counts[s] >= rules.floors[s]
            counts[s] += 1
            choice.chosen[seat] = site
            seat += 1
    return spare >= 0 and seat == rules.need


@summing_step
def _dot(first: np.ndarray, second: np.ndarray) -> float:
    total = 0.0
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


@step
def _evaluate(entries: Entries, rules: Rules, choice: Choice, ascent: Ascent) -> float:
    """The relaxation's value at the trial multipliers. Fills in its subgradient."""
    trial, gradient, sets = ascent.trial, ascent.gradient, rules.sets
    caps = len(trial) - len(rules.floors)
    floors = caps - len(rules.floors)
    for site in range(len(sets)):
        price = _price(entries.clients, entries.costs, entries.starts[site], entries.starts[site + 1], trial)
        for column in range(sets.shape[1]):
            price += trial[at(caps + sets[site, column])] - trial[at(floors + sets[site, column])]
        choice.prices[site] = price
    choose(rules, choice)
    value = _dot(trial, ascent.sides)
    for i in range(len(trial)):
        gradient[i] = ascent.sides[i]
    for site in choice.chosen:
        value += choice.prices[site]
        for entry in range(entries.starts[site], entries.starts[site + 1]):
            client = entries.clients[at(entry)]
            gradient[client] -= entries.costs[at(entry)] < trial[client]
        for column in range(sets.shape[1]):
            gradient[floors + sets[site, column]] -= 1
            gradient[caps + sets[site, column]] += 1
    return value


@step
def _free_part(slope: float, multiplier: float, high: float) -> float:
    """A slope, unless the multiplier is at the end of its range in that direction."""
    return 0.0 if ((slope > 0) & (multiplier >= high)) | ((slope < 0) & (multiplier <= 0)) else slope


@summing_step
def _products(ascent: Ascent) -> tuple[float, float, float]:
    """g·g, g·v and v·v for the subgradient g and the direction v, in the metric of the scales."""
    gg = gv = vv = 0.0
    for i in range(len(ascent.centre)):
        g = _free_part(ascent.gradient[i], ascent.centre[i], ascent.highs[i])
        v = _free_part(ascent.direction[i], ascent.centre[i], ascent.highs[i])
        gg += ascent.scales[i] * g * g
        gv += ascent.scales[i] * g * v
        vv += ascent.scales[i] * v * v
    return gg, gv, vv


@summing_step
def _blend(ascent: Ascent, share: float) -> float:
    """Give the subgradient this share of the direction. Returns v·v."""
    vv = 0.0
    for i in range(len(ascent.centre)):
        ascent.direction[i] += share * (ascent.gradient[i] - ascent.direction[i])
        v = _free_part(ascent.direction[i], ascent.centre[i], ascent.highs[i])
        vv += ascent.scales[i] * v * v
    return vv


@kernel
def ascend(
    entries: Entries,
    rules: Rules,
    choice: Choice,
    ascent: Ascent,
    stride: float,
    goal: float,
    enough: float,
    steps: int,
    is_fresh: bool,
    most_share: float,
) -> tuple[float, float]:
    """Step towards the value `goal`, until `enough` is reached. Returns the value and the next stride.

    Nothing here is taken for a bound: it only finds multipliers.
    """
    centre, trial = ascent.centre, ascent.trial
    best, length = -np.inf, 0.0
    for count in range(steps + 1):
        for i in range(len(centre)):
            moved = centre[i] + length * ascent.scales[i] * ascent.direction[i]
            trial[i] = min(max(moved, 0.0), ascent.highs[i])
        value = _evaluate(entries, rules, choice, ascent)
        is_better = value > best
        if is_better:
            best = value
            for i in range(len(centre)):
                centre[i] = trial[i]
        gg, gv, vv = _products(ascent)
        if count and not is_better:
            stride *= _AFTER_OVERSHOOT if best - value > _OVERSHOOT * (goal - best) else _AFTER_LOSS
        elif count and gv >= 0:
            stride = min(stride * _AFTER_GAIN, _LONGEST_STRIDE)
        # The share that makes the direction shortest, within limits.
        share = (vv - gv) / (gg - 2 * gv + vv) if gg - 2 * gv + vv > 0 else 1.0
        share = 1.0 if is_fresh and not count else min(max(share, most_share / 10), most_share)
        vv = _blend(ascent, share)
        for site in range(len(ascent.fractions)):
            ascent.fractions[site] *= 1 - share
        for site in choice.chosen:
            ascent.fractions[site] += share
        if best >= enough or vv <= 0:
            break
        length = min(stride * (goal - best) / vv, _LONGEST_STEP)
    return best, stride


def reduced_costs(rules: Rules, choice: Choice) -> tuple[np.ndarray, np.ndarray]:
    """For each site, how much dearer the cheapest choice is that decides it the other way; and who is chosen.

    In a matroid that choice is one exchange away.
    """
    sets, prices, counts = rules.sets[:, choice.column], choice.prices, choice.counts
    is_chosen = np.zeros(len(prices), np.bool_)
    is_chosen[choice.chosen] = True
    dearest_in, cheapest_out = np.full(len(counts), -np.inf), np.full(len(counts), np.inf)
    np.maximum.at(dearest_in, sets[choice.chosen], prices[choice.chosen])
    np.minimum.at(cheapest_out, sets, np.where(is_chosen, np.inf, prices))
    may_lose, may_gain = counts > rules.floors, counts < rules.caps
    leaver = np.maximum(dearest_in, np.where(may_gain, dearest_in[may_lose].max(initial=-np.inf), -np.inf))
    entrant = np.minimum(cheapest_out, np.where(may_lose, cheapest_out[may_gain].min(initial=np.inf), np.inf))
    return np.where(is_chosen, entrant[sets] - prices, prices - leaver[sets]), is_chosen
