"""Every headline figure of the study, derived from the cases."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from freewidth.analysis import findings as pooled
from freewidth.analysis.findings import Observation, grouped
from freewidth.study.cases import Case

CELL_COUNTS = ("optimal", "infeasible", "unsolved", "enumeration", "identity", "integer_program")
EXAMPLES = ("wine_quality draw 5 maxsum", "wine_quality draw 0 maxmin")


def derive_findings(cases: Sequence[Case]) -> dict[str, Any]:
    """One entry for each part of the study that was run, and the worked examples."""
    parts = grouped(cases, lambda case: case.instance.study)
    findings = {study: _part(alike) for study, alike in parts.items()}
    synthetic = parts["synthetic"]
    findings["synthetic"] |= {
        "by_setting": _split(synthetic, lambda case: case.instance.setting, pooled.free_region),
        "by_family": _split(synthetic, lambda case: case.instance.family, pooled.free_region),
    }
    if "sweep" in parts:
        findings["sweep"] |= _sweep(parts["sweep"])
    if "wine_quality" in parts:
        findings["examples"] = {
            case.name: {key: case.to_dict()[key] for key in ("values", "free_seats", "greedy")}
            for case in sorted(parts["wine_quality"], key=lambda case: case.name)
            if case.name in EXAMPLES
        }
    return findings


def observations(cases: Sequence[Case]) -> list[Observation]:
    return [seen for case in cases if (seen := case.observation) is not None]


def _part(cases: Sequence[Case]) -> dict[str, Any]:
    seen = observations(cases)
    counts = sum((case.tally.counts for case in cases), Counter[str]())
    return {
        "cases": len(cases),
        "cells": {"all": counts["optimal"] + counts["infeasible"] + counts["unsolved"]}
        | {name: counts[name] for name in CELL_COUNTS},
        "free_region": pooled.free_region(seen),
        "cost_shape": pooled.cost_shape(seen),
        "greedy": pooled.greedy_error(seen),
        "predictors": pooled.predictors(seen),
    }


def _sweep(cases: Sequence[Case]) -> dict[str, Any]:
    seen = observations(cases)
    widths = {case.free_width for case in seen}
    return {
        "free_widths": {
            "low": min(widths, default=None),
            "high": max(widths, default=None),
            "distinct": len(widths),
        },
        "alignment_by_corpus": _split(
            cases, lambda case: case.instance.corpus, lambda alike: pooled.predictor_fit("alignment", alike)
        ),
        "unique_optimum": _split(
            cases, lambda case: case.objective, lambda alike: sum(case.optima == 1 for case in alike)
        ),
        "reliable_predictors": sum(test["reliable"] for test in pooled.predictors(seen).values()),
    }


def _split(
    cases: Sequence[Case], key: Callable[[Case], str | None], figure: Callable[[list[Observation]], Any]
) -> dict[str | None, Any]:
    return {name: figure(observations(alike)) for name, alike in grouped(cases, key).items()}
