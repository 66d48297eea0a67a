"""What a report says of seats that were drawn by lot."""

from collections.abc import Iterator
from math import ceil

from freewidth.phrases import counted
from freewidth.records import Header, Level, SelectionRecord
from freewidth.report.document import Block, TextTable
from freewidth.report.levels import is_blend
from freewidth.report.words import label_text, percent


def tie_note(record: Header, level: Level) -> Iterator[str]:
    """For a selection whose ties went by ticket alone."""
    if level.lottery and getattr(level, "draw", None) is None:
        seats, tied = level.lottery
        text = f"A seeded lottery drew {seats:,} of {tied:,} tied rows; another --seed draws others."
        if isinstance(record, SelectionRecord) or is_blend(record):
            yield text
        else:
            yield f"{text} A curve goes by ticket alone: the draw to act on, with equal chances, is select's."


def draw_blocks(chosen: SelectionRecord, limit: int) -> Iterator[Block]:
    draw, seed = chosen.draw, chosen.input["request"]["seed"]
    if draw is None:
        if chosen.rows and chosen.needs == ("score",) and "rules" in chosen.input["request"]:
            yield "No draw was held, because the best score is not proven. Ties went by ticket alone."
        return
    if not draw.smallest:
        yield "Time ran out before all entrants were known, so some may be missing. Raise --time-limit."
    if not draw.seats:
        return
    among = "rows that can each be in a best selection" if chosen.needs else "rows"
    yield (
        f"A lottery with seed {seed} drew {draw.seats:,} of {draw.entrants:,} {among}. "
        "Another --seed draws others; the order of the file does not."
    )
    smallest = f"The smallest chance among them is {percent(draw.smallest)}"
    if draw.leximin:
        yield f"{smallest}, and the chances are as equal as the quota allows."
    elif draw.smallest:
        yield (
            f"{smallest}, and no draw could give more than {percent(draw.bound, ceil)}. "
            "These are the true chances, but they are not proven to be the most equal."
        )
    out = chosen.input.get("candidates", chosen.input["rows"]) - draw.entrants - (chosen.k - draw.seats)
    if out and draw.smallest and not chosen.needs:
        yield f"No panel that meets the quota can hold the other {counted(out, 'row')}."
    for column, groups in draw.groups.items():
        largest = set(sorted(groups, key=lambda label: -groups[label]["entrants"])[:limit])
        rows = [
            [label_text(label), f"{group['entrants']:,}", percent(group["chance"]), percent(group["lowest"])]
            for label, group in groups.items()
            if label in largest
        ]
        if rows:
            yield TextTable([label_text(column), "Entrants", "Mean chance", "Lowest chance"], rows)
        if len(rows) < len(groups):
            yield f"These are {len(rows)} of {len(groups):,} groups, by entrants; --json has them all."
        elif sum(group["entrants"] for group in groups.values()) < draw.entrants:
            yield f"Groups of {label_text(column)} that could point to one unselected row are left out."
