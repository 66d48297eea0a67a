"""What one level costs, in words that claim no more than its verdict."""

import math

from freewidth.records import Header, Level, Verdict
from freewidth.report.levels import is_blend, is_exact
from freewidth.report.words import number, percent, percent_range

VERDICTS: dict[Verdict, str] = {
    "free": "free",
    "costs": "costs",
    "infeasible": "infeasible",
    "unknown": "not settled",
}


def shown_value(record: Header, level: Level) -> str:
    """A pure score keeps its own sign, which `value` does not when lower is better."""
    return number(level.score if record.needs == ("score",) else level.value)


def unit(record: Header) -> str:
    """What follows a value in a sentence."""
    return f" {record.unit}" if record.unit else ""


def cost_figure(record: Header, level: Level) -> str | None:
    """`2.4%`, `0.3% to 0.8%` or `at most 0.8%`; None where there is no percentage to give."""
    if level.verdict == "free":
        return "0"
    if is_exact(record, level):
        return None if level.cost is None else percent(level.cost)
    if level.cost_range is None:
        return None
    if level.verdict == "costs":
        return percent_range(level.cost_range)
    return f"at most {percent(level.cost_range[1], math.ceil)}"


def price(record: Header, level: Level) -> str:
    """The end of a sentence whose subject is the level."""
    if level.verdict == "free":
        return "is free"
    if level.verdict == "infeasible":
        return "cannot be met"
    figure = cost_figure(record, level)
    if level.verdict == "costs":
        verdict = f"costs {figure or 'something'}"
    else:
        verdict = f"costs {figure}, and perhaps nothing" if figure else "is not settled"
    if level.value is None:
        return f"{verdict} (no selection was found in time)"
    if not record.needs and is_exact(record, level):
        return f"lowers the smallest chance from {percent(record.baseline.value)} to {percent(level.value)}"
    if "score" not in record.needs:
        values = f"{number(level.value)} against {number(record.baseline.value)}{unit(record)}"
        if is_exact(record, level):
            return f"{verdict} ({values})"
        if level.cost is None:
            return f"{verdict} (best found: {values})"
        loss = percent(level.cost) if level.cost else "nothing"
        return f"loses {loss} by the best selections found ({values}); it {verdict}"
    if is_blend(record):
        return f"{score_change(record, level)}; in the blend it {verdict}"
    return score_change(record, level) + (f", a cost of {figure}" if figure else "")


def score_change(record: Header, level: Level) -> str:
    """The loss in the score's own units, as the end of a sentence."""
    hedge = "" if is_exact(record, level) else ", by the best selections found"
    if not level.score_loss or level.score is None or record.baseline.score is None:
        return f"leaves the mean score at {number(level.score)}{hedge}"
    return (
        f"{'lowers' if level.score < record.baseline.score else 'raises'} the mean score by "
        f"{number(abs(level.score_loss))} "
        f"({number(level.score)} against {number(record.baseline.score)}{hedge})"
    )


def standing(record: Header, level: Level) -> str:
    """A selection's value, and what is proven about it."""
    opening = f"The {record.noun} is {shown_value(record, level)}{unit(record)}"
    if level.status == "optimal":
        return f"{opening}, proven optimal."
    if level.bound is None:
        return f"{opening}, the best found; time ran out before any bound."
    beat = "exceed" if record.sense == "max" else "go below"
    return f"{opening}, the best found; no selection can {beat} {number(level.bound)}."
