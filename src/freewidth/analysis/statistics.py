"""The few statistics of the study. Sums are exact, so the order of the cases cannot change a digit."""

from collections import Counter
from collections.abc import Iterable, Sequence
from math import fsum, sqrt
from statistics import median


def median_of(values: Iterable[float]) -> float | None:
    values = list(values)
    return median(values) if values else None


def spearman(x: Sequence[float], y: Sequence[float]) -> float | None:
    """Rank correlation, with tied values sharing their average rank. None if either side is constant."""
    if len(set(x)) < 2 or len(set(y)) < 2:
        return None
    x, y = _average_ranks(x), _average_ranks(y)
    return _comoment(x, y) / sqrt(_comoment(x, x) * _comoment(y, y))


def line(x: Sequence[float], y: Sequence[float]) -> tuple[float, float]:
    """Slope and intercept by least squares; level where x is constant."""
    slope = _comoment(x, y) / _comoment(x, x) if len(set(x)) > 1 else 0.0
    return slope, _mean(y) - slope * _mean(x)


def error_of_line(x: Sequence[float], y: Sequence[float]) -> float:
    """Mean absolute error of the least-squares line."""
    slope, intercept = line(x, y)
    return _mean([abs(b - (slope * a + intercept)) for a, b in zip(x, y, strict=True)])


def error_of_median(y: Sequence[float]) -> float:
    middle = median(y)
    return _mean([abs(b - middle) for b in y])


def _average_ranks(values: Sequence[float]) -> list[float]:
    ranks, below = {}, 0
    for value, count in sorted(Counter(values).items()):
        ranks[value] = below + (count + 1) / 2
        below += count
    return [ranks[value] for value in values]


def _mean(values: Sequence[float]) -> float:
    return fsum(values) / len(values)


def _comoment(x: Sequence[float], y: Sequence[float]) -> float:
    x_mean, y_mean = _mean(x), _mean(y)
    return fsum((a - x_mean) * (b - y_mean) for a, b in zip(x, y, strict=True))
