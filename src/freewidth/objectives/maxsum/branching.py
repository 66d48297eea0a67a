"""Branch and bound on the concave relaxation."""

from typing import NamedTuple

import numpy as np

from freewidth.kernels.bitset import at, copy_into
from freewidth.kernels.compiled import kernel, step
from freewidth.objectives.maxsum.relaxation import FREE, PICKED, Model, Node, Scratch, node_of, relax
from freewidth.search.rules import is_closed, spare_seats, tally

_LOOSENESS = 0.5
_STEPS = 200

Stack = tuple[np.ndarray, np.ndarray]  # the rows of whole numbers and of reals of some nodes, the next last


class Find(NamedTuple):
    items: np.ndarray
    value: float


class Late(NamedTuple):
    """The reformulation for nodes with few seats left to fill."""

    model: Model
    seats: int


def explore(
    model: Model, late: Late, twins: np.ndarray, stack: Stack, cutoff: float, lead: float, budget: int
) -> tuple[Stack, Find | None, int]:
    """Search depth first for a selection above `cutoff`; return the open nodes, any find and the work.

    `twins[item]` is the same for items that can replace each other in every selection.
    """
    # A node is set aside only when an item is picked, so the stack is no deeper than the seats.
    wholes, reals = (np.empty((model.rules.need + 2, rows.shape[1]), rows.dtype) for rows in stack)
    height = len(stack[0])
    wholes[:height], reals[:height] = stack
    best = np.empty(model.rules.need, np.int64)
    depth, value, work = _explore(
        model, late, twins, wholes, reals, height - 1, Scratch.of(model), best, cutoff, lead, budget
    )
    left = wholes[: depth + 1].copy(), reals[: depth + 1].copy()
    return left, (Find(best, value) if value > cutoff else None), work


@step
def _drop(node: Node, scratch: Scratch, place: int) -> None:
    """Rule out one free item. The last free item takes its place."""
    node.sizes[FREE] -= 1
    end = node.sizes[FREE]
    node.items[place], node.fractions[place] = node.items[end], node.fractions[end]
    node.base[place], scratch.slopes[place] = node.base[end], scratch.slopes[end]


@step
def _copy_node(source: Node, target: Node) -> None:
    free = source.sizes[FREE]
    copy_into(target.sizes, source.sizes)
    copy_into(target.counts, source.counts)
    copy_into(target.picked, source.picked)
    copy_into(target.items[:free], source.items)
    copy_into(target.worth, source.worth)
    copy_into(target.multipliers, source.multipliers)
    copy_into(target.fractions[:free], source.fractions)
    copy_into(target.base[:free], source.base)


@step
def _pick(model: Model, node: Node, scratch: Scratch, place: int) -> None:
    item = node.items[place]
    node.worth[0] += node.base[place]
    node.picked[node.sizes[PICKED]] = item
    node.sizes[PICKED] += 1
    tally(model.rules, item, node.counts, 1)
    _drop(node, scratch, place)
    links = model.links[item]
    for other in range(node.sizes[FREE]):
        node.base[other] += links[at(node.items[other])]


@step
def _can_meet_quota(model: Model, node: Node, scratch: Scratch) -> bool:
    """Drop the items that the quota has no seat for, and say whether each column can still be met."""
    rules, available, need = model.rules, scratch.available, model.rules.need - node.sizes[PICKED]
    for column in range(rules.sets.shape[1]):
        spare = spare_seats(rules, column, node.counts, need)
        sets = range(rules.column_starts[column], rules.column_starts[column + 1])
        binds = False
        for s in sets:
            available[s] = 0
            binds |= rules.floors[s] > node.counts[s] or rules.caps[s] < node.counts[s] + max(need, 1)
        if not binds:
            continue
        for place in range(node.sizes[FREE] - 1, -1, -1):
            s = rules.sets[at(node.items[place]), column]
            if is_closed(rules, s, node.counts, spare):
                _drop(node, scratch, place)
            else:
                available[s] += 1
        room = 0
        for s in sets:
            if node.counts[s] + available[s] < rules.floors[s] or node.counts[s] > rules.caps[s]:
                return False
            room += min(available[s], rules.caps[s] - node.counts[s])
        if spare < 0 or room < need:
            return False
    return node.sizes[FREE] >= need


