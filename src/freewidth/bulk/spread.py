"""How a number varies over many curves."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from freewidth.records import Spread


def spread(values: Sequence[float]) -> Spread | None:
    if not values:
        return None
    least, q1, median, q3, most = np.quantile(values, [0.0, 0.25, 0.5, 0.75, 1.0]).tolist()
    return Spread(min=least, q1=q1, median=median, q3=q3, max=most)


def tally(values: Sequence[int]) -> dict[str, int]:
    """How often each value occurs, in ascending order. Keys are text, as JSON has them."""
    return {str(value): count for value, count in sorted(Counter(values).items())}
