"""The right answer to a small case, by plain enumeration. It uses no code of the package."""

import math
from collections import Counter
from fractions import Fraction
from itertools import combinations
from statistics import fmean

import numpy as np

from benchmarks.soak_cases import Case

PerGroup = dict[str, dict[str, int]]
EARTH_DIAMETER = 2 * 6371.0088


def naive_seats(
    weights: list[Fraction], total: int, rule: str, least: int = 0, most: int = 10**9
) -> list[int]:
    """One level's seats, for groups in tie-break order."""
    groups = range(len(weights))
    total = min(max(total, least * len(weights)), sum(most if weight else least for weight in weights))
    if rule != "largest-remainder":
        seats = [least] * len(weights)
        while sum(seats) < total:
            step = 2 if rule == "sainte-lague" else 1
            open_groups = [group for group in groups if weights[group] and seats[group] < most]
            seats[max(open_groups, key=lambda group: Fraction(weights[group], 1 + step * seats[group]))] += 1
        return seats

    def rounded(ideal: list[Fraction]) -> list[int]:
        seats = [math.floor(share) for share in ideal]
        for group in sorted(groups, key=lambda group: seats[group] - ideal[group])[: total - sum(seats)]:
            seats[group] += 1
        return seats

    def clamped(rate: Fraction) -> list[Fraction]:
        return [Fraction(min(max(rate * weight, least), most)) for weight in weights]

    plain = rounded([Fraction(total * weight, sum(weights)) for weight in weights])
    if all(least <= seats <= most for seats in plain):
        return plain
    # The clamped total is linear between the rates at which some group meets a limit.
    corners = sorted(
        {Fraction(0), *(Fraction(limit, weight) for weight in weights if weight for limit in (least, most))}
    )
    low = max(rate for rate in corners if sum(clamped(rate)) <= total)
    if sum(clamped(low)) == total:
        return rounded(clamped(low))
    high = corners[corners.index(low) + 1]
    part = (total - sum(clamped(low))) / (sum(clamped(high)) - sum(clamped(low)))
    return rounded(clamped(low + part * (high - low)))


