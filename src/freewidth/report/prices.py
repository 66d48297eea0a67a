"""What one level costs, in words that claim no more than its verdict."""

import math

from freewidth.records import Header, Level, Verdict
from freewidth.report.levels import is_blend, is_exact
from freewidth.report.terms import is_diversity, is_smaller_better, worsen, worsens
from freewidth.report.words import DIGITS, bound_text, digits_apart, number, percent, percent_range

VERDICTS: dict[Verdict, str] = {
    "free": "free",
    "costs": "costs",
    "infeasible": "infeasible",
    "unknown": "not settled",
}


def value_of(record: Header, level: Level) -> float | None:
    """A pure score keeps its own sign, which `value` does not when lower is better."""
    return level.score if record.needs == ("score",) else level.value


def value_digits(record: Header, level: Level) -> int:
    """Enough that a level which loses something does not read like the baseline."""
    if level.verdict == "free" or (level.verdict == "unknown" and level.cost == 0):
        return DIGITS
    return digits_apart(value_of(record, level), value_of(record, record.baseline))


def score_digits(record: Header, level: Level) -> int:
    return digits_apart(level.score, record.baseline.score) if level.score_loss else DIGITS


def shown_value(record: Header, level: Level, digits: int | None = None) -> str:
    if not record.needs:
        return percent(level.value)
    return number(value_of(record, level), digits or value_digits(record, level))


def shown_bound(record: Header, level: Level, digits: int | None = None) -> str:
    if not record.needs:
        return percent(level.bound, math.ceil)
    is_upper = not is_smaller_better(record)
    bound = -level.bound if level.bound and not is_upper and record.sense == "max" else level.bound
    return bound_text(bound, is_upper=is_upper, digits=digits or value_digits(record, level))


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
    """The end of a sentence whose subject is the level. It says what is lost before how much."""
    if level.verdict == "free":
        return "is free"
    if level.verdict == "infeasible":
        return "cannot be met"
    figure = cost_figure(record, level)
    if level.value is None:
        return f"{_change(record, level, figure)} (no selection was found in time)"
    if not record.needs and is_exact(record, level):
        before, after = _chances(record, level)
        return f"lowers the smallest chance from {before} to {after}"
    if is_blend(record):
        return f"{score_change(record, level)}; it {_change(record, level, figure)}"
    if "score" in record.needs:
        proven = "" if level.verdict == "costs" else ", and perhaps nothing"
        return score_change(record, level) + (f", a cost of {figure}{proven}" if figure else "")
    digits = value_digits(record, level)
    values = (
        f"{shown_value(record, level, digits)} against "
        f"{shown_value(record, record.baseline, digits)}{unit(record)}"
    )
    if is_exact(record, level):
        return f"{_change(record, level, figure)} ({values})"
    if not level.cost or figure is None:
        return f"{_change(record, level, figure)} (best found: {values})"
    verb = worsens(record) if level.verdict == "costs" else f"may {worsen(record)}"
    return (
        f"{verb}: by {percent(level.cost)} in the best selections found ({values}), and provably by {figure}"
    )


def _change(record: Header, level: Level, figure: str | None) -> str:
    if level.verdict == "costs":
        return worsens(record) + (f" by {figure}" if figure else "")
    if figure:
        return f"{worsens(record)} by {figure}, and perhaps not at all"
    return f"may or may not {worsen(record)}"


def _chances(record: Header, level: Level) -> tuple[str, str]:
    before, after = (100 * (each.value or 0.0) for each in (record.baseline, level))
    if percent(before / 100) != percent(after / 100):
        return percent(before / 100), percent(after / 100)
    digits = digits_apart(before, after)
    return f"{number(before, digits)}%", f"{number(after, digits)}%"


def score_change(record: Header, level: Level) -> str:
    """The loss in the score's own units, as the end of a sentence."""
    hedge = "" if is_exact(record, level) else ", by the best selections found"
    if not level.score_loss or level.score is None or record.baseline.score is None:
        return f"leaves the mean score at {number(level.score)}{hedge}"
    loss, digits = number(abs(level.score_loss)), score_digits(record, level)
    return (
        f"{'lowers' if level.score < record.baseline.score else 'raises'} the mean score by "
        f"{loss} point{'' if loss == '1' else 's'} "
        f"({number(level.score, digits)} against {number(record.baseline.score, digits)}{hedge})"
    )


def standing(record: Header, level: Level) -> str:
    """A selection's value, and what is proven about it."""
    subject = f"Diversity, the {record.noun}," if is_diversity(record) else f"The {record.noun}"
    opening = f"{subject} is {shown_value(record, level)}{unit(record)}"
    if level.status == "optimal":
        return f"{opening}, proven optimal{' under the quota' if level.verdict != 'free' else ''}."
    if level.bound is None:
        return f"{opening}, the best found; the search stopped before any bound."
    beat = "go below" if is_smaller_better(record) else "exceed"
    rival = "selection" if record.needs else "draw"
    return f"{opening}, the best found; no {rival} can {beat} {shown_bound(record, level)}{unit(record)}."
