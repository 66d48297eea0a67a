"""How a node is split in two. Any split is valid, so no proof rests on the choices made here."""

import numpy as np

from freewidth.arrays import largest
from freewidth.geometry.space import Space
from freewidth.objectives.kmedoids.columns import Columns
from freewidth.objectives.kmedoids.node import Node
from freewidth.objectives.kmedoids.objective import KMedoids
from freewidth.search.regions import choose_region

_CONTENDERS = 12
_TRACE, _NEARLY_WHOLE = 0.02, 0.1  # of a seat; the averages are no more exact than this


def branch(objective: KMedoids, columns: Columns, node: Node) -> list[Node]:
    """Two nodes that share out this one's selections. The last closes no site."""
    tuning, place = objective.tuning, _most_doubtful(columns, node)
    if node.regions < tuning.most_regions and _has_near_copies(
        objective.space, node, place, tuning.near_copy
    ):
        children = _by_region(objective.space, node)
        if children is not None:
            return children
    is_site = np.arange(len(node.sites)) == place
    return [node.among(~is_site), node.opening(columns, is_site)]


def _most_doubtful(columns: Columns, node: Node) -> int:
    """The place of a site whose fraction is near a half, and that would serve many clients."""
    doubts = node.fractions * (1 - node.fractions)
    places = largest(doubts, _CONTENDERS)
    spans = (slice(columns.starts[site], columns.stops[site]) for site in node.sites[places])
    served = [
        np.count_nonzero(columns.costs[span] < node.multipliers[columns.clients[span]]) for span in spans
    ]
    return int(places[(doubts[places] * (1 + np.array(served))).argmax()])


def _has_near_copies(space: Space, node: Node, place: int, share: float) -> bool:
    """Whether two other sites lie much nearer to this one than two other likely picks do."""
    lengths = space.block(node.sites[place : place + 1], np.append(node.sites, node.rounded()))[0]
    near, far = (np.sort(part)[:3].max() for part in np.split(lengths, [len(node.sites)]))
    return space.as_metric(near) < share * space.as_metric(far)


def _by_region(space: Space, node: Node) -> list[Node] | None:
    region = choose_region(space, node.sites, node.fractions * (node.fractions > _TRACE))
    if region is None or not _NEARLY_WHOLE < region.seats % 1 < 1 - _NEARLY_WHOLE:
        return None
    inside, sets = region.holds(space, node.sites), node.rules.sets
    # The averages may still break an earlier region's rule, and to repeat it would gain nothing.
    earlier = sets[:, sets.shape[1] - node.regions :]
    if inside.sum() < 2 or ((earlier == earlier[inside.argmax()]) == inside[:, None]).all(axis=0).any():
        return None
    return [
        node.with_region(inside, 0, region.fewer),
        node.with_region(inside, region.fewer + 1, node.rules.need),
    ]
