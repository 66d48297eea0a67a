"""The few statistics of the study."""

from collections.abc import Iterable, Sequence
from statistics import correlation, fmean, linear_regression, median


def median_of(values: Iterable[float]) -> float | None:
    values = list(values)
    return median(values) if values else None


def spearman(x: Sequence[float], y: Sequence[float]) -> float | None:
    """Rank correlation, with tied values sharing their average rank. None if either side is constant."""
    from scipy.stats import rankdata

    return (
        correlation(rankdata(x).tolist(), rankdata(y).tolist()) if min(len(set(x)), len(set(y))) > 1 else None
    )


def error_of_line(x: Sequence[float], y: Sequence[float]) -> float:
    """Mean absolute error of the least-squares line."""
    slope, intercept = linear_regression(x, y)
    return fmean(abs(b - (slope * a + intercept)) for a, b in zip(x, y, strict=True))


def error_of_median(y: Sequence[float]) -> float:
    middle = median(y)
    return fmean(abs(b - middle) for b in y)
