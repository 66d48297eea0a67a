"""The constants that steer the scheduler. Work is counted in units of about a nanosecond."""

from dataclasses import dataclass

from freewidth.kernels.workers import SLICE, WORTH_A_THREAD


@dataclass(frozen=True)
class SearchTuning:
    first_round: int = 20_000_000
    longest_round: int = 1_000_000_000
    # Of its time, for a level that waits for OPT(0) or for the verdicts, or whose proof cannot be kept.
    waiting_share: float = 0.2
    verdict_share: int = 4  # the verdicts get this many times what OPT(0) would get in a round
    quick_start: int = 300_000_000  # where greedy would take longer, a rougher selection comes first
    # A proof that has taken this much may not finish, so the bound is also brought down step by step.
    probe_after: int = 300_000_000
    # Unfinished proofs hold memory, so only this many are kept from round to round.
    kept_proofs: int = 16
    kept_proofs_on_large_pools: int = 3
    least_probe_on_large_pools: int = 1_500_000_000
    large_pool: int = 5000
    longest_slice: int = SLICE
    worth_a_thread: int = WORTH_A_THREAD


DEFAULT_TUNING = SearchTuning()
