"""The study's four findings, over any set of measured pools."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from math import log1p
from statistics import linear_regression
from typing import TypeVar

from freewidth.analysis.statistics import error_of_line, error_of_median, median_of, spearman
from freewidth.records import CostShape, CurveRecord, Findings, Fit, FreeRegion, GreedyError, Predictor

# A predictor must cut the mean absolute error of free width by more than this.
RELIABLE_GAIN = 0.005

T = TypeVar("T")
K = TypeVar("K")


@dataclass(frozen=True)
class Observation:
    """What the findings need of one proven floors curve."""

    objective: str
    k: int
    free_seats: int
    optimum: float
    greedy_gap: float | None
    local_search_gap: float | None
    cost_exponent: float | None
    alignment: float | None
    optima: int | None
    corpus: str | None = None

    @property
    def free_width(self) -> float:
        return self.free_seats / self.k


PREDICTORS: dict[str, Callable[[Observation], float | None]] = {
    "alignment": lambda seen: seen.alignment,
    "optima": lambda seen: None if seen.optima is None else log1p(seen.optima),
    "greedy_gap": lambda seen: seen.greedy_gap,
    "optimum": lambda seen: seen.optimum,
}


def observe(curve: CurveRecord, corpus: str | None = None) -> Observation | None:
    """None unless the curve is a proven floors curve with diagnostics."""
    found = curve.diagnostics
    if not curve.proven or curve.free_seats is None or curve.baseline.value is None or found is None:
        return None
    return Observation(
        objective=curve.objective,
        k=curve.k,
        free_seats=curve.free_seats,
        optimum=curve.baseline.value,
        greedy_gap=found["greedy_gap"],
        local_search_gap=found["local_search_gap"],
        cost_exponent=found["cost_exponent"],
        alignment=next(iter(found["alignment"].values()), None),
        optima=found["optima"],
        corpus=corpus,
    )


def summarise(curves: Iterable[CurveRecord]) -> Findings:
    """The four findings on these curves. A figure that cannot be had is None."""
    seen = [observe(curve) for curve in curves]
    cases = [case for case in seen if case is not None]
    findings: Findings = {
        "cases": len(cases),
        "left_out": len(seen) - len(cases),
        "free_region": free_region(cases),
        "cost_shape": cost_shape(cases),
        "greedy": greedy_error(cases),
        "predictors": predictors(cases),
        "sentences": [],
    }
    return findings | {"sentences": _sentences(findings)}


def free_region(cases: Sequence[Observation]) -> FreeRegion:
    return {
        "cases": len(cases),
        "wider_than_one_seat": sum(case.free_seats > 1 for case in cases),
        "median_free_width": median_of(case.free_width for case in cases),
        "whole_quota_free": sum(case.free_seats == case.k for case in cases),
    }


def cost_shape(cases: Sequence[Observation]) -> dict[str, CostShape]:
    shapes: dict[str, CostShape] = {}
    for objective, alike in grouped(cases, lambda case: case.objective).items():
        exponents = [case.cost_exponent for case in alike if case.cost_exponent is not None]
        shapes[objective] = {"cases": len(exponents), "median_exponent": median_of(exponents)}
    return shapes


def greedy_error(cases: Sequence[Observation]) -> dict[str, GreedyError]:
    errors: dict[str, GreedyError] = {}
    for objective, alike in grouped(cases, lambda case: case.objective).items():
        greedy = [case.greedy_gap for case in alike if case.greedy_gap is not None]
        swapped = [case.local_search_gap for case in alike if case.local_search_gap is not None]
        errors[objective] = {
            "cases": len(greedy),
            "optimal": greedy.count(0),
            "median_gap": median_of(greedy),
            "local_search_optimal": swapped.count(0),
            "local_search_median_gap": median_of(swapped),
        }
    return errors


def predictors(cases: Sequence[Observation]) -> dict[str, Predictor]:
    """A predictor is reliable only if it gains enough both pooled and in every corpus and objective."""
    strata = grouped(cases, lambda case: " ".join(filter(None, (case.corpus, case.objective))))
    tests: dict[str, Predictor] = {}
    for name in PREDICTORS:
        pooled = predictor_fit(name, cases)
        within = {stratum: predictor_fit(name, alike) for stratum, alike in strata.items()}
        reliable = all(
            fit["gain"] is not None and fit["gain"] > RELIABLE_GAIN for fit in (pooled, *within.values())
        )
        tests[name] = {"reliable": reliable, **pooled, "strata": within}
    return tests


def predictor_fit(name: str, cases: Sequence[Observation]) -> Fit:
    """How well one predictor tells free width. A line through two points is no test, so it takes three."""
    known = [(value, case.free_width) for case in cases if (value := PREDICTORS[name](case)) is not None]
    x, y = [value for value, _ in known], [width for _, width in known]
    fit = Fit(
        cases=len(known),
        low=min(x, default=None),
        high=max(x, default=None),
        spearman=None,
        slope=None,
        intercept=None,
        line_error=None,
        median_error=None,
        gain=None,
    )
    if len(known) < 3 or len(set(x)) < 2:
        return fit
    slope, intercept = linear_regression(x, y)
    line_error, median_error = error_of_line(x, y), error_of_median(y)
    return fit | {
        "spearman": spearman(x, y),
        "slope": slope,
        "intercept": intercept,
        "line_error": line_error,
        "median_error": median_error,
        "gain": median_error - line_error,
    }


def grouped(cases: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    """The cases under each key, with keys in sorted order."""
    groups: dict[K, list[T]] = {}
    for case in cases:
        groups.setdefault(key(case), []).append(case)
    return dict(sorted(groups.items()))


def _sentences(findings: Findings) -> list[str]:
    region = findings["free_region"]
    if not region["cases"]:
        return ["No pool has a proven floors curve, so there are no findings."]
    sentences = [
        f"Free region: more than one seat is free in {region['wider_than_one_seat']} of {region['cases']} "
        f"proven pools and the whole quota in {region['whole_quota_free']}; "
        f"the median free width is {region['median_free_width']:.0%}."
    ]
    for objective, shape in findings["cost_shape"].items():
        sentences.append(
            f"Cost above M* ({objective}): the median exponent is {shape['median_exponent']:z.2f}, "
            f"over the {shape['cases']} pools with three or more levels above M*."
            if shape["cases"]
            else f"Cost above M* ({objective}): no pool has the three levels above M* that an exponent needs."
        )
    sentences += [
        f"Greedy ({objective}): optimal in {error['optimal']} of {error['cases']} pools, "
        f"with a median gap of {error['median_gap']:.1%}."
        for objective, error in findings["greedy"].items()
        if error["cases"]
    ]
    tested = [name for name, test in findings["predictors"].items() if test["gain"] is not None]
    reliable = [name for name in tested if findings["predictors"][name]["reliable"]]
    sentences.append(
        f"Predictors of free width tested: {', '.join(tested)}. Passed: {', '.join(reliable) or 'none'}. "
        "The test is a fit to these same pools, and means little on a few."
        if tested
        else "Predictors of free width: none varies over three or more pools, so none was tested."
    )
    return sentences
