"""The constants that choose between the paths of the max-min engine."""

from dataclasses import dataclass, field

from freewidth.geometry.float32 import Float32Tuning


@dataclass(frozen=True)
class MaxMinTuning:
    local_search: bool = True
    whole_pool_rows: int = 3200  # beyond this, local search uses a matrix of all rows only if a proof made it
    direct_rows: int = 3200  # beyond this, the graph is built on clusters and not on rows
    direct_rows_in_many_dimensions: int = 10_500  # where clusters save little, as many as memory allows
    most_clusters: int = 20_000
    reused_clusters: tuple[int, int] = (64, 8000)  # a proof takes over so many from an earlier one
    most_for_heuristic: int = 4000  # clusters
    fractional_seats: int = 15  # from this k, the fractional bound names the clusters to split
    many_seats: int = 60  # from this k, clusters are slow to give any bound, so a cover by balls comes first
    last_ball_step: float = 0.01
    patience: int = 20  # a node is searched directly for this many times the work of reducing it
    covered_search: int = 200_000  # the work of that search under a fractional bound
    most_covered: int = 5000  # the fractional bound is tried on graphs up to this size,
    first_steps: int = 8  # for this long,
    useful_room: float = 0.5  # and kept if it misses by this and a fifth of k
    # With less room than the first a proof is to be expected, and with more than the second it is not.
    hopeful_room: float = 4.5
    hopeless_room: float = 7.0
    float32: Float32Tuning = field(default_factory=Float32Tuning)