@step
def _drop_by_longest_links(model: Model, node: Node, scratch: Scratch, cutoff: float) -> bool:
    """An item adds at most its base and half its longest links. Drop those too weak for the cutoff."""
    need, ceilings, best = model.rules.need - node.sizes[PICKED], scratch.slopes, scratch.gradient
    for rank in range(need - 1):
        best[rank] = -np.inf
    for place in range(node.sizes[FREE]):
        ceiling = ceilings[place] = node.base[place] + model.longest[at(node.items[place]), need - 2]
        if ceiling > best[need - 2]:
            for rank in range(need - 1):
                best[rank], ceiling = max(best[rank], ceiling), min(best[rank], ceiling)
    wanted, before = cutoff - node.worth[0], node.sizes[FREE]
    for rank in range(need - 1):
        wanted -= best[rank]
    for place in range(before - 1, -1, -1):
        if ceilings[place] <= wanted:
            _drop(node, scratch, place)
    return node.sizes[FREE] < before


@step
def _fix_by_reduced_cost(model: Model, node: Node, scratch: Scratch, cut: float, room: float) -> bool:
    """Decide each item whose other choice would cost the bound all its room; say if y has changed."""
    moved = False
    for place in range(node.sizes[FREE] - 1, -1, -1):
        if cut - scratch.slopes[place] >= room:
            moved |= node.fractions[place] > 0
            _drop(node, scratch, place)
        elif scratch.slopes[place] - cut >= room and node.sizes[PICKED] < model.rules.need:
            moved = True
            _pick(model, node, scratch, place)
    return moved


@step
def _branching_place(node: Node, scratch: Scratch, cut: float) -> int:
    """The undecided item with the largest fraction, or else the whole one that the bound is surest of."""
    best, best_merit = 0, -np.inf
    for place in range(node.sizes[FREE]):
        fraction = node.fractions[place]
        merit = fraction if fraction < 1 - 1e-6 else 1e-7 * (1 - 1 / (2 + abs(scratch.slopes[place] - cut)))
        if merit > best_merit:
            best, best_merit = place, merit
    return best


@kernel
def _explore(
    model: Model,
    late: Late,
    twins: np.ndarray,
    wholes: np.ndarray,
    reals: np.ndarray,
    depth: int,
    scratch: Scratch,
    best: np.ndarray,
    cutoff: float,
    lead: float,
    budget: int,
) -> tuple[int, float, int]:
    work, best_value = 0, -np.inf
    while depth >= 0 and work < budget:
        node = node_of(model, wholes[depth], reals[depth])
        work += 100 + 6 * node.sizes[FREE] + 4 * len(node.counts)
        if not _can_meet_quota(model, node, scratch):
            depth -= 1
            continue
        need = model.rules.need - node.sizes[PICKED]
        if need == 0:
            if node.worth[0] > max(cutoff, best_value):
                best_value, cutoff = node.worth[0], max(cutoff, node.worth[0] + min(lead, 0.0))
                copy_into(best, node.picked)
            depth -= 1
            continue
        if need == 1 or need == node.sizes[FREE]:  # the best item completes it, or all must
            _pick(model, node, scratch, _largest_base(node))
            continue
        if need - 1 <= model.longest.shape[1] and _drop_by_longest_links(model, node, scratch, cutoff):
            continue
        concave = late.model if need <= late.seats else model
        bound, cut, passes = relax(concave, node, scratch, cutoff, _LOOSENESS, _STEPS + 4 * need)
        work += passes * (node.sizes[FREE] + len(node.counts) + 8)
        if bound <= cutoff:
            depth -= 1
            continue
        if _fix_by_reduced_cost(model, node, scratch, cut, bound - cutoff):
            continue
        place = _branching_place(node, scratch, cut)
        _copy_node(node, node_of(model, wholes[depth + 1], reals[depth + 1]))
        # A selection with a twin in the item's place has its equal in the branch that picks the item.
        twin = twins[node.items[place]]
        for other in range(node.sizes[FREE] - 1, -1, -1):
            if twins[node.items[other]] == twin:
                _drop(node, scratch, other)
        depth += 1
        _pick(model, node_of(model, wholes[depth], reals[depth]), scratch, place)
        work += node.sizes[FREE]
    return depth, best_value, work


@step
def _largest_base(node: Node) -> int:
    best = 0
    for place in range(node.sizes[FREE]):
        if node.base[place] > node.base[best]:
            best = place
    return best
