"""How a number varies over many curves."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

QUANTILES = {"min": 0.0, "q1": 0.25, "median": 0.5, "q3": 0.75, "max": 1.0}


def spread(values: Sequence[float]) -> dict[str, float] | None:
    """`min`, `q1`, `median`, `q3` and `max`, or None without values."""
    if not values:
        return None
    return dict(zip(QUANTILES, np.quantile(values, list(QUANTILES.values())).tolist(), strict=True))


def tally(values: Sequence[int]) -> dict[str, int]:
    """How often each value occurs, in ascending order. Keys are text, as JSON has them."""
    return {str(value): count for value, count in sorted(Counter(values).items())}
