"""The constants that choose between the paths of the k-medoids engine."""

from dataclasses import dataclass


@dataclass(frozen=True)
class KMedoidsTuning:
    local_search: bool = True
    rounding_margin: float = 2.0**-52  # for each term of a bound; less than this proves nothing
    most_for_greedy: int = 250_000_000  # of work for all the costs, which greedy reads several times
    # Costs
    most_cached: int = 12_000_000  # up to this many are computed once and kept
    product_columns: int = 24  # with this many coordinates, a matrix product screens the costs
    tile: int = 64  # clients in a leaf of the k-d tree, which screens the costs in fewer coordinates
    most_entries: int = 13_000_000  # in the columns of the sites that are worked on together
    depth: int = 3  # a column lists a client that has fewer picks than this nearer by
    depth_of_products: int = 6  # these columns take longer to build again
    # Multipliers
    fewest_active: int = 40  # sites that take part in a round of steps, besides three for each seat
    steps: int = 120  # in a round; the first rounds are shorter
    root_stall: float = 0.04  # a round that closes less of the gap than this has stalled
    root_patience: int = 4  # stalled rounds in a row
    node_stall: float = 0.08
    node_patience: int = 2
    pricing_work: int = 1_000_000_000  # where pricing every site takes longer, most pricings take a sample
    # Branching
    most_in_a_tree: int = 26_000_000  # entries of the sites in doubt
    near_copy: float = 0.25  # of the distance between picks; where sites lie closer, it branches on regions
    most_regions: int = 40  # on the way to one node; after that it branches on sites
    open_bytes: int = 100_000_000  # beyond this, the open nodes are taken depth first