class Oracle:
    def __init__(self, case: Case) -> None:
        self.case, options = case, case.options
        self.rows = [row for row in range(len(case.features)) if str(row) not in options.get("exclude", ())]
        self.labels = options["group"]
        if options["intersect"]:
            crossed = ["+".join(parts) for parts in zip(*self.labels.values(), strict=True)]
            self.labels = {"+".join(self.labels): crossed}
        self.sizes = {
            column: _in_order(Counter(labels[row] for row in self.rows))
            for column, labels in self.labels.items()
        }
        # Only angles, and scores that cancel, are rounded by more than a tiny part of the value.
        self.noise = 1e-12 if options["metric"] in ("cosine", "haversine") else 0.0
        self.distances = self._distances()
        self.typical = self._typical_distance()
        self.included = included = {int(row) for row in options.get("include", ())}
        self.sign = -1 if case.objective in ("kmedoids", "kcenter") else 1  # values here are to be large
        allowed = [row for row in self.rows if "candidates" not in options or options["candidates"][row]]
        self.values = {
            rows: self._value(rows) for rows in combinations(allowed, case.k) if included <= set(rows)
        }
        self._best_by_counts: dict[tuple[int, ...], float] = {}
        for rows, value in self.values.items():
            key = _flat(self.counts(rows))
            self._best_by_counts[key] = max(value, self._best_by_counts.get(key, -math.inf))

    def equal(self, a: float, b: float) -> bool:
        return math.isclose(
            a, b, rel_tol=1e-9, abs_tol=1e-12 if self.case.objective == "score" else self.noise
        )

    def counts(self, rows: tuple[int, ...]) -> PerGroup:
        found = {column: Counter(labels[row] for row in rows) for column, labels in self.labels.items()}
        return {
            column: {label: found[column][label] for label in sizes} for column, sizes in self.sizes.items()
        }

    def every(self, amount: int, but: PerGroup | None = None) -> PerGroup:
        return {
            column: dict.fromkeys(sizes, amount) | (but or {}).get(column, {})
            for column, sizes in self.sizes.items()
        }

    def level(self, seats: int) -> tuple[PerGroup, PerGroup]:
        """The floors and caps that force this many seats."""
        options, k = self.case.options, self.case.k
        if not seats:
            return self.every(0), self.every(k)
        least, most, shares = (
            options.get("at_least") or 0,
            options.get("at_most") or k,
            options.get("shares", {}),
        )
        floors = {}
        for column, sizes in self.sizes.items():
            given = dict.fromkeys(sizes, 1) if shares == "equal" else shares.get(column, sizes)
            weights = [Fraction(str(given[label])) for label in sizes]
            floors[column] = dict(
                zip(sizes, naive_seats(weights, seats, options["apportion"], least, most), strict=True)
            )
        return floors, self.every(most)

    def best(self, floors: PerGroup, caps: PerGroup) -> float | None:
        """OPT under a quota; None if it cannot be met."""
        ranges = list(zip(_flat(floors), _flat(caps), strict=True))
        allowed = (
            value
            for counts, value in self._best_by_counts.items()
            if all(low <= count <= high for count, (low, high) in zip(counts, ranges, strict=True))
        )
        return max(allowed, default=None)

    def _value(self, rows: tuple[int, ...]) -> float:
        objective, options = self.case.objective, self.case.options
        if self.sign < 0:
            nearest = [
                min(self.distances.get((min(row, pick), max(row, pick)), 0) for pick in rows)
                for row in self.rows
            ]
            weights = [float(options["weight"][row]) if "weight" in options else 1 for row in self.rows]
            return -max(nearest) if objective == "kcenter" else -fmean(nearest, weights)
        distances = [self.distances[pair] for pair in combinations(rows, 2)]
        if objective == "maxmin" and len(self.included) < len(rows):
            distances = [self.distances[pair] for pair in combinations(rows, 2) if set(pair) - self.included]
        if objective in ("maxmin", "maxsum"):
            return min(distances) if objective == "maxmin" else math.fsum(distances)
        merit = {
            row: float(options["score"][row]) * (-1 if options["lower_is_better"] else 1) for row in self.rows
        }
        mean = fmean(merit[row] for row in rows)
        if objective == "score":
            return mean
        worst, best, weight = min(merit.values()), max(merit.values()), options["diversity"]
        standing = (mean - worst) / (best - worst) if best > worst else 0
        return (1 - weight) * standing + weight * (
            fmean(distances) / self.typical if self.typical > self.noise else 0
        )

    def _distances(self) -> dict[tuple[int, ...], float]:
        metric, features = self.case.options["metric"], self.case.features.astype(float)
        if metric == "precomputed":
            return {pair: float(features[pair]) for pair in combinations(self.rows, 2)}
        kept = features[self.rows]
        if self.case.options["scale"] != "none" or metric == "gower":
            spread = kept.std(axis=0) if self.case.options["scale"] == "standard" else np.ptp(kept, axis=0)
            features = (features - np.clip(0, kept.min(axis=0), kept.max(axis=0))) / np.where(
                np.ptp(kept, axis=0) > 0, spread, 1
            )
        return {
            (a, b): _distance(metric, features[a].tolist(), features[b].tolist())
            for a, b in combinations(self.rows, 2)
        }

    def _typical_distance(self) -> float:
        metric, distances = self.case.options["metric"], self.distances.values()
        if metric == "euclidean":
            return math.sqrt(fmean(distance**2 for distance in distances))
        if metric == "haversine":
            return EARTH_DIAMETER * math.asin(
                math.sqrt(fmean(math.sin(arc / EARTH_DIAMETER) ** 2 for arc in distances))
            )
        if metric == "jaccard":
            pairs = [self.case.features[list(pair)] for pair in self.distances]
            return float(sum((a ^ b).sum() for a, b in pairs) / sum((a | b).sum() for a, b in pairs))
        return fmean(distances)


def _distance(metric: str, a: list[float], b: list[float]) -> float:
    gaps = [abs(x - y) for x, y in zip(a, b, strict=True)]
    match metric:
        case "euclidean":
            return math.hypot(*gaps)
        case "sqeuclidean":
            return sum(gap * gap for gap in gaps)
        case "manhattan":
            return sum(gaps)
        case "cosine":
            return 1 - sum(x * y for x, y in zip(a, b, strict=True)) / (math.hypot(*a) * math.hypot(*b))
        case "jaccard":
            return sum(gaps) / sum(map(max, a, b))
        case "hamming":
            return fmean(gap > 0 for gap in gaps)
        case "gower":
            return fmean([*gaps[:-1], gaps[-1] > 0])
    north, east = (math.sin(math.radians(gap) / 2) ** 2 for gap in gaps)
    ring = math.cos(math.radians(a[0])) * math.cos(math.radians(b[0]))
    return EARTH_DIAMETER * math.asin(min(1, math.sqrt(north + ring * east)))


def _in_order(sizes: Counter[str]) -> dict[str, int]:
    numeric = all(label.lstrip("-").isdigit() for label in sizes)
    return {label: sizes[label] for label in sorted(sizes, key=int if numeric else str.casefold)}


def _flat(amounts: PerGroup) -> tuple[int, ...]:
    return tuple(amount for column in amounts.values() for amount in column.values())
