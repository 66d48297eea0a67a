"""The task and its terms in plain words, for a reader who has seen neither the command nor the docs."""

from collections.abc import Iterator

from freewidth.phrases import counted, listed
from freewidth.records import CurveRecord, Header, SelectionRecord
from freewidth.report.levels import Result, has_quota, is_blend
from freewidth.report.words import column_text


def is_diversity(record: Header) -> bool:
    return record.needs == ("distance",) and record.sense == "max"


def stake(record: Header) -> str:
    """What a quota can lose."""
    if is_blend(record):
        return f"the {record.noun}"
    if "score" in record.needs:
        return "points"
    if is_diversity(record):
        return "diversity"
    return "closeness to the nearest pick" if record.needs else "equality of chances"


def quantity(record: Header) -> str:
    """The value, as the object of "lowers" or "raises"."""
    return "diversity" if is_diversity(record) else f"the {record.noun}"


def is_smaller_better(record: Header) -> bool:
    """Of the value as reports show it."""
    return record.sense == "min" or (
        record.needs == ("score",) and record.input["request"]["lower_is_better"]
    )


def worsen(record: Header) -> str:
    return f"{'raise' if is_smaller_better(record) else 'lower'} {quantity(record)}"


def worsens(record: Header) -> str:
    return f"{'raises' if is_smaller_better(record) else 'lowers'} {quantity(record)}"


def no_loss(record: Header) -> str:
    if record.sense == "min":
        return f"adds nothing to the {record.noun}"
    return f"loses nothing in the {record.noun}" if is_blend(record) else f"loses no {stake(record)}"


def score_name(record: Header) -> str | None:
    column = record.input["options"].get("score")
    return None if column is None else column_text(str(column))


def task(record: Result, among: str | None = None) -> str:
    facts = record.input
    if among is None:
        kind = "candidate" if "candidates" in facts else "row"
        source = f" in {facts['name']}" if facts.get("name") else ""
        among = f"of the {counted(facts.get('candidates', facts['rows']), kind)}{source}"
    return (
        f"Task: {'choose' if record.needs else 'draw'} {record.k:,} {among}, {_aim(record)}{_rule(record)}."
    )


def _aim(record: Header) -> str:
    if "score" in record.needs:
        best = "lowest" if record.input["request"]["lower_is_better"] else "highest"
        column = f" ({name})" if (name := score_name(record)) else ""
        return f"for {'both diversity and ' if is_blend(record) else ''}the {best} mean score{column}"
    if is_diversity(record):
        return "as diverse as possible"
    if record.needs:
        return f"so that the {record.noun} is as small as possible"
    return "by lot, with chances as equal as possible"


def _rule(record: Result) -> str:
    columns = listed(list(map(column_text, record.groups)))
    if isinstance(record, SelectionRecord):
        return f", under a quota by {columns}" if has_quota(record) else ""
    return f", {'with a cap on each group' if record.vary == 'caps' else 'with seats reserved'} by {columns}"


def level_terms(curve: CurveRecord) -> str:
    if curve.vary == "caps":
        return "A cap is the most seats that one group may hold. Each cap measured is a level."
    return (
        f"A level is how many seats are reserved, from 0 to the whole quota of {curve.k:,}. "
        "A group's part of them is its floor."
    )


def limit_terms(chosen: SelectionRecord) -> Iterator[str]:
    has_floors = any(any(floors.values()) for floors in chosen.floors.values())
    if has_floors:
        caps = ", and its cap the most" if any(chosen.caps.values()) else ""
        yield f"A group's floor is the fewest seats that it may hold{caps}."
    elif any(chosen.caps.values()):
        yield "A group's cap is the most seats that it may hold."


def what_stopped(record: Header) -> str:
    """What kept the search from a proof, and what would help."""
    if record.stopped == "gap":
        return "The search stopped once it was within --gap; a smaller gap would prove more."
    if record.stopped == "size":
        return "The proof is too large to hold, so more time will help little; a smaller k or pool would."
    if record.interrupted:
        return "A run that is left to finish may prove more."
    return "Time ran out; a higher --time-limit may prove more."
