"""The constants that choose between the paths of the k-centre engine. Work is in about nanoseconds."""

from dataclasses import dataclass


@dataclass(frozen=True)
class KCenterTuning:
    local_search: bool = True
    patience: int = 1_500_000  # local search takes a radius to be too small after this much work on one cover
    first_stride: float = 0.08  # the part of the radius that it tries to take off at once,
    least_stride: float = 0.002  # and below this it asks for any gain at all
    costly_check: int = 20_000_000  # where it takes this long to check a cover on the pool,
    near_misses: int = 2  # each pick adds this many more rows,
    near_miss: float = 0.9  # from beyond this part of the radius
    whole_pool_rows: int = 6000  # with more candidates, it works on a shortlist
    sampled_rows: int = 2000  # which starts as a sample of this size
    most_distances: int = 20_000_000  # kept between radii
    most_bits: int = 1_200_000_000  # critical rows times candidates
    most_rows: int = 2500  # of a linear program
    most_quota_rows: int = 400
    most_columns: int = 100_000
    separation_rounds: int = 30  # of adding the rows that a fractional cover misses,
    least_shortfall: float = 0.1  # by at least this much
    trials: int = 8  # regions tried before each branch,
    trial_pivots: int = 25  # for this long on each side
    least_sample: int = 200  # of the rows on which ties are broken
    largest_sample: int = 1200
