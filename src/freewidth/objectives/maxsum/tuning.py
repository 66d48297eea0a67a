"""The constants that choose between the paths of the max-sum engine."""

from dataclasses import dataclass


@dataclass(frozen=True)
class MaxSumTuning:
    local_search: bool = True
    rounding_margin: float = 2.0**-52  # for each term of a bound; less than this proves nothing
    whole_pool_rows: int = 128  # up to this many, the working set is the whole pool
    fresh_rows: int = 48  # join the working set at a time, besides one for each seat
    many_in_doubt: int = 300  # beyond this, surplus copies are dropped
    most_in_doubt: int = 3000  # for a search by rows, which holds two matrices of them
    crowded: float = (
        0.15  # regions are branched on where neighbours lie within this part of the mean distance
    )
    most_regions: int = 60  # on the way to one node
    few_in_doubt: int = 400  # up to this many, a short search by rows comes before any region
    before_regions: int = 2_000_000  # the work of that search
    branch_budget: int = 1_500_000
    most_for_a_branch: int = 600  # items, if it is to get a diagonal of its own
    # How long to search before each tightening, in units of one eigenvalue problem.
    before_branch_diagonal: float = 1.0
    before_diagonal: float = 0.25
    before_lift: float = 4.0
    least_before_lift: int = 100_000_000  # of work
    before_squares: float = 4.0  # of work, for each link
    squares_seats: float = 0.35  # squares bound the last seats: this many, over the links' relative variance
    before_bit_lift: int = 30_000_000  # of work
    bit_lift_steps: int = 20
    worthwhile_bits: float = 0.8
    first_lift_steps: int = 60
    worthwhile: float = 0.6  # a lift is kept if it leaves this part of the gap, or less
